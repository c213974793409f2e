/* The CPU's clock and its cycle counter. Each core has a counter, so the caller must be pinned. */
#include "driver/uart.h"
#include "esp_cpu.h"
#include "esp_pm.h"
#include "esp_timer.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"
#include "hal/efuse_hal.h"
#include "port.h"

#define MEASURE_MS 50

/* rigs/board/rig.py knows the first of these. */
enum { NOT_RATED = -1, RADIO_IS_ON = -2, REFUSED = -3 };

static uint32_t clock_mhz = CONFIG_ESP_DEFAULT_CPU_FREQ_MHZ;

/* The counter has 32 bits and wraps in 17.9 s at 240 MHz. The microsecond timer says how often. */
uint64_t jg_port_cycles(void)
{
    static uint64_t cycles;
    static int64_t last_us;
    uint32_t count = esp_cpu_get_cycle_count();
    int64_t now_us = esp_timer_get_time();
    uint64_t estimate = cycles + (uint64_t)(now_us - last_us) * clock_mhz;
    cycles = estimate + (int32_t)(count - (uint32_t)estimate);
    last_us = now_us;
    return cycles;
}

static int measure_mhz(void)
{
    int64_t start_us = esp_timer_get_time();
    uint32_t start = esp_cpu_get_cycle_count();
    vTaskDelay(pdMS_TO_TICKS(MEASURE_MS));
    uint32_t elapsed_us = (uint32_t)(esp_timer_get_time() - start_us);
    return (int)((esp_cpu_get_cycle_count() - start + elapsed_us / 2) / elapsed_us);
}

int jg_port_set_clock(uint32_t mhz)
{
    if (mhz > efuse_hal_get_rated_freq_mhz()) {
        return NOT_RATED; /* ESP-IDF checks this only for the clock that it boots at */
    }
    if (mhz != clock_mhz && network_started()) {
        return RADIO_IS_ON; /* going to or from 240 MHz stops the PLL that the radio runs on */
    }
    const esp_pm_config_t config = {.max_freq_mhz = (int)mhz, .min_freq_mhz = (int)mhz};
    uart_wait_tx_done(UART_NUM_0, pdMS_TO_TICKS(500));
    jg_port_cycles(); /* books the time so far at the old clock */
    if (esp_pm_configure(&config) != ESP_OK) {
        return REFUSED;
    }
    clock_mhz = mhz;
    return measure_mhz();
}
