// extract, which gives a field of a date, time, timestamp or interval exactly, and date_part, which
// gives it as a double.
#include <math.h>

#include "expr/functions/time/field_call.h"
#include "kernel/date.h"
#include "vector/calendar.h"
#include "vector/numeric.h"

enum { EXACT, APPROXIMATE };
enum { SECONDS_PER_DAY = 86400, JULIAN_SCALE = 20 };

// date_part takes a date as a timestamp.
static TypeId type_for_fields(const Expr *call) {
    TypeId id = call->args[1]->type.id;
    return id == TYPE_DATE && call->function->variant == APPROXIMATE ? TYPE_TIMESTAMP : id;
}

static bool has_field(TypeId type, DateField field) {
    if (field == FIELD_EPOCH) return true;
    switch (type) {
    case TYPE_DATE: return field >= FIELD_DAY && field < FIELD_EPOCH;
    case TYPE_TIME: return field <= FIELD_HOUR;
    case TYPE_TIMESTAMP: return field < FIELD_EPOCH;
    case TYPE_TIMESTAMPTZ: return field != FIELD_UNKNOWN;
    default: return field <= FIELD_MILLENNIUM && field != FIELD_WEEK;
    }
}

static bool can_be_infinite(TypeId type) {
    return type != TYPE_TIME && type != TYPE_INTERVAL;
}

// Whether the field never falls as time goes on. Of infinity it is infinite, and the rest are NULL.
static bool is_monotonic(DateField field) {
    return (field >= FIELD_YEAR && field <= FIELD_MILLENNIUM) ||
           (field >= FIELD_ISO_YEAR && field <= FIELD_EPOCH);
}

// Whether the field is the whole value in another unit, which may need more than 64 bits.
static bool is_total(DateField field) {
    return field == FIELD_EPOCH || field == FIELD_JULIAN;
}

// ---- Fields that are a part of the value

static int64_t interval_field(Interval interval, DateField field) {
    switch (field) {
    case FIELD_DAY: return interval.days;
    case FIELD_MONTH: return interval.months % 12;
    case FIELD_QUARTER: return interval.months % 12 / 3 + 1;
    case FIELD_YEAR: return interval.months / 12;
    case FIELD_DECADE: return interval.months / 120;
    case FIELD_CENTURY: return interval.months / 1200;
    case FIELD_MILLENNIUM: return interval.months / 12000;
    default: return clock_field(interval.microseconds, field);
    }
}

static bool read_parts(const FieldRows *rows, int64_t *out) {
    DateField field = rows->field;
    if (rows->type == TYPE_INTERVAL) {
        for (size_t i = 0; i < rows->count; i++)
            out[i] = interval_field(((const Interval *)rows->source)[i], field);
    } else if (rows->type == TYPE_TIME) {
        for (size_t i = 0; i < rows->count; i++)
            out[i] = clock_field(((const int64_t *)rows->source)[i], field);
    } else if (field >= FIELD_ZONE || (field <= FIELD_HOUR && rows->type == TYPE_DATE)) {
        memset(out, 0, rows->count * sizeof *out);
    } else if (field <= FIELD_HOUR) {
        date_kernels()->clock_fields(rows->source, field, rows->count, out);
    } else if (rows->type == TYPE_DATE) {
        date_kernels()->date_fields(rows->source, field, rows->count, out);
    } else {
        int32_t *dates =
            arena_buffer(rows->call->scratch, rows->count, sizeof *dates, rows->call->err);
        TRY(dates);
        date_kernels()->timestamp_dates(rows->source, rows->count, dates);
        date_kernels()->date_fields(dates, field, rows->count, out);
    }
    return true;
}

// Whole seconds and their fraction are converted apart, which rounds as PostgreSQL does.
static double seconds_as_double(int64_t microseconds, double microseconds_per_unit) {
    int64_t fraction = microseconds % MICROSECONDS_PER_SECOND;
    return (double)(microseconds - fraction) / microseconds_per_unit +
           (double)fraction / microseconds_per_unit;
}

static void parts_to_doubles(const FieldRows *rows) {
    const int64_t *parts = rows->result;
    double *out = rows->result;
    if (rows->field == FIELD_SECOND || rows->field == FIELD_MILLISECOND) {
        for (size_t i = 0; i < rows->count; i++)
            out[i] = seconds_as_double(parts[i], rows->field == FIELD_SECOND ? 1e6 : 1e3);
    } else {
        for (size_t i = 0; i < rows->count; i++)
            out[i] = (double)parts[i];
    }
}

// ---- The epoch and the Julian date

// An interval's years have 365.25 days, and its other months 30.
static Int128 interval_epoch(Interval interval) {
    int64_t quarter_days = (int64_t)(interval.months / 12) * DAYS_PER_4_YEARS +
                           ((int64_t)(interval.months % 12) * 30 + interval.days) * 4;
    return (Int128)quarter_days * (MICROSECONDS_PER_DAY / 4) + interval.microseconds;
}

