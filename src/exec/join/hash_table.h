// The table of a hash join: an index that leads from a key to an entry, which is its build row if
// no key repeats. Keys of one word in a narrow range index it directly (dense_build.c). Any others
// go by hash (directory_build.c), and a large table that will be probed often is then spread out
// (spread_build.c).
#pragma once

#include "exec/join/join.h"
#include "kernel/join.h"

typedef enum IndexKind { INDEX_DENSE, INDEX_DIRECTORY, INDEX_SPREAD } IndexKind;

// The build rows of one key.
typedef struct Run {
    uint32_t first, length;
} Run;

// One partition's share of a table that is being built.
typedef struct Stretch {
    uint32_t first_row, end_row;
    uint32_t key_count;
    uint32_t end_place; // In the spread table.
} Stretch;

typedef enum DenseStage {
    DENSE_MARK,
    DENSE_RANK,
    DENSE_SHIFT_RANKS,
    DENSE_COUNT, // This and the next two are only for keys that repeat.
    DENSE_SUM,
    DENSE_SHIFT_SUMS,
    DENSE_PLACE,
    DENSE_BUILT,
} DenseStage;

// Running totals over an array that is cut into parts. Each part is first summed up from zero, and
// then shifted by the total of those before it.
typedef struct RunningTotals {
    uint32_t *first;
    size_t stride, count, part_length;
    uint32_t *part_totals;
} RunningTotals;

typedef struct HashTable {
    IndexKind kind;
    bool keys_repeat;
    uint32_t key_count;
    size_t probed_bytes; // All that finding an entry reads from.
    bool prefetches;

    DenseIndex dense;
    uint32_t *first_rows;   // By rank, if keys repeat, and then the end of the last.
    DenseStage dense_stage; // The next.
    RunningTotals totals;

    Directory directory;
    Region entries, run_lengths;
    unsigned partition_bits;
    Partitions **partitions; // By task.
    Stretch *stretches;

    SpreadTable spread; // If keys repeat, each is followed by its Run.
    Region spread_rows;
} HashTable;

// Where each entry's run is noted, if keys repeat.
typedef struct RunNotes {
    IndexKind kind;
    const uint32_t *first;
    size_t stride;
} RunNotes;

static inline RunNotes run_notes(const HashTable *table) {
    if (table->kind == INDEX_DENSE) return (RunNotes){table->kind, table->first_rows, 1};
    if (table->kind == INDEX_DIRECTORY)
        return (RunNotes){table->kind, table->directory.run_lengths, 1};
    size_t words = table->spread.row_words;
    return (RunNotes){table->kind, (const uint32_t *)(table->spread.rows + words - 1), 2 * words};
}

static inline const uint32_t *run_note(RunNotes notes, size_t entry) {
    return notes.first + entry * notes.stride;
}

static inline Run run_of(RunNotes notes, uint32_t entry) {
    const uint32_t *note = run_note(notes, entry);
    if (notes.kind == INDEX_DENSE) return (Run){note[0], note[1] - note[0]};
    return notes.kind == INDEX_DIRECTORY ? (Run){entry, note[0]} : (Run){note[0], note[1]};
}

// Sets the dense index's range, if the keys suit one.
bool dense_index_suits(const Join *join, HashTable *table);

// Whether spreading the finished directory would pay.
bool spread_table_suits(const Op *op, const Join *join, const HashTable *table);

// These are as JoinMethod.build.
MUST_USE bool dense_build(Op *op, Join *join, FinishPhase *phase, Error *err);
MUST_USE bool directory_build(Op *op, Join *join, uint32_t step, FinishPhase *phase, Error *err);
MUST_USE bool spread_build(Op *op, Join *join, uint32_t step, FinishPhase *phase, Error *err);
