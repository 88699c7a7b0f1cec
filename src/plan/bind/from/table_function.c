// Files, and series of integers with constant arguments, are tables that workers scan in parallel.
// Any other function expands one empty row. Where its arguments read the items to its left, the
// decorrelator puts those in the place of that row.
#include "plan/bind/from/table_function.h"

#include "expr/functions/json/record.h"
#include "expr/functions/nested/build.h"
#include "expr/simplify/simplify.h"
#include "plan/bind/expression/type_name.h"
#include "plan/bind/from/file.h"
#include "plan/subquery.h"
#include "table/range.h"

// The functions of one item of FROM, which run side by side.
typedef struct FunctionItem {
    Binder *binder;
    const Scope *outer;
    const AstTable *ast;
    PlanNode *expand;
    Source *source;
    bool has_one_value; // It is one function that gives no struct, so its alias names the value.
} FunctionItem;

// One of them.
typedef struct TableCall {
    const AstTable *ast;
    const char *name;
    int32_t position;
    ExprList args;
} TableCall;

static bool is_named(const TableCall *call, const char *name) {
    return strcmp(call->name, name) == 0;
}

static bool are_constants(ExprList args) {
    for (uint32_t i = 0; i < args.count; i++)
        if (expr_is_variable(args.items[i])) return false;
    return true;
}

static bool is_alone(const FunctionItem *item) {
    return item->ast->kind == AST_TABLE_FUNCTION && !item->ast->with_ordinality;
}

static bool open_series(const FunctionItem *item, const SetFunctionCall *series,
                        const char *column) {
    const Planner *planner = item->binder->planner;
    int64_t numbers[3];
    bool has_null = false;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        Value value;
        TRY(expr_evaluate_constant(series->args.items[i], planner->arena, &value, planner->err));
        has_null |= value.is_null;
        numbers[i] = (int64_t)value_as_integer(&value);
    }
    if (has_null) memcpy(numbers, (const int64_t[]){1, 0, 1}, sizeof numbers);
    const Table *table = NULL;
    TRY(range_table(column, series->type, numbers[0], numbers[1], numbers[2],
                    series->function == &generate_series_function, planner->arena, &table,
                    planner->err));
    return source_scan_table(planner, table, item->source);
}

static bool add_column(const FunctionItem *item, const char *name, const Expr *expr) {
    NamedColumn column = {.name = name, .expr = expr};
    return expr && PLAN_PUSH(item->binder->planner, &item->source->columns, column);
}

// Gives the expression that reads the generator's values.
static const Expr *add_generator(const FunctionItem *item, const SetFunctionCall *set,
                                 const char *name) {
    const Planner *planner = item->binder->planner;
    Generator generator = {.function = set->function, .args = set->args};
    if (!column_new(planner, name, set->type, &generator.output) ||
        !PLAN_PUSH(planner, &item->expand->expand.generators, generator) ||
        !PLAN_PUSH(planner, &item->expand->outputs, generator.output))
        return NULL;
    return column_expr(planner, generator.output, item->ast->position);
}

// The struct that AS t(a integer, b text) describes.
static bool defined_type(const FunctionItem *item, const AstTable *ast, Type *out) {
    const Planner *planner = item->binder->planner;
    uint32_t count = ast->column_types.count;
    Field *fields = arena_array(planner->arena, count, sizeof *fields, planner->err);
    TRY(fields);
    for (uint32_t i = 0; i < count; i++) {
        fields[i].name = ast->column_aliases.items[i].text;
        TRY(bind_type(item->binder, ast->column_types.items[i], &fields[i].type));
    }
    return type_struct(fields, count, planner->arena, out, planner->err);
}

static bool add_fields(const FunctionItem *item, const TableCall *call, const Expr *record) {
    ExprBuilder builder = builder_at(item->binder, call->position);
    Type type = record->type;
    if (call->ast->column_types.count > 0) TRY(defined_type(item, call->ast, &type));
    if (type.child_count != record->type.child_count)
        return FAIL_AT(builder.err, call->position, SQLSTATE_DATATYPE_MISMATCH,
                       "function return row and query-specified return row do not match");
    for (uint32_t i = 0; i < type.child_count; i++) {
        const Field *column = &type.children[i];
        const Expr *field = build_field_at(&builder, record, i);
        TRY(field && (field = build_cast(&builder, field, column->type, CAST_ASSIGNMENT)));
        TRY(add_column(item, column->name, field));
    }
    return true;
}

// The name that the function itself gives its one column, which an alias of the table leaves alone.
static const char *own_column_name(const TableCall *call) {
    bool is_value = is_named(call, "range") || strstr(call->name, "_array_elements");
    return is_value ? "value" : NULL;
}

static bool add_set(FunctionItem *item, const TableCall *call, const SetFunctionCall *set) {
    ExprBuilder builder = builder_at(item->binder, call->position);
    bool is_struct = set->type.id == TYPE_STRUCT;
    const char *name = own_column_name(call) ? own_column_name(call) : call->name;
    if (!is_struct && call->ast->column_types.count > 0)
        return FAIL_AT(
            builder.err, call->position, SQLSTATE_SYNTAX_ERROR,
            "a column definition list is only allowed for functions returning \"record\"");
    item->has_one_value = !is_struct && item->expand->expand.generators.count == 0;
    if (set->function != &unnest_function && type_is_integer(set->type) && is_alone(item) &&
        are_constants(set->args))
        return open_series(item, set, name);

    const Expr *value = add_generator(item, set, name);
    TRY(value);
    return is_struct ? add_fields(item, call, value) : add_column(item, name, value);
}

