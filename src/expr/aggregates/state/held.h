// One value that a state holds and may replace. Long text is a copy in the state's heap.
#pragma once

#include "base/buffer.h"
#include "vector/vector.h"

typedef struct Held {
    Datum value;
    uint32_t is_set;
    uint32_t text_capacity; // Of the buffer that a long string points to, which the next may reuse.
} Held;

MUST_USE static inline bool held_set_string(Held *held, String string, Arena *heap, Error *err) {
    if (string_is_inline(&string)) {
        held->text_capacity = 0;
    } else {
        char *text = (char *)held->value.string.pointer;
        if (string.length > held->text_capacity) {
            // Doubling keeps a rising series of lengths from filling the heap.
            held->text_capacity = MAX(string.length, held->text_capacity * 2);
            TRY(text = arena_bytes(heap, held->text_capacity, err));
        }
        string.pointer = memcpy(text, string.pointer, string.length);
    }
    held->value.string = string;
    return true;
}

MUST_USE static inline ALWAYS_INLINE bool held_set(Held *held, Storage storage, const void *value,
                                                   Arena *heap, Error *err) {
    held->is_set = true;
    if (storage == STORAGE_STRING) return held_set_string(held, *(const String *)value, heap, err);
    memcpy(&held->value, value, storage_width(storage));
    return true;
}

// Writes the value, or NULL if there is none, with its text in `scratch`.
MUST_USE static inline bool held_give(const Held *held, Storage storage, Vector *out, size_t row,
                                      Arena *scratch, Error *err) {
    size_t width = storage_width(storage);
    void *result = memcpy((char *)out->values + row * width, &held->value, width);
    if (!held->is_set) bitmap_clear(out->validity, row);
    return storage != STORAGE_STRING || string_keep(result, scratch, err);
}

// These two serve AggregateOps.save and restore.
static inline void string_save(const String *string, Buffer *out) {
    if (!string_is_inline(string)) buffer_append(out, string->pointer, string->length);
}

static inline void string_restore(String *string, char **saved) {
    if (string_is_inline(string)) return;
    string->pointer = *saved;
    *saved += string->length;
}
