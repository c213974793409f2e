/* Books ticks to call paths. The instrumenter puts calls to these into every counted function. */
#include "virtual.h"

#define PATH_BITS 15
#define PATHS_MAX (1u << PATH_BITS)
#define BUCKET_BITS (PATH_BITS + 1)

typedef struct {
    uint64_t ticks; /* without callees */
    uint32_t caller;
    uint32_t function;
} path;

volatile uint64_t jg_ticks;

/* The host reads and clears these. Path 0 is the host itself, and a caller precedes its callees. */
path jg_paths[PATHS_MAX];
uint32_t jg_last_path;

static uint16_t buckets[1u << BUCKET_BITS];
static uint32_t current;
static uint64_t booked;

static inline __attribute__((always_inline)) uint32_t callee(uint32_t function)
{
    uint32_t bucket = ((current << 16 | function) * 0x9E3779B1u) >> (32 - BUCKET_BITS);
    for (uint32_t found; (found = buckets[bucket]); bucket = (bucket + 1) % (1u << BUCKET_BITS)) {
        if (jg_paths[found].caller == current && jg_paths[found].function == function) {
            return found;
        }
    }
    if (jg_last_path == PATHS_MAX - 1) {
        return current; /* out of room: the caller takes the cost, so that the total holds */
    }
    jg_paths[++jg_last_path] = (path){0, current, function};
    return buckets[bucket] = (uint16_t)jg_last_path;
}

static inline __attribute__((always_inline)) void book(uint64_t ticks)
{
    jg_paths[current].ticks += ticks - booked;
    booked = ticks;
}

JG_EXPORT(enter) uint32_t jg_probe_enter(uint32_t function)
{
    uint32_t caller = current;
    book(jg_ticks);
    current = callee(function);
    return caller;
}

JG_EXPORT(leave) void jg_probe_leave(uint32_t caller, uint64_t ticks)
{
    book(jg_ticks += ticks);
    current = caller;
}

/* Both at once, for a function that calls nothing. */
JG_EXPORT(leaf) void jg_probe_leaf(uint32_t function, uint64_t ticks)
{
    jg_ticks += ticks;
    booked += ticks;
    jg_paths[callee(function)].ticks += ticks;
}
