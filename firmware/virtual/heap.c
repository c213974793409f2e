/*
 * The heap. ESP-IDF's allocator (TLSF) takes constant time, so a call is charged a flat cost and
 * never depends on what earlier requests left behind.
 */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "joulegate_port.h"
#include "virtual.h"

#define GRAIN_BYTES 8
/* Freed blocks are kept by size and never split, so the arena is far larger than the limit. */
#define ARENA_BYTES (16 * 1024 * 1024)

typedef struct block {
    size_t size;
    union {
        struct block *next_free;
        uint32_t owner; /* the call path that took it, and IN_USE */
    };
} block;

#define IN_USE 0xA5A50000u /* no address is so high */

/* What one call path holds. */
typedef struct {
    int32_t bytes;
    int32_t bytes_at_peak; /* if `peak` is the latest; else it has not changed since then */
    uint32_t peak;
} holding;

size_t jg_heap_limit;

/* The host reads these, and clears the last. */
holding jg_holdings[JG_PATHS_MAX];
uint32_t jg_peak_count;
size_t jg_highest_peak;

static block arena[ARENA_BYTES / sizeof(block)];
static size_t arena_used;
static block *free_lists[JG_RAM_BYTES / GRAIN_BYTES + 1];
static jg_heap heap;

#define GRAINS(size) (((size) + GRAIN_BYTES - 1) / GRAIN_BYTES)

JG_INLINE void book(uint32_t owner, int32_t bytes)
{
    holding *held = &jg_holdings[owner];
    if (held->peak != jg_peak_count) {
        held->peak = jg_peak_count;
        held->bytes_at_peak = held->bytes;
    }
    held->bytes += bytes;
    heap.used_bytes += (size_t)bytes;
    if (heap.used_bytes > heap.peak_bytes) {
        heap.peak_bytes = heap.used_bytes;
    }
    if (heap.used_bytes > jg_highest_peak) {
        jg_highest_peak = heap.used_bytes;
        jg_peak_count++;
    }
}

/* Running out is a panic. With a null pointer, asking for too much could look like a saving. */
JG_UNCOUNTED static void *jg_model_allocate(uint64_t wanted)
{
    jg_ticks += JG_COST_HEAP_CALL;
    if (wanted == 0) {
        return NULL;
    }
    size_t size = wanted < INT32_MAX ? (size_t)wanted : INT32_MAX;
    bool fits = size <= jg_heap_limit - heap.used_bytes;
    block *taken = fits ? free_lists[GRAINS(size)] : NULL;
    if (taken) {
        free_lists[GRAINS(size)] = taken->next_free;
    } else if (fits && arena_used + 1 + GRAINS(size) <= ARENA_BYTES / sizeof(block)) {
        taken = &arena[arena_used];
        arena_used += 1 + GRAINS(size);
    } else {
        jg_panic((jg_event){JG_HEAP, jg_path, (int32_t)size});
    }
    *taken = (block){size, .owner = IN_USE | jg_path};
    book(jg_path, (int32_t)size);
    return taken + 1;
}

JG_UNCOUNTED static void jg_model_release(block *given)
{
    jg_ticks += JG_COST_HEAP_CALL;
    if ((given->owner ^ IN_USE) >= JG_PATHS_MAX) {
        __builtin_trap(); /* freed twice, or overrun: the chip would panic too */
    }
    book(given->owner ^ IN_USE, -(int32_t)given->size);
    given->next_free = free_lists[GRAINS(given->size)];
    free_lists[GRAINS(given->size)] = given;
}

void *malloc(size_t size)
{
    return jg_model_allocate(size);
}

void *calloc(size_t count, size_t size)
{
    uint64_t total = (uint64_t)count * size;
    void *bytes = jg_model_allocate(total);
    return bytes ? memset(bytes, 0, (size_t)total) : NULL;
}

void free(void *bytes)
{
    if (bytes) {
        jg_model_release((block *)bytes - 1);
    }
}

void *realloc(void *old, size_t size)
{
    void *bytes = malloc(size);
    if (bytes && old) {
        size_t old_size = ((block *)old - 1)->size;
        memcpy(bytes, old, old_size < size ? old_size : size);
    }
    if (bytes || size == 0) {
        free(old);
    }
    return bytes;
}

jg_heap jg_port_heap(void)
{
    jg_heap before = heap;
    heap.peak_bytes = heap.used_bytes;
    return before;
}
