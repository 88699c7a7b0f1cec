// Code points, normal forms and accents.
#include <stdlib.h>
#include <strings.h>
#include <utf8proc.h>

#include "expr/functions/arguments.h"
#include "expr/functions/text/characters.h"
#include "expr/functions/text_result.h"

enum { NORMALIZE, STRIP_ACCENTS };

// The variant is the result for empty text.
static bool code_point_row(const Call *call, size_t row) {
    const String *string = &CALL_ARG(String, call, 0, row);
    const char *at = string_text(string);
    CALL_RESULT(int32_t, call, row) =
        string->length > 0 ? (int32_t)read_character(&at, text_end(string)) : call_variant(call);
    return true;
}
ROW_KERNEL(code_point)

static bool character_row(const Call *call, size_t row, Buffer *out) {
    int64_t number = CALL_ARG(int64_t, call, 0, row);
    if (number < 0)
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "character number must be positive");
    if (number == 0)
        return FAIL(call->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "null character not permitted");
    if (number > MAX_CODE_POINT || is_surrogate((uint32_t)number))
        return FAIL(call->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                    "requested character not valid for encoding: %lld", (long long)number);
    append_character(out, (uint32_t)number);
    return true;
}
WRITING_KERNEL(character)

// After a backslash: XXXX, uXXXX, +XXXXXX or UXXXXXXXX.
static bool read_code_point(TextCursor *text, uint32_t *out, Error *err) {
    size_t digits = 4;
    if (cursor_accept(text, '+'))
        digits = 6;
    else if (cursor_accept(text, 'U'))
        digits = 8;
    else
        (void)cursor_accept(text, 'u');
    char hex[9] = {0};
    memcpy(hex, text->at, MIN(digits, cursor_left(text)));
    if (strspn(hex, "0123456789abcdefABCDEF") < digits)
        return FAIL(err, SQLSTATE_SYNTAX_ERROR, "invalid Unicode escape");
    text->at += digits;
    *out = (uint32_t)strtoul(hex, NULL, 16);
    return (*out > 0 && *out <= MAX_CODE_POINT) ||
           FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid Unicode code point: %04X", *out);
}

static bool read_escape(TextCursor *text, uint32_t *out, Error *err) {
    TRY(read_code_point(text, out, err));
    if (!is_surrogate(*out)) return true;
    uint32_t low = 0;
    TRY(is_low_surrogate(*out) || !cursor_accept(text, '\\') || read_code_point(text, &low, err));
    *out = code_point_of_pair(*out, low);
    return is_low_surrogate(low) ||
           FAIL(err, SQLSTATE_SYNTAX_ERROR, "invalid Unicode surrogate pair");
}

static bool unescape_row(const Call *call, size_t row, Buffer *out) {
    for (TextCursor text = call_text(call, 0, row); !cursor_done(&text);) {
        uint32_t character = read_character(&text.at, text.end);
        if (character == '\\' && !cursor_accept(&text, '\\'))
            TRY(read_escape(&text, &character, call->err));
        append_character(out, character);
    }
    return true;
}
WRITING_KERNEL(unescape)

static bool find_form(const Call *call, size_t row, utf8proc_option_t *out) {
    static const struct {
        const char *name;
        int options;
    } forms[] = {{"nfc", UTF8PROC_COMPOSE},
                 {"nfd", UTF8PROC_DECOMPOSE},
                 {"nfkc", UTF8PROC_COMPOSE | UTF8PROC_COMPAT},
                 {"nfkd", UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT}};
    String name = call->arg_count > 1 ? CALL_ARG(String, call, 1, row) : string_make("NFC", 3);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        *out = forms[i].options | UTF8PROC_STABLE;
        if (call_variant(call) == STRIP_ACCENTS) *out |= UTF8PROC_STRIPMARK;
        if (cursor_is_word(string_cursor(&name), forms[i].name)) return true;
    }
    return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid normalization form: %.*s",
                (int)name.length, string_text(&name));
}

static bool normal_form(const Call *call, size_t row, String *out) {
    const String *string = &CALL_ARG(String, call, 0, row);
    const uint8_t *text = (const uint8_t *)string_text(string);
    utf8proc_option_t options;
    TRY(find_form(call, row, &options));
    *out = *string;
    if (utf8_count_characters(string_text(string), string->length) == string->length) return true;

    utf8proc_ssize_t count = utf8proc_decompose(text, string->length, NULL, 0, options);
    if (count < 0)
        return FAIL(call->err, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE, "cannot normalize text: %s",
                    utf8proc_errmsg(count));
    // The result is encoded in place, with a NUL after it.
    int32_t *points = arena_array(call->scratch, (size_t)count + 1, sizeof *points, call->err);
    TRY(points);
    utf8proc_decompose(text, string->length, points, count, options);
    size_t length = (size_t)utf8proc_reencode(points, count, options);
    if (length > STRING_MAX_BYTES) return text_too_long(call);
    *out = string_make((const char *)points, length);
    return true;
}

static bool normalize_row(const Call *call, size_t row) {
    return normal_form(call, row, &CALL_RESULT(String, call, row));
}
ROW_KERNEL(normalize)

static bool is_normalized_row(const Call *call, size_t row) {
    String normal;
    TRY(normal_form(call, row, &normal));
    CALL_RESULT(uint8_t, call, row) = string_equal(&normal, &CALL_ARG(String, call, 0, row));
    return true;
}
ROW_KERNEL(is_normalized)

// clang-format off
const Function unicode_functions[] = {
    {.name = "ascii", .signature = "(s text) -> integer", .kernel = code_point,
     .doc = "The code point of the first character, or 0.", .example = "ascii('é')", .result = "233"},
    {.name = "unicode", .signature = "(s text) -> integer", .kernel = code_point, .variant = -1,
     .doc = "The code point of the first character, or -1.", .example = "unicode('')", .result = "-1"},
    {.name = "ord", .alias_of = "unicode"},
    {.name = "chr", .signature = "(code_point bigint) -> text", .kernel = character,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "The character with this code point.", .example = "chr(233)", .result = "é"},
    {.name = "unistr", .signature = "(s text) -> text", .kernel = unescape, .flags = FUNCTION_CAN_FAIL,
     .doc = "Reads the escapes `\\XXXX`, `\\uXXXX`, `\\+XXXXXX`, `\\UXXXXXXXX` and `\\\\`.",
     .example = "unistr('caf\\00e9')", .result = "café"},
    {.name = "normalize", .signature = "(s text) -> text", .kernel = normalize,
     .doc = "The text in the normal form NFC, or in NFD, NFKC or NFKD.",
     .example = "length(normalize('e' || chr(769)))", .result = "1"},
    {.name = "normalize", .signature = "(s text, form text) -> text", .kernel = normalize,
     .flags = FUNCTION_CAN_FAIL, .example = "normalize('x²', NFKC)", .result = "x2"},
    {.name = "nfc_normalize", .alias_of = "normalize"},
    {.name = "is_normalized", .signature = "(s text) -> boolean", .kernel = is_normalized,
     .doc = "Whether `normalize` would leave the text as it is.",
     .example = "is_normalized('é')", .result = "t"},
    {.name = "is_normalized", .signature = "(s text, form text) -> boolean", .kernel = is_normalized,
     .flags = FUNCTION_CAN_FAIL, .example = "'é' IS NFD NORMALIZED", .result = "f"},
    {.name = "strip_accents", .signature = "(s text) -> text", .kernel = normalize,
     .variant = STRIP_ACCENTS, .doc = "The text without its combining marks.",
     .example = "strip_accents('Málaga')", .result = "Malaga"},
    {0},
};
// clang-format on
