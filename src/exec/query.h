// One run of a plan. The workers produce batches while the caller takes them, in order, and they
// stay only a bounded distance ahead of it.
// Ownership: releasing `arena` stops the query, waits for its tasks and frees everything. The plan
// must outlive it. Threads: one caller at a time.
#pragma once

#include "plan/plan.h"
#include "plan/profile.h"
#include "sched/scheduler.h"

typedef struct Query Query;

typedef enum AggregateStrategy {
    AGGREGATE_AUTO,
    AGGREGATE_HASH,  // One growing table for each worker.
    AGGREGATE_RADIX, // Every row goes to a partition first.
} AggregateStrategy;

typedef enum JoinPrefetch { JOIN_PREFETCH_AUTO, JOIN_PREFETCH_ON, JOIN_PREFETCH_OFF } JoinPrefetch;

// 64 batches: starting a morsel costs nothing beside its rows, and workers still end together.
enum { DEFAULT_MORSEL_ROWS = 64 * BATCH_MAX_ROWS };

typedef struct QueryOptions {
    Scheduler *scheduler;
    ColumnCache *cache;           // NULL to cache nothing.
    const atomic_bool *cancelled; // Any thread may set it; the query then fails with 57014.
    uint32_t max_workers;         // At least 1. The scheduler's workers are a limit too.
    uint32_t batch_rows;          // From 1 to BATCH_MAX_ROWS.
    uint32_t morsel_rows;
    const struct MemoryShare *share; // The query spills to stay within it.
    size_t operator_memory_bytes;    // If set, each operator spills beyond this instead.
    struct SpillSpace *spill_space;
    AggregateStrategy aggregate_strategy;
    JoinPrefetch join_prefetch;
    uint64_t hash_seed; // From hash_new_seed. Stages that exchange rows must have the same.
    bool skip_pruning;
    FirstVisit first_visit;
    uint32_t visitor;                   // Set by query_start.
    bool starts_on_caller;              // As crew_start_here.
    bool profile;                       // Measure each operator.
    bool counts_rows;                   // Only count its rows and ask for its facts, which is free.
    const struct RowTarget *target;     // If set, it takes the rows, and the caller gets none.
    struct ResultPacking *packing;      // May be NULL.
    const struct ExchangeInput *inputs; // What PLAN_RECEIVE reads.
} QueryOptions;

typedef enum QueryStep { QUERY_BATCH, QUERY_PENDING, QUERY_END } QueryStep;

MUST_USE bool query_start(const Plan *plan, const QueryOptions *options, Arena *arena, Query **out,
                          Error *err);

// Waits up to `wait_ms` for a batch, so that the caller can watch its client meanwhile. The batch
// is not empty, its vectors are flat or constant, and it is borrowed until the next call.
MUST_USE bool query_next(Query *query, uint32_t wait_ms, Batch *out, QueryStep *step, Error *err);

// After QUERY_END.
const QueryProfile *query_profile(const Query *query);
