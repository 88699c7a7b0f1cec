// timezone, which AT TIME ZONE calls: what a zone's clocks show at an instant, and the instant at
// which they show a timestamp.
#include "expr/functions/time/time_call.h"

static bool gives_local(const Expr *call) {
    return call->type.id == TYPE_TIMESTAMP;
}

static bool in_named_zone_row(const Call *call, size_t row) {
    int64_t time = CALL_RESULT(int64_t, call, row) = CALL_ARG(int64_t, call, 1, row);
    if (!timestamp_is_finite(time)) return true;
    const TimeZone *zone;
    TRY(time_zone_find_any(call_text(call, 0, row), &zone, call->err));
    return call_set_timestamp(call, row,
                              gives_local(call->expr) ? time_zone_to_local(zone, time)
                                                      : time_zone_to_utc(zone, time));
}

// False, and the result is of no use, if any row needs a closer look.
static bool convert_all(const Call *call, const TimeZone *zone) {
    const int64_t *times = call->args[1].values;
    int64_t *out = call->result->values;
    if (gives_local(call->expr))
        time_zone_to_local_all(zone, times, call->rows, out);
    else
        time_zone_to_utc_all(zone, times, call->rows, out);
    bool in_range = true;
    for (size_t row = 0; row < call->rows; row++)
        in_range &= timestamp_in_range(out[row]) || out[row] == times[row];
    return in_range;
}

static bool in_named_zone(const Call *call) {
    const TimeZone *zone;
    Error ignored;
    bool has_one_zone = call_arg_is_constant(call, 0) && !call_arg_is_null(call, 0, 0) &&
                        time_zone_find_any(call_text(call, 0, 0), &zone, &ignored);
    return (has_one_zone && convert_all(call, zone)) || call_each_row(call, in_named_zone_row);
}

static void named_zone_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    const TimeZone *zone;
    if (constant_zone(call->args[0], &zone))
        *out = gives_local(call) ? bounds_to_local(zone, args[1]) : bounds_to_utc(zone, args[1]);
}

static bool named_zone_is_safe(const Expr *call, const Bounds *args) {
    Bounds bounds = bounds_of_type(call->type);
    named_zone_bounds(call, args, &bounds);
    return bounds_are_timestamps(bounds);
}

static bool at_offset_row(const Call *call, size_t row) {
    Interval offset = CALL_ARG(Interval, call, 0, row);
    int64_t time = CALL_RESULT(int64_t, call, row) = CALL_ARG(int64_t, call, 1, row);
    if (!timestamp_is_finite(time)) return true;
    if (offset.months != 0 || offset.days != 0)
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "interval time zone must not include months or days");
    Int128 shift = offset.microseconds - offset.microseconds % MICROSECONDS_PER_SECOND;
    return call_set_timestamp(call, row, gives_local(call->expr) ? time + shift : time - shift);
}
ROW_KERNEL(at_offset)

// clang-format off
const Function at_time_zone_functions[] = {
    {.name = "timezone", .signature = "(zone text, t timestamptz) -> timestamp",
     .kernel = in_named_zone, .flags = FUNCTION_CAN_FAIL, .bounds = named_zone_bounds,
     .is_safe = named_zone_is_safe,
     .doc = "`t AT TIME ZONE zone`: what the zone's clocks show at an instant, or the reverse.",
     .example = "timezone('Asia/Tokyo', TIMESTAMPTZ '2024-05-17 10:00Z')",
     .result = "2024-05-17 19:00:00"},
    {.name = "timezone", .signature = "(zone text, t timestamp) -> timestamptz",
     .kernel = in_named_zone, .flags = FUNCTION_CAN_FAIL, .bounds = named_zone_bounds,
     .is_safe = named_zone_is_safe,
     .example = "timezone('Asia/Tokyo', TIMESTAMP '2024-05-17 10:00')",
     .result = "2024-05-17 01:00:00+00"},
    {.name = "timezone", .signature = "(zone interval, t timestamptz) -> timestamp",
     .kernel = at_offset, .flags = FUNCTION_CAN_FAIL,
     .example = "timezone(INTERVAL '-05:00', TIMESTAMPTZ '2024-05-17 10:00Z')",
     .result = "2024-05-17 05:00:00"},
    {.name = "timezone", .signature = "(zone interval, t timestamp) -> timestamptz",
     .kernel = at_offset, .flags = FUNCTION_CAN_FAIL,
     .example = "timezone(INTERVAL '-05:00', TIMESTAMP '2024-05-17 10:00')",
     .result = "2024-05-17 15:00:00+00"},
    {0},
};
// clang-format on
