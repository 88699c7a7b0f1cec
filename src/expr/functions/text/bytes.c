// Functions that read or change parts of a bytea.
#include "expr/functions/text/characters.h"
#include "expr/functions/text_result.h"
#include "kernel/text.h"

enum { UNIT_BIT = 1, UNIT_BYTE = 8 };
enum { TRIM_LEADING = 1, TRIM_TRAILING = 2 };

static bool slice_row(const Call *call, size_t row) {
    const String *bytes = &CALL_ARG(String, call, 0, row);
    Int128 start = (Int128)CALL_ARG(int64_t, call, 1, row) - 1;
    Int128 end = bytes->length;
    if (call->arg_count == 3) {
        int64_t count = CALL_ARG(int64_t, call, 2, row);
        if (count < 0)
            return FAIL(call->err, SQLSTATE_SUBSTRING_ERROR,
                        "negative substring length not allowed");
        end = MAX(0, MIN(end, start + count));
    }
    start = MAX(0, MIN(start, end));
    CALL_RESULT(String, call, row) =
        string_make(string_text(bytes) + (size_t)start, (size_t)(end - start));
    return true;
}
ROW_KERNEL(slice)

static bool position_row(const Call *call, size_t row) {
    const String *bytes = &CALL_ARG(String, call, 0, row);
    const String *part = &CALL_ARG(String, call, 1, row);
    const char *start = string_text(bytes);
    const char *found = text_kernels()->find(start, bytes->length, string_text(part), part->length);
    CALL_RESULT(int32_t, call, row) = found ? (int32_t)(found - start) + 1 : 0;
    return true;
}
ROW_KERNEL(position)

static bool trim_row(const Call *call, size_t row) {
    const String *set = &CALL_ARG(String, call, 1, row);
    const char *start = string_text(&CALL_ARG(String, call, 0, row));
    const char *end = text_end(&CALL_ARG(String, call, 0, row));
    int sides = call_variant(call);
    while ((sides & TRIM_LEADING) && start < end && memchr(string_text(set), *start, set->length))
        start++;
    while ((sides & TRIM_TRAILING) && start < end && memchr(string_text(set), end[-1], set->length))
        end--;
    CALL_RESULT(String, call, row) = text_between(start, end);
    return true;
}
ROW_KERNEL(trim)

// The first bit of the unit that the second argument names. The variant is the unit.
static bool find_unit(const Call *call, size_t row, size_t *bit) {
    int64_t count = (int64_t)CALL_ARG(String, call, 0, row).length * 8 / call_variant(call);
    int64_t index = CALL_ARG(int64_t, call, 1, row);
    *bit = (size_t)index * (size_t)call_variant(call);
    if (index >= 0 && index < count) return true;
    return FAIL(call->err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR, "index %lld out of valid range, 0..%lld",
                (long long)index, (long long)count - 1);
}

static unsigned unit_mask(const Call *call) {
    return (1U << call_variant(call)) - 1;
}

static bool get_unit_row(const Call *call, size_t row) {
    size_t bit;
    TRY(find_unit(call, row, &bit));
    uint8_t byte = (uint8_t)string_text(&CALL_ARG(String, call, 0, row))[bit / 8];
    CALL_RESULT(int32_t, call, row) = (int32_t)(byte >> bit % 8 & unit_mask(call));
    return true;
}
ROW_KERNEL(get_unit)

static bool set_unit_row(const Call *call, size_t row, Buffer *out) {
    size_t bit;
    TRY(find_unit(call, row, &bit));
    unsigned value = (unsigned)CALL_ARG(int32_t, call, 2, row);
    if (call_variant(call) == UNIT_BIT && value > 1)
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "new bit must be 0 or 1");
    append_string(out, &CALL_ARG(String, call, 0, row));
    TRY(buffer_check(out, call->err));
    uint8_t *byte = (uint8_t *)out->data + bit / 8;
    *byte = (uint8_t)((*byte & ~(unit_mask(call) << bit % 8)) | value << bit % 8);
    return true;
}
WRITING_KERNEL(set_unit)

