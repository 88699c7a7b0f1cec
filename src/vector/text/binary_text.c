// The text forms of bytea and uuid.
#include "vector/text/binary_text.h"

#include "base/utf8.h"
#include "vector/text/digits.h"
#include "vector/uuid.h"

enum { UUID_DIGITS = 32 };

static const char hex_digits[] = "0123456789abcdef";

void bytea_format(const String *bytes, Buffer *out) {
    size_t length = 2 + 2 * (size_t)bytes->length;
    char *at = buffer_room(out, length);
    if (!at) return;
    at = word_write(at, "\\x");
    const uint8_t *data = (const uint8_t *)string_text(bytes);
    for (size_t i = 0; i < bytes->length; i++) {
        *at++ = hex_digits[data[i] >> 4];
        *at++ = hex_digits[data[i] & 15];
    }
    out->length += length;
}

static bool take_hex_digit(TextCursor *text, int *value, Error *err) {
    if (cursor_done(text))
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "invalid hexadecimal data: odd number of digits");
    *value = ascii_digit_value(*text->at);
    if (*value == NOT_A_DIGIT) {
        int length = 1;
        while (length < 4 && utf8_is_continuation(cursor_peek(text, (size_t)length)))
            length++;
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid hexadecimal digit: \"%.*s\"",
                    length, text->at);
    }
    text->at++;
    return true;
}

static bool decode_hex(TextCursor text, char *bytes, size_t *length, Error *err) {
    for (cursor_skip_spaces(&text); !cursor_done(&text); cursor_skip_spaces(&text)) {
        int high;
        int low;
        TRY(take_hex_digit(&text, &high, err) && take_hex_digit(&text, &low, err));
        bytes[(*length)++] = (char)(high << 4 | low);
    }
    return true;
}

// A backslash starts a second backslash or three octal digits.
static bool decode_escapes(TextCursor text, char *bytes, size_t *length, Error *err) {
    while (!cursor_done(&text)) {
        int byte = (uint8_t)*text.at++;
        if (byte == '\\' && !cursor_accept(&text, '\\')) {
            byte = 0;
            for (int i = 0; i < 3; i++, text.at++) {
                char digit = cursor_peek(&text, 0);
                if (digit < '0' || digit > (i == 0 ? '3' : '7'))
                    return FAIL(err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                                "invalid input syntax for type bytea");
                byte = byte * 8 + (digit - '0');
            }
        }
        bytes[(*length)++] = (char)byte;
    }
    return true;
}

bool bytea_parse(TextCursor text, Arena *arena, String *out, Error *err) {
    char *bytes = arena_bytes(arena, cursor_left(&text) + 1, err);
    TRY(bytes);
    size_t length = 0;
    TextCursor hex = text;
    if (cursor_accept(&hex, '\\') && cursor_accept(&hex, 'x'))
        TRY(decode_hex(hex, bytes, &length, err));
    else
        TRY(decode_escapes(text, bytes, &length, err));
    *out = string_make(bytes, length);
    return true;
}

char *uuid_write(char *out, Int128 uuid) {
    UInt128 bits = uuid_number(uuid);
    for (int i = 0; i < UUID_DIGITS; i++, bits <<= 4) {
        if (i == 8 || i == 12 || i == 16 || i == 20) *out++ = '-';
        *out++ = hex_digits[(size_t)(bits >> 124)];
    }
    return out;
}

// A hyphen may follow any group of four digits, and braces may surround the whole.
static bool read_uuid(TextCursor text, UInt128 *bits) {
    bool braced = cursor_accept(&text, '{');
    for (int i = 0; i < UUID_DIGITS; i++, text.at++) {
        if (i > 0 && i % 4 == 0) cursor_accept(&text, '-');
        int digit = ascii_digit_value(cursor_peek(&text, 0));
        if (digit == NOT_A_DIGIT) return false;
        *bits = *bits << 4 | (unsigned)digit;
    }
    return (!braced || cursor_accept(&text, '}')) && cursor_done(&text);
}

bool uuid_parse_text(TextCursor text, Int128 *out, Error *err) {
    UInt128 bits = 0;
    if (!read_uuid(text, &bits))
        return fail_input_syntax(SQLSTATE_INVALID_TEXT_REPRESENTATION, "uuid", text, err);
    *out = uuid_from_number(bits);
    return true;
}
