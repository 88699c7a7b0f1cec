// Writes dates, times, timestamps and intervals.
#include "vector/text/datetime_text.h"
#include "vector/text/digits.h"
#include "vector/text/number_text.h"
#include "vector/time/calendar.h"

static char *write_infinity(char *out, bool negative) {
    return word_write(out, negative ? "-infinity" : "infinity");
}

static char *write_civil_date(char *out, CivilDate date) {
    uint32_t year = (uint32_t)(date.year > 0 ? date.year : 1 - date.year);
    if (year <= 9999)
        out = digits_write_pair(digits_write_pair(out, year / 100), year % 100);
    else
        out = digits_write(out, year, 4);
    *out++ = '-';
    out = digits_write_pair(out, (uint64_t)date.month);
    *out++ = '-';
    return digits_write_pair(out, (uint64_t)date.day);
}

static char *write_era(char *out, CivilDate date) {
    return date.year > 0 ? out : word_write(out, " BC");
}

char *date_write(char *out, int32_t date) {
    if (!date_is_finite(date)) return write_infinity(out, date < 0);
    CivilDate civil = calendar_from_days(date);
    return write_era(write_civil_date(out, civil), civil);
}

char *time_write(char *out, int64_t microseconds) {
    if (microseconds < 0) *out++ = '-';
    uint64_t magnitude = microseconds < 0 ? -(uint64_t)microseconds : (uint64_t)microseconds;
    uint64_t seconds = magnitude / MICROSECONDS_PER_SECOND;
    uint64_t fraction = magnitude % MICROSECONDS_PER_SECOND;
    uint64_t hours = seconds / 3600;
    out = hours < 100 ? digits_write_pair(out, hours) : digits_write(out, hours, 2);
    *out++ = ':';
    out = digits_write_pair(out, seconds / 60 % 60);
    *out++ = ':';
    out = digits_write_pair(out, seconds % 60);
    if (fraction == 0) return out;
    *out++ = '.';
    out = digits_write(out, fraction, 6);
    while (out[-1] == '0')
        out--;
    return out;
}

char *zone_offset_write(char *out, int64_t offset) {
    *out++ = offset < 0 ? '-' : '+';
    out = time_write(out, offset < 0 ? -offset : offset);
    if (offset % MICROSECONDS_PER_HOUR == 0) return out - strlen(":mm:ss");
    return offset % MICROSECONDS_PER_MINUTE == 0 ? out - strlen(":ss") : out;
}

// The offset goes to the time of day, where it cannot overflow.
static char *write_timestamp(char *out, int64_t timestamp, const ZoneState *state) {
    if (!timestamp_is_finite(timestamp)) return write_infinity(out, timestamp < 0);
    int64_t time = timestamp_time(timestamp) + (state ? state->offset : 0);
    CivilDate civil = calendar_from_days(timestamp_date(timestamp) + timestamp_date(time));
    out = write_civil_date(out, civil);
    *out++ = ' ';
    out = time_write(out, timestamp_time(time));
    if (state) out = zone_offset_write(out, state->offset);
    return write_era(out, civil);
}

char *timestamp_write(char *out, int64_t timestamp) {
    return write_timestamp(out, timestamp, NULL);
}

char *timestamptz_write(char *out, int64_t timestamp, const TimeZone *zone) {
    return write_timestamp(out, timestamp, time_zone_state(zone, timestamp));
}

// A positive part shows its sign when it follows a negative one.
static char *start_interval_part(char *out, int64_t previous, int64_t amount) {
    if (previous != 0) *out++ = ' ';
    if (previous < 0 && amount > 0) *out++ = '+';
    return out;
}

char *interval_write(char *out, Interval interval) {
    static const char *const units[] = {" year", " mon", " day"};
    const int32_t amounts[] = {interval.months / 12, interval.months % 12, interval.days};
    int32_t previous = 0;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (amounts[i] == 0) continue;
        out = start_interval_part(out, previous, amounts[i]);
        out = word_write(numeric_write(out, amounts[i], 0), units[i]);
        if (amounts[i] != 1) *out++ = 's';
        previous = amounts[i];
    }
    if (previous != 0 && interval.microseconds == 0) return out;
    out = start_interval_part(out, previous, interval.microseconds);
    return time_write(out, interval.microseconds);
}
