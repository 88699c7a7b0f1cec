// Functions that measure text and bytea, or build them from parts.
#include "expr/functions/text/string.h"

#include "base/cancel_watch.h"
#include "base/long_bytes.h"
#include "expr/failures.h"
#include "expr/functions/hooks.h"
#include "expr/functions/text/characters.h"
#include "expr/functions/text_result.h"
#include "expr/hidden_functions.h"
#include "kernel/text.h"
#include "vector/text/text_format.h"

static bool concatenate_row(const Call *call, size_t row) {
    const String *a = &CALL_ARG(String, call, 0, row);
    const String *b = &CALL_ARG(String, call, 1, row);
    size_t length = (size_t)a->length + b->length;
    char inline_room[STRING_INLINE_BYTES];
    char *text = text_room(call, length, inline_room);
    TRY(text);
    memcpy(text, string_text(a), a->length);
    memcpy(text + a->length, string_text(b), b->length);
    CALL_RESULT(String, call, row) = string_make(text, length);
    return true;
}
ROW_KERNEL(concatenate)

bool bind_as_text(BIND_PARAMETERS) {
    for (uint32_t i = 0; i < count; i++)
        TRY(args[i] = build_cast(builder, args[i], *result, CAST_EXPLICIT));
    return true;
}

static bool concat_row(const Call *call, size_t row) {
    size_t length = 0;
    for (size_t arg = 0; arg < call->arg_count; arg++)
        if (!call_arg_is_null(call, arg, row)) length += CALL_ARG(String, call, arg, row).length;
    char inline_room[STRING_INLINE_BYTES];
    char *text = text_room(call, length, inline_room);
    TRY(text);
    for (size_t arg = 0, at = 0; arg < call->arg_count; arg++) {
        if (call_arg_is_null(call, arg, row)) continue;
        const String *part = &CALL_ARG(String, call, arg, row);
        memcpy(text + at, string_text(part), part->length);
        at += part->length;
    }
    CALL_RESULT(String, call, row) = string_make(text, length);
    return true;
}
ROW_KERNEL(concat)

static bool output_row(const Call *call, size_t row, Buffer *out) {
    Value value = vector_get(&call->args[0], (uint32_t)row);
    text_format(value.type, &value.as, call_style(call), out);
    return true;
}
WRITING_KERNEL(output)

const Function output_function = {
    .name = "output", .signature = "(x any) -> text", .kernel = output};

// Only a boolean, which is one letter, and a char, which keeps its padding, differ from their
// casts.
bool bind_as_output(BIND_PARAMETERS) {
    for (uint32_t i = 0; i < count; i++)
        if (args[i]->type.id == TYPE_BOOL || args[i]->type.id == TYPE_CHAR)
            TRY(args[i] = build_bound_call(builder, &output_function, *result, &args[i], 1));
    return bind_as_text(builder, function, args, count, result);
}

static bool concat_separated_row(const Call *call, size_t row, Buffer *out) {
    if (call_arg_is_null(call, 0, row)) return call_set_null(call, row);
    bool is_first = true;
    for (size_t arg = 1; arg < call->arg_count; arg++) {
        if (call_arg_is_null(call, arg, row)) continue;
        if (!is_first) append_string(out, &CALL_ARG(String, call, 0, row));
        append_string(out, &CALL_ARG(String, call, arg, row));
        is_first = false;
    }
    return true;
}
WRITING_KERNEL(concat_separated)

static bool repeat_row(const Call *call, size_t row) {
    const String *string = &CALL_ARG(String, call, 0, row);
    UInt128 wanted = (UInt128)MAX(CALL_ARG(int64_t, call, 1, row), 0) * string->length;
    char inline_room[STRING_INLINE_BYTES];
    char *text = text_room(call, wanted, inline_room);
    TRY(text);
    size_t length = (size_t)wanted;
    memcpy(text, string_text(string), MIN(length, string->length));
    for (size_t filled = string->length; filled < length; filled *= 2)
        TRY(long_bytes_copy(text + filled, text, MIN(filled, length - filled), call->err));
    CALL_RESULT(String, call, row) = string_make(text, length);
    return true;
}
ROW_KERNEL(repeat)

// Gives the length of `string` with each `from` replaced, and writes it if there is `out`.
static bool replace_all(const String *string, const String *from, const String *to, char *out,
                        size_t *out_length, Error *err) {
    const char *at = string_text(string);
    const char *end = at + string->length;
    size_t length = 0;
    for (size_t matches = 0;; matches++) {
        TRY(cancel_check_at(matches, err));
        const char *found =
            text_kernels()->find(at, (size_t)(end - at), string_text(from), from->length);
        size_t kept = (size_t)((found ? found : end) - at);
        if (out) memcpy(out + length, at, kept);
        length += kept;
        if (!found) break;
        if (out) memcpy(out + length, string_text(to), to->length);
        length += to->length;
        at = found + from->length;
    }
    *out_length = length;
    return true;
}

static bool replace_row(const Call *call, size_t row) {
    const String *string = &CALL_ARG(String, call, 0, row);
    const String *from = &CALL_ARG(String, call, 1, row);
    const String *to = &CALL_ARG(String, call, 2, row);
    if (from->length == 0 || !text_kernels()->find(string_text(string), string->length,
                                                   string_text(from), from->length)) {
        CALL_RESULT(String, call, row) = *string;
        return true;
    }
    size_t length = string->length;
    if (to->length > from->length) TRY(replace_all(string, from, to, NULL, &length, call->err));
    char inline_room[STRING_INLINE_BYTES];
    char *text = text_room(call, length, inline_room);
    TRY(text && replace_all(string, from, to, text, &length, call->err));
    CALL_RESULT(String, call, row) = string_make(text, length);
    return true;
}
ROW_KERNEL(replace)

