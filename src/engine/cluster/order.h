// An order is all that a process needs to run one task of a cluster's job.
// Threads: the connection's.
#pragma once

#include "engine/cluster/destination.h"

typedef struct TaskOrder {
    Destination destination;
    uint32_t task, task_count, output_count;
    ARRAY(uint32_t) stream_counts; // Of each input.
    const char *fragment;          // From staged_write_task.
    size_t fragment_bytes;
} TaskOrder;

// The front end's side of a run.
typedef struct TaskPort {
    const ExchangeStream *streams; // Those of all the inputs in turn.
    size_t stream_count;
    // Comes first, and says how many outputs there are. It is given the writer's context.
    bool (*begin)(void *context, uint32_t output_count, Error *err);
    ExchangeWriter writer;
    Buffer *report;
} TaskPort;

MUST_USE bool order_write(const TaskOrder *order, Arena *arena, Buffer *out, Error *err);

// Runs the task of those bytes to its end, within a script.
MUST_USE bool order_run(Connection *connection, const void *bytes, size_t length,
                        const TaskPort *port, Arena *arena, Error *err);

// The same for a stage that runs on the driver, whose order has no fragment.
struct Staged;
MUST_USE bool order_run_on_driver(const struct Staged *staged, uint32_t stage,
                                  const TaskOrder *order, const TaskPort *port, Arena *arena,
                                  Error *err);
