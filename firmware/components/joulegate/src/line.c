#include "line.h"

#include <string.h>

#define MAGIC "@jg" JG_PROTOCOL " "
#define HEADER_MAX (sizeof MAGIC "9999 ffffffff " - 1)

static const char DIGITS[] = "0123456789abcdef";

static struct {
    char text[HEADER_MAX + JG_BODY_MAX + 1];
    size_t size;
    bool too_long;
} in;

/* The body is built after room for its header, which is only known at the end. */
static struct {
    char text[HEADER_MAX + JG_BODY_MAX + 1];
    size_t end;
    bool too_long;
} out;

static uint32_t jg_line_crc(const char *text, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= (uint8_t)text[i];
        for (int bit = 0; bit < 8; bit++) {
            crc = (crc >> 1) ^ (crc & 1 ? 0xEDB88320u : 0);
        }
    }
    return ~crc;
}

static bool jg_line_ends_word(char c)
{
    return c == ' ' || c == '\0';
}

static int jg_line_digit(char c)
{
    return c >= '0' && c <= '9' ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* Returns what follows `prefix` in `text`, or NULL. */
static const char *jg_line_after(const char *text, const char *prefix)
{
    while (*prefix) {
        if (*text++ != *prefix++) {
            return NULL;
        }
    }
    return text;
}

/* Reads a word as a number. Returns where it ends, or NULL. */
static const char *jg_line_parse(const char *text, int base, uint32_t max, uint32_t *value)
{
    uint64_t sum = 0;
    do {
        int digit = jg_line_digit(*text);
        if (digit < 0 || digit >= base || (sum = sum * (unsigned)base + (unsigned)digit) > max) {
            return NULL;
        }
    } while (!jg_line_ends_word(*++text));
    *value = (uint32_t)sum;
    return text;
}

static const char *jg_line_check(const char **body)
{
    uint32_t length, crc;
    const char *at = jg_line_after(in.text, MAGIC);
    if (in.too_long) {
        return "line-too-long";
    }
    if (!at) {
        return jg_line_after(in.text, "@jg") ? "line-version" : "line-malformed";
    }
    if (!(at = jg_line_parse(at, 10, JG_BODY_MAX, &length)) || *at++ != ' ' ||
        !(at = jg_line_parse(at, 16, UINT32_MAX, &crc)) || *at++ != ' ') {
        return "line-malformed";
    }
    if ((size_t)(in.text + in.size - at) != length) {
        return "line-length";
    }
    *body = at;
    return jg_line_crc(at, length) == crc ? NULL : "line-checksum";
}

const char *jg_line_take(uint8_t byte)
{
    if (byte != '\n' && byte != '\r') {
        if (in.size < sizeof in.text - 1) {
            in.text[in.size++] = (char)byte;
        } else {
            in.too_long = true;
        }
        return NULL;
    }
    if (in.size == 0) {
        return NULL;
    }
    const char *body = NULL;
    const char *damage = jg_line_check(&body);
    if (damage) {
        jg_line_forget();
        jg_line_error(damage, 0);
        jg_line_send();
        return NULL;
    }
    return body;
}

void jg_line_forget(void)
{
    while (in.size) {
        in.text[--in.size] = '\0';
    }
    in.too_long = false;
}

bool jg_line_is(const char *body, const char *verb)
{
    const char *end = jg_line_after(body, verb);
    return end && jg_line_ends_word(*end);
}

static const char *jg_line_find(const char *body, const char *name)
{
    for (; *body; body++) {
        const char *end = *body == ' ' ? jg_line_after(body + 1, name) : NULL;
        if (end && *end == '=') {
            return end + 1;
        }
    }
    return NULL;
}

bool jg_line_get_number(const char *body, const char *name, uint32_t max, uint32_t *value)
{
    const char *text = jg_line_find(body, name);
    return text && jg_line_parse(text, 10, max, value);
}

bool jg_line_get_hex(const char *body, const char *name, uint8_t *bytes, size_t capacity,
                     size_t *size)
{
    const char *text = jg_line_find(body, name);
    if (!text) {
        return false;
    }
    for (*size = 0; !jg_line_ends_word(*text); text += 2) {
        int high = jg_line_digit(text[0]), low = jg_line_digit(text[1]);
        if (high < 0 || low < 0 || *size == capacity) {
            return false;
        }
        bytes[(*size)++] = (uint8_t)(high << 4 | low);
    }
    return true;
}

bool jg_line_get_text(const char *body, const char *name, char *text, size_t capacity)
{
    size_t size;
    if (!jg_line_get_hex(body, name, (uint8_t *)text, capacity - 1, &size)) {
        return false;
    }
    text[size] = '\0';
    return true;
}

static void jg_line_put(char c)
{
    if (out.end < HEADER_MAX + JG_BODY_MAX) {
        out.text[out.end++] = c;
    } else {
        out.too_long = true;
    }
}

static void jg_line_put_word(const char *word)
{
    for (; *word; word++) {
        jg_line_put(*word > ' ' && *word <= '~' ? *word : '_');
    }
}

/* Writes backwards from `end`, and returns the first digit. */
static char *jg_line_format(char *end, uint64_t value, unsigned base, int min_digits)
{
    do {
        *--end = DIGITS[value % base];
        value /= base;
    } while (--min_digits > 0 || value);
    return end;
}

static void jg_line_put_number(uint64_t value)
{
    char digits[sizeof "18446744073709551615"];
    digits[sizeof digits - 1] = '\0';
    jg_line_put_word(jg_line_format(digits + sizeof digits - 1, value, 10, 1));
}

void jg_line_begin(const char *verb)
{
    out.end = HEADER_MAX;
    out.too_long = false;
    jg_line_put_word(verb);
}

void jg_line_text(const char *name, const char *value)
{
    jg_line_put(' ');
    jg_line_put_word(name);
    jg_line_put('=');
    jg_line_put_word(value);
}

void jg_line_number(const char *name, int64_t value)
{
    jg_line_text(name, value < 0 ? "-" : "");
    jg_line_put_number(value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void jg_line_append(char separator, uint64_t value)
{
    jg_line_put(separator);
    jg_line_put_number(value);
}

void jg_line_hex(const char *name, const uint8_t *bytes, size_t size)
{
    jg_line_text(name, "");
    for (size_t i = 0; i < size; i++) {
        jg_line_put(DIGITS[bytes[i] >> 4]);
        jg_line_put(DIGITS[bytes[i] & 0xF]);
    }
}

void jg_line_error(const char *reason, int code)
{
    jg_line_begin("error");
    jg_line_text("reason", reason);
    jg_line_number("code", code);
}

void jg_line_send(void)
{
    if (out.too_long) {
        jg_line_error("reply-too-long", 0);
    }
    char *start = out.text + HEADER_MAX;
    size_t length = out.end - HEADER_MAX;
    uint32_t crc = jg_line_crc(start, length);
    *--start = ' ';
    start = jg_line_format(start, crc, 16, 8);
    *--start = ' ';
    start = jg_line_format(start, length, 10, 1) - (sizeof MAGIC - 1);
    memcpy(start, MAGIC, sizeof MAGIC - 1);
    out.text[out.end] = '\n';
    jg_port_write(start, (size_t)(out.text + out.end + 1 - start));
}
