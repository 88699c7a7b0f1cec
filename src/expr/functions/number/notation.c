// Numbers in other bases, as bars and as sizes in bytes.
#include <strings.h>

#include "expr/failures.h"
#include "expr/functions/arguments.h"
#include "expr/functions/text/characters.h"
#include "expr/functions/text_result.h"
#include "vector/number/numeric.h"
#include "vector/text/digits.h"
#include "vector/text/number_text.h"

enum { LOWER_HEX, UPPER_HEX, OCTAL, BINARY };

static bool in_base_row(const Call *call, size_t row, Buffer *out) {
    static const unsigned digit_bits[] = {
        [LOWER_HEX] = 4, [UPPER_HEX] = 4, [OCTAL] = 3, [BINARY] = 1};
    const char *digits = call_variant(call) == UPPER_HEX ? "0123456789ABCDEF" : "0123456789abcdef";
    unsigned bits = digit_bits[call_variant(call)];
    uint64_t number = call->args[0].type.id == TYPE_INT32 ? CALL_ARG(uint32_t, call, 0, row)
                                                          : CALL_ARG(uint64_t, call, 0, row);
    for (size_t place = divide_up(MAX(bit_width(number), 1), bits); place-- > 0;)
        buffer_append_char(out, digits[number >> (place * bits) & ((1U << bits) - 1)]);
    return true;
}
WRITING_KERNEL(in_base)

static bool in_radix_row(const Call *call, size_t row, Buffer *out) {
    static const char symbols[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char digits[64];
    int64_t number = CALL_ARG(int64_t, call, 0, row);
    int32_t radix = CALL_ARG(int32_t, call, 1, row);
    int32_t fewest = CALL_ARG(int32_t, call, 2, row);
    if (number < 0 || radix < 2 || radix >= (int)sizeof symbols || (size_t)fewest > sizeof digits)
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "to_base takes a number from 0 on, a radix from 2 to 36 and a length up to 64");
    size_t count = 0;
    for (; number > 0 || count < (size_t)MAX(fewest, 1); number /= radix)
        digits[sizeof digits - ++count] = symbols[number % radix];
    buffer_append(out, digits + sizeof digits - count, count);
    return true;
}
WRITING_KERNEL(in_radix)

// In eighths of a character.
static bool bar_row(const Call *call, size_t row, Buffer *out) {
    enum { MAX_WIDTH = 1000, FULL_BLOCK = 0x2588 }; // The blocks after it are ever narrower.
    double min = CALL_ARG(double, call, 1, row);
    double max = CALL_ARG(double, call, 2, row);
    double width = CALL_ARG(double, call, 3, row);
    if (!(width >= 1 && width <= MAX_WIDTH))
        return FAIL(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                    "the width of a bar must be from 1 to %d", MAX_WIDTH);
    double x = CALL_ARG(double, call, 0, row);
    double length = x >= max ? width : width * (x - min) / (max - min);
    size_t eighths = x > min && length > 0 ? (size_t)(MIN(length, width) * 8) : 0;
    for (size_t drawn = 0; drawn < eighths; drawn += 8)
        append_character(out, FULL_BLOCK + 8 - (uint32_t)MIN(eighths - drawn, 8));
    append_repeated(out, ' ', (size_t)width - MIN(divide_up(eighths, 8), (size_t)width));
    return true;
}
WRITING_KERNEL(bar)

// Cut, not rounded, to one decimal.
static bool binary_size_row(const Call *call, size_t row, Buffer *out) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB"};
    int64_t bytes = CALL_ARG(int64_t, call, 0, row);
    unsigned long long size = (uint64_t)numeric_magnitude(bytes);
    if (size < KIB) {
        buffer_format(out, "%d byte%s", (int)bytes, size == 1 ? "" : "s");
        return true;
    }
    size_t unit = 0;
    for (; size >= MIB && unit + 1 < COUNT_OF(units); unit++)
        size /= KIB;
    buffer_format(out, "%s%llu.%llu %s", bytes < 0 ? "-" : "", size / KIB, size % KIB * 10 / KIB,
                  units[unit]);
    return true;
}
WRITING_KERNEL(binary_size)

static const char *const size_units[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};

