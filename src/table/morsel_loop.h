// Scans a table outside any plan: for metadata that lies in Parquet files, and to warm the cache.
// Threads: as parallel_for.
#pragma once

#include "sched/parallel.h"
#include "table/table.h"

// `member` is as in ParallelStep. The batch has rows. It and `scratch` last only for the call.
typedef bool MorselVisitor(void *context, uint32_t member, uint64_t morsel, const Batch *batch,
                           Arena *scratch, Error *err);

typedef struct MorselLoop {
    const TableOps *ops;
    void *scan; // These two are as begin_scan gives them.
    uint64_t morsel_count;
    MorselVisitor *visit; // May be NULL.
    void *context;
} MorselLoop;

MUST_USE bool morsel_loop_run(const MorselLoop *loop, const Workers *workers, Arena *arena,
                              Error *err);
