// Functions that each give one fact about a time, such as year and dayname. The fields are
// DuckDB's: unlike extract, they count whole seconds, have a year 0, and give NULL for an infinity.
#include "expr/functions/hooks.h"
#include "expr/functions/time/field_call.h"
#include "vector/time/calendar_names.h"

// From extract's number for a field to DuckDB's. It never falls as that rises.
static inline ALWAYS_INLINE int64_t restate(int64_t value, DateField field, TypeId type) {
    if (field == FIELD_SECOND) return value / MICROSECONDS_PER_SECOND;
    if (field == FIELD_MILLISECOND) return value / 1000;
    bool is_year = field == FIELD_YEAR || field == FIELD_ISO_YEAR;
    return value + (is_year && type != TYPE_INTERVAL && value < 0);
}

// A date is its midnight. Binding has chosen a double for a total, if it could tell the field.
static bool gives_field(const Expr *call, DateField field) {
    TypeId type = call->args[call->arg_count - 1]->type.id;
    return field_is_total(field) == type_is_float(call->type) &&
           type_has_field(type == TYPE_DATE ? TYPE_TIMESTAMP : type, field);
}

static bool whole_field_rows(const FieldRows *rows) {
    DateField field = rows->field;
    if (!gives_field(rows->call->expr, field))
        return refuse_field(rows, rows->type, field != FIELD_UNKNOWN);
    if (field_is_total(field)) {
        field_write_totals(rows);
        return field_drop_infinities(rows);
    }
    int64_t *out = rows->result;
    TRY(field_read(rows, field, out));
    if (field == FIELD_SECOND || field == FIELD_MILLISECOND || field_is_monotonic(field))
        for (size_t i = 0; i < rows->count; i++)
            out[i] = restate(out[i], field, rows->type);
    return field_drop_infinities(rows);
}

static bool whole_field(const Call *call) {
    return call_by_field(call, whole_field_rows);
}

static bool whole_field_can_fail(const Expr *call) {
    return !gives_field(call, field_of_call(call));
}

static bool bind_field(BIND_PARAMETERS) {
    if (field_is_total(constant_field(args[0]))) *result = type_of(TYPE_FLOAT64);
    return bind_time_source(builder, function, args, count, result);
}

static void whole_field_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    DateField field = field_of_call(call);
    TypeId type = call->args[call->arg_count - 1]->type.id;
    field_bounds(call, field, args, out);
    out->min = restate((int64_t)out->min, field, type);
    out->max = restate((int64_t)out->max, field, type);
}

// ---- Fields that are made of others

static int64_t *read_into_scratch(const FieldRows *rows, DateField field) {
    int64_t *values =
        arena_buffer(rows->call->scratch, rows->count, sizeof *values, rows->call->err);
    return values && field_read(rows, field, values) ? values : NULL;
}

static int64_t join_year_and_week(int64_t iso_year, int64_t week) {
    int64_t year = restate(iso_year, FIELD_ISO_YEAR, TYPE_DATE);
    return year * 100 + (year > 0 ? week : -week);
}

static bool year_week_rows(const FieldRows *rows) {
    int64_t *out = rows->result;
    const int64_t *weeks = read_into_scratch(rows, FIELD_WEEK);
    TRY(weeks && field_read(rows, FIELD_ISO_YEAR, out));
    for (size_t i = 0; i < rows->count; i++)
        out[i] = join_year_and_week(out[i], weeks[i]);
    return field_drop_infinities(rows);
}

static bool year_week(const Call *call) {
    return call_by_field(call, year_week_rows);
}

static void year_week_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    enum { MAX_WEEK = 53 };
    whole_field_bounds(call, args, out);
    out->min = out->min * 100 - MAX_WEEK;
    out->max = out->max * 100 + MAX_WEEK;
}

static bool field_name_rows(const FieldRows *rows) {
    const int64_t *numbers = read_into_scratch(rows, rows->field);
    TRY(numbers);
    bool is_month = rows->field == FIELD_MONTH;
    String names[COUNT_OF(month_names)];
    for (size_t i = 0; i < (is_month ? COUNT_OF(month_names) : COUNT_OF(weekday_names)); i++) {
        const char *name = is_month ? month_names[i] : weekday_names[i];
        names[i] = string_make(name, strlen(name));
    }
    for (size_t i = 0; i < rows->count; i++)
        ((String *)rows->result)[i] = names[numbers[i] - is_month];
    return field_drop_infinities(rows);
}

static bool field_name(const Call *call) {
    return call_by_field(call, field_name_rows);
}

