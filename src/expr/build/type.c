// Finds the types that the query leaves open: that of a bare `numeric`, that of a quoted literal,
// and the one in which several expressions meet.
#include <math.h>

#include "base/cancel_watch.h"
#include "expr/build/build.h"
#include "expr/build/decimal_literal.h"
#include "expr/cast/system.h"
#include "vector/number/numeric.h"
#include "vector/order_key.h"
#include "vector/packed.h"
#include "vector/text/text_format.h"

static bool is_open_numeric(Type type) {
    return type.id == TYPE_NUMERIC && type.precision == 0;
}

// A constant takes only the digits that it needs, which keeps results in 64 bits more often.
static Type constant_numeric_type(const Value *value) {
    Type usual = cast_numeric_type(value->type);
    if (value->type.id == TYPE_NUMERIC) return usual;
    if (value->is_null) return type_numeric(1, 0);
    if (type_is_integer(value->type))
        return type_numeric(numeric_digits(value_as_integer(value)), 0);
    if (type_is_float(value->type)) {
        bool is_huge = fabs(value_as_float(value)) >= pow(10, usual.precision - usual.scale);
        return is_huge ? type_numeric(NUMERIC_MAX_DIGITS, 0) : usual;
    }
    if (value->type.id != TYPE_UNKNOWN) return usual;
    const char *text = string_text(&value->as.string);
    Value number;
    bool is_decimal = decimal_literal_read(
        cursor_trim((TextCursor){text, text + value->as.string.length}), &number);
    return is_decimal ? number.type : usual;
}

// Gives `*type` children of its own, which the caller may change.
static Field *own_children(const ExprBuilder *builder, Type *type) {
    Field *children =
        arena_copy(builder->arena, type->children, type->child_count * sizeof(Field), builder->err);
    type->children = children;
    return children;
}

// Each open numeric takes its digits from what stands at the same place in `from`.
static bool close_numerics(const ExprBuilder *builder, Type from, Type *type) {
    if (is_open_numeric(*type)) *type = cast_numeric_type(from);
    if (type->child_count == 0) return true;
    bool is_alike = from.id == type->id && from.child_count == type->child_count;
    Field *children = own_children(builder, type);
    TRY(children);
    for (uint32_t i = 0; i < type->child_count; i++) {
        Type source = is_alike ? from.children[i].type : type_of(TYPE_TEXT);
        if (source.id == TYPE_UNKNOWN) source = type_numeric(1, 0); // It holds only NULLs.
        TRY(close_numerics(builder, source, &children[i].type));
    }
    return true;
}

// The type of a quoted array of numbers, which is read as text to see their digits.
static bool quoted_numbers_type(const ExprBuilder *builder, const String *literal, Type *type) {
    uint32_t depth = type_list_depth(*type);
    Vector values = {.value_count = 1};
    Datum datum;
    TRY(type_lists(type_of(TYPE_TEXT), depth, builder->arena, &values.type, builder->err));
    TRY(text_parse(values.type, string_text(literal), literal->length, NULL, builder->arena, &datum,
                   builder->err));
    values.values = &datum;
    for (uint32_t i = 0; i < depth; i++) {
        uint32_t *offsets;
        Vector lists = values;
        TRY(packed_lists_unpack(&lists, builder->arena, &offsets, &values, builder->err));
    }
    const Expr **numbers =
        arena_array(builder->arena, values.value_count, sizeof(Expr *), builder->err);
    TRY(numbers);
    values.type = type_of(TYPE_UNKNOWN);
    uint32_t count = 0;
    for (uint32_t i = 0; i < values.value_count; i++) {
        Value text = vector_get(&values, i);
        const Expr *number = text.is_null ? NULL : build_constant(builder, text);
        if (!text.is_null) TRY(number && (numbers[count++] = build_numeric_cast(builder, number)));
    }
    TRY(build_common_type(builder, numbers, count, "ARRAY"));
    Type common = count > 0 ? numbers[0]->type : type_numeric(1, 0);
    return type_lists(common, depth, builder->arena, type, builder->err);
}

bool build_closed_type(const ExprBuilder *builder, const Expr *arg, Type *type) {
    if (arg->kind != EXPR_CONSTANT) return close_numerics(builder, arg->type, type);
    if (is_open_numeric(*type)) *type = constant_numeric_type(&arg->value);
    if (arg->type.id == TYPE_UNKNOWN && is_open_numeric(type_leaf(*type))) {
        String text = arg->value.is_null ? string_make("{}", strlen("{}")) : arg->value.as.string;
        return quoted_numbers_type(builder, &text, type);
    }
    return close_numerics(builder, arg->type, type);
}

const Expr *build_numeric_cast(const ExprBuilder *builder, const Expr *arg) {
    Type type;
    if (!type_lists(type_of(TYPE_NUMERIC), type_list_depth(arg->type), builder->arena, &type,
                    builder->err) ||
        !build_closed_type(builder, arg, &type))
        return NULL;
    return build_cast(builder, arg, type, CAST_EXPLICIT);
}

