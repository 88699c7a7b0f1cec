// extract, which gives a field of a date, time, timestamp or interval exactly, and date_part, which
// gives it as a double.
#include <math.h>

#include "expr/functions/hooks.h"
#include "expr/functions/time/field_call.h"
#include "vector/number/numeric.h"

enum { EXACT, APPROXIMATE };
enum { SECONDS_PER_DAY = 86400, JULIAN_SCALE = 20 };

// date_part takes a date as a timestamp.
static TypeId type_for_fields(const Expr *call) {
    TypeId id = call->args[1]->type.id;
    return id == TYPE_DATE && call->function->variant == APPROXIMATE ? TYPE_TIMESTAMP : id;
}

static bool can_be_infinite(TypeId type) {
    return type != TYPE_TIME && type != TYPE_INTERVAL;
}

// ---- Fields that are a part of the value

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
    int64_t microseconds = ((const int64_t *)rows->local)[i];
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
    int64_t microseconds = ((const int64_t *)rows->local)[i];
    if (rows->field == FIELD_EPOCH) return (double)microseconds / 1e6;
    return (timestamp_date(microseconds) - DATE_FIRST) +
           seconds_as_double(timestamp_time(microseconds), 1e6) / SECONDS_PER_DAY;
}

void field_write_totals(const FieldRows *rows) {
    Storage storage = type_storage(rows->call->result->type);
    for (size_t i = 0; i < rows->count; i++) {
        if (rows->call->result->type.id == TYPE_NUMERIC)
            storage_store_integer(storage, rows->result, i, exact_total(rows, i));
        else
            ((double *)rows->result)[i] = approximate_total(rows, i);
    }
}

// ---- The functions

// A monotonic field of infinity is infinite, and the rest are NULL.
static bool settle_infinity(const FieldRows *rows, size_t i, bool negative) {
    const Call *call = rows->call;
    if (!field_is_monotonic(rows->field)) return call_set_null(call, rows->first + i);
    if (call_variant(call) == EXACT)
        return FAIL(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                    "cannot extract an infinite field as numeric; date_part can");
    ((double *)rows->result)[i] = negative ? -INFINITY : INFINITY;
    return true;
}

static bool extract_rows(const FieldRows *rows) {
    TypeId type = type_for_fields(rows->call->expr);
    if (!type_has_field(type, rows->field))
        return refuse_field(rows, type, rows->field != FIELD_UNKNOWN);
    if (field_is_total(rows->field)) {
        field_write_totals(rows);
    } else {
        TRY(field_read(rows, rows->field, rows->result));
        if (call_variant(rows->call) == APPROXIMATE) parts_to_doubles(rows);
    }
    return field_each_infinity(rows, settle_infinity);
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

static bool bind_extract(BIND_PARAMETERS) {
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
    return !type_has_field(type, field) ||
           (call->function->variant == EXACT && can_be_infinite(type) && field_is_monotonic(field));
}

static bool extract_is_safe(const Expr *call, const Bounds *args) {
    Bounds infinities = bounds_of_type(call->args[1]->type);
    return type_has_field(type_for_fields(call), constant_field(call->args[0])) &&
           args[1].min > infinities.min && args[1].max < infinities.max;
}

static void extract_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    field_bounds(call, constant_field(call->args[0]), args, out);
}

// clang-format off
const Function extract_functions[] = {
    {.name = "extract", .signature = "(field text, source date) -> numeric",
     .kernel = extract, .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .variant = EXACT,
     .bind = bind_extract, .can_fail = extract_can_fail, .bounds = extract_bounds,
     .is_safe = extract_is_safe, .gives_value = field_source_is_finite,
     .doc = "A field such as `year`, `dow` or `epoch`.",
     .example = "extract(year FROM DATE '2024-05-17')", .result = "2024"},
    {.name = "extract", .signature = "(field text, source time) -> numeric",
     .kernel = extract, .flags = FUNCTION_CAN_FAIL, .variant = EXACT,
     .bind = bind_extract, .can_fail = extract_can_fail,
     .example = "extract(second FROM TIME '10:45:07.5')", .result = "7.500000"},
    {.name = "extract", .signature = "(field text, source timestamp) -> numeric",
     .kernel = extract, .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .variant = EXACT,
     .bind = bind_extract, .can_fail = extract_can_fail, .bounds = extract_bounds,
     .is_safe = extract_is_safe, .gives_value = field_source_is_finite,
     .example = "extract(dow FROM TIMESTAMP '2024-05-17 10:45')", .result = "5"},
    {.name = "extract", .signature = "(field text, source timestamptz) -> numeric",
     .kernel = extract, .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .variant = EXACT,
     .bind = bind_extract, .can_fail = extract_can_fail, .bounds = extract_bounds,
     .is_safe = extract_is_safe, .gives_value = field_source_is_finite,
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
