/* The built-in workloads. The host checks each one's output with a library of its own. */
#include "core.h"
#include "mbedtls/ecdh.h"
#include "mbedtls/gcm.h"
#include "mbedtls/md.h"
#include "mbedtls/platform.h"

#define DIGEST_BYTES 32
#define GCM_IV_BYTES 12
#define GCM_TAG_BYTES 16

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
JG_WORKLOAD(verify)
{
    if (job->input.size <= DIGEST_BYTES) {
        return JG_BAD_FIELD;
    }
    job->output[0] =
        mbedtls_pk_verify(job->key, MBEDTLS_MD_SHA256, job->input.data, DIGEST_BYTES,
                          job->input.data + DIGEST_BYTES, job->input.size - DIGEST_BYTES) == 0;
    job->output_size = 1;
    return 0;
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

/* Sets a key and encrypts the payload. In: an IV, then the key. Out: the tag. */
JG_WORKLOAD(aes_gcm)
{
    if (job->input.size <= GCM_IV_BYTES || job->payload.size == 0) {
        return JG_BAD_FIELD;
    }
    uint8_t *ciphertext = mbedtls_calloc(1, job->payload.size);
    if (!ciphertext) {
        return JG_NO_MEMORY;
    }
    mbedtls_gcm_context gcm;
    mbedtls_gcm_init(&gcm);
    int error = mbedtls_gcm_setkey(&gcm, MBEDTLS_CIPHER_ID_AES, job->input.data + GCM_IV_BYTES,
                                   8 * (unsigned)(job->input.size - GCM_IV_BYTES));
    if (!error) {
        error = mbedtls_gcm_crypt_and_tag(&gcm, MBEDTLS_GCM_ENCRYPT, job->payload.size,
                                          job->input.data, GCM_IV_BYTES, NULL, 0, job->payload.data,
                                          ciphertext, GCM_TAG_BYTES, job->output);
    }
    job->output_size = GCM_TAG_BYTES;
    mbedtls_gcm_free(&gcm);
    mbedtls_free(ciphertext);
    return error;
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
