/* Holds what the host sends in pieces: `put slot=N size=N at=N data=HEX`. */
#include "core.h"
#include "mbedtls/platform.h"
#include "mbedtls/platform_util.h"

#define SLOT_MAX_BYTES (32 * 1024)

typedef struct {
    uint8_t *data;
    size_t size;
    size_t filled;
} buffer;

static buffer slots[JG_SLOTS];

static int renew(buffer *slot, size_t size)
{
    if (slot->data) {
        mbedtls_platform_zeroize(slot->data, slot->size);
        mbedtls_free(slot->data);
    }
    slot->data = size ? mbedtls_calloc(1, size) : NULL;
    slot->size = slot->data ? size : 0;
    slot->filled = 0;
    return slot->size == size ? 0 : JG_NO_MEMORY;
}

int jg_command_put(const char *body)
{
    uint32_t index, size, at;
    if (!jg_line_get_number(body, "slot", JG_SLOTS - 1, &index) ||
        !jg_line_get_number(body, "size", SLOT_MAX_BYTES, &size) ||
        !jg_line_get_number(body, "at", size, &at)) {
        return JG_BAD_FIELD;
    }
    buffer *slot = &slots[index];
    int error = at == 0 ? renew(slot, size) : 0;
    if (error || size == 0) {
        return error;
    }
    size_t added;
    if (size != slot->size || at != slot->filled ||
        !jg_line_get_hex(body, "data", slot->data + at, size - at, &added)) {
        return JG_BAD_FIELD;
    }
    slot->filled += added;
    return 0;
}

jg_bytes jg_stored(jg_slot index)
{
    const buffer *slot = &slots[index];
    return (jg_bytes){slot->data, slot->filled == slot->size ? slot->size : 0};
}
