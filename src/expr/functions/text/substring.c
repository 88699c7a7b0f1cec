// Functions that cut a part out of text, or look for one. Long results borrow the argument's text.
#include "expr/function.h"
#include "expr/functions/hooks.h"
#include "expr/functions/text/characters.h"
#include "expr/functions/text/probe.h"

enum { TRIM_LEADING = 1, TRIM_TRAILING = 2, TRIM_BOTH = TRIM_LEADING | TRIM_TRAILING };
enum { PART_AT_START, PART_AT_END, PART_ANYWHERE };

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

static inline void prefetch_ahead(const Call *call, size_t row) {
    prefetch_text(&CALL_ARG(String, call, 0, MIN(row + TEXT_PREFETCH_ROWS, call->rows - 1)));
}

static bool position_row(const Call *call, size_t row) {
    prefetch_ahead(call, row);
    const String *string = &CALL_ARG(String, call, 0, row);
    const String *part = &CALL_ARG(String, call, 1, row);
    const char *text = string_text(string);
    const char *found = text_kernels()->find(text, string->length, string_text(part), part->length);
    CALL_RESULT(int32_t, call, row) =
        found ? (int32_t)utf8_count_characters(text, (size_t)(found - text)) + 1 : 0;
    return true;
}

// One sweep of the batch rules out the rows that lack a constant part.
static bool position(const Call *call) {
    const String *part = call->args[1].values;
    if (!call_arg_is_constant(call, 1) || part->length < 2)
        return call_each_row(call, position_row);
    uint8_t *candidates = arena_array(call->scratch, call->rows, 1, call->err);
    TRY(candidates);
    TextProbe probe = probe_for_literal(string_text(part), part->length);
    text_kernels()->mark_candidates(&probe, call->args[0].values, call->rows, candidates);
    memset(call->result->values, 0, call->rows * sizeof(int32_t));
    for (size_t row = 0; row < call->rows; row++)
        if (candidates[row]) TRY(position_row(call, row));
    return true;
}

static bool has_part(const Call *call) {
    size_t parts = call_arg_is_constant(call, 1) ? 1 : call->rows;
    for (size_t row = 0; row < parts; row++) {
        const String *part = &CALL_ARG(String, call, 1, row);
        PatternPiece pieces[] = {{""}, {string_text(part), part->length, part->length}, {""}};
        // An inner piece may not be empty.
        int place = part->length > 0 ? call_variant(call) : PART_AT_START;
        Pattern pattern = {pieces + (place == PART_AT_START), 2 + (place == PART_ANYWHERE),
                           part->length};
        if (place == PART_ANYWHERE && parts == 1)
            pattern.probe = probe_for_literal(string_text(part), part->length);
        text_kernels()->match(&pattern, &CALL_ARG(String, call, 0, row), call->rows / parts,
                              &CALL_RESULT(uint8_t, call, row));
    }
    return true;
}

static const char *find_between(const char *at, const char *end, const String *part) {
    if (part->length == 0) return NULL;
    if (part->length == 1) return memchr(at, part->inline_text[0], (size_t)(end - at));
    return text_kernels()->find(at, (size_t)(end - at), string_text(part), part->length);
}

static bool split_part_row(const Call *call, size_t row) {
    prefetch_ahead(call, row);
    const String *string = &CALL_ARG(String, call, 0, row);
    const String *delimiter = &CALL_ARG(String, call, 1, row);
    int64_t wanted = CALL_ARG(int64_t, call, 2, row);
    if (wanted == 0)
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "field position must not be zero");
    const char *start = string_text(string);
    const char *end = text_end(string);
    if (wanted < 0) {
        wanted += 2;
        for (const char *at = start; (at = find_between(at, end, delimiter)); wanted++)
            at += delimiter->length;
        if (wanted < 1) start = end;
    }
    const char *next = find_between(start, end, delimiter);
    for (; wanted > 1 && start < end; wanted--) {
        start = next ? next + delimiter->length : end;
        next = find_between(start, end, delimiter);
    }
    CALL_RESULT(String, call, row) = text_part(string, start, next ? next : end);
    return true;
}
ROW_KERNEL(split_part)

static bool split_part_can_fail(const Expr *call) {
    Bounds field = expr_bounds(call->args[2], NULL);
    return field.min <= 0 && field.max >= 0;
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
     .bounds = length_bounds,
     .doc = "The character at which `part` first occurs, counted from 1, or 0.",
     .example = "position('r' IN 'tarn')", .result = "3"},
    {.name = "strpos", .alias_of = "position"},
    {.name = "instr", .alias_of = "position"},
    {.name = "starts_with", .signature = "(s text, prefix text) -> boolean", .kernel = has_part,
     .doc = "Whether `s` starts with `prefix`.",
     .example = "starts_with('tarn', 'ta')", .result = "t"},
    {.name = "^@", .signature = "(s text, prefix text) -> boolean", .kernel = has_part,
     .doc = "`starts_with` as an operator.", .example = "'tarn' ^@ 'ar'", .result = "f"},
    {.name = "prefix", .alias_of = "starts_with"},
    {.name = "ends_with", .signature = "(s text, suffix text) -> boolean", .kernel = has_part,
     .variant = PART_AT_END, .doc = "Whether `s` ends with `suffix`.",
     .example = "ends_with('tarn', 'rn')", .result = "t"},
    {.name = "suffix", .alias_of = "ends_with"},
    {.name = "contains", .signature = "(s text, part text) -> boolean", .kernel = has_part,
     .variant = PART_ANYWHERE, .doc = "Whether `part` occurs in `s`.",
     .example = "contains('tarn', 'ar')", .result = "t"},
    {.name = "split_part", .signature = "(s text, delimiter text, n bigint) -> text",
     .kernel = split_part, .flags = FUNCTION_CAN_FAIL, .can_fail = split_part_can_fail,
     .doc = "Field `n` of `s`, counted from 1, or from the end if `n` is negative.",
     .example = "split_part('a,b,c', ',', 2)", .result = "b"},
    {0},
};
// clang-format on
