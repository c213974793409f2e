/* One connection, plain or TLS, and an account of what it cost. */
#pragma once

#include "core.h"

#define JG_STEPS_MAX 20

typedef struct {
    const char *name;
    uint64_t began; /* cycles after the connection opened, waiting included */
    uint64_t cycles;
} jg_step;

typedef struct {
    int socket;
    mbedtls_ssl_context ssl;
    bool network_failed;
    size_t sent_bytes, received_bytes;
    size_t heap_before_bytes;
    uint64_t opened, waited, cycles;
    jg_step steps[JG_STEPS_MAX];
    size_t step_count;
} jg_connection;

/* Starts the account and shakes hands. Close the connection whatever this returns. */
int jg_connection_open(jg_connection *connection, int socket);

/* Books the cycles from here on to the step of this name. */
void jg_connection_step(jg_connection *connection, const char *name);

int jg_connection_write(jg_connection *connection, const void *bytes, size_t size);

/* Reads at least one byte. The peer's closing is JG_NETWORK. */
int jg_connection_read(jg_connection *connection, void *bytes, size_t capacity, size_t *size);

void jg_connection_close(jg_connection *connection, int error);

/* Adds the account of a closed connection to the line that is being built. */
void jg_connection_report(const jg_connection *connection, int error);
