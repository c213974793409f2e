/* Just enough HTTP/1.1 to serve the payload, or to fetch it as a client. */
#include <string.h>

#include "connection.h"

#define HEAD_MAX_BYTES 1024
#define LITERAL(text) text, sizeof text - 1

/* Static, to spare the task's stack. */
static jg_connection connection;
static struct {
    char text[HEAD_MAX_BYTES + 1];
    size_t size;      /* of all that has been read */
    size_t head_size; /* up to and including the blank line */
} message;

static bool starts_with(const char *text, const char *prefix, size_t size)
{
    return strncmp(text, prefix, size) == 0;
}

/* Reads up to a blank line, and leaves what came after it behind the head. */
static int read_head(void)
{
    message.size -= message.head_size;
    memmove(message.text, message.text + message.head_size, message.size);
    for (;;) {
        message.text[message.size] = '\0';
        const char *blank = strstr(message.text, "\r\n\r\n");
        if (blank) {
            message.head_size = (size_t)(blank - message.text) + 4;
            return 0;
        }
        if (message.size == HEAD_MAX_BYTES || strlen(message.text) < message.size) {
            return JG_BAD_HTTP;
        }
        size_t added;
        int error = jg_connection_read(&connection, message.text + message.size,
                                       HEAD_MAX_BYTES - message.size, &added);
        if (error) {
            return error;
        }
        message.size += added;
    }
}

static bool head_has(const char *line)
{
    const char *found = strstr(message.text, line);
    return found && found < message.text + message.head_size;
}

/* The head of a response with the configured body. Returns its size. */
static size_t format_response(char *head)
{
    static const char START[] = "HTTP/1.1 200 OK\r\n"
                                "Content-Type: application/json\r\n"
                                "Content-Length: ";
    uint32_t body_bytes = jg_configured()->body_bytes;
    size_t end = sizeof START;
    memcpy(head, LITERAL(START));
    for (uint32_t rest = body_bytes; rest >= 10; rest /= 10) {
        end++;
    }
    for (size_t at = end; at >= sizeof START; body_bytes /= 10) {
        head[--at] = (char)('0' + body_bytes % 10);
    }
    memcpy(head + end, LITERAL("\r\n\r\n"));
    return end + 4;
}

/* A body longer than the payload repeats it. */
static int respond(void)
{
    char head[96];
    jg_bytes payload = jg_stored(JG_PAYLOAD);
    int error = jg_connection_write(&connection, head, format_response(head));
    for (size_t left = jg_configured()->body_bytes; left && !error;) {
        size_t size = left < payload.size ? left : payload.size;
        error = jg_connection_write(&connection, payload.data, size);
        left -= size;
    }
    return error;
}

static int serve_requests(void)
{
    for (;;) {
        int error = read_head();
        if (!error && !starts_with(message.text, LITERAL("GET / HTTP/1.1\r\n"))) {
            error = JG_BAD_HTTP;
        }
        if (error == JG_BAD_HTTP) {
            jg_connection_write(&connection, LITERAL("HTTP/1.1 400 Bad Request\r\n"
                                                     "Content-Length: 0\r\n\r\n"));
        }
        if (error || (error = respond()) || !head_has("\r\nConnection: keep-alive\r\n")) {
            return error;
        }
    }
}

static int fetch_payload(void)
{
    int error = jg_connection_write(&connection, LITERAL("GET / HTTP/1.1\r\n"
                                                         "Host: joulegate\r\n"
                                                         "Connection: close\r\n\r\n"));
    if (error || (error = read_head())) {
        return error;
    }
    if (!starts_with(message.text, LITERAL("HTTP/1.1 200 "))) {
        return JG_BAD_HTTP;
    }
    jg_bytes payload = jg_stored(JG_PAYLOAD);
    size_t body_bytes = jg_configured()->body_bytes;
    for (size_t checked = 0, at = message.head_size; checked < body_bytes; checked++) {
        if (at == message.size) {
            at = 0;
            error = jg_connection_read(&connection, message.text, HEAD_MAX_BYTES, &message.size);
            if (error) {
                return error;
            }
        }
        if ((uint8_t)message.text[at++] != payload.data[checked % payload.size]) {
            return JG_WRONG_BODY;
        }
    }
    return 0;
}

static int converse(int socket, int (*exchange)(void))
{
    int error = jg_connection_open(&connection, socket);
    if (!error) {
        jg_account_step("http");
        message.size = message.head_size = 0;
        error = jg_stored(JG_PAYLOAD).size ? exchange() : JG_NOT_CONFIGURED;
    }
    jg_connection_close(&connection, error);
    return error;
}

void jg_serve(int socket)
{
    if (!jg_configured()->ready || jg_configured()->client) {
        jg_port_close(socket);
        return;
    }
    int error = converse(socket, serve_requests);
    if (connection.received_bytes || !connection.network_failed) { /* not a mere port scan */
        jg_line_begin("served");
        jg_connection_report(&connection, error);
        jg_line_send();
    }
}

int jg_command_fetch(const char *body)
{
    char address[sizeof "255.255.255.255"];
    uint32_t port;
    if (!jg_line_get_text(body, "address", address, sizeof address) ||
        !jg_line_get_number(body, "port", UINT16_MAX, &port)) {
        return JG_BAD_FIELD;
    }
    if (!jg_configured()->ready || !jg_configured()->client) {
        return JG_NOT_CONFIGURED;
    }
    int socket = jg_port_connect(address, (uint16_t)port);
    if (socket < 0) {
        return JG_NETWORK;
    }
    jg_connection_report(&connection, converse(socket, fetch_payload));
    return 0;
}
