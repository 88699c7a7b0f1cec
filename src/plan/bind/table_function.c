// Files, and series of integers with constant arguments, are tables that workers scan in parallel.
// Any other function expands one empty row. Where its arguments read the items to its left, the
// decorrelator puts those in the place of that row.
#include "plan/bind/table_function.h"

#include "expr/functions/nested/build.h"
#include "expr/simplify.h"
#include "plan/bind/type_name.h"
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

// What follows "json_" or "jsonb_" in the function's name.
static bool is_json_named(const TableCall *call, const char *ending) {
    const char *underscore = strchr(call->name, '_');
    return strncmp(call->name, "json", strlen("json")) == 0 && underscore &&
           strcmp(underscore + 1, ending) == 0;
}

static bool are_constants(ExprList args) {
    for (uint32_t i = 0; i < args.count; i++)
        if (expr_find_column(args.items[i], 0) || expr_has_subquery(args.items[i])) return false;
    return true;
}

static bool is_alone(const FunctionItem *item) {
    return item->ast->kind == AST_TABLE_FUNCTION && !item->ast->with_ordinality;
}

static bool open_parquet(const FunctionItem *item, const TableCall *call) {
    const Binder *binder = item->binder;
    ExprBuilder builder = builder_at(binder, call->position);
    Type text = type_of(TYPE_TEXT);
    const Expr *arg = call->args.count == 1 ? call->args.items[0] : NULL;
    if (!arg || (arg->type.id != TYPE_UNKNOWN && cast_context(arg->type, text) != CAST_IMPLICIT))
        return fail_no_function(binder, call->ast->function, call->args, false);
    if (!are_constants(call->args))
        return fail_unsupported(binder, call->position, "a path that is not a constant");
    if (!is_alone(item))
        return fail_unsupported(binder, call->position, "a file in ROWS FROM or WITH ORDINALITY");
    Value path;
    TRY(arg = build_cast(&builder, arg, text, CAST_IMPLICIT));
    TRY(expr_evaluate_constant(arg, builder.arena, &path, builder.err));
    if (path.is_null)
        return FAIL_AT(binder->err, call->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                       "the path of read_parquet must not be NULL");
    const String *string = &path.as.string;
    const char *pattern =
        arena_text(builder.arena, string_text(string), string->length, builder.err);
    const Table *table = NULL;
    TRY(pattern &&
        catalog_open_files(binder->catalog, pattern, builder.arena, &table, builder.err));
    return source_scan_table(binder->planner, table, item->source);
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

static const Expr *build_json_member(const ExprBuilder *builder, const Expr *object,
                                     const char *key, Type type) {
    bool is_json = type.id == TYPE_JSON || type.id == TYPE_JSONB;
    Value name = value_string(type_of(TYPE_TEXT), key, strlen(key));
    const Expr *args[] = {object, build_constant(builder, name)};
    return args[1] ? build_call(builder, is_json ? "->" : "->>", args, 2) : NULL;
}

// AS t(a integer, b text), for the fields of a struct or the members of a JSON object.
static bool add_defined_columns(const FunctionItem *item, const TableCall *call,
                                const Expr *value) {
    const AstTable *ast = call->ast;
    ExprBuilder builder = builder_at(item->binder, call->position);
    bool is_struct = value->type.id == TYPE_STRUCT;
    if (is_struct && value->type.child_count != ast->column_types.count)
        return FAIL_AT(builder.err, call->position, SQLSTATE_DATATYPE_MISMATCH,
                       "function return row and query-specified return row do not match");
    for (uint32_t i = 0; i < ast->column_types.count; i++) {
        const char *name = ast->column_aliases.items[i].text;
        Type type;
        TRY(bind_type(item->binder, ast->column_types.items[i], &type));
        const Expr *part = is_struct ? build_field_at(&builder, value, i)
                                     : build_json_member(&builder, value, name, type);
        TRY(part && add_column(item, name, build_cast(&builder, part, type, CAST_EXPLICIT)));
    }
    return true;
}

// The name that the function itself gives its one column, which an alias of the table leaves alone.
static const char *own_column_name(const TableCall *call) {
    bool is_value = is_named(call, "range") || is_json_named(call, "array_elements") ||
                    is_json_named(call, "array_elements_text");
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
    if (!is_struct) return add_column(item, name, value);
    if (call->ast->column_types.count > 0) return add_defined_columns(item, call, value);
    for (uint32_t i = 0; i < set->type.child_count; i++)
        TRY(add_column(item, set->type.children[i].name, build_field_at(&builder, value, i)));
    return true;
}

// A value that is no set is a set of one.
static bool set_of_one(const ExprBuilder *builder, const Expr *value, SetFunctionCall *out) {
    const Expr *list = value ? build_list(builder, &value, 1) : NULL;
    return list && set_function_of_list(builder, list, out);
}

// json_to_record and json_to_recordset, and the same for jsonb.
static bool add_json_records(const FunctionItem *item, const TableCall *call) {
    ExprBuilder builder = builder_at(item->binder, call->position);
    bool is_binary = call->name[strlen("json")] == 'b';
    if (call->args.count != 1)
        return fail_no_function(item->binder, call->ast->function, call->args, false);
    if (call->ast->column_types.count == 0)
        return FAIL_AT(builder.err, call->position, SQLSTATE_SYNTAX_ERROR,
                       "a column definition list is required for functions returning \"record\"");
    Type type = type_of(is_binary ? TYPE_JSONB : TYPE_JSON);
    const Expr *json = build_cast(&builder, call->args.items[0], type, CAST_IMPLICIT);
    const char *elements = is_binary ? "jsonb_array_elements" : "json_array_elements";
    SetFunctionCall set;
    TRY(json);
    TRY(is_json_named(call, "to_record")
            ? set_of_one(&builder, json, &set)
            : set_function_resolve(&builder, elements, &json, 1, &set));
    const Expr *object = add_generator(item, &set, call->name);
    return object && add_defined_columns(item, call, object);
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
    bool is_file = is_named(&call, "read_parquet");
    bool is_records = is_json_named(&call, "to_record") || is_json_named(&call, "to_recordset");
    if (!is_file && !is_records && !is_named(&call, "range") && !set_function_exists(call.name)) {
        ExprBuilder builder = builder_at(binder, call.position);
        const Expr *value = NULL;
        SetFunctionCall set;
        TRY(bind_expr(&clause, function, &value) && set_of_one(&builder, value, &set));
        return add_set(item, &call, &set);
    }

    TRY(check_call_schema(binder, function) && check_plain_call(binder, function));
    TRY(bind_exprs(&clause, &function->args, &call.args));
    if (function->call->argument_names.count > 0) {
        const AstName *option = &function->call->argument_names.items[0];
        return FAIL_AT(binder->err, option->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "option \"%s\" of %s is not supported yet", option->text, call.name);
    }
    if (is_file) return open_parquet(item, &call);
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
    source->name_may_repeat = is_named(&call, "range") || is_named(&call, "read_parquet");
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
