// Writes dates, times and timestamps.
#include "vector/text/datetime_text.h"
#include "vector/text/digits.h"
#include "vector/time/calendar.h"
#include "vector/time/calendar_names.h"

static char *write_infinity(char *out, bool negative) {
    return word_write(out, negative ? "-infinity" : "infinity");
}

static inline char *write_year(char *out, CivilDate date) {
    uint32_t year = (uint32_t)(date.year > 0 ? date.year : 1 - date.year);
    if (year > 9999) return digits_write(out, year, 4);
    return digits_write_pair(digits_write_pair(out, year / 100), year % 100);
}

static char *write_civil_date(char *out, CivilDate date) {
    out = write_year(out, date);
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
static inline ALWAYS_INLINE char *write_timestamp(char *out, int64_t timestamp,
                                                  const ZoneState *state) {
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

// ---- The other styles

// PostgreSQL shows no more of a zone's label.
enum { LABEL_SHOWN_BYTES = 10 };

// 12/17/1997, 12-17-1997 or 17.12.1997.
static char *write_year_last(char *out, CivilDate date, const TextStyle *style) {
    static const char separators[] = {
        [DATES_SQL] = '/', [DATES_POSTGRES] = '-', [DATES_GERMAN] = '.'};
    bool day_first = style->dates == DATES_GERMAN || style->order == FIELDS_DMY;
    out = digits_write_pair(out, (uint64_t)(day_first ? date.day : date.month));
    *out++ = separators[style->dates];
    out = digits_write_pair(out, (uint64_t)(day_first ? date.month : date.day));
    *out++ = separators[style->dates];
    return write_year(out, date);
}

static char *write_short_name(char *out, const char *name) {
    out = mempcpy(out, name, 3);
    *out++ = ' ';
    return out;
}

// Wed Dec 17 07:37:16 1997
static char *write_with_names(char *out, int32_t days, int64_t time, FieldOrder order) {
    CivilDate date = calendar_from_days(days);
    out = write_short_name(out, weekday_names[(calendar_weekday(days) + 1) % 7]);
    if (order != FIELDS_DMY) out = write_short_name(out, month_names[date.month - 1]);
    out = word_write(digits_write_pair(out, (uint64_t)date.day), " ");
    if (order == FIELDS_DMY) out = write_short_name(out, month_names[date.month - 1]);
    return write_year(word_write(time_write(out, time), " "), date);
}

char *date_write_styled(char *out, int32_t date, const TextStyle *style) {
    if (style->dates == DATES_ISO || !date_is_finite(date)) return date_write(out, date);
    CivilDate civil = calendar_from_days(date);
    return write_era(write_year_last(out, civil, style), civil);
}

static NO_INLINE char *write_other_timestamp(char *out, int64_t timestamp, const ZoneState *state,
                                             const TextStyle *style) {
    int64_t time = timestamp_time(timestamp) + (state ? state->offset : 0);
    int32_t days = timestamp_date(timestamp) + timestamp_date(time);
    CivilDate civil = calendar_from_days(days);
    if (style->dates == DATES_POSTGRES)
        out = write_with_names(out, days, timestamp_time(time), style->order);
    else
        out = time_write(word_write(write_year_last(out, civil, style), " "), timestamp_time(time));
    if (state)
        out = mempcpy(word_write(out, " "), state->label, strnlen(state->label, LABEL_SHOWN_BYTES));
    return write_era(out, civil);
}

char *timestamp_write_styled(char *out, TypeId id, int64_t timestamp, const TextStyle *style) {
    const ZoneState *state =
        id == TYPE_TIMESTAMPTZ ? time_zone_state(style->zone, timestamp) : NULL;
    if (style->dates == DATES_ISO || !timestamp_is_finite(timestamp))
        return write_timestamp(out, timestamp, state);
    return write_other_timestamp(out, timestamp, state, style);
}
