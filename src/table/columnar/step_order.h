// The order in which one task runs a scan's conditions: first a guess, and then by what each costs
// and rejects. A condition that can fail, or is volatile, passes no other and is passed by none.
#pragma once

#include "expr/expr.h"

typedef struct OrderedStep {
    uint32_t number;
    bool may_move;
    uint32_t guessed_cost;
    float row_ns; // Zero until it is measured.
    float passing_share;
} OrderedStep;

typedef ARRAY(OrderedStep) StepOrder;

// Conditions are added in the order written.
MUST_USE bool step_order_add(StepOrder *order, uint32_t number, const Expr *condition,
                             bool may_move, Arena *arena, Error *err);

void step_order_note(OrderedStep *step, uint32_t tested, uint32_t passed, uint64_t elapsed_ns);

// Moves steps that have proved better one place ahead.
void step_order_revise(StepOrder *order);
