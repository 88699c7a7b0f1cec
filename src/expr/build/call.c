// Builds a call: picks the row, puts the arguments in its order and casts them to its types.
#include <ctype.h>

#include "expr/build/overload.h"
#include "expr/parameters.h"

static const Expr *build_default(const ExprBuilder *builder, TextCursor text) {
    Type unknown = type_of(TYPE_UNKNOWN);
    if (cursor_is_word(text, "null")) return build_null(builder, unknown);
    return build_constant(builder, value_string(unknown, text.at, cursor_left(&text)));
}

static bool arrange_args(const ExprBuilder *builder, const Signature *signature,
                         const Expr *const *args, const char *const *names, uint32_t count,
                         ExprList *out) {
    *out = (ExprList){.count = MAX(count, signature->parameter_count)};
    TRY(out->items = arena_array(builder->arena, out->count, sizeof(Expr *), builder->err));
    for (uint32_t i = 0; i < count; i++)
        out->items[names && names[i] ? signature_find(signature, names[i]) : i] = args[i];
    for (uint32_t i = 0; i < out->count; i++)
        if (!out->items[i])
            TRY(out->items[i] = build_default(builder, signature_default(signature, i)));
    return true;
}

// The first argument with a type whose parameter is `id` and says no more, or NULL.
static const Expr *find_typed_arg(const Signature *signature, ExprList args, TypeId id) {
    for (uint32_t i = 0; i < args.count; i++) {
        ParameterType parameter = signature_parameter(signature, i);
        bool matches = parameter.id == id && parameter.element == TYPE_UNKNOWN;
        if (matches && args.items[i]->type.id != TYPE_UNKNOWN) return args.items[i];
    }
    return NULL;
}

// The type of a quoted literal or NULL that stands for an array, a record or a map.
static bool infer_open_type(const ExprBuilder *builder, const Signature *signature, ExprList args,
                            uint32_t arg, Type *out) {
    TypeId id = signature_parameter(signature, arg).id;
    const Expr *peer = find_typed_arg(signature, args, id);
    if (peer) {
        *out = peer->type;
        return true;
    }
    const Expr *element = find_typed_arg(signature, args, TYPE_UNKNOWN);
    if (id == TYPE_LIST && (element || expr_is_null_constant(args.items[arg])))
        return type_list(element ? element->type : type_of(TYPE_TEXT), builder->arena, out,
                         builder->err);
    error_set(builder->err, builder->position, SQLSTATE_DATATYPE_MISMATCH,
              "could not determine polymorphic type because input has type unknown");
    error_hint(builder->err, "Cast the literal, as in '{1,2}'::integer[].");
    return false;
}

// tarn takes a bigint where PostgreSQL takes an integer: for a count or a place within a text or an
// array, and for the fields of a date or a time.
static bool is_integer_in_postgres(const Signature *signature, ParameterType parameter) {
    if (parameter.id != TYPE_INT64) return false;
    Type first = type_of(signature_parameter(signature, 0).id);
    return type_is_text(first) || first.id == TYPE_BYTEA || first.id == TYPE_LIST ||
           (signature->parameter_count > 2 &&
            type_category(signature->result.id) == CATEGORY_DATETIME);
}

static const Expr *cast_arg(const ExprBuilder *builder, const Signature *signature, ExprList args,
                            uint32_t index) {
    const Expr *arg = args.items[index];
    ParameterType parameter = signature_parameter(signature, index);
    if (arg->placeholder && is_integer_in_postgres(signature, parameter) &&
        !placeholder_expect(builder, arg, type_of(TYPE_INT32)))
        return NULL;
    if (parameter.id == TYPE_NUMERIC) return build_numeric_cast(builder, arg);
    if (parameter.id == TYPE_UNKNOWN) return arg;
    if (parameter.id == arg->type.id && !parameter.element && !parameter.system) return arg;
    Type type;
    bool has_type = parameter_type_is_open(parameter)
                        ? infer_open_type(builder, signature, args, index, &type)
                        : parameter_type_resolve(parameter, builder->arena, &type, builder->err);
    if (!has_type) return NULL;
    if (arg->type.id == TYPE_UNKNOWN) return build_literal_like(builder, arg, type);
    if (!build_closed_type(builder, arg, &type)) return NULL;
    return build_cast(builder, arg, type, CAST_EXPLICIT);
}

