// A routine is how one call is computed: a method, and the columns of a block that it reads. The
// method builds an index once for each block, and can then answer for any of its rows, so tasks
// share a large partition without waiting for each other.
#pragma once

#include "base/region.h"
#include "exec/aggregate/aggregate_set.h"
#include "exec/operator.h"
#include "exec/window/block.h"

#define NO_COLUMN UINT32_MAX

typedef ARRAY(uint32_t) ColumnNumbers;

// An argument that is wanted only at some rows. If it can fail, the block holds the columns that it
// reads, and it is computed for those rows alone.
typedef struct LazyArgument {
    const Expr *expr; // NULL if the block holds its values, as the one column.
    ColumnList inputs;
    ColumnNumbers columns; // For each of `inputs`.
} LazyArgument;

typedef struct Routine {
    const WindowCall *call;
    const struct Method *method;
    uint32_t start_offset, end_offset, range_key; // Columns, where the frame needs them.
    bool descending;                              // Whether `range_key` is.
    // Its frames hold only a few rows, so each batch gets an index of its own. That keeps the
    // index in cache, and lets all tasks build those of a large partition.
    bool indexes_batches;
    LazyArgument value, fallback; // For a call that takes a value from another row.
    // The call's other arguments. An aggregate's are NULL where its filter fails, and are there
    // only for a method that looks at them itself.
    ColumnNumbers args;

    AggregateSet aggregate; // Of one member.
    ColumnNumbers inputs;   // For each of the set's arguments.
    uint32_t filter;        // A column that goes with `args`, or NO_COLUMN.
    bool skips_repeats;     // It is DISTINCT, and all of a partition's frames start together.
} Routine;

// What one task keeps for one call from batch to batch of a block. It starts as NULL.
typedef struct Cursor {
    void *data;
    Arena *arena;
} Cursor;

// One task's work on one call in one block.
typedef struct Work {
    const Op *op;
    const Routine *routine;
    const Block *block;
    CallIndex *index;
    Cursor *cursor; // Not while the index is built.
    Arena *scratch; // While the index is built it may be reset, and is not the op's.
    Error *err;
} Work;

enum { MAX_FRAME_PARTS = 3 };

// Floats are added one by one in a frame of up to this many rows, which gives PostgreSQL's digits.
enum { MAX_EXACT_ROWS = 64 };

// The frames of some rows. An exclusion splits a frame into parts, which are in order and may be
// empty. Part p of frame i is the rows from starts[p][i] up to ends[p][i], exclusive.
typedef struct Frames {
    uint32_t count, part_count;
    uint32_t *starts[MAX_FRAME_PARTS], *ends[MAX_FRAME_PARTS];
} Frames;

// How an aggregate's arguments reach it.
typedef enum ArgumentUse {
    ARGUMENTS_OWN, // The method reads Routine.args.
    ARGUMENTS_FED, // The aggregate's states are given Routine.inputs.
    ARGUMENTS_BOTH,
} ArgumentUse;

// A method has one of `for_rows` and `for_frames`. Each makes a vector of the call's type.
typedef struct Method {
    const char *name;
    bool (*build_index)(const Work *work); // Optional.
    bool (*for_rows)(const Work *work, const BlockRows *rows, Vector *out);
    bool (*for_frames)(const Work *work, const Frames *frames, Vector *out);
    ArgumentUse arguments;
    bool reads_every_row; // Of each frame, so batches must be short where frames are wide.
} Method;

extern const Method ranking_method, dense_rank_method, ntile_method, shift_method, nth_value_method;
extern const Method prefix_count_method, prefix_sum_method, float_sum_method, total_method,
    direct_method, running_method, tree_method;
extern const Method quantile_method, distinct_count_method, distinct_sum_method, distinct_method,
    mode_method;

struct ExprSet;

// Chooses the method, and adds what it reads to `arguments`.
MUST_USE bool routine_init(Routine *routine, const WindowCall *call, const Operator *shared,
                           struct ExprSet *arguments, Error *err);

MUST_USE bool routine_build_index(const Work *work);

// Lowers `rows->count`, to no less than 1, if the work for so many would be too much at once.
MUST_USE bool routine_limit_rows(const Work *work, BlockRows *rows);
MUST_USE bool routine_compute(const Work *work, const BlockRows *rows, Vector *out);

static inline const ColumnTape *work_arg(const Work *work, uint32_t arg) {
    return &work->block->columns[work->routine->args.items[arg]];
}

static inline Type call_type(const WindowCall *call) {
    return call->function.kind == WINDOW_AGGREGATE ? call->aggregate.call.type
                                                   : call->function.type;
}

// A flat vector for results, all of them valid so far.
MUST_USE static inline bool work_new_result(const Work *work, uint32_t count, Vector *out) {
    return vector_alloc(call_type(work->routine->call), count, work->scratch, out, work->err) &&
           vector_add_validity(out, work->scratch, work->err);
}

// For a loop over the rows of a block.
MUST_USE static inline bool work_check_cancelled(const Work *work, size_t step) {
    return LIKELY(step % (32 * (size_t)BATCH_MAX_ROWS) != 0) ||
           op_check_cancelled(work->op, work->err);
}

// For each stretch of such a loop, while the index is built. Resets the scratch arena.
MUST_USE bool work_begin_step(const Work *work);

// What a task may use for a while even if the store has no room.
size_t work_spare_bytes(const Work *work);

// ---- The calls of tapes, columns and blocks, with the work's arenas

// In the index's arena.
MUST_USE static inline bool work_new_tape(const Work *work, size_t count, size_t width, Tape *out) {
    return tape_init(out, work->block->store, count, width, work->index->arena, work->err);
}

MUST_USE static inline const void *work_read(const Work *work, const Tape *tape, Stretch places) {
    return tape_read(tape, places.first, places.count, work->scratch, work->err);
}

MUST_USE static inline void *work_draft(const Work *work, const Tape *tape, Stretch places) {
    return tape_draft(tape, places.first, places.count, work->scratch, work->err);
}

MUST_USE static inline bool work_write(const Work *work, const Tape *tape, Stretch places,
                                       const void *items) {
    return tape_write(tape, places.first, places.count, items, work->err);
}

MUST_USE void *work_gather(const Work *work, const Tape *tape, const uint32_t *places,
                           uint32_t count);

MUST_USE static inline bool work_rows(const Work *work, Stretch rows, BlockRows *out) {
    return block_rows(work->block, rows.first, rows.count, work->scratch, out, work->err);
}

MUST_USE static inline bool work_read_column(const Work *work, const ColumnTape *column,
                                             Stretch rows, Column *out) {
    return column_read(column, rows.first, rows.count, work->scratch, out, work->err);
}

// The same, but only for column_is_null.
MUST_USE bool work_read_nulls(const Work *work, const ColumnTape *column, Stretch rows,
                              Column *out);

// The column at the first row of each of the rows' partitions.
MUST_USE bool work_pick_by_partition(const Work *work, const ColumnTape *column,
                                     const BlockRows *rows, Column *out);
