#include "expr/cast/value.h"

#include <math.h>

#include "expr/cast/system.h"
#include "expr/failures.h"
#include "vector/bounds.h"
#include "vector/json/json.h"
#include "vector/json/value.h"
#include "vector/number/numeric.h"
#include "vector/text/fixed_text.h"
#include "vector/text/float_digits.h"
#include "vector/text/text_cursor.h"
#include "vector/text/text_format.h"
#include "vector/time/calendar.h"
#include "vector/vector.h"

static Int128 load_integer(const ValueCast *cast, const void *in) {
    return storage_load_integer(type_storage(cast->from), in, 0);
}

static double load_float(const ValueCast *cast, const void *in) {
    return cast->from.id == TYPE_FLOAT32 ? *(const float *)in : *(const double *)in;
}

static bool fail_range(const ValueCast *cast) {
    if (cast->gives_null) return false;
    return fail_out_of_range(cast->to, cast->err);
}

// Stores number * 10^exponent as an integer or a numeric.
static bool store_exact(const ValueCast *cast, Int128 number, int exponent, void *out) {
    Bounds bounds = bounds_of_type(cast->to);
    if (!numeric_shift(number, exponent + cast->to.scale, ROUNDING_NEAREST, &number) ||
        number < bounds.min || number > bounds.max)
        return fail_range(cast);
    storage_store_integer(type_storage(cast->to), out, 0, number);
    return true;
}

static bool exact_to_exact(const ValueCast *cast, const void *in, void *out) {
    return store_exact(cast, load_integer(cast, in), -cast->from.scale, out);
}

static bool exact_to_float(const ValueCast *cast, const void *in, void *out) {
    if (cast->to.id == TYPE_FLOAT32)
        *(float *)out = numeric_to_float(load_integer(cast, in), cast->from.scale);
    else
        *(double *)out = numeric_to_double(load_integer(cast, in), cast->from.scale);
    return true;
}

static bool float_to_integer(const ValueCast *cast, const void *in, void *out) {
    double rounded = rint(load_float(cast, in));
    if (isnan(rounded) || fabs(rounded) > 0x1p64) return fail_range(cast);
    return store_exact(cast, (Int128)rounded, 0, out);
}

