#include "plan/bind/expression/nested_call.h"

#include <stdio.h>
#include <strings.h>

#include "expr/function_index.h"
#include "expr/functions/nested/build.h"

typedef struct Name {
    char text[64];
} Name;

static const struct {
    const char *written, *meant;
} synonyms[] = {
    {"aggregate", "list_aggregate"},
    {"apply", "list_transform"},
    {"element_at", "map_extract"},
    {"filter", "list_filter"},
    {"list_aggr", "list_aggregate"},
    {"list_apply", "list_transform"},
    {"list_cat", "list_concat"},
    {"list_element", "list_extract"},
    {"list_has", "list_contains"},
    {"list_indexof", "array_position"},
    {"list_inner_product", "list_dot_product"},
    {"list_pack", "list_value"},
    {"list_prepend", "array_prepend"},
    {"list_push_back", "array_append"},
    {"list_reverse", "array_reverse"},
    {"reduce", "list_reduce"},
    {"split", "string_split"},
};

static bool function_exists(const char *name) {
    return function_index_find(name) != NULL;
}

// What follows `prefix` in the name, or NULL.
static const char *after_prefix(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

// Where no function is called array_x, that stands for list_x.
static Name own_name(const char *written) {
    const char *ending = after_prefix(written, "array_");
    if (ending && (function_exists(written) || aggregate_exists(written))) ending = NULL;
    Name name;
    snprintf(name.text, sizeof name.text, "%s%s", ending ? "list_" : "", ending ? ending : written);
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (strcmp(synonyms[i].written, name.text) == 0)
            snprintf(name.text, sizeof name.text, "%s", synonyms[i].meant);
    return name;
}

// The aggregate that list_sum and the like stand for, or NULL.
static const char *aggregate_in(const char *name) {
    const char *ending = after_prefix(name, "list_");
    return ending && !function_exists(name) && aggregate_exists(ending) ? ending : NULL;
}

static bool names_fields(const char *name) {
    return strcmp(name, "struct_pack") == 0 || strcmp(name, "struct_insert") == 0;
}

bool is_nested_call(const AstExpr *ast) {
    const char *written = ast->call->name.text;
    Name name = own_name(written);
    return takes_lambda(name.text) || names_fields(written) || aggregate_in(name.text) ||
           (strcmp(name.text, written) != 0 && function_exists(name.text));
}

typedef struct Fields {
    ARRAY(const char *) names;
    ExprList values;
} Fields;

static bool add_field(const ExprBuilder *builder, const char *name, const Expr *value,
                      Fields *out) {
    for (uint32_t i = 0; i < out->names.count; i++)
        if (strcasecmp(out->names.items[i], name) == 0)
            return FAIL_AT(builder->err, builder->position, SQLSTATE_DUPLICATE_COLUMN,
                           "field \"%s\" is given more than once", name);
    return value && ARRAY_PUSH(builder->arena, &out->names, name, builder->err) &&
           ARRAY_PUSH(builder->arena, &out->values, value, builder->err);
}

// struct_pack(a := 1, column) and struct_insert(struct, a := 1, column).
static bool bind_struct_call(const Binder *binder, const AstExpr *ast, ExprList args,
                             const Expr **out) {
    ExprBuilder builder = builder_at(binder, ast->position);
    AstNameList names = ast->call->argument_names;
    uint32_t first_named = args.count - names.count;
    bool inserts = strcmp(ast->call->name.text, "struct_insert") == 0;
    if (args.count <= inserts || (inserts && args.items[0]->type.id != TYPE_STRUCT))
        return fail_no_function(binder, ast, args, false);
    Fields fields = {0};
    Type base = args.items[0]->type;
    for (uint32_t i = 0; inserts && i < base.child_count; i++)
        TRY(add_field(&builder, base.children[i].name, build_field_at(&builder, args.items[0], i),
                      &fields));
    for (uint32_t i = inserts; i < args.count; i++) {
        const AstExpr *arg = ast->args.items[i];
        if (i < first_named && arg->kind != AST_COLUMN)
            return FAIL_AT(binder->err, ast_start(arg), SQLSTATE_SYNTAX_ERROR,
                           "an argument of %s needs a name, as in a := 1", ast->call->name.text);
        const AstName *name = i < first_named ? &arg->names.items[arg->names.count - 1]
                                              : &names.items[i - first_named];
        TRY(add_field(&builder, name->spelling, args.items[i], &fields));
    }
    *out = build_struct(&builder, fields.names.items, fields.values.items, fields.values.count);
    return *out != NULL;
}

bool bind_nested_call(const Clause *clause, const AstExpr *ast, const Expr **out) {
    const Binder *binder = clause->binder;
    Name name = own_name(ast->call->name.text);
    TRY(check_plain_call(binder, ast));
    if (takes_lambda(name.text)) return bind_lambda_call(clause, ast, name.text, out);
    ExprList args = {0};
    TRY(bind_exprs(clause, &ast->args, &args));
    if (names_fields(name.text)) return bind_struct_call(binder, ast, args, out);

    ExprBuilder builder = builder_at(binder, ast->position);
    const char *aggregate = aggregate_in(name.text);
    if (ast->call->argument_names.count > 0 || (aggregate && args.count != 1))
        return fail_no_function(binder, ast, args, false);
    if (aggregate) {
        const Expr *constant = build_text(&builder, aggregate);
        TRY(constant && PLAN_PUSH(binder->planner, &args, constant));
    }
    *out = build_call(&builder, aggregate ? "list_aggregate" : name.text, args.items, args.count);
    return *out != NULL;
}
