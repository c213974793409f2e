/* The built-in workloads. The host checks each one's output with a library of its own. */
#include "core.h"
#include "mbedtls/ctr_drbg.h"
#include "mbedtls/ecdh.h"
#include "mbedtls/gcm.h"
#include "mbedtls/md.h"
#include "mbedtls/platform.h"

#define DIGEST_BYTES 32
#define GCM_IV_BYTES 12
#define GCM_TAG_BYTES 16
#define RSA_EXPONENT 65537

/* In: a SHA-256 digest. Out: its ECDSA or PKCS #1 v1.5 signature, as the key has it. */
JG_WORKLOAD(sign)
{
    if (job->input.size != DIGEST_BYTES) { /* mbedTLS reads a whole one when told there is none */
        return JG_BAD_FIELD;
    }
    return mbedtls_pk_sign(job->key, MBEDTLS_MD_SHA256, job->input.data, job->input.size,
                           job->output, sizeof job->output, &job->output_size, jg_random, NULL);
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

static int repeat_input(void *job, unsigned char *bytes, size_t size)
{
    jg_bytes seed = ((jg_job *)job)->input;
    for (size_t i = 0; i < size; i++) {
        bytes[i] = seed.data[i % seed.size];
    }
    return 0;
}

/* Out: the two primes. */
static int generate_rsa_key(jg_job *job, mbedtls_ctr_drbg_context *drbg)
{
    size_t prime_bytes = (mbedtls_pk_get_len(job->key) + 1) / 2;
    if (2 * prime_bytes > sizeof job->output) {
        return JG_NO_MEMORY;
    }
    mbedtls_rsa_context rsa;
    mbedtls_rsa_init(&rsa);
    int error = mbedtls_rsa_gen_key(&rsa, mbedtls_ctr_drbg_random, drbg, 16 * (unsigned)prime_bytes,
                                    RSA_EXPONENT);
    if (!error) {
        error = mbedtls_rsa_export_raw(&rsa, NULL, 0, job->output, prime_bytes,
                                       job->output + prime_bytes, prime_bytes, NULL, 0, NULL, 0);
    }
    job->output_size = 2 * prime_bytes;
    mbedtls_rsa_free(&rsa);
    return error;
}

/* Out: the secret, then the uncompressed point. */
static int generate_ec_key(jg_job *job, mbedtls_ctr_drbg_context *drbg)
{
    mbedtls_ecp_group_id curve = mbedtls_ecp_keypair_get_group_id(mbedtls_pk_ec(*job->key));
    size_t secret_size = 0, point_size = 0;
    mbedtls_ecp_keypair pair;
    mbedtls_ecp_keypair_init(&pair);
    int error;
    if (!(error = mbedtls_ecp_gen_key(curve, &pair, mbedtls_ctr_drbg_random, drbg)) &&
        !(error = mbedtls_ecp_write_key_ext(&pair, &secret_size, job->output, JG_OUTPUT_MAX))) {
        error =
            mbedtls_ecp_write_public_key(&pair, MBEDTLS_ECP_PF_UNCOMPRESSED, &point_size,
                                         job->output + secret_size, JG_OUTPUT_MAX - secret_size);
    }
    job->output_size = secret_size + point_size;
    mbedtls_ecp_keypair_free(&pair);
    return error;
}

/* A new key of the same kind and size as the loaded one. In: a seed, which decides the key. */
JG_WORKLOAD(generate_key)
{
    bool rsa = mbedtls_pk_rsa(*job->key) != NULL;
    if (job->input.size == 0 || !(rsa || mbedtls_pk_ec(*job->key))) {
        return JG_BAD_FIELD;
    }
    mbedtls_ctr_drbg_context drbg;
    mbedtls_ctr_drbg_init(&drbg);
    int error = mbedtls_ctr_drbg_seed(&drbg, repeat_input, job, NULL, 0);
    if (!error) {
        error = rsa ? generate_rsa_key(job, &drbg) : generate_ec_key(job, &drbg);
    }
    mbedtls_ctr_drbg_free(&drbg);
    return error;
}

#if defined(MBEDTLS_ECDH_C)
/*
 * One side of an ephemeral exchange, on the key's curve. In: the peer's point. Out: our point, then
 * the secret. Points are as in TLS: a length byte, then the uncompressed form.
 */
JG_WORKLOAD(ecdh)
{
    const mbedtls_ecp_keypair *pair = mbedtls_pk_ec(*job->key);
    if (!pair || job->input.size == 0) {
        return JG_BAD_FIELD;
    }
    size_t point_size = 0, secret_size = 0;
    mbedtls_ecdh_context ecdh;
    mbedtls_ecdh_init(&ecdh);
    int error;
    if ((error = mbedtls_ecdh_setup(&ecdh, mbedtls_ecp_keypair_get_group_id(pair))) ||
        (error = mbedtls_ecdh_make_public(&ecdh, &point_size, job->output, sizeof job->output,
                                          jg_random, NULL)) ||
        (error = mbedtls_ecdh_read_public(&ecdh, job->input.data, job->input.size))) {
        goto cleanup;
    }
    error = mbedtls_ecdh_calc_secret(&ecdh, &secret_size, job->output + point_size,
                                     sizeof job->output - point_size, jg_random, NULL);
    job->output_size = point_size + secret_size;

cleanup:
    mbedtls_ecdh_free(&ecdh);
    return error;
}
#endif

/* Sets a key, and encrypts the payload or, given a tag, decrypts it. `input` is an IV and the key.
 */
static int gcm_payload(jg_job *job, jg_bytes input, const uint8_t *tag)
{
    if (input.size <= GCM_IV_BYTES || job->payload.size == 0) {
        return JG_BAD_FIELD;
    }
    uint8_t *text = mbedtls_calloc(1, job->payload.size);
    if (!text) {
        return JG_NO_MEMORY;
    }
    mbedtls_gcm_context gcm;
    mbedtls_gcm_init(&gcm);
    int error = mbedtls_gcm_setkey(&gcm, MBEDTLS_CIPHER_ID_AES, input.data + GCM_IV_BYTES,
                                   8 * (unsigned)(input.size - GCM_IV_BYTES));
    if (!error && tag) {
        error = mbedtls_gcm_auth_decrypt(&gcm, job->payload.size, input.data, GCM_IV_BYTES, NULL, 0,
                                         tag, GCM_TAG_BYTES, job->payload.data, text);
    } else if (!error) {
        error = mbedtls_gcm_crypt_and_tag(&gcm, MBEDTLS_GCM_ENCRYPT, job->payload.size, input.data,
                                          GCM_IV_BYTES, NULL, 0, job->payload.data, text,
                                          GCM_TAG_BYTES, job->output);
    }
    mbedtls_gcm_free(&gcm);
    mbedtls_free(text);
    return error;
}

/* In: an IV, then the key. Out: the tag. */
JG_WORKLOAD(aes_gcm)
{
    job->output_size = GCM_TAG_BYTES;
    return gcm_payload(job, job->input, NULL);
}

/* In: a tag, an IV, then the key. It fails unless the tag is that of the payload as ciphertext. */
JG_WORKLOAD(aes_gcm_decrypt)
{
    if (job->input.size < GCM_TAG_BYTES) {
        return JG_BAD_FIELD;
    }
    jg_bytes rest = {job->input.data + GCM_TAG_BYTES, job->input.size - GCM_TAG_BYTES};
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
