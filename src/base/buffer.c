#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/long_bytes.h"

bool buffer_grow(Buffer *buffer, size_t extra_bytes) {
    if (buffer->failed) return false;
    size_t capacity = MAX(buffer->capacity * 2, buffer->length + extra_bytes + 64);
    Error ignored;
    char *data = arena_bytes(buffer->arena, capacity, &ignored);
    if (!data || !long_bytes_copy(data, buffer->data, buffer->length, &ignored)) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = buffer_room(buffer, length + 1);
    if (!room) return;
    va_start(arguments, format);
    (void)vsnprintf(room, length + 1, format, arguments);
    va_end(arguments);
    buffer->length += length;
}

bool buffer_check(const Buffer *buffer, Error *err) {
    if (!buffer->failed) return true;
    return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory: the budget has no room for the text");
}

const char *buffer_text(Buffer *buffer, Error *err) {
    char *room = buffer_room(buffer, 1);
    if (room) *room = '\0';
    return buffer_check(buffer, err) ? buffer->data : NULL;
}
