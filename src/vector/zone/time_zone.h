// Time zones: finding one by name, and going between instants (timestamptz values) and what a
// zone's clocks show (timestamp values). Wherever a zone is taken, NULL stands for UTC.
// Ownership: a zone lives as long as the process. Threads: any.
#pragma once

#include "vector/text/text_cursor.h"

typedef struct TimeZone TimeZone;

// No zone is as far from UTC as this many microseconds, which is eight days.
#define TIME_ZONE_REACH (8 * 86400000000LL)

enum { ZONE_LABEL_MAX_BYTES = 22, ZONE_NAME_MAX_BYTES = 255 };

// How clocks are set for a stretch of time.
typedef struct ZoneState {
    int64_t offset; // In microseconds; east of Greenwich is positive.
    char label[ZONE_LABEL_MAX_BYTES + 1];
} ZoneState;

// ---- Names, in any case. One that means nothing fails with SQLSTATE 22023.

// A zone of the system's database, such as Europe/Paris, or a POSIX specification such as UTC+3.
MUST_USE bool time_zone_find(TextCursor name, const TimeZone **out, Error *err);

// The same, but an abbreviation such as CET comes first.
MUST_USE bool time_zone_find_any(TextCursor name, const TimeZone **out, Error *err);

// As the database spells it.
const char *time_zone_name(const TimeZone *zone);

// ---- Conversion

// The instant that it is, by the system's clock.
int64_t instant_now(void);

// Whether the offset is zero at all times.
bool time_zone_is_utc(const TimeZone *zone);

// The lowest and the highest offset that the zone ever has.
void time_zone_offset_range(const TimeZone *zone, int64_t *min, int64_t *max);

const ZoneState *time_zone_state(const TimeZone *zone, int64_t instant);

// Infinities stay as they are, and a result beyond 64 bits becomes one: for a finite value, check
// the result with timestamp_in_range. Neither function is monotonic, since clocks go back.
int64_t time_zone_to_local(const TimeZone *zone, int64_t instant);

// A time that the clocks skipped is read with the offset before the change, and a time that they
// showed twice with the offset after it.
int64_t time_zone_to_utc(const TimeZone *zone, int64_t local);

// The same for many values. `out` may be the input.
void time_zone_to_local_all(const TimeZone *zone, const int64_t *instants, size_t count,
                            int64_t *out);
void time_zone_to_utc_all(const TimeZone *zone, const int64_t *locals, size_t count, int64_t *out);
