// Statements whose rows come from a portal: FETCH, MOVE, and the protocol's Execute.
// Ownership: the statement's arena. One that ends early leaves its portal spent.
#pragma once

#include "engine/portal/portal.h"

typedef struct Fetch Fetch;

MUST_USE bool start_fetch(Statement *statement, Error *err);

// Gives it the columns of the cursor that has the name now, if there is one.
void describe_fetch(Statement *statement);

// Starts a statement that runs the portal for up to `max_rows` more rows, or for all if that is 0.
// The limit does not apply to a statement without rows. The caller holds the portal.
MUST_USE bool start_execute(Portal *portal, uint64_t max_rows, bool in_script, Arena *arena,
                            Statement **out, Error *err);

// As statement_next, but it waits for as long as the batch takes.
MUST_USE bool fetch_next(Fetch *fetch, Batch *out, QueryStep *step, Error *err);