static Int128 exact_total(const FieldRows *rows, size_t i) {
    if (rows->type == TYPE_INTERVAL) return interval_epoch(((const Interval *)rows->source)[i]);
    if (rows->type == TYPE_DATE) {
        int64_t date = ((const int32_t *)rows->source)[i];
        return rows->field == FIELD_EPOCH ? date * SECONDS_PER_DAY : date - DATE_FIRST;
    }
    int64_t microseconds = ((const int64_t *)rows->source)[i];
    if (rows->field == FIELD_EPOCH) return microseconds;
    Int128 one = power_of_ten(JULIAN_SCALE);
    return (timestamp_date(microseconds) - DATE_FIRST) * one +
           (timestamp_time(microseconds) * one + MICROSECONDS_PER_DAY / 2) / MICROSECONDS_PER_DAY;
}

static double approximate_total(const FieldRows *rows, size_t i) {
    if (rows->type == TYPE_DATE) return (double)exact_total(rows, i);
    if (rows->type == TYPE_INTERVAL) {
        Interval interval = ((const Interval *)rows->source)[i];
        int32_t years = interval.months / 12;
        return (double)interval.microseconds / 1e6 + 365.25 * SECONDS_PER_DAY * years +
               30.0 * SECONDS_PER_DAY * (interval.months % 12) +
               (double)SECONDS_PER_DAY * interval.days;
    }
    int64_t microseconds = ((const int64_t *)rows->source)[i];
    if (rows->field == FIELD_EPOCH) return (double)microseconds / 1e6;
    return (timestamp_date(microseconds) - DATE_FIRST) +
           seconds_as_double(timestamp_time(microseconds), 1e6) / SECONDS_PER_DAY;
}

static void write_totals(const FieldRows *rows) {
    Storage storage = type_storage(rows->call->result->type);
    for (size_t i = 0; i < rows->count; i++) {
        if (call_variant(rows->call) == EXACT)
            storage_store_integer(storage, rows->result, i, exact_total(rows, i));
        else
            ((double *)rows->result)[i] = approximate_total(rows, i);
    }
}

// ---- The functions

static bool settle_infinities(const FieldRows *rows) {
    const Call *call = rows->call;
    Storage storage = type_storage(type_of(rows->type));
    if (!date_kernels()->any_infinite(storage, rows->source, rows->count)) return true;
    for (size_t i = 0; i < rows->count; i++) {
        int64_t value = (int64_t)storage_load_integer(storage, rows->source, i);
        bool is_finite =
            rows->type == TYPE_DATE ? date_is_finite((int32_t)value) : timestamp_is_finite(value);
        if (is_finite || call_is_null(call, rows->first + i)) continue;
        if (!is_monotonic(rows->field))
            TRY(call_set_null(call, rows->first + i));
        else if (call_variant(call) == APPROXIMATE)
            ((double *)rows->result)[i] = value < 0 ? -INFINITY : INFINITY;
        else
            return FAIL(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                        "cannot extract an infinite field as numeric; date_part can");
    }
    return true;
}

static bool extract_rows(const FieldRows *rows) {
    TypeId type = type_for_fields(rows->call->expr);
    if (!has_field(type, rows->field))
        return refuse_field(rows, type, rows->field != FIELD_UNKNOWN);
    if (is_total(rows->field)) {
        write_totals(rows);
    } else {
        TRY(read_parts(rows, rows->result));
        if (call_variant(rows->call) == APPROXIMATE) parts_to_doubles(rows);
    }
    return !can_be_infinite(type) || settle_infinities(rows);
}

static bool extract(const Call *call) {
    return call_by_field(call, extract_rows);
}

static Type exact_type(DateField field, TypeId source) {
    bool is_date = source == TYPE_DATE;
    switch (field) {
    case FIELD_MILLISECOND: return type_numeric(8, 3);
    case FIELD_SECOND: return type_numeric(8, 6);
    case FIELD_JULIAN: return is_date ? type_numeric(10, 0) : type_numeric(29, JULIAN_SCALE);
    case FIELD_EPOCH: return is_date ? type_numeric(15, 0) : type_numeric(22, 6);
    default: return type_numeric(10, 0);
    }
}

static bool bind_extract(const ExprBuilder *builder, const Function *function, const Expr **args,
                         uint32_t count, Type *result) {
    UNUSED(function), UNUSED(count);
    if (args[0]->kind != EXPR_CONSTANT)
        return FAIL_AT(
            builder->err, builder->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
            "extract with a field that is not a literal is not supported; use date_part");
    *result = exact_type(constant_field(args[0]), args[1]->type.id);
    return true;
}

static bool extract_can_fail(const Expr *call) {
    DateField field = constant_field(call->args[0]);
    TypeId type = type_for_fields(call);
    return !has_field(type, field) ||
           (call->function->variant == EXACT && can_be_infinite(type) && is_monotonic(field));
}

