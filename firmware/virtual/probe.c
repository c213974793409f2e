/*
 * Books ticks and stack to call paths. The instrumenter puts calls to these into every counted
 * function.
 *
 * WebAssembly's stack holds only the variables that have an address. Each call is taken to need a
 * fixed number of bytes more, for the registers that the chip saves.
 */
#include "joulegate_port.h"
#include "virtual.h"

#define BUCKET_BITS (JG_PATH_BITS + 1)

typedef struct {
    uint64_t ticks; /* without callees */
    uint16_t caller;
    uint16_t calls; /* how many functions it has */
    uint32_t function;
} path;

extern char __stack_high;

volatile uint64_t jg_ticks;
uint32_t jg_path;

/* The host reads and clears these. Path 0 is the host itself, and a caller precedes its callees. */
path jg_paths[JG_PATHS_MAX];
uint32_t jg_last_path;
int32_t jg_stack_of_callers[JG_PATHS_MAX];
jg_event jg_deepest, jg_fault;

static uint16_t buckets[1u << BUCKET_BITS];
static uint64_t booked;
static int32_t stack_peak_bytes;

/* Signed, since a huge frame takes the pointer below zero. */
JG_INLINE int32_t stack_bytes(uint32_t at, int32_t pointer)
{
    return (int32_t)&__stack_high - pointer + jg_paths[at].calls * JG_CALL_BYTES;
}

JG_UNCOUNTED static void jg_probe_deeper(uint32_t at, int32_t bytes)
{
    stack_peak_bytes = bytes;
    if (bytes > jg_deepest.bytes) {
        jg_deepest = (jg_event){JG_STACK, at, bytes};
    }
    if (bytes > JG_STACK_BYTES) {
        jg_panic(jg_deepest);
    }
}

JG_INLINE void note_stack(uint32_t at, int32_t pointer)
{
    int32_t bytes = stack_bytes(at, pointer);
    if (bytes > stack_peak_bytes) {
        jg_probe_deeper(at, bytes);
    }
}

JG_UNCOUNTED static uint32_t jg_probe_new_path(uint32_t function, uint32_t bucket)
{
    int32_t pointer = (int32_t)__builtin_frame_address(0);
    note_stack(jg_path, pointer); /* a recursion with no end never leaves a function */
    if (jg_last_path == JG_PATHS_MAX - 1) {
        return jg_path; /* out of room: the caller takes the cost, so that the total holds */
    }
    uint16_t calls = jg_paths[jg_path].calls + 1;
    jg_paths[++jg_last_path] = (path){0, (uint16_t)jg_path, calls, function};
    jg_stack_of_callers[jg_last_path] = stack_bytes(jg_path, pointer);
    return buckets[bucket] = (uint16_t)jg_last_path;
}

JG_INLINE uint32_t callee(uint32_t function)
{
    uint32_t bucket = ((jg_path << 16 | function) * 0x9E3779B1u) >> (32 - BUCKET_BITS);
    for (uint32_t found; (found = buckets[bucket]); bucket = (bucket + 1) % (1u << BUCKET_BITS)) {
        if (jg_paths[found].caller == jg_path && jg_paths[found].function == function) {
            return found;
        }
    }
    return jg_probe_new_path(function, bucket);
}

JG_INLINE void book(uint64_t ticks)
{
    jg_paths[jg_path].ticks += ticks - booked;
    booked = ticks;
}

JG_EXPORT(enter) uint32_t jg_probe_enter(uint32_t function)
{
    uint32_t caller = jg_path;
    book(jg_ticks);
    jg_path = callee(function);
    return caller;
}

/* `lowest` is the lowest that the function took the stack pointer. */
JG_EXPORT(leave) void jg_probe_leave(uint32_t caller, uint64_t ticks, int32_t lowest)
{
    uint32_t at = jg_path;
    book(jg_ticks += ticks);
    jg_path = caller;
    note_stack(at, lowest);
}

/* Both at once, for a function that calls nothing. */
JG_EXPORT(leaf) void jg_probe_leaf(uint32_t function, uint64_t ticks, int32_t lowest)
{
    uint32_t at = callee(function);
    jg_ticks += ticks;
    booked += ticks;
    jg_paths[at].ticks += ticks;
    note_stack(at, lowest);
}

size_t jg_port_stack(void)
{
    size_t peak_bytes = (size_t)stack_peak_bytes;
    stack_peak_bytes = 0;
    return peak_bytes;
}
