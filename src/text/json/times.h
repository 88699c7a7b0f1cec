// Recognises the dates and times that JSON keeps in strings: ISO 8601, or a format that was given.
#pragma once

#include "expr/functions/time/time_format.h"

// Either may be NULL.
typedef struct TimeFormats {
    const TimeFormat *date, *timestamp;
} TimeFormats;

// Gives TYPE_DATE, TYPE_TIME, TYPE_TIMESTAMP or TYPE_TIMESTAMPTZ with the value in microseconds,
// even for a date; or TYPE_TEXT. Digits beyond microseconds are dropped.
TypeId json_time_read(const TimeFormats *formats, TextCursor text, int64_t *out);
