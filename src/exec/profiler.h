// Measures what a query's threads spend: time, page faults, system time and hardware events. These
// are counted for each thread, while queries share threads and tasks move between them, so a thread
// is measured in turns, during which it works for one query only.
// Ownership: `arena`. Threads: any, each for its own turns.
#pragma once

#include "base/account.h"
#include "plan/profile.h"

typedef struct Profiler Profiler;

MUST_USE bool profiler_new(const EventSet *events, Arena *arena, Profiler **out, Error *err);

// These four do nothing if `profiler` is NULL.
MUST_USE bool profiler_begin_turn(Profiler *profiler, Error *err);
void profiler_end_turn(Profiler *profiler);
void profiler_begin_round(Profiler *profiler, uint32_t task_count);
void profiler_end_task(Profiler *profiler);

// Within a turn: adds what this thread has spent since its last charge, or since the turn began.
void profiler_charge(Usage *usage);

// After the last turn: fills in the totals of a profile that has its elapsed time.
void profiler_finish(Profiler *profiler, QueryProfile *out);

void usage_add(Usage *sum, const Usage *part);
