// Reads the actions of commits, checkpoints and sidecars, with the workers' help.
// Ownership: the arena given. Threads: as parallel_for.
#pragma once

#include "lake/delta/actions.h"
#include "lake/delta/log.h"

// In the order in which they apply.
typedef struct ActionRuns {
    Actions *items;
    uint32_t count, capacity;
    Arena *texts; // Gets what the files' actions point to, so that a snapshot can take it over.
} ActionRuns;

// These append to `out`.
MUST_USE bool delta_read_commits(const DeltaLog *log, File *const *files, uint32_t count,
                                 Arena *arena, ActionRuns *out, Error *err);

// `files` has one for each of the parts. Reads their sidecars too, and gives no removals.
MUST_USE bool delta_read_checkpoint(const DeltaLog *log, LogFiles parts, File *const *files,
                                    Arena *arena, ActionRuns *out, Error *err);
