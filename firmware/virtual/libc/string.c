/*
 * The part of <string.h> that every image needs. It is counted like any other code, and moves whole
 * words where it can, as the chips' ROMs do. JG_IS_XTENSA is 1 if the chip is, and else 0.
 */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uint32_t __attribute__((may_alias)) word;

static bool is_aligned(const void *address)
{
    return (uintptr_t)address % sizeof(word) == 0;
}

/* Each of these moves on past what it has written. */
#define INLINED static inline __attribute__((always_inline))

INLINED void copy_bytes(uint8_t **out, const uint8_t **in, size_t count)
{
    while (count--) {
        *(*out)++ = *(*in)++;
    }
}

INLINED void copy_words(uint8_t **out, const uint8_t **in, size_t count)
{
    word held[4];
    for (size_t i = 0; i < count; i++, *in += sizeof(word)) {
        held[i] = *(const word *)*in;
    }
    for (size_t i = 0; i < count; i++, *out += sizeof(word)) {
        *(word *)*out = held[i];
    }
}

INLINED void fill_words(word **out, word fill, size_t count)
{
    while (count--) {
        *(*out)++ = fill;
    }
}

/*
 * The ESP32's ROM has newlib's machine/xtensa/memcpy.S, which shifts the words of an unaligned
 * source into place. Here they are loaded where they lie, at about that cost. On RV32, ROM takes
 * such a source byte by byte.
 */
void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    uint8_t *out = to;
    const uint8_t *in = from;
    bool takes_words = JG_IS_XTENSA || ((uintptr_t)out ^ (uintptr_t)in) % sizeof(word) == 0;
    if (__builtin_expect(!is_aligned(out) || !takes_words, false)) {
        if (size < 2 * sizeof(word) || !takes_words) {
            copy_bytes(&out, &in, size);
            return to;
        }
        if ((uintptr_t)out & 1) {
            copy_bytes(&out, &in, 1);
            size -= 1;
        }
        if ((uintptr_t)out & 2) {
            copy_bytes(&out, &in, 2);
            size -= 2;
        }
    }
    for (const uint8_t *end = out + (size & ~15u); out != end;) {
        copy_words(&out, &in, 4);
    }
    if (size & 8) {
        copy_words(&out, &in, 2);
    }
    if (size & 4) {
        copy_words(&out, &in, 1);
    }
    if (__builtin_expect(size & 3, false)) {
        if (size & 2) {
            copy_bytes(&out, &in, 2);
        }
        if (size & 1) {
            copy_bytes(&out, &in, 1);
        }
    }
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    uint8_t *out = to;
    for (; size && !is_aligned(out); size--) {
        *out++ = (uint8_t)byte;
    }
    word *words = (word *)out, fill = (uint8_t)byte * 0x01010101u;
    /* Long steps make up for Xtensa's loop, which has no branch. */
    for (; __builtin_expect(size >= 64, false); size -= 64) {
        fill_words(&words, fill, 16);
    }
    for (; size >= 16; size -= 16) {
        fill_words(&words, fill, 4);
    }
    for (; size >= 4; size -= 4) {
        fill_words(&words, fill, 1);
    }
    for (out = (uint8_t *)words; size; size--) {
        *out++ = (uint8_t)byte;
    }
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    uint8_t *out = to;
    const uint8_t *in = from;
    if (out < in) {
        while (size--) {
            *out++ = *in++;
        }
    } else {
        while (size--) {
            out[size] = in[size];
        }
    }
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    for (const uint8_t *a = left, *b = right; size--; a++, b++) {
        if (*a != *b) {
            return *a - *b;
        }
    }
    return 0;
}

void *memchr(const void *bytes, int wanted, size_t size)
{
    for (const uint8_t *at = bytes; size--; at++) {
        if (*at == (uint8_t)wanted) {
            return (void *)at;
        }
    }
    return NULL;
}

size_t strlen(const char *text)
{
    size_t size = 0;
    while (text[size]) {
        size++;
    }
    return size;
}

int strncmp(const char *left, const char *right, size_t size)
{
    for (; size--; left++, right++) {
        if (*left != *right || !*left) {
            return (uint8_t)*left - (uint8_t)*right;
        }
    }
    return 0;
}

int strcmp(const char *left, const char *right)
{
    return strncmp(left, right, SIZE_MAX);
}

char *strchr(const char *text, int wanted)
{
    return memchr(text, wanted, strlen(text) + 1);
}

char *strstr(const char *text, const char *wanted)
{
    for (size_t size = strlen(wanted); strncmp(text, wanted, size) != 0; text++) {
        if (!*text) {
            return NULL;
        }
    }
    return (char *)text;
}
