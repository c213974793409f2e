/*
 * The heap. ESP-IDF's allocator (TLSF) takes constant time, so a call is charged a flat cost and
 * never depends on what earlier requests left behind.
 */
#include <stdlib.h>
#include <string.h>

#include "joulegate_port.h"
#include "virtual.h"

#define GRAIN_BYTES 8
/* Freed blocks are kept by size and never split, so the arena is far larger than the limit. */
#define ARENA_BYTES (16 * 1024 * 1024)

typedef struct block {
    size_t size;
    struct block *next_free; /* itself while in use */
} block;

static block arena[ARENA_BYTES / sizeof(block)];
static size_t arena_used;
static block *free_lists[JG_HEAP_BYTES / GRAIN_BYTES + 1];
static jg_heap heap;

#define GRAINS(size) (((size) + GRAIN_BYTES - 1) / GRAIN_BYTES)

JG_UNCOUNTED static void *jg_model_allocate(size_t size)
{
    jg_ticks += JG_COST_HEAP_CALL;
    if (size == 0 || size > JG_HEAP_BYTES - heap.used_bytes) {
        return NULL;
    }
    block *taken = free_lists[GRAINS(size)];
    if (taken) {
        free_lists[GRAINS(size)] = taken->next_free;
    } else if (arena_used + 1 + GRAINS(size) <= ARENA_BYTES / sizeof(block)) {
        taken = &arena[arena_used];
        arena_used += 1 + GRAINS(size);
    } else {
        return NULL;
    }
    *taken = (block){size, taken};
    heap.used_bytes += size;
    if (heap.used_bytes > heap.peak_bytes) {
        heap.peak_bytes = heap.used_bytes;
    }
    return taken + 1;
}

JG_UNCOUNTED static void jg_model_release(block *given)
{
    jg_ticks += JG_COST_HEAP_CALL;
    if (given->next_free != given) {
        __builtin_trap(); /* freed twice, or overrun: the chip would panic too */
    }
    heap.used_bytes -= given->size;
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
    void *bytes = total > JG_HEAP_BYTES ? NULL : jg_model_allocate((size_t)total);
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
