// A join whose build side does not fit in memory. Both sides go to disk, partitioned by the hash of
// the join's equalities (spilled_build.c and spilled_probe.c). Each partition is then a piece,
// which one task joins by itself (piece.h). The probe rows lose their order, on which no plan
// relies.
#pragma once

#include "exec/join/spool.h"
#include "exec/join/wiring.h"
#include "plan/sides.h"

// Finds the partitions of one side's rows. Threads: one task at a time.
typedef struct KeyHasher {
    RowLayout layout; // Of the equalities. Without any, every hash is 0.
    uint32_t key_count;
    Evaluator *keys;
} KeyHasher;

// One task's build rows on disk.
typedef struct BuildSpools {
    RowForm form; // A hash, and then the row as a RowBlock has it.
    KeyHasher hasher;
    Spool *rows, *null_key_rows;
    uint64_t some_hash; // Of a row in `rows`.
    bool has_rows;
} BuildSpools;

// Ownership: the operator's arena. Threads: any, once the build side has ended.
typedef struct JoinSpill {
    unsigned bits;
    uint64_t row_count; // In the partitions.
    uint64_t some_hash; // Of a build row.
    const RowForm *build_form;
    // One for each partition, and then one for the rows with a NULL key.
    SpilledRows *build_rows;

    RowLayout probe_layout;
    RowForm probe_form;              // A hash, and then all the probe side's columns.
    struct SpillingProbe **probes;   // By task; NULL for one that is not probing.
    _Atomic uint64_t splits, blocks; // For EXPLAIN ANALYZE.
} JoinSpill;

// How many keys, or ranges that are equalities, can partition the join's rows.
uint32_t join_equality_count(const JoinPlan *plan);

// The hasher takes batches of `probe_columns` for the left side, and `build_columns` for the right.
MUST_USE bool key_hasher_init(KeyHasher *hasher, const Operator *shared, Side side, Arena *arena,
                              Error *err);
MUST_USE bool key_hasher_evaluate(const KeyHasher *hasher, const Batch *in, Arena *scratch,
                                  Batch *keys, Error *err);

// These two set the first word of each of `rows`, which lie `stride` words apart: from the keys'
// values, and from the keys that build rows hold.
MUST_USE bool key_hasher_hash(const KeyHasher *hasher, const Batch *keys, Arena *scratch,
                              uint64_t *rows, size_t stride, Error *err);
MUST_USE bool key_hasher_hash_stored(const KeyHasher *hasher, RowSpan keys, Arena *scratch,
                                     uint64_t *rows, size_t stride, Error *err);

// Gives spooled rows new hashes that are independent of the old ones, yet as equal as those were.
void rehash_rows(uint64_t *rows, size_t stride, size_t count);

// Moves the rows that a task has stored to its spools.
MUST_USE bool spill_stored_rows(Op *op, BuildTask *task, Error *err);

// Takes over from the sink's `finish` once the tasks have been collected.
MUST_USE bool finish_spilled_build(Op *op, FinishPhase *phase, Error *err);

extern const TransformOps spilled_join_transform;
