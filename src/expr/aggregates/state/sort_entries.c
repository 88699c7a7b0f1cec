#include "expr/aggregates/state/sort_entries.h"

#include "base/cancel_watch.h"

enum { MAX_KERNEL_ENTRIES = 1 << 18, RADIX_BITS = 10, BUCKET_COUNT = 1 << RADIX_BITS };

// Longer runs are first split by the highest bits in which their digits differ, as in the kernel.
bool sort_entries(SortEntry *entries, SortEntry *spare, size_t count, Error *err) {
    if (count <= MAX_KERNEL_ENTRIES) {
        sort_kernels()->sort(entries, spare, count);
        return true;
    }
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(cancel_check_at(i, err));
        lowest = MIN(lowest, entries[i].digit);
        highest = MAX(highest, entries[i].digit);
    }
    if (lowest == highest) return true;
    unsigned shift = MAX(bit_width(highest - lowest), RADIX_BITS) - RADIX_BITS;

    uint32_t ends[BUCKET_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        TRY(cancel_check_at(i, err));
        ends[(entries[i].digit - lowest) >> shift]++;
        spare[i] = entries[i];
    }
    for (uint32_t bucket = 0, total = 0; bucket < BUCKET_COUNT; bucket++) {
        uint32_t size = ends[bucket];
        ends[bucket] = total;
        total += size;
    }
    for (size_t i = 0; i < count; i++) {
        TRY(cancel_check_at(i, err));
        entries[ends[(spare[i].digit - lowest) >> shift]++] = spare[i];
    }
    for (uint32_t bucket = 0, start = 0; shift > 0 && bucket < BUCKET_COUNT; start = ends[bucket++])
        TRY(cancel_check_thread(err) &&
            sort_entries(entries + start, spare, ends[bucket] - start, err));
    return true;
}
