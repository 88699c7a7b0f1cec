// Carries conditions across a join's equalities: from `a.x = b.x` and `a.x < 5` follows `b.x < 5`.
#include "plan/rewrite/pusher.h"
#include "plan/rewrite/trace.h"

// Of one join. Each equality looks through every condition.
enum { MAX_CARRYING_EQUALITIES = 16 };

typedef struct Carrier {
    Pusher *pusher;
    Trace trace;        // Of the operand that conditions come from.
    const Expr *target; // The other operand.
    ExprList *carried;
} Carrier;

// Whether the condition only compares one column with constants, which costs a scan little and lets
// it skip data. `*column` starts as NULL.
static bool restricts_column(const Expr *condition, const Expr **column) {
    if (condition->kind == EXPR_AND || condition->kind == EXPR_OR) {
        for (uint32_t i = 0; i < condition->arg_count; i++)
            if (!restricts_column(condition->args[i], column)) return false;
        return true;
    }
    bool has_constants = condition->kind == EXPR_IN || (condition->kind == EXPR_COMPARE &&
                                                        condition->args[1]->kind == EXPR_CONSTANT);
    if (!has_constants || condition->args[0]->kind != EXPR_COLUMN) return false;
    if (!*column) *column = condition->args[0];
    return (*column)->column == condition->args[0]->column;
}

static bool is_traced(const Trace *trace, ColumnId column) {
    for (uint32_t i = 0; i < trace->count; i++)
        if (trace->places[i].column == column) return true;
    return false;
}

static bool carry(Carrier *carrier, const Expr *condition, ColumnId column) {
    Substitution *substitution = &carrier->pusher->substitution;
    TRY(substitution_define(substitution, column, carrier->target));
    TRY(substitution_apply(substitution, &condition));
    substitution_clear(substitution);
    return add_conjuncts(substitution->planner, condition, carrier->carried);
}

// `only` is the one column that counts, or NULL for all that are traced.
static bool carry_from(Carrier *carrier, ExprList conditions, const ColumnId *only) {
    for (uint32_t i = 0; i < conditions.count; i++) {
        const Expr *column = NULL;
        if (!restricts_column(conditions.items[i], &column) || !column) continue;
        if (only ? column->column == *only : is_traced(&carrier->trace, column->column))
            TRY(carry(carrier, conditions.items[i], column->column));
    }
    return true;
}

// Kept out of line, so that the trace is not on the stack during the recursion.
static NO_INLINE bool carry_from_side(Pusher *pusher, const PlanNode *join, Side side,
                                      JoinRange equality, ExprList pending, ExprList *carried) {
    const Expr *source = side == SIDE_LEFT ? equality.left : equality.right;
    const Expr *target = side == SIDE_LEFT ? equality.right : equality.left;
    const Expr *uncast = target->kind == EXPR_CAST ? target->args[0] : target;
    if (join_keeps_unmatched(join->join.kind, side_opposite(side)) || source->kind != EXPR_COLUMN ||
        uncast->kind != EXPR_COLUMN || expr_can_fail(target))
        return true;

    Carrier carrier = {.pusher = pusher, .target = target, .carried = carried};
    trace_column(join->inputs.items[side], source->column, &carrier.trace);
    TRY(carry_from(&carrier, pending, NULL));
    TRY(carry_from(&carrier, join->join.conditions, NULL));
    for (uint32_t i = 0; i < carrier.trace.count; i++) {
        const Place *place = &carrier.trace.places[i];
        if (place->node->kind == PLAN_SCAN)
            TRY(carry_from(&carrier, place->node->scan.filters, &place->column));
        if (place->node->kind == PLAN_FILTER)
            TRY(carry_from(&carrier, place->node->filter.conditions, &place->column));
    }
    return true;
}

bool carry_across_equalities(Pusher *pusher, const PlanNode *join, const JoinSides *sides,
                             ExprList below[2]) {
    ExprList pending[2] = {below[SIDE_LEFT], below[SIDE_RIGHT]}; // Without what is added here.
    ExprList conditions = join->join.conditions;
    uint32_t equalities = 0;
    for (uint32_t i = 0; i < conditions.count && equalities < MAX_CARRYING_EQUALITIES; i++) {
        JoinRange equality;
        if (!compares_sides(sides, conditions.items[i], &equality) || equality.op != COMPARE_EQUAL)
            continue;
        equalities++;
        for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
            TRY(carry_from_side(pusher, join, side, equality, pending[side],
                                &below[side_opposite(side)]));
    }
    return true;
}
