#include "parquet/convert.h"

#include <math.h>

#include "base/utf8.h"
#include "kernel/decode.h"
#include "vector/json/json.h"
#include "vector/number/float16.h"
#include "vector/number/wide_decimal.h"
#include "vector/time/calendar.h"
#include "vector/uuid.h"

bool convert_works_in_place(const ParquetColumn *column) {
    if (column->physical == PHYSICAL_FIXED_BYTES || column->is_wide_decimal) return false;
    return column->raw_width == type_width(column->type);
}

static int64_t nanos_to_micros(int64_t nanos) {
    return nanos / 1000 - (nanos % 1000 < 0);
}

typedef struct Range {
    int64_t low, high;
} Range;

// The stored integers that the column's type takes as they are.
static Range allowed_range(const ParquetColumn *column) {
    static const int64_t units_per_day[] = {[PARQUET_MILLIS] = MICROSECONDS_PER_DAY / 1000,
                                            [PARQUET_MICROS] = MICROSECONDS_PER_DAY,
                                            [PARQUET_NANOS] = MICROSECONDS_PER_DAY * 1000};
    switch (column->type.id) {
    case TYPE_INT8: return (Range){INT8_MIN, INT8_MAX};
    case TYPE_INT16: return (Range){INT16_MIN, INT16_MAX};
    case TYPE_UINT8: return (Range){0, UINT8_MAX};
    case TYPE_UINT16: return (Range){0, UINT16_MAX};
    case TYPE_TIME: return (Range){0, units_per_day[column->unit]};
    case TYPE_NUMERIC: {
        if (column->type.precision > NUMERIC_MAX_DIGITS_64) break;
        int64_t largest = (int64_t)power_of_ten(column->type.precision) - 1;
        return (Range){-largest, largest};
    }
    case TYPE_DATE: return (Range){-INT32_MAX + 1, INT32_MAX};
    default:
        if (column->unit == PARQUET_MILLIS) return (Range){INT64_MIN / 1000, INT64_MAX / 1000};
        if (column->unit == PARQUET_MICROS) return (Range){-INT64_MAX + 1, INT64_MAX};
    }
    return (Range){INT64_MIN, INT64_MAX};
}

static bool integers_fit(const ParquetColumn *column, const void *raw, size_t count) {
    Range range = allowed_range(column);
    if (range.low == INT64_MIN) return true;
    if (column->physical == PHYSICAL_INT64)
        return decode_kernels()->all_between_i64(raw, count, range.low, range.high);
    return decode_kernels()->all_between_i32(raw, count, (int32_t)MAX(range.low, INT32_MIN),
                                             (int32_t)MIN(range.high, INT32_MAX));
}

static void resize_integers(const ParquetColumn *column, const void *raw, size_t count, void *out) {
    size_t width = type_width(column->type);
    if (width == sizeof(Int128)) {
        Storage storage = column->physical == PHYSICAL_INT32 ? STORAGE_I32 : STORAGE_I64;
        for (size_t i = 0; i < count; i++)
            ((Int128 *)out)[i] = storage_load_integer(storage, raw, i);
    } else if (width != column->raw_width) {
        decode_kernels()->resize_i32(raw, count, width, out);
    } else if (raw != out) {
        memcpy(out, raw, count * width);
    }
}

static void rescale_to_micros(ParquetTimeUnit unit, int64_t *values, size_t count) {
    if (unit == PARQUET_MILLIS)
        for (size_t i = 0; i < count; i++)
            values[i] *= 1000;
    if (unit == PARQUET_NANOS)
        for (size_t i = 0; i < count; i++)
            values[i] = nanos_to_micros(values[i]);
}

// DuckDB stores the infinities as the highest integer and its negation, whatever the unit.
static bool convert_with_infinities(const ParquetColumn *column, const void *raw, size_t count,
                                    void *out) {
    bool is_date = column->type.id == TYPE_DATE;
    TRY(is_date || type_is_timestamp(column->type));
    Storage storage = is_date ? STORAGE_I32 : STORAGE_I64;
    int64_t highest = is_date ? INT32_MAX : INT64_MAX;
    int64_t factor = column->unit == PARQUET_MILLIS ? 1000 : 1;
    for (size_t i = 0; i < count; i++) {
        int64_t value = (int64_t)storage_load_integer(storage, raw, i);
        if (value <= -highest)
            value = is_date ? DATE_MINUS_INFINITY : TIMESTAMP_MINUS_INFINITY;
        else if (value != highest)
            TRY(!__builtin_mul_overflow(value, factor, &value));
        storage_store_integer(storage, out, i, value);
    }
    return true;
}

