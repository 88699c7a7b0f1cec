// Keeps the long text of sort keys, and lets a text that recurs share one copy. Sorting by a text
// of few values then reads them from the cache, and finds ties by their pointers.
// Ownership: a zeroed TextCache is ready, and serves one heap. Threads: one at a time.
#pragma once

#include "base/arena.h"
#include "kernel/key.h"

typedef struct TextCache {
    String *slots; // By hash. A newer text replaces an older one.
    uint64_t lookups, hits;
} TextCache;

// As rows_keep_text.
MUST_USE bool text_cache_keep(TextCache *cache, KeyShape shape, uint64_t *rows, size_t stride,
                              size_t count, Arena *heap, Error *err);
