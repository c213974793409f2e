/* The built-in workloads. The host checks each one's output with a library of its own. */
#include "compat.h"
#include "core.h"
#include "mbedtls/md.h"
#include "mbedtls/platform.h"

#define DIGEST_BYTES 32
#define RSA_EXPONENT 65537
#define SEED_BYTES                                                                                 \
    48 /* the default depends on the version and the options, and so would the key                 \
        */

/* In: a SHA-256 digest. Out: its ECDSA or PKCS #1 v1.5 signature, as the key has it. */
JG_WORKLOAD(sign)
{
    if (job->input.size != DIGEST_BYTES) { /* mbedTLS reads a whole one when told there is none */
        return JG_BAD_FIELD;
    }
    return jg_sign(job);
}

/* In: a SHA-256 digest, then a signature. Out: 1 if it holds, else 0. */
static int verify_with(mbedtls_pk_context *key, jg_job *job)
{
    if (job->input.size <= DIGEST_BYTES) {
        return JG_BAD_FIELD;
    }
    job->output[0] =
        mbedtls_pk_verify(key, MBEDTLS_MD_SHA256, job->input.data, DIGEST_BYTES,
                          job->input.data + DIGEST_BYTES, job->input.size - DIGEST_BYTES) == 0;
    job->output_size = 1;
    return 0;
}

JG_WORKLOAD(verify)
{
    return verify_with(job->key, job);
}

/* The same with a key never seen before, as in a certificate: the payload is its DER. */
JG_WORKLOAD(verify_cold)
{
    mbedtls_pk_context key;
    mbedtls_pk_init(&key);
    int error = mbedtls_pk_parse_public_key(&key, job->payload.data, job->payload.size);
    if (!error) {
        error = verify_with(&key, job);
    }
    mbedtls_pk_free(&key);
    return error;
}

#if defined(MBEDTLS_CTR_DRBG_C)
static int repeat_input(void *job, unsigned char *bytes, size_t size)
{
    jg_bytes seed = ((jg_job *)job)->input;
    for (size_t i = 0; i < size; i++) {
        bytes[i] = seed.data[i % seed.size];
    }
    return 0;
}

static int generate_rsa_key(jg_job *job, mbedtls_ctr_drbg_context *drbg)
{
#if defined(MBEDTLS_RSA_C) && defined(MBEDTLS_GENPRIME)
    size_t prime_bytes = (mbedtls_pk_get_bitlen(job->key) + 15) / 16;
    if (2 * prime_bytes > sizeof job->output) {
        return JG_NO_MEMORY;
    }
    mbedtls_rsa_context rsa;
    mbedtls_rsa_init(&rsa);
    int error = mbedtls_rsa_gen_key(&rsa, mbedtls_ctr_drbg_random, drbg, 16 * (unsigned)prime_bytes,
                                    RSA_EXPONENT);
    if (!error &&
        !(error = mbedtls_mpi_write_binary(&rsa.MBEDTLS_PRIVATE(P), job->output, prime_bytes))) {
        error = mbedtls_mpi_write_binary(&rsa.MBEDTLS_PRIVATE(Q), job->output + prime_bytes,
                                         prime_bytes);
    }
    job->output_size = 2 * prime_bytes;
    mbedtls_rsa_free(&rsa);
    return error;
#else
    (void)job, (void)drbg;
    return JG_UNSUPPORTED;
#endif
}

/*
 * A new key of the same kind and size as the loaded one. In: a seed, which decides the key. Out:
 * the two primes; or the secret, then the uncompressed point.
 */
JG_WORKLOAD(generate_key)
{
    if (job->input.size == 0 || mbedtls_pk_get_bitlen(job->key) == 0) {
        return JG_BAD_FIELD;
    }
    mbedtls_ctr_drbg_context drbg;
    mbedtls_ctr_drbg_init(&drbg);
    mbedtls_ctr_drbg_set_entropy_len(&drbg, SEED_BYTES);
    int error = mbedtls_ctr_drbg_seed(&drbg, repeat_input, job, NULL, 0);
    if (!error) {
        error = jg_is_rsa(job->key) ? generate_rsa_key(job, &drbg) : jg_generate_ec_key(job, &drbg);
    }
    mbedtls_ctr_drbg_free(&drbg);
    return error;
}
#endif

/*
 * One side of an ephemeral exchange, on the key's curve. In: the peer's point. Out: our point, then
 * the secret. Points are as in TLS: a length byte, then the uncompressed form.
 */
JG_WORKLOAD(ecdh)
{
    bool on_a_curve = mbedtls_pk_get_bitlen(job->key) != 0 && !jg_is_rsa(job->key);
    if (!on_a_curve || job->input.size == 0 || job->input.data[0] != job->input.size - 1) {
        return JG_BAD_FIELD;
    }
    return jg_ecdh(job);
}

/* Encrypts the payload or, given a tag, decrypts it. `input` is an IV and the key. */
static int gcm_payload(jg_job *job, jg_bytes input, const uint8_t *tag)
{
    if (input.size <= JG_GCM_IV_BYTES || job->payload.size == 0) {
        return JG_BAD_FIELD;
    }
    uint8_t *text = mbedtls_calloc(1, job->payload.size + JG_GCM_TAG_BYTES);
    if (!text) {
        return JG_NO_MEMORY;
    }
    jg_bytes key = {input.data + JG_GCM_IV_BYTES, input.size - JG_GCM_IV_BYTES};
    int error = jg_gcm(job, &(jg_gcm_input){key, input.data, tag}, text);
    mbedtls_free(text);
    return error;
}

/* In: an IV, then the key. Out: the tag. */
JG_WORKLOAD(aes_gcm)
{
    job->output_size = JG_GCM_TAG_BYTES;
    return gcm_payload(job, job->input, NULL);
}

/* In: a tag, an IV, then the key. It fails unless the tag is that of the payload as ciphertext. */
JG_WORKLOAD(aes_gcm_decrypt)
{
    if (job->input.size < JG_GCM_TAG_BYTES) {
        return JG_BAD_FIELD;
    }
    jg_bytes rest = {job->input.data + JG_GCM_TAG_BYTES, job->input.size - JG_GCM_TAG_BYTES};
    return gcm_payload(job, rest, job->input.data);
}

static int hash_payload(jg_job *job, mbedtls_md_type_t type)
{
    const mbedtls_md_info_t *hash = mbedtls_md_info_from_type(type);
    job->output_size = mbedtls_md_get_size(hash);
    return mbedtls_md(hash, job->payload.data, job->payload.size, job->output);
}

JG_WORKLOAD(sha256)
{
    return hash_payload(job, MBEDTLS_MD_SHA256);
}

JG_WORKLOAD(sha384)
{
    return hash_payload(job, MBEDTLS_MD_SHA384);
}