// A value that is no set is a set of one.
static bool add_scalar(FunctionItem *item, const Clause *clause, const TableCall *call) {
    ExprBuilder builder = builder_at(item->binder, call->position);
    const Expr *value = NULL;
    TRY(bind_expr(clause, call->ast->function, &value));
    const Expr *list = build_list(&builder, &value, 1);
    SetFunctionCall set;
    return list && set_function_of_list(&builder, list, &set) && add_set(item, call, &set);
}

static bool add_json_records(FunctionItem *item, const TableCall *call) {
    ExprBuilder builder = builder_at(item->binder, call->position);
    if (call->ast->column_types.count == 0)
        return FAIL_AT(builder.err, call->position, SQLSTATE_SYNTAX_ERROR,
                       "a column definition list is required for functions returning \"record\"");
    Type type;
    TRY(defined_type(item, call->ast, &type));
    const Expr *list =
        build_json_records(&builder, call->name, call->args.items, call->args.count, type);
    SetFunctionCall set;
    return list && set_function_of_list(&builder, list, &set) && add_set(item, call, &set);
}

static bool add_set_call(FunctionItem *item, const TableCall *call) {
    ExprBuilder builder = builder_at(item->binder, call->position);
    bool is_zip = is_named(call, "unnest") && call->args.count > 1;
    for (uint32_t i = 0; i < (is_zip ? call->args.count : 1); i++) {
        SetFunctionCall set;
        TRY(set_function_resolve(&builder, call->name,
                                 is_zip ? &call->args.items[i] : call->args.items,
                                 is_zip ? 1 : call->args.count, &set));
        TRY(add_set(item, call, &set));
    }
    return true;
}

static bool add_function(FunctionItem *item, const AstTable *ast) {
    Binder *binder = item->binder;
    const AstExpr *function = ast->function;
    TableCall call = {
        .ast = ast, .name = function->call->name.text, .position = function->position};
    Scope scope = {.parent = item->outer};
    Clause clause = {.binder = binder, .scope = &scope, .name = "functions in FROM"};
    const FileFormat *format = format_of_function(call.name);
    bool is_glob = is_named(&call, "glob");
    if ((format || is_glob) && !is_alone(item))
        return fail_unsupported(binder, call.position, "a file in ROWS FROM or WITH ORDINALITY");
    if (format) return bind_file_function(&clause, function, format, item->source);
    if (is_glob) return bind_glob(&clause, function, item->source);

    bool is_records = json_record_function_exists(call.name);
    if (!is_records && !is_named(&call, "range") && !set_function_exists(call.name))
        return add_scalar(item, &clause, &call);

    TRY(check_call_schema(binder, function) && check_plain_call(binder, function));
    TRY(bind_exprs(&clause, &function->args, &call.args));
    if (function->call->argument_names.count > 0) {
        const AstName *option = &function->call->argument_names.items[0];
        return FAIL_AT(binder->err, option->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "option \"%s\" of %s is not supported yet", option->text, call.name);
    }
    return is_records ? add_json_records(item, &call) : add_set_call(item, &call);
}

// Gives each field of a struct a column of the plan.
static bool compute_fields(const Planner *planner, Source *source) {
    for (uint32_t i = 0; i < source->columns.count; i++) {
        NamedColumn *column = &source->columns.items[i];
        if (column->expr->kind == EXPR_COLUMN) continue;
        if (source->node->kind != PLAN_PROJECT) TRY(add_pass_through(planner, &source->node));
        TRY(add_computed(planner, source->node, column->name, &column->expr));
    }
    return true;
}

static void name_source(const FunctionItem *item, const AstTable *first) {
    Source *source = item->source;
    TableCall call = {.name = first->function->call->name.text};
    const char *alias = item->ast->alias.text;
    source->name = call.name;
    source->name_may_repeat |= is_named(&call, "range");
    if (!item->has_one_value) return;
    if (is_named(&call, "range"))
        source->synonym = "range";
    else if (own_column_name(&call))
        source->synonym = alias ? alias : call.name;
    else if (alias)
        source->columns.items[0].name = alias;
}

bool bind_function_item(Binder *binder, const AstTable *ast, const Scope *outer, Source *source) {
    const Planner *planner = binder->planner;
    FunctionItem item = {.binder = binder, .outer = outer, .ast = ast, .source = source};
    PlanNode *row = node_new(planner, PLAN_VALUES, NULL);
    TRY(row && (item.expand = node_new(planner, PLAN_EXPAND, row)));
    row->values.row_count = 1;

    bool is_list = ast->kind == AST_TABLE_ROWS_FROM;
    for (uint32_t i = 0; i < (is_list ? ast->functions.count : 1); i++)
        TRY(add_function(&item, is_list ? ast->functions.items[i] : ast));
    name_source(&item, is_list ? ast->functions.items[0] : ast);
    if (source->node) return true;

    SetFunctionCall numbers = {.type = type_of(TYPE_INT64)};
    if (ast->with_ordinality)
        TRY(add_column(&item, "ordinality", add_generator(&item, &numbers, "ordinality")));
    source->node = item.expand;
    return compute_fields(planner, source);
}

// The fields of a NULL are NULL, so a projection above the expansion may stay.
bool function_item_keep_empty_rows(PlanNode *node) {
    if (node->kind == PLAN_PROJECT) node = node_input(node);
    if (node->kind == PLAN_EXPAND) node->expand.keeps_empty_rows = true;
    return node->kind == PLAN_EXPAND;
}
