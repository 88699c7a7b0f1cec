#include "expr/parameters.h"

#include "expr/build/decimal_literal.h"
#include "expr/cast/reg_cast.h"
#include "vector/number/numeric.h"
#include "vector/text/nested_text.h"
#include "vector/text/text_format.h"

static Parameters *parameters_of(const ExprBuilder *builder) {
    return builder->session ? builder->session->parameters : NULL;
}

bool parameter_type_for(Type type, Arena *arena, Type *out, Error *err) {
    if (type.id == TYPE_LIST && !type.system) {
        Type leaf;
        return parameter_type_for(type_leaf(type), arena, &leaf, err) &&
               type_lists(leaf, type_list_depth(type), arena, out, err);
    }
    if (type.system || type_is_nested(type) || type_is_variant(type))
        *out = type;
    else
        *out = type_of(type.id == TYPE_UNKNOWN ? TYPE_TEXT : type_for_postgres(type).id);
    return true;
}

// ---- Placeholders

static const Expr *build_null_like(const ExprBuilder *builder, Type type) {
    const Expr *null = build_null(builder, type_of(TYPE_UNKNOWN));
    return null && type.id != TYPE_UNKNOWN ? build_literal_like(builder, null, type) : null;
}

const Expr *build_placeholder_as(const ExprBuilder *builder, const Expr *placeholder, Type type) {
    Expr node = *placeholder;
    node.type = type;
    node.value = value_null(type);
    return expr_new(node, builder->arena, builder->err);
}

static uint32_t find_untyped_use(const ParameterSlot *slot, int32_t position) {
    uint32_t use = 0;
    while (use < slot->untyped_uses.count && slot->untyped_uses.items[use] != position)
        use++;
    return use;
}

static const Expr *build_placeholder(const ExprBuilder *builder, uint32_t number) {
    Parameters *parameters = parameters_of(builder);
    ParameterSlot *slot = &parameters->slots[number - 1];
    parameters->has_placeholder = true;
    bool is_new_use = slot->type.id == TYPE_UNKNOWN &&
                      find_untyped_use(slot, builder->position) == slot->untyped_uses.count;
    if (is_new_use &&
        !ARRAY_PUSH(builder->arena, &slot->untyped_uses, builder->position, builder->err))
        return NULL;
    const Expr *null = build_null_like(builder, slot->type);
    if (!null) return NULL;
    Expr node = *null;
    node.placeholder = number;
    return expr_new(node, builder->arena, builder->err);
}

const Expr *build_parameter(const ExprBuilder *builder, uint32_t number) {
    const Parameters *parameters = parameters_of(builder);
    if (!parameters || number == 0 || number > parameters->count) {
        error_set(builder->err, builder->position, SQLSTATE_UNDEFINED_PARAMETER,
                  "there is no parameter $%u", number);
        return NULL;
    }
    if (parameters->slots) return build_placeholder(builder, number);
    const Value *value = &parameters->values[number - 1];
    if (value->is_null) return build_null_like(builder, value->type);
    return build_identified(builder, build_constant(builder, *value), UNKNOWN_FAILS);
}

bool placeholder_expect(const ExprBuilder *builder, const Expr *expr, Type type) {
    if (!expr->placeholder || expr->type.id != TYPE_UNKNOWN) return true;
    ParameterSlot *slot = &parameters_of(builder)->slots[expr->placeholder - 1];
    uint32_t use = find_untyped_use(slot, expr->position);
    // BETWEEN and IN cast one use several times.
    if (use == slot->untyped_uses.count) return true;
    slot->untyped_uses.items[use] = slot->untyped_uses.items[--slot->untyped_uses.count];

    TRY(parameter_type_for(type, builder->arena, &type, builder->err));
    if (slot->type.id == TYPE_UNKNOWN) slot->type = type;
    if (type_equal(slot->type, type)) return true;
    return FAIL_AT(builder->err, expr->position, SQLSTATE_AMBIGUOUS_PARAMETER,
                   "inconsistent types deduced for parameter $%u: %s versus %s", expr->placeholder,
                   type_label(slot->type).text, type_label(type).text);
}

