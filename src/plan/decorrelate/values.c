// Moves the cells of VALUES that are not constant to a projection.
#include "plan/decorrelate/values.h"

#include "plan/subquery.h"

static const Expr *row_number(const ExprBuilder *builder, uint32_t row) {
    return build_constant(builder, value_integer(type_of(TYPE_INT64), row));
}

// The same rows under new ids, with NULL for each open cell, and then the row's number.
static bool copy_closed_cells(const Planner *planner, const PlanNode *node, PlanNode *copy) {
    ExprBuilder builder = planner_builder(planner, 0);
    uint32_t width = node->outputs.count;
    copy->values.row_count = node->values.row_count;
    for (uint32_t i = 0; i <= width; i++) {
        ColumnId id = 0;
        TRY(i < width ? column_like(planner, node->outputs.items[i], &id)
                      : column_new(planner, "row", type_of(TYPE_INT64), &id));
        TRY(PLAN_PUSH(planner, &copy->outputs, id));
    }
    for (uint32_t row = 0; row < node->values.row_count; row++) {
        for (uint32_t i = 0; i <= width; i++) {
            const Expr *cell = i < width ? node->values.cells.items[(size_t)row * width + i]
                                         : row_number(&builder, row);
            if (cell && expr_is_variable(cell)) cell = build_null(&builder, cell->type);
            TRY(cell && PLAN_PUSH(planner, &copy->values.cells, cell));
        }
    }
    return true;
}

// CASE WHEN row = 1 THEN open cell ... ELSE the copy's column END.
static bool pick_cell(const Planner *planner, const PlanNode *node, ExprList copied,
                      uint32_t column, const Expr **out) {
    ExprBuilder builder = planner_builder(planner, 0);
    uint32_t width = node->outputs.count;
    ExprList args = {0};
    for (uint32_t row = 0; row < node->values.row_count; row++) {
        const Expr *cell = node->values.cells.items[(size_t)row * width + column];
        if (!expr_is_variable(cell)) continue;
        const Expr *number = row_number(&builder, row);
        TRY(number);
        const Expr *is_row = build_compare(&builder, COMPARE_EQUAL, copied.items[width], number);
        TRY(is_row && PLAN_PUSH(planner, &args, is_row) && PLAN_PUSH(planner, &args, cell));
    }
    TRY(PLAN_PUSH(planner, &args, copied.items[column]));
    *out = build_case(&builder, args.items, args.count);
    return *out != NULL;
}

bool lift_open_cells(const Planner *planner, PlanNode **values) {
    const PlanNode *node = *values;
    bool has_open_cell = false;
    for (uint32_t i = 0; i < node->values.cells.count; i++)
        has_open_cell |= expr_is_variable(node->values.cells.items[i]);
    if (!has_open_cell) return true;

    PlanNode *copy = node_new(planner, PLAN_VALUES, NULL);
    TRY(copy && (*values = node_new(planner, PLAN_PROJECT, copy)));
    if (node->values.row_count == 1) {
        copy->values.row_count = 1;
        (*values)->project.exprs = node->values.cells;
        return node_set_outputs(planner, *values, node->outputs);
    }
    ExprList copied;
    TRY(copy_closed_cells(planner, node, copy));
    TRY(column_exprs(planner, copy->outputs, &copied));
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        const Expr *cell = NULL;
        TRY(pick_cell(planner, node, copied, i, &cell));
        TRY(project_column(planner, *values, node->outputs.items[i], cell));
    }
    return true;
}
