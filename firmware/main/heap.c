/*
 * Counts the heap of the core, its workloads and mbedTLS, in bytes asked for.
 *
 * The free heap would not do: the network stack's buffers come and go in it. So the linker sends
 * the allocators' callers here (--wrap), and the blocks that one task takes while counting is on go
 * into a table. Only that task touches the table, so it needs no lock.
 */
#include "esp_attr.h"
#include "esp_system.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"
#include "port.h"

#define SLOT_BITS 11
#define SLOTS (1u << SLOT_BITS)
#define BLOCKS_MAX 2000

typedef struct {
    uintptr_t address;
    size_t size;
} block;

static block table[SLOTS]; /* open addressing with linear probing */
static size_t block_count;
static jg_heap heap;
static TaskHandle_t counted_task;

void heap_count(bool on)
{
    counted_task = on ? xTaskGetCurrentTaskHandle() : NULL;
}

jg_heap jg_port_heap(void)
{
    jg_heap now = heap;
    heap.peak_bytes = heap.used_bytes;
    return now;
}

/*
 * All below is in IRAM, as the allocator is: some of its callers run with the flash cache off.
 * ESP-IDF 6 has FreeRTOS in flash, but that is called only while counting, when the cache is on.
 */

FORCE_INLINE_ATTR bool counting(void)
{
    return counted_task && counted_task == xTaskGetCurrentTaskHandle();
}

FORCE_INLINE_ATTR size_t home(uintptr_t address)
{
    return (uint32_t)(address * 2654435761u) >> (32 - SLOT_BITS); /* Fibonacci hashing */
}

/* The slot that holds the address, or the empty one where it would go. */
FORCE_INLINE_ATTR size_t find(uintptr_t address)
{
    size_t slot = home(address);
    while (table[slot].address && table[slot].address != address) {
        slot = (slot + 1) % SLOTS;
    }
    return slot;
}

/* One allocator may call another, so the same block can come twice. */
static IRAM_ATTR void *remember(void *memory, size_t size)
{
    uintptr_t address = (uintptr_t)memory;
    if (!address && size && counting()) { /* or asking for too much would look like a saving */
        esp_system_abort("out of memory");
    }
    if (address && counting()) {
        block *entry = &table[find(address)];
        if (!entry->address && ++block_count > BLOCKS_MAX) {
            esp_system_abort("more than 2,000 heap blocks are held at once");
        }
        heap.used_bytes += size - entry->size;
        *entry = (block){address, size};
        if (heap.used_bytes > heap.peak_bytes) {
            heap.peak_bytes = heap.used_bytes;
        }
    }
    return memory;
}

static IRAM_ATTR void forget(uintptr_t address)
{
    if (!address || !counting()) {
        return;
    }
    size_t gap = find(address);
    if (!table[gap].address) {
        return;
    }
    heap.used_bytes -= table[gap].size;
    block_count--;
    /* Close the gap, or find() would stop short of the entries that had to go past it. */
    for (size_t slot = (gap + 1) % SLOTS; table[slot].address; slot = (slot + 1) % SLOTS) {
        if ((slot - home(table[slot].address)) % SLOTS >= (slot - gap) % SLOTS) {
            table[gap] = table[slot];
            gap = slot;
        }
    }
    table[gap] = (block){0, 0};
}

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void __real_free(void *memory);
void *__real_esp_mbedtls_mem_calloc(size_t count, size_t size);
void __real_esp_mbedtls_mem_free(void *memory);

IRAM_ATTR void *__wrap_malloc(size_t size)
{
    return remember(__real_malloc(size), size);
}

IRAM_ATTR void *__wrap_calloc(size_t count, size_t size)
{
    return remember(__real_calloc(count, size), count * size);
}

IRAM_ATTR void *__wrap_realloc(void *memory, size_t size)
{
    void *moved = __real_realloc(memory, size);
    if (moved || size == 0) {
        forget((uintptr_t)memory);
    }
    return remember(moved, size);
}

IRAM_ATTR void __wrap_free(void *memory)
{
    forget((uintptr_t)memory);
    __real_free(memory);
}

IRAM_ATTR void *__wrap_esp_mbedtls_mem_calloc(size_t count, size_t size)
{
    return remember(__real_esp_mbedtls_mem_calloc(count, size), count * size);
}

IRAM_ATTR void __wrap_esp_mbedtls_mem_free(void *memory)
{
    forget((uintptr_t)memory);
    __real_esp_mbedtls_mem_free(memory);
}
