// Builds constants and casts, and finds common types.
#include <ctype.h>

#include "expr/build.h"
#include "vector/numeric.h"
#include "vector/text_format.h"

// Exponents beyond this are far outside every numeric.
enum { MAX_EXPONENT = 1000 };

const Expr *build_constant(const ExprBuilder *builder, Value value) {
    bool is_string = !value.is_null && type_storage(value.type) == STORAGE_STRING;
    if (is_string && !string_keep(&value.as.string, builder->arena, builder->err)) return NULL;
    Expr node = {
        .kind = EXPR_CONSTANT, .position = builder->position, .type = value.type, .value = value};
    return expr_new(node, builder->arena, builder->err);
}

static bool read_exponent(const char *at, const char *end, int64_t *out) {
    bool is_negative = at < end && *at == '-';
    if (at < end && (*at == '-' || *at == '+')) at++;
    if (at == end) return false;
    int64_t exponent = 0;
    for (; at < end; at++) {
        if (!isdigit((unsigned char)*at) || exponent > MAX_EXPONENT) return false;
        exponent = exponent * 10 + (*at - '0');
    }
    *out = is_negative ? -exponent : exponent;
    return true;
}

static bool append_digit(Int128 *number, int digit) {
    if (*number >= power_of_ten(NUMERIC_MAX_DIGITS - 1)) return false;
    *number = *number * 10 + digit;
    return true;
}

// Reads a decimal number as the smallest numeric that keeps its digits. False if there is none.
static bool read_decimal(const char *at, const char *end, Value *out) {
    bool is_negative = at < end && *at == '-';
    if (at < end && (*at == '-' || *at == '+')) at++;
    Int128 number = 0;
    int64_t scale = 0;
    bool has_point = false;
    bool has_digit = false;
    for (; at < end && *at != 'e' && *at != 'E'; at++) {
        if (*at == '.' && !has_point) {
            has_point = true;
            continue;
        }
        if (!isdigit((unsigned char)*at) || !append_digit(&number, *at - '0')) return false;
        has_digit = true;
        scale += has_point;
    }
    int64_t exponent = 0;
    if (!has_digit || (at < end && !read_exponent(at + 1, end, &exponent))) return false;
    for (scale -= exponent; scale < 0; scale++)
        TRY(append_digit(&number, 0));
    if (scale > NUMERIC_MAX_DIGITS) return false;
    Type type = type_numeric(MAX(numeric_digits(number), (unsigned)scale), (unsigned)scale);
    *out = value_integer(type, is_negative ? -number : number);
    return true;
}

static const Expr *parse_literal(const ExprBuilder *builder, const char *text, size_t length,
                                 Type type) {
    Value value = {.type = type, .as.i128 = 0};
    if (text_parse(type, text, length, session_zone(builder->session), builder->arena, &value.as,
                   builder->err))
        return build_constant(builder, value);
    builder->err->position = builder->position;
    return NULL;
}

const Expr *build_number(const ExprBuilder *builder, const char *text) {
    Value value;
    if (!read_decimal(text, text + strlen(text), &value))
        return parse_literal(builder, text, strlen(text), type_of(TYPE_FLOAT64));
    Int128 number = value_as_integer(&value);
    if (!strpbrk(text, ".eE") && number == (int64_t)number)
        value = value_integer(type_of(number == (int32_t)number ? TYPE_INT32 : TYPE_INT64), number);
    return build_constant(builder, value);
}

static ExprBuilder builder_at(const ExprBuilder *builder, const Expr *expr) {
    ExprBuilder moved = *builder;
    if (expr->position > 0) moved.position = expr->position;
    return moved;
}

// False if the cast fails. Its error is then left for a row that reaches it.
static bool convert_constant(const ExprBuilder *builder, const Value *value, Type type,
                             Value *out) {
    Vector vector = vector_constant(value);
    vector.encoding = ENCODING_FLAT;
    Vector converted;
    Error ignored;
    TRY(cast_vector(&vector, type, session_zone(builder->session), builder->arena, &converted,
                    &ignored));
    *out = vector_get(&converted, 0);
    return true;
}

