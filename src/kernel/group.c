#include "kernel/group.h"

#include "kernel/specialize.h"

// A partition's keys come from memory in short chunks, where the hardware is slow to follow.
enum { KEY_PREFETCH_WORDS = 256 };

static inline ALWAYS_INLINE void find_loop(KeyShape shape, const GroupSlots *table,
                                           const uint64_t *key, size_t stride, size_t count,
                                           uint32_t *restrict groups, uint32_t *restrict misses,
                                           size_t *miss_count) {
    const GroupSlots local = *table;
    const uint64_t *rows_by_slot = local.rows - local.row_words;
    size_t missed = 0;
    for (size_t i = 0; i < count; i++, key += stride) {
        __builtin_prefetch(key + KEY_PREFETCH_WORDS);
        size_t slot = local.slots[(key[0] >> local.shift) & local.mask];
        bool equal = keys_equal(shape, rows_by_slot + slot * local.row_words, key);
        groups[i] = (uint32_t)slot - 1;
        misses[missed] = (uint32_t)i;
        missed += (size_t)!equal | (size_t)(slot == 0);
    }
    *miss_count = missed;
}

static size_t find(const GroupSlots *table, KeyShape shape, const uint64_t *keys, size_t stride,
                   size_t count, uint32_t *groups, uint32_t *misses) {
    size_t miss_count;
    WITH_KEY_SHAPE(shape, find_loop, table, keys, stride, count, groups, misses, &miss_count)
    return miss_count;
}

static inline ALWAYS_INLINE uint32_t find_or_add(KeyShape shape, GroupSlots *table,
                                                 const uint64_t *key) {
    for (size_t at = key[0] >> table->shift;; at++) {
        uint32_t *slot = &table->slots[at & table->mask];
        if (*slot == 0) {
            uint32_t group = table->group_count++;
            copy_words(table->rows + group * table->row_words, key, key_words(shape));
            *slot = group + 1;
            return group;
        }
        uint32_t group = *slot - 1;
        if (keys_equal(shape, table->rows + group * table->row_words, key)) return group;
    }
}

static inline ALWAYS_INLINE void add_loop(KeyShape shape, GroupSlots *table, const uint64_t *keys,
                                          size_t stride, const uint32_t *misses, size_t miss_count,
                                          uint32_t *groups) {
    GroupSlots local = *table;
    for (size_t i = 0; i < miss_count; i++) {
        size_t row = misses[i];
        groups[row] = find_or_add(shape, &local, keys + row * stride);
    }
    table->group_count = local.group_count;
}

static void add(GroupSlots *table, KeyShape shape, const uint64_t *keys, size_t stride,
                const uint32_t *misses, size_t miss_count, uint32_t *groups) {
    WITH_KEY_SHAPE(shape, add_loop, table, keys, stride, misses, miss_count, groups)
}

static void reenter(const GroupSlots *table, uint32_t first, uint32_t count) {
    const GroupSlots local = *table;
    for (size_t group = first; group < (size_t)first + count; group++) {
        size_t at = local.rows[group * local.row_words] >> local.shift;
        while (local.slots[at & local.mask] != 0)
            at++;
        local.slots[at & local.mask] = (uint32_t)group + 1;
    }
}

static inline ALWAYS_INLINE void add_codes_loop(Storage storage, const void *restrict values,
                                                size_t count, uint32_t base, uint32_t weight,
                                                uint32_t *restrict codes) {
    for (size_t i = 0; i < count; i++)
        codes[i] += ((uint32_t)storage_load_integer(storage, values, i) - base) * weight;
}

static void add_codes(Storage storage, const void *values, size_t count, uint32_t base,
                      uint32_t weight, uint32_t *codes) {
    WITH_INTEGER_STORAGE(storage, add_codes_loop, values, count, base, weight, codes)
}

static size_t find_codes(const uint32_t *restrict slots, const uint32_t *restrict codes,
                         size_t count, uint32_t *restrict groups, uint32_t *restrict misses) {
    // A miss wraps to the largest number. Most batches have none, and skip the listing.
    uint32_t highest = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        groups[i] = slots[codes[i]] - 1;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, groups[i]);
    if (highest != UINT32_MAX) return 0;

    size_t missed = 0;
    for (size_t i = 0; i < count; i++) {
        misses[missed] = (uint32_t)i;
        missed += groups[i] == UINT32_MAX;
    }
    return missed;
}

const GroupKernels PER_CPU(group_kernels) = {
    .find = find, .add = add, .reenter = reenter, .add_codes = add_codes, .find_codes = find_codes};
