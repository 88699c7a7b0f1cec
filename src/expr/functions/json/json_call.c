#include "expr/functions/json/json_call.h"

#include "expr/build/overload.h"
#include "expr/functions/hooks.h"
#include "vector/json/json.h"

bool json_path_index(TextCursor step, int64_t *out) {
    cursor_skip_spaces(&step);
    bool negative = cursor_take_minus(&step);
    Int128 magnitude;
    if (cursor_take_number(&step, &magnitude) == 0 || !cursor_done(&step)) return false;
    if (magnitude > (int64_t)INT32_MAX + negative) return false;
    *out = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}

bool json_part_as(const Call *call, TypeId type, TextCursor part, String *out, bool *is_null) {
    *is_null = type == TYPE_TEXT && json_kind(part) == JSON_NULL;
    if (type == TYPE_TEXT && json_kind(part) == JSON_STRING)
        TRY(json_unquote(part, call->scratch, &part, call->err));
    *out = cursor_string(part);
    return true;
}

bool call_put_json(const Call *call, size_t row, const TextCursor *part) {
    String *result = &CALL_RESULT(String, call, row);
    bool is_null = true;
    if (part) TRY(json_part_as(call, call->result->type.id, *part, result, &is_null));
    return !is_null || call_put(call, row, NULL);
}

bool call_put_written(const Call *call, size_t row, const Buffer *text) {
    String *result = &CALL_RESULT(String, call, row);
    TRY(buffer_check(text, call->err) && json_check_length(text->length, call->err));
    if (call->result->type.id == TYPE_JSONB)
        return jsonb_parse(text->data, text->length, call->scratch, result, call->err);
    *result = string_make(text->data, text->length);
    return string_keep(result, call->scratch, call->err);
}

bool call_each_json(const Call *call, JsonStep *step) {
    Buffer text = buffer_new(call->scratch);
    for (size_t row = 0; row < call->rows; row++) {
        text.length = 0;
        if (!call_is_null(call, row)) TRY(step(call, row, &text));
        TRY(call_is_null(call, row) ? call_put(call, row, NULL)
                                    : call_put_written(call, row, &text));
    }
    return true;
}

bool json_bind_document(BIND_PARAMETERS) {
    Type type = args[0]->type;
    if (type.id == TYPE_JSON || type.id == TYPE_JSONB) return true;
    if (type.id != TYPE_UNKNOWN && !type_is_text(type)) {
        overload_error(builder, function->name, args, count, false);
        return false;
    }
    args[0] = build_cast(builder, args[0], type_of(TYPE_JSON), CAST_EXPLICIT);
    return args[0] != NULL;
}
