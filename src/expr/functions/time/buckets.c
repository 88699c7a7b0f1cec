// date_bin and time_bucket: the start of the bucket in which a time lies, among buckets of one
// width. The arguments are the width, the time, and perhaps an origin, an offset or a zone's name.
#include "expr/functions/hooks.h"
#include "expr/functions/time/time_call.h"
#include "vector/time/interval.h"

enum { DATE_BIN, TIME_BUCKET };
enum { WIDTH_ARG, TIME_ARG, PLACING_ARG };

// Unless told otherwise, buckets of months start with the year 2000, and others on its first
// Monday.
#define DEFAULT_MONTH_ORIGIN (10957 * MICROSECONDS_PER_DAY)
#define DEFAULT_ORIGIN (10959 * MICROSECONDS_PER_DAY)

typedef struct Grid {
    bool in_months;
    int64_t width, phase; // In months or microseconds. Buckets start at `phase` modulo `width`.
    Interval offset;
    bool has_offset;
    const TimeZone *zone; // On whose clocks the buckets lie.
} Grid;

static int64_t months_of(int64_t timestamp) {
    return calendar_months(calendar_from_days(timestamp_date(timestamp)));
}

static bool set_width(Grid *grid, Interval width, int variant, Error *err) {
    Int128 microseconds = (Int128)width.days * MICROSECONDS_PER_DAY + width.microseconds;
    grid->in_months = width.months != 0;
    if (grid->in_months && variant == DATE_BIN)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "timestamps cannot be binned into intervals containing months or years");
    if (grid->in_months && (width.days != 0 || width.microseconds != 0))
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "a bucket of months cannot also have days or a time");
    if (microseconds > INT64_MAX)
        return FAIL(err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "interval out of range");
    grid->width = grid->in_months ? width.months : (int64_t)MAX(microseconds, 0);
    return grid->width > 0 ||
           FAIL(err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "stride must be greater than zero");
}

static void set_origin(Grid *grid, int64_t origin) {
    grid->phase = floor_remainder(grid->in_months ? months_of(origin) : origin, grid->width);
}

// Days and months follow the zone's clocks. Shorter buckets only take their origin from it.
static bool set_zone(Grid *grid, Interval width, TextCursor name, Error *err) {
    const TimeZone *zone;
    TRY(time_zone_find_any(name, &zone, err));
    if (width.microseconds == 0)
        grid->zone = zone;
    else
        set_origin(grid, time_zone_to_utc(zone, DEFAULT_ORIGIN));
    return true;
}

static bool make_grid(const Call *call, size_t row, Grid *grid) {
    *grid = (Grid){0};
    Interval width = CALL_ARG(Interval, call, WIDTH_ARG, row);
    TRY(set_width(grid, width, call_variant(call), call->err));
    set_origin(grid, grid->in_months ? DEFAULT_MONTH_ORIGIN : DEFAULT_ORIGIN);
    if (call->arg_count <= PLACING_ARG) return true;
    TypeId placing = call->args[PLACING_ARG].type.id;
    if (placing == TYPE_TEXT)
        return set_zone(grid, width, call_text(call, PLACING_ARG, row), call->err);
    if (placing == TYPE_INTERVAL) {
        grid->offset = CALL_ARG(Interval, call, PLACING_ARG, row);
        grid->has_offset = true;
        return true;
    }
    int64_t origin = CALL_ARG(int64_t, call, PLACING_ARG, row);
    set_origin(grid, origin);
    return timestamp_is_finite(origin) || call_out_of_range(call, "origin");
}

static inline int64_t distance_into_bucket(const Grid *grid, int64_t position) {
    int64_t distance = floor_remainder(position, grid->width) - grid->phase;
    return distance < 0 ? distance + grid->width : distance;
}

// May be out of range.
static inline Int128 bucket_start(const Grid *grid, int64_t time) {
    if (!grid->in_months) return (Int128)time - distance_into_bucket(grid, time);
    int64_t months = months_of(time);
    months -= distance_into_bucket(grid, months);
    int32_t year = (int32_t)MAX(floor_divide(months, 12), CALENDAR_ORIGIN_YEAR + 1);
    CivilDate first = {year, (int32_t)floor_remainder(months, 12) + 1, 1};
    return (Int128)calendar_to_days(first) * MICROSECONDS_PER_DAY;
}

static inline bool place(const Call *call, const Grid *grid, int64_t *time) {
    if (grid->has_offset)
        TRY(timestamp_add_interval(*time, grid->offset, -1, NULL, time, call->err));
    if (grid->zone) *time = time_zone_to_local(grid->zone, *time);
    Int128 start = bucket_start(grid, *time);
    if (!timestamp_in_range(start)) return call_out_of_range(call, "timestamp");
    *time = grid->zone ? time_zone_to_utc(grid->zone, (int64_t)start) : (int64_t)start;
    return !grid->has_offset ||
           timestamp_add_interval(*time, grid->offset, 1, NULL, time, call->err);
}

// Dates arrive as timestamps.
static bool bucket(const Call *call) {
    bool has_one_grid = call_arg_is_constant(call, WIDTH_ARG) &&
                        (call->arg_count <= PLACING_ARG || call_arg_is_constant(call, PLACING_ARG));
    bool gives_dates = call->result->type.id == TYPE_DATE;
    Grid grid = {0};
    for (size_t row = 0; row < call->rows; row++) {
        int64_t time = CALL_ARG(int64_t, call, TIME_ARG, row);
        if (!call_is_null(call, row) && timestamp_is_finite(time)) {
            if (!has_one_grid || grid.width == 0) TRY(make_grid(call, row, &grid));
            TRY(place(call, &grid, &time));
        }
        if (gives_dates)
            CALL_RESULT(int32_t, call, row) = timestamp_date_or_infinity(time);
        else
            CALL_RESULT(int64_t, call, row) = time;
    }
    return true;
}

