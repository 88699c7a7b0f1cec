// Values of a fixed width, to and from the way that Arrow stores them. What lies under a NULL is
// arbitrary, so it is never checked.
#include "vector/arrow/arrow.h"
#include "vector/number/float16.h"
#include "vector/number/numeric.h"
#include "vector/number/wide_decimal.h"
#include "vector/time/calendar.h"
#include "vector/uuid.h"

enum { MILLISECONDS_PER_DAY = 86400000 };

typedef struct MonthDayNano {
    int32_t months, days;
    int64_t nanoseconds;
} MonthDayNano;

// ---- From Arrow. Each function gives false if the value is out of range.

static inline bool load_microseconds(const ArrowField *field, const char *value, int64_t *out) {
    int64_t stored = arrow_load_integer(value, field->width, 0);
    switch (field->unit) {
    case ARROW_SECOND: return !__builtin_mul_overflow(stored, MICROSECONDS_PER_SECOND, out);
    case ARROW_MILLISECOND: return !__builtin_mul_overflow(stored, 1000, out);
    case ARROW_MICROSECOND: *out = stored; return true;
    default: *out = floor_divide(stored, NANOSECONDS_PER_MICROSECOND); return true;
    }
}

static inline bool load_decimal(const ArrowField *field, const char *value, Int128 limit,
                                Int128 *out) {
    if (field->width == sizeof(WideDecimal)) {
        WideDecimal wide;
        memcpy(&wide, value, sizeof wide);
        TRY(wide_decimal_narrow(wide, (unsigned)MAX(field->scale, 0) - field->type.scale, out));
    } else if (field->width == sizeof *out) {
        memcpy(out, value, sizeof *out);
    } else {
        *out = arrow_load_integer(value, field->width, 0);
    }
    if (field->scale < 0) TRY(numeric_shift(*out, -field->scale, ROUNDING_TRUNCATE, out));
    return *out > -limit && *out < limit;
}

static inline bool load_date(const ArrowField *field, const char *value, int32_t *out) {
    int64_t days = arrow_load_integer(value, field->width, 0);
    bool has_milliseconds = field->width == sizeof(int64_t);
    if (has_milliseconds) days = floor_divide(days, MILLISECONDS_PER_DAY);
    *out = (int32_t)days;
    return date_in_range(days) || (!has_milliseconds && !date_is_finite(*out));
}

static bool load_interval(const ArrowField *field, const char *value, Interval *out) {
    *out = (Interval){0};
    if (field->kind == ARROW_DURATION) return load_microseconds(field, value, &out->microseconds);
    const int32_t *words = (const int32_t *)value;
    if (field->width == sizeof(int32_t)) {
        out->months = words[0];
    } else if (field->width == sizeof(int64_t)) {
        *out = (Interval){.days = words[0], .microseconds = (int64_t)words[1] * 1000};
    } else {
        const MonthDayNano *parts = (const MonthDayNano *)value;
        *out = (Interval){floor_divide(parts->nanoseconds, NANOSECONDS_PER_MICROSECOND),
                          parts->days, parts->months};
    }
    return true;
}

static inline ALWAYS_INLINE bool load_value(const ArrowField *field, TypeId id, const char *value,
                                            Int128 limit, Datum *out) {
    switch (id) {
    case TYPE_BOOL: out->boolean = *value != 0; return true;
    case TYPE_FLOAT32: out->f32 = float16_load(value); return true;
    case TYPE_NUMERIC: return load_decimal(field, value, limit, &out->i128);
    case TYPE_DATE: return load_date(field, value, &out->i32);
    case TYPE_TIME:
        return load_microseconds(field, value, &out->i64) && out->i64 >= 0 &&
               out->i64 <= MICROSECONDS_PER_DAY;
    case TYPE_TIMESTAMP:
        return load_microseconds(field, value, &out->i64) &&
               (timestamp_in_range(out->i64) || !timestamp_is_finite(out->i64));
    case TYPE_INTERVAL: return load_interval(field, value, &out->interval);
    case TYPE_UUID: out->i128 = uuid_load(value); return true;
    default:
        out->string = string_make(value, field->width);
        return field->width <= STRING_MAX_BYTES;
    }
}

// With constants for `id` and `width`, this is a tight loop.
static inline ALWAYS_INLINE bool load_all(const ArrowField *field, TypeId id, size_t width,
                                          const char *values, Vector *out) {
    Int128 limit = id == TYPE_NUMERIC ? power_of_ten(out->type.precision) : 0;
    ArrowField local = *field; // The stores cannot change it.
    for (size_t i = 0; i < out->value_count; i++) {
        Datum datum = {.i128 = 0};
        if (validity_get(out->validity, i))
            TRY(load_value(&local, id, values + i * local.width, limit, &datum));
        memcpy((char *)out->values + i * width, &datum, width);
    }
    return true;
}

static bool convert(const ArrowField *field, const char *values, Vector *out) {
    size_t width = type_width(out->type);
    if (out->type.id == TYPE_DATE) return load_all(field, TYPE_DATE, 4, values, out);
    if (type_is_timestamp(out->type)) return load_all(field, TYPE_TIMESTAMP, 8, values, out);
    if (out->type.id == TYPE_NUMERIC && width == 8)
        return load_all(field, TYPE_NUMERIC, 8, values, out);
    return load_all(field, out->type.id, width, values, out);
}

bool arrow_import_fixed(const ArrowField *field, const char *values, Arena *arena, Vector *out,
                        Error *err) {
    Type type = out->type;
    if ((type_is_integer(type) || type_is_float(type)) && field->width == type_width(type)) {
        out->values = (void *)values;
        return true;
    }
    TRY(out->values = arena_buffer(arena, out->value_count, type_width(type), err));
    return convert(field, values, out) ||
           FAIL(err,
                type.id == TYPE_NUMERIC ? SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE
                                        : SQLSTATE_DATETIME_FIELD_OVERFLOW,
                "a value is out of range for type %s", type_name(type).text);
}

// ---- To Arrow

static bool store_intervals(const Vector *vector, MonthDayNano *out, Error *err) {
    const Interval *intervals = vector->values;
    for (uint32_t i = 0; i < vector->value_count; i++) {
        out[i] = (MonthDayNano){intervals[i].months, intervals[i].days, 0};
        if (__builtin_mul_overflow(intervals[i].microseconds, NANOSECONDS_PER_MICROSECOND,
                                   &out[i].nanoseconds) &&
            validity_get(vector->validity, i))
            return FAIL(err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
                        "an interval has more hours than Arrow can hold");
    }
    return true;
}

bool arrow_export_fixed(const Vector *vector, Arena *arena, const void **out, Error *err) {
    TypeId id = vector->type.id;
    bool is_short_numeric = id == TYPE_NUMERIC && type_storage(vector->type) == STORAGE_I64;
    *out = vector->values;
    if (!is_short_numeric && id != TYPE_UUID && id != TYPE_INTERVAL) return true;

    void *stored = arena_buffer(arena, vector->value_count, sizeof(Int128), err);
    TRY(*out = stored);
    if (id == TYPE_INTERVAL) return store_intervals(vector, stored, err);
    for (uint32_t i = 0; i < vector->value_count; i++) {
        if (is_short_numeric)
            ((Int128 *)stored)[i] = ((const int64_t *)vector->values)[i];
        else
            uuid_store((char *)stored + (size_t)i * UUID_BYTES,
                       ((const Int128 *)vector->values)[i]);
    }
    return true;
}
