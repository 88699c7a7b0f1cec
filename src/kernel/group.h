// Finds and adds groups in an open-addressed table, and computes dense codes for keys.
#pragma once

#include "kernel/key.h"
#include "kernel/storage.h"

typedef struct GroupSlots {
    void *slots; // Each is a group's number plus one, or 0 for none.
    bool narrow; // Slots have 16 bits instead of 32.
    uint32_t mask;
    uint32_t shift; // A key's home slot is (hash >> shift) & mask.
    uint64_t *rows; // Each starts with its key. One more readable row lies before the first.
    size_t row_words;
    uint32_t group_count;
} GroupSlots;

// A gate, which exec/aggregate/group_gate.h explains, has a tally for each bucket of keys.
enum { GATE_BUCKETS = 1 << 15 };
#define GATE_OPEN ((uint64_t)1 << 63)

// Not the high bits, or the keys of one bucket would crowd into one stretch of a table.
static inline size_t gate_bucket(uint64_t hash) {
    return (hash >> 16) % GATE_BUCKETS;
}

// Counts of rows by their hashes, which stop at the highest that a byte holds.
typedef struct RowTallies {
    uint8_t *counts;
    size_t mask;
} RowTallies;

typedef struct GroupKernels {
    // Looks only at each key's home slot, without a branch. Sets the groups that it finds, lists
    // the other keys in `misses`, and returns how many those are.
    size_t (*find)(const GroupSlots *table, KeyShape shape, const uint64_t *keys, size_t stride,
                   size_t count, uint32_t *groups, uint32_t *misses);
    // The same, but a key whose home slot is empty takes it and becomes a group. That costs each
    // key two stores, and pays when many are new. The table has room for all of them.
    size_t (*claim)(GroupSlots *table, KeyShape shape, const uint64_t *keys, size_t stride,
                    size_t count, uint32_t *groups, uint32_t *misses);
    // Finds or adds the groups of the listed keys. The table has room for all of them.
    void (*add)(GroupSlots *table, KeyShape shape, const uint64_t *keys, size_t stride,
                const uint32_t *misses, size_t miss_count, uint32_t *groups);
    // Enters the groups from `first` up to `end` into the slots, which do not have them.
    void (*reenter)(const GroupSlots *table, size_t first, size_t end);

    // codes[i] += (values[i] - base) * weight
    void (*add_codes)(Storage storage, const void *values, size_t count, uint32_t base,
                      uint32_t weight, uint32_t *codes);
    // Like `find`, in an array of slots that the codes index directly.
    size_t (*find_codes)(const uint32_t *slots, const uint32_t *codes, size_t count,
                         uint32_t *groups, uint32_t *misses);

    // Lists the keys whose buckets are open, and returns how many those are. Each of the others
    // adds its weight to its bucket's tally, or one if there are no `weights`.
    size_t (*pass_gate)(uint64_t *tallies, const uint64_t *keys, size_t stride,
                        const uint64_t *weights, size_t count, uint32_t *passed);

    // Counts each row as many times as its weight says, or once if there are no `weights`.
    void (*tally_rows)(RowTallies tallies, const uint64_t *rows, size_t stride,
                       const uint64_t *weights, size_t count);
    // Lists the rows whose counts are at least `needed`, and returns how many those are.
    size_t (*screen_rows)(RowTallies tallies, const uint64_t *rows, size_t stride, size_t count,
                          uint8_t needed, uint32_t *passed);
} GroupKernels;

KERNEL_TABLE(GroupKernels, group_kernels)
