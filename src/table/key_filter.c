#include "table/key_filter.h"

#include "kernel/gather.h"
#include "kernel/mask.h"
#include "vector/order_key.h"

enum {
    BLOOM_BITS_PER_KEY = 12,
    // A bitmap is exact and needs no hash, so it may be a good deal larger than a Bloom filter.
    MAX_BITMAP_BITS_PER_KEY = 256,
    // Adding a key costs about as much as testing this many rows.
    MIN_ROWS_PER_BITMAP_KEY = 2,
    MIN_ROWS_PER_BLOOM_KEY = 4,
};

bool key_filter_supports(Type type) {
    if (type_needs_order_key(type)) return false;
    return storage_is_integer(type_storage(type)) || type_storage(type) == STORAGE_STRING;
}

static bool bitmap_fits(Type type, Bounds bounds, uint64_t key_count, double scan_rows) {
    if (!bounds.has_range || type_width(type) > sizeof(uint64_t)) return false;
    Int128 span = bounds.max - bounds.min;
    if (span >= INT32_MAX) return false;
    // Few keys leave most of a bitmap untouched; clearing it must be cheap beside the scan.
    bool is_small = span <= (Int128)machine()->l3_bytes * 2 && (double)span <= 8 * scan_rows;
    return is_small || span <= (Int128)key_count * MAX_BITMAP_BITS_PER_KEY;
}

size_t key_filter_init(KeyFilter *filter, Type type, Bounds bounds, uint64_t key_count,
                       double scan_rows, size_t most_bytes, uint64_t seed) {
    *filter = (KeyFilter){.is_empty = key_count == 0, .bounds = bounds};
    if (filter->is_empty) return 0;
    if (bitmap_fits(type, bounds, key_count, scan_rows) &&
        (size_t)(bounds.max - bounds.min) / 8 <= most_bytes) {
        uint32_t size = (uint32_t)(bounds.max - bounds.min) + 1;
        if ((double)key_count * MIN_ROWS_PER_BITMAP_KEY > scan_rows) return 0;
        filter->bitmap = (RangeBitmap){.base = (uint64_t)bounds.min, .size = size};
        return (size / 32 + 1) * sizeof(uint32_t);
    }
    if ((double)key_count * MIN_ROWS_PER_BLOOM_KEY > scan_rows) return 0;
    // A small filter is made sparser, since it stays in L1 either way.
    unsigned word_bits =
        log2_up(MAX(key_count * BLOOM_BITS_PER_KEY / 64, MIN(key_count + 1, 1024)));
    // Half as many bits still reject most rows.
    if (sizeof(uint64_t) << word_bits > most_bytes && word_bits > 1) word_bits--;
    if (sizeof(uint64_t) << word_bits > most_bytes) return 0;
    filter->bloom.seed = seed;
    filter->bloom.shift = 64 - word_bits;
    filter->bloom.is_large = sizeof(uint64_t) << word_bits > machine()->l2_bytes;
    return sizeof(uint64_t) << word_bits;
}

void key_filter_place(KeyFilter *filter, void *memory) {
    if (filter->bitmap.size > 0)
        filter->bitmap.bits = memory;
    else
        filter->bloom.words = memory;
}

static uint64_t *hash_values(const Bloom *bloom, const Vector *flat, size_t count, Arena *scratch,
                             Error *err) {
    uint64_t *hashes = arena_buffer(scratch, count, sizeof *hashes, err);
    if (hashes)
        membership_kernels()->hash(type_storage(flat->type), bloom->seed, flat->values, count,
                                   hashes);
    return hashes;
}

bool key_filter_add(KeyFilter *filter, const Vector *keys, Arena *scratch, Error *err) {
    const MembershipKernels *kernels = membership_kernels();
    size_t count = keys->value_count;
    if (filter->bitmap.bits) {
        kernels->add_to_bitmap(&filter->bitmap, type_storage(keys->type), keys->values, count);
        return true;
    }
    const uint64_t *hashes = hash_values(&filter->bloom, keys, count, scratch, err);
    TRY(hashes);
    kernels->add_to_bloom(&filter->bloom, hashes, count);
    return true;
}

