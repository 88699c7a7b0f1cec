// JSON strings to and from the text that they stand for.
#include "base/code_point.h"
#include "vector/json/scan.h"

static const char escape_letters[] = "\"\\bfnrt/";
static const char escaped_characters[] = "\"\\\b\f\n\r\t/";
enum { SHORT_ESCAPES = sizeof escape_letters - 1 };

// \uXXXX
static int32_t take_code_unit(TextCursor *text) {
    if (!cursor_accept(text, '\\') || !cursor_accept(text, 'u')) return JSON_NOT_AN_ESCAPE;
    int32_t unit = 0;
    for (int i = 0; i < 4; i++, text->at++) {
        int digit = ascii_digit_value(cursor_peek(text, 0));
        if (digit == NOT_A_DIGIT) return JSON_NOT_AN_ESCAPE;
        unit = unit * 16 + digit;
    }
    return unit;
}

int32_t json_take_escape(TextCursor *text) {
    const char *letter = memchr(escape_letters, cursor_peek(text, 1), SHORT_ESCAPES);
    if (letter) {
        text->at += 2;
        return escaped_characters[letter - escape_letters];
    }
    int32_t high = take_code_unit(text);
    if (!is_high_surrogate((uint32_t)high)) return high;
    TextCursor ahead = *text;
    int32_t low = take_code_unit(&ahead);
    if (!is_low_surrogate((uint32_t)low)) return high;
    *text = ahead;
    return (int32_t)code_point_of_pair((uint32_t)high, (uint32_t)low);
}

bool json_check_code_point(int32_t code_point, Error *err) {
    if (code_point == 0)
        return FAIL(err, SQLSTATE_UNTRANSLATABLE_CHARACTER,
                    "unsupported Unicode escape sequence: \\u0000 cannot be converted to text");
    if (code_point > 0 && !is_surrogate((uint32_t)code_point)) return true;
    return FAIL(err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                "invalid input syntax for type json: a Unicode surrogate has no partner");
}

bool json_unquote(TextCursor string, Arena *arena, TextCursor *out, Error *err) {
    TextCursor rest = json_contents(string);
    *out = rest;
    if (json_find_special(rest.at, rest.end) == rest.end) return true;
    char *next = arena_bytes(arena, cursor_left(&rest), err);
    TRY(next);
    out->at = next;
    while (!cursor_done(&rest)) {
        if (*rest.at != '\\') {
            *next++ = *rest.at++;
            continue;
        }
        int32_t code_point = json_take_escape(&rest);
        TRY(json_check_code_point(code_point, err));
        next += code_point_write((uint32_t)code_point, next);
    }
    out->end = next;
    return true;
}

bool json_is_text(TextCursor value, TextCursor text) {
    if (json_kind(value) != JSON_STRING) return false;
    TextCursor rest = json_contents(value);
    while (!cursor_done(&rest)) {
        if (*rest.at != '\\') {
            if (!cursor_accept(&text, *rest.at++)) return false;
            continue;
        }
        int32_t code_point = json_take_escape(&rest);
        if (code_point == JSON_NOT_AN_ESCAPE) return false;
        char bytes[CODE_POINT_MAX_BYTES];
        size_t length = code_point_write((uint32_t)code_point, bytes);
        for (size_t i = 0; i < length; i++)
            if (!cursor_accept(&text, bytes[i])) return false;
    }
    return cursor_done(&text);
}

void json_escape(TextCursor text, Buffer *out) {
    for (;;) {
        const char *special = json_find_special(text.at, text.end);
        buffer_append_cursor(out, (TextCursor){text.at, special});
        if (special == text.end) return;
        const char *known = memchr(escaped_characters, *special, SHORT_ESCAPES);
        if (known)
            buffer_append(out, (char[]){'\\', escape_letters[known - escaped_characters]}, 2);
        else
            buffer_format(out, "\\u%04x", (unsigned)*special);
        text.at = special + 1;
    }
}

void json_quote(TextCursor text, Buffer *out) {
    buffer_append_char(out, '"');
    json_escape(text, out);
    buffer_append_char(out, '"');
}
