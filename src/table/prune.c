// Works out which of true, false and NULL each part of a condition may give. Anything that is not
// understood may give all three, so a verdict is always safe.
#include "table/prune.h"

#include <math.h>

typedef struct Outcomes {
    bool may_be_true, may_be_false, may_be_null;
} Outcomes;

// How a column's values may lie against a constant.
typedef struct Orders {
    bool less, equal, greater;
} Orders;

typedef struct Judge {
    StatsLookup *lookup;
    const void *context;
} Judge;

static const Outcomes any_outcome = {true, true, true};

bool prune_match_comparison(const Expr *condition, Comparison *out) {
    if (condition->kind != EXPR_COMPARE) return false;
    bool mirrored = condition->args[0]->kind == EXPR_CONSTANT;
    const Expr *column = condition->args[mirrored];
    const Expr *constant = condition->args[!mirrored];
    if (column->kind != EXPR_COLUMN || constant->kind != EXPR_CONSTANT) return false;
    *out = (Comparison){.column = column->column,
                        .op = mirrored ? compare_op_mirror(condition->op) : condition->op,
                        .constant = &constant->value};
    return true;
}

static ChunkStats stats_of(const Judge *judge, ColumnId column) {
    ChunkStats stats;
    judge->lookup(judge->context, column, &stats);
    return stats;
}

// `constant` is not NULL.
static Orders possible_orders(const ChunkStats *stats, const Value *constant) {
    if (!stats->may_have_values) return (Orders){0};
    int min_order = stats->has_min ? value_compare(&stats->min, constant) : -1;
    int max_order = stats->has_max ? value_compare(&stats->max, constant) : 1;
    Orders orders = {
        .less = min_order < 0, .equal = min_order <= 0 && max_order >= 0, .greater = max_order > 0};
    if (stats->may_have_nans && type_is_float(constant->type)) {
        // NaN equals NaN and follows every number.
        bool constant_is_nan = isnan(value_as_float(constant));
        orders.equal |= constant_is_nan;
        orders.greater |= !constant_is_nan;
    }
    return orders;
}

static Outcomes negate(Outcomes outcomes) {
    return (Outcomes){.may_be_true = outcomes.may_be_false,
                      .may_be_false = outcomes.may_be_true,
                      .may_be_null = outcomes.may_be_null};
}

static Outcomes null_test_outcomes(const ChunkStats *stats) {
    return (Outcomes){.may_be_true = stats->may_have_nulls, .may_be_false = stats->may_have_values};
}

static Outcomes comparison_outcomes(const ChunkStats *stats, CompareOp op, const Value *constant) {
    if (op == COMPARE_DISTINCT)
        return negate(comparison_outcomes(stats, COMPARE_NOT_DISTINCT, constant));
    if (constant->is_null)
        return op == COMPARE_NOT_DISTINCT ? null_test_outcomes(stats)
                                          : (Outcomes){.may_be_null = true};

    Orders may = possible_orders(stats, constant);
    bool nulls = stats->may_have_nulls;
    switch (op) {
    case COMPARE_EQUAL: return (Outcomes){may.equal, may.less || may.greater, nulls};
    case COMPARE_NOT_EQUAL: return (Outcomes){may.less || may.greater, may.equal, nulls};
    case COMPARE_LESS: return (Outcomes){may.less, may.equal || may.greater, nulls};
    case COMPARE_LESS_EQUAL: return (Outcomes){may.less || may.equal, may.greater, nulls};
    case COMPARE_GREATER: return (Outcomes){may.greater, may.less || may.equal, nulls};
    case COMPARE_GREATER_EQUAL: return (Outcomes){may.equal || may.greater, may.less, nulls};
    default: return (Outcomes){may.equal, may.less || may.greater || nulls, false};
    }
}

static Outcomes either(Outcomes a, Outcomes b) {
    return (Outcomes){.may_be_true = a.may_be_true || b.may_be_true,
                      .may_be_false = a.may_be_false && b.may_be_false,
                      .may_be_null = (a.may_be_null && (b.may_be_false || b.may_be_null)) ||
                                     (b.may_be_null && a.may_be_false)};
}

static Outcomes both(Outcomes a, Outcomes b) {
    return negate(either(negate(a), negate(b)));
}

static Outcomes in_list_outcomes(const Judge *judge, const Expr *expr) {
    ChunkStats stats = stats_of(judge, expr->args[0]->column);
    Outcomes outcomes = {.may_be_false = true};
    for (uint32_t i = 1; i < expr->arg_count; i++) {
        const Value *item = &expr->args[i]->value;
        outcomes = either(outcomes, comparison_outcomes(&stats, COMPARE_EQUAL, item));
        // The list may be long, and the rest of it could hardly settle the matter.
        if (outcomes.may_be_true && outcomes.may_be_false) return any_outcome;
    }
    return outcomes;
}

static Outcomes constant_outcomes(const Value *value) {
    if (value->is_null) return (Outcomes){.may_be_null = true};
    return (Outcomes){.may_be_true = value->as.boolean, .may_be_false = !value->as.boolean};
}

static Outcomes column_outcomes(const Judge *judge, Comparison comparison) {
    ChunkStats stats = stats_of(judge, comparison.column);
    return comparison_outcomes(&stats, comparison.op, comparison.constant);
}

static Outcomes outcomes_of(const Judge *judge, const Expr *expr);

static Outcomes junction_outcomes(const Judge *judge, const Expr *expr) {
    Outcomes outcomes = outcomes_of(judge, expr->args[0]);
    for (uint32_t i = 1; i < expr->arg_count; i++) {
        Outcomes next = outcomes_of(judge, expr->args[i]);
        outcomes = expr->kind == EXPR_AND ? both(outcomes, next) : either(outcomes, next);
    }
    return outcomes;
}

static Outcomes outcomes_of(const Judge *judge, const Expr *expr) {
    bool on_column = expr->arg_count > 0 && expr->args[0]->kind == EXPR_COLUMN;
    Comparison comparison;
    Value operand;
    switch (expr->kind) {
    case EXPR_CONSTANT: return constant_outcomes(&expr->value);
    case EXPR_NOT: return negate(outcomes_of(judge, expr->args[0]));
    case EXPR_AND:
    case EXPR_OR: return junction_outcomes(judge, expr);
    case EXPR_IN: return on_column ? in_list_outcomes(judge, expr) : any_outcome;
    case EXPR_COLUMN:
        operand = value_bool(true);
        return column_outcomes(judge, (Comparison){expr->column, COMPARE_EQUAL, &operand});
    case EXPR_IS_NULL:
        if (!on_column) return any_outcome;
        operand = value_null(expr->args[0]->type);
        return column_outcomes(judge,
                               (Comparison){expr->args[0]->column, COMPARE_NOT_DISTINCT, &operand});
    default:
        return prune_match_comparison(expr, &comparison) ? column_outcomes(judge, comparison)
                                                         : any_outcome;
    }
}

Verdict prune_judge(const Expr *condition, StatsLookup *lookup, const void *context) {
    Outcomes outcomes = outcomes_of(&(Judge){.lookup = lookup, .context = context}, condition);
    if (!outcomes.may_be_true) return VERDICT_NO_ROW;
    return outcomes.may_be_false || outcomes.may_be_null ? VERDICT_UNKNOWN : VERDICT_EVERY_ROW;
}
