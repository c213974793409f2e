/* TCP over BSD sockets: lwIP's on the chip, the host's on the linux target. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

#include "freertos/FreeRTOS.h"
#include "freertos/task.h"
#include "port.h"

#define TIMEOUT_S 10

static int listener = -1;

/* On the linux target the scheduler's tick is a signal, which restarts a socket's own timeout. */
static bool interrupted(int result, TickType_t start)
{
    return result < 0 && errno == EINTR &&
           xTaskGetTickCount() - start < pdMS_TO_TICKS(1000 * TIMEOUT_S);
}

/* Gives a connected socket the manners that the core expects, or closes it. */
static int prepare(int fd)
{
    const struct timeval timeout = {.tv_sec = TIMEOUT_S};
    const int on = 1;
    if (fcntl(fd, F_SETFL, 0) < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout)) {
        close(fd);
        return -1;
    }
    return fd;
}

/* Neither accept() nor connect() may block: nothing would end the wait in good time. */
static int open_socket(void)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd >= 0) {
        fcntl(fd, F_SETFL, O_NONBLOCK);
    }
    return fd;
}

static struct sockaddr_in endpoint(const char *address, uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = inet_addr(address)};
}

int sockets_listen(const char *address, uint16_t port)
{
    struct sockaddr_in own = endpoint(address, port);
    socklen_t size = sizeof own;
    if (listener >= 0) {
        close(listener);
    }
    listener = open_socket();
    if (listener < 0 || bind(listener, (struct sockaddr *)&own, size) || listen(listener, 2) ||
        getsockname(listener, (struct sockaddr *)&own, &size)) {
        return -1;
    }
    jg_line_text("address", address);
    jg_line_number("port", ntohs(own.sin_port));
    return 0;
}

int sockets_listener(void)
{
    return listener;
}

int sockets_accept(void)
{
    int fd = accept(listener, NULL, NULL);
    return fd < 0 ? fd : prepare(fd);
}

static bool connects(int fd, struct sockaddr_in peer)
{
    if (connect(fd, (struct sockaddr *)&peer, sizeof peer) && errno != EINPROGRESS) {
        return false;
    }
    TickType_t start = xTaskGetTickCount();
    int ready, error = 0;
    do {
        struct timeval timeout = {.tv_sec = TIMEOUT_S};
        fd_set writable;
        FD_ZERO(&writable);
        FD_SET(fd, &writable);
        ready = select(fd + 1, NULL, &writable, NULL, &timeout);
    } while (interrupted(ready, start));
    socklen_t size = sizeof error;
    return ready > 0 && !getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) && !error;
}

int jg_port_connect(const char *address, uint16_t port)
{
    heap_count(false);
    int fd = open_socket();
    if (fd >= 0 && connects(fd, endpoint(address, port))) {
        fd = prepare(fd);
    } else if (fd >= 0) {
        close(fd);
        fd = -1;
    }
    heap_count(true);
    return fd;
}

int jg_port_send(int fd, const uint8_t *bytes, size_t size)
{
    TickType_t start = xTaskGetTickCount();
    int sent;
    heap_count(false);
    do {
        sent = (int)send(fd, bytes, size, MSG_NOSIGNAL);
    } while (interrupted(sent, start));
    heap_count(true);
    return sent;
}

int jg_port_receive(int fd, uint8_t *bytes, size_t capacity)
{
    TickType_t start = xTaskGetTickCount();
    int received;
    heap_count(false);
    do {
        received = (int)recv(fd, bytes, capacity, 0);
    } while (interrupted(received, start));
    heap_count(true);
    return received;
}

void jg_port_close(int fd)
{
    heap_count(false);
    close(fd);
    heap_count(true);
}
