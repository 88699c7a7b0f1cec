// Groups rows. Clauses are first bound over the input, with a new column for each
// aggregate; once the keys are known, their expressions are lifted to read the groups instead.
#include "plan/aggregate.h"
#include "plan/bind/expression/whole_row.h"

bool grouping_add_key(const Planner *planner, Grouping *grouping, const Expr *key,
                      uint32_t *number) {
    *number = expr_set_find(&grouping->keys, key);
    if (*number != NO_ITEM) return true;
    *number = grouping->plan.keys.count;
    ExprBuilder builder = planner_builder(planner, key->position);
    TRY(build_check_comparable(&builder, key->type, false));
    const char *name =
        key->kind == EXPR_COLUMN ? planner->plan->columns.items[key->column].name : UNNAMED_COLUMN;
    GroupKey group_key = {.expr = key};
    TRY(column_new(planner, name, key->type, &group_key.output));
    TRY(PLAN_PUSH(planner, &grouping->plan.keys, group_key));
    return expr_set_append(planner, &grouping->keys, key);
}

static bool fail_ungrouped(const Relation *relation, const NamedColumn *column, int32_t position,
                           Error *err) {
    error_set(err, position, SQLSTATE_GROUPING_ERROR,
              "column \"%s%s%s\" must appear in the GROUP BY clause or be used in an "
              "aggregate function",
              relation->name ? relation->name : "", relation->name ? "." : "", column->name);
    error_hint(err, "Group by it, as GROUP BY ALL does, or take any_value of it.");
    return false;
}

// For a column that is not a key. One of an enclosing query is the same in every group, and one
// that USING merges may follow from the keys. Any other fails.
static bool lift_column(const Clause *clause, const Expr *column, const Expr **out, Error *err) {
    const Scope *scope = clause->scope;
    for (uint32_t r = 0; r < scope->relations.count; r++) {
        const Relation *relation = &scope->relations.items[r];
        if (relation->mark && relation->mark->column == column->column)
            return fail_ungrouped(relation, &(NamedColumn){.name = "*"}, column->position, err);
        for (uint32_t i = 0; i < relation->columns.columns.count; i++) {
            const NamedColumn *named = &relation->columns.columns.items[i];
            if (!named->expr || named->expr->column != column->column) continue;
            if (!named->merged_from) return fail_ungrouped(relation, named, column->position, err);
            *out = named->merged_from;
            if (grouping_lift(clause, out)) return true;
            err->position = column->position;
            return false;
        }
    }
    return true;
}

static bool lift_node(void *context, const Expr *node, const Expr **out, Error *err) {
    const Clause *clause = context;
    const Grouping *grouping = clause->grouping;
    // A constant stays one even if it is a key, as the list of an IN needs.
    if (node->kind == EXPR_CONSTANT) return true;
    uint32_t key = expr_set_find(&grouping->keys, node);
    if (key != NO_ITEM) {
        ColumnId output = grouping->plan.keys.items[key].output;
        *out = column_expr(clause->binder->planner, output, node->position);
        return *out != NULL;
    }
    if (node->kind != EXPR_COLUMN || node->column >= grouping->first_output) return true;
    return lift_column(clause, node, out, err);
}

bool grouping_lift(const Clause *clause, const Expr **expr) {
    const Planner *planner = clause->binder->planner;
    Clause context = *clause;
    return expr_rewrite(*expr, lift_node, &context, planner->arena, expr, planner->err);
}

bool grouping_has_distinct(const Grouping *grouping) {
    for (uint32_t i = 0; i < grouping->is_distinct.count; i++)
        if (grouping->is_distinct.items[i]) return true;
    return false;
}

bool grouping_add_node(const Planner *planner, const Grouping *grouping, PlanNode **node) {
    if (grouping_has_distinct(grouping)) return add_distinct_grouping(planner, grouping, node);
    TRY(*node = node_new(planner, PLAN_AGGREGATE, *node));
    (*node)->aggregate = grouping->plan;
    return aggregate_give_all(planner, *node);
}
