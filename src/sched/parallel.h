// Shares a loop among the workers, for a thread that is not one of them: the planner, while it
// reads footers or works out a file's types.
#pragma once

#include "base/arena.h"
#include "sched/scheduler.h"

// Hears, on the thread that waits, how much of a long task is done: from 0 to 1. It may fail, which
// stops the task.
typedef struct Onlooker {
    bool (*hear)(const void *context, double fraction, Error *err); // May be NULL.
    const void *context;
    double start,
        share; // The part of the task that the next loop does. Without one it hears nothing.
} Onlooker;

typedef struct Workers {
    Scheduler *scheduler;         // NULL to work on the caller's thread.
    uint32_t count;               // At least 1.
    const atomic_bool *cancelled; // May be NULL.
    uint64_t deadline_ns;         // By clock_now_ns, or 0 for none.
    Onlooker onlooker;
} Workers;

// The same workers, for units `first` to `end` of the `total` that make up their part of a task.
Workers workers_for_part(const Workers *workers, uint64_t first, uint64_t end, uint64_t total);

// Fails with 57014 once the statement has been cancelled or has run out of time.
MUST_USE bool workers_check(const Workers *workers, Error *err);

// `member` is below Workers.count, and no two calls that run at once share one. A call should be
// short, because cancellation is checked between them.
typedef bool ParallelStep(void *context, uint32_t member, uint64_t index, Error *err);

// Calls `step` for each index below `count`, starting them in order, and waits. After a failure no
// more start, and the error is that of the lowest index that failed.
MUST_USE bool parallel_for(const Workers *workers, uint64_t count, ParallelStep *step,
                           void *context, Arena *arena, Error *err);