const Expr *build_cast(const ExprBuilder *builder, const Expr *arg, Type type,
                       CastContext context) {
    if (type_equal(arg->type, type)) return arg;
    bool is_literal = arg->type.id == TYPE_UNKNOWN;
    if (!is_literal && cast_context(arg->type, type) > MIN(context, CAST_EXPLICIT)) {
        error_set(builder->err, builder->position, SQLSTATE_CANNOT_COERCE,
                  "cannot cast type %s to %s", type_id_name(arg->type.id), type_id_name(type.id));
        return NULL;
    }
    if (arg->kind == EXPR_CONSTANT) {
        ExprBuilder at_arg = builder_at(builder, arg);
        const String *text = &arg->value.as.string;
        if (arg->value.is_null) return build_constant(&at_arg, value_null(type));
        if (is_literal) return parse_literal(&at_arg, string_text(text), text->length, type);
        Value value;
        if (convert_constant(builder, &arg->value, type, &value))
            return build_constant(&at_arg, value);
    }
    return build_node(builder, (Expr){.kind = EXPR_CAST, .type = type}, &arg, 1);
}

static bool read_quoted_decimal(const String *string, Value *out) {
    const char *at = string_text(string);
    const char *end = at + string->length;
    while (at < end && isspace((unsigned char)*at))
        at++;
    while (at < end && isspace((unsigned char)end[-1]))
        end--;
    return read_decimal(at, end, out);
}

// A constant takes only the digits that it needs, which keeps results in 64 bits more often.
const Expr *build_numeric_cast(const ExprBuilder *builder, const Expr *arg) {
    if (arg->type.id == TYPE_NUMERIC) return arg;
    Type type = cast_numeric_type(arg->type.id == TYPE_UNKNOWN ? type_of(TYPE_TEXT) : arg->type);
    if (arg->kind == EXPR_CONSTANT) {
        Value value;
        if (arg->value.is_null)
            type = type_numeric(1, 0);
        else if (type_is_integer(arg->type))
            type = type_numeric(numeric_digits(value_as_integer(&arg->value)), 0);
        else if (arg->type.id == TYPE_UNKNOWN && read_quoted_decimal(&arg->value.as.string, &value))
            type = value.type;
    }
    return build_cast(builder, arg, type, CAST_EXPLICIT);
}

const Expr *build_condition(const ExprBuilder *builder, const Expr *arg, const char *construct) {
    if (arg->type.id == TYPE_BOOL || arg->type.id == TYPE_UNKNOWN)
        return build_cast(builder, arg, type_of(TYPE_BOOL), CAST_IMPLICIT);
    error_set(builder->err, builder_at(builder, arg).position, SQLSTATE_DATATYPE_MISMATCH,
              "argument of %s must be type boolean, not type %s", construct,
              type_id_name(arg->type.id));
    return NULL;
}

static bool find_common_type(const ExprBuilder *builder, const Expr *const *exprs, uint32_t count,
                             const char *construct, Type *out) {
    Type common = type_of(TYPE_UNKNOWN);
    for (uint32_t i = 0; i < count; i++) {
        Type type = exprs[i]->type;
        if (type.id == TYPE_UNKNOWN) continue;
        if (common.id != TYPE_UNKNOWN && !cast_common_type(common, exprs[i]->type, &type))
            return FAIL_AT(builder->err, builder_at(builder, exprs[i]).position,
                           SQLSTATE_DATATYPE_MISMATCH, "%s types %s and %s cannot be matched",
                           construct, type_id_name(common.id), type_id_name(exprs[i]->type.id));
        common = type;
    }
    *out = common.id == TYPE_UNKNOWN ? type_of(TYPE_TEXT) : common;
    return true;
}

bool build_common_type(const ExprBuilder *builder, const Expr **exprs, uint32_t count,
                       const char *construct) {
    Type common;
    TRY(find_common_type(builder, exprs, count, construct, &common));
    if (common.id == TYPE_NUMERIC) { // Constants bring their own digits.
        for (uint32_t i = 0; i < count; i++)
            if (exprs[i]->kind == EXPR_CONSTANT)
                TRY(exprs[i] = build_numeric_cast(builder, exprs[i]));
        TRY(find_common_type(builder, exprs, count, construct, &common));
    }
    for (uint32_t i = 0; i < count; i++)
        TRY(exprs[i] = build_cast(builder, exprs[i], common, CAST_EXPLICIT));
    return true;
}
