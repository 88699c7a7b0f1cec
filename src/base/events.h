// Counts events of one thread through perf_event_open. They form a group, which the kernel puts on
// the CPU's counters all together or not at all, so ratios hold even if it has to share those.
// Threads: a group counts the thread that opened it, outside the kernel.
#pragma once

#include "base/base.h"

typedef enum EventKind {
    EVENT_CYCLES, // It leads the group: without it nothing is counted.
    EVENT_INSTRUCTIONS,
    EVENT_MEMORY_STALLS, // In cycles.
    EVENT_DRAM_READS,    // In cache lines.
    EVENT_CACHE_MISSES,
    EVENT_KIND_COUNT
} EventKind;

typedef struct EventCode {
    const char *name; // As its maker has it. NULL if there is no such event.
    uint32_t type;    // This and the next are as in perf_event_attr.
    uint64_t config;
} EventCode;

typedef struct EventSet {
    EventCode codes[EVENT_KIND_COUNT];
} EventSet;

typedef struct EventGroup {
    int files[EVENT_KIND_COUNT]; // -1 for an event that is not counted.
} EventGroup;

typedef struct EventCounts {
    uint64_t counts[EVENT_KIND_COUNT];
    uint64_t wanted_ns, counted_ns; // The thread's time, and how much of it had the counters.
} EventCounts;

// Leaves out the events that the kernel refuses. Gives errno if it refuses the leader, or else 0.
// The group can be read and closed either way.
int event_group_open(const EventSet *events, EventGroup *out);
void event_group_close(EventGroup *group);

static inline bool event_group_has(const EventGroup *group, EventKind kind) {
    return group->files[kind] >= 0;
}

// The counts since it was opened. Leaves `out` as it is if there are none.
void event_group_read(const EventGroup *group, EventCounts *out);

// What an error from event_group_open means, and what would help.
const char *event_refusal_text(int error);
