// Reads a POSIX zone specification, such as CET-1CEST,M3.5.0,M10.5.0/3, in which offsets count
// westwards. It has the extensions of RFC 8536, and as in PostgreSQL its first label may be empty.
#include "vector/zone/rules.h"

typedef enum DayKind {
    DAY_FROM_ZERO,    // n
    DAY_WITHOUT_LEAP, // Jn, which never counts 29 February.
    DAY_IN_MONTH,     // Mmonth.week.day, where Sunday is 0 and week 5 is the last.
} DayKind;

typedef struct YearlyChange {
    DayKind kind;
    int32_t month, week, day;
    int64_t time; // On the clock before the change.
} YearlyChange;

static bool read_number(TextCursor *cursor, int32_t min, int32_t max, int32_t *out) {
    Int128 number;
    TRY(cursor_take_number(cursor, &number) > 0 && number >= min && number <= max);
    *out = (int32_t)number;
    return true;
}

// [+-]hh[:mm[:ss]]
static bool read_duration(TextCursor *cursor, int64_t *out) {
    enum { MAX_HOURS = 7 * 24 - 1 };
    bool negative = cursor_take_minus(cursor);
    int32_t hours;
    int32_t minutes = 0;
    int32_t seconds = 0;
    TRY(read_number(cursor, 0, MAX_HOURS, &hours));
    if (cursor_accept(cursor, ':')) TRY(read_number(cursor, 0, 59, &minutes));
    if (cursor_accept(cursor, ':')) TRY(read_number(cursor, 0, 60, &seconds));
    *out = ((hours * 60 + minutes) * 60 + seconds) * MICROSECONDS_PER_SECOND * (negative ? -1 : 1);
    return true;
}

static bool is_in_plain_label(char character) {
    return !ascii_is_digit(character) && !strchr(",+-", character);
}

static bool is_in_quoted_label(char character) {
    return character != '>';
}

static bool read_label(TextCursor *cursor, ZoneState *state) {
    bool is_quoted = cursor_accept(cursor, '<');
    TextCursor label = is_quoted ? cursor_take(cursor, is_in_quoted_label)
                                 : cursor_take(cursor, is_in_plain_label);
    memcpy(state->label, label.at, MIN(cursor_left(&label), ZONE_LABEL_MAX_BYTES));
    return !is_quoted || cursor_accept(cursor, '>');
}

static bool read_offset(TextCursor *cursor, ZoneState *state) {
    TRY(read_duration(cursor, &state->offset));
    state->offset = -state->offset;
    return true;
}

static bool read_change(TextCursor *cursor, YearlyChange *change) {
    TRY(cursor_accept(cursor, ','));
    if (cursor_accept(cursor, 'M')) {
        change->kind = DAY_IN_MONTH;
        TRY(read_number(cursor, 1, 12, &change->month) && cursor_accept(cursor, '.'));
        TRY(read_number(cursor, 1, 5, &change->week) && cursor_accept(cursor, '.'));
        TRY(read_number(cursor, 0, 6, &change->day));
    } else {
        change->kind = cursor_accept(cursor, 'J') ? DAY_WITHOUT_LEAP : DAY_FROM_ZERO;
        TRY(read_number(cursor, change->kind == DAY_WITHOUT_LEAP, 365, &change->day));
    }
    return !cursor_accept(cursor, '/') || read_duration(cursor, &change->time);
}

static int64_t new_year(int32_t year) {
    return calendar_to_days((CivilDate){year, 1, 1});
}

static int64_t change_date(const YearlyChange *change, int32_t year) {
    enum { FIRST_OF_MARCH = 60 };
    if (change->kind == DAY_FROM_ZERO) return new_year(year) + change->day;
    if (change->kind == DAY_WITHOUT_LEAP)
        return new_year(year) + change->day - 1 +
               (change->day >= FIRST_OF_MARCH && calendar_is_leap_year(year));
    int64_t first = calendar_to_days((CivilDate){year, change->month, 1});
    int32_t ahead =
        (change->day + 6 - calendar_weekday((int32_t)first)) % 7 + 7 * (change->week - 1);
    return first + (ahead < calendar_month_days(year, change->month) ? ahead : ahead - 7);
}

void zone_rules_add_period(ZoneRules *rules, int64_t start, size_t state) {
    size_t count = rules->period_count;
    if (count > 0 && start < rules->starts[count - 1]) return;
    if (count > 0 && start == rules->starts[count - 1]) count--;
    assert(count < ZONE_MAX_PERIODS);
    rules->starts[count] = start;
    rules->period_states[count] = (uint8_t)state;
    rules->period_count = count + 1;
}

// The last two states are standard and summer time.
static void add_cycle(ZoneRules *rules, const YearlyChange *to_summer, const YearlyChange *back) {
    size_t standard = rules->state_count - 2;
    size_t summer = rules->state_count - 1;
    int64_t latest = rules->starts[rules->period_count - 1];
    rules->repeats_forwards = true;
    rules->repeats_backwards = rules->period_count == 1;
    int32_t first =
        rules->repeats_backwards ? 1900 : calendar_from_days(timestamp_date(latest)).year;
    rules->cycle_start = new_year(first + ZONE_CYCLE_MARGIN_YEARS) * MICROSECONDS_PER_DAY;
    for (int32_t year = first; year < first + ZONE_CYCLE_YEARS + 2 * ZONE_CYCLE_MARGIN_YEARS;
         year++) {
        int64_t start = change_date(to_summer, year) * MICROSECONDS_PER_DAY + to_summer->time -
                        rules->states[standard].offset;
        int64_t end = change_date(back, year) * MICROSECONDS_PER_DAY + back->time -
                      rules->states[summer].offset;
        zone_rules_add_period(rules, MIN(start, end), start < end ? summer : standard);
        zone_rules_add_period(rules, MAX(start, end), start < end ? standard : summer);
    }
}

bool zone_rules_from_posix(TextCursor specification, ZoneRules *rules) {
    TextCursor *cursor = &specification;
    ZoneState *standard = &rules->states[rules->state_count++];
    TRY(read_label(cursor, standard) && read_offset(cursor, standard));
    if (rules->period_count == 0) zone_rules_add_period(rules, TIMESTAMP_MINUS_INFINITY, 0);
    if (cursor_done(cursor)) return true;

    ZoneState *summer = &rules->states[rules->state_count++];
    TRY(read_label(cursor, summer) && summer->label[0] != '\0');
    summer->offset = standard->offset + MICROSECONDS_PER_HOUR;
    if (!cursor_done(cursor) && *cursor->at != ',') TRY(read_offset(cursor, summer));

    // Without dates, those of the United States hold.
    YearlyChange to_summer = {DAY_IN_MONTH, .month = 3, .week = 2,
                              .time = 2 * MICROSECONDS_PER_HOUR};
    YearlyChange back = {DAY_IN_MONTH, .month = 11, .week = 1, .time = 2 * MICROSECONDS_PER_HOUR};
    if (!cursor_done(cursor))
        TRY(read_change(cursor, &to_summer) && read_change(cursor, &back) && cursor_done(cursor));
    add_cycle(rules, &to_summer, &back);
    return true;
}
