// Reads numbers by a pattern.
#include <ctype.h>
#include <stdio.h>

#include "base/transient.h"
#include "expr/functions/hooks.h"
#include "expr/functions/number/picture.h"
#include "expr/functions/text/characters.h"
#include "vector/text/number_text.h"

enum { READ_SCALE = 16 };

typedef struct Reader {
    const Picture *picture;
    const char *at, *end;
    char number[PICTURE_MAX_PLACES + 16]; // A sign, then the digits and the point.
    size_t length;
    int fraction; // -1 before the point.
} Reader;

static bool reader_takes(Reader *reader, char character) {
    bool matches = reader->at < reader->end && *reader->at == character;
    reader->at += matches;
    return matches;
}

static void read_sign(Reader *reader) {
    bool has_brackets = reader->picture->sign == SIGN_BRACKETS;
    if (reader_takes(reader, '-') || (has_brackets && reader_takes(reader, '<')))
        reader->number[0] = '-';
    else
        (void)reader_takes(reader, '+');
}

// A place takes one character, whatever it is, after a space and a sign.
static void read_place(Reader *reader) {
    (void)reader_takes(reader, ' ');
    if (reader->length == 1) read_sign(reader);
    if (reader->at == reader->end) return;
    char character = *reader->at++;
    bool is_point =
        character == '.' && reader->fraction < 0 && picture_has(reader->picture, MARK_POINT);
    if (!is_point &&
        (!isdigit((uint8_t)character) || reader->fraction == reader->picture->fraction)) {
        reader->at--;
        if (reader->length > 1 && reader->picture->sign != SIGN_MINUS && strchr("+-", character))
            read_sign(reader);
        else
            reader->at++;
        return;
    }
    reader->number[reader->length++] = character;
    reader->fraction += is_point || reader->fraction >= 0;
    bool sign_may_follow =
        reader->picture->sign == SIGN_AFTER || reader->picture->sign == SIGN_BEFORE;
    if (sign_may_follow) read_sign(reader);
}

static void skip_decoration(Reader *reader) {
    if (reader->at < reader->end && !strchr("0123456789.,+-", *reader->at))
        reader->at = skip_characters(reader->at, reader->end, 1);
}

static void read_item(Reader *reader, PictureItem item) {
    switch (item.mark) {
    case MARK_DIGIT:
    case MARK_POINT: read_place(reader); break;
    case MARK_GROUP: (void)reader_takes(reader, ','); break;
    case MARK_TEXT:
        if (!utf8_is_continuation(item.character))
            reader->at = skip_characters(reader->at, reader->end, 1);
        break;
    case MARK_MINUS:
    case MARK_PLUS:
    case MARK_SIGN:
        skip_decoration(reader);
        read_sign(reader);
        break;
    case MARK_ORDINAL: skip_decoration(reader); // fall through
    case MARK_CURRENCY: skip_decoration(reader); break;
    default: break;
    }
}

static bool to_number_row(const Call *call, size_t row) {
    const String *text = &CALL_ARG(String, call, 0, row);
    Reader reader = {
        .at = string_text(text), .end = text_end(text), .number = " ", .length = 1, .fraction = -1};
    TRY(picture_for_row(call, row, &reader.picture));
    const Picture *picture = reader.picture;
    CALL_RESULT(Int128, call, row) = 0;
    if (picture->items.count == 0) return call_set_null(call, row);
    if (picture_has(picture, MARK_ROMAN) || picture_has(picture, MARK_EXPONENT))
        return FAIL(call->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "\"RN\" and \"EEEE\" not supported for input");
    for (uint32_t i = 0; i < picture->items.count; i++)
        read_item(&reader, picture->items.items[i]);
    if (reader.number[reader.length - 1] == '.') reader.length--;
    if (reader.length > 1 && picture->shift > 0)
        reader.length += (size_t)sprintf(reader.number + reader.length, "e-%d", picture->shift);
    TextCursor number = {reader.number, reader.number + reader.length};
    return numeric_parse(call->result->type, number, &CALL_RESULT(Int128, call, row), call->err);
}
ROW_KERNEL(to_number)

// A constant pattern gives the scale.
static bool bind_to_number(BIND_PARAMETERS) {
    Picture picture = {0};
    Error failure = {0};
    bool is_known = args[1]->kind == EXPR_CONSTANT &&
                    picture_parse(&args[1]->value.as.string, builder->arena, &picture, &failure);
    if (error_is_transient(&failure)) {
        *builder->err = failure;
        return false;
    }
    int scale = is_known ? MIN(picture.fraction + picture.shift, READ_SCALE) : READ_SCALE;
    *result = type_numeric(NUMERIC_MAX_DIGITS, (unsigned)scale);
    return true;
}

// clang-format off
const Function to_number_functions[] = {
    {.name = "to_number", .signature = "(s text, pattern text) -> numeric", .kernel = to_number,
     .prepare = picture_prepare, .bind = bind_to_number, .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL,
     .doc = "Reads a number by a pattern of `to_char`.",
     .example = "to_number('1,234.5-', '9G999D9S')", .result = "-1234.5"},
    {0},
};
// clang-format on
