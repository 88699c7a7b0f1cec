// Packs a batch's keys, collapsing runs of equal ones into one where that pays.
#pragma once

#include "exec/rows/convert.h"

typedef struct KeyRuns {
    PackedColumns keys;       // One for each run, or for each row.
    const uint32_t *run_ends; // NULL if the rows were not collapsed.
} KeyRuns;

// `patience` counts the batches to let pass before looking for runs again. It starts at zero.
MUST_USE bool key_runs_pack(const RowLayout *layout, const Vector *keys, uint32_t count,
                            uint32_t *patience, Arena *scratch, KeyRuns *out, Error *err);
