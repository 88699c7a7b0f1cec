// Bytes to and from text: hexadecimal, Base64, escapes, URLs and character sets.
#include "expr/functions/text/encoding.h"

#include <ctype.h>
#include <strings.h>

#include "expr/functions/text/characters.h"
#include "expr/functions/text_result.h"
#include "vector/text/text_cursor.h"

enum { BASE64_LINE_CHARACTERS = 76 };

typedef enum Format {
    FORMAT_NAMED, // By the second argument.
    FORMAT_HEX,
    FORMAT_UPPER_HEX,
    FORMAT_BASE64,
    FORMAT_BASE64_UNBROKEN,
    FORMAT_ESCAPE,
} Format;

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static bool find_format(const Call *call, size_t row, Format *out) {
    *out = call_variant(call);
    if (*out != FORMAT_NAMED) return true;
    const String *name = &CALL_ARG(String, call, 1, row);
    if (cursor_is_word(string_cursor(name), "hex")) *out = FORMAT_HEX;
    if (cursor_is_word(string_cursor(name), "base64")) *out = FORMAT_BASE64;
    if (cursor_is_word(string_cursor(name), "escape")) *out = FORMAT_ESCAPE;
    if (*out != FORMAT_NAMED) return true;
    return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "unrecognized encoding: \"%.*s\"",
                (int)name->length, string_text(name));
}

// ---- Bytes to text

void append_hex(Buffer *out, const void *bytes, size_t length, bool upper_case) {
    const char *digits = upper_case ? "0123456789ABCDEF" : "0123456789abcdef";
    char *room = buffer_room(out, 2 * length);
    if (!room) return;
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = ((const uint8_t *)bytes)[i];
        room[2 * i] = digits[byte >> 4];
        room[2 * i + 1] = digits[byte & 15];
    }
    out->length += 2 * length;
}

static void append_base64(Buffer *out, const uint8_t *bytes, size_t length, bool breaks_lines) {
    for (size_t at = 0; at < length; at += 3) {
        size_t count = MIN(3, length - at);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        char digits[] = "====";
        for (size_t i = 0; i <= count; i++)
            digits[i] = base64_digits[group >> (18 - 6 * i) & 63];
        buffer_append(out, digits, 4);
        bool ends_line = count == 3 && (at / 3 + 1) * 4 % BASE64_LINE_CHARACTERS == 0;
        if (breaks_lines && ends_line) buffer_append_char(out, '\n');
    }
}

static void append_escaped(Buffer *out, const uint8_t *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '\\') buffer_append_char(out, '\\');
        if (bytes[i] == 0 || bytes[i] >= 0x80)
            buffer_format(out, "\\%03o", bytes[i]);
        else
            buffer_append_char(out, (char)bytes[i]);
    }
}

static bool encode_row(const Call *call, size_t row, Buffer *out) {
    const String *string = &CALL_ARG(String, call, 0, row);
    const uint8_t *bytes = (const uint8_t *)string_text(string);
    Format format;
    TRY(find_format(call, row, &format));
    if (format == FORMAT_HEX || format == FORMAT_UPPER_HEX)
        append_hex(out, bytes, string->length, format == FORMAT_UPPER_HEX);
    else if (format == FORMAT_ESCAPE)
        append_escaped(out, bytes, string->length);
    else
        append_base64(out, bytes, string->length, format == FORMAT_BASE64);
    return true;
}
WRITING_KERNEL(encode)

// ---- Text to bytes

static bool is_blank(char character) {
    return character == ' ' || character == '\t' || character == '\n' || character == '\r';
}

static bool is_hex_pair(const char *at, const char *end) {
    return end - at >= 2 && ascii_hex_byte(at) >= 0;
}

static bool decode_hex(const char *at, const char *end, Buffer *out, Error *err) {
    while (at < end) {
        if (is_blank(*at)) {
            at++;
            continue;
        }
        if (!is_hex_pair(at, end))
            return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                        "invalid hexadecimal data: \"%.*s\" is not a pair of digits",
                        (int)(skip_characters(at, end, 2) - at), at);
        buffer_append_char(out, (char)ascii_hex_byte(at));
        at += 2;
    }
    return true;
}