const Expr *build_placeholder_cast(const ExprBuilder *builder, const Expr *placeholder, Type type) {
    if (!placeholder_expect(builder, placeholder, type)) return NULL;
    return build_placeholder_as(builder, placeholder, type);
}

static bool is_placeholder(const Expr *node) {
    return node->placeholder != 0;
}

bool expr_has_placeholder(const Expr *expr) {
    return expr_any_node(expr, is_placeholder);
}

bool parameters_fail_without_value(Parameters *parameters, int32_t position, Error *err) {
    parameters->lacks_value = true;
    return FAIL_AT(err, position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "the statement's columns depend on the value of a parameter");
}

bool check_has_value(const ExprBuilder *builder, const Expr *expr) {
    return !expr_has_placeholder(expr) ||
           parameters_fail_without_value(parameters_of(builder), expr->position, builder->err);
}

bool parameters_check_typed(const Parameters *parameters, Error *err) {
    for (uint32_t i = 0; i < parameters->count; i++) {
        const ParameterSlot *slot = &parameters->slots[i];
        if (slot->type.id == TYPE_UNKNOWN)
            error_set(err, 0, SQLSTATE_INDETERMINATE_DATATYPE,
                      "could not determine data type of parameter $%u", i + 1);
        else if (slot->untyped_uses.count > 0)
            error_set(err, slot->untyped_uses.items[0], SQLSTATE_AMBIGUOUS_PARAMETER,
                      "could not determine data type of parameter $%u", i + 1);
        else
            continue;
        error_hint(err, "Cast the parameter, as in $%u::text.", i + 1);
        return false;
    }
    return true;
}

// ---- Values

bool parameters_copy(const Parameters *parameters, Arena *arena, Parameters **out, Error *err) {
    *out = NULL;
    if (!parameters || parameters->count == 0) return true;
    Value *values = arena_copy(arena, parameters->values, parameters->count * sizeof(Value), err);
    TRY(values && (*out = arena_alloc(arena, sizeof **out, err)));
    **out = (Parameters){.count = parameters->count, .values = values};
    for (Value *value = values; value < values + parameters->count; value++) {
        TRY(type_keep(&value->type, arena, err));
        if (!value->is_null && type_storage(value->type) == STORAGE_STRING)
            TRY(string_keep(&value->as.string, arena, err));
    }
    return true;
}

// A numeric with more digits than fit keeps as much of its fraction as it can.
static const Expr *read_long_numeric(const ExprBuilder *builder, const Expr *literal) {
    const Expr *whole =
        build_cast(builder, literal, type_numeric(NUMERIC_MAX_DIGITS, 0), CAST_EXPLICIT);
    if (!whole) return NULL;
    unsigned scale = NUMERIC_MAX_DIGITS - numeric_digits(value_as_integer(&whole->value));
    return build_cast(builder, literal, type_numeric(NUMERIC_MAX_DIGITS, scale), CAST_EXPLICIT);
}

bool parameter_read(const ExprBuilder *builder, Type type, const char *text, size_t length,
                    Value *out) {
    TextCursor trimmed = cursor_trim((TextCursor){text, text + length});
    if (type.id == TYPE_NUMERIC && decimal_literal_read(trimmed, out)) return true;
    uint32_t depth = type.id == TYPE_LIST && !type.system ? array_text_dimensions(trimmed) : 0;
    if (depth > 0 && !cursor_is_word(trimmed, "{}"))
        TRY(type_lists(type_leaf(type), depth, builder->arena, &type, builder->err));

    // The object that a regclass or its like names is looked up when the statement is bound.
    if (type_leaf(type).id == TYPE_OPAQUE) {
        *out = (Value){.type = type};
        return text_parse(type, text, length, session_style(builder->session), builder->arena,
                          &out->as, builder->err);
    }

    const Expr *literal =
        build_constant(builder, value_string(type_of(TYPE_UNKNOWN), text, length));
    TRY(literal);
    const Expr *value = type.id == TYPE_NUMERIC ? read_long_numeric(builder, literal)
                                                : build_literal_like(builder, literal, type);
    TRY(value);
    *out = value->value;
    return true;
}