// In the first unit that leaves fewer than 10,240.
static bool pretty_size_row(const Call *call, size_t row, Buffer *out) {
    const Vector *arg = &call->args[0];
    Int128 bytes = storage_load_integer(type_storage(arg->type), arg->values, row);
    UInt128 size = numeric_magnitude(bytes) / (UInt128)power_of_ten(arg->type.scale);
    UInt128 shown = size;
    size_t unit = 0;
    while (shown >= 10 * KIB && ++unit < COUNT_OF(size_units))
        shown = ((size >> (10 * unit - 1)) + 1) / 2;
    char digits[NUMERIC_MAX_DIGITS + 2] = {0};
    digits_write_128(digits, shown, 1);
    buffer_format(out, "%s%s %s", bytes < 0 ? "-" : "", digits,
                  size_units[MIN(unit, COUNT_OF(size_units) - 1)]);
    return true;
}
WRITING_KERNEL(pretty_size)

// Cuts the unit off `*text`, and gives its power of two.
static unsigned take_size_unit(TextCursor *text) {
    for (unsigned unit = 0; unit < COUNT_OF(size_units); unit++) {
        size_t length = strlen(size_units[unit]);
        if (cursor_left(text) < length ||
            strncasecmp(text->end - length, size_units[unit], length) != 0)
            continue;
        text->end -= length;
        return 10 * unit;
    }
    return 0;
}

static bool size_in_bytes_row(const Call *call, size_t row) {
    enum { SCALE = 18 };
    TextCursor text = call_text(call, 0, row), number = cursor_trim(text);
    Int128 unit = (Int128)1 << take_size_unit(&number), one = power_of_ten(SCALE), scaled = 0;
    bool fits = numeric_parse(type_numeric(NUMERIC_MAX_DIGITS, SCALE), cursor_trim(number), &scaled,
                              call->err);
    if (!fits && !error_is(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE))
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid size: \"%.*s\"",
                    QUOTED(text));
    if (!fits || scaled > INT64_MAX * one / unit || scaled < INT64_MIN * one / unit)
        return fail_out_of_range(type_of(TYPE_INT64), call->err);
    Int128 half = scaled < 0 ? -one / 2 : one / 2;
    CALL_RESULT(int64_t, call, row) = (int64_t)((scaled * unit + half) / one);
    return true;
}
ROW_KERNEL(size_in_bytes)

#define IN_BASE(type, base)                                                                        \
    .signature = "(x " type ") -> text", .kernel = in_base, .variant = (base)

// clang-format off
const Function notation_functions[] = {
    {.name = "to_hex", IN_BASE("integer", LOWER_HEX), .doc = "The bits in hexadecimal.",
     .example = "to_hex(-1)", .result = "ffffffff"},
    {.name = "to_hex", IN_BASE("bigint", LOWER_HEX), .example = "to_hex(255::bigint)", .result = "ff"},
    {.name = "hex", IN_BASE("bigint", UPPER_HEX), .doc = "The bits in upper-case hexadecimal.",
     .example = "hex(255)", .result = "FF"},
    {.name = "to_oct", IN_BASE("integer", OCTAL), .doc = "The bits in octal.",
     .example = "to_oct(8)", .result = "10"},
    {.name = "to_oct", IN_BASE("bigint", OCTAL), .example = "to_oct(9::bigint)", .result = "11"},
    {.name = "to_bin", IN_BASE("integer", BINARY), .doc = "The bits.",
     .example = "to_bin(5)", .result = "101"},
    {.name = "to_bin", IN_BASE("bigint", BINARY), .example = "to_bin(6::bigint)", .result = "110"},
    {.name = "bin", .alias_of = "to_bin"},
    {.name = "to_base", .signature = "(x bigint, radix integer, min_length integer = 0) -> text",
     .kernel = in_radix, .flags = FUNCTION_CAN_FAIL, .doc = "The digits in a radix from 2 to 36.",
     .example = "to_base(255, 16, 4)", .result = "00FF"},
    {.name = "bar", .signature = "(x double, min double, max double, width double = 80) -> text",
     .kernel = bar, .flags = FUNCTION_CAN_FAIL,
     .doc = "A bar for a chart, which is empty at `min` and has `width` characters at `max`.",
     .example = "bar(9, 0, 10, 5)", .result = "████▌"},
    {.name = "format_bytes", .signature = "(bytes bigint) -> text", .kernel = binary_size,
     .doc = "A size in binary units.", .example = "format_bytes(2621440)", .result = "2.5 MiB"},
    {.name = "pg_size_pretty", .signature = "(bytes numeric) -> text", .kernel = pretty_size,
     .doc = "A size as PostgreSQL shows it.", .example = "pg_size_pretty(2621440)", .result = "2560 kB"},
    {.name = "pg_size_bytes", .signature = "(size text) -> bigint", .kernel = size_in_bytes,
     .flags = FUNCTION_CAN_FAIL, .doc = "The way back.",
     .example = "pg_size_bytes('2.5 MB')", .result = "2621440"},
    {0},
};
// clang-format on