static bool drop_modifiers(const ExprBuilder *builder, Type *type) {
    if (type_is_variant(*type) || type->system) return true;
    if (type->child_count == 0) {
        *type = type_of(type->id == TYPE_UNKNOWN ? TYPE_TEXT : type->id);
        return true;
    }
    Field *children = own_children(builder, type);
    TRY(children);
    for (uint32_t i = 0; i < type->child_count; i++)
        TRY(drop_modifiers(builder, &children[i].type));
    return true;
}

const Expr *build_literal_like(const ExprBuilder *builder, const Expr *literal, Type model) {
    if (!drop_modifiers(builder, &model) || !build_closed_type(builder, literal, &model))
        return NULL;
    return build_cast(builder, literal, model, CAST_EXPLICIT);
}

// PostgreSQL's SQLSTATE depends on whether the two are of one category.
static bool fail_to_meet(const ExprBuilder *builder, const char *construct, Type common,
                         const Expr *expr) {
    int32_t position = expr_position_or(expr, builder->position);
    if (type_category(common.id) == type_category(expr->type.id))
        return FAIL_AT(builder->err, position, SQLSTATE_CANNOT_COERCE,
                       "%s could not convert type %s to %s", construct, type_name(expr->type).text,
                       type_name(common).text);
    return FAIL_AT(builder->err, position, SQLSTATE_DATATYPE_MISMATCH,
                   "%s types %s and %s cannot be matched", construct, type_label(common).text,
                   type_label(expr->type).text);
}

static bool find_common_type(const ExprBuilder *builder, const Expr *const *exprs, uint32_t count,
                             const char *construct, Type *out) {
    *out = type_of(TYPE_UNKNOWN);
    for (uint32_t i = 0; i < count; i++) {
        TRY(cancel_check_at(i, builder->err));
        Type type = exprs[i]->type;
        if (type.id == TYPE_UNKNOWN) continue;
        bool is_akin = out->id == TYPE_UNKNOWN ||
                       type_category(out->id) == type_category(type.id) ||
                       (type_is_oid_like(*out) && type_is_oid_like(type));
        if (!is_akin || !cast_types_meet(*out, type))
            return fail_to_meet(builder, construct, *out, exprs[i]);
        TRY(cast_meeting_type(*out, type, builder->arena, out, builder->err));
    }
    if (out->id == TYPE_UNKNOWN) *out = type_of(TYPE_TEXT);
    return true;
}

// Whether `expr` is written as before if it keeps only the zeros within `shown` digits.
static bool can_show(const Expr *expr, unsigned shown) {
    if (type_shown_scale(expr->type) <= shown) return true;
    return expr->kind == EXPR_CONSTANT && !expr->value.is_null &&
           value_as_integer(&expr->value) % 10 != 0;
}

// Lets 1 and 2.5 meet without becoming 1.0, where that costs no other value its zeros.
static Type show_fewest_digits(const Expr *const *exprs, uint32_t count, Type common) {
    unsigned shown = common.scale;
    for (uint32_t i = 0; i < count; i++)
        if (exprs[i]->type.id != TYPE_UNKNOWN) shown = MIN(shown, type_shown_scale(exprs[i]->type));
    for (uint32_t i = 0; i < count; i++)
        if (!can_show(exprs[i], shown)) return common;
    return type_with_shown_scale(common, shown);
}

bool build_common_type(const ExprBuilder *builder, const Expr **exprs, uint32_t count,
                       const char *construct) {
    Type common;
    TRY(find_common_type(builder, exprs, count, construct, &common));
    for (uint32_t i = 0; i < count; i++) { // Constants bring their own digits and lengths.
        if (exprs[i]->kind != EXPR_CONSTANT) continue;
        if (exprs[i]->type.id == TYPE_UNKNOWN && exprs[i]->value.is_null) continue;
        if (common.id == TYPE_NUMERIC)
            TRY(exprs[i] = build_numeric_cast(builder, exprs[i]));
        else if (exprs[i]->type.id == TYPE_UNKNOWN)
            TRY(exprs[i] = build_literal_like(builder, exprs[i], common));
    }
    TRY(find_common_type(builder, exprs, count, construct, &common));
    if (common.id == TYPE_NUMERIC) common = show_fewest_digits(exprs, count, common);
    for (uint32_t i = 0; i < count; i++) {
        TRY(cancel_check_at(i, builder->err));
        TRY(exprs[i] = build_cast(builder, exprs[i], common, CAST_EXPLICIT));
    }
    return true;
}

bool build_check_comparable(const ExprBuilder *builder, Type type, bool needs_order) {
    if (type_is_comparable(type)) return true;
    error_set(builder->err, builder->position, SQLSTATE_UNDEFINED_FUNCTION,
              "could not identify an %s operator for type %s",
              needs_order ? "ordering" : "equality", type_label(type).text);
    error_hint(builder->err, "Cast json to jsonb or to text.");
    return false;
}
