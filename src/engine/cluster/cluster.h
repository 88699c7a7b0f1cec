// A cluster runs a statement's plan for a connection, which is then its driver. The front end
// supplies the scheduling. The statement waits meanwhile, so its snapshot stays pinned, and it
// commits what the tasks have written as if it had written that itself.
// Threads: the connection's.
#pragma once

#include "engine/statement.h"
#include "plan/explain/explain.h"

typedef struct ClusterJob ClusterJob;

// The front end embeds it as the first member of its own struct.
typedef struct Cluster {
    uint32_t partitions;
    // Has every task run and reports it, through engine/cluster/job.h.
    bool (*run)(struct Cluster *cluster, ClusterJob *job, Error *err);

    struct StageLines *explained; // Under EXPLAIN ANALYZE, each job adds its lines.
} Cluster;

// Whether a statement that has been planned is one whose plan goes to its connection's cluster.
bool cluster_takes(const Statement *statement);

// Each of these stands in for running the statement's plan.

// The rows go to the scheduler, or nowhere under EXPLAIN ANALYZE. The statement then has none.
MUST_USE bool cluster_run_query(Statement *statement, Error *err);

// Leaves the modification ready to be finished.
struct Modification;
MUST_USE bool cluster_insert(struct Modification *modification, Error *err);

// For the statement's own target, which is one file.
MUST_USE bool cluster_copy_to_file(Statement *statement, Error *err);

struct FileWriter;
struct Partitioning;
struct WriteRequest;
MUST_USE bool cluster_copy_to_folder(Statement *statement, const struct FileWriter *format,
                                     const struct WriteRequest *request,
                                     const struct Partitioning *partitioning, Error *err);

// ---- EXPLAIN

typedef struct StageLines {
    Arena *arena;
    ExplainRows rows;
} StageLines;

// For a statement that has only been planned.
MUST_USE bool cluster_explain(Statement *statement, StageLines *out, Error *err);
