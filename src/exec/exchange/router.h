// Chooses the output of each row that a task sends.
// Ownership: `arena`. It borrows the plan and the inputs. Threads: any, once it is made.
#pragma once

#include "exec/exchange/boundaries.h"

typedef struct Router {
    const ExchangePlan *plan;
    uint32_t *key_positions; // Among the root's outputs.
    uint64_t seed;
    Boundaries boundaries;
} Router;

MUST_USE bool router_init(Router *router, const Plan *plan, uint64_t hash_seed,
                          const ExchangeInput *inputs, Arena *arena, Error *err);

// For an exchange with several outputs.
MUST_USE bool router_route(const Router *router, const Batch *batch, Arena *scratch,
                           OutputNumber *outputs, Error *err);
