// Hands each type to its own writer and reader.
#include "vector/text/text_format.h"

#include "vector/json/json.h"
#include "vector/opaque.h"
#include "vector/text/binary_text.h"
#include "vector/text/datetime_text.h"
#include "vector/text/digits.h"
#include "vector/text/fixed_text.h"
#include "vector/text/nested_text.h"
#include "vector/text/number_text.h"

static char *write_exact_number(char *out, Type type, const void *datum) {
    char *end = numeric_write(out, storage_load_integer(type_storage(type), datum, 0), type.scale);
    unsigned shown = type_shown_scale(type);
    for (unsigned scale = type.scale; scale > shown && end[-1] == '0'; scale--)
        end--;
    return end[-1] == '.' ? end - 1 : end;
}

static char *write_float(char *out, TypeId id, double value, const TextStyle *style) {
    return style->rounds_floats ? float_write_rounded(out, id, value, style->dropped_float_digits)
                                : float_write(out, id, value);
}

static char *write_fixed_width(char *out, Type type, const void *datum, const TextStyle *style) {
    switch (type.id) {
    case TYPE_BOOL: return word_write(out, *(const uint8_t *)datum ? "t" : "f");
    case TYPE_FLOAT32: return write_float(out, type.id, *(const float *)datum, style);
    case TYPE_FLOAT64: return write_float(out, type.id, *(const double *)datum, style);
    case TYPE_UUID: return uuid_write(out, *(const Int128 *)datum);
    case TYPE_DATE: return date_write_styled(out, *(const int32_t *)datum, style);
    case TYPE_TIME: return time_write(out, *(const int64_t *)datum);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return timestamp_write_styled(out, type.id, *(const int64_t *)datum, style);
    case TYPE_INTERVAL: return interval_write(out, *(const Interval *)datum, style->intervals);
    default: return write_exact_number(out, type, datum);
    }
}

void text_format(Type type, const void *datum, const TextStyle *style, Buffer *out) {
    if (type_is_nested(type)) {
        nested_format(type, datum, style, out);
    } else if (type.id == TYPE_BYTEA) {
        bytea_format(datum, out);
    } else if (type.id == TYPE_OPAQUE) {
        opaque_format(type, datum, out);
    } else if (type_storage(type) == STORAGE_STRING) {
        const String *string = datum;
        buffer_append(out, string_text(string), string->length);
    } else {
        style = text_style_or_default(style);
        char *room = buffer_room(out, TEXT_FIXED_MAX_BYTES);
        if (room) out->length += (size_t)(write_fixed_width(room, type, datum, style) - room);
    }
}

// Any abbreviation will do, unless it fits both "on" and "off".
static bool bool_parse(TextCursor text, bool *out, Error *err) {
    static const char *const words[][2] = {
        {"false", "true"}, {"no", "yes"}, {"off", "on"}, {"0", "1"}};
    TextCursor word = cursor_trim(text);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *out = cursor_abbreviates(word, words[i][1]);
        if (*out != cursor_abbreviates(word, words[i][0])) return true;
    }
    return fail_input_syntax(SQLSTATE_INVALID_TEXT_REPRESENTATION, "boolean", text, err);
}

static bool parse_exact_number(Type type, TextCursor text, Datum *out, Error *err) {
    Int128 number;
    TRY(type.id == TYPE_NUMERIC ? numeric_parse(type, text, &number, err)
                                : integer_parse(type, text, &number, err));
    storage_store_integer(type_storage(type), out, 0, number);
    return true;
}

static bool parse_float(Type type, TextCursor text, Arena *arena, Datum *out, Error *err) {
    double number;
    TRY(float_parse(type.id, text, arena, &number, err));
    *out = value_float(type, number).as;
    return true;
}

static bool parse_datetime(Type type, TextCursor text, const TextStyle *style, Datum *out,
                           Error *err) {
    int64_t number;
    TRY(datetime_parse(type.id, text, style, &number, err));
    storage_store_integer(type_storage(type), out, 0, number);
    return true;
}

bool text_parse(Type type, const char *text, size_t length, const TextStyle *style, Arena *arena,
                Datum *out, Error *err) {
    TextCursor cursor = {text, text + length};
    out->i128 = 0;
    style = text_style_or_default(style);
    switch (type.id) {
    case TYPE_UNKNOWN:
    case TYPE_TEXT:
    case TYPE_VARCHAR:
    case TYPE_CHAR: return text_fit(type, string_make(text, length), arena, &out->string, err);
    case TYPE_JSON:
        out->string = string_make(text, length);
        return json_validate(text, length, err);
    case TYPE_JSONB: return jsonb_parse(text, length, arena, &out->string, err);
    case TYPE_BOOL: return bool_parse(cursor, &out->boolean, err);
    case TYPE_FLOAT32:
    case TYPE_FLOAT64: return parse_float(type, cursor, arena, out, err);
    case TYPE_BYTEA: return bytea_parse(cursor, arena, &out->string, err);
    case TYPE_UUID: return uuid_parse_text(cursor, &out->i128, err);
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: return parse_datetime(type, cursor, style, out, err);
    case TYPE_INTERVAL: return interval_parse(cursor, style->intervals, &out->interval, err);
    case TYPE_OPAQUE: return opaque_parse(type, cursor, style->zone, arena, &out->string, err);
    case TYPE_LIST:
    case TYPE_STRUCT:
    case TYPE_MAP: return nested_parse(type, cursor, style, arena, &out->string, err);
    default: return parse_exact_number(type, cursor, out, err);
    }
}
