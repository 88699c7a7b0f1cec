// What the common part of a join keeps for itself: where each column comes from, and its progress.
#pragma once

#include "exec/join/join.h"
#include "table/key_filter.h"

// A build side this small is also kept as vectors, which output batches use as dictionaries.
enum { MAX_DICTIONARY_ROWS = 4096 };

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

typedef struct JoinWiring {
    ColumnMap outputs;
    ColumnMap checked;           // What the conditions and the test read.
    uint32_t *payload_positions; // In the build input.

    struct BuildTask **tasks;
    uint32_t task_count;
    BuildStage stage;
    uint32_t method_step;
    KeyFilter *filters; // One for each key.

    Batch whole_build;        // A small build side as vectors; otherwise it has no rows.
    _Atomic uint8_t *matched; // For each build row, if the join gives them by their matches.
} JoinWiring;

extern const SinkOps join_sink;
extern const TransformOps join_transform, draining_join_transform;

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
    bool keeps_null_keys = gives_unmatched_build_rows(join->plan->kind);
    return join->row_count + (keeps_null_keys ? join->null_key_count : 0);
}

// The map's columns for some pairs. A side is all NULL if `probe`, or `pairs.build_rows`, is NULL.
// A mark is left for the caller to fill in.
MUST_USE bool join_assemble(const Join *join, const ColumnMap *map, const Batch *probe, Pairs pairs,
                            Arena *scratch, Batch *out, Error *err);