static bool unify_any_args(const ExprBuilder *builder, const Function *function,
                           const Signature *signature, ExprList args, Type *out) {
    bool *picks = arena_array(builder->arena, args.count, sizeof *picks, builder->err);
    char *construct =
        arena_text(builder->arena, function->name, strlen(function->name), builder->err);
    TRY(picks && construct);
    for (char *at = construct; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    for (uint32_t i = 0; i < args.count; i++)
        picks[i] = signature_parameter(signature, i).id == TYPE_UNKNOWN;
    return build_common_type_at(builder, args.items, picks, args.count, construct, out);
}

static bool result_type(const ExprBuilder *builder, const Signature *signature, ExprList args,
                        Type *out) {
    ParameterType result = signature->result;
    if (result.id == TYPE_NUMERIC && args.count > 0) {
        *out = args.items[0]->type;
    } else if (result.id == TYPE_JSONB && args.count > 0 && type_is_variant(args.items[0]->type)) {
        *out = type_variant();
    } else if (parameter_type_is_open(result)) {
        const Expr *model = find_typed_arg(signature, args, result.id);
        *out = model ? model->type : type_of(result.id);
        out->system = SYSTEM_NONE; // What is made from an oidvector is an ordinary array.
    } else {
        TRY(parameter_type_resolve(result, builder->arena, out, builder->err));
    }
    return true;
}

static bool bind_args(const ExprBuilder *builder, const Function *function,
                      const Signature *signature, ExprList args, Type *result) {
    for (uint32_t i = 0; i < args.count; i++)
        TRY(args.items[i] = cast_arg(builder, signature, args, i));
    TRY(result_type(builder, signature, args, result));
    if (function->bind) return function->bind(builder, function, args.items, args.count, result);
    if (!strstr(function->signature, " any")) return true;
    Type common = *result;
    TRY(unify_any_args(builder, function, signature, args, &common));
    if (signature->result.id == TYPE_UNKNOWN) *result = common;
    return true;
}

// Arithmetic on a numeric whose scale is a guess shows only the zeros that its operands call for.
static Type keep_guessed_scale(const char *name, const Expr *const *args, Type result) {
    if (!cast_guessed_scale(args[0]->type) && !cast_guessed_scale(args[1]->type)) return result;
    unsigned left = type_shown_scale(args[0]->type);
    unsigned right = type_shown_scale(args[1]->type);
    if (strcmp(name, "*") == 0) return type_with_shown_scale(result, left + right);
    bool adds = strcmp(name, "+") == 0 || strcmp(name, "-") == 0;
    return adds ? type_with_shown_scale(result, MAX(left, right)) : result;
}

const Expr *build_named_call(const ExprBuilder *builder, const char *name, const Expr *const *args,
                             const char *const *names, uint32_t count) {
    Expr node = {.kind = EXPR_CALL};
    Signature signature;
    if (!overload_resolve(builder, name, args, names, count, &node.function, &signature))
        return NULL;
    ExprList bound;
    if (!arrange_args(builder, &signature, args, names, count, &bound) ||
        !bind_args(builder, node.function, &signature, bound, &node.type))
        return NULL;
    if (node.type.id == TYPE_NUMERIC && count == 2)
        node.type = keep_guessed_scale(name, args, node.type);
    return build_node(builder, node, bound.items, bound.count);
}

// A file's integers are often bigint. An overload for them would make date + smallint ambiguous.
static bool is_bigint_of_days(const char *name, const Expr *const *pair, uint32_t at) {
    if (pair[at]->type.id != TYPE_INT64 || pair[1 - at]->type.id != TYPE_DATE) return false;
    return strcmp(name, "+") == 0 ||
           (at == 1 && (strcmp(name, "-") == 0 || strcmp(name, "date_add") == 0));
}

const Expr *build_call(const ExprBuilder *builder, const char *name, const Expr *const *args,
                       uint32_t count) {
    for (uint32_t days = 0; count == 2 && days < 2; days++) {
        if (!is_bigint_of_days(name, args, days)) continue;
        const Expr *pair[] = {args[0], args[1]};
        pair[days] = build_cast(builder, args[days], type_of(TYPE_INT32), CAST_ASSIGNMENT);
        return pair[days] ? build_named_call(builder, name, pair, NULL, count) : NULL;
    }
    return build_named_call(builder, name, args, NULL, count);
}