// Nanoseconds of the day, then the Julian day.
static bool convert_int96(const uint8_t *raw, size_t count, int64_t *out) {
    for (size_t i = 0; i < count; i++, raw += 12) {
        Int128 julian = (Int128)(int32_t)load_u32(raw + 8) * MICROSECONDS_PER_DAY +
                        nanos_to_micros((int64_t)load_u64(raw));
        Int128 micros = julian - (Int128)JULIAN_DAY_OF_1970 * MICROSECONDS_PER_DAY;
        // Spark computes the Julian time in 64 bits, which overflows for the last 6,700 years of
        // its range. No other timestamp is stored as those values, so truncating undoes it.
        TRY(julian >= INT64_MIN && micros <= INT64_MAX);
        out[i] = (int64_t)micros;
    }
    return true;
}

// Reads big-endian two's complement of any length. Returns false if it needs over 128 bits.
static inline bool load_decimal(const uint8_t *bytes, size_t length, Int128 *out) {
    TRY(length > 0);
    if (length <= sizeof(int64_t)) {
        *out = (int64_t)__builtin_bswap64(load_u64(bytes)) >> (64 - 8 * length);
        return true;
    }
    for (; length > sizeof *out; length--, bytes++)
        TRY(bytes[0] == (bytes[1] < 0x80 ? 0 : 0xFF));
    *out = (Int128)load_be128(bytes) >> (128 - 8 * length);
    return true;
}

static bool convert_decimals(const ParquetColumn *column, const void *raw, size_t count,
                             void *out) {
    Int128 limit = power_of_ten(column->type.precision);
    bool is_fixed = column->physical == PHYSICAL_FIXED_BYTES;
    bool is_wide = type_storage(column->type) == STORAGE_I128;
    size_t width = column->raw_width;
    const String *strings = raw;
    for (size_t i = 0; i < count; i++) {
        Int128 value;
        if (is_fixed)
            TRY(load_decimal((const uint8_t *)raw + i * width, width, &value));
        else
            TRY(load_decimal((const uint8_t *)string_text(&strings[i]), strings[i].length, &value));
        TRY(value > -limit && value < limit);
        storage_store_integer(is_wide ? STORAGE_I128 : STORAGE_I64, out, i, value);
    }
    return true;
}

static bool load_wide_decimal(const uint8_t *bytes, size_t length, WideDecimal *out) {
    for (; length > sizeof *out; length--, bytes++)
        TRY(bytes[0] == (bytes[1] < 0x80 ? 0 : 0xFF));
    memset(out, bytes[0] < 0x80 ? 0 : 0xFF, sizeof *out);
    for (size_t i = 0; i < length; i++)
        ((uint8_t *)out)[i] = bytes[length - 1 - i];
    return true;
}

// The extra digits of a long double absorb the rounding of these steps.
static bool round_wide_decimal(const uint8_t *bytes, size_t length, long double divisor,
                               double *out) {
    long double digits = (int8_t)bytes[0];
    for (size_t i = 1; i < length; i++)
        digits = digits * 256 + bytes[i];
    *out = (double)(digits / divisor);
    return isfinite(*out);
}

static bool convert_wide_decimals(const ParquetColumn *column, const void *raw, size_t count,
                                  void *out) {
    long double divisor = powl(10, column->wide_scale);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *bytes = (const uint8_t *)raw + i * column->raw_width;
        size_t length = column->raw_width;
        if (column->physical == PHYSICAL_BYTE_ARRAY) {
            const String *string = (const String *)raw + i;
            bytes = (const uint8_t *)string_text(string);
            length = string->length;
        }
        TRY(length > 0);
        if (column->type.id == TYPE_FLOAT64) {
            TRY(round_wide_decimal(bytes, length, divisor, (double *)out + i));
            continue;
        }
        WideDecimal value;
        TRY(load_wide_decimal(bytes, length, &value));
        TRY(wide_decimal_narrow(value, column->wide_scale - column->type.scale, (Int128 *)out + i));
    }
    return true;
}

