// One task's way to single items of a tape, for a method whose next place follows from the last
// item. It holds some pages of a tape that is on disk. What it changes reaches the tape only when
// the page is replaced, so a tape that is written this way must be the task's own.
// Ownership: `arena`. Threads: one at a time.
#pragma once

#include "exec/window/tape/tape.h"

typedef struct TapeCache {
    Tape tape; // Its width is a power of two.
    Arena *arena;
    struct PageSlot *slots; // NULL until the first read from disk.
    uint8_t *pages;
    unsigned slot_bits;
} TapeCache;

static inline TapeCache tape_cache_new(const Tape *tape, Arena *arena) {
    return (TapeCache){.tape = *tape, .arena = arena};
}

MUST_USE void *tape_cache_fetch(TapeCache *cache, size_t place, bool will_change, Error *err);

// These two give an item that stays where it is until the cache is used again, or NULL on failure.
MUST_USE static inline const void *tape_cache_read(TapeCache *cache, size_t place, Error *err) {
    if (UNLIKELY(!cache->tape.items)) return tape_cache_fetch(cache, place, false, err);
    return cache->tape.items + place * cache->tape.width;
}

MUST_USE static inline void *tape_cache_change(TapeCache *cache, size_t place, Error *err) {
    if (UNLIKELY(!cache->tape.items)) return tape_cache_fetch(cache, place, true, err);
    return cache->tape.items + place * cache->tape.width;
}

// These two are for a tape of 32-bit numbers.
MUST_USE static inline bool tape_cache_get(TapeCache *cache, size_t place, uint32_t *out,
                                           Error *err) {
    const uint32_t *number = tape_cache_read(cache, place, err);
    TRY(number);
    *out = *number;
    return true;
}

MUST_USE static inline bool tape_cache_set(TapeCache *cache, size_t place, uint32_t value,
                                           Error *err) {
    uint32_t *number = tape_cache_change(cache, place, err);
    TRY(number);
    *number = value;
    return true;
}
