// Builds and probes the indexes of a hash join. The build rows of one key lie next to each other.
#pragma once

#include "kernel/key.h"

#define NO_MATCH UINT32_MAX

// Rows are sorted by slot, the high bits of their hash. A slot's entry is its first row, and below
// that a tag with one bit set for each key in the slot, which rejects most misses in one load.
typedef struct Directory {
    uint32_t *entries;
    unsigned shift;    // A hash's slot is hash >> shift.
    unsigned tag_bits; // A power of two.
    uint64_t *rows;    // After the last comes one whose hash has another slot.
    size_t row_words;
    uint32_t *run_lengths; // At a key's first row, how many rows it has.
} Directory;

// A directory's keys, spread out with gaps so that each lies at its slot's number or soon after. A
// probe then misses the cache once instead of twice. A gap is all ones.
typedef struct SpreadTable {
    uint64_t *rows;
    size_t row_words;
    unsigned shift; // A hash's slot is hash >> shift.
    uint32_t end;   // Just past the last key.
} SpreadTable;

// For keys of one word in a narrow range. A key's rank among the keys is found by counting bits.
typedef struct RankWord {
    uint32_t bits;
    uint32_t rank; // Of the first key in the word.
} RankWord;

typedef struct DenseIndex {
    RankWord *words; // Bit `size` exists and is clear.
    unsigned shift;  // A key's bit is (word >> shift) - base.
    uint64_t base;
    uint32_t size;
    bool is_full; // Every bit is set.
} DenseIndex;

typedef struct JoinKernels {
    // Counts rows into their slots' entries; then, once the entries are first rows, moves them
    // there.
    void (*count_slots)(const Directory *directory, const uint64_t *rows, size_t count);
    void (*place_rows)(const Directory *directory, const uint64_t *rows, size_t count);
    // Fills the cleared entries of the placed rows from `first` to `end`, and brings equal keys
    // together. Returns how many keys there are.
    size_t (*link_rows)(const Directory *directory, KeyShape shape, size_t first, size_t end);
    // Gives each hashed key's first row or NO_MATCH. `pending` is scratch for `count` numbers, and
    // `run_lengths` may be NULL if all are 1.
    void (*probe)(const Directory *directory, KeyShape shape, const uint64_t *keys, size_t count,
                  bool prefetch, uint32_t *pending, uint32_t *firsts);
    // The same, giving each key's place in the table.
    void (*probe_spread)(const SpreadTable *table, KeyShape shape, const uint64_t *keys,
                         size_t count, bool prefetch, uint32_t *places);

    // Sets the bits of every `stride`th word. Several threads may do so at once.
    void (*mark_keys)(const DenseIndex *index, const uint64_t *keys, size_t stride, size_t count);
    // Fills in the ranks, and returns the number of keys.
    uint32_t (*rank_words)(const DenseIndex *index);
    // Gives each key's rank or NO_MATCH.
    void (*find_ranks)(const DenseIndex *index, const uint64_t *keys, size_t stride, size_t count,
                       bool prefetch, uint32_t *ranks);

    // Lists the places of the matches and moves them to the front of `firsts`, unless all match.
    size_t (*list_matches)(uint32_t *firsts, size_t count, uint32_t *places);
} JoinKernels;

KERNEL_TABLE(JoinKernels, join_kernels)
