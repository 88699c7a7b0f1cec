#include "plan/bind/change/assign.h"

#include "expr/cast/functions.h"
#include "expr/function.h"
#include "expr/functions/general/clauses.h"
#include "plan/bind/expression/type_name.h"

static const Expr *build_length_check(const ExprBuilder *builder, const Expr *value, Type type) {
    Type text = type_of(TYPE_TEXT);
    const Expr *args[] = {build_cast(builder, value, text, CAST_EXPLICIT),
                          build_constant(builder, value_string(type, "", 0))};
    if (!args[0] || !args[1]) return NULL;
    return build_bound_call(builder, &check_length_function, text, args, COUNT_OF(args));
}

static bool has_length(Type type) {
    for (uint32_t i = 0; i < type.child_count; i++)
        if (has_length(type.children[i].type)) return true;
    return type_is_text(type) && type.length > 0;
}

bool bind_column_type(const Binder *binder, const AstColumn *definition, Type *out) {
    const AstType *ast = definition->type;
    TRY(bind_type(binder, ast, out));
    if (ast->last_field != AST_FIELD_NONE)
        return fail_unsupported(binder, ast->position, "a column of intervals with fields");
    if (!type_has_open_numeric(*out)) return true;
    if (type_is_nested(*out))
        return fail_unsupported(binder, ast->position, "a numeric without digits within a column");
    *out = type_numeric(NUMERIC_MAX_DIGITS, 0);
    return true;
}

bool target_takes_scale(const TargetColumn *column) {
    const AstType *declared = column->definition ? column->definition->type : NULL;
    return column->type.id == TYPE_NUMERIC && declared && declared->modifier_count == 0;
}

bool target_meet(const Binder *binder, TargetColumn *column, const Expr *value) {
    if (!target_takes_scale(column) || (value->kind == EXPR_CONSTANT && value->value.is_null))
        return true;
    Type type;
    TRY(bind_type(binder, column->definition->type, &type));
    if (!type_has_open_numeric(type)) return true;
    ExprBuilder builder = builder_at(binder, value->position);
    TRY(build_closed_type(&builder, value, &type));
    column->type.scale = MAX(column->type.scale, type.scale);
    return true;
}

bool target_assign(const Binder *binder, const TargetColumn *column, const Expr **value) {
    Type from = (*value)->type, to = column->type;
    ExprBuilder builder = builder_at(binder, (*value)->position);
    if (from.id != TYPE_UNKNOWN && cast_context(from, to) > CAST_ASSIGNMENT) {
        error_set(builder.err, builder.position, SQLSTATE_DATATYPE_MISMATCH,
                  "column \"%s\" is of type %s but expression is of type %s", column->name,
                  type_label(to).text, type_label(from).text);
        error_hint(builder.err, "Cast the expression to the column's type.");
        return false;
    }
    TRY(placeholder_expect(&builder, *value, to));
    if (has_length(to) && !type_equal(from, to)) {
        if (type_is_nested(to))
            return fail_unsupported(binder, builder.position,
                                    "assignment to nested text of limited length");
        TRY(*value = build_length_check(&builder, *value, to));
    }
    TRY(*value = build_cast(&builder, *value, to, CAST_ASSIGNMENT));
    const AstType *declared = column->definition ? column->definition->type : NULL;
    if (declared && type_has_seconds(to) && declared->modifier_count > 0)
        *value = build_rounded_seconds(&builder, *value, declared->modifiers[0]);
    return *value != NULL;
}

bool bind_assigned(const Clause *clause, const TargetColumn *column, const AstExpr *ast,
                   const Expr **out) {
    if (ast) return bind_expr(clause, ast, out);
    Binder *binder = clause->binder;
    if (!column->definition || !column->definition->default_value) {
        ExprBuilder builder = builder_at(binder, 0);
        *out = build_null(&builder, column->type);
        return *out != NULL;
    }
    Scope empty = {0};
    Clause own = {.binder = binder, .scope = &empty, .name = "DEFAULT expressions"};
    uint32_t subquery_count = binder->subquery_count;
    bool is_bound = bind_expr(&own, column->definition->default_value, out);
    if (is_bound ? binder->subquery_count == subquery_count
                 : !error_is(binder->err, SQLSTATE_UNDEFINED_COLUMN))
        return is_bound;
    return FAIL(binder->err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot use %s in DEFAULT expression",
                is_bound ? "subquery" : "column reference");
}

bool target_index_names(const ChangeSubject *subject, Arena *arena, HashIndex *out, Error *err) {
    *out = (HashIndex){0};
    for (uint32_t i = 0; i < subject->column_count; i++)
        TRY(hash_index_add(out, hash_name(subject->columns[i].name), arena, err));
    return true;
}

uint32_t target_find_column(const ChangeSubject *subject, const HashIndex *names,
                            const AstName *name) {
    uint32_t best = subject->column_count;
    NameMatch best_match = MATCH_NONE;
    uint32_t i = hash_index_first(names, hash_name(name->text));
    for (; i != NO_ITEM; i = hash_index_next(names, i)) { // From the last column to the first.
        NameMatch match = match_name(subject->columns[i].name, name);
        if (match != MATCH_NONE && match <= best_match) best = i;
        best_match = MIN(best_match, match);
    }
    return best;
}
