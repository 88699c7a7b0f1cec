// Writes numbers by a pattern.
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "expr/functions/number/fixed_point.h"
#include "expr/functions/number/picture.h"
#include "expr/functions/text/characters.h"
#include "expr/functions/text_result.h"
#include "vector/number/numeric.h"
#include "vector/text/digits.h"
#include "vector/text/number_text.h"

enum { DIGITS_BYTES = 2400 }; // The widest float and the widest pattern.
enum { MAX_ROMAN = 3999, ROMAN_WIDTH = 15 };

// A number that has been rounded to a pattern's places.
typedef struct Digits {
    char text[DIGITS_BYTES]; // Without sign or point, and without zeros before the point.
    int whole, fraction;
    bool is_negative;
} Digits;

// ---- Rounding

static void split_digits(Digits *digits) {
    char *text = digits->text;
    digits->is_negative = *text == '-';
    const char *first = text + strspn(text, "-0");
    digits->whole = (int)strcspn(first, ".");
    const char *fraction = first + digits->whole + (first[digits->whole] == '.');
    digits->fraction = (int)strlen(fraction);
    memmove(text, first, (size_t)digits->whole);
    memmove(text + digits->whole, fraction, (size_t)digits->fraction + 1);
}

static void round_exact(const Value *value, int fraction, int shift, Digits *out) {
    Int128 number = value_as_integer(value);
    int scale = value->type.scale - shift;
    if (scale > fraction && numeric_shift(number, fraction - scale, ROUNDING_NEAREST, &number))
        scale = fraction;
    char *end = numeric_write(out->text, number, (unsigned)MAX(scale, 0));
    for (; scale < 0; scale++)
        *end++ = '0';
    if (scale == 0) *end++ = '.';
    memset(end, '0', (size_t)(fraction - scale));
    end[fraction - scale] = '\0';
    split_digits(out);
}

// A float shows no more digits than its type always preserves.
static void round_float(const Value *value, int fraction, int shift, Digits *out) {
    double number = value_as_float(value) * (shift == 0 ? 1 : pow(10, shift));
    int whole = fabs(number) < 1e15 ? (int)digits_count((uint64_t)rint(fabs(number))) : DBL_DIG;
    int significant = value->type.id == TYPE_FLOAT32 ? FLT_DIG : DBL_DIG;
    fixed_point_write(out->text, number, MAX(MIN(fraction, significant - whole), 0));
    const char *infinity = number > 0 ? "Infinity" : "-Infinity";
    if (!isfinite(number))
        (void)snprintf(out->text, sizeof out->text, "%s", isnan(number) ? "NaN" : infinity);
    split_digits(out);
}

static void round_value(const Value *value, int fraction, int shift, Digits *out) {
    (type_is_float(value->type) ? round_float : round_exact)(value, fraction, shift, out);
}

// ---- Writing

typedef struct Writer {
    const Picture *picture;
    Digits digits;
    Buffer *out;
    bool pads;
    bool overflows;
    int first_shown, last_shown; // Places, counted from 0. The point is not one.
    int place;
    bool has_begun;
} Writer;

static void write_padding(const Writer *writer) {
    if (writer->pads) buffer_append_char(writer->out, ' ');
}

static void write_either(const Writer *writer, char if_negative, char otherwise) {
    char sign = writer->digits.is_negative ? if_negative : otherwise;
    if (sign == ' ')
        write_padding(writer);
    else
        buffer_append_char(writer->out, sign);
}

static void begin_number(Writer *writer) {
    if (writer->has_begun) return;
    writer->has_begun = true;
    SignStyle style = writer->picture->sign;
    if (style == SIGN_MINUS) write_either(writer, '-', ' ');
    if (style == SIGN_BEFORE) write_either(writer, '-', '+');
    if (style == SIGN_BRACKETS) write_either(writer, '<', ' ');
}

static void end_number(const Writer *writer) {
    if (writer->picture->sign == SIGN_AFTER) write_either(writer, '-', '+');
    if (writer->picture->sign == SIGN_BRACKETS) write_either(writer, '>', ' ');
}

static void write_place(Writer *writer) {
    int place = writer->place++;
    if (place < writer->first_shown) {
        write_padding(writer);
        return;
    }
    if (place > writer->last_shown) return;
    begin_number(writer);
    int index = place - (writer->picture->whole - writer->digits.whole);
    char digit = index < 0 || writer->overflows ? '0' : writer->digits.text[index];
    buffer_append_char(writer->out, writer->overflows ? '#' : digit);
    bool point_follows = picture_has(writer->picture, MARK_POINT) && place < writer->picture->whole;
    if (place == writer->last_shown && !point_follows) end_number(writer);
}

static void write_point(Writer *writer) {
    begin_number(writer);
    if (writer->digits.fraction > 0 || writer->overflows) buffer_append_char(writer->out, '.');
    if (writer->last_shown < writer->picture->whole) end_number(writer);
}

static void write_ordinal(const Writer *writer, bool upper_case) {
    const Digits *digits = &writer->digits;
    if (digits->is_negative || writer->overflows || picture_has(writer->picture, MARK_POINT))
        return;
    int last = digits->whole > 0 ? digits->text[digits->whole - 1] - '0' : 0;
    if (last > 3 || (digits->whole > 1 && digits->text[digits->whole - 2] == '1')) last = 0;
    buffer_append(writer->out, &(upper_case ? "THSTNDRD" : "thstndrd")[(size_t)last * 2], 2);
}

