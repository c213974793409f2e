/* What the core's files share. */
#pragma once

#include "account.h"
#include "joulegate.h"
#include "line.h"
#include "mbedtls/ssl.h"

#define JG_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The core's own errors. mbedTLS's are all negative. */
enum {
    JG_BAD_FIELD = 1,
    JG_NO_MEMORY,
    JG_UNSUPPORTED,
    JG_NOT_CONFIGURED,
    JG_NETWORK,
    JG_BAD_HTTP,
    JG_WRONG_BODY,
};

/* A command adds its fields to an `ok` line, and returns 0 or an error. */

/* store.c: what the host has sent. */

typedef enum { JG_KEY, JG_CHAIN, JG_TRUST, JG_PAYLOAD, JG_INPUT, JG_SLOTS } jg_slot;

int jg_command_put(const char *body);
/* Empty until the whole of it has arrived. */
jg_bytes jg_stored(jg_slot slot);

/* keys.c */

int jg_seed_random(void);
/* Parses the stored key afresh, which drops all that mbedTLS has cached in it. */
int jg_load_key(void);
mbedtls_pk_context *jg_key(void);

/* tls.c: how connections are made. */

typedef struct {
    bool ready;
    bool plain; /* no TLS */
    bool client;
    bool used; /* for a connection */
    uint32_t body_bytes;
    char hostname[254];
    mbedtls_ssl_config ssl;
} jg_config;

int jg_command_configure(const char *body);
const jg_config *jg_configured(void);
/* True once after each `configure`. */
bool jg_first_connection(void);
void jg_unconfigure(void);

/* http.c */

int jg_command_fetch(const char *body);

/* workloads.c */

int jg_command_run(const char *body);
