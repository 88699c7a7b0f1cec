// Builds comparisons and IN lists. Integers and numerics of any kinds compare exactly.
#include "expr/build/overload.h"
#include "expr/cast/functions.h"
#include "expr/cast/system.h"
#include "expr/parameters.h"
#include "vector/order_key.h"

static bool align_scale_row(const Call *call, size_t row) {
    const Vector *arg = &call->args[0];
    Int128 value = storage_load_integer(type_storage(arg->type), arg->values, row);
    unsigned shift = call->result->type.scale - arg->type.scale;
    Int128 limit = power_of_ten(NUMERIC_MAX_DIGITS - shift);
    CALL_RESULT(Int128, call, row) = MAX(-limit, MIN(value, limit)) * power_of_ten(shift);
    return true;
}
ROW_KERNEL(align_scale)

const Function align_scale_function = {
    .name = "align_scale", .signature = "(x numeric) -> numeric", .kernel = align_scale};

// Whether `common` holds every value of `expr`, as far as digits go.
static bool has_room(Type common, const Expr *expr) {
    if (common.id != TYPE_NUMERIC || !type_is_exact(expr->type)) return true;
    Type type = cast_numeric_type(expr->type);
    return type.scale <= common.scale &&
           type.precision - type.scale <= common.precision - common.scale;
}

// Gives `*literal` a type by what it is compared with, if it is quoted. An integer constant takes
// the other's type when it fits, which spares the other a cast.
static bool adapt_literal(const ExprBuilder *builder, const Expr **literal, Type other) {
    const Expr *expr = *literal;
    bool is_quoted = expr->type.id == TYPE_UNKNOWN;
    bool is_integer = expr->kind == EXPR_CONSTANT && type_is_integer(expr->type);
    if (other.id == TYPE_NUMERIC && (is_quoted || is_integer)) {
        *literal = build_numeric_cast(builder, expr);
    } else if (is_quoted) { // A name would cut it short, which tarn's own names are not.
        bool compares_as_text = other.system == SYSTEM_NAME || other.id == TYPE_VARCHAR;
        *literal = build_literal_like(builder, expr, compares_as_text ? type_of(TYPE_TEXT) : other);
    } else if (is_integer && type_is_integer(other)) {
        Bounds bounds = bounds_of_type(other);
        Int128 number = value_as_integer(&expr->value);
        if (number >= bounds.min && number <= bounds.max)
            *literal = build_cast(builder, expr, other, CAST_EXPLICIT);
    }
    return *literal != NULL;
}

static bool comparison_type(const ExprBuilder *builder, CompareOp op, const Expr **pair,
                            Type *out) {
    TRY(adapt_literal(builder, &pair[1], pair[0]->type));
    TRY(adapt_literal(builder, &pair[0], pair[1]->type));
    Type left = overload_operand_type(pair[0]->type, pair[1]->type);
    Type right = overload_operand_type(pair[1]->type, pair[0]->type);
    if (!cast_types_meet(left, right) || left.id == TYPE_JSON) {
        const char *symbol = compare_op_handles_nulls(op) ? "=" : compare_op_symbol(op);
        overload_error(builder, symbol, pair, 2, false);
        return false;
    }
    TRY(cast_meeting_type(left, right, builder->arena, out, builder->err));
    TRY(build_check_comparable(builder, *out, false));
    if (type_is_text(*out)) { // Padding is ignored between a char and anything but text.
        bool has_char = left.id == TYPE_CHAR || right.id == TYPE_CHAR;
        bool has_text = left.id == TYPE_TEXT || right.id == TYPE_TEXT;
        *out = type_of(has_char && !has_text ? TYPE_CHAR : TYPE_TEXT);
    }
    if (out->system == SYSTEM_OID && (!left.system || !right.system)) // One may be negative.
        *out = type_of(TYPE_INT64);
    if (!has_room(*out, pair[0]) || !has_room(*out, pair[1]))
        *out = type_numeric(NUMERIC_MAX_DIGITS, MAX(left.scale, right.scale));
    return true;
}

bool build_comparable(const ExprBuilder *builder, const Expr **pair) {
    Type type;
    TRY(comparison_type(builder, COMPARE_EQUAL, pair, &type));
    for (size_t i = 0; i < 2; i++)
        TRY(pair[i] = build_cast(builder, pair[i], type, CAST_EXPLICIT));
    return true;
}

