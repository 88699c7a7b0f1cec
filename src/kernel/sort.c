#include "kernel/sort.h"

#include "kernel/specialize.h"

enum { MAX_RADIX_BITS = 11, INSERTION_LIMIT = 24 };

static void insertion_sort(SortEntry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        SortEntry entry = entries[i];
        size_t at = i;
        for (; at > 0 && entries[at - 1].digit > entry.digit; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

// Splits by the highest bits in which the digits differ, until only short stretches are unsorted.
static void split(SortEntry *entries, SortEntry *spare, size_t count) {
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = MIN(lowest, entries[i].digit);
        highest = MAX(highest, entries[i].digit);
    }
    if (lowest == highest) return;
    unsigned span_bits = bit_width(highest - lowest);
    unsigned radix_bits = MIN(MIN(bit_width(count), MAX_RADIX_BITS), span_bits);
    unsigned shift = span_bits - radix_bits;
    size_t bucket_count = (size_t)1 << radix_bits;

    uint32_t ends[1 << MAX_RADIX_BITS];
    memset(ends, 0, bucket_count * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[(entries[i].digit - lowest) >> shift]++;
    uint32_t total = 0;
    for (size_t bucket = 0; bucket < bucket_count; bucket++) {
        uint32_t size = ends[bucket];
        ends[bucket] = total;
        total += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[ends[(entries[i].digit - lowest) >> shift]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);

    size_t start = 0;
    for (size_t bucket = 0; shift > 0 && bucket < bucket_count; bucket++) {
        if (ends[bucket] - start > INSERTION_LIMIT)
            split(entries + start, spare, ends[bucket] - start);
        start = ends[bucket];
    }
}

static void sort(SortEntry *entries, SortEntry *spare, size_t count) {
    if (count > INSERTION_LIMIT) split(entries, spare, count);
    insertion_sort(entries, count);
}

static inline ALWAYS_INLINE void gather_loop(size_t row_words, const SortEntry *entries,
                                             size_t count, uint64_t *out) {
    for (size_t i = 0; i < count; i++)
        copy_words(out + i * row_words, entries[i].row, row_words);
}

static void gather(const SortEntry *entries, size_t row_words, size_t count, uint64_t *out) {
    WITH_SMALL_COUNT(row_words, gather_loop, entries, count, out)
}

const SortKernels PER_CPU(sort_kernels) = {.sort = sort, .gather = gather};