static bool decode_base64(const char *at, const char *end, Buffer *out, Error *err) {
    uint32_t group = 0;
    size_t digits = 0;
    size_t group_bytes = 3;
    for (; at < end; at++) {
        if (is_blank(*at)) continue;
        const char *digit = memchr(base64_digits, *at, sizeof base64_digits - 1);
        if (*at == '=' && group_bytes == 3 && digits >= 2)
            group_bytes = digits - 1;
        else if (!digit && (*at != '=' || group_bytes == 3))
            return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                        "invalid symbol \"%.*s\" found while decoding base64 sequence",
                        (int)(skip_characters(at, end, 1) - at), at);
        group = group << 6 | (digit ? (uint32_t)(digit - base64_digits) : 0);
        if (++digits < 4) continue;
        for (size_t i = 0; i < group_bytes; i++)
            buffer_append_char(out, (char)(group >> (16 - 8 * i)));
        digits = 0;
    }
    return digits == 0 ||
           FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid base64 end sequence");
}

static bool is_octal_byte(const char *at, const char *end) {
    return end - at >= 3 && (at[0] & ~3) == '0' && (at[1] & ~7) == '0' && (at[2] & ~7) == '0';
}

static bool decode_escapes(const char *at, const char *end, Buffer *out, Error *err) {
    while (at < end) {
        char byte = *at++;
        if (byte == '\\' && is_octal_byte(at, end)) {
            byte = (char)((at[0] & 3) << 6 | (at[1] & 7) << 3 | (at[2] & 7));
            at += 3;
        } else if (byte == '\\' && (at == end || *at++ != '\\')) {
            return FAIL(err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                        "invalid input syntax for type bytea");
        }
        buffer_append_char(out, byte);
    }
    return true;
}

static bool decode_row(const Call *call, size_t row, Buffer *out) {
    const char *text = string_text(&CALL_ARG(String, call, 0, row));
    const char *end = text_end(&CALL_ARG(String, call, 0, row));
    Format format;
    TRY(find_format(call, row, &format));
    if (format == FORMAT_HEX) return decode_hex(text, end, out, call->err);
    if (format == FORMAT_ESCAPE) return decode_escapes(text, end, out, call->err);
    return decode_base64(text, end, out, call->err);
}
WRITING_KERNEL(decode)

// ---- Character sets and URLs

static bool find_character_set(const Call *call, size_t row, bool *is_latin) {
    String name = call->arg_count > 1 ? CALL_ARG(String, call, 1, row) : string_make("utf8", 4);
    *is_latin = cursor_is_word(string_cursor(&name), "latin1") ||
                cursor_is_word(string_cursor(&name), "iso-8859-1");
    if (*is_latin || cursor_is_word(string_cursor(&name), "utf8") ||
        cursor_is_word(string_cursor(&name), "utf-8") ||
        cursor_is_word(string_cursor(&name), "sql_ascii"))
        return true;
    return FAIL(call->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                "encoding \"%.*s\" is not supported: only UTF8 and LATIN1 are", (int)name.length,
                string_text(&name));
}

static bool convert_from_row(const Call *call, size_t row, Buffer *out) {
    const String *bytes = &CALL_ARG(String, call, 0, row);
    bool is_latin;
    TRY(find_character_set(call, row, &is_latin));
    if (!is_latin) append_string(out, bytes);
    for (const char *at = string_text(bytes); is_latin && at < text_end(bytes); at++)
        append_character(out, (uint8_t)*at);
    return utf8_check_text(out->data, out->length, call->err);
}
WRITING_KERNEL(convert_from)

static bool convert_to_row(const Call *call, size_t row, Buffer *out) {
    const String *text = &CALL_ARG(String, call, 0, row);
    bool is_latin;
    TRY(find_character_set(call, row, &is_latin));
    if (!is_latin) append_string(out, text);
    for (const char *at = string_text(text); is_latin && at < text_end(text);) {
        uint32_t character = read_character(&at, text_end(text));
        if (character > UINT8_MAX)
            return FAIL(call->err, SQLSTATE_UNTRANSLATABLE_CHARACTER,
                        "character U+%04X has no equivalent in encoding \"LATIN1\"", character);
        buffer_append_char(out, (char)character);
    }
    return true;
}
WRITING_KERNEL(convert_to)

