#include "text/json/times.h"

// JSON has real strings, so only what starts as in ISO 8601 is taken for a time without being asked
// for. "12:30" is as likely a score or a duration.
static bool starts_like_iso(TextCursor text) {
    if (!ascii_is_digit(cursor_peek(&text, 0))) return false;
    if (cursor_peek(&text, 2) == ':') return cursor_peek(&text, 5) == ':';
    return cursor_left(&text) >= ISO_DATE_BYTES && text.at[4] == '-' && text.at[7] == '-';
}

TypeId json_time_read(const TimeFormats *formats, TextCursor text, int64_t *out) {
    Moment moment;
    if (!moment_read_formatted(text, *formats, &moment)) {
        if (!starts_like_iso(text)) return TYPE_TEXT;
        TextCursor local = text;
        bool is_utc = iso_drop_utc(&local);
        if (iso_timestamp_read(local, out)) return is_utc ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP;
        if (!moment_read(text, (TimeFormats){0}, &moment)) return TYPE_TEXT;
    }
    *out = moment.days[DAY_FIRST] * MICROSECONDS_PER_DAY + moment.time;
    if (!moment.has_date[DAY_FIRST]) return TYPE_TIME;
    if (!moment.has_zone) return moment.has_time ? TYPE_TIMESTAMP : TYPE_DATE;
    *out = time_zone_to_utc(moment.zone, *out) - moment.offset;
    return TYPE_TIMESTAMPTZ;
}
