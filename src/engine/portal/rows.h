// The rows that a portal has read from its statement, by their numbers, which count from 1. It
// keeps all of them up to a limit, and beyond that only borrows the latest batch. Kept rows
// beyond a small part of the budget go to disk.
// Ownership: the portal. Threads: the connection's.
#pragma once

#include "base/array.h"
#include "table/spilled_batch.h"

typedef struct NumberedBatch {
    Batch batch;
    SpilledBatch spilled; // In place of the batch, if it has a file.
    uint64_t first_row;
} NumberedBatch;

typedef struct PortalRows {
    uint64_t count;
    bool is_complete;
    bool has_forgotten; // Some of the first rows are gone.
    size_t max_kept_bytes;

    Arena arena;
    ARRAY(NumberedBatch) kept;
    size_t kept_bytes;
    NumberedBatch borrowed; // Has no rows while all are kept.

    SpillSpace *spill_space;
    SpillFile *file; // NULL until it is needed.
    Type *types;     // Of the spilled batches.
    size_t resident_bytes;
    Arena reading; // Holds `loaded`.
    NumberedBatch loaded;
} PortalRows;

void portal_rows_init(PortalRows *rows, Account *account, SpillSpace *spill_space);

// Makes it empty again, with the same limit.
void portal_rows_clear(PortalRows *rows);

// `batch` has to stay valid until the next one, or the end of the rows.
MUST_USE bool portal_rows_add(PortalRows *rows, const Batch *batch, Error *err);
void portal_rows_end(PortalRows *rows);

// Keeps the latest batch and all that follow it.
MUST_USE bool portal_rows_keep_rest(PortalRows *rows, Error *err);

// At least one and at most `max_rows` rows from `first_row` on, which it still has. They last until
// the next call.
MUST_USE bool portal_rows_get(PortalRows *rows, uint64_t first_row, uint64_t max_rows,
                              Arena *scratch, Batch *out, Error *err);
