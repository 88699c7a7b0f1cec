// Writes intervals in each of PostgreSQL's four styles.
#include <stdlib.h>

#include "vector/text/datetime_text.h"
#include "vector/text/digits.h"
#include "vector/text/number_text.h"
#include "vector/time/calendar.h"

typedef enum Part { YEARS, MONTHS, DAYS, HOURS, MINUTES, SECONDS, PART_COUNT } Part;

// Each has its own sign. The seconds count microseconds.
typedef struct Parts {
    int64_t amounts[PART_COUNT];
} Parts;

static Parts split(Interval interval) {
    int64_t time = interval.microseconds;
    return (Parts){{interval.months / 12, interval.months % 12, interval.days,
                    time / MICROSECONDS_PER_HOUR, time / MICROSECONDS_PER_MINUTE % 60,
                    time % MICROSECONDS_PER_MINUTE}};
}

static inline ALWAYS_INLINE char *write_amount(char *out, Part part, int64_t amount) {
    if (part != SECONDS) return numeric_write(out, amount, 0);
    out = numeric_write(out, amount, 6);
    while (out[-1] == '0')
        out--;
    return out[-1] == '.' ? out - 1 : out;
}

// PostgreSQL's plural goes by the signed amount, except for seconds.
static inline ALWAYS_INLINE char *write_with_unit(char *out, Part part, int64_t amount) {
    static const char *const units[] = {" year", " mon", " day", " hour", " min", " sec"};
    out = word_write(write_amount(out, part, amount), units[part]);
    if (part == SECONDS ? llabs(amount) != MICROSECONDS_PER_SECOND : amount != 1) *out++ = 's';
    return out;
}

// A positive part shows its sign when it follows a negative one.
static char *start_part(char *out, int64_t previous, int64_t amount) {
    if (previous != 0) *out++ = ' ';
    if (previous < 0 && amount > 0) *out++ = '+';
    return out;
}

// 1 year 2 mons 3 days 04:05:06
static inline ALWAYS_INLINE char *write_postgres(char *out, Interval interval) {
    const int32_t amounts[] = {interval.months / 12, interval.months % 12, interval.days};
    int32_t previous = 0;
    for (Part part = YEARS; part <= DAYS; part++) {
        if (amounts[part] == 0) continue;
        out = write_with_unit(start_part(out, previous, amounts[part]), part, amounts[part]);
        previous = amounts[part];
    }
    if (previous != 0 && interval.microseconds == 0) return out;
    return time_write(start_part(out, previous, interval.microseconds), interval.microseconds);
}

// @ 1 year 2 mons 3 days 4 hours 5 mins 6 secs. If the first part is negative, "ago" turns all.
static NO_INLINE char *write_verbose(char *out, Parts parts) {
    int sign = 0;
    *out++ = '@';
    for (Part part = YEARS; part < PART_COUNT; part++) {
        int64_t amount = parts.amounts[part];
        if (amount == 0) continue;
        if (sign == 0) sign = amount < 0 ? -1 : 1;
        *out++ = ' ';
        out = write_with_unit(out, part, amount * sign);
    }
    return sign > 0 ? out : word_write(out, sign < 0 ? " ago" : " 0");
}

// P1Y2M3DT4H5M6S
static NO_INLINE char *write_iso(char *out, Interval interval) {
    Parts parts = split(interval);
    const char *start = out;
    *out++ = 'P';
    for (Part part = YEARS; part < PART_COUNT; part++) {
        if (part == HOURS && interval.microseconds != 0) *out++ = 'T';
        if (parts.amounts[part] == 0) continue;
        out = write_amount(out, part, parts.amounts[part]);
        *out++ = "YMDHMS"[part];
    }
    return out == start + 1 ? word_write(out, "T0S") : out;
}

static char *write_year_month(char *out, Parts parts) {
    out = numeric_write(out, llabs(parts.amounts[YEARS]), 0);
    *out++ = '-';
    return numeric_write(out, llabs(parts.amounts[MONTHS]), 0);
}

// The hours are not padded.
static char *write_clock(char *out, Interval interval) {
    char room[sizeof "00:00:00.000000"];
    char *end = time_write(room, llabs(interval.microseconds % MICROSECONDS_PER_HOUR));
    *end = '\0';
    out = numeric_write(out, llabs(interval.microseconds / MICROSECONDS_PER_HOUR), 0);
    return word_write(out, room + strlen("00"));
}

// The standard has 1-2 and 3 4:05:06, with one sign. Any other interval is written as both, with a
// sign before each of the three parts.
static NO_INLINE char *write_sql_standard(char *out, Interval interval) {
    Parts parts = split(interval);
    bool has_negative = interval.months < 0 || interval.days < 0 || interval.microseconds < 0;
    bool has_positive = interval.months > 0 || interval.days > 0 || interval.microseconds > 0;
    bool has_day_time = interval.days != 0 || interval.microseconds != 0;
    if (!has_negative && !has_positive) return word_write(out, "0");
    if ((has_negative && has_positive) || (interval.months != 0 && has_day_time)) {
        out = write_year_month(word_write(out, interval.months < 0 ? "-" : "+"), parts);
        out = numeric_write(word_write(out, interval.days < 0 ? " " : " +"), interval.days, 0);
        return write_clock(word_write(out, interval.microseconds < 0 ? " -" : " +"), interval);
    }
    if (has_negative) *out++ = '-';
    if (!has_day_time) return write_year_month(out, parts);
    if (interval.days != 0) out = word_write(numeric_write(out, llabs(interval.days), 0), " ");
    return write_clock(out, interval);
}

char *interval_write(char *out, Interval interval, IntervalStyle style) {
    switch (style) {
    case INTERVALS_VERBOSE: return write_verbose(out, split(interval));
    case INTERVALS_SQL_STANDARD: return write_sql_standard(out, interval);
    case INTERVALS_ISO_8601: return write_iso(out, interval);
    default: return write_postgres(out, interval);
    }
}
