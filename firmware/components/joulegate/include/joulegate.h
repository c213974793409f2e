/*
 * Register a C function as a workload, so that a test can hold it to a baseline:
 *
 *     JG_WORKLOAD(checksum)
 *     {
 *         job->output[0] = checksum(job->payload.data, job->payload.size);
 *         job->output_size = 1;
 *         return 0;
 *     }
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "mbedtls/pk.h"

#ifdef __cplusplus
extern "C" {
#endif

#define JG_OUTPUT_MAX 512

typedef struct {
    const uint8_t *data;
    size_t size;
} jg_bytes;

typedef struct {
    jg_bytes payload;        /* the same for a whole cell */
    jg_bytes input;          /* may change from one sample to the next */
    mbedtls_pk_context *key; /* of 0 bits if the cell has no key */
    uint8_t output[JG_OUTPUT_MAX];
    size_t output_size; /* how much of the output goes back to the test */
} jg_job;

typedef struct jg_workload {
    const char *name;
    int (*run)(jg_job *job); /* anything but 0 is a crash */
    struct jg_workload *next;
} jg_workload;

void jg_register(jg_workload *workload);

/* Random bytes, in the form that Mbed TLS 3 takes a generator. The context is unused. */
int jg_random(void *context, unsigned char *bytes, size_t size);

#define JG_WORKLOAD(name)                                                                          \
    static int name##_workload(jg_job *job);                                                       \
    __attribute__((constructor)) static void name##_register(void)                                 \
    {                                                                                              \
        static jg_workload workload = {#name, name##_workload, NULL};                              \
        jg_register(&workload);                                                                    \
    }                                                                                              \
    static int name##_workload(__attribute__((unused)) jg_job *job)

#ifdef __cplusplus
}
#endif
