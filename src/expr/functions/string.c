// Functions of text and bytea.
#include "base/utf8.h"
#include "expr/function.h"

// Room for a result of `length` bytes. Once it is filled, string_make gives the result.
static char *text_room(const Call *call, UInt128 length, char *inline_room) {
    if (length <= STRING_INLINE_BYTES) return inline_room;
    if (length <= STRING_MAX_BYTES) return arena_bytes(call->scratch, (size_t)length, call->err);
    error_set(call->err, 0, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "requested length too large");
    return NULL;
}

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

static bool bind_as_text(const ExprBuilder *builder, const Function *function, const Expr **args,
                         uint32_t count, Type *result) {
    UNUSED(function);
    for (uint32_t i = 0; i < count; i++)
        TRY(args[i] = build_cast(builder, args[i], *result, CAST_EXPLICIT));
    return true;
}

static bool repeat_row(const Call *call, size_t row) {
    const String *string = &CALL_ARG(String, call, 0, row);
    UInt128 wanted = (UInt128)MAX(CALL_ARG(int64_t, call, 1, row), 0) * string->length;
    char inline_room[STRING_INLINE_BYTES];
    char *text = text_room(call, wanted, inline_room);
    TRY(text);
    size_t length = (size_t)wanted;
    memcpy(text, string_text(string), MIN(length, string->length));
    for (size_t filled = string->length; filled < length; filled *= 2)
        memcpy(text + filled, text, MIN(filled, length - filled));
    CALL_RESULT(String, call, row) = string_make(text, length);
    return true;
}
ROW_KERNEL(repeat)

static bool count_characters_row(const Call *call, size_t row) {
    const String *string = &CALL_ARG(String, call, 0, row);
    CALL_RESULT(int32_t, call, row) =
        (int32_t)utf8_count_characters(string_text(string), string->length);
    return true;
}
ROW_KERNEL(count_characters)

static bool count_bytes_row(const Call *call, size_t row) {
    CALL_RESULT(int32_t, call, row) = (int32_t)CALL_ARG(String, call, 0, row).length;
    return true;
}
ROW_KERNEL(count_bytes)

static void length_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    UNUSED(call);
    UNUSED(args);
    out->min = 0;
    out->max = STRING_MAX_BYTES;
}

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
    {.name = "length", .signature = "(s text) -> integer", .kernel = count_characters,
     .bounds = length_bounds, .doc = "The number of characters in text, or of bytes in bytea.",
     .example = "length('né')", .result = "2"},
    {.name = "length", .signature = "(s bytea) -> integer", .kernel = count_bytes,
     .bounds = length_bounds, .example = "length('né'::bytea)", .result = "3"},
    {.name = "octet_length", .signature = "(s text) -> integer", .kernel = count_bytes,
     .bounds = length_bounds,
     .doc = "The number of bytes.", .example = "octet_length('né')", .result = "3"},
    {.name = "octet_length", .signature = "(s bytea) -> integer", .kernel = count_bytes,
     .bounds = length_bounds, .example = "octet_length('ab'::bytea)", .result = "2"},
    {.name = "repeat", .signature = "(s text, times bigint) -> text", .kernel = repeat,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "Joins `times` copies of `s`.", .example = "repeat('ab', 3)", .result = "ababab"},
    {0},
};
// clang-format on
