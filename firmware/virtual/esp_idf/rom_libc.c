/* Stand-ins for the parts of newlib in ROM that musl lacks, or has in another form. */
#include <stdlib.h>
#include <string.h>

#include "image.h"

enum {
    UPPER = 1,
    LOWER = 2,
    DIGIT = 4,
    SPACE = 8,
    PUNCT = 16,
    CONTROL = 32,
    HEX = 64,
    BLANK = 128
};

/* What the macros of <ctype.h> read. The first entry is for EOF. */
#define FROM_TO(first, last) [1 + (first)... 1 + (last)]
// clang-format off
const uint8_t _ctype_[1 + 256] = {
    FROM_TO(0, '\b') = CONTROL,
    FROM_TO('\t', '\r') = CONTROL | SPACE,
    FROM_TO(0x0E, 0x1F) = CONTROL,
    FROM_TO(' ', ' ') = SPACE | BLANK,
    FROM_TO('!', '/') = PUNCT,
    FROM_TO('0', '9') = DIGIT,
    FROM_TO(':', '@') = PUNCT,
    FROM_TO('A', 'F') = UPPER | HEX,
    FROM_TO('G', 'Z') = UPPER,
    FROM_TO('[', '`') = PUNCT,
    FROM_TO('a', 'f') = LOWER | HEX,
    FROM_TO('g', 'z') = LOWER,
    FROM_TO('{', '~') = PUNCT,
    FROM_TO(0x7F, 0x7F) = CONTROL,
};
// clang-format on
const uint8_t *const __ctype_ptr__ = _ctype_;

const int __mb_cur_max = 1;
const int __month_lengths[2][12] = {
    {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31},
    {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31},
};

/* sscanf() calls these. There is one task, so there is one `errno`. */
long _strtol_r(void *task, const char *text, char **end, int base)
{
    (void)task;
    return strtol(text, end, base);
}

unsigned long _strtoul_r(void *task, const char *text, char **end, int base)
{
    (void)task;
    return strtoul(text, end, base);
}

/* strtok() skips delimiters at the start, and strsep() does not. */
char *__strtok_r(char *text, const char *delimiters, char **rest, int skips)
{
    *rest = text ? text : *rest;
    return skips ? strtok_r(NULL, delimiters, rest) : strsep(rest, delimiters);
}

/* Knuth's generator for MMIX, of which newlib takes other bits than musl does. */
static uint64_t random_state = 1;

void srand(unsigned seed)
{
    random_state = seed;
}

int rand(void)
{
    random_state = random_state * 6364136223846793005u + 1;
    return (int)(random_state >> 32) & INT32_MAX;
}

extern char **environ;

char *_findenv_r(void *task, const char *name, int *index)
{
    (void)task;
    size_t length = strlen(name);
    for (char **each = environ; each && *each; each++) {
        if (strncmp(*each, name, length) == 0 && (*each)[length] == '=') {
            *index = each - environ;
            return *each + length + 1;
        }
    }
    return NULL;
}

char *_getenv_r(void *task, const char *name)
{
    int index;
    return _findenv_r(task, name, &index);
}
