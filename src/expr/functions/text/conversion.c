// The C library writes the digits, from a conversion that is put together here out of checked
// parts.
#include "expr/functions/text/conversion.h"

#include <math.h>
#include <stdio.h>

#include "expr/functions/hooks.h"
#include "expr/functions/number/fixed_point.h"
#include "expr/functions/text/characters.h"
#include "vector/number/numeric.h"
#include "vector/text/text_format.h"

enum { MAX_WIDTH = 1000, NUMBER_BYTES = MAX_WIDTH + FLOAT_MAX_WHOLE_DIGITS + 3 };

int conversion_read_count(TextCursor *cursor) {
    Int128 count;
    cursor_take_number(cursor, &count);
    return (int)MIN(count, MAX_WIDTH + 1);
}

bool conversion_fail_invalid(const Call *call) {
    return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid conversion in %s()",
                call->expr->function->name);
}

bool conversion_bind(BIND_PARAMETERS) {
    for (uint32_t i = 1; i < count; i++) {
        Type type = args[i]->type;
        if (type.id == TYPE_NUMERIC && type.scale > 0) type = type_of(TYPE_FLOAT64);
        if (!type_is_number(type)) type = type_of(TYPE_TEXT);
        TRY(args[i] = build_cast(builder, args[i], type, CAST_EXPLICIT));
    }
    return true;
}

static void insert_repeated(Buffer *out, size_t at, char fill, size_t count) {
    if (count == 0 || !buffer_room(out, count)) return;
    memmove(out->data + at + count, out->data + at, out->length - at);
    memset(out->data + at, fill, count);
    out->length += count;
}

void pad_written_text(Buffer *out, size_t start, size_t width, char fill, Alignment alignment) {
    if (width == 0) return;
    size_t bytes = out->length - start;
    size_t characters = bytes > 0 ? utf8_count_characters(out->data + start, bytes) : 0;
    size_t padding = width - MIN(characters, width);
    size_t before = alignment == ALIGN_LEFT ? 0 : padding >> (alignment == ALIGN_CENTRE);
    insert_repeated(out, start, fill, before);
    append_repeated(out, fill, padding - before);
}

// ---- Numbers, without their signs

static void append_integer(Buffer *out, const Conversion *conversion, UInt128 magnitude) {
    char letter = conversion->letter;
    unsigned base = 10;
    if (strchr("xX", letter)) base = 16;
    if (strchr("ob", letter)) base = letter == 'o' ? 8 : 2;
    if (conversion->is_alternate && base != 10 && magnitude > 0) {
        buffer_append_char(out, '0');
        if (base != 8) buffer_append_char(out, letter);
    }
    const char *symbols = letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    char digits[128];
    size_t first = sizeof digits;
    do
        digits[--first] = symbols[magnitude % base];
    while ((magnitude /= base) > 0);
    int count = (int)(sizeof digits - first);
    append_repeated(out, '0', (size_t)MAX(conversion->precision - count, 0));
    buffer_append(out, digits + first, (size_t)count);
}

static void append_float(Buffer *out, const Conversion *conversion, double magnitude) {
    if (!conversion->letter) {
        text_format(type_of(TYPE_FLOAT64), &magnitude, NULL, out);
        if (magnitude == trunc(magnitude) && magnitude < 1e15) buffer_append_text(out, ".0");
        return;
    }
    char format[] = {'%', conversion->is_alternate ? '#' : '-', '.', '*', conversion->letter, '\0'};
    char digits[NUMBER_BYTES];
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    if (conversion->letter == 'f' && conversion->precision >= 0 && !conversion->is_alternate)
        fixed_point_write(digits, magnitude, conversion->precision);
    else
        (void)snprintf(digits, sizeof digits, format, conversion->precision, magnitude);
#pragma GCC diagnostic pop
    buffer_append_text(out, digits);
}

static void group_thousands(Buffer *out, size_t start) {
    size_t end = start;
    while (end < out->length && ascii_is_digit(out->data[end]))
        end++;
    for (; end > start + 3; end -= 3)
        insert_repeated(out, end - 3, ',', 1);
}

static bool append_number(Buffer *out, const Conversion *conversion, const Value *value,
                          const Call *call) {
    bool wants_integer = conversion->letter && strchr("dixXob", conversion->letter);
    bool is_float = type_is_float(value->type);
    if (!type_is_number(value->type) || (wants_integer && is_float))
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "%s() cannot write %s with the conversion \"%c\"", call->expr->function->name,
                    type_id_name(value->type.id), conversion->letter);
    double number = is_float ? value_as_float(value) : (double)value_as_integer(value);
    // The sign of a computed NaN depends on the CPU.
    char sign = signbit(number) && !isnan(number) ? '-' : conversion->sign;
    if (sign) buffer_append_char(out, sign);
    size_t start = out->length;
    if (wants_integer)
        append_integer(out, conversion, numeric_magnitude(value_as_integer(value)));
    else
        append_float(out, conversion, fabs(number));
    if (conversion->groups) group_thousands(out, start);
    if (conversion->pads_zeros && conversion->alignment == ALIGN_RIGHT)
        pad_written_text(out, start, (size_t)MAX(conversion->width - (sign != 0), 0), '0',
                         ALIGN_RIGHT);
    return true;
}

// ---- Any value

static void append_text(Buffer *out, const Conversion *conversion, const Value *value) {
    size_t start = out->length;
    text_format(value->type, &value->as, NULL, out);
    if (conversion->precision < 0 || out->length == start) return;
    const char *end = skip_characters(out->data + start, out->data + out->length,
                                      (uint64_t)conversion->precision);
    out->length = (size_t)(end - out->data);
}

bool conversion_write(const Conversion *conversion, const Call *call, size_t row, Buffer *out) {
    if (!strchr("sdixXobfFeEgG", conversion->letter) ||
        MAX(conversion->width, conversion->precision) > MAX_WIDTH)
        return conversion_fail_invalid(call);
    if (conversion->arg >= call->arg_count)
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "too few arguments for %s()",
                    call->expr->function->name);
    Value value = vector_get(&call->args[conversion->arg], (uint32_t)row);
    size_t start = out->length;
    if (conversion->letter == 's')
        append_text(out, conversion, &value);
    else
        TRY(append_number(out, conversion, &value, call));
    pad_written_text(out, start, (size_t)conversion->width, conversion->fill,
                     conversion->alignment);
    return true;
}
