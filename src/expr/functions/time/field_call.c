#include "expr/functions/time/field_call.h"

#include "vector/date_field_names.h"

static TextCursor cursor_over(const String *string) {
    return (TextCursor){string_text(string), string_text(string) + string->length};
}

DateField constant_field(const Expr *name) {
    if (name->kind != EXPR_CONSTANT || name->value.is_null) return FIELD_UNKNOWN;
    return date_field_named(cursor_over(&name->value.as.string));
}

static FieldRows field_rows(const Call *call, size_t first, size_t count) {
    const Vector *source = &call->args[1];
    size_t source_offset = call_position(call, 1, first) * type_width(source->type);
    return (FieldRows){.call = call,
                       .field = date_field_named(cursor_over(&CALL_ARG(String, call, 0, first))),
                       .first = first,
                       .count = count,
                       .type = source->type.id,
                       .source = (const uint8_t *)source->values + source_offset,
                       .result = (uint8_t *)call->result->values +
                                 first * type_width(call->result->type)};
}

bool call_by_field(const Call *call, bool (*step)(const FieldRows *rows)) {
    size_t count = call_arg_is_constant(call, 0) ? call->rows : 1;
    if (call->result->validity)
        memset(call->result->values, 0, call->rows * type_width(call->result->type));
    for (size_t first = 0; first < call->rows; first += count) {
        if (count == 1 && call_is_null(call, first)) continue;
        FieldRows rows = field_rows(call, first, count);
        TRY(step(&rows));
    }
    return true;
}

bool refuse_field(const FieldRows *rows, TypeId type, bool is_known) {
    const Call *call = rows->call;
    for (size_t row = rows->first; row < rows->first + rows->count; row++) {
        if (call_is_null(call, row)) continue;
        TextCursor name = cursor_over(&CALL_ARG(String, call, 0, row));
        return FAIL(call->err,
                    is_known ? SQLSTATE_FEATURE_NOT_SUPPORTED : SQLSTATE_INVALID_PARAMETER_VALUE,
                    "unit \"%.*s\" not %s for type %s", QUOTED(name),
                    is_known ? "supported" : "recognized", type_id_name(type));
    }
    return true;
}
