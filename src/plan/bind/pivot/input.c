// What PIVOT and UNPIVOT share: their input, and the naming of their results.
#include "plan/bind/pivot/pivot.h"

bool pivot_input_bind(Binder *binder, const AstTable *ast, const Scope *scope,
                      const char *clause_name, PivotInput **out) {
    PivotInput *input = *out = arena_alloc(binder->planner->arena, sizeof *input, binder->err);
    TRY(input);
    input->outer = *scope;
    input->outer.first_visible = scope->relations.count;
    input->scope.parent = &input->outer;
    input->clause = (Clause){.binder = binder, .scope = &input->scope, .name = clause_name};
    TRY(bind_from_item(binder, ast, &input->scope, &input->node));
    static const AstExpr star = {.kind = AST_STAR};
    return expand_star(&input->clause, &star, &input->columns);
}

bool pivot_input_use(PivotInput *input, const Expr *expr) {
    const Planner *planner = input->clause.binder->planner;
    return expr_collect_columns(expr, planner->arena, &input->used, planner->err);
}

bool pivot_input_is_used(const PivotInput *input, const NamedColumn *column) {
    return column->expr && column_list_has(input->used, column->expr->column);
}

static bool is_taken(const NamedColumns *columns, const char *text) {
    AstName name = {.text = text, .spelling = text};
    return named_columns_match(columns, &name).quality != MATCH_NONE;
}

bool pivot_add_result(const Planner *planner, NamedColumn column, NamedColumns *result) {
    const char *name = column.name;
    for (uint32_t number = 1; is_taken(result, column.name); number++)
        TRY(column.name = arena_format(planner->arena, planner->err, "%s_%u", name, number));
    return named_columns_add(planner, result, column);
}

void pivot_give_result(const NamedColumns *result, PlanNode *node, Source *out) {
    out->node = node;
    out->columns.items = result->columns.items;
    out->columns.count = out->columns.capacity = result->columns.count;
}

const char *pivot_join_names(const Planner *planner, const char *name, const char *part) {
    return name ? arena_format(planner->arena, planner->err, "%s_%s", name, part) : part;
}