static void write_roman(const Writer *writer, bool upper_case) {
    static const char *const shapes[] = {"",  "0",  "00",  "000",  "01",
                                         "1", "10", "100", "1000", "02"};
    const char *letters = upper_case ? "IVXLCDM" : "ivxlcdm";
    const Digits *digits = &writer->digits;
    char numeral[ROMAN_WIDTH + 1] = {0};
    long number = digits->is_negative || digits->whole > 4 ? 0 : strtol(digits->text, NULL, 10);
    if (number < 1 || number > MAX_ROMAN) {
        append_repeated(writer->out, '#', ROMAN_WIDTH);
        return;
    }
    size_t length = 0;
    for (int i = 0; i < digits->whole; i++)
        for (const char *shape = shapes[digits->text[i] - '0']; *shape; shape++)
            numeral[length++] = letters[2 * (digits->whole - 1 - i) + (*shape - '0')];
    buffer_format(writer->out, "%*s", writer->pads ? ROMAN_WIDTH : 0, numeral);
}

static void write_item(Writer *writer, PictureItem item) {
    switch (item.mark) {
    case MARK_TEXT: buffer_append_char(writer->out, item.character); break;
    case MARK_DIGIT: write_place(writer); break;
    case MARK_POINT: write_point(writer); break;
    case MARK_GROUP:
        if (writer->has_begun)
            buffer_append_char(writer->out, ',');
        else
            write_padding(writer);
        break;
    case MARK_CURRENCY: buffer_append_char(writer->out, ' '); break;
    case MARK_MINUS: write_either(writer, '-', ' '); break;
    case MARK_PLUS: write_either(writer, ' ', '+'); break;
    case MARK_SIGN: write_either(writer, '-', '+'); break;
    case MARK_ORDINAL: write_ordinal(writer, isupper((uint8_t)item.character)); break;
    case MARK_ROMAN: write_roman(writer, isupper((uint8_t)item.character)); break;
    default: break;
    }
}

static void choose_places(Writer *writer) {
    const Picture *picture = writer->picture;
    const Digits *digits = &writer->digits;
    writer->overflows = MAX(digits->whole, 1) > picture->whole;
    bool is_word = isalpha((uint8_t)digits->text[0]); // Infinity or NaN.
    int fraction = is_word && writer->overflows ? picture->fraction : digits->fraction;
    while (!writer->pads && !writer->overflows && fraction > picture->forced_fraction &&
           digits->text[digits->whole + fraction - 1] == '0')
        fraction--;
    // Zero shows a digit before the point only if none follows it.
    int whole = MAX(MAX(digits->whole, picture->forced_whole), fraction == 0);
    writer->first_shown = MAX(picture->whole - whole, 0);
    writer->last_shown = picture->whole + fraction - 1;
}

static void write_scientific(const Value *value, const Picture *picture, Buffer *out) {
    if (type_is_float(value->type) && isfinite(value_as_float(value))) {
        buffer_format(out, "% .*e", picture->fraction, value_as_float(value));
    } else if (type_is_float(value->type)) {
        buffer_append_char(out, ' ');
        append_repeated(out, '#', (size_t)picture->whole);
        buffer_append_char(out, '.');
        append_repeated(out, '#', (size_t)picture->fraction + strlen("e+00"));
    } else {
        Int128 number = value_as_integer(value);
        int exponent = number == 0 ? 0 : (int)numeric_digits(number) - 1 - value->type.scale;
        Digits digits;
        round_exact(value, picture->fraction, -exponent, &digits);
        buffer_format(out, "%c%.*s%s%s%se%+03d", digits.is_negative ? '-' : ' ', digits.whole,
                      digits.text, number == 0 ? "0" : "", picture->fraction > 0 ? "." : "",
                      digits.text + digits.whole, exponent);
    }
}

static bool to_char_row(const Call *call, size_t row, Buffer *out) {
    Writer writer = {.out = out};
    TRY(picture_for_row(call, row, &writer.picture));
    const Picture *picture = writer.picture;
    Value value = vector_get(&call->args[0], (uint32_t)row);
    if (picture_has(picture, MARK_EXPONENT)) {
        write_scientific(&value, picture, out);
        return true;
    }
    writer.pads = !picture_has(picture, MARK_FILL);
    round_value(&value, picture_has(picture, MARK_ROMAN) ? 0 : picture->fraction, picture->shift,
                &writer.digits);
    choose_places(&writer);
    for (uint32_t i = 0; i < picture->items.count; i++)
        write_item(&writer, picture->items.items[i]);
    return true;
}
WRITING_KERNEL(to_char)

#define TO_CHAR(type)                                                                              \
    .name = "to_char", .signature = "(x " type ", pattern text) -> text", .kernel = to_char,       \
    .prepare = picture_prepare, .flags = FUNCTION_CAN_FAIL

// clang-format off
const Function to_char_functions[] = {
    {TO_CHAR("numeric"), .doc = "Writes a number by a [pattern](patterns.md#patterns-for-numbers).",
     .example = "to_char(1234.5, 'FM9,999.00')", .result = "1,234.50"},
    {TO_CHAR("integer"), .example = "to_char(-5, '000')", .result = "-005"},
    {TO_CHAR("bigint"), .example = "to_char(22::bigint, 'FM99th')", .result = "22nd"},
    {TO_CHAR("real"), .example = "to_char(1.5::real, 'S9.99')", .result = "+1.50"},
    {TO_CHAR("double"), .example = "to_char(-1500::float8, '9.9EEEE')", .result = "-1.5e+03"},
    {0},
};
// clang-format on
