// Binds calls: of aggregates, of scalar functions, and of those that describe the connection.
#include "plan/bind/aggregate.h"

bool check_call_schema(const Binder *binder, const AstExpr *ast) {
    const char *schema = ast->call->schema.text;
    if (!schema || strcmp(schema, "pg_catalog") == 0 || strcmp(schema, "main") == 0) return true;
    if (strcmp(schema, "public") == 0)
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
    if (call->star) extra = "(*)";
    if (!extra) return true;
    return FAIL_AT(binder->err, ast->position, SQLSTATE_WRONG_OBJECT_TYPE,
                   "%s%s specified, but %s is not an aggregate function",
                   call->star ? call->name.text : "", extra, call->name.text);
}

bool fail_no_function(const Binder *binder, const AstExpr *ast, ExprList args, bool ambiguous) {
    Buffer types = buffer_new(binder->planner->arena);
    for (uint32_t i = 0; i < args.count; i++)
        buffer_format(&types, "%s%s", i > 0 ? ", " : "", type_id_name(args.items[i]->type.id));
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
        {"current_schema", "public"},
        {"current_user", binder->options->user},
        {"session_user", binder->options->user},
        {"user", binder->options->user},
        {"version", binder->options->version},
    };
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        if (strcmp(constants[i].name, name) == 0) return constants[i].value;
    return NULL;
}

static const Expr *build_scalar(const Binder *binder, const AstExpr *ast, ExprList args) {
    ExprBuilder builder = builder_at(binder, ast->position);
    const char *name = ast->call->name.text;
    const char *constant = args.count == 0 ? connection_constant(binder, name) : NULL;
    if (constant)
        return build_constant(&builder,
                              value_string(type_of(TYPE_TEXT), constant, strlen(constant)));
    if (strcmp(name, "coalesce") == 0 && args.count > 0)
        return build_coalesce(&builder, args.items, args.count);
    return build_call(&builder, name, args.items, args.count);
}

bool bind_call(const Clause *clause, const AstExpr *ast, const Expr **out) {
    const Binder *binder = clause->binder;
    const AstCall *call = ast->call;
    TRY(check_call_schema(binder, ast));
    if (call->argument_names.count > 0)
        return fail_unsupported(binder, call->argument_names.items[0].position, "a named argument");
    if (aggregate_exists(call->name.text)) return bind_aggregate(clause, ast, out);

    ExprList args = {0};
    TRY(bind_exprs(clause, &ast->args, &args));
    *out = build_scalar(binder, ast, args);
    TRY(*out);
    return check_plain_call(binder, ast);
}
