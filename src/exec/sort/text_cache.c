#include "exec/sort/text_cache.h"

#include "exec/rows/convert.h"

// After the trial, the cache is given up if it misses more often than it hits.
enum { SLOT_BITS = 13, TRIAL_LOOKUPS = 8 << SLOT_BITS };

static bool keep(TextCache *cache, String *string, Arena *heap, Error *err) {
    if (UNLIKELY(!cache->slots))
        TRY(cache->slots = arena_array(heap, 1 << SLOT_BITS, sizeof(String), err));
    String *slot = &cache->slots[string_hash(string, 0) >> (64 - SLOT_BITS)];
    cache->lookups++;
    if (string_equal(slot, string)) {
        cache->hits++;
        *string = *slot;
        return true;
    }
    TRY(string_keep(string, heap, err));
    *slot = *string;
    return true;
}

bool text_cache_keep(TextCache *cache, KeyShape shape, uint64_t *rows, size_t stride, size_t count,
                     Arena *heap, Error *err) {
    if (cache->lookups > TRIAL_LOOKUPS && cache->hits < cache->lookups / 2)
        return rows_keep_text(shape, rows, stride, count, heap, err);
    for (size_t row = 0; shape.strings > 0 && row < count; row++) {
        String *strings = (String *)(rows + row * stride + shape.words);
        for (size_t i = 0; i < shape.strings; i++)
            if (!string_is_inline(&strings[i])) TRY(keep(cache, &strings[i], heap, err));
    }
    return true;
}
