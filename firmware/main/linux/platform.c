/*
 * Stands in for the chip on ESP-IDF's linux target, where the rest of the port can be debugged.
 * The serial link is standard input and output, and the network is loopback. Its cycles are the
 * host's time at the clock asked for, and say nothing about an ESP32.
 */
#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "port.h"

static uint32_t clock_mhz = 160;

int serial_open(void)
{
    return STDIN_FILENO;
}

void jg_port_write(const char *line, size_t size)
{
    while (size) {
        ssize_t written = write(STDOUT_FILENO, line, size);
        if (written > 0) {
            line += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            return;
        }
    }
}

uint64_t jg_port_cycles(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000) * clock_mhz;
}

int jg_port_set_clock(uint32_t mhz)
{
    clock_mhz = mhz;
    return (int)mhz;
}

int jg_port_join(const char *ssid, const char *password)
{
    return sockets_listen("127.0.0.1", 0);
}

void network_identify(void)
{
    jg_line_text("mac", "00:00:00:00:00:00");
    jg_line_number("rssi", 0);
}
