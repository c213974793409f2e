/*
 * Text is formatted, takes the console's time, and is dropped: half a line on the serial link would
 * spoil the core's next reply. No other stream can be opened.
 */
#include <stdarg.h>
#include <string.h>

#include "image.h"

#define UNUSED __attribute__((unused))

static int print(size_t bytes)
{
    jg_native_print(bytes, jg_clock_mhz);
    return (int)bytes;
}

#if JG_IS_XTENSA

/*
 * Xtensa's `va_list` is passed as three words. Its index counts bytes: through the six registers,
 * and then from 32 on through the stack.
 */
#define LIST_PARAMETERS const char *stack, const uintptr_t *registers, size_t index
#define LIST stack, registers, index
#define FIRST_INDEX_ON_STACK 32

#else

#define LIST_PARAMETERS va_list list
#define LIST list

#endif

/* With no vsnprintf() in the image, the format stands for the text. */
static int print_formatted(const char *format, LIST_PARAMETERS)
{
    int length =
        jg_image.vsnprintf ? jg_image.vsnprintf(NULL, 0, format, LIST) : (int)strlen(format);
    return length < 0 ? length : print((size_t)length);
}

#if JG_IS_XTENSA

/* RV32 has two more registers for arguments, so its ninth is where Xtensa puts the seventh. */
#define PRINTS(name, named)                                                                        \
    int replace_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,            \
                       uintptr_t f, UNUSED uintptr_t g, UNUSED uintptr_t h, ...)                   \
    {                                                                                              \
        _Alignas(8) const uintptr_t registers[] = {a, b, c, d, e, f};                              \
        va_list stack;                                                                             \
        va_start(stack, h);                                                                        \
        int length = print_formatted((const char *)registers[named - 1],                           \
                                     (const char *)stack - FIRST_INDEX_ON_STACK, registers,        \
                                     named * sizeof *registers);                                   \
        va_end(stack);                                                                             \
        return length;                                                                             \
    }

PRINTS(printf, 1)
PRINTS(esp_rom_printf, 1)
PRINTS(fprintf, 2)

#else

#define PRINTS(name, ...)                                                                          \
    int replace_##name(__VA_ARGS__, ...)                                                           \
    {                                                                                              \
        va_list list;                                                                              \
        va_start(list, format);                                                                    \
        int length = print_formatted(format, list);                                                \
        va_end(list);                                                                              \
        return length;                                                                             \
    }

PRINTS(printf, const char *format)
PRINTS(esp_rom_printf, const char *format)
PRINTS(fprintf, UNUSED void *stream, const char *format)

#endif

int replace_vprintf(const char *format, LIST_PARAMETERS)
{
    return print_formatted(format, LIST);
}

/* Not vfprintf(), which picolibc's snprintf() calls. */
int replace__vfprintf_r(UNUSED void *thread, UNUSED void *stream, const char *format,
                        LIST_PARAMETERS)
{
    return print_formatted(format, LIST);
}

int replace_puts(const char *text)
{
    return print(strlen(text) + 1);
}

int replace_fputs(const char *text)
{
    return print(strlen(text));
}

int replace_fflush(void)
{
    return 0;
}

int replace_putchar(int character)
{
    print(1);
    return character;
}

int replace_fputc(int character)
{
    return replace_putchar(character);
}

size_t replace_fwrite(UNUSED const void *items, size_t size, size_t count)
{
    print(size * count);
    return count;
}

#define OPENS_A_STREAM(name)                                                                       \
    void replace_##name(void)                                                                      \
    {                                                                                              \
        jg_native_unsupported("a file, or any stream but the console");                            \
    }

OPENS_A_STREAM(fopen)
OPENS_A_STREAM(fdopen)
OPENS_A_STREAM(fmemopen)
OPENS_A_STREAM(fopencookie)
OPENS_A_STREAM(funopen)
OPENS_A_STREAM(open_memstream)
