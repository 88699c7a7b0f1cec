// A string's runs, and the escapes for the characters that XML cannot hold.
#include "xlsx/rich_text.h"

#include "base/code_point.h"
#include "kernel/string_view.h"

void rich_text_start(RichText *rich, Xml *xml, const char *name) {
    if (xml_is(name, "rPh")) rich->is_in_phonetics = true;
    if (xml_is(name, "t") && !rich->is_in_phonetics) xml_collect_text(xml, &rich->text);
}

void rich_text_end(RichText *rich, const char *name) {
    if (xml_is(name, "rPh")) rich->is_in_phonetics = false;
}

// _xHHHH_
static bool take_code_unit(TextCursor *text, uint32_t *out) {
    TextCursor rest = *text;
    TRY(cursor_accept(&rest, '_') && cursor_accept(&rest, 'x'));
    *out = 0;
    for (int i = 0; i < 4; i++, rest.at++) {
        int digit = ascii_digit_value(cursor_peek(&rest, 0));
        TRY(digit != NOT_A_DIGIT);
        *out = *out * 16 + (uint32_t)digit;
    }
    TRY(cursor_accept(&rest, '_'));
    *text = rest;
    return true;
}

// Half a surrogate pair stays as it is written.
static bool take_escape(TextCursor *text, uint32_t *out) {
    TextCursor rest = *text;
    TRY(take_code_unit(&rest, out));
    if (is_surrogate(*out)) {
        uint32_t low;
        TRY(is_high_surrogate(*out) && take_code_unit(&rest, &low) && is_low_surrogate(low));
        *out = code_point_of_pair(*out, low);
    }
    *text = rest;
    return true;
}

bool rich_text_take(RichText *rich, Arena *arena, TextCursor *out, Error *err) {
    TRY(buffer_text(&rich->text, err));
    if (rich->text.length > STRING_MAX_BYTES)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "the text of a cell is too long");
    TextCursor rest = {rich->text.data, rich->text.data + rich->text.length};
    char *next = arena_bytes(arena, rich->text.length, err);
    TRY(out->at = next);
    while (!cursor_done(&rest)) {
        uint32_t code_point;
        if (*rest.at == '_' && take_escape(&rest, &code_point))
            next += code_point_write(code_point, next);
        else
            *next++ = *rest.at++;
    }
    out->end = next;
    rich->text.length = 0;
    return true;
}
