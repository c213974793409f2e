/*
 * The port for an image that ESP-IDF built. It is RV32 code even if the image is Xtensa's, and
 * build/esp_idf/port.py links it against the image's symbols.
 *
 * A function `replace_F` runs in place of the image's F, and one that has the name of a routine in
 * ROM runs in place of that. All else is the image's own, and is counted.
 *
 * The two ABIs agree on a call of up to six words, unless a 64-bit argument follows an odd number
 * of them. Xtensa passes the rest on the stack, so it has its own kind of `va_list` too.
 *
 * port.py defines JG_IS_XTENSA as 0 or 1, and TICKS_PER_CYCLE.
 */
#pragma once

#include <stdbool.h>

#include "imports.h"

/* Of a symbol that some images lack. It is then NULL. */
#define OPTIONAL __attribute__((weak))

typedef struct {
    uintptr_t start, end;
} span;

typedef void (*constructor)(void);

/* What port_facts.py finds out. */
extern const struct image_facts {
    /* The task runs on the last, as it does on a board. */
    int cores;
    /* The RAM that ROM keeps for itself, if only ROM says so. */
    span rom_data;
    /* How long esp_random() waits for a word, in cycles of the peripherals' bus at its fastest. */
    struct {
        uint32_t cycles, bus_mhz;
    } random_wait;
    /* The image's own, or NULL. Its last argument is the image's kind of `va_list`. */
    int (*vsnprintf)();
    /* Up to a NULL. */
    const constructor *constructors;
    struct {
        const void *first_values;
        size_t first_bytes;
        uint8_t *copy;
        size_t offset; /* of the copy from the thread pointer */
    } thread_locals;
    /* Where the emulator keeps these registers. Only Xtensa has the last two. */
    volatile uint32_t *thread_pointer, *ps, *prid;
} jg_image;

/* FreeRTOS's. boot.c sets it once the task exists. */
extern volatile int xSchedulerRunning;

/* rom.c, once at boot. */
void fill_rom_tables(void);

/* Whether an accelerator is asking for an interrupt, by ESP-IDF's number for its source. */
JG_IMPORT(bool jg_native_is_interrupting(int source))
