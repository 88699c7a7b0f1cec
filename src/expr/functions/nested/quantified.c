// Builds `x op ANY (list)` and `x op ALL (list)`. A constant list becomes an IN list or a junction,
// which scans can prune by. Any other is a lambda over the elements.
#include "expr/functions/nested/build.h"
#include "expr/functions/nested/lambda.h"
#include "expr/simplify/simplify.h"
#include "vector/packed.h"

enum { MAX_WRITTEN_OUT_TERMS = 256 };

// No plan has this many columns.
#define ELEMENT_COLUMN ((ColumnId)INT32_MAX)

typedef struct Quantified {
    const ExprBuilder *builder;
    const Expr *left;
    OperatorBuilder *build_operator;
    const void *context;
    bool is_all;
} Quantified;

static bool settle_list(const ExprBuilder *builder, Type left, const Expr **list) {
    Type type = (*list)->type;
    if (type.id == TYPE_UNKNOWN ||
        (type.id == TYPE_LIST && type_element(type).id == TYPE_UNKNOWN)) {
        Type element = left.id == TYPE_UNKNOWN || type_is_text(left) ? type_of(TYPE_TEXT) : left;
        if (left.id == TYPE_CHAR) element = type_of(TYPE_CHAR);
        bool is_quoted = type.id == TYPE_UNKNOWN;
        TRY(type_list(element, builder->arena, &type, builder->err));
        TRY(*list = is_quoted ? build_literal_like(builder, *list, type)
                              : build_cast(builder, *list, type, CAST_EXPLICIT));
    }
    if (type.id != TYPE_LIST)
        return FAIL_AT(builder->err, builder->position, SQLSTATE_WRONG_OBJECT_TYPE,
                       "op ANY/ALL (array) requires array on right side");
    if (left.id != TYPE_LIST) TRY(*list = build_innermost_list(builder, *list));
    return !expr_is_self_contained(*list) ||
           expr_simplify(*list, builder->arena, list, builder->err);
}

static const Expr **constant_items(const ExprBuilder *builder, const Value *value) {
    Value item = {.type = type_element(value->type)};
    PackedList list = packed_list(&value->as.string, packed_width(item.type));
    const Expr **items = arena_array(builder->arena, list.count, sizeof(Expr *), builder->err);
    for (uint32_t i = 0; items && i < list.count; i++) {
        item.is_null = !packed_list_get(&list, i, &item.as);
        if (!(items[i] = build_constant(builder, item))) return NULL;
    }
    return items;
}

static const Expr *write_out(const Quantified *test, const Value *list, bool is_membership) {
    const ExprBuilder *builder = test->builder;
    uint32_t count = packed_list_count(&list->as.string);
    const Expr **items = constant_items(builder, list);
    if (!items) return NULL;
    if (is_membership) {
        const Expr *found = build_in(builder, test->left, items, count);
        return found && test->is_all ? build_not(builder, found) : found;
    }
    for (uint32_t i = 0; i < count; i++)
        if (!(items[i] = test->build_operator(builder, test->context, test->left, items[i])))
            return NULL;
    return build_junction(builder, test->is_all ? EXPR_AND : EXPR_OR, items, count);
}

const Expr *build_quantified(const ExprBuilder *builder, const Expr *left,
                             OperatorBuilder *build_operator, const void *context, bool is_all,
                             const Expr *list) {
    if (!settle_list(builder, left->type, &list)) return NULL;
    const Expr *element = build_column(builder, ELEMENT_COLUMN, type_element(list->type));
    const Expr *body = element ? build_operator(builder, context, left, element) : NULL;
    if (!body) return NULL;
    if (body->type.id != TYPE_BOOL) {
        error_set(builder->err, builder->position, SQLSTATE_WRONG_OBJECT_TYPE,
                  "op ANY/ALL (array) requires operator to yield boolean");
        return NULL;
    }
    if (list->kind == EXPR_CONSTANT && !list->value.is_null) {
        bool is_membership =
            body->kind == EXPR_COMPARE && body->op == (is_all ? COMPARE_NOT_EQUAL : COMPARE_EQUAL);
        bool is_short = packed_list_count(&list->value.as.string) <= MAX_WRITTEN_OUT_TERMS;
        Quantified test = {builder, left, build_operator, context, is_all};
        if (is_membership || (is_short && !expr_is_volatile(left)))
            return write_out(&test, &list->value, is_membership);
    }
    Lambda lambda = {.kind = is_all ? LAMBDA_ALL : LAMBDA_ANY,
                     .parameters[LAMBDA_ELEMENT] = element,
                     .body = body,
                     .row_value = left};
    return build_lambda_call(builder, list, &lambda);
}