static const Expr *build_operand(const ExprBuilder *builder, const Expr *arg, Type type) {
    if (has_room(type, arg))
        return build_order_key(builder, build_cast(builder, arg, type, CAST_EXPLICIT));
    return build_bound_call(builder, &align_scale_function, type, &arg, 1);
}

const Expr *build_compare(const ExprBuilder *builder, CompareOp op, const Expr *left,
                          const Expr *right) {
    const Expr *pair[] = {left, right};
    Type type;
    if (!comparison_type(builder, op, pair, &type)) return NULL;
    for (size_t i = 0; i < 2; i++) {
        pair[i] = build_operand(builder, pair[i], type);
        if (!pair[i]) return NULL;
    }
    Expr node = {.kind = EXPR_COMPARE, .type = type_of(TYPE_BOOL), .op = op};
    return build_node(builder, node, pair, 2);
}

// The type that the whole list shares, if it has one that loses no digits.
static bool list_type(ExprList list, Type *out) {
    Type common = type_of(TYPE_UNKNOWN);
    for (uint32_t i = 0; i < list.count; i++) {
        Type type = list.items[i]->type;
        if (type.id == TYPE_UNKNOWN) continue;
        if (common.id != TYPE_UNKNOWN && type_is_nested(type)) TRY(type_equal(common, type));
        TRY(cast_common_type(common, type, &common));
    }
    for (uint32_t i = 0; i < list.count; i++)
        TRY(has_room(common, list.items[i]));
    *out = common.id == TYPE_VARCHAR ? type_of(TYPE_TEXT) : common;
    return type_is_comparable(common);
}

// Makes an EXPR_IN of an argument followed by constants, or leaves `*out` NULL if it cannot.
static bool build_constant_list(const ExprBuilder *builder, ExprList list, const Expr **out) {
    Type type;
    if (list.count < 3 || !list_type(list, &type)) return true;
    const Expr **args =
        arena_copy(builder->arena, list.items, list.count * sizeof(Expr *), builder->err);
    TRY(args);
    bool is_varchar = args[0]->type.id == TYPE_VARCHAR;
    for (uint32_t i = 0; i < list.count && type.system != SYSTEM_NAME; i++)
        TRY(placeholder_expect(builder, args[i], is_varchar ? args[0]->type : type));
    if (type_is_integer(type) && type_is_integer(args[0]->type)) type = args[0]->type;
    for (uint32_t i = 0; i < list.count; i++)
        TRY(adapt_literal(builder, &args[i], type));
    if (!list_type((ExprList){.items = args, .count = list.count}, &type)) return true;
    for (uint32_t i = 0; i < list.count; i++) {
        TRY(args[i] = build_order_key(builder, build_cast(builder, args[i], type, CAST_EXPLICIT)));
        if (i > 0 && args[i]->kind != EXPR_CONSTANT) return true;
    }
    Expr node = {.kind = EXPR_IN, .type = type_of(TYPE_BOOL)};
    *out = build_node(builder, node, args, list.count);
    return *out != NULL;
}

static bool build_in_terms(const ExprBuilder *builder, const Expr *arg, const Expr *const *items,
                           uint32_t count, ExprList *terms) {
    ExprList list = {0};
    TRY(ARRAY_PUSH(builder->arena, &list, arg, builder->err));
    for (uint32_t i = 0; i < count; i++)
        if (items[i]->kind == EXPR_CONSTANT)
            TRY(ARRAY_PUSH(builder->arena, &list, items[i], builder->err));
    const Expr *constants = NULL;
    TRY(build_constant_list(builder, list, &constants));
    if (constants) TRY(ARRAY_PUSH(builder->arena, terms, constants, builder->err));
    for (uint32_t i = 0; i < count; i++) {
        if (constants && items[i]->kind == EXPR_CONSTANT) continue;
        const Expr *equality = build_compare(builder, COMPARE_EQUAL, arg, items[i]);
        TRY(equality && ARRAY_PUSH(builder->arena, terms, equality, builder->err));
    }
    return true;
}

const Expr *build_in(const ExprBuilder *builder, const Expr *arg, const Expr *const *items,
                     uint32_t count) {
    ExprList terms = {0};
    if (!build_in_terms(builder, arg, items, count, &terms)) return NULL;
    return build_junction(builder, EXPR_OR, terms.items, terms.count);
}
