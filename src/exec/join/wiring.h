// What the common part of a join keeps for itself: where each column comes from, and its progress.
#pragma once

#include "exec/join/join.h"
#include "table/key_filter.h"

// A build side this small is also kept as vectors, which output batches use as dictionaries.
enum { MAX_DICTIONARY_ROWS = 4096 };

// A row's number and its slot's tag share 32 bits. A join with more rows spills.
#define MAX_BUILD_ROWS (INT32_MAX - 1)

typedef enum WireSource { FROM_PROBE, FROM_BUILD, FROM_MARK } WireSource;

typedef struct WiredColumn {
    WireSource origin;
    uint32_t position; // In the probe batch or the payload.
    Type type;
} WiredColumn;

// Some columns of the two sides.
typedef struct ColumnMap {
    ColumnList columns;
    WiredColumn *sources;
    bool reads_build;
} ColumnMap;

typedef enum BuildStage { BUILD_NEW, BUILD_FILTERS, BUILD_ROWS, BUILD_INDEX } BuildStage;

typedef struct BuildTask {
    Evaluator *keys;
    Arena *block_arena;   // Until the rows are arranged.
    Arena *lasting_arena; // For long text, and for the rows with a NULL key.
    RowBlocks blocks;
    RowBlocks null_key_blocks; // Of payloads alone.
    uint64_t row_count, null_key_count;
    bool has_null_key; // Even if such rows are not kept.
    uint64_t lowest_word, highest_word;
    Bounds *key_bounds; // Of the keys that make filters, once there is a row.
    Arena *spool_arena;
    struct BuildSpools *spools;
} BuildTask;

// What a batch of probe rows has found in earlier blocks of build rows, a byte for each row.
typedef struct ProbeMarks {
    uint8_t *matched, *unknown;
    bool are_final; // This block is the last, so the rows can be given by their matches.
} ProbeMarks;

typedef struct Slice {
    char *start;
    size_t bytes;
} Slice;

typedef struct JoinWiring {
    ColumnMap outputs;
    ColumnMap checked;           // What the conditions and the test read.
    uint32_t *payload_positions; // In the build input.

    Account stored; // What the tasks' rows and text take.
    _Atomic uint64_t stored_rows;
    _Atomic unsigned spill_bits; // 0 until the join spills.
    struct JoinSpill *spill;     // NULL until it has spilled all its build rows.
    const ProbeMarks *marks;     // Only for a table of one block.

    BuildTask **tasks;
    uint32_t task_count;
    bool has_null_key;
    BuildStage stage;
    uint32_t method_step;
    ARRAY(Slice) unzeroed; // The tasks zero these before `postponed` runs.
    FinishPhase postponed;
    KeyFilter *filters; // One for each key.

    Batch whole_build;        // A small build side as vectors; otherwise it has no rows.
    _Atomic uint8_t *matched; // For each build row, if the join gives them by their matches.
} JoinWiring;

extern const SinkOps join_sink;
extern const TransformOps join_transform; // Unless the join has spilled.

static inline bool gives_pairs(JoinKind kind) {
    return kind == JOIN_INNER || kind == JOIN_LEFT || kind == JOIN_RIGHT || kind == JOIN_FULL;
}

static inline bool gives_unmatched_probe_rows(JoinKind kind) {
    return kind == JOIN_LEFT || kind == JOIN_FULL || kind == JOIN_ANTI || kind == JOIN_MARK;
}

static inline bool gives_unmatched_build_rows(JoinKind kind) {
    return kind == JOIN_RIGHT || kind == JOIN_FULL || kind == JOIN_RIGHT_ANTI;
}

static inline bool tracks_probe_rows(JoinKind kind) {
    return gives_unmatched_probe_rows(kind) || kind == JOIN_SEMI;
}

static inline bool tracks_build_rows(JoinKind kind) {
    return gives_unmatched_build_rows(kind) || kind == JOIN_RIGHT_SEMI;
}

static inline uint32_t kept_build_rows(const Join *join) {
    return join->row_count + join->null_key_count;
}

static inline bool join_key_makes_filter(const JoinKey *key) {
    return key->filter != NO_KEY_FILTER && key_filter_supports(key->right->type);
}

// A ROW_VALUES layout.
MUST_USE bool join_lay_out_columns(const Operator *shared, ColumnList ids, RowLayout *out,
                                   Error *err);

// Readies a wired join to take build rows.
MUST_USE bool join_init_storage(const Operator *shared, Error *err);

// About how much more each stored row takes while the rows are arranged and indexed.
size_t join_index_bytes(const Join *join);

// Has the sink store a copy of rows that are laid out as in a RowBlock.
MUST_USE bool join_store_packed(Op *op, RowSpan rows, Error *err);

// Gives the scans their key filters. If these `need_keys`, every build row must then fill them.
MUST_USE bool join_plan_filters(const Operator *shared, uint64_t row_count, bool *need_keys,
                                Error *err);
MUST_USE bool join_fill_filters(const Join *join, RowSpan rows, Arena *scratch, Error *err);

// Those of some build rows that the kind gives, once all probe rows have passed.
MUST_USE bool join_give_build_rows(const Join *join, size_t first, size_t count, Arena *scratch,
                                   Batch *out, Error *err);

// In place of the transform of an ASOF join: gives a batch's pairs, with no condition checked.
MUST_USE bool join_find_nearest(Op *op, const Batch *in, Pairs *out, Error *err);

// The map's columns for some pairs. A side is all NULL if `probe`, or `pairs.build_rows`, is NULL.
// A mark is left for the caller to fill in.
MUST_USE bool join_assemble(const Join *join, const ColumnMap *map, const Batch *probe, Pairs pairs,
                            Arena *scratch, Batch *out, Error *err);
