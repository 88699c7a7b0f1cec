// DuckDB's printf. The C library writes the numbers, from a conversion that is put together here
// out of checked parts.
#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "expr/functions/text/characters.h"
#include "expr/functions/text_result.h"

enum { MAX_WIDTH = 1000, NUMBER_BYTES = MAX_WIDTH + 400 };

typedef struct Conversion {
    bool pads_right, pads_zeros, groups, is_alternate;
    char sign; // For a number that is not negative, or 0.
    int width, precision;
    char letter;
} Conversion;

static int read_count(const char **at, const char *end) {
    int count = 0;
    for (; *at < end && isdigit((uint8_t) * *at); ++*at)
        count = MIN(count * 10 + (**at - '0'), MAX_WIDTH + 1);
    return count;
}

static bool read_conversion(const char **at, const char *end, Conversion *out, Error *err) {
    *out = (Conversion){.precision = -1};
    for (; *at < end && strchr("-0,#+ ", **at); ++*at) {
        out->pads_right |= **at == '-';
        out->pads_zeros |= **at == '0';
        out->groups |= **at == ',';
        out->is_alternate |= **at == '#';
        if (**at == '+' || (**at == ' ' && !out->sign)) out->sign = **at;
    }
    out->width = read_count(at, end);
    if (*at < end && **at == '.') {
        ++*at;
        out->precision = read_count(at, end);
    }
    while (*at < end && strchr("hl", **at))
        ++*at;
    if (*at == end || !strchr("sdixXofFeEgG", **at) || MAX(out->width, out->precision) > MAX_WIDTH)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid conversion in printf()");
    out->letter = *(*at)++;
    return true;
}

// Writes the magnitude.
static bool write_number(const Conversion *conversion, const Value *value, char *digits,
                         bool *is_negative, Error *err) {
    bool wants_integer = strchr("dixXo", conversion->letter);
    if (!type_is_number(value->type) || (wants_integer && !type_is_integer(value->type)))
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "printf() cannot write %s with %%%c",
                    type_id_name(value->type.id), conversion->letter);
    char format[16];
    char letter = strchr("di", conversion->letter) ? 'u' : conversion->letter;
    bool is_alternate = conversion->is_alternate && letter != 'u';
    (void)snprintf(format, sizeof format, "%%%s.*%s%c", is_alternate ? "#" : "",
                   wants_integer ? "ll" : "", letter);
    double number =
        type_is_float(value->type) ? value_as_float(value) : (double)value_as_integer(value);
    *is_negative = signbit(number);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    if (wants_integer) {
        Int128 integer = value_as_integer(value);
        (void)snprintf(digits, NUMBER_BYTES, format, conversion->precision,
                       (unsigned long long)(integer < 0 ? -integer : integer));
    } else {
        (void)snprintf(digits, NUMBER_BYTES, format, conversion->precision, fabs(number));
    }
#pragma GCC diagnostic pop
    return true;
}

static bool append_number(Buffer *out, const Conversion *conversion, const Value *value,
                          Error *err) {
    char digits[NUMBER_BYTES];
    bool is_negative;
    TRY(write_number(conversion, value, digits, &is_negative, err));
    char sign = is_negative ? '-' : conversion->sign;
    size_t grouped = conversion->groups ? strspn(digits, "0123456789") : 0;
    size_t length = (sign != 0) + strlen(digits) + (MAX(grouped, 1) - 1) / 3;
    size_t padding = (size_t)conversion->width - MIN(length, (size_t)conversion->width);

    if (!conversion->pads_right && !conversion->pads_zeros) append_repeated(out, ' ', padding);
    if (sign) buffer_append_char(out, sign);
    if (!conversion->pads_right && conversion->pads_zeros) append_repeated(out, '0', padding);
    for (size_t i = 0; digits[i]; i++) {
        if (i > 0 && i < grouped && (grouped - i) % 3 == 0) buffer_append_char(out, ',');
        buffer_append_char(out, digits[i]);
    }
    if (conversion->pads_right) append_repeated(out, ' ', padding);
    return true;
}

static bool append_text(const Call *call, Buffer *out, const Conversion *conversion,
                        const Value *value) {
    Vector vector = vector_constant(value);
    vector.encoding = ENCODING_FLAT;
    TRY(cast_vector(&vector, type_of(TYPE_TEXT), call_zone(call), call->scratch, &vector,
                    call->err));
    const char *text = string_text(vector.values);
    const char *end =
        skip_characters(text, text_end(vector.values), (uint64_t)conversion->precision);
    size_t length = utf8_count_characters(text, (size_t)(end - text));
    size_t padding = (size_t)conversion->width - MIN(length, (size_t)conversion->width);
    if (!conversion->pads_right) append_repeated(out, ' ', padding);
    append_between(out, text, end);
    if (conversion->pads_right) append_repeated(out, ' ', padding);
    return true;
}

static bool print_row(const Call *call, size_t row, Buffer *out) {
    const String *format = &CALL_ARG(String, call, 0, row);
    const char *end = text_end(format);
    size_t arg = 1;
    for (const char *at = string_text(format); at < end;) {
        char character = *at++;
        if (character != '%' || (at < end && *at == '%')) {
            buffer_append_char(out, character);
            at += character == '%';
            continue;
        }
        Conversion conversion;
        TRY(read_conversion(&at, end, &conversion, call->err));
        if (arg == call->arg_count)
            return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                        "too few arguments for printf()");
        Value value = vector_get(&call->args[arg++], (uint32_t)row);
        TRY(conversion.letter == 's' ? append_text(call, out, &conversion, &value)
                                     : append_number(out, &conversion, &value, call->err));
    }
    return true;
}
WRITING_KERNEL(print)

static bool bind_print(const ExprBuilder *builder, const Function *function, const Expr **args,
                       uint32_t count, Type *result) {
    UNUSED(function), UNUSED(result);
    for (uint32_t i = 1; i < count; i++) {
        Type type = args[i]->type;
        if (type.id == TYPE_NUMERIC) type = type_of(TYPE_FLOAT64);
        if (type.id == TYPE_UNKNOWN) type = type_of(TYPE_TEXT);
        TRY(args[i] = build_cast(builder, args[i], type, CAST_EXPLICIT));
    }
    return true;
}

// clang-format off
const Function printf_functions[] = {
    {.name = "printf", .signature = "(template text, x any...) -> text", .kernel = print,
     .flags = FUNCTION_CAN_FAIL, .bind = bind_print,
     .doc = "Fills in `%s`, `%d`, `%x`, `%o`, `%f`, `%e` and `%g` as C does. The flag `,` groups thousands.",
     .example = "printf('%s: %,.2f', 'sum', 1234.5)", .result = "sum: 1,234.50"},
    {0},
};
// clang-format on
