// Adds up the profiles of a statement's queries for EXPLAIN ANALYZE. A change can run several: one
// that finds the rows and one that rewrites their files, or one for each stretch of its input.
// Ownership: `arena`. It borrows the plans. Threads: the statement's.
#pragma once

#include "plan/explain/explain.h"

typedef struct Recording Recording;

// The statement's planning begins now.
MUST_USE Recording *recording_new(Arena *arena, Error *err);

void recording_begin_query(Recording *recording);
MUST_USE bool recording_end_query(Recording *recording, const Plan *plan,
                                  const QueryProfile *profile, Error *err);

// Gives `out` the plans and what they did, if any has run. `rows` are those that a change counts.
MUST_USE bool recording_finish(Recording *recording, bool is_change, uint64_t rows,
                               ExplainRequest *out, Error *err);
