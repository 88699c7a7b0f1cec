// A crew is one query's tasks. It works in rounds: every member of a round runs the same function
// until it ends, and the last to end plans the next round. The first error stops them all.
// Ownership: `arena`; releasing it stops the crew and waits. Threads: any.
#pragma once

#include "base/arena.h"
#include "sched/scheduler.h"

typedef struct Crew Crew;

typedef struct CrewOps {
    // Runs alone. Sets how many members the next round has; none ends the crew's work.
    bool (*plan_round)(void *context, uint32_t *member_count, Error *err);
    // Works until the member ends, must park, or crew_should_pause says so.
    bool (*work)(void *context, uint32_t member, TaskStep *step, Error *err);
    // Runs once, when the work has ended, with the first error if there was one.
    void (*ended)(void *context, const Error *failure);
} CrewOps;

MUST_USE bool crew_new(Scheduler *scheduler, uint32_t max_members, const atomic_bool *cancelled,
                       Arena *arena, Crew **out, Error *err);
void crew_start(Crew *crew, const CrewOps *ops, void *context);

// The same, but the caller does the work itself while each round has one member, for a brief turn.
// A tiny query so ends without waking a worker.
void crew_start_here(Crew *crew, const CrewOps *ops, void *context);

// Asked between batches: whether the member should yield, to other tasks or because of a stop.
bool crew_should_pause(Crew *crew, uint32_t member);

// Fails with 57014 once the crew has been cancelled or stopped, or a member has failed.
MUST_USE bool crew_check(const Crew *crew, Error *err);

void crew_wake(Crew *crew, uint32_t member);
void crew_wake_all(Crew *crew);
