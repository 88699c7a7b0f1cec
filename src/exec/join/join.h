// A join stores the rows of its build (right) side, and streams its probe (left) side past them. A
// method finds the pairs of rows that may match. The rest is the same for every method: storing
// rows (join_build.c), checking conditions and giving each kind of join its rows (join_probe.c).
// A build side that does not fit in memory is joined in pieces that do (spill.h).
#pragma once

#include "base/region.h"
#include "exec/operator.h"
#include "exec/rows/convert.h"
#include "exec/rows/partitions.h"
#include "expr/evaluator/evaluator.h"

typedef struct Join Join;

// At most a batch of pairs, in any order.
typedef struct Pairs {
    const uint32_t *probe_rows; // NULL if pair i has probe row i.
    const uint32_t *build_rows;
    uint32_t count;
} Pairs;

// One probe batch, from `start` until its last pairs have been given.
typedef struct Probe {
    const Batch *batch;
    Arena *arena; // Lives as long as the batch.
    // If set, a byte for each probe row that turns 1 once the row needs no more matches. Likewise
    // for each build row, which other tasks set too. A method should skip such rows, but need not.
    const uint8_t *settled;
    const _Atomic uint8_t *settled_build_rows;
    uint8_t *null_keys; // If set, `start` sets the bytes of the rows whose key is NULL.
} Probe;

typedef struct JoinMethod {
    // Otherwise its pairs satisfy the keys and ranges, and the conditions are checked afterwards.
    bool checks_conditions;
    // Otherwise `rows` is filled in before `build` is called.
    bool arranges_rows;

    // Called alone once all build rows are stored, as SinkOps.finish is: with `step` counting from
    // 0, until it asks for no phase. It may set `state`. Not called if there are no build rows.
    bool (*build)(Op *op, Join *join, uint32_t step, FinishPhase *phase, Error *err);

    // Makes a probe task's own state.
    bool (*open)(Op *op, const Join *join, void **cursor, Error *err);
    bool (*start)(void *cursor, const Probe *probe, Error *err);
    // Gives some more pairs, perhaps none, and sets `*ended` with the last. It returns within about
    // a millisecond, so that the task can be paused. The pairs may live in `scratch`.
    bool (*next)(void *cursor, const Probe *probe, Arena *scratch, Pairs *out, bool *ended,
                 Error *err);

    void (*describe)(const Join *join, Facts *out); // Optional, for EXPLAIN ANALYZE.
} JoinMethod;

// The build rows of one batch, before they are arranged: a key, if the join has keys, whose first
// word is not hashed, and then the payload.
typedef struct RowBlock {
    uint64_t *rows;
    uint32_t count;
    uint32_t first_row; // Counting through all the blocks.
} RowBlock;

typedef ARRAY(RowBlock) RowBlocks;

struct Join {
    const JoinPlan *plan;
    const JoinMethod *method;
    void *state; // The method's.
    ColumnList probe_columns;
    double expected_probe_rows;

    // A build row is its key, if the join has keys, and then `build_columns`: those of the right
    // side that the outputs, ranges, conditions or test read.
    RowLayout key, payload;
    ColumnList build_columns;
    size_t payload_offset, row_words;

    RowBlocks blocks;                   // Until join_free_blocks.
    uint64_t lowest_word, highest_word; // Among the first words of the keys.
    bool needs_one_match;               // Which build row a probe row matches does not matter.
    bool prefetches;                    // The rows are expected to miss the cache.
    uint32_t row_count;                 // That can match.
    uint32_t
        null_key_count; // Rows with a NULL key, if the join gives them. They follow the others.
    Region rows;
    bool rows_have_gaps; // Only those that the method pairs may then be read.

    struct JoinWiring *wiring; // Private to the common part.
};

extern const JoinMethod hash_join_method, range_join_method, nearest_join_method, loop_join_method;

// Build rows `first` and on, for reading `build_columns` with rows_read and the `payload` layout.
static inline RowSpan join_build_rows(const Join *join, size_t first, uint32_t count) {
    const uint64_t *rows = join->rows.data;
    return (RowSpan){rows + first * join->row_words + join->payload_offset, join->row_words, count};
}

// For a method that arranges the rows itself.
MUST_USE bool join_reserve_rows(Join *join, Error *err);
void join_free_blocks(Join *join);

// A phase that calls `run` for each of the blocks.
FinishPhase join_block_phase(const Join *join, bool (*run)(Op *op, uint64_t block, Error *err));

// For the calls that run alone. The memory lives as long as the operator, and is zeroed by the time
// that the next phase runs.
MUST_USE void *join_reserve_zeros(const Operator *shared, size_t bytes, Error *err);

// Lists the `*count` rows whose keys can match, and after them those with a NULL that never does.
// Leaves `*rows` NULL if all can match.
MUST_USE bool join_split_null_keys(const Join *join, const Batch *keys, Arena *scratch,
                                   uint32_t **rows, uint32_t *count, Error *err);
