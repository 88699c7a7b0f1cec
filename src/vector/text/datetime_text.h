// Dates, times, timestamps and intervals to and from text, as PostgreSQL has them. A writer takes
// any stored value, needs TEXT_FIXED_MAX_BYTES of room and returns the end of what it wrote.
#pragma once

#include "vector/text/text_cursor.h"
#include "vector/text/text_style.h"
#include "vector/type.h"

// These two have the ISO style.
char *date_write(char *out, int32_t date);
char *timestamp_write(char *out, int64_t timestamp);

char *date_write_styled(char *out, int32_t date, const TextStyle *style);
// `id` is either kind of timestamp.
char *timestamp_write_styled(char *out, TypeId id, int64_t timestamp, const TextStyle *style);

// Hours may exceed 24, and a negative time has a sign.
char *time_write(char *out, int64_t microseconds);

// +hh, with minutes and seconds if it has them.
char *zone_offset_write(char *out, int64_t offset);

char *interval_write(char *out, Interval interval, IntervalStyle style);

// For a date, a time or either kind of timestamp. The result is in the type's stored units.
MUST_USE bool datetime_parse(TypeId id, TextCursor text, const TextStyle *style, int64_t *out,
                             Error *err);

// The same, with an instant by which to read "now", "today", "tomorrow" and "yesterday". If `now`
// is NULL, they fail with SQLSTATE 0A000.
MUST_USE bool datetime_parse_at(TypeId id, TextCursor text, const TextStyle *style,
                                const int64_t *now, int64_t *out, Error *err);

// A time of day and its zone's offset, in microseconds east of Greenwich.
MUST_USE bool time_with_offset_parse(TextCursor text, const TimeZone *zone, int64_t *time,
                                     int64_t *offset, Error *err);

// The offset that the zone has at that time of the present day.
int64_t time_zone_offset_today(const TimeZone *zone, int64_t time_of_day);

// An offset alone, such as +05:30, in microseconds east of Greenwich.
MUST_USE bool zone_offset_parse(TextCursor text, int64_t *out, Error *err);

// Reads every style. In the standard's, a lone minus at the start holds for all fields.
MUST_USE bool interval_parse(TextCursor text, IntervalStyle style, Interval *out, Error *err);
