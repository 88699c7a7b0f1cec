// A buffer builds up text or a message in an arena. An append that runs out of memory is dropped
// and remembered, so a writer appends freely and calls buffer_check once.
// Threads: one at a time.
#pragma once

#include "base/arena.h"

typedef struct Buffer {
    char *data;
    size_t length, capacity;
    Arena *arena;
    bool failed;
} Buffer;

static inline Buffer buffer_new(Arena *arena) {
    return (Buffer){.arena = arena};
}

// Empties it, and forgets any append that was dropped.
static inline void buffer_clear(Buffer *buffer) {
    buffer->length = 0;
    buffer->failed = false;
}

MUST_USE bool buffer_grow(Buffer *buffer, size_t extra_bytes);

// Room for `bytes` more, or NULL. The caller adds what it wrote to `length`.
static inline char *buffer_room(Buffer *buffer, size_t bytes) {
    if (UNLIKELY(bytes >= buffer->capacity - buffer->length) && !buffer_grow(buffer, bytes))
        return NULL;
    return buffer->data + buffer->length;
}

static inline void buffer_append(Buffer *buffer, const void *data, size_t bytes) {
    char *room = buffer_room(buffer, bytes);
    if (!room || bytes == 0) return;
    memcpy(room, data, bytes);
    buffer->length += bytes;
}

static inline void buffer_append_char(Buffer *buffer, char character) {
    buffer_append(buffer, &character, 1);
}

static inline void buffer_append_text(Buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

PRINTF_LIKE(2, 3) void buffer_format(Buffer *buffer, const char *format, ...);

// Fails with SQLSTATE 53200 if an append was dropped.
MUST_USE bool buffer_check(const Buffer *buffer, Error *err);

// The contents followed by a NUL, or NULL if an append was dropped.
MUST_USE const char *buffer_text(Buffer *buffer, Error *err);
