// What the functions on dates and times share: zones, range errors and kinds of argument.
#pragma once

#include "expr/functions/arguments.h"
#include "expr/functions/hooks.h"
#include "vector/time/calendar.h"

// `what` is such as "timestamp".
static inline bool call_out_of_range(const Call *call, const char *what) {
    return FAIL(call->err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "%s out of range", what);
}

// Sets a row of a result of either timestamp type, if the value is within range.
MUST_USE static inline bool call_set_timestamp(const Call *call, size_t row, Int128 timestamp) {
    CALL_RESULT(int64_t, call, row) = (int64_t)timestamp;
    return timestamp_in_range(timestamp) || call_out_of_range(call, "timestamp");
}

// The zone in which argument `arg` has its fields. NULL if they are there as it is stored.
static inline const TimeZone *zone_of_arg(const Expr *call, size_t arg) {
    const TimeZone *zone = session_zone(call->session);
    if (!zone || call->args[arg]->type.id != TYPE_TIMESTAMPTZ) return NULL;
    return time_zone_is_utc(zone) ? NULL : zone;
}

// Whether `name` is a constant that names a zone.
bool constant_zone(const Expr *name, const TimeZone **out);

// The first of these rows that is not NULL, or `end`.
size_t call_first_value(const Call *call, size_t first, size_t end);

// Bounds of what the clocks in `zone` show at these instants, and the other way round.
Bounds bounds_to_local(const TimeZone *zone, Bounds instants);
Bounds bounds_to_utc(const TimeZone *zone, Bounds locals);

// Whether every timestamp within the bounds is finite and within range.
bool bounds_are_timestamps(Bounds bounds);

// Hooks for `bind`. The first casts each date to a timestamp. The others check that the last
// argument is a date or either kind of timestamp, or also a time or an interval.
bool bind_dates_as_timestamps(BIND_PARAMETERS);
bool bind_dated_source(BIND_PARAMETERS);
bool bind_time_source(BIND_PARAMETERS);
