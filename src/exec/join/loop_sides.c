#include "exec/join/loop_sides.h"

#include "plan/expr_set.h"

enum { READS_PROBE = 1, READS_BUILD = 2, READS_BOTH = READS_PROBE | READS_BUILD };

// The probe's terms get even column ids and the build's odd ones.
typedef struct Splitter {
    const bool *is_build_column;
    ExprSet terms[2];
    bool is_guarded; // Whether some pair may not reach some part of the condition at hand.
    Arena *arena;
} Splitter;

static unsigned sides_read(const Splitter *splitter, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN)
        return splitter->is_build_column[expr->column] ? READS_BUILD : READS_PROBE;
    unsigned sides = 0;
    for (uint32_t i = 0; i < expr->arg_count && sides != READS_BOTH; i++)
        sides |= sides_read(splitter, expr->args[i]);
    return sides;
}

static bool take_term(void *context, const Expr *node, const Expr **out, Error *err) {
    Splitter *splitter = context;
    unsigned sides = sides_read(splitter, node);
    if (sides == 0) *out = node;
    if (sides == 0 || sides == READS_BOTH) return true;
    if ((splitter->is_guarded && expr_can_fail(node)) || expr_is_volatile(node)) return true;
    bool is_build = sides == READS_BUILD;
    uint32_t number;
    TRY(expr_set_add(&splitter->terms[is_build], node, splitter->arena, &number, err));
    Expr column = {.kind = EXPR_COLUMN, .type = node->type, .column = 2 * number + is_build};
    *out = expr_new(column, splitter->arena, err);
    return *out != NULL;
}

static bool has_guards(const Expr *expr) {
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (has_guards(expr->args[i])) return true;
    return expr->kind == EXPR_AND || expr->kind == EXPR_OR || expr->kind == EXPR_CASE ||
           expr->kind == EXPR_COALESCE;
}

// Of two terms that meet, one is a constant, so a term counts half.
static size_t vector_bytes(const Expr *expr) {
    if (expr->kind == EXPR_CONSTANT) return 0;
    if (expr->kind == EXPR_COLUMN) return divide_up(type_width(expr->type), 2);
    size_t bytes = type_width(expr->type);
    for (uint32_t i = 0; i < expr->arg_count; i++)
        bytes += vector_bytes(expr->args[i]);
    return bytes;
}

static bool list_columns(LoopSides *sides, const Join *join, Arena *arena, Error *err) {
    for (uint32_t i = 0; i < sides->probe_terms.count; i++)
        TRY(ARRAY_PUSH(arena, &sides->term_columns, 2 * i, err));
    for (uint32_t i = 0; i < sides->build_terms.count; i++) {
        TRY(ARRAY_PUSH(arena, &sides->term_columns, 2 * i + 1, err));
        TRY(expr_collect_columns(sides->build_terms.items[i], arena, &sides->build_columns, err));
    }
    return column_positions(sides->build_columns, join->build_columns, arena, &sides->build_fields,
                            err);
}

bool loop_sides_init(LoopSides *sides, const Join *join, const Plan *plan, Arena *arena,
                     Error *err) {
    bool *is_build_column = arena_array(arena, plan->columns.count, sizeof(bool), err);
    TRY(is_build_column);
    for (uint32_t i = 0; i < join->build_columns.count; i++)
        is_build_column[join->build_columns.items[i]] = true;

    *sides = (LoopSides){0};
    Splitter splitter = {.is_build_column = is_build_column, .arena = arena};
    for (uint32_t i = 0; i < join->plan->conditions.count; i++) {
        const Expr *condition = join->plan->conditions.items[i];
        splitter.is_guarded = i > 0 || has_guards(condition);
        TRY(expr_rewrite(condition, take_term, &splitter, arena, &condition, err));
        TRY(ARRAY_PUSH(arena, &sides->conditions, condition, err));
        sides->pair_bytes += vector_bytes(condition);
    }
    sides->probe_terms = splitter.terms[0].exprs;
    sides->build_terms = splitter.terms[1].exprs;
    return list_columns(sides, join, arena, err);
}
