/*
 * The least that has the shape of an image of ESP-IDF's for the C6, whose allocator is in ROM. What
 * the port must replace or leave out traps.
 */
#include <stddef.h>
#include <stdint.h>

#define TRAPS(name)                                                                                \
    __attribute__((weak, naked)) void name(void)                                                   \
    {                                                                                              \
        __asm__("unimp");                                                                          \
    }
#define REGISTER(address) (*(volatile uint32_t *)(address))

TRAPS(soc_get_available_memory_regions)
TRAPS(__wrap_malloc)
TRAPS(__wrap_free)
TRAPS(__assert_func)
TRAPS(esp_intr_alloc)
TRAPS(vPortYield)
TRAPS(pxPortInitialiseStack)
TRAPS(printf)
TRAPS(esp_fill_random)
TRAPS(_gettimeofday_r)
TRAPS(clock_gettime)
TRAPS(jg_port_heap)
TRAPS(jg_feed)
TRAPS(jg_serve)
TRAPS(jg_line_text)

/* For calls of those, which have other types. */
#define CALL(type, name, ...) ((type (*)())name)(__VA_ARGS__)

/* The heap. */

typedef struct {
    uintptr_t start, size, type, instruction_address, is_startup_stack;
} region;

const region soc_memory_regions[] = {{0x40800000, 0x40000, 1}, {0x40860000, 0x20000, 2}};
const size_t soc_memory_region_count = 2;
__attribute__((section(".reserved")))
const uintptr_t reserved[][2] = {{0x40810001, 0x40810011}, {0x40800000, 0x40808000}, {0, 0}};

region available[6];
size_t available_count;
int locks_held;
static void *heap;

void multi_heap_mutex_init(const void *functions);
void *multi_heap_register_impl(uintptr_t start, size_t size);
void *multi_heap_malloc_impl(void *heap, size_t size);
void *multi_heap_aligned_alloc_impl_offs(void *heap, size_t size, size_t alignment, size_t offset);
void *multi_heap_realloc_impl(void *heap, void *block, size_t size);
void multi_heap_free_impl(void *heap, void *block);
size_t multi_heap_free_size_impl(void *heap);

static void lock(void *unused)
{
    locks_held++;
}

static void unlock(void *unused)
{
    locks_held--;
}

void heap_caps_init(void)
{
    static void (*const locking[])(void *) = {lock, unlock};
    multi_heap_mutex_init(locking);
    available_count = CALL(size_t, soc_get_available_memory_regions, available);
    heap = multi_heap_register_impl(available[1].start, available[1].size);
}