static int32_t end_of_month(int32_t days) {
    CivilDate date = calendar_from_days(days);
    int64_t last = (int64_t)days - date.day + calendar_month_days(date.year, date.month);
    return (int32_t)MIN(last, DATE_INFINITY);
}

static bool last_day_row(const Call *call, size_t row) {
    int32_t days = CALL_ARG(int32_t, call, 0, row);
    CALL_RESULT(int32_t, call, row) = end_of_month(days);
    return date_is_finite(days) || call_set_null(call, row);
}
ROW_KERNEL(last_day)

static void last_day_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    UNUSED(call);
    out->min = end_of_month((int32_t)args[0].min);
    out->max = end_of_month((int32_t)args[0].max);
}

static bool bind_date(BIND_PARAMETERS) {
    args[0] = build_cast(builder, args[0], *result, CAST_EXPLICIT);
    return args[0] != NULL;
}

static bool bind_last_day(BIND_PARAMETERS) {
    return bind_dated_source(builder, function, args, count, result) &&
           bind_date(builder, function, args, count, result);
}

static bool bind_month_end(BIND_PARAMETERS) {
    TRY(bind_dated_source(builder, function, args, count, result));
    return (args[0] = build_call(builder, "last_day", args, count)) != NULL;
}

static bool is_finite_row(const Call *call, size_t row) {
    TypeId type = call->args[0].type.id;
    CALL_RESULT(uint8_t, call, row) =
        type == TYPE_DATE
            ? date_is_finite(CALL_ARG(int32_t, call, 0, row))
            : type == TYPE_INTERVAL || timestamp_is_finite(CALL_ARG(int64_t, call, 0, row));
    return true;
}
ROW_KERNEL(is_finite)

#define WHOLE_FIELD(field)                                                                         \
    .signature = "(t any) -> bigint", .kernel = whole_field, .variant = (field),                   \
    .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .bind = bind_time_source,                   \
    .can_fail = whole_field_can_fail, .bounds = whole_field_bounds,                                \
    .gives_value = field_source_is_finite

