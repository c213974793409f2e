/* The port: serial link, sockets and entropy are the host's, and time is the count. */
#include <stdlib.h>
#include <time.h>

#include "joulegate_port.h"
#include "mbedtls/build_info.h"
#include "mbedtls/platform_time.h"
#include "psa/crypto.h"
#include "virtual.h"

#define ADDRESS "127.0.0.1"

JG_IMPORT(write) void host_write(const char *line, size_t size);
JG_IMPORT(clock) int host_clock(uint32_t mhz);
JG_IMPORT(listen) int host_listen(void);
JG_IMPORT(connect) int host_connect(uint32_t port);
JG_IMPORT(send) int host_send(int socket, const uint8_t *bytes, size_t size);
JG_IMPORT(receive) int host_receive(int socket, uint8_t *bytes, size_t capacity);
JG_IMPORT(close) void host_close(int socket);
JG_IMPORT(entropy) void host_entropy(uint8_t *bytes, size_t size);

void __wasm_call_ctors(void);

/* The host writes these. */
volatile uint64_t jg_waited_cycles;
char jg_identity[512]; /* name, NUL, value, NUL, and so on up to an empty name */
uint8_t jg_inbox[4096];

JG_EXPORT(start) void jg_model_start(size_t free_ram_bytes)
{
    jg_heap_limit = free_ram_bytes - JG_STACK_BYTES;
    __wasm_call_ctors();
    jg_start();
}

JG_EXPORT(feed) void jg_model_feed(size_t size)
{
    jg_feed(jg_inbox, size);
}

JG_EXPORT(serve) void jg_model_serve(int socket)
{
    jg_serve(socket);
}

uint64_t jg_port_cycles(void)
{
    return jg_ticks / JG_TICKS_PER_CYCLE + jg_waited_cycles;
}

void jg_port_write(const char *line, size_t size)
{
    host_write(line, size);
}

int jg_port_set_clock(uint32_t mhz)
{
    return host_clock(mhz);
}

void jg_port_identify(void)
{
    for (const char *name = jg_identity; *name;) {
        const char *value = name + __builtin_strlen(name) + 1;
        jg_line_text(name, value);
        name = value + __builtin_strlen(value) + 1;
    }
}

int jg_port_join(const char *ssid, const char *password)
{
    (void)ssid;
    (void)password;
    int port = host_listen();
    jg_line_text("address", ADDRESS);
    jg_line_number("port", port);
    return port < 0 ? port : 0;
}

/* The virtual device reaches nothing but its own host. */
int jg_port_connect(const char *address, uint16_t port)
{
    return __builtin_strcmp(address, ADDRESS) == 0 ? host_connect(port) : -1;
}

int jg_port_send(int socket, const uint8_t *bytes, size_t size)
{
    return host_send(socket, bytes, size);
}

int jg_port_receive(int socket, uint8_t *bytes, size_t capacity)
{
    return host_receive(socket, bytes, capacity);
}

void jg_port_close(int socket)
{
    host_close(socket);
}

#if MBEDTLS_VERSION_MAJOR >= 4
/* As in ESP-IDF, every random byte comes straight from the chip. */
psa_status_t mbedtls_psa_external_get_random(mbedtls_psa_external_random_context_t *context,
                                             uint8_t *bytes, size_t size, size_t *given)
#else
int mbedtls_hardware_poll(void *context, unsigned char *bytes, size_t size, size_t *given)
#endif
{
    (void)context;
    host_entropy(bytes, *given = size);
    return 0;
}

/* The time of day stands still, so that nothing expires in the middle of a measurement. */
time_t time(time_t *now)
{
    return now ? *now = 0 : 0;
}

mbedtls_ms_time_t mbedtls_ms_time(void)
{
    return 0;
}

void abort(void)
{
    __builtin_trap();
}

void __assert_fail(const char *test, const char *file, int line, const char *function)
{
    (void)test, (void)file, (void)line, (void)function;
    abort();
}
