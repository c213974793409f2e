/* The device's private key and its random numbers. */
#include "core.h"
#include "mbedtls/ctr_drbg.h"
#include "mbedtls/entropy.h"

static mbedtls_entropy_context entropy;
static mbedtls_ctr_drbg_context drbg;
static mbedtls_pk_context key;

int jg_seed_random(void)
{
    mbedtls_entropy_init(&entropy);
    mbedtls_ctr_drbg_init(&drbg);
    int error = mbedtls_ctr_drbg_seed(&drbg, mbedtls_entropy_func, &entropy, NULL, 0);
#if defined(MBEDTLS_SSL_PROTO_TLS1_3)
    if (!error) {
        error = psa_crypto_init();
    }
#endif
    return error;
}

int jg_random(void *context, unsigned char *bytes, size_t size)
{
    (void)context;
    return mbedtls_ctr_drbg_random(&drbg, bytes, size);
}

int jg_load_key(void)
{
    jg_bytes der = jg_stored(JG_KEY);
    mbedtls_pk_free(&key);
    mbedtls_pk_init(&key);
    int error = mbedtls_pk_parse_key(&key, der.data, der.size, NULL, 0, jg_random, NULL);
    if (error) {
        mbedtls_pk_free(&key);
    }
    return error;
}

mbedtls_pk_context *jg_key(void)
{
    return &key;
}
