// The order in which waiting tasks get a worker. Queries take turns, however many tasks each has.
// Those that have had little time so far go first, but never keep the others waiting for long.
// Private to the scheduler, which holds the lock.
#pragma once

#include "sched/scheduler.h"

// How much time a query has had.
typedef enum Tier { TIER_NEW, TIER_SHORT, TIER_LONG, TIER_COUNT } Tier;

typedef struct RunQueue {
    struct {
        TaskGroup *first, *last; // Each has a waiting task.
        uint64_t passed_over_ns; // The time given to newer queries since this tier's last turn.
    } tiers[TIER_COUNT];
} RunQueue;

void run_queue_push(RunQueue *queue, Task *task);

// The next task of the tiers up to `last`, or NULL.
Task *run_queue_pop(RunQueue *queue, Tier last);

// Records a turn that one of the group's tasks has had.
void run_queue_charge(RunQueue *queue, TaskGroup *group, uint64_t turn_ns);

bool run_queue_has(const RunQueue *queue, Tier last);
