// The target of a stage that feeds an exchange. Workers deal the rows of a piece straight into one
// record batch for each output, and those are written in the order of the rows.
// Ownership: `arena`. It borrows the request's parts. Threads: as for any RowTarget.
#pragma once

#include "exec/exchange/streams.h"
#include "plan/plan.h"
#include "table/write/row_target.h"

typedef struct SendRequest {
    const Plan *plan;
    uint64_t hash_seed;
    const ExchangeInput *inputs;
    ExchangeWriter writer;
} SendRequest;

MUST_USE bool send_target_new(const SendRequest *request, Arena *arena, RowTarget *out, Error *err);
