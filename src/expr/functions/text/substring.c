// Functions that cut a part out of text, or look for one. Long results borrow the argument's text.
#include "base/utf8.h"
#include "expr/function.h"
#include "kernel/text.h"

#define HIGH_BITS 0x8080808080808080ULL

enum { TRIM_LEADING = 1, TRIM_TRAILING = 2, TRIM_BOTH = TRIM_LEADING | TRIM_TRAILING };

// Stops at `end` if the text has fewer characters.
static const char *skip_characters(const char *at, const char *end, uint64_t count) {
    if (count >= (size_t)(end - at)) return end;
    for (; count >= 8 && (load_u64(at) & HIGH_BITS) == 0; count -= 8)
        at += 8;
    for (; count > 0 && at < end; count--)
        do
            at++;
        while (at < end && utf8_is_continuation(*at));
    return at;
}

// Where the last `count` characters start.
static const char *skip_characters_back(const char *start, const char *at, uint64_t count) {
    if (count >= (size_t)(at - start)) return start;
    for (; count >= 8 && (load_u64(at - 8) & HIGH_BITS) == 0; count -= 8)
        at -= 8;
    for (; count > 0 && at > start; count--)
        do
            at--;
        while (at > start && utf8_is_continuation(*at));
    return at;
}

static inline String text_between(const char *start, const char *end) {
    return string_make(start, (size_t)(end - start));
}

// Up to `count` characters after the first `skipped`.
static inline ALWAYS_INLINE String cut(const String *string, uint64_t skipped, uint64_t count) {
    const char *text = string_text(string);
    // Any string has this many bytes to read. If they are ASCII, a part of them is two shifts away.
    if (skipped < STRING_INLINE_BYTES && count <= STRING_INLINE_BYTES - skipped) {
        uint64_t low = load_u64(text);
        uint64_t high = load_u32(text + sizeof low);
        if (((low | high) & HIGH_BITS) == 0) {
            uint64_t length = MIN(count, string->length - MIN(skipped, string->length));
            UInt128 bytes = ((UInt128)high << 64 | low) >> skipped * 8;
            UInt128 view = (bytes & (((UInt128)1 << length * 8) - 1)) << 32 | length;
            return (String){.words = {(uint64_t)view, (uint64_t)(view >> 64)}};
        }
    }
    const char *end = text + string->length;
    const char *start = skip_characters(text, end, skipped);
    return text_between(start, skip_characters(start, end, count));
}

static inline ALWAYS_INLINE bool substring_row(const Call *call, size_t row) {
    int64_t start = CALL_ARG(int64_t, call, 1, row);
    uint64_t count = UINT64_MAX;
    if (call->arg_count == 3) {
        int64_t wanted = CALL_ARG(int64_t, call, 2, row);
        if (wanted < 0)
            return FAIL(call->err, SQLSTATE_SUBSTRING_ERROR,
                        "negative substring length not allowed");
        // Positions before the first character count towards the length.
        count = (uint64_t)(start >= 1 ? wanted : MAX(start + wanted, 1) - 1);
    }
    CALL_RESULT(String, call, row) =
        cut(&CALL_ARG(String, call, 0, row), (uint64_t)MAX(start, 1) - 1, count);
    return true;
}
ROW_KERNEL(substring)

static bool substring_can_fail(const Expr *call) {
    return expr_bounds(call->args[2], NULL).min < 0;
}

static bool left_row(const Call *call, size_t row) {
    const String *string = &CALL_ARG(String, call, 0, row);
    const char *text = string_text(string);
    int64_t count = CALL_ARG(int64_t, call, 1, row);
    CALL_RESULT(String, call, row) =
        count >= 0 ? cut(string, 0, (uint64_t)count)
                   : text_between(
                         text, skip_characters_back(text, text + string->length, -(uint64_t)count));
    return true;
}
ROW_KERNEL(left)

static bool right_row(const Call *call, size_t row) {
    const String *string = &CALL_ARG(String, call, 0, row);
    const char *text = string_text(string);
    const char *end = text + string->length;
    int64_t count = CALL_ARG(int64_t, call, 1, row);
    const char *start = count >= 0 ? skip_characters_back(text, end, (uint64_t)count)
                                   : skip_characters(text, end, -(uint64_t)count);
    CALL_RESULT(String, call, row) = text_between(start, end);
    return true;
}
ROW_KERNEL(right)

// `set` is NULL for just the space.
static inline bool is_trimmed(const String *set, const char *character, const char *end) {
    if (!set) return *character == ' ';
    return text_kernels()->find(string_text(set), set->length, character,
                                (size_t)(end - character)) != NULL;
}

static bool trim_row(const Call *call, size_t row) {
    const String *string = &CALL_ARG(String, call, 0, row);
    const String *set = call->arg_count == 2 ? &CALL_ARG(String, call, 1, row) : NULL;
    const char *start = string_text(string);
    const char *end = start + string->length;
    while ((call_variant(call) & TRIM_LEADING) && start < end) {
        const char *next = skip_characters(start, end, 1);
        if (!is_trimmed(set, start, next)) break;
        start = next;
    }
    while ((call_variant(call) & TRIM_TRAILING) && start < end) {
        const char *last = skip_characters_back(start, end, 1);
        if (!is_trimmed(set, last, end)) break;
        end = last;
    }
    CALL_RESULT(String, call, row) = text_between(start, end);
    return true;
}
ROW_KERNEL(trim)

