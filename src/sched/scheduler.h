// A fixed set of worker threads that all queries share. Tasks take turns: each runs for a short
// while and then yields, parks or ends, so a short query passes a long one. While every worker is
// in a step too long to yield, one stand-in thread runs the short queries.
// Ownership: the database. Threads: any.
#pragma once

#include "base/error.h"

typedef struct Scheduler Scheduler;

typedef enum TaskStep {
    TASK_YIELD, // Run again after the tasks that are waiting.
    TASK_PARK,  // Run again after scheduler_wake.
    TASK_END,
} TaskStep;

// The tasks of one query, which share its turns. It starts out zeroed, and is the scheduler's.
typedef struct TaskGroup {
    struct Task *first, *last; // Those that wait for a worker.
    struct TaskGroup *next;
    uint64_t used_ns;
} TaskGroup;

// The owner fills in the group and the two functions.
typedef struct Task {
    TaskGroup *group;
    TaskStep (*run)(struct Task *task);
    void (*ended)(struct Task *task); // The scheduler's last use of the task; it may free it.

    struct Task *next;
    uint64_t turn_start_ns;
    bool parked, woken;
} Task;

// Starts one thread; the others start when there is work for them.
MUST_USE bool scheduler_create(uint32_t worker_count, Scheduler **out, Error *err);

// Every task has ended by now.
void scheduler_destroy(Scheduler *scheduler);

uint32_t scheduler_worker_count(const Scheduler *scheduler);

void scheduler_submit(Scheduler *scheduler, Task *tasks, uint32_t count);

// From another task's `ended`. It wakes one worker fewer, since the caller's is about to be free.
void scheduler_submit_successors(Scheduler *scheduler, Task *tasks, uint32_t count);

// If a task is not parked, its next attempt to park runs it again instead. So a task may announce
// what it waits for before it returns TASK_PARK, and must expect to be woken for nothing.
void scheduler_wake(Scheduler *scheduler, Task *tasks, uint32_t count);

// Around a wait within a task that cannot park: another thread takes the worker's place meanwhile.
// They do nothing on a thread that is not a worker.
void scheduler_step_aside(void);
void scheduler_step_back(void);

// Whether other tasks are waiting for a worker. Cheap enough to ask after every batch.
bool scheduler_has_waiting(const Scheduler *scheduler);
