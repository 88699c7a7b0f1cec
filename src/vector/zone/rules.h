// The inside of a time zone, shared by the files of this folder: its rules as they are read, and
// the table that they become.
#pragma once

#include "vector/time/calendar.h"
#include "vector/zone/time_zone.h"

// The limits of a TZif file that tarn reads. Real ones have a few hundred changes.
enum { ZONE_MAX_STATES = 254, ZONE_MAX_CHANGES = 2000 };

// After 400 years the calendar repeats, weekdays included, and so does a yearly rule.
enum { ZONE_CYCLE_YEARS = 400 };
#define ZONE_CYCLE (DAYS_PER_400_YEARS * MICROSECONDS_PER_DAY)

// A yearly rule is written out for a cycle and this many years on both sides.
enum { ZONE_CYCLE_MARGIN_YEARS = 2 };
enum {
    ZONE_MAX_PERIODS = 1 + ZONE_MAX_CHANGES + 2 * (ZONE_CYCLE_YEARS + 2 * ZONE_CYCLE_MARGIN_YEARS)
};

// A zone's history as periods in order of time. The first starts at minus infinity.
typedef struct ZoneRules {
    ZoneState states[ZONE_MAX_STATES + 2];
    size_t state_count;
    int64_t starts[ZONE_MAX_PERIODS];
    uint8_t period_states[ZONE_MAX_PERIODS];
    size_t period_count;
    // The cycle that begins here may repeat for all later and for all earlier time.
    int64_t cycle_start;
    bool repeats_forwards, repeats_backwards;
} ZoneRules;

// These two take zeroed rules, and are false if the input is not well formed.
MUST_USE bool zone_rules_from_tzif(const uint8_t *bytes, size_t size, ZoneRules *rules);

// Also continues rules that have periods already.
MUST_USE bool zone_rules_from_posix(TextCursor specification, ZoneRules *rules);

// Starts a period, unless it would come before the last.
void zone_rules_add_period(ZoneRules *rules, int64_t start, size_t state);

// Makes the zone, which is never freed.
MUST_USE const TimeZone *time_zone_create(const char *name, const ZoneRules *rules, Error *err);
