// Recognises the dates and times that JSON keeps in strings: ISO 8601, or a format that was given.
#pragma once

#include "text/spelling/moment.h"

// Gives TYPE_DATE, TYPE_TIME, TYPE_TIMESTAMP or TYPE_TIMESTAMPTZ with the value in microseconds,
// even for a date; or TYPE_TEXT. The text may be read for eight bytes beyond its end.
TypeId json_time_read(const TimeFormats *formats, TextCursor text, int64_t *out);
