#include "library/schema_format.h"

#include <stdio.h>
#include <stdlib.h>

// One that ends with a colon is followed by parameters.
typedef struct Format {
    const char *text;
    ArrowKind kind;
    uint32_t width;
    bool is_signed;
    ArrowUnit unit;
} Format;

static const Format formats[] = {
    {"n", ARROW_NULL},
    {"b", ARROW_BOOL},
    {"c", ARROW_INT, 1, true},
    {"C", ARROW_INT, 1},
    {"s", ARROW_INT, 2, true},
    {"S", ARROW_INT, 2},
    {"i", ARROW_INT, 4, true},
    {"I", ARROW_INT, 4},
    {"l", ARROW_INT, 8, true},
    {"L", ARROW_INT, 8},
    {"e", ARROW_FLOAT, 2},
    {"f", ARROW_FLOAT, 4},
    {"g", ARROW_FLOAT, 8},
    {"d:", ARROW_DECIMAL, 16},
    {"z", ARROW_BINARY, 4},
    {"Z", ARROW_LARGE_BINARY, 8},
    {"vz", ARROW_BINARY_VIEW},
    {"w:", ARROW_FIXED_BINARY},
    {"u", ARROW_UTF8, 4},
    {"U", ARROW_LARGE_UTF8, 8},
    {"vu", ARROW_UTF8_VIEW},
    {"tdD", ARROW_DATE, 4},
    {"tdm", ARROW_DATE, 8},
    {"tts", ARROW_TIME, 4, .unit = ARROW_SECOND},
    {"ttm", ARROW_TIME, 4, .unit = ARROW_MILLISECOND},
    {"ttu", ARROW_TIME, 8, .unit = ARROW_MICROSECOND},
    {"ttn", ARROW_TIME, 8, .unit = ARROW_NANOSECOND},
    {"tss:", ARROW_TIMESTAMP, 8, .unit = ARROW_SECOND},
    {"tsm:", ARROW_TIMESTAMP, 8, .unit = ARROW_MILLISECOND},
    {"tsu:", ARROW_TIMESTAMP, 8, .unit = ARROW_MICROSECOND},
    {"tsn:", ARROW_TIMESTAMP, 8, .unit = ARROW_NANOSECOND},
    {"tDs", ARROW_DURATION, 8, .unit = ARROW_SECOND},
    {"tDm", ARROW_DURATION, 8, .unit = ARROW_MILLISECOND},
    {"tDu", ARROW_DURATION, 8, .unit = ARROW_MICROSECOND},
    {"tDn", ARROW_DURATION, 8, .unit = ARROW_NANOSECOND},
    {"tiM", ARROW_INTERVAL, 4},
    {"tiD", ARROW_INTERVAL, 8},
    {"tin", ARROW_INTERVAL, 16},
    {"+l", ARROW_LIST, 4},
    {"+L", ARROW_LARGE_LIST, 8},
    {"+vl", ARROW_LIST_VIEW, 4},
    {"+vL", ARROW_LARGE_LIST_VIEW, 8},
    {"+w:", ARROW_FIXED_LIST},
    {"+s", ARROW_STRUCT},
    {"+m", ARROW_MAP, 4},
    {"+r", ARROW_RUN_END},
    {"+ud:", ARROW_UNION},
    {"+us:", ARROW_UNION},
};

// ---- Writing

static bool describes(const Format *format, const ArrowField *field) {
    TRY(format->kind == field->kind);
    switch (field->kind) {
    case ARROW_INT: return format->width == field->width && format->is_signed == field->is_signed;
    case ARROW_FLOAT:
    case ARROW_DATE:
    case ARROW_INTERVAL: return format->width == field->width;
    case ARROW_TIME:
    case ARROW_TIMESTAMP:
    case ARROW_DURATION: return format->unit == field->unit;
    default: return true;
    }
}

FormatText schema_format_write(const ArrowField *field) {
    const Format *format = formats;
    while (!describes(format, field))
        format++;
    FormatText out;
    char *at = stpcpy(out.text, format->text), *end = out.text + sizeof out.text;
    if (field->kind == ARROW_DECIMAL)
        (void)snprintf(at, (size_t)(end - at), "%d,%d", field->precision, field->scale);
    if (field->kind == ARROW_FIXED_BINARY)
        (void)snprintf(at, (size_t)(end - at), "%u", field->width);
    if (field->zone) (void)snprintf(at, (size_t)(end - at), "%s", field->zone);
    for (uint32_t i = 0; field->kind == ARROW_UNION && i < field->child_count && at < end; i++)
        at += snprintf(at, (size_t)(end - at), "%s%u", i > 0 ? "," : "", i);
    return out;
}

// ---- Reading

// Passes the comma after it too.
static bool read_number(const char **text, int32_t least, int32_t *out) {
    char *end;
    long long number = strtoll(*text, &end, 10);
    TRY(end > *text && number >= least && number <= INT32_MAX);
    *text = end + (*end == ',');
    *out = (int32_t)number;
    return true;
}

static bool read_decimal(const char *text, ArrowField *field) {
    int32_t bits = 128;
    TRY(read_number(&text, 1, &field->precision) && read_number(&text, -INT8_MAX, &field->scale));
    TRY(!*text || read_number(&text, 32, &bits));
    field->width = (uint32_t)bits / 8;
    return !*text && bits <= 256 && (bits & (bits - 1)) == 0;
}

static bool read_parameters(const char *text, ArrowField *field) {
    if (field->kind == ARROW_DECIMAL) return read_decimal(text, field);
    if (field->kind == ARROW_TIMESTAMP) field->zone = text;
    if (field->kind == ARROW_TIMESTAMP || field->kind == ARROW_UNION) return true;
    int32_t width;
    TRY(read_number(&text, 0, &width));
    field->width = (uint32_t)width;
    return !*text;
}

bool schema_format_read(const char *format, ArrowField *field) {
    // Polars has integers of 128 bits, which Arrow lacks. They are laid out as decimals are.
    if (strcmp(format, "_pli128") == 0) format = "d:38,0";
    for (const Format *known = formats; known < formats + COUNT_OF(formats); known++) {
        size_t length = strlen(known->text);
        if (strncmp(format, known->text, length) != 0) continue;
        field->kind = known->kind;
        field->width = known->width;
        field->is_signed = known->is_signed;
        field->unit = known->unit;
        return format[length - 1] == ':' ? read_parameters(format + length, field)
                                         : !format[length];
    }
    return false;
}
