// Binds calls: of aggregates, of scalar functions, and of those that describe the connection.
#include "catalog/schema.h"
#include "catalog/system/system.h"
#include "expr/function_index.h"
#include "expr/functions/general/attempt.h"
#include "expr/functions/nested/lambda.h"
#include "expr/simplify/simplify.h"
#include "plan/bind/expression/chain.h"
#include "plan/bind/expression/nested_call.h"
#include "plan/bind/group/aggregate.h"
#include "plan/bind/select/columns.h"
#include "plan/bind/window/window.h"
#include "vector/packed.h"
#include "vector/system_type.h"

bool check_call_schema(const Binder *binder, const AstExpr *ast) {
    const char *schema = ast->call->schema.text;
    if (!schema || strcmp(schema, "pg_catalog") == 0 || strcmp(schema, "main") == 0) return true;
    bool is_standard = strcmp(schema, INFORMATION_SCHEMA) == 0;
    if (is_standard && strncmp(ast->call->name.text, "_pg_", strlen("_pg_")) == 0) return true;
    if (is_standard || strcmp(schema, "public") == 0)
        return FAIL_AT(binder->err, ast->position, SQLSTATE_UNDEFINED_FUNCTION,
                       "function %s.%s does not exist", schema, ast->call->name.text);
    return FAIL_AT(binder->err, ast->position, SQLSTATE_INVALID_SCHEMA_NAME,
                   "schema \"%s\" does not exist", schema);
}

bool check_plain_call(const Binder *binder, const AstExpr *ast) {
    const AstCall *call = ast->call;
    const char *extra = NULL;
    if (call->filter) extra = "FILTER";
    if (call->order_by.count > 0) extra = "ORDER BY";
    if (call->distinct) extra = "DISTINCT";
    if (call->ignore_nulls) extra = "IGNORE NULLS";
    if (call->star) extra = "(*)";
    if (!extra) return true;
    return FAIL_AT(binder->err, ast->position, SQLSTATE_WRONG_OBJECT_TYPE,
                   "%s%s specified, but %s is not an aggregate function",
                   call->star ? call->name.text : "", extra, call->name.text);
}

bool fail_no_function(const Binder *binder, const AstExpr *ast, ExprList args, bool ambiguous) {
    Buffer types = buffer_new(binder->planner->arena);
    for (uint32_t i = 0; i < args.count; i++)
        buffer_format(&types, "%s%s", i > 0 ? ", " : "", type_label(args.items[i]->type).text);
    const char *text = buffer_text(&types, binder->err);
    TRY(text);
    error_set(binder->err, ast->position,
              ambiguous ? SQLSTATE_AMBIGUOUS_FUNCTION : SQLSTATE_UNDEFINED_FUNCTION,
              "function %s(%s) %s", ast->call->name.text, text,
              ambiguous ? "is not unique" : "does not exist");
    error_hint(binder->err, "Check the function's name, or cast its arguments.");
    return false;
}

// The value of a function that is constant for a connection, or NULL if `name` is not one.
static const char *connection_constant(const Binder *binder, const char *name) {
    const struct {
        const char *name, *value;
    } constants[] = {
        {"current_catalog", binder->catalog->database},
        {"current_database", binder->catalog->database},
        {"current_role", binder->options->user},
        {"current_user", binder->options->user},
        {"session_user", binder->options->session_user},
        {"user", binder->options->user},
        {"version", binder->options->version},
    };
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        if (strcmp(constants[i].name, name) == 0) return constants[i].value;
    return NULL;
}

static const Expr *build_named(const ExprBuilder *builder, const AstCall *call, ExprList args) {
    const char **names = arena_array(builder->arena, args.count, sizeof *names, builder->err);
    if (!names) return NULL;
    uint32_t first = args.count - call->argument_names.count;
    for (uint32_t i = first; i < args.count; i++)
        names[i] = call->argument_names.items[i - first].text;
    return build_named_call(builder, call->name.text, args.items, names, args.count);
}

static bool is_either(const char *name, const char *first, const char *second) {
    return strcmp(name, first) == 0 || strcmp(name, second) == 0;
}

// The first on the search path that exists.
static const Expr *build_current_schema(const Binder *binder, const ExprBuilder *builder) {
    CatalogSchemas path;
    if (!catalog_search_path(binder->catalog, builder->arena, &path, builder->err)) return NULL;
    Type type = system_type(SYSTEM_NAME);
    const char *name = path.count > 0 ? path.items[0].name : NULL;
    return build_constant(builder,
                          name ? value_string(type, name, strlen(name)) : value_null(type));
}

