// Makes regular expressions: from the patterns of SIMILAR TO, and from plain text.
#include <ctype.h>

#include "expr/functions/text/characters.h"
#include "expr/functions/text_result.h"

typedef struct Similar {
    Buffer *out;
    unsigned separators;    // Escaped double quotes so far.
    unsigned bracket_depth; // Classes such as [:alpha:] lie within brackets.
    size_t bracket_items;   // A `]` that comes first is a character.
} Similar;

// The part between the two separators is captured, and the one before it matches as little as it
// can.
static bool write_separator(Similar *similar, Error *err) {
    if (similar->separators == 2)
        return FAIL(err, SQLSTATE_INVALID_USE_OF_ESCAPE_CHARACTER,
                    "SQL regular expression may not contain more than two escape-double-quote "
                    "separators");
    buffer_append_text(similar->out, similar->separators++ == 0 ? "){1,1}?(" : "){1,1}(?:");
    return true;
}

static void write_in_brackets(Similar *similar, uint32_t character) {
    if (character == '\\') buffer_append_char(similar->out, '\\');
    append_character(similar->out, character);
    if (character == ']' && similar->bracket_items > 0) similar->bracket_depth--;
    if (character == '[') similar->bracket_depth++;
    if (character != '^') similar->bracket_items++;
}

static void write_plain(Similar *similar, uint32_t character) {
    if (character < 0x80 && strchr("\\.^$", (int)character)) buffer_append_char(similar->out, '\\');
    if (character == '%')
        buffer_append_text(similar->out, ".*");
    else if (character == '(')
        buffer_append_text(similar->out, "(?:");
    else
        append_character(similar->out, character == '_' ? '.' : character);
    similar->bracket_depth = character == '[';
    similar->bracket_items = 0;
}

static bool from_similar_row(const Call *call, size_t row, Buffer *out) {
    const String *pattern = &CALL_ARG(String, call, 0, row);
    String escape_text =
        call->arg_count > 1 ? CALL_ARG(String, call, 1, row) : string_make("\\", 1);
    const char *at = string_text(&escape_text);
    uint32_t escape = escape_text.length > 0 ? read_character(&at, text_end(&escape_text)) : 0;
    if (at < text_end(&escape_text))
        return FAIL(call->err, SQLSTATE_INVALID_ESCAPE_SEQUENCE, "invalid escape string");

    Similar similar = {.out = out};
    bool is_escaped = false;
    buffer_append_text(out, "^(?:");
    for (at = string_text(pattern); at < text_end(pattern);) {
        uint32_t character = read_character(&at, text_end(pattern));
        if (is_escaped && character == '"' && similar.bracket_depth == 0) {
            TRY(write_separator(&similar, call->err));
        } else if (is_escaped) {
            buffer_append_char(out, '\\');
            append_character(out, character);
            similar.bracket_items++;
        } else if (character != escape) {
            (similar.bracket_depth > 0 ? write_in_brackets : write_plain)(&similar, character);
        }
        is_escaped = !is_escaped && character == escape;
    }
    buffer_append_text(out, ")$");
    return true;
}
WRITING_KERNEL(from_similar)

static bool from_plain_row(const Call *call, size_t row, Buffer *out) {
    const String *text = &CALL_ARG(String, call, 0, row);
    for (const char *at = string_text(text); at < text_end(text); at++) {
        if ((uint8_t)*at < 0x80 && !isalnum((uint8_t)*at) && *at != '_')
            buffer_append_char(out, '\\');
        buffer_append_char(out, *at);
    }
    return true;
}
WRITING_KERNEL(from_plain)

// clang-format off
const Function similar_functions[] = {
    {.name = "similar_to_escape", .signature = "(pattern text) -> text", .kernel = from_similar,
     .flags = FUNCTION_CAN_FAIL, .doc = "The regular expression for a pattern of SIMILAR TO.",
     .example = "'tarn' SIMILAR TO '(t|b)%n'", .result = "t"},
    {.name = "similar_to_escape", .signature = "(pattern text, escape text) -> text",
     .kernel = from_similar, .flags = FUNCTION_CAN_FAIL,
     .example = "similar_to_escape('_!%', '!')", .result = "^(?:.\\%)$"},
    {.name = "regexp_escape", .signature = "(s text) -> text", .kernel = from_plain,
     .flags = FUNCTION_CAN_FAIL, .doc = "A regular expression that matches just `s`.",
     .example = "regexp_escape('a.b')", .result = "a\\.b"},
    {0},
};
// clang-format on
