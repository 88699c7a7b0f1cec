#include "plan/rewrite/fields.h"

#include "expr/function.h"
#include "plan/visit.h"
#include "table/field_column.h"

// One field of a column, on its way down to the scan and back.
typedef struct Request {
    const Planner *planner;
    uint32_t field;
    bool is_found;
    ColumnId column; // Once it is found.
} Request;

static uint32_t first_named(const Table *table, const char *name) {
    uint32_t position = 0;
    while (position < table->column_count && strcmp(table->columns[position].name, name) != 0)
        position++;
    return position;
}

// Field columns go by names, so of several columns or fields with one name only the first has any.
static bool is_first_of_its_name(const Table *table, uint32_t position, uint32_t field) {
    const Field *fields = table->columns[position].type.children;
    for (uint32_t i = 0; i < field; i++)
        if (strcmp(fields[i].name, fields[field].name) == 0) return false;
    return first_named(table, table->columns[position].name) == position;
}

static bool add_to_scan(Request *request, PlanNode *node, ColumnId record, uint32_t position) {
    const Planner *planner = request->planner;
    ScanPlan *scan = &node->scan;
    request->is_found = true;
    for (uint32_t i = 0; i < scan->positions.count; i++) {
        request->column = scan->columns.items[i];
        if (scan->positions.items[i] == position) return true;
    }
    ColumnInfo whole = planner->plan->columns.items[record];
    const Field *field = &whole.type.children[request->field];
    const char *name = arena_format(planner->arena, planner->err, "%s.%s", whole.name, field->name);
    TRY(name && column_new(planner, name, field->type, &request->column));
    planner->plan->columns.items[request->column].relation = whole.relation;
    return PLAN_PUSH(planner, &scan->positions, position) &&
           PLAN_PUSH(planner, &scan->columns, request->column) &&
           PLAN_PUSH(planner, &node->outputs, request->column);
}

static bool find_in_scan(Request *request, PlanNode *node, ColumnId record) {
    const ScanPlan *scan = &node->scan;
    const Table *table = scan->table;
    uint32_t whole = scan->positions.items[column_list_find(scan->columns, record)];
    if (node->outputs.count < scan->columns.count ||
        !is_first_of_its_name(table, whole, request->field))
        return true;
    const Field *field = &table->columns[whole].type.children[request->field];
    const char *name = field_column_name(&table->columns[whole], field->name,
                                         request->planner->arena, request->planner->err);
    TRY(name);
    uint32_t position = first_named(table, name);
    if (position == table->column_count || !column_is_field(&table->columns[position]) ||
        !type_equal(table->columns[position].type, field->type))
        return true;
    return add_to_scan(request, node, record, position);
}

static bool find_in(Request *request, PlanNode *node, ColumnId record);

static bool find_below(Request *request, const PlanNode *node, ColumnId record) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        if (node_has_output(node->inputs.items[i], record))
            return find_in(request, node->inputs.items[i], record);
    return true;
}

// Has `node` hand on the field beside `record`, if that comes unchanged from a scan.
static bool find_in(Request *request, PlanNode *node, ColumnId record) {
    const Planner *planner = request->planner;
    switch (node->kind) {
    case PLAN_SCAN: return find_in_scan(request, node, record);
    case PLAN_PROJECT: {
        const Expr *definition = node_definition(node, record);
        if (definition->kind != EXPR_COLUMN) return true;
        TRY(find_below(request, node, definition->column));
        if (!request->is_found || node_has_output(node, request->column)) return true;
        return project_column(planner, node, request->column,
                              column_expr(planner, request->column, 0));
    }
    case PLAN_FILTER:
    case PLAN_SORT:
    case PLAN_LIMIT:
    case PLAN_JOIN:
    case PLAN_EXPAND:
    case PLAN_NUMBER:
    case PLAN_WINDOW:
        TRY(find_below(request, node, record));
        if (!request->is_found || node_has_output(node, request->column)) return true;
        return PLAN_PUSH(planner, &node->outputs, request->column);
    default: return true;
    }
}

typedef struct User {
    const Planner *planner;
    const PlanNode *node;
} User;

static bool replace_field(void *context, const Expr *expr, const Expr **out, Error *err) {
    if (expr->kind != EXPR_CALL || strcmp(expr->function->name, "struct_extract") != 0 ||
        expr->args[1]->kind != EXPR_CONSTANT)
        return true;
    const User *user = context;
    const Expr *record;
    TRY(expr_rewrite(expr->args[0], replace_field, context, user->planner->arena, &record, err));
    Request request = {user->planner, (uint32_t)value_as_integer(&expr->args[1]->value) - 1};
    if (record->kind == EXPR_COLUMN) TRY(find_below(&request, user->node, record->column));
    if (request.is_found) {
        *out = column_expr(user->planner, request.column, expr->position);
    } else {
        Expr kept = *expr;
        kept.args = (const Expr *[]){record, expr->args[1]};
        *out = expr_new(kept, user->planner->arena, err);
    }
    return *out != NULL;
}

static bool replace_fields(void *context, const Expr **expr) {
    const Planner *planner = ((const User *)context)->planner;
    return expr_rewrite(*expr, replace_field, context, planner->arena, expr, planner->err);
}

static bool replace_fields_in(const Planner *planner, PlanNode **slot) {
    PlanNode *node = *slot;
    return node_visit_exprs(planner, node, replace_fields, &(User){planner, node});
}

bool read_fields_apart(const Planner *planner) {
    for (uint32_t i = 0; i < planner->plan->columns.count; i++)
        if (planner->plan->columns.items[i].type.id == TYPE_STRUCT)
            return plan_visit_nodes(planner, replace_fields_in);
    return true;
}
