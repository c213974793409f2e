/* Feeds the core with commands from the serial link and connections from the network. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/select.h>
#include <unistd.h>

#include "esp_app_desc.h"
#include "esp_system.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"
#include "port.h"

#define PRIORITY 5 /* below Wi-Fi and lwIP, for a chip on which they share its core */
#define LAST_CORE (CONFIG_FREERTOS_NUMBER_OF_CORES - 1) /* the network stack has core 0 */

static int serial;

static const char *reset_reason(void)
{
    switch (esp_reset_reason()) {
    case ESP_RST_POWERON: /* a chip cannot tell its EN pin from power coming on */
        return "poweron";
    case ESP_RST_BROWNOUT:
    case ESP_RST_PWR_GLITCH:
        return "brownout";
    case ESP_RST_PANIC:
    case ESP_RST_CPU_LOCKUP:
        return "panic";
    case ESP_RST_INT_WDT:
    case ESP_RST_TASK_WDT:
    case ESP_RST_WDT:
        return "watchdog";
    case ESP_RST_SW:
        return "software";
    default:
        return "unknown";
    }
}

void jg_port_identify(void)
{
    const esp_app_desc_t *app = esp_app_get_description();
    char elf[2 * sizeof app->app_elf_sha256 + 1];
    heap_count(false);
    for (size_t i = 0; i < sizeof app->app_elf_sha256; i++) {
        /* esptool writes the hash into the image, so the compiler must not assume its zeros. */
        snprintf(elf + 2 * i, 3, "%02x", ((const volatile uint8_t *)app->app_elf_sha256)[i]);
    }
    jg_line_text("elf", elf);
    jg_line_text("idf", app->idf_ver);
    jg_line_text("reset", reset_reason());
    network_identify();
    heap_count(true);
}

static void take_commands(void)
{
    uint8_t bytes[128];
    ssize_t size = read(serial, bytes, sizeof bytes);
    if (size == 0) {
        exit(EXIT_SUCCESS); /* the end of standard input, on the linux target */
    }
    if (size > 0) {
        heap_count(true);
        jg_feed(bytes, (size_t)size);
        heap_count(false);
    }
}

static void take_connection(void)
{
    int socket = sockets_accept();
    if (socket >= 0) {
        heap_count(true);
        jg_serve(socket);
        heap_count(false);
    }
}

static void run(void *unused)
{
    heap_count(true);
    jg_start();
    heap_count(false);
    for (;;) {
        int listener = sockets_listener();
        fd_set readable;
        FD_ZERO(&readable);
        FD_SET(serial, &readable);
        if (listener >= 0) {
            FD_SET(listener, &readable);
        }
        if (select(MAX(serial, listener) + 1, &readable, NULL, NULL, NULL) <= 0) {
            continue;
        }
        if (FD_ISSET(serial, &readable)) {
            take_commands();
        } else {
            take_connection();
        }
    }
}

void app_main(void)
{
    serial = serial_open(); /* from this task, so that its interrupt lands on core 0 */
    if (serial < 0 || xTaskCreatePinnedToCore(run, "joulegate", JG_STACK_BYTES, NULL, PRIORITY,
                                              NULL, LAST_CORE) != pdPASS) {
        abort();
    }
}
