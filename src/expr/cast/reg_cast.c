#include "expr/cast/reg_cast.h"

#include "expr/session/catalog_view.h"
#include "expr/simplify/simplify.h"
#include "vector/packed.h"

static bool holds_reg(Type type) {
    for (uint32_t i = 0; i < type.child_count; i++)
        if (holds_reg(type.children[i].type)) return true;
    return type_is_reg(type);
}

static bool means_unknown(const Error *err) {
    return error_is(err, SQLSTATE_UNDEFINED_TABLE) || error_is(err, SQLSTATE_UNDEFINED_OBJECT) ||
           error_is(err, SQLSTATE_UNDEFINED_FUNCTION) ||
           error_is(err, SQLSTATE_AMBIGUOUS_FUNCTION) ||
           error_is(err, SQLSTATE_INVALID_SCHEMA_NAME);
}

static bool identify_value(const Call *call, Vector *regs, uint32_t position) {
    const CatalogView *view = call_catalog(call);
    String *value = (String *)regs->values + position;
    Reg reg = reg_unpack(value);
    if ((reg.oid != 0) != cursor_done(&reg.name)) return true; // It has both parts, or is "-".
    Error err;
    if (view->identify(view->context, regs->type.system, &reg, call->scratch, &err))
        return reg_pack(reg, call->scratch, value, call->err);
    if (call_variant(call) == UNKNOWN_FAILS || !means_unknown(&err)) {
        *call->err = err;
        call->err->position = call->expr->position;
        return false;
    }
    *value = string_make("", 0);
    TRY(vector_add_validity(regs, call->scratch, call->err));
    bitmap_clear(regs->validity, position);
    return true;
}

static bool identify_all(const Call *call, Vector *vector);

static bool identify_elements(const Call *call, Vector *lists) {
    uint32_t *offsets;
    Vector elements;
    return packed_lists_unpack(lists, call->scratch, &offsets, &elements, call->err) &&
           identify_all(call, &elements) &&
           packed_lists_pack(&elements, offsets, lists->value_count, call->scratch, lists->values,
                             call->err);
}

static bool identify_fields(const Call *call, Vector *records) {
    Type type = records->type;
    Vector *fields = arena_array(call->scratch, type.child_count, sizeof *fields, call->err);
    TRY(fields);
    for (uint32_t i = 0; i < type.child_count; i++)
        TRY(packed_structs_unpack(records, i, call->scratch, &fields[i], call->err) &&
            identify_all(call, &fields[i]));
    return packed_structs_pack(type, fields, records->value_count, call->scratch, records->values,
                               call->err);
}

// Gives a flat vector values and a bitmap of its own, and completes those.
static bool identify_all(const Call *call, Vector *vector) {
    uint32_t count = vector->value_count;
    if (!holds_reg(vector->type) || count == 0) return true;
    vector->dictionary_id = 0;
    TRY(vector->values =
            arena_copy(call->scratch, vector->values, count * sizeof(String), call->err));
    if (vector->validity)
        TRY(vector->validity = arena_copy(call->scratch, vector->validity,
                                          bitmap_words(count) * sizeof(uint64_t), call->err));
    if (vector->type.id == TYPE_STRUCT) return identify_fields(call, vector);
    if (type_is_nested(vector->type)) return identify_elements(call, vector);
    for (uint32_t i = 0; i < count; i++)
        if (validity_get(vector->validity, i)) TRY(identify_value(call, vector, i));
    return true;
}

static bool identify(const Call *call) {
    Vector values = call_flat_arg(call, 0);
    TRY(identify_all(call, &values));
    memcpy(call->result->values, values.values, call->rows * sizeof(String));
    for (size_t row = 0; row < call->rows; row++)
        if (!validity_get(values.validity, row)) TRY(call_set_null(call, row));
    return true;
}

static bool expect_kinds(const ExprBuilder *builder, Type type) {
    for (uint32_t i = 0; i < type.child_count; i++)
        TRY(expect_kinds(builder, type.children[i].type));
    return !type_is_reg(type) || catalog_expect(builder, type.system);
}

const Expr *build_identified(const ExprBuilder *builder, const Expr *arg, IfUnknown if_unknown) {
    static const Function functions[] = {
        {.name = "identify",
         .signature = "(x any) -> any",
         .kernel = identify,
         .flags = FUNCTION_CAN_FAIL,
         .variant = UNKNOWN_FAILS},
        {.name = "try_identify",
         .signature = "(x any) -> any",
         .kernel = identify,
         .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL,
         .variant = UNKNOWN_GIVES_NULL},
    };
    if (!arg || !holds_reg(arg->type) || expr_is_null_constant(arg)) return arg;
    if (!expect_kinds(builder, arg->type)) return NULL;
    const Expr *call = build_bound_call(builder, &functions[if_unknown], arg->type, &arg, 1);
    if (!call || arg->kind != EXPR_CONSTANT) return call;
    Value value;
    if (!expr_evaluate_constant(call, builder->arena, &value, builder->err)) return NULL;
    return build_constant(builder, value);
}
