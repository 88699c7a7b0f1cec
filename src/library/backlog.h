// The rows of a result that could not wait for their reader. They are kept within the budget, or on
// disk, except for the few Arrow batches that the workers had made already.
// Ownership: the caller clears it. Threads: one at a time.
#pragma once

#include "engine/portal/rows.h"
#include "library/packer.h"

typedef struct BacklogBatch {
    ArrowArray array;
    uint64_t rows_before; // How many of the plain rows come first.
} BacklogBatch;

typedef struct Backlog {
    PortalRows rows;
    uint64_t rows_taken;
    Arena arena;
    ARRAY(BacklogBatch) batches;
    uint32_t batches_taken;
} Backlog;

void backlog_init(Backlog *backlog, Account *account, SpillSpace *spill_space);
void backlog_clear(Backlog *backlog);

MUST_USE bool backlog_add_rows(Backlog *backlog, const Batch *batch, Error *err);

// Moves the array in.
MUST_USE bool backlog_add_array(Backlog *backlog, ArrowArray *array, Error *err);

bool backlog_is_empty(const Backlog *backlog);

// The next batch of the packer's rows followed by the backlog's. One of them has some.
MUST_USE bool backlog_take(Backlog *backlog, Packer *packer, ArrowArray *out, Error *err);
