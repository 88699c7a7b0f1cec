// Binds UNPIVOT. The names, and the values for each new column, go into lists that are unnested
// side by side, so the input is read once and a row's results stay together.
#include "expr/functions/nested/build.h"
#include "plan/bind/pivot/pivot.h"

typedef struct Unpivot {
    const AstUnpivot *ast;
    PivotInput *input;
    const Planner *planner;
    ExprBuilder builder;
    ExprList names;
    ExprList *values; // For each new column, one for each of `names`.
    NamedColumns result;
} Unpivot;

// The name of the one column that the value is made from.
static const char *source_name(const Unpivot *unpivot, const Expr *value) {
    const Planner *planner = unpivot->planner;
    ColumnList read = {0};
    if (!expr_collect_columns(value, planner->arena, &read, planner->err)) return NULL;
    for (uint32_t i = 0; read.count == 1 && i < unpivot->input->columns.columns.count; i++) {
        const NamedColumn *column = &unpivot->input->columns.columns.items[i];
        if (column->expr && column->expr->column == read.items[0]) return column->name;
    }
    error_set(planner->err, value->position, SQLSTATE_INVALID_COLUMN_REFERENCE,
              "an UNPIVOT expression must read exactly one column");
    return NULL;
}

// Has each row of the input give one more.
static bool add_entry(Unpivot *unpivot, const NamedColumn *columns, uint32_t count,
                      const AstSelectItem *ast) {
    const Planner *planner = unpivot->planner;
    int32_t position = ast_start(ast->expr);
    if (count != unpivot->ast->values.count)
        return FAIL_AT(planner->err, position, SQLSTATE_SYNTAX_ERROR,
                       "UNPIVOT expects %u columns here, not %u", unpivot->ast->values.count,
                       count);
    const char *name = NULL;
    for (uint32_t i = 0; i < count; i++) {
        TRY(column_check_readable(&columns[i], position, planner->err));
        const char *part = source_name(unpivot, columns[i].expr);
        TRY(part && (name = pivot_join_names(planner, name, part)));
        TRY(pivot_input_use(unpivot->input, columns[i].expr));
        TRY(PLAN_PUSH(planner, &unpivot->values[i], columns[i].expr));
    }
    if (ast->alias.text) name = ast->alias.spelling; // It is a value, so it keeps its case.
    assert(name);
    const Expr *constant = build_text(&unpivot->builder, name);
    return constant && PLAN_PUSH(planner, &unpivot->names, constant);
}

// A row is one entry. Anything else is one for each column that it stands for.
static bool add_item(Unpivot *unpivot, const AstSelectItem *ast) {
    bool is_row = ast->expr->kind == AST_ROW;
    AstSelectList items = {0};
    for (uint32_t i = 0; i < (is_row ? ast->expr->args.count : 1); i++) {
        AstSelectItem item = {.expr = is_row ? ast->expr->args.items[i] : ast->expr};
        TRY(PLAN_PUSH(unpivot->planner, &items, item));
    }
    NamedColumns list = {0};
    TRY(bind_select_list(&unpivot->input->clause, &items, &list));
    if (is_row) return add_entry(unpivot, list.columns.items, list.columns.count, ast);
    for (uint32_t i = 0; i < list.columns.count; i++)
        TRY(add_entry(unpivot, &list.columns.items[i], 1, ast));
    return true;
}

static bool add_generator(Unpivot *unpivot, const AstName *name, ExprList items, PlanNode *expand,
                          const Expr **out) {
    const Planner *planner = unpivot->planner;
    TRY(build_common_type(&unpivot->builder, items.items, items.count, "UNPIVOT"));
    const Expr *list = build_list(&unpivot->builder, items.items, items.count);
    SetFunctionCall call;
    TRY(list && set_function_of_list(&unpivot->builder, list, &call));
    Generator generator = {.function = call.function, .args = call.args};
    TRY(column_new(planner, name->text, call.type, &generator.output));
    TRY(PLAN_PUSH(planner, &expand->expand.generators, generator));
    TRY(PLAN_PUSH(planner, &expand->outputs, generator.output));
    TRY(*out = column_expr(planner, generator.output, 0));
    return pivot_add_result(planner, (NamedColumn){.name = name->text, .expr = *out},
                            &unpivot->result);
}

static bool stack_nodes(Unpivot *unpivot, PlanNode **node) {
    const Planner *planner = unpivot->planner;
    const AstUnpivot *ast = unpivot->ast;
    const Expr *column;
    ExprList conditions = {0};
    TRY(node_wrap(planner, PLAN_EXPAND, node));
    TRY(add_generator(unpivot, &ast->name, unpivot->names, *node, &column));
    for (uint32_t i = 0; i < ast->values.count; i++) {
        TRY(add_generator(unpivot, &ast->values.items[i], unpivot->values[i], *node, &column));
        const Expr *is_present = build_is_not_null(&unpivot->builder, column);
        TRY(is_present && PLAN_PUSH(planner, &conditions, is_present));
    }
    return ast->includes_nulls || stack_filter(planner, conditions, node);
}

// Not inlined, so that its variables stay out of the frames that nested queries stack up.
NO_INLINE static bool bind_above(PivotInput *input, const AstTable *ast, Source *out) {
    const Planner *planner = input->clause.binder->planner;
    Unpivot unpivot = {.ast = ast->unpivot,
                       .input = input,
                       .planner = planner,
                       .builder = planner_builder(planner, ast->position)};
    TRY(unpivot.values =
            arena_array(planner->arena, unpivot.ast->values.count, sizeof(ExprList), planner->err));
    for (uint32_t i = 0; i < unpivot.ast->items.count; i++)
        TRY(add_item(&unpivot, &unpivot.ast->items.items[i]));
    if (unpivot.names.count == 0)
        return FAIL_AT(planner->err, ast->position, SQLSTATE_SYNTAX_ERROR,
                       "UNPIVOT needs at least one column");
    for (uint32_t i = 0; i < input->columns.columns.count; i++)
        if (!pivot_input_is_used(input, &input->columns.columns.items[i]))
            TRY(pivot_add_result(planner, input->columns.columns.items[i], &unpivot.result));
    TRY(stack_nodes(&unpivot, &input->node));
    pivot_give_result(&unpivot.result, input->node, out);
    return true;
}

bool bind_unpivot(Binder *binder, const AstTable *ast, const Scope *scope, Source *out) {
    PivotInput *input;
    return pivot_input_bind(binder, ast->unpivot->input, scope, "UNPIVOT", &input) &&
           bind_above(input, ast, out);
}