static bool replace_can_fail(const Expr *call) {
    const Expr *from = call->args[1];
    const Expr *to = call->args[2];
    if (from->kind != EXPR_CONSTANT || to->kind != EXPR_CONSTANT) return true;
    return to->value.as.string.length > from->value.as.string.length;
}

static bool count_characters(const Call *call) {
    text_kernels()->count_characters(call->args[0].values, call->rows, call->result->values);
    return true;
}

static bool count_bytes(const Call *call) {
    const String *strings = call->args[0].values;
    int32_t *lengths = call->result->values;
    for (size_t row = 0, rows = call->rows; row < rows; row++)
        lengths[row] = (int32_t)strings[row].length;
    return true;
}

static bool count_bits_row(const Call *call, size_t row) {
    if (__builtin_mul_overflow(CALL_ARG(String, call, 0, row).length, 8,
                               &CALL_RESULT(int32_t, call, row)))
        return fail_out_of_range(type_of(TYPE_INT32), call->err);
    return true;
}
ROW_KERNEL(count_bits)

// clang-format off
const Function string_functions[] = {
    {.name = "||", .signature = "(a text, b text) -> text", .kernel = concatenate,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "Joins two strings. Beside text, a value of any type is cast to text.",
     .example = "'ab' || 'c'", .result = "abc"},
    {.name = "||", .signature = "(a text, b any) -> text", .kernel = concatenate,
     .flags = FUNCTION_CAN_FAIL, .bind = bind_as_text, .example = "'n' || 1", .result = "n1"},
    {.name = "||", .signature = "(a any, b text) -> text", .kernel = concatenate,
     .flags = FUNCTION_CAN_FAIL, .bind = bind_as_text, .example = "1.50 || 'm'", .result = "1.50m"},
    {.name = "||", .signature = "(a bytea, b bytea) -> bytea", .kernel = concatenate,
     .flags = FUNCTION_CAN_FAIL, .example = "'a'::bytea || 'b'", .result = "\\x6162"},
    {.name = "concat", .signature = "(x any...) -> text", .kernel = concat,
     .flags = FUNCTION_CAN_FAIL | FUNCTION_HANDLES_NULLS, .bind = bind_as_output,
     .doc = "Joins its arguments as text, and skips NULLs.",
     .example = "concat('a', NULL, 1)", .result = "a1"},
    {.name = "concat_ws", .signature = "(separator text, x any...) -> text",
     .kernel = concat_separated, .bind = bind_as_output,
     .flags = FUNCTION_CAN_FAIL | FUNCTION_HANDLES_NULLS | FUNCTION_MAY_BE_NULL,
     .doc = "Like `concat`, with `separator` between the values.",
     .example = "concat_ws('-', 'a', NULL, 1)", .result = "a-1"},
    {.name = "length", .signature = "(s text) -> integer", .kernel = count_characters,
     .bounds = length_bounds, .doc = "The number of characters in text, or of bytes in bytea.",
     .example = "length('né')", .result = "2"},
    {.name = "length", .signature = "(s bytea) -> integer", .kernel = count_bytes,
     .bounds = length_bounds, .example = "length('né'::bytea)", .result = "3"},
    {.name = "char_length", .signature = "(s text) -> integer", .kernel = count_characters,
     .bounds = length_bounds,
     .doc = "The number of characters.", .example = "char_length('né')", .result = "2"},
    {.name = "character_length", .signature = "(s text) -> integer", .kernel = count_characters,
     .bounds = length_bounds,
     .doc = "The number of characters.", .example = "character_length('né')", .result = "2"},
    {.name = "strlen", .signature = "(s text) -> integer", .kernel = count_bytes,
     .bounds = length_bounds,
     .doc = "DuckDB's name for `octet_length`.", .example = "strlen('né')", .result = "3"},
    {.name = "octet_length", .signature = "(s text) -> integer", .kernel = count_bytes,
     .bounds = length_bounds,
     .doc = "The number of bytes.", .example = "octet_length('né')", .result = "3"},
    {.name = "octet_length", .signature = "(s bytea) -> integer", .kernel = count_bytes,
     .bounds = length_bounds, .example = "octet_length('ab'::bytea)", .result = "2"},
    {.name = "octet_length", .signature = "(s char) -> integer", .kernel = count_bytes,
     .bounds = length_bounds, .example = "octet_length('a'::char(3))", .result = "3"},
    {.name = "len", .alias_of = "length"},
    {.name = "bit_length", .signature = "(s text) -> integer", .kernel = count_bits,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "The number of bits.", .example = "bit_length('né')", .result = "24"},
    {.name = "bit_length", .signature = "(s bytea) -> integer", .kernel = count_bits,
     .flags = FUNCTION_CAN_FAIL, .example = "bit_length('ab'::bytea)", .result = "16"},
    {.name = "repeat", .signature = "(s text, times bigint) -> text", .kernel = repeat,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "Joins `times` copies of `s`.", .example = "repeat('ab', 3)", .result = "ababab"},
    {.name = "replace", .signature = "(s text, old text, new text) -> text", .kernel = replace,
     .flags = FUNCTION_CAN_FAIL, .can_fail = replace_can_fail,
     .doc = "Puts `new` in place of each `old`.",
     .example = "replace('banana', 'an', 'o')", .result = "booa"},
    {0},
};
// clang-format on