static bool extract_is_safe(const Expr *call, const Bounds *args) {
    Bounds infinities = bounds_of_type(call->args[1]->type);
    return has_field(type_for_fields(call), constant_field(call->args[0])) &&
           args[1].min > infinities.min && args[1].max < infinities.max;
}

static void extract_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    static const struct {
        int32_t min, max;
    } cycles[FIELD_UNKNOWN] = {
        [FIELD_MICROSECOND] = {0, 59999999},
        [FIELD_MILLISECOND] = {0, 59999999},
        [FIELD_SECOND] = {0, 59999999},
        [FIELD_MINUTE] = {0, 59},
        [FIELD_HOUR] = {0, 23},
        [FIELD_DAY] = {1, 31},
        [FIELD_WEEK] = {1, 53},
        [FIELD_MONTH] = {1, 12},
        [FIELD_QUARTER] = {1, 4},
        [FIELD_DAY_OF_WEEK] = {0, 6},
        [FIELD_ISO_DAY_OF_WEEK] = {1, 7},
        [FIELD_DAY_OF_YEAR] = {1, 366},
    };
    DateField field = constant_field(call->args[0]);
    TypeId type = call->args[1]->type.id;
    if (!has_field(type, field) || is_total(field)) return;
    if (!is_monotonic(field)) {
        out->min = cycles[field].min;
        out->max = cycles[field].max;
        return;
    }
    bool is_date = type == TYPE_DATE;
    int64_t min = (int64_t)args[1].min;
    int64_t max = (int64_t)args[1].max;
    out->min = date_field(is_date ? (int32_t)min : timestamp_date(min), field);
    out->max = date_field(is_date ? (int32_t)max : timestamp_date(max), field);
}

// clang-format off
const Function extract_functions[] = {
    {.name = "extract", .signature = "(field text, source date) -> numeric",
     .kernel = extract, .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .variant = EXACT,
     .bind = bind_extract, .can_fail = extract_can_fail, .bounds = extract_bounds,
     .is_safe = extract_is_safe,
     .doc = "A field such as `year`, `dow` or `epoch`.",
     .example = "extract(year FROM DATE '2024-05-17')", .result = "2024"},
    {.name = "extract", .signature = "(field text, source time) -> numeric",
     .kernel = extract, .flags = FUNCTION_CAN_FAIL, .variant = EXACT,
     .bind = bind_extract, .can_fail = extract_can_fail,
     .example = "extract(second FROM TIME '10:45:07.5')", .result = "7.500000"},
    {.name = "extract", .signature = "(field text, source timestamp) -> numeric",
     .kernel = extract, .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .variant = EXACT,
     .bind = bind_extract, .can_fail = extract_can_fail, .bounds = extract_bounds,
     .is_safe = extract_is_safe,
     .example = "extract(dow FROM TIMESTAMP '2024-05-17 10:45')", .result = "5"},
    {.name = "extract", .signature = "(field text, source timestamptz) -> numeric",
     .kernel = extract, .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .variant = EXACT,
     .bind = bind_extract, .can_fail = extract_can_fail, .bounds = extract_bounds,
     .is_safe = extract_is_safe,
     .example = "extract(hour FROM TIMESTAMPTZ '2024-05-17 10:45+02')", .result = "8"},
    {.name = "extract", .signature = "(field text, source interval) -> numeric",
     .kernel = extract, .flags = FUNCTION_CAN_FAIL, .variant = EXACT,
     .bind = bind_extract, .can_fail = extract_can_fail,
     .example = "extract(epoch FROM INTERVAL '1 hour')", .result = "3600.000000"},
    {.name = "date_part", .signature = "(field text, source date) -> double",
     .kernel = extract, .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .variant = APPROXIMATE,
     .can_fail = extract_can_fail,
     .doc = "`extract` as a double, with a field that need not be constant.",
     .example = "date_part('year', DATE '2024-05-17')", .result = "2024"},
    {.name = "date_part", .signature = "(field text, source time) -> double",
     .kernel = extract, .flags = FUNCTION_CAN_FAIL, .variant = APPROXIMATE,
     .can_fail = extract_can_fail,
     .example = "date_part('second', TIME '10:45:07.5')", .result = "7.5"},
    {.name = "date_part", .signature = "(field text, source timestamp) -> double",
     .kernel = extract, .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .variant = APPROXIMATE,
     .can_fail = extract_can_fail,
     .example = "date_part('dow', TIMESTAMP '2024-05-17 10:45')", .result = "5"},
    {.name = "date_part", .signature = "(field text, source timestamptz) -> double",
     .kernel = extract, .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .variant = APPROXIMATE,
     .can_fail = extract_can_fail,
     .example = "date_part('hour', TIMESTAMPTZ '2024-05-17 10:45+02')", .result = "8"},
    {.name = "date_part", .signature = "(field text, source interval) -> double",
     .kernel = extract, .flags = FUNCTION_CAN_FAIL, .variant = APPROXIMATE,
     .can_fail = extract_can_fail,
     .example = "date_part('epoch', INTERVAL '1 hour')", .result = "3600"},
    {0},
};
// clang-format on