// The bounds of the result as a timestamp. False if the width or an offset or zone hides them.
static bool find_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    enum { LONGEST_MONTH_DAYS = 31 };
    const Expr *width = call->args[WIDTH_ARG];
    Grid grid;
    Error ignored;
    TRY(expr_has_value(width) &&
        set_width(&grid, width->value.as.interval, call->function->variant, &ignored));
    if (call->arg_count > PLACING_ARG)
        TRY(args[PLACING_ARG].has_range && bounds_are_timestamps(args[PLACING_ARG]));
    *out = args[TIME_ARG];
    out->min -=
        (Int128)grid.width * (grid.in_months ? LONGEST_MONTH_DAYS * MICROSECONDS_PER_DAY : 1);
    return bounds_are_timestamps(*out);
}

static void bucket_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    Bounds starts;
    if (!find_bounds(call, args, &starts)) return;
    out->min = call->type.id == TYPE_DATE ? timestamp_date((int64_t)starts.min) : starts.min;
    out->max = call->type.id == TYPE_DATE ? timestamp_date((int64_t)starts.max) : starts.max;
}

static bool bucket_is_safe(const Expr *call, const Bounds *args) {
    Bounds starts;
    return find_bounds(call, args, &starts);
}

#define BUCKET(kind)                                                                               \
    .kernel = bucket, .variant = (kind), .flags = FUNCTION_CAN_FAIL,                               \
    .bind = bind_dates_as_timestamps, .bounds = bucket_bounds, .is_safe = bucket_is_safe

// clang-format off
const Function bucket_functions[] = {
    {.name = "date_bin", BUCKET(DATE_BIN),
     .signature = "(stride interval, t timestamp, origin timestamp) -> timestamp",
     .doc = "Rounds down to a multiple of `stride`, which has no months, from `origin`.",
     .example = "date_bin('15 min', TIMESTAMP '2024-05-17 10:50', '2000-01-01')",
     .result = "2024-05-17 10:45:00"},
    {.name = "date_bin", BUCKET(DATE_BIN),
     .signature = "(stride interval, t timestamptz, origin timestamptz) -> timestamptz",
     .example = "date_bin('1 day', TIMESTAMPTZ '2024-05-17 10:50', '2000-01-01 06:00')",
     .result = "2024-05-17 06:00:00+00"},
    {.name = "time_bucket", BUCKET(TIME_BUCKET),
     .signature = "(width interval, d date) -> date",
     .doc = "The start of the bucket, counted from Monday 2000-01-03, or for months from January.",
     .example = "time_bucket('1 week', DATE '2024-05-17')",
     .result = "2024-05-13"},
    {.name = "time_bucket", BUCKET(TIME_BUCKET),
     .signature = "(width interval, d date, origin date) -> date",
     .example = "time_bucket('1 week', DATE '2024-05-17', DATE '2024-01-07')",
     .result = "2024-05-12"},
    {.name = "time_bucket", BUCKET(TIME_BUCKET),
     .signature = "(width interval, d date, offset interval) -> date",
     .example = "time_bucket('1 month', DATE '2024-05-17', INTERVAL '9 days')",
     .result = "2024-05-10"},
    {.name = "time_bucket", BUCKET(TIME_BUCKET),
     .signature = "(width interval, t timestamp) -> timestamp",
     .example = "time_bucket('15 min', TIMESTAMP '2024-05-17 10:50')",
     .result = "2024-05-17 10:45:00"},
    {.name = "time_bucket", BUCKET(TIME_BUCKET),
     .signature = "(width interval, t timestamp, origin timestamp) -> timestamp",
     .example = "time_bucket('1 year', TIMESTAMP '2024-05-17 10:50', DATE '2000-04-01')",
     .result = "2024-04-01 00:00:00"},
    {.name = "time_bucket", BUCKET(TIME_BUCKET),
     .signature = "(width interval, t timestamp, offset interval) -> timestamp",
     .example = "time_bucket('1 hour', TIMESTAMP '2024-05-17 10:50', INTERVAL '5 min')",
     .result = "2024-05-17 10:05:00"},
    {.name = "time_bucket", BUCKET(TIME_BUCKET),
     .signature = "(width interval, t timestamptz) -> timestamptz",
     .example = "time_bucket('3 months', TIMESTAMPTZ '2024-05-17 10:50')",
     .result = "2024-04-01 00:00:00+00"},
    {.name = "time_bucket", BUCKET(TIME_BUCKET),
     .signature = "(width interval, t timestamptz, origin timestamptz) -> timestamptz",
     .example = "time_bucket('2 days', TIMESTAMPTZ '2024-05-17 10:50', DATE '2024-05-16')",
     .result = "2024-05-16 00:00:00+00"},
    {.name = "time_bucket", BUCKET(TIME_BUCKET),
     .signature = "(width interval, t timestamptz, offset interval) -> timestamptz",
     .example = "time_bucket('1 day', TIMESTAMPTZ '2024-05-17 10:50', INTERVAL '6 hours')",
     .result = "2024-05-17 06:00:00+00"},
    {.name = "time_bucket", BUCKET(TIME_BUCKET),
     .signature = "(width interval, t timestamptz, zone text) -> timestamptz",
     .example = "time_bucket('1 day', TIMESTAMPTZ '2024-05-17 10:50', 'Asia/Tokyo')",
     .result = "2024-05-16 15:00:00+00"},
    {0},
};
// clang-format on
