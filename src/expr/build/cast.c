// Builds constants and casts.
#include "expr/build/build.h"
#include "expr/build/decimal_literal.h"
#include "expr/cast/functions.h"
#include "expr/cast/reg_cast.h"
#include "expr/parameters.h"
#include "vector/text/datetime_text.h"
#include "vector/text/text_format.h"

const Expr *build_constant(const ExprBuilder *builder, Value value) {
    bool is_string = !value.is_null && type_storage(value.type) == STORAGE_STRING;
    if (is_string && !string_keep(&value.as.string, builder->arena, builder->err)) return NULL;
    Expr node = {
        .kind = EXPR_CONSTANT, .position = builder->position, .type = value.type, .value = value};
    return expr_new(node, builder->arena, builder->err);
}

const Expr *build_null(const ExprBuilder *builder, Type type) {
    return build_constant(builder, value_null(type));
}

const Expr *build_text(const ExprBuilder *builder, const char *text) {
    return build_constant(builder, value_string(type_of(TYPE_TEXT), text, strlen(text)));
}

// Only a literal can name a time by "now" or "today", since only the session knows when that is.
static bool read_literal(const ExprBuilder *builder, TextCursor text, Value *value) {
    const ExprSession *session = builder->session;
    TypeId id = value->type.id;
    if (!session || type_category(id) != CATEGORY_DATETIME)
        return text_parse(value->type, text.at, cursor_left(&text), session_style(session),
                          builder->arena, &value->as, builder->err);
    int64_t time;
    TRY(datetime_parse_at(id, text, &session->style, &session->transaction_start, &time,
                          builder->err));
    *value = value_integer(value->type, time);
    return true;
}

static const Expr *parse_literal(const ExprBuilder *builder, const char *text, size_t length,
                                 Type type) {
    Value value = {.type = type, .as.i128 = 0};
    if (read_literal(builder, (TextCursor){text, text + length}, &value))
        return build_identified(builder, build_constant(builder, value), UNKNOWN_FAILS);
    builder->err->position = builder->position;
    return NULL;
}

const Expr *build_number(const ExprBuilder *builder, const char *text) {
    Value value;
    if (!decimal_literal_read((TextCursor){text, text + strlen(text)}, &value))
        return parse_literal(builder, text, strlen(text), type_of(TYPE_FLOAT64));
    Int128 number = value_as_integer(&value);
    if (!strpbrk(text, ".eE") && number == (int64_t)number)
        value = value_integer(type_of(number == (int32_t)number ? TYPE_INT32 : TYPE_INT64), number);
    return build_constant(builder, value);
}

static ExprBuilder builder_at(const ExprBuilder *builder, const Expr *expr) {
    ExprBuilder moved = *builder;
    moved.position = expr_position_or(expr, builder->position);
    return moved;
}

// False if the cast fails. Its error is then left for a row that reaches it.
static bool convert_constant(const ExprBuilder *builder, const Value *value, Type type,
                             Value *out) {
    Vector vector = vector_constant(value);
    vector.encoding = ENCODING_FLAT;
    Vector converted;
    Error ignored;
    TRY(cast_vector(&vector, type, session_style(builder->session), builder->arena, &converted,
                    &ignored));
    *out = vector_get(&converted, 0);
    return true;
}

// Such a cast does nothing, and would hide a column from the scan that could filter it.
static bool is_text_as_varchar(const Expr *expr) {
    return expr->kind == EXPR_CAST && type_equal(expr->type, type_of(TYPE_VARCHAR)) &&
           expr->args[0]->type.id == TYPE_TEXT;
}

const Expr *build_cast(const ExprBuilder *builder, const Expr *arg, Type type,
                       CastContext context) {
    if (type.id == TYPE_TEXT && is_text_as_varchar(arg)) arg = arg->args[0];
    bool shows_alike = type_shown_scale(arg->type) == type_shown_scale(type);
    if (type_equal(arg->type, type) && (shows_alike || arg->kind != EXPR_CONSTANT)) return arg;
    bool is_literal = arg->type.id == TYPE_UNKNOWN;
    if (!is_literal && cast_context(arg->type, type) > MIN(context, CAST_EXPLICIT)) {
        TypeName (*spell)(Type) = arg->type.id == type.id ? type_name : type_label;
        error_set(builder->err, builder->position, SQLSTATE_CANNOT_COERCE,
                  "cannot cast type %s to %s", spell(arg->type).text, spell(type).text);
        return NULL;
    }
    if (arg->placeholder) return build_placeholder_cast(builder, arg, type);
    if (arg->kind == EXPR_CONSTANT) {
        ExprBuilder at_arg = builder_at(builder, arg);
        const String *text = &arg->value.as.string;
        if (arg->value.is_null) return build_null(&at_arg, type);
        if (is_literal) return parse_literal(&at_arg, string_text(text), text->length, type);
        Value value;
        if (convert_constant(builder, &arg->value, type, &value))
            return build_identified(&at_arg, build_constant(&at_arg, value), UNKNOWN_FAILS);
    }
    const Expr *cast = cast_reads_json(arg->type, type)
                           ? build_json_cast(builder, arg, type)
                           : build_node(builder, (Expr){.kind = EXPR_CAST, .type = type}, &arg, 1);
    return build_identified(builder, cast, UNKNOWN_FAILS);
}

const Expr *build_condition(const ExprBuilder *builder, const Expr *arg, const char *construct) {
    if (arg->type.id == TYPE_BOOL || arg->type.id == TYPE_UNKNOWN)
        return build_cast(builder, arg, type_of(TYPE_BOOL), CAST_IMPLICIT);
    error_set(builder->err, builder_at(builder, arg).position, SQLSTATE_DATATYPE_MISMATCH,
              "argument of %s must be type boolean, not type %s", construct,
              type_label(arg->type).text);
    return NULL;
}