static bool position_row(const Call *call, size_t row) {
    const String *string = &CALL_ARG(String, call, 0, row);
    const String *part = &CALL_ARG(String, call, 1, row);
    const char *text = string_text(string);
    const char *found = text_kernels()->find(text, string->length, string_text(part), part->length);
    CALL_RESULT(int32_t, call, row) =
        found ? (int32_t)utf8_count_characters(text, (size_t)(found - text)) + 1 : 0;
    return true;
}
ROW_KERNEL(position)

static void position_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    UNUSED(call), UNUSED(args);
    out->min = 0;
    out->max = STRING_MAX_BYTES;
}

static bool starts_with(const Call *call) {
    size_t prefixes = call_arg_is_constant(call, 1) ? 1 : call->rows;
    for (size_t row = 0; row < prefixes; row++) {
        const String *prefix = &CALL_ARG(String, call, 1, row);
        PatternPiece pieces[] = {{string_text(prefix), prefix->length, prefix->length}, {""}};
        Pattern pattern = {pieces, COUNT_OF(pieces), prefix->length};
        text_kernels()->match(&pattern, &CALL_ARG(String, call, 0, row), call->rows / prefixes,
                              &CALL_RESULT(uint8_t, call, row));
    }
    return true;
}

// clang-format off
const Function substring_functions[] = {
    {.name = "substring", .signature = "(s text, start bigint) -> text", .kernel = substring,
     .doc = "The characters from `start` on, counted from 1, and at most `count` of them.",
     .example = "substring('mountain' FROM 5)", .result = "tain"},
    {.name = "substring", .signature = "(s text, start bigint, count bigint) -> text",
     .kernel = substring, .flags = FUNCTION_CAN_FAIL, .can_fail = substring_can_fail,
     .example = "substring('mountain' FROM 2 FOR 3)", .result = "oun"},
    {.name = "substr", .signature = "(s text, start bigint) -> text", .kernel = substring,
     .doc = "Another name for `substring`.", .example = "substr('mountain', 5)", .result = "tain"},
    {.name = "substr", .signature = "(s text, start bigint, count bigint) -> text",
     .kernel = substring, .flags = FUNCTION_CAN_FAIL, .can_fail = substring_can_fail,
     .example = "substr('mountain', 0, 3)", .result = "mo"},
    {.name = "left", .signature = "(s text, n bigint) -> text", .kernel = left,
     .doc = "The first `n` characters, or all but the last `-n`.",
     .example = "left('tarn', 3)", .result = "tar"},
    {.name = "right", .signature = "(s text, n bigint) -> text", .kernel = right,
     .doc = "The last `n` characters, or all but the first `-n`.",
     .example = "right('tarn', -2)", .result = "rn"},
    {.name = "btrim", .signature = "(s text) -> text", .kernel = trim, .variant = TRIM_BOTH,
     .doc = "Drops spaces, or any of `characters`, from both ends.",
     .example = "trim('  a b ')", .result = "a b"},
    {.name = "btrim", .signature = "(s text, characters text) -> text", .kernel = trim,
     .variant = TRIM_BOTH, .example = "trim(BOTH 'xy' FROM 'yxaxy')", .result = "a"},
    {.name = "ltrim", .signature = "(s text) -> text", .kernel = trim, .variant = TRIM_LEADING,
     .doc = "Drops spaces, or any of `characters`, from the start.",
     .example = "ltrim('  a')", .result = "a"},
    {.name = "ltrim", .signature = "(s text, characters text) -> text", .kernel = trim,
     .variant = TRIM_LEADING, .example = "ltrim('0070', '0')", .result = "70"},
    {.name = "rtrim", .signature = "(s text) -> text", .kernel = trim, .variant = TRIM_TRAILING,
     .doc = "Drops spaces, or any of `characters`, from the end.",
     .example = "rtrim('a  ')", .result = "a"},
    {.name = "rtrim", .signature = "(s text, characters text) -> text", .kernel = trim,
     .variant = TRIM_TRAILING, .example = "rtrim('0070', '0')", .result = "007"},
    {.name = "position", .signature = "(s text, part text) -> integer", .kernel = position,
     .bounds = position_bounds,
     .doc = "The character at which `part` first occurs, counted from 1, or 0.",
     .example = "position('r' IN 'tarn')", .result = "3"},
    {.name = "strpos", .signature = "(s text, part text) -> integer", .kernel = position,
     .bounds = position_bounds, .doc = "Another name for `position`.",
     .example = "strpos('tarn', 'x')", .result = "0"},
    {.name = "starts_with", .signature = "(s text, prefix text) -> boolean", .kernel = starts_with,
     .doc = "Whether `s` starts with `prefix`.",
     .example = "starts_with('tarn', 'ta')", .result = "t"},
    {.name = "^@", .signature = "(s text, prefix text) -> boolean", .kernel = starts_with,
     .doc = "`starts_with` as an operator.", .example = "'tarn' ^@ 'ar'", .result = "f"},
    {0},
};
// clang-format on
