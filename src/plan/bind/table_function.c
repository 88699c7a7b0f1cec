// The functions that stand in FROM. Constant arguments are worked out while binding, and give a
// table. A series may also take its arguments from other tables or from subqueries.
#include "expr/simplify.h"
#include "plan/bind/binder.h"
#include "plan/subquery.h"
#include "table/range.h"

typedef struct TableCall {
    const Binder *binder;
    const AstExpr *ast;
    ExprList args;
} TableCall;

typedef struct TableFunction {
    const char *name;
    uint32_t min_args, max_args;
    bool (*open)(const TableCall *call, FunctionTable *out);
    bool alias_names_column;
    const char *synonym;
} TableFunction;

// Whether every argument converts to the type without being asked.
static bool arguments_fit(const TableCall *call, Type type) {
    for (uint32_t i = 0; i < call->args.count; i++) {
        Type from = call->args.items[i]->type;
        if (from.id != TYPE_UNKNOWN && cast_context(from, type) != CAST_IMPLICIT) return false;
    }
    return true;
}

static bool has_argument_of(const TableCall *call, TypeId id) {
    for (uint32_t i = 0; i < call->args.count; i++)
        if (call->args.items[i]->type.id == id) return true;
    return false;
}

static bool has_variable_argument(const TableCall *call) {
    for (uint32_t i = 0; i < call->args.count; i++)
        if (expr_find_column(call->args.items[i], 0) || expr_has_subquery(call->args.items[i]))
            return true;
    return false;
}

static bool evaluate_argument(const TableCall *call, uint32_t index, Type type, Value *out) {
    ExprBuilder builder = builder_at(call->binder, call->args.items[index]->position);
    const Expr *arg = build_cast(&builder, call->args.items[index], type, CAST_IMPLICIT);
    TRY(arg);
    return expr_evaluate_constant(arg, builder.arena, out, builder.err);
}

static bool open_parquet(const TableCall *call, FunctionTable *out) {
    const Binder *binder = call->binder;
    Arena *arena = binder->planner->arena;
    Type text = type_of(TYPE_TEXT);
    if (!arguments_fit(call, text)) return fail_no_function(binder, call->ast, call->args, false);
    if (has_variable_argument(call))
        return fail_unsupported(binder, call->ast->position, "a path that is not a constant");
    Value path;
    TRY(evaluate_argument(call, 0, text, &path));
    if (path.is_null)
        return FAIL_AT(binder->err, call->ast->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                       "the path of read_parquet must not be NULL");
    const String *string = &path.as.string;
    const char *pattern = arena_text(arena, string_text(string), string->length, binder->err);
    TRY(pattern);
    return catalog_open_files(binder->catalog, pattern, arena, &out->table, binder->err);
}

static bool expand_series(const TableCall *call, Type type, bool inclusive, Generator *out) {
    ExprBuilder builder = builder_at(call->binder, call->ast->position);
    const Expr *args[] = {build_constant(&builder, value_integer(type, 0)), NULL,
                          build_constant(&builder, value_integer(type, 1))};
    const Expr **given = call->args.count == 1 ? &args[1] : args;
    for (uint32_t i = 0; i < call->args.count; i++)
        TRY(given[i] = build_cast(&builder, call->args.items[i], type, CAST_IMPLICIT));
    out->function = inclusive ? &generate_series_function : &range_function;
    for (size_t i = 0; i < COUNT_OF(args); i++)
        TRY(args[i] && PLAN_PUSH(call->binder->planner, &out->args, args[i]));
    return true;
}

// The arguments are ([first,] last [, step]).
static bool open_series(const TableCall *call, const char *column, Type type, bool inclusive,
                        FunctionTable *out) {
    const Planner *planner = call->binder->planner;
    if (!arguments_fit(call, type))
        return fail_no_function(call->binder, call->ast, call->args, false);
    out->column_name = column;
    if (has_variable_argument(call)) return expand_series(call, type, inclusive, &out->expand);
    int64_t numbers[] = {0, 0, 1};
    int64_t *given = call->args.count == 1 ? &numbers[1] : numbers;
    for (uint32_t i = 0; i < call->args.count; i++) {
        Value value;
        TRY(evaluate_argument(call, i, type, &value));
        if (value.is_null)
            return range_table(column, type, 0, 0, 1, false, planner->arena, &out->table,
                               planner->err);
        given[i] = (int64_t)value_as_integer(&value);
    }
    return range_table(column, type, numbers[0], numbers[1], numbers[2], inclusive, planner->arena,
                       &out->table, planner->err);
}

static bool open_range(const TableCall *call, FunctionTable *out) {
    return open_series(call, "value", type_of(TYPE_INT64), false, out);
}

static bool open_generate_series(const TableCall *call, FunctionTable *out) {
    if (has_argument_of(call, TYPE_NUMERIC) || has_argument_of(call, TYPE_INTERVAL))
        return fail_unsupported(call->binder, call->ast->position,
                                "generate_series over anything but integers");
    // Only quoted literals convert to both text and integer.
    if (arguments_fit(call, type_of(TYPE_TEXT)) && arguments_fit(call, type_of(TYPE_INT32)))
        return fail_no_function(call->binder, call->ast, call->args, true);
    Type type = type_of(arguments_fit(call, type_of(TYPE_INT32)) ? TYPE_INT32 : TYPE_INT64);
    return open_series(call, "generate_series", type, true, out);
}

static const TableFunction table_functions[] = {
    {"generate_series", 1, 3, open_generate_series, .alias_names_column = true},
    {"range", 1, 3, open_range, .synonym = "range"},
    {"read_parquet", 1, 1, open_parquet},
};

static const TableFunction *find_function(const char *name) {
    for (size_t i = 0; i < COUNT_OF(table_functions); i++)
        if (strcmp(table_functions[i].name, name) == 0) return &table_functions[i];
    return NULL;
}

bool bind_table_function(Binder *binder, const AstExpr *call, const Scope *outer,
                         FunctionTable *out) {
    TRY(check_call_schema(binder, call));
    TRY(check_plain_call(binder, call));
    Scope scope = {.parent = outer};
    Clause clause = {.binder = binder, .scope = &scope, .name = "functions in FROM"};
    TableCall bound = {.binder = binder, .ast = call};
    TRY(bind_exprs(&clause, &call->args, &bound.args));

    const TableFunction *function = find_function(call->call->name.text);
    if (function && call->call->argument_names.count > 0) {
        const AstName *option = &call->call->argument_names.items[0];
        return FAIL_AT(binder->err, option->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "option \"%s\" of %s is not supported yet", option->text, function->name);
    }
    if (!function || bound.args.count < function->min_args || bound.args.count > function->max_args)
        return fail_no_function(binder, call, bound.args, false);
    out->alias_names_column = function->alias_names_column;
    out->synonym = function->synonym;
    return function->open(&bound, out);
}