static bool url_encode_row(const Call *call, size_t row, Buffer *out) {
    const String *text = &CALL_ARG(String, call, 0, row);
    for (const char *at = string_text(text); at < text_end(text); at++) {
        bool is_unreserved = isalnum((uint8_t)*at) || strchr("-._~", *at);
        buffer_append(out, is_unreserved ? at : "%", 1);
        if (!is_unreserved) append_hex(out, at, 1, true);
    }
    return true;
}
WRITING_KERNEL(url_encode)

static bool url_decode_row(const Call *call, size_t row, Buffer *out) {
    const String *text = &CALL_ARG(String, call, 0, row);
    for (const char *at = string_text(text), *end = text_end(text); at < end;) {
        char byte = *at++;
        if (byte == '%' && is_hex_pair(at, end)) {
            byte = (char)ascii_hex_byte(at);
            at += 2;
        }
        buffer_append_char(out, byte);
    }
    return utf8_check_text(out->data, out->length, call->err);
}
WRITING_KERNEL(url_decode)

#define CODEC(kernel_name, format)                                                                 \
    .kernel = (kernel_name), .variant = (format), .flags = FUNCTION_CAN_FAIL

// clang-format off
const Function encoding_functions[] = {
    {.name = "encode", .signature = "(s bytea, format text) -> text", CODEC(encode, FORMAT_NAMED),
     .doc = "Writes bytes in the format `hex`, `base64` or `escape`.",
     .example = "encode('tarn', 'base64')", .result = "dGFybg=="},
    {.name = "encode", .signature = "(s text) -> bytea", .kernel = convert_to,
     .doc = "The text's bytes in UTF-8.", .example = "encode('é')", .result = "\\xc3a9"},
    {.name = "decode", .signature = "(s text, format text) -> bytea", CODEC(decode, FORMAT_NAMED),
     .doc = "The reverse of `encode`.", .example = "decode('6A', 'hex')", .result = "\\x6a"},
    {.name = "decode", .signature = "(s bytea) -> text", .kernel = convert_from,
     .flags = FUNCTION_CAN_FAIL, .example = "decode('\\xc3a9'::bytea)", .result = "é"},
    {.name = "hex", .signature = "(s text) -> text", CODEC(encode, FORMAT_UPPER_HEX),
     .doc = "The bytes in upper-case hexadecimal.", .example = "hex('né')", .result = "6EC3A9"},
    {.name = "hex", .signature = "(s bytea) -> text", CODEC(encode, FORMAT_UPPER_HEX),
     .example = "hex('n'::bytea)", .result = "6E"},
    {.name = "unhex", .signature = "(s text) -> bytea", CODEC(decode, FORMAT_HEX),
     .doc = "The reverse of `hex`.", .example = "unhex('6E')", .result = "\\x6e"},
    {.name = "from_hex", .alias_of = "unhex"},
    {.name = "to_base64", .signature = "(s bytea) -> text", CODEC(encode, FORMAT_BASE64_UNBROKEN),
     .doc = "The bytes in Base64, on one line.", .example = "to_base64('ab')", .result = "YWI="},
    {.name = "base64", .alias_of = "to_base64"},
    {.name = "from_base64", .signature = "(s text) -> bytea", CODEC(decode, FORMAT_BASE64),
     .doc = "The reverse of `to_base64`.", .example = "from_base64('YWI=')", .result = "\\x6162"},
    {.name = "convert_from", .signature = "(s bytea, encoding text) -> text", .kernel = convert_from,
     .flags = FUNCTION_CAN_FAIL, .doc = "Reads bytes as text in `UTF8` or `LATIN1`.",
     .example = "convert_from('\\xe9', 'LATIN1')", .result = "é"},
    {.name = "convert_to", .signature = "(s text, encoding text) -> bytea", .kernel = convert_to,
     .flags = FUNCTION_CAN_FAIL, .doc = "The reverse of `convert_from`.",
     .example = "convert_to('é', 'UTF8')", .result = "\\xc3a9"},
    {.name = "url_encode", .signature = "(s text) -> text", .kernel = url_encode,
     .flags = FUNCTION_CAN_FAIL, .doc = "Percent-encodes all but letters, digits and `-._~`.",
     .example = "url_encode('a b/c')", .result = "a%20b%2Fc"},
    {.name = "url_decode", .signature = "(s text) -> text", .kernel = url_decode,
     .flags = FUNCTION_CAN_FAIL, .doc = "The reverse of `url_encode`.",
     .example = "url_decode('caf%C3%A9')", .result = "café"},
    {0},
};
// clang-format on