static bool bit_count_row(const Call *call, size_t row) {
    const String *bytes = &CALL_ARG(String, call, 0, row);
    int64_t count = 0;
    for (const char *at = string_text(bytes); at < text_end(bytes); at++)
        count += __builtin_popcount((uint8_t)*at);
    CALL_RESULT(int64_t, call, row) = count;
    return true;
}
ROW_KERNEL(bit_count)

#define TRIMS(sides)                                                                               \
    .signature = "(s bytea, bytes bytea) -> bytea", .kernel = trim, .variant = (sides)
#define GETS(unit)                                                                                 \
    .signature = "(s bytea, n bigint) -> integer", .kernel = get_unit, .variant = (unit),          \
    .flags = FUNCTION_CAN_FAIL
#define SETS(unit)                                                                                 \
    .signature = "(s bytea, n bigint, value integer) -> bytea", .kernel = set_unit,                \
    .variant = (unit), .flags = FUNCTION_CAN_FAIL

// clang-format off
const Function bytes_functions[] = {
    {.name = "substring", .signature = "(s bytea, start bigint) -> bytea", .kernel = slice,
     .doc = "The bytes from `start` on, counted from 1, and at most `count` of them.",
     .example = "substring('abc'::bytea FROM 3)", .result = "\\x63"},
    {.name = "substring", .signature = "(s bytea, start bigint, count bigint) -> bytea",
     .kernel = slice, .flags = FUNCTION_CAN_FAIL,
     .example = "substring('abc'::bytea FROM 2 FOR 1)", .result = "\\x62"},
    {.name = "substr", .signature = "(s bytea, start bigint) -> bytea", .kernel = slice,
     .doc = "Another name for `substring`.", .example = "substr('abc'::bytea, 3)", .result = "\\x63"},
    {.name = "substr", .signature = "(s bytea, start bigint, count bigint) -> bytea",
     .kernel = slice, .flags = FUNCTION_CAN_FAIL,
     .example = "substr('abc'::bytea, 2, 1)", .result = "\\x62"},
    {.name = "position", .signature = "(s bytea, part bytea) -> integer", .kernel = position,
     .doc = "The byte at which `part` first occurs, counted from 1, or 0.",
     .example = "position('c'::bytea IN 'éc'::bytea)", .result = "3"},
    {.name = "btrim", TRIMS(TRIM_LEADING | TRIM_TRAILING), .doc = "Drops any of `bytes` from both ends.",
     .example = "btrim('xax'::bytea, 'x')", .result = "\\x61"},
    {.name = "ltrim", TRIMS(TRIM_LEADING), .doc = "Drops any of `bytes` from the start.",
     .example = "ltrim('xax'::bytea, 'x')", .result = "\\x6178"},
    {.name = "rtrim", TRIMS(TRIM_TRAILING), .doc = "Drops any of `bytes` from the end.",
     .example = "rtrim('xax'::bytea, 'x')", .result = "\\x7861"},
    {.name = "get_byte", GETS(UNIT_BYTE), .doc = "Byte `n`, counted from 0.",
     .example = "get_byte('ab', 1)", .result = "98"},
    {.name = "get_bit", GETS(UNIT_BIT), .doc = "Bit `n`, counted from the lowest of the first byte.",
     .example = "get_bit('a', 0)", .result = "1"},
    {.name = "set_byte", SETS(UNIT_BYTE), .doc = "`s` with byte `n` changed.",
     .example = "set_byte('ab', 0, 255)", .result = "\\xff62"},
    {.name = "set_bit", SETS(UNIT_BIT), .doc = "`s` with bit `n` changed.",
     .example = "set_bit('a', 1, 1)", .result = "\\x63"},
    {.name = "bit_count", .signature = "(s bytea) -> bigint", .kernel = bit_count,
     .doc = "The number of bits that are set.", .example = "bit_count('a'::bytea)", .result = "3"},
    {0},
};
// clang-format on
