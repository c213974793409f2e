/* The core as an ordinary program: standard input and output are the serial link. */
#include <arpa/inet.h>
#include <malloc.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "joulegate_port.h"

static int listener = -1;

uint64_t jg_port_cycles(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void jg_port_write(const char *line, size_t size)
{
    if (write(STDOUT_FILENO, line, size) != (ssize_t)size) {
        abort();
    }
}

void jg_port_identify(void)
{
    jg_line_text("reset", "power on");
}

int jg_port_set_clock(uint32_t mhz)
{
    return (int)mhz;
}

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
}

static int prompt(int connection)
{
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return connection;
}

int jg_port_join(const char *ssid, const char *password)
{
    (void)ssid, (void)password;
    struct sockaddr_in address = loopback(0);
    close(listener);
    listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (void *)&address, sizeof address) || listen(listener, 1) ||
        getsockname(listener, (void *)&address, &(socklen_t){sizeof address})) {
        return -1;
    }
    jg_line_text("address", "127.0.0.1");
    jg_line_number("port", ntohs(address.sin_port));
    return 0;
}

/* Only ever to this machine, whatever the address. */
int jg_port_connect(const char *address, uint16_t port)
{
    (void)address;
    struct sockaddr_in server = loopback(port);
    int connection = prompt(socket(AF_INET, SOCK_STREAM, 0));
    if (connect(connection, (void *)&server, sizeof server)) {
        close(connection);
        return -1;
    }
    return connection;
}

int jg_port_send(int socket, const uint8_t *bytes, size_t size)
{
    return (int)send(socket, bytes, size, MSG_NOSIGNAL);
}

int jg_port_receive(int socket, uint8_t *bytes, size_t capacity)
{
    return (int)recv(socket, bytes, capacity, 0);
}

void jg_port_close(int socket)
{
    close(socket);
}

jg_heap jg_port_heap(void)
{
    size_t used_bytes = mallinfo2().uordblks;
    return (jg_heap){used_bytes, used_bytes};
}

size_t jg_port_stack(void)
{
    return 0;
}

int main(void)
{
    jg_start();
    for (;;) {
        struct pollfd sources[] = {{STDIN_FILENO, POLLIN, 0}, {listener, POLLIN, 0}};
        poll(sources, 2, -1);
        if (sources[1].revents) {
            jg_serve(prompt(accept(listener, NULL, NULL)));
            continue;
        }
        uint8_t bytes[256];
        ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes);
        if (size <= 0) {
            return 0;
        }
        jg_feed(bytes, (size_t)size);
    }
}
