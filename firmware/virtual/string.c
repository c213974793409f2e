/*
 * The part of <string.h> that firmware may use. It is counted like any other code, and moves whole
 * words where it can, as the ESP32's ROM does.
 */
#include <stdint.h>
#include <string.h>

typedef uint32_t __attribute__((aligned(1), may_alias)) word;

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    word *out = to;
    const word *in = from;
    for (; size >= 4 * sizeof(word); size -= 4 * sizeof(word), out += 4, in += 4) {
        out[0] = in[0], out[1] = in[1], out[2] = in[2], out[3] = in[3];
    }
    for (; size >= sizeof(word); size -= sizeof(word)) {
        *out++ = *in++;
    }
    while (size--) {
        ((uint8_t *)out)[size] = ((const uint8_t *)in)[size];
    }
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    word *out = to, fill = (uint8_t)byte * 0x01010101u;
    for (; size >= 4 * sizeof(word); size -= 4 * sizeof(word), out += 4) {
        out[0] = out[1] = out[2] = out[3] = fill;
    }
    for (; size >= sizeof(word); size -= sizeof(word)) {
        *out++ = fill;
    }
    while (size--) {
        ((uint8_t *)out)[size] = (uint8_t)byte;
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
