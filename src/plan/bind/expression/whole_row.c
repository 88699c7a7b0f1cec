// Binds references to whole rows, and plans the marks of those that an outer join may make up.
#include "plan/bind/expression/whole_row.h"

#include "expr/functions/nested/build.h"

bool mark_optional(const Planner *planner, const PlanNode *join, Side side, Relation *relation) {
    if (relation->mark) return true;
    RowMark mark = {.join = join, .side = side};
    TRY(column_new(planner, "is_real", type_of(TYPE_BOOL), &mark.column));
    relation->mark = arena_copy(planner->arena, &mark, sizeof mark, planner->err);
    return relation->mark != NULL;
}

// A function that pads its own rows has made its join an inner one, and leaves only NULLs to go by.
static const Expr *build_is_missing(const Binder *binder, const ExprBuilder *builder, RowMark *mark,
                                    ExprList fields) {
    if (mark->join->join.kind != JOIN_INNER) {
        mark->is_read = true;
        const Expr *is_real = column_expr(binder->planner, mark->column, builder->position);
        return is_real ? build_is_null(builder, is_real) : NULL;
    }
    for (uint32_t i = 0; i < fields.count; i++)
        if (!(fields.items[i] = build_is_null(builder, fields.items[i]))) return NULL;
    return build_junction(builder, EXPR_AND, fields.items, fields.count);
}

bool bind_whole_row(const Binder *binder, const Relation *relation, int32_t position,
                    NamedColumn *out) {
    ExprList fields = {0};
    ARRAY(const char *) names = {0};
    for (uint32_t i = 0; i < relation->columns.columns.count; i++) {
        if (relation->columns.columns.items[i].hidden) continue;
        NamedColumn field;
        TRY(read_column(binder, &relation->columns.columns.items[i], position, &field));
        TRY(PLAN_PUSH(binder->planner, &fields, field.expr));
        TRY(PLAN_PUSH(binder->planner, &names, field.name));
    }
    ExprBuilder builder = builder_at(binder, position);
    const Expr *row = build_struct(&builder, names.items, fields.items, fields.count);
    TRY(row);
    *out = (NamedColumn){.name = relation->name, .expr = row};
    if (!relation->mark) return true;
    const Expr *args[] = {build_is_missing(binder, &builder, relation->mark, fields),
                          build_null(&builder, row->type), row};
    TRY(args[0] && args[1]);
    return (out->expr = build_case(&builder, args, COUNT_OF(args))) != NULL;
}

// Sets `*found` if the mark's join is in the node's tree. All above it can hand on one more column.
static bool add_mark(const Planner *planner, const RowMark *mark, PlanNode *node, bool *found) {
    if (node == mark->join) {
        ExprBuilder builder = planner_builder(planner, 0);
        PlanNode **side = &node->inputs.items[mark->side];
        TRY(add_pass_through(planner, side));
        TRY(project_column(planner, *side, mark->column,
                           build_constant(&builder, value_bool(true))));
        *found = true;
    }
    for (uint32_t i = 0; i < node->inputs.count && !*found; i++)
        TRY(add_mark(planner, mark, node->inputs.items[i], found));
    if (!*found) return true;
    if (node->kind != PLAN_PROJECT) return PLAN_PUSH(planner, &node->outputs, mark->column);
    return project_column(planner, node, mark->column, column_expr(planner, mark->column, 0));
}

bool add_row_marks_early(const Planner *planner, const Scope *scope, uint32_t first,
                         PlanNode *from) {
    for (uint32_t i = first; i < scope->relations.count; i++) {
        RowMark *mark = scope->relations.items[i].mark;
        if (mark && !mark->is_planned) TRY(add_mark(planner, mark, from, &mark->is_planned));
    }
    return true;
}

bool add_row_marks(const Planner *planner, const Scope *scope, PlanNode *from) {
    for (uint32_t i = 0; i < scope->relations.count; i++) {
        const RowMark *mark = scope->relations.items[i].mark;
        bool found = false;
        if (mark && mark->is_read && !mark->is_planned) TRY(add_mark(planner, mark, from, &found));
    }
    return true;
}