static const Expr *build_scalar(const Binder *binder, const AstExpr *ast, ExprList args) {
    ExprBuilder builder = builder_at(binder, ast->position);
    const char *name = ast->call->name.text;
    if (ast->call->argument_names.count > 0) return build_named(&builder, ast->call, args);
    if (args.count == 0 && strcmp(name, "current_schema") == 0)
        return build_current_schema(binder, &builder);
    const char *constant = args.count == 0 ? connection_constant(binder, name) : NULL;
    Type type = strcmp(name, "version") == 0 ? type_of(TYPE_TEXT) : system_type(SYSTEM_NAME);
    if (constant) return build_constant(&builder, value_string(type, constant, strlen(constant)));
    // These evaluate only the arguments that they need.
    if (strcmp(name, "coalesce") == 0 || (args.count == 2 && is_either(name, "ifnull", "nvl")))
        return build_coalesce(&builder, args.items, args.count);
    if (args.count == 3 && is_either(name, "if", "iif"))
        return build_case(&builder, args.items, args.count);
    return build_call(&builder, name, args.items, args.count);
}

// Puts the elements of the array that follows VARIADIC in its place.
static bool spread_last(const Binder *binder, const AstExpr *ast, ExprList *args) {
    ExprBuilder builder = builder_at(binder, ast_start(ast));
    const Expr *array = args->items[--args->count];
    if (array->type.id != TYPE_LIST)
        return FAIL_AT(builder.err, builder.position, SQLSTATE_DATATYPE_MISMATCH,
                       "VARIADIC argument must be an array");
    if (ast->kind == AST_ARRAY) {
        for (uint32_t i = 0; i < array->arg_count; i++)
            TRY(PLAN_PUSH(binder->planner, args, array->args[i]));
        return true;
    }
    if (expr_is_self_contained(array))
        TRY(expr_simplify(array, builder.arena, &array, builder.err));
    if (array->kind != EXPR_CONSTANT || array->value.is_null)
        return fail_unsupported(binder, builder.position,
                                "VARIADIC with an array of varying length");
    Value element = {.type = type_element(array->type)};
    PackedList list = packed_list(&array->value.as.string, packed_width(element.type));
    for (uint32_t i = 0; i < list.count; i++) {
        element.is_null = !packed_list_get(&list, i, &element.as);
        const Expr *constant = build_constant(&builder, element);
        TRY(constant && PLAN_PUSH(binder->planner, args, constant));
    }
    return true;
}

// PostgreSQL lets the name of a type serve as a function, as in date(t).
static bool is_cast_call(const AstExpr *ast) {
    static const char *const types[] = {
        "bool",  "bpchar", "date", "float4",      "float8", "int2", "int4", "int8",
        "jsonb", "name",   "text", "timestamptz", "uuid",   "inet", "oid",  "regclass"};
    const char *name = ast->call->name.text;
    for (size_t i = 0; ast->args.count == 1 && i < COUNT_OF(types); i++)
        if (strcmp(types[i], name) == 0) return !function_index_find(name);
    return false;
}

static NO_INLINE bool bind_cast_call(const Clause *clause, const AstExpr *ast, const Expr **out) {
    AstType type = {.name = ast->call->name.text, .position = ast->position};
    AstExpr cast = {.kind = AST_CAST, .position = ast->position, .args = ast->args, .type = &type};
    return bind_cast(clause, &cast, out) && check_plain_call(clause->binder, ast);
}

static NO_INLINE bool bind_try(const Clause *clause, const AstExpr *ast, const Expr **out) {
    Clause inner = *clause;
    inner.is_within_try = true;
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    TRY(check_plain_call(clause->binder, ast) && bind_value(&inner, ast->args.items[0], out));
    return (*out = build_attempt(&builder, *out)) != NULL;
}

bool bind_call(const Clause *clause, const AstExpr *ast, const Expr **out) {
    const Binder *binder = clause->binder;
    const AstCall *call = ast->call;
    if (is_chained_call(clause, ast)) return bind_chained_call(clause, ast, out);
    TRY(check_call_schema(binder, ast));
    const char *name = call->name.text;
    if (call->over || (window_function_exists(name) && !call->within_group))
        return bind_window_call(clause, ast, out);
    if (call->within_group || aggregate_exists(name)) return bind_aggregate(clause, ast, out);
    if (strcmp(name, "columns") == 0 || is_unpacked_columns(ast))
        return bind_columns(clause, ast, out);
    if (strcmp(name, "grouping_id") == 0) return bind_grouping_call(clause, ast, out);
    if (strcmp(name, "try") == 0 && ast->args.count == 1) return bind_try(clause, ast, out);
    if (is_cast_call(ast)) return bind_cast_call(clause, ast, out);
    if (set_function_exists(name)) return bind_set_call(clause, ast, out);
    if (is_nested_call(ast)) return bind_nested_call(clause, ast, out);

    ExprList args = {0};
    bool is_positional = !call->variadic && call->argument_names.count == 0;
    TRY((is_positional ? bind_unpacking : bind_exprs)(clause, &ast->args, &args));
    if (call->variadic) TRY(spread_last(binder, ast->args.items[args.count - 1], &args));
    *out = build_scalar(binder, ast, args);
    TRY(*out);
    return check_plain_call(binder, ast);
}