// Unsigned months, days and milliseconds.
static bool load_interval(const uint8_t *bytes, Interval *out) {
    *out = (Interval){.months = (int32_t)load_u32(bytes),
                      .days = (int32_t)load_u32(bytes + 4),
                      .microseconds = (int64_t)load_u32(bytes + 8) * 1000};
    return out->months >= 0 && out->days >= 0;
}

static bool convert_fixed_bytes(const ParquetColumn *column, const uint8_t *raw, size_t count,
                                void *out) {
    TypeId id = column->type.id;
    size_t width = column->raw_width;
    for (size_t i = 0; i < count; i++, raw += width) {
        switch (id) {
        case TYPE_UUID: ((Int128 *)out)[i] = uuid_load(raw); break;
        case TYPE_FLOAT32: ((float *)out)[i] = float16_load(raw); break;
        case TYPE_INTERVAL: TRY(load_interval(raw, (Interval *)out + i)); break;
        default: ((String *)out)[i] = string_make((const char *)raw, width); break;
        }
    }
    return true;
}

static bool convert(const ParquetColumn *column, const void *raw, size_t count, void *out) {
    if (column->physical == PHYSICAL_INT32 || column->physical == PHYSICAL_INT64) {
        if (!integers_fit(column, raw, count))
            return convert_with_infinities(column, raw, count, out);
        resize_integers(column, raw, count, out);
        rescale_to_micros(column->unit, out, count);
        return true;
    }
    if (column->physical == PHYSICAL_INT96)
        return column->type.id == TYPE_BYTEA ? convert_fixed_bytes(column, raw, count, out)
                                             : convert_int96(raw, count, out);
    if (column->is_wide_decimal) return convert_wide_decimals(column, raw, count, out);
    if (column->type.id == TYPE_NUMERIC) return convert_decimals(column, raw, count, out);
    if (column->physical == PHYSICAL_FIXED_BYTES)
        return convert_fixed_bytes(column, raw, count, out);
    if (raw != out) memcpy(out, raw, count * column->raw_width);
    return true;
}

static bool check_json(const String *documents, size_t count, Error *err) {
    for (size_t i = 0; i < count; i++)
        TRY(json_validate(string_text(&documents[i]), documents[i].length, err));
    return true;
}

bool convert_values(const ParquetColumn *column, const void *raw, size_t count, void *out,
                    Error *err) {
    if (column->type.id == TYPE_JSON) TRY(check_json(raw, count, err));
    if (convert(column, raw, count, out)) return true;
    if (column->is_wide_decimal && column->type.id == TYPE_NUMERIC) {
        error_set(err, 0, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                  "a decimal has more digits than %s holds", type_name(column->type).text);
        error_hint(err, "With wide_decimals_as_double = true, read_parquet rounds it.");
        return false;
    }
    return DAMAGED(err, "a stored value is out of range for type %s", type_name(column->type).text);
}

bool convert_bound(const ParquetColumn *column, Bytes stored, Value *out) {
    size_t length = bytes_left(stored);
    TRY(stored.at && length <= STRING_MAX_BYTES);
    Datum aligned[2] = {0}; // The second is slack.
    const void *raw = aligned;
    if (column->physical == PHYSICAL_BYTE_ARRAY) {
        aligned->string = string_make((const char *)stored.at, length);
        bool is_text = column->type.id == TYPE_TEXT || column->type.id == TYPE_JSON;
        TRY(!is_text || utf8_is_valid((const char *)stored.at, length));
    } else if (column->physical == PHYSICAL_FIXED_BYTES || column->physical == PHYSICAL_INT96) {
        TRY(length == column->raw_width);
        raw = stored.at;
    } else {
        TRY(length == column->raw_width);
        TRY(column->physical != PHYSICAL_BOOLEAN || *stored.at <= 1);
        memcpy(aligned, stored.at, length);
    }
    *out = (Value){.type = column->type};
    Error ignored;
    return convert_values(column, raw, 1, &out->as, &ignored);
}
