/*
 * A worked example: a function from a product, and the few lines that make it a workload.
 * joulegate.toml lists this file under `workloads`, and test_seal_reading.py gates it.
 */
#include <string.h>

#include "joulegate.h"

#define SEAL_BYTES 4

/* The product's own code: a CRC-32 that goes out with each reading. */
__attribute__((noinline)) static uint32_t seal(const uint8_t *reading, size_t size)
{
    uint32_t crc = UINT32_MAX;
    while (size--) {
        crc ^= *reading++;
        for (int bit = 0; bit < 8; bit++) {
            crc = (crc >> 1) ^ (0xEDB88320u & -(crc & 1));
        }
    }
    return ~crc;
}

JG_WORKLOAD(seal_reading)
{
    uint32_t crc = seal(job->payload.data, job->payload.size);
    memcpy(job->output, &crc, SEAL_BYTES);
    job->output_size = SEAL_BYTES;
    return 0;
}
