#include "table/columnar/step_order.h"

// With fewer rows, a step's time is mostly that of starting it.
enum { MIN_MEASURED_ROWS = 256 };

// The number of calls that read text. Each costs several times what a comparison does.
static uint32_t guess_cost(const Expr *expr) {
    uint32_t cost = expr->kind == EXPR_CALL && expr->arg_count > 0 &&
                    type_storage(expr->args[0]->type) == STORAGE_STRING;
    for (uint32_t i = 0; i < expr->arg_count; i++)
        cost += guess_cost(expr->args[i]);
    return cost;
}

static void move_ahead(OrderedStep *step) {
    OrderedStep better = *step;
    *step = step[-1];
    step[-1] = better;
}

bool step_order_add(StepOrder *order, uint32_t number, const Expr *condition, bool may_move,
                    Arena *arena, Error *err) {
    OrderedStep added = {.number = number,
                         .may_move =
                             may_move && !expr_can_fail(condition) && !expr_is_volatile(condition),
                         .guessed_cost = guess_cost(condition)};
    TRY(ARRAY_PUSH(arena, order, added, err));
    for (OrderedStep *step = &order->items[order->count - 1]; step > order->items; step--) {
        if (!step->may_move || !step[-1].may_move || step[-1].guessed_cost <= step->guessed_cost)
            break;
        move_ahead(step);
    }
    return true;
}

// A task may lose its CPU during a step, so a cost rises only gradually.
void step_order_note(OrderedStep *step, uint32_t tested, uint32_t passed, uint64_t elapsed_ns) {
    if (tested < MIN_MEASURED_ROWS) return;
    float row_ns = (float)(elapsed_ns + 1) / (float)tested;
    float share = (float)passed / (float)tested;
    bool is_first = step->row_ns == 0;
    step->row_ns = is_first ? row_ns : (step->row_ns + MIN(row_ns, 2 * step->row_ns)) / 2;
    step->passing_share = is_first ? share : (step->passing_share + share) / 2;
}

// The cost of rejecting one row.
static float rank(const OrderedStep *step) {
    return step->row_ns / (1.001F - step->passing_share);
}

static bool is_ranked(const OrderedStep *step) {
    return step->may_move && step->row_ns > 0;
}

void step_order_revise(StepOrder *order) {
    for (uint32_t i = 1; i < order->count; i++) {
        OrderedStep *step = &order->items[i];
        if (is_ranked(step) && is_ranked(step - 1) && rank(step) < rank(step - 1)) move_ahead(step);
    }
}
