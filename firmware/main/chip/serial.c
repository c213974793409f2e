/* The serial link: UART 0, which the console shares. */
#include <fcntl.h>

#include "driver/uart.h"
#include "driver/uart_vfs.h"
#include "port.h"
#include "soc/soc_caps.h"

#define BUFFER_BYTES 2048 /* more than the longest line */

/* One that is steady whatever the CPU's clock. */
#if SOC_UART_SUPPORT_XTAL_CLK
#define UART_CLOCK UART_SCLK_XTAL
#else
#define UART_CLOCK UART_SCLK_REF_TICK
#endif

int serial_open(void)
{
    const uart_config_t config = {
        .baud_rate = 115200, /* the ROM's, so that its messages can be read too */
        .data_bits = UART_DATA_8_BITS,
        .parity = UART_PARITY_DISABLE,
        .stop_bits = UART_STOP_BITS_1,
        .source_clk = UART_CLOCK,
    };
    ESP_ERROR_CHECK(uart_driver_install(UART_NUM_0, BUFFER_BYTES, BUFFER_BYTES, 0, NULL, 0));
    ESP_ERROR_CHECK(uart_param_config(UART_NUM_0, &config));
    /* Logs now go through the driver as well, and cannot land in the middle of a line. */
    uart_vfs_dev_use_driver(UART_NUM_0);
    return open("/dev/uart/0", O_RDONLY | O_NONBLOCK);
}

void jg_port_write(const char *line, size_t size)
{
    uart_write_bytes(UART_NUM_0, line, size);
}