// clang-format off
const Function field_functions[] = {
    {.name = "year", WHOLE_FIELD(FIELD_YEAR),
     .doc = "The year, in which 1 BC is 0.",
     .example = "year(DATE '2024-05-17')", .result = "2024"},
    {.name = "quarter", WHOLE_FIELD(FIELD_QUARTER),
     .doc = "The quarter of the year, from 1.",
     .example = "quarter(DATE '2024-05-17')", .result = "2"},
    {.name = "month", WHOLE_FIELD(FIELD_MONTH),
     .doc = "The month, from 1.",
     .example = "month(DATE '2024-05-17')", .result = "5"},
    {.name = "week", WHOLE_FIELD(FIELD_WEEK),
     .doc = "The ISO week.",
     .example = "week(DATE '2024-05-17')", .result = "20"},
    {.name = "weekofyear", .alias_of = "week"},
    {.name = "day", WHOLE_FIELD(FIELD_DAY),
     .doc = "The day of the month.",
     .example = "day(DATE '2024-05-17')", .result = "17"},
    {.name = "dayofmonth", .alias_of = "day"},
    {.name = "dayofweek", WHOLE_FIELD(FIELD_DAY_OF_WEEK),
     .doc = "The day of the week, from 0 for Sunday.",
     .example = "dayofweek(DATE '2024-05-17')", .result = "5"},
    {.name = "weekday", .alias_of = "dayofweek"},
    {.name = "isodow", WHOLE_FIELD(FIELD_ISO_DAY_OF_WEEK),
     .doc = "The day of the week, from 1 for Monday.",
     .example = "isodow(DATE '2024-05-17')", .result = "5"},
    {.name = "dayofyear", WHOLE_FIELD(FIELD_DAY_OF_YEAR),
     .doc = "The day of the year, from 1.",
     .example = "dayofyear(DATE '2024-05-17')", .result = "138"},
    {.name = "isoyear", WHOLE_FIELD(FIELD_ISO_YEAR),
     .doc = "The year of the ISO week.",
     .example = "isoyear(DATE '2024-12-31')", .result = "2025"},
    {.name = "decade", WHOLE_FIELD(FIELD_DECADE),
     .doc = "The year divided by 10.",
     .example = "decade(DATE '2024-05-17')", .result = "202"},
    {.name = "century", WHOLE_FIELD(FIELD_CENTURY),
     .doc = "The century. The 21st starts in 2001.",
     .example = "century(DATE '2024-05-17')", .result = "21"},
    {.name = "millennium", WHOLE_FIELD(FIELD_MILLENNIUM),
     .doc = "The millennium. The third starts in 2001.",
     .example = "millennium(DATE '2024-05-17')", .result = "3"},
    {.name = "hour", WHOLE_FIELD(FIELD_HOUR),
     .doc = "The hour.",
     .example = "hour(TIME '10:45:07.5')", .result = "10"},
    {.name = "minute", WHOLE_FIELD(FIELD_MINUTE),
     .doc = "The minute.",
     .example = "minute(TIME '10:45:07.5')", .result = "45"},
    {.name = "second", WHOLE_FIELD(FIELD_SECOND),
     .doc = "The whole seconds.",
     .example = "second(TIME '10:45:07.5')", .result = "7"},
    {.name = "millisecond", WHOLE_FIELD(FIELD_MILLISECOND),
     .doc = "The seconds, in whole milliseconds.",
     .example = "millisecond(TIME '10:45:07.5')", .result = "7500"},
    {.name = "microsecond", WHOLE_FIELD(FIELD_MICROSECOND),
     .doc = "The seconds, in microseconds.",
     .example = "microsecond(TIME '10:45:07.5')", .result = "7500000"},
    {.name = "datepart", .signature = "(field text, t any) -> bigint", .kernel = whole_field,
     .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .bind = bind_field,
     .can_fail = whole_field_can_fail, .bounds = whole_field_bounds,
     .gives_value = field_source_is_finite,
     .doc = "A field, as the function of that name gives it. `epoch` and `julian` must be literals.",
     .example = "datepart('second', TIME '10:45:07.5')", .result = "7"},
    {.name = "julian", .signature = "(t any) -> double", .kernel = whole_field, .variant = FIELD_JULIAN,
     .flags = FUNCTION_MAY_BE_NULL, .bind = bind_dated_source, .doc = "The Julian day, from midnight.",
     .example = "julian(TIMESTAMP '2024-01-01 06:00')", .result = "2460311.25"},
    {.name = "days_in_month", .signature = "(t any) -> bigint", .kernel = whole_field, .variant = FIELD_DAY,
     .flags = FUNCTION_MAY_BE_NULL, .bind = bind_month_end, .bounds = whole_field_bounds,
     .doc = "How many days the month has.", .example = "days_in_month(DATE '2024-02-10')", .result = "29"},
    {.name = "yearweek", .signature = "(t any) -> bigint", .kernel = year_week,
     .flags = FUNCTION_MAY_BE_NULL, .variant = FIELD_ISO_YEAR, .bind = bind_dated_source,
     .bounds = year_week_bounds, .doc = "The ISO year and week as one number.",
     .example = "yearweek(DATE '2024-12-31')", .result = "202501"},
    {.name = "dayname", .signature = "(t any) -> text", .kernel = field_name,
     .flags = FUNCTION_MAY_BE_NULL, .variant = FIELD_DAY_OF_WEEK, .bind = bind_dated_source,
     .doc = "The English name of the day of the week.",
     .example = "dayname(DATE '2024-05-17')", .result = "Friday"},
    {.name = "monthname", .signature = "(t any) -> text", .kernel = field_name,
     .flags = FUNCTION_MAY_BE_NULL, .variant = FIELD_MONTH, .bind = bind_dated_source,
     .doc = "The English name of the month.",
     .example = "monthname(DATE '2024-05-17')", .result = "May"},
    {.name = "date", .signature = "(value any) -> date", .kernel = call_same_bytes, .bind = bind_date,
     .bounds = first_arg_bounds, .doc = "The same as `value::date`.",
     .example = "date(TIMESTAMP '2024-05-17 10:45')", .result = "2024-05-17"},
    {.name = "last_day", .signature = "(t any) -> date", .kernel = last_day,
     .flags = FUNCTION_MAY_BE_NULL, .bind = bind_last_day, .bounds = last_day_bounds,
     .doc = "The last day of the month.",
     .example = "last_day(DATE '2024-02-10')", .result = "2024-02-29"},
    {.name = "isfinite", .signature = "(d date) -> boolean", .kernel = is_finite,
     .doc = "Whether the value is neither `infinity` nor `-infinity`.",
     .example = "isfinite(DATE 'infinity')", .result = "f"},
    {.name = "isfinite", .signature = "(t timestamp) -> boolean", .kernel = is_finite,
     .example = "isfinite(TIMESTAMP '2024-05-17')", .result = "t"},
    {.name = "isfinite", .signature = "(t timestamptz) -> boolean", .kernel = is_finite,
     .example = "isfinite(TIMESTAMPTZ '-infinity')", .result = "f"},
    {.name = "isfinite", .signature = "(i interval) -> boolean", .kernel = is_finite,
     .example = "isfinite(INTERVAL '1 day')", .result = "t"},
    {0},
};
// clang-format on
