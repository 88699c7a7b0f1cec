// What one run of a plan did: execution fills this in, and EXPLAIN ANALYZE shows it.
#pragma once

#include "base/events.h"
#include "base/facts.h"

// What some work took, summed over the threads that did it.
typedef struct Usage {
    uint64_t busy_ns;   // By the clock, so with any waits for a disk or a CPU.
    uint64_t system_ns; // Most kernels only sample this, at their timer's tick.
    uint64_t page_faults;
    EventCounts events;
} Usage;

typedef struct NodeProfile {
    uint64_t rows;
    Usage usage; // Without its inputs.
    size_t peak_bytes;
    uint64_t spilled_bytes;
    Facts facts; // The operator's own account, such as its strategy.
} NodeProfile;

typedef struct QueryProfile {
    const NodeProfile *nodes; // Indexed by PlanNode.number.
    NodeProfile sink;         // What takes the root's rows. It does not count them.
    uint64_t elapsed_ns;
    size_t peak_bytes;
    uint32_t workers;

    // The rest needs QueryOptions.profile.
    Usage usage;
    uint64_t cpu_ns;
    uint64_t serial_ns;   // Of the elapsed time, that in which only one task could run.
    uint64_t overhead_ns; // Spent on asking the kernel for these figures. No Usage includes it.
    size_t pool_growth_bytes;
    EventSet events;   // Those that every thread counted.
    int event_refusal; // If there are none: an error from event_group_open.
} QueryProfile;