void *malloc(size_t size)
{
    return multi_heap_malloc_impl(heap, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return multi_heap_aligned_alloc_impl_offs(heap, size, alignment, 0);
}

void *realloc(void *block, size_t size)
{
    return multi_heap_realloc_impl(heap, block, size);
}

void free(void *block)
{
    multi_heap_free_impl(heap, block);
}

size_t free_bytes(void)
{
    return multi_heap_free_size_impl(heap);
}

void *heap_caps_malloc(size_t size, uint32_t caps)
{
    return malloc(size);
}

void *heap_caps_aligned_alloc_default(size_t alignment, size_t size)
{
    return aligned_alloc(alignment, size);
}

void heap_caps_free(void *block)
{
    free(block);
}

struct use {
    size_t used_bytes, peak_bytes;
};

size_t booked_bytes(void)
{
    return CALL(struct use, jg_port_heap).used_bytes;
}

void *take_by_kind(size_t size)
{
    return heap_caps_malloc(size, 0);
}

void *take_aligned(size_t size)
{
    return heap_caps_aligned_alloc_default(16, size);
}

void give_back(void *block)
{
    heap_caps_free(block);
}

size_t hold_one_of_two(size_t size)
{
    CALL(void *, __wrap_malloc, size);
    CALL(void, __wrap_free, CALL(void *, __wrap_malloc, 1000));
    return booked_bytes();
}

/* The start. */

void *pxCurrentTCBs[1];
int xSchedulerRunning;
uint32_t steps; /* a digit for each */

void heap_caps_enable_nonos_stack_heaps(void)
{
}

void esp_libc_init(void)
{
    steps = 10 * steps + 1;
}

int xTaskCreatePinnedToCore(void *function, const char *name, size_t stack_bytes, void *argument,
                            int priority, void **task, int core)
{
    CALL(void *, pxPortInitialiseStack, NULL);
    return (*task = pxCurrentTCBs[core] = heap_caps_malloc(stack_bytes, 0)) != NULL;
}

void *xTaskGetStackStart(void *task)
{
    return task;
}

/* ESP-IDF 5 runs its table from the end. */
__attribute__((constructor)) static void runs_last(void)
{
    steps = 10 * steps + 3;
}

__attribute__((constructor)) static void esp_reset_reason_init(void)
{
    steps = REGISTER(0x600b0400);
}

__attribute__((constructor)) static void runs_first(void)
{
    steps = 10 * steps + 2;
}

void jg_start(void)
{
    CALL(int, printf, "%*s", 1, "");
    steps = 10 * steps + 4;
}

/* What a workload might do. */

static _Thread_local uint32_t tens = 40, ones;

uint32_t count_in_thread_locals(void)
{
    return (tens += 10) + ++ones;
}

uint32_t divide_in_rom(uint32_t dividend, uint32_t divisor)
{
    return (uint32_t)((double)dividend / divisor * 1000);
}

uint32_t esp_rom_crc32_le(uint32_t crc, const char *bytes, uint32_t size);

uint32_t checksum_in_rom(uint32_t crc)
{
    return esp_rom_crc32_le(crc, "Joulegate", 9);
}

long strtol(const char *text, char **end, int base);

int *__errno(void)
{
    static int number;
    return &number;
}

int errno_from_rom(void)
{
    strtol("99999999999", NULL, 10);
    return *__errno();
}

extern const uint8_t _ctype_[], *const __ctype_ptr__;

int classify(int character)
{
    int classes = _ctype_[1 + character];
    return __ctype_ptr__[1 + character] == classes ? classes : -1;
}

/* As libstdc++ reads it, through a pointer that another function has taken. */
int _Z7look_upPKhi(const uint8_t *table, int character)
{
    return table[character];
}

int classify_in_cxx(int character)
{
    return _Z7look_upPKhi(_ctype_ + 1, character);
}

int read_byte(const uint8_t *address)
{
    return *address;
}

char *__strtok_r(char *text, const char *delimiters, char **rest, int skips);

char *second_word(void)
{
    static char text[] = " one  two three";
    char *rest;
    __strtok_r(text, " ", &rest, 1);
    return __strtok_r(NULL, " ", &rest, 1);
}

void srand(unsigned seed);
int rand(void);

int second_random(unsigned seed)
{
    srand(seed);
    rand();
    return rand();
}

char **environ = (char *[]){"TZDIR=/", "TZ=UTC0", NULL};
char *_getenv_r(void *task, const char *name);

char *time_zone(void)
{
    return _getenv_r(NULL, "TZ");
}

void ets_delay_us(uint32_t microseconds);

void delay(uint32_t microseconds)
{
    ets_delay_us(microseconds);
}

void rom_i2c_writeReg(void);

void tune_the_radio(void)
{
    rom_i2c_writeReg();
}

void fill_random(size_t size)
{
    static uint8_t bytes[512];
    CALL(void, esp_fill_random, bytes, size);
}

struct {
    int64_t seconds;
    int32_t fraction;
} of_day, monotonic;

void read_clocks(void)
{
    CALL(int, _gettimeofday_r, NULL, &of_day, NULL);
    CALL(int, clock_gettime, 4, &monotonic);
}

/* It knows only "%*s", and gives the sum of the widths. */
int vsnprintf(char *text, size_t size, const char *format, __builtin_va_list list)
{
    int length = 0;
    for (; *format; format += 3) {
        length += __builtin_va_arg(list, int);
        __builtin_va_arg(list, char *);
    }
    return length;
}

int print_five_fields(int width)
{
    return CALL(int, printf, "%*s%*s%*s%*s%*s", 1, "", 2, "", 3, "", 4, "", width, "");
}

void fail_an_assertion(void)
{
    CALL(void, __assert_func, "sensor.c", 107, __func__, "size < 8");
}

static void count_interrupt(int *count)
{
    REGISTER(0x6008a81c) = 1;
    ++*count;
}

/* Waits for the RSA accelerator as its driver does. Returns how often the handler has run. */
int wait_for_product(int starts_one)
{
    static int count;
    CALL(int, esp_intr_alloc, 75, 0, count_interrupt, &count, NULL);
    REGISTER(0x600960d0) = 1;
    REGISTER(0x6008a804) = 1;
    REGISTER(0x6008a814) = starts_one;
    vPortYield();
    return count;
}