static bool float_to_numeric(const ValueCast *cast, const void *in, void *out) {
    double value = load_float(cast, in);
    if (isnan(value))
        return FAIL(cast->err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot convert NaN to numeric");
    if (isinf(value)) return fail_range(cast);
    Decimal decimal = value == 0 ? (Decimal){0} : float_significant(cast->from.id, fabs(value));
    Int128 digits = decimal.digits;
    return store_exact(cast, value < 0 ? -digits : digits, decimal.exponent, out);
}

static bool float_to_float(const ValueCast *cast, const void *in, void *out) {
    double value = load_float(cast, in);
    if (cast->to.id == TYPE_FLOAT64) {
        *(double *)out = value;
        return true;
    }
    float narrow = (float)value;
    if (narrow != value && (narrow == 0 || isinf(narrow)))
        return FAIL(cast->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "value out of range: %s",
                    narrow == 0 ? "underflow" : "overflow");
    *(float *)out = narrow;
    return true;
}

static bool integer_to_bool(const ValueCast *cast, const void *in, void *out) {
    *(uint8_t *)out = load_integer(cast, in) != 0;
    return true;
}

// The cast spells out what the output format abbreviates.
static bool bool_to_text(const ValueCast *cast, const void *in, void *out) {
    const char *word = load_integer(cast, in) ? "true" : "false";
    return text_fit(cast->to, string_make(word, strlen(word)), cast->arena, out, cast->err);
}

static bool char_to_text(const ValueCast *cast, const void *in, void *out) {
    return text_fit(cast->to, text_without_padding(in), cast->arena, out, cast->err);
}

static bool any_to_text(const ValueCast *cast, const void *in, void *out) {
    // All but a long bytea fit here, and the buffer moves to the arena if it has to grow.
    char room[2 * TEXT_FIXED_MAX_BYTES];
    Buffer buffer = {.data = room, .capacity = sizeof room, .arena = cast->arena};
    text_format(cast->from, in, cast->style, &buffer);
    TRY(buffer_check(&buffer, cast->err));
    if (buffer.length > STRING_MAX_BYTES)
        return FAIL(cast->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "text result is too long");
    String text = string_make(buffer.data, buffer.length);
    if (buffer.data == room) TRY(string_keep(&text, cast->arena, cast->err));
    return text_fit(cast->to, text, cast->arena, out, cast->err);
}

// Whether it can be a float, a date or a time without having a digit.
static bool is_special_word(TextCursor text) {
    static const char *const words[] = {"nan", "infinity", "epoch", "allballs"};
    cursor_take_minus(&text);
    TextCursor word = cursor_take(&text, ascii_is_letter);
    for (size_t i = 0; !cursor_done(&word) && i < COUNT_OF(words); i++)
        if (cursor_abbreviates(word, words[i])) return cursor_done(&text);
    return false;
}

// Most text that is no number or time shows it at once, which spares the reader writing a message.
static bool is_plainly_not(Type type, const String *string) {
    TypeCategory category = type_category(type.id);
    if (category != CATEGORY_NUMBER && category != CATEGORY_DATETIME) return false;
    TextCursor text = {string_text(string), string_text(string) + string->length};
    for (const char *at = text.at; at < text.end; at++)
        if (ascii_is_digit(*at)) return false;
    return !is_special_word(cursor_trim(text));
}

static bool text_to_any(const ValueCast *cast, const void *in, void *out) {
    const String *text = in;
    if (cast->gives_null && is_plainly_not(cast->to, text)) return false;
    Datum datum;
    TRY(text_parse(cast->to, string_text(text), text->length, cast->style, cast->arena, &datum,
                   cast->err));
    memcpy(out, &datum, type_width(cast->to));
    return true;
}

static bool date_to_timestamp(const ValueCast *cast, const void *in, void *out) {
    int32_t date = *(const int32_t *)in;
    if (!date_is_finite(date)) {
        *(int64_t *)out = date < 0 ? TIMESTAMP_MINUS_INFINITY : TIMESTAMP_INFINITY;
        return true;
    }
    Int128 timestamp = (Int128)date * MICROSECONDS_PER_DAY;
    if (timestamp != (int64_t)timestamp)
        return FAIL(cast->err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "date out of range for timestamp");
    *(int64_t *)out = (int64_t)timestamp;
    return true;
}

static bool timestamp_to_date(const ValueCast *cast, const void *in, void *out) {
    UNUSED(cast);
    *(int32_t *)out = timestamp_date_or_infinity(*(const int64_t *)in);
    return true;
}

// Drops whole days.
static bool any_to_time(const ValueCast *cast, const void *in, void *out) {
    bool from_interval = cast->from.id == TYPE_INTERVAL;
    int64_t microseconds =
        from_interval ? ((const Interval *)in)->microseconds : *(const int64_t *)in;
    *(int64_t *)out = timestamp_time(microseconds);
    return true;
}

static bool time_to_interval(const ValueCast *cast, const void *in, void *out) {
    UNUSED(cast);
    *(Interval *)out = (Interval){.microseconds = *(const int64_t *)in};
    return true;
}

static bool jsonb_to_any(const ValueCast *cast, const void *in, void *out) {
    Datum datum;
    TRY(jsonb_to_scalar(in, cast->to, cast->arena, &datum, cast->err));
    memcpy(out, &datum, type_width(cast->to));
    return true;
}

// A null gives zeros, which cast_values then marks as NULL.
static bool json_to_value(const ValueCast *cast, const void *in, void *out) {
    TextCursor value = json_value(in);
    Datum datum = {.i128 = 0};
    if (json_kind(value) == JSON_NUMBER && type_is_integer(cast->to))
        TRY(json_round(value, cast->to, &datum, cast->err));
    else if (json_kind(value) != JSON_NULL)
        TRY(json_read(cast->to, value, cast->style, cast->arena, &datum, cast->err));
    memcpy(out, &datum, type_width(cast->to));
    return true;
}

static bool value_to_json(const ValueCast *cast, const void *in, void *out) {
    Buffer text = buffer_new(cast->arena);
    JsonWriter writer = {&text, cast->style, ",", ":", cast->err};
    TRY(json_write(&writer, cast->from, in) && buffer_check(&text, cast->err) &&
        json_check_length(text.length, cast->err));
    String json = string_make(text.data, text.length);
    return text_to_any(cast, &json, out);
}

// A map with a key that does not convert is lost as a whole.
static bool map_to_map(const ValueCast *cast, const void *in, void *out) {
    ValueCast strict = *cast;
    strict.gives_null = false;
    String map = *(const String *)in;
    return cast_nested(&strict, &(Vector){.type = cast->from, .value_count = 1, .values = &map},
                       out);
}

CastStep *cast_step(Type from, Type to) {
    if (cast_reads_json(from, to)) return json_to_value;
    if (cast_writes_json(from, to)) return value_to_json;
    CastStep *system_step = system_cast_step(from, to);
    if (system_step) return system_step;
    if (from.id == TYPE_CHAR && type_is_text(to) && to.id != TYPE_CHAR) return char_to_text;
    if (from.id == TYPE_UNKNOWN || type_is_text(from) || from.id == TYPE_JSON) return text_to_any;
    if (type_is_text(to)) return from.id == TYPE_BOOL ? bool_to_text : any_to_text;
    if (from.id == TYPE_JSONB) return jsonb_to_any;
    switch (to.id) {
    case TYPE_MAP: return map_to_map;
    case TYPE_BOOL: return integer_to_bool;
    case TYPE_NUMERIC: return type_is_float(from) ? float_to_numeric : exact_to_exact;
    case TYPE_FLOAT32:
    case TYPE_FLOAT64: return type_is_float(from) ? float_to_float : exact_to_float;
    case TYPE_DATE: return timestamp_to_date;
    case TYPE_TIME: return any_to_time;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: return date_to_timestamp;
    case TYPE_INTERVAL: return time_to_interval;
    default: return type_is_float(from) ? float_to_integer : exact_to_exact;
    }
}
