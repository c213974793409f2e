/* The device's private key and its random numbers. */
#include "compat.h"
#include "core.h"

static mbedtls_pk_context key;

int jg_seed_random(void)
{
    return jg_start_crypto();
}

int jg_load_key(void)
{
    mbedtls_pk_free(&key);
    mbedtls_pk_init(&key);
    int error = jg_parse_key(&key, jg_stored(JG_KEY));
    if (error) {
        mbedtls_pk_free(&key);
    }
    return error;
}

mbedtls_pk_context *jg_key(void)
{
    return &key;
}
