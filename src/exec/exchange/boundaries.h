// The keys at which a range exchange passes from one output to the next. Every sending task works
// the same ones out from the same samples. For a sort the sender's number counts as a last key, so
// the rows of a very common key are spread too, and still keep their order.
// Ownership: `arena`. It borrows the plan and the samples. Threads: any, once it is made.
#pragma once

#include "exec/exchange/streams.h"
#include "plan/plan.h"

typedef uint16_t OutputNumber;

typedef struct Boundaries {
    const ExchangePlan *plan;
    const struct KeyRow *rows; // The first of each output but the first, or none at all.
    uint32_t count;
} Boundaries;

MUST_USE bool boundaries_choose(const Plan *plan, const ExchangeInput *samples, Arena *arena,
                                Boundaries *out, Error *err);

// The keys are flat, and are order keys where their types need those.
void boundaries_route(const Boundaries *boundaries, const Batch *keys, OutputNumber *outputs);
