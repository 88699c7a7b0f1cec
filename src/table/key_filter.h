// What a join's build side tells a scan about its keys. It admits every key that the build side
// has, perhaps some others, and never NULL.
// Threads: several may add at once; it is tested only after the last has been added.
#pragma once

#include "base/region.h"
#include "kernel/membership.h"
#include "vector/bounds.h"
#include "vector/vector.h"

typedef struct KeyFilter {
    bool is_empty;
    Bounds bounds;      // Of the keys.
    RangeBitmap bitmap; // At most one of these two has memory.
    Bloom bloom;
} KeyFilter;

// One task's verdicts on the values of the dictionary that it saw last.
typedef struct KeyFilterMemo {
    uint64_t dictionary_id, rows_seen;
    bool is_filled;
    Region mask;
} KeyFilterMemo;

bool key_filter_supports(Type type);

// `bounds` hold for all `key_count` keys, and `scan_rows` is about how many rows will be tested.
// Returns the bytes that the filter's set needs. It has none unless that would pay, and fit in
// `most_bytes`.
size_t key_filter_init(KeyFilter *filter, Type type, Bounds bounds, uint64_t key_count,
                       double scan_rows, size_t most_bytes, uint64_t seed);

// Gives the set its memory, which must be zeros when the first key is added.
void key_filter_place(KeyFilter *filter, void *memory);

static inline bool key_filter_has_set(const KeyFilter *filter) {
    return filter->bitmap.bits || filter->bloom.words;
}

// These two are for a filter with a set. The keys to add are flat and have no NULLs.
MUST_USE bool key_filter_add(KeyFilter *filter, const Vector *keys, Arena *scratch, Error *err);

// As filter_select.
MUST_USE bool key_filter_select(const KeyFilter *filter, KeyFilterMemo *memo, const Vector *keys,
                                uint32_t rows, Arena *scratch, uint32_t *selection, uint32_t *count,
                                Error *err);
