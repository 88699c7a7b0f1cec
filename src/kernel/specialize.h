// Calls an always-inline loop with its first argument as a constant, so that the compiler makes one
// tight copy of the loop for each case.
#pragma once

#include "kernel/storage.h"

#define WITH_INTEGER_STORAGE(storage, loop, ...)                                                   \
    switch (storage) {                                                                             \
    case STORAGE_I8: loop(STORAGE_I8, __VA_ARGS__); break;                                         \
    case STORAGE_I16: loop(STORAGE_I16, __VA_ARGS__); break;                                       \
    case STORAGE_I32: loop(STORAGE_I32, __VA_ARGS__); break;                                       \
    case STORAGE_I64: loop(STORAGE_I64, __VA_ARGS__); break;                                       \
    case STORAGE_U8: loop(STORAGE_U8, __VA_ARGS__); break;                                         \
    case STORAGE_U16: loop(STORAGE_U16, __VA_ARGS__); break;                                       \
    case STORAGE_U32: loop(STORAGE_U32, __VA_ARGS__); break;                                       \
    case STORAGE_U64: loop(STORAGE_U64, __VA_ARGS__); break;                                       \
    default: loop(STORAGE_I128, __VA_ARGS__); break;                                               \
    }

#define WITH_FLAT_STORAGE(storage, loop, ...)                                                      \
    switch (storage) {                                                                             \
    case STORAGE_F32: loop(STORAGE_F32, __VA_ARGS__); break;                                       \
    case STORAGE_F64: loop(STORAGE_F64, __VA_ARGS__); break;                                       \
    case STORAGE_STRING: loop(STORAGE_STRING, __VA_ARGS__); break;                                 \
    case STORAGE_INTERVAL: loop(STORAGE_INTERVAL, __VA_ARGS__); break;                             \
    default: WITH_INTEGER_STORAGE(storage, loop, __VA_ARGS__) break;                               \
    }

// For a number of words. Beyond four it stays a variable.
#define WITH_SMALL_COUNT(count, loop, ...)                                                         \
    switch (count) {                                                                               \
    case 1: loop(1, __VA_ARGS__); break;                                                           \
    case 2: loop(2, __VA_ARGS__); break;                                                           \
    case 3: loop(3, __VA_ARGS__); break;                                                           \
    case 4: loop(4, __VA_ARGS__); break;                                                           \
    default: loop(count, __VA_ARGS__); break;                                                      \
    }

// Cheaper than a call to memcpy for the few words of a row.
static inline ALWAYS_INLINE void copy_words(uint64_t *restrict to, const uint64_t *restrict from,
                                            size_t count) {
    if (count % 2) to[count - 1] = from[count - 1];
    for (size_t word = 0; word + 1 < count; word += 2) {
        memcpy(to + word, from + word, 2 * sizeof *to);
        // Keeps the compiler from turning a loop of unknown length back into that call.
        if (!__builtin_constant_p(count)) __asm__("" : "+r"(word));
    }
}