// Tests the first `count` values, whatever rows they stand for.
static uint8_t *test_values(const KeyFilter *filter, const Vector *keys, size_t count,
                            Arena *scratch, Error *err) {
    const MembershipKernels *kernels = membership_kernels();
    uint8_t *mask = arena_buffer(scratch, count, 1, err);
    if (!mask) return NULL;
    if (filter->bitmap.bits) {
        kernels->test_bitmap(&filter->bitmap, type_storage(keys->type), keys->values, count, mask);
    } else {
        const uint64_t *hashes = hash_values(&filter->bloom, keys, count, scratch, err);
        if (!hashes) return NULL;
        kernels->test_bloom(&filter->bloom, hashes, count, mask);
    }
    for (size_t i = 0; keys->validity && i < count; i++)
        mask[i] &= bitmap_get(keys->validity, i);
    return mask;
}

// Visits only the runs that pass, which are usually few.
static uint32_t select_runs(const Vector *runs, const uint32_t *passing, size_t passing_count,
                            uint32_t *selection) {
    enum { STRIDE = 8 };
    uint32_t count = 0;
    for (size_t i = 0; i < passing_count; i++) {
        uint32_t start = passing[i] > 0 ? runs->index[passing[i] - 1] : 0;
        uint32_t length = runs->index[passing[i]] - start;
        for (uint32_t done = 0; done < length; done += STRIDE)
            for (uint32_t step = 0; step < STRIDE; step++)
                selection[(size_t)count + done + step] = start + done + step;
        count += length;
    }
    return count;
}

// Tests a dictionary whole once it has served half as many rows as it has values.
static bool fill_memo(const KeyFilter *filter, KeyFilterMemo *memo, const Vector *keys,
                      uint32_t rows, Arena *scratch, Error *err) {
    if (keys->dictionary_id != memo->dictionary_id) {
        memo->dictionary_id = keys->dictionary_id;
        memo->rows_seen = 0;
        memo->is_filled = false;
    }
    memo->rows_seen += rows;
    if (memo->is_filled || memo->rows_seen * 2 < keys->value_count) return true;
    const uint8_t *mask = test_values(filter, keys, keys->value_count, scratch, err);
    TRY(mask && region_reserve(&memo->mask, keys->value_count, 0, err));
    memcpy(memo->mask.data, mask, keys->value_count);
    memo->is_filled = true;
    return true;
}

static uint8_t *test_rows(const KeyFilter *filter, KeyFilterMemo *memo, const Vector *keys,
                          uint32_t rows, Arena *scratch, Error *err) {
    if (keys->encoding == ENCODING_DICTIONARY && keys->dictionary_id != 0) {
        if (!fill_memo(filter, memo, keys, rows, scratch, err)) return NULL;
        if (memo->is_filled) {
            uint8_t *mask = arena_buffer(scratch, rows, 1, err);
            if (mask) gather_kernels()->gather(memo->mask.data, 1, keys->index, rows, mask);
            return mask;
        }
    }
    Vector flat;
    if (!vector_flatten(keys, rows, scratch, &flat, err)) return NULL;
    return test_values(filter, &flat, rows, scratch, err);
}

bool key_filter_select(const KeyFilter *filter, KeyFilterMemo *memo, const Vector *keys,
                       uint32_t rows, Arena *scratch, uint32_t *selection, uint32_t *count,
                       Error *err) {
    if (keys->encoding == ENCODING_RUNS) {
        const uint8_t *mask = test_values(filter, keys, keys->value_count, scratch, err);
        TRY(mask);
        uint32_t *runs = arena_buffer(scratch, keys->value_count, sizeof *runs, err);
        TRY(runs);
        size_t run_count = mask_kernels()->select(mask, false, keys->value_count, runs);
        *count = select_runs(keys, runs, run_count, selection);
        return true;
    }
    const uint8_t *mask = test_rows(filter, memo, keys, rows, scratch, err);
    TRY(mask);
    *count = (uint32_t)mask_kernels()->select(mask, false, rows, selection);
    return true;
}
