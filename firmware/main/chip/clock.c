/* The CPU's clock, and the cycles that it gives. */
#include "driver/uart.h"
#include "esp_cpu.h"
#include "esp_pm.h"
#include "esp_timer.h"
#include "freertos/FreeRTOS.h"
#include "hal/efuse_hal.h"
#include "port.h"

#define MEASURE_US 50000

/* rigs/board/rig.py knows the first of these. */
enum { NOT_RATED = -1, RADIO_IS_ON = -2, REFUSED = -3 };

static uint32_t clock_mhz = CONFIG_ESP_DEFAULT_CPU_FREQ_MHZ;

/*
 * From the microsecond timer, which runs off the same crystal. The CPU's own counter would not do:
 * the S3 and C3 stop the CPU's clock while it idles, as it does while an accelerator works, and
 * that time would go uncounted.
 */
uint64_t jg_port_cycles(void)
{
    static uint64_t cycles;
    static int64_t last_us;
    int64_t now_us = esp_timer_get_time();
    cycles += (uint64_t)(now_us - last_us) * clock_mhz;
    last_us = now_us;
    return cycles;
}

/* It spins, so that the counter keeps running. Each core has one, so the caller must be pinned. */
static int measure_mhz(void)
{
    int64_t start_us = esp_timer_get_time();
    uint32_t start = esp_cpu_get_cycle_count(), elapsed_us;
    do {
        elapsed_us = (uint32_t)(esp_timer_get_time() - start_us);
    } while (elapsed_us < MEASURE_US);
    return (int)((esp_cpu_get_cycle_count() - start + elapsed_us / 2) / elapsed_us);
}

int jg_port_set_clock(uint32_t mhz)
{
#if CONFIG_IDF_TARGET_ESP32 /* the only one that is sold in grades of speed */
    if (mhz > efuse_hal_get_rated_freq_mhz()) {
        return NOT_RATED; /* ESP-IDF checks this only for the clock that it boots at */
    }
#endif
    if (mhz != clock_mhz && network_started()) {
        return RADIO_IS_ON; /* some changes stop the PLL that the radio runs on */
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
