// A plan as text, for EXPLAIN: an indented tree with the root first.
// Ownership: `arena` holds the lines.
#pragma once

#include "plan/plan.h"

typedef ARRAY(const char *) ExplainLines;

// Appends one line for each row of the result. With a `profile`, which may be NULL, the lines also
// say what each node and the whole run did.
MUST_USE bool plan_explain(const Plan *plan, const QueryProfile *profile, Arena *arena,
                           ExplainLines *out, Error *err);
