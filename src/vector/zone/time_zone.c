// A zone is a table of periods with one offset each. Time is cut into slots of about 100 days, and
// each slot knows the period in which it starts, so a look-up takes the same few steps for any
// instant and needs no search. Instants beyond the table are moved into it by whole cycles.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "vector/zone/rules.h"

enum { SLOT_BITS = 43 };

typedef struct Period {
    int64_t end; // Exclusive. The last period ends at infinity.
    int64_t offset;
    const ZoneState *state;
} Period;

struct TimeZone {
    char name[ZONE_NAME_MAX_BYTES + 1];
    int64_t min_offset, max_offset;
    int64_t first, last; // The instants that the slots cover.
    int64_t cycle_start;
    bool repeats_forwards, repeats_backwards;
    Period *periods;
    uint16_t *slots;
    ZoneState states[]; // The periods and the slots follow.
};

static void fill_periods(TimeZone *zone, const ZoneRules *rules) {
    zone->min_offset = INT64_MAX;
    zone->max_offset = INT64_MIN;
    for (size_t i = 0; i < rules->period_count; i++) {
        const ZoneState *state = &zone->states[rules->period_states[i]];
        int64_t end = i + 1 < rules->period_count ? rules->starts[i + 1] : TIMESTAMP_INFINITY;
        zone->periods[i] = (Period){end, state->offset, state};
        zone->min_offset = MIN(zone->min_offset, state->offset);
        zone->max_offset = MAX(zone->max_offset, state->offset);
    }
}

static void fill_slots(TimeZone *zone, size_t count) {
    uint16_t period = 0;
    for (size_t slot = 0; slot < count; slot++) {
        while (zone->periods[period].end <= zone->first + (int64_t)(slot << SLOT_BITS))
            period++;
        zone->slots[slot] = period;
    }
}

const TimeZone *time_zone_create(const char *name, const ZoneRules *rules, Error *err) {
    // The margin keeps a look-up that is clamped to the slots on the right side of every change.
    size_t count = rules->period_count;
    int64_t first = count > 1 ? rules->starts[1] - 2 * TIME_ZONE_REACH : 0;
    int64_t last = count > 1 ? rules->starts[count - 1] + 2 * TIME_ZONE_REACH : 0;
    if (rules->repeats_backwards) first = rules->cycle_start;
    if (rules->repeats_forwards) last = rules->cycle_start + ZONE_CYCLE - 1;
    size_t slot_count = ((size_t)(last - first) >> SLOT_BITS) + 1;
    size_t state_bytes = rules->state_count * sizeof(ZoneState);
    TimeZone *zone = calloc(1, sizeof *zone + state_bytes + count * sizeof(Period) +
                                   slot_count * sizeof(uint16_t));
    if (!zone) {
        error_set(err, 0, SQLSTATE_OUT_OF_MEMORY, "out of memory for time zone \"%s\"", name);
        return NULL;
    }
    snprintf(zone->name, sizeof zone->name, "%s", name);
    zone->first = first;
    zone->last = last;
    zone->cycle_start = rules->cycle_start;
    zone->repeats_forwards = rules->repeats_forwards;
    zone->repeats_backwards = rules->repeats_backwards;
    zone->periods = (Period *)(zone->states + rules->state_count);
    zone->slots = (uint16_t *)(zone->periods + count);
    memcpy(zone->states, rules->states, state_bytes);
    fill_periods(zone, rules);
    fill_slots(zone, slot_count);
    return zone;
}

const char *time_zone_name(const TimeZone *zone) {
    return zone ? zone->name : "UTC";
}

int64_t instant_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * MICROSECONDS_PER_SECOND + now.tv_nsec / 1000;
}

bool time_zone_is_utc(const TimeZone *zone) {
    return !zone || (zone->min_offset == 0 && zone->max_offset == 0);
}

void time_zone_offset_range(const TimeZone *zone, int64_t *min, int64_t *max) {
    *min = zone ? zone->min_offset : 0;
    *max = zone ? zone->max_offset : 0;
}

// A time within the slots at which the zone's clocks are set alike.
static inline int64_t fold(const TimeZone *zone, int64_t time) {
    if (LIKELY(time >= zone->first && time <= zone->last)) return time;
    if (time < zone->first && !zone->repeats_backwards) return zone->first;
    if (time > zone->last && !zone->repeats_forwards) return zone->last;
    return zone->cycle_start + floor_remainder(time % ZONE_CYCLE - zone->cycle_start, ZONE_CYCLE);
}

// Few slots hold two changes, so the loop is predictable after one step without a branch.
static inline const Period *find_period(const TimeZone *zone, int64_t folded) {
    const Period *period = &zone->periods[zone->slots[(folded - zone->first) >> SLOT_BITS]];
    period += folded >= period->end;
    while (UNLIKELY(folded >= period->end))
        period++;
    return period;
}

const ZoneState *time_zone_state(const TimeZone *zone, int64_t instant) {
    static const ZoneState utc = {.label = "UTC"};
    return zone ? find_period(zone, fold(zone, instant))->state : &utc;
}

static inline int64_t shift(int64_t time, int64_t offset) {
    int64_t shifted;
    if (UNLIKELY(__builtin_add_overflow(time, offset, &shifted)))
        return time < 0 ? TIMESTAMP_MINUS_INFINITY : TIMESTAMP_INFINITY;
    return timestamp_is_finite(time) ? shifted : time;
}

static inline int64_t to_local(const TimeZone *zone, int64_t instant) {
    return shift(instant, find_period(zone, fold(zone, instant))->offset);
}

// Only the first change since a day earlier can matter. Its offset holds if the time, read with
// that offset, is not before the change.
static inline int64_t to_utc(const TimeZone *zone, int64_t local) {
    int64_t day_before = fold(zone, shift(local, -MICROSECONDS_PER_DAY));
    const Period *period = find_period(zone, day_before);
    const Period *next = period + (period->end != TIMESTAMP_INFINITY);
    bool has_changed = day_before + MICROSECONDS_PER_DAY - next->offset >= period->end;
    return shift(local, -(has_changed ? next : period)->offset);
}

int64_t time_zone_to_local(const TimeZone *zone, int64_t instant) {
    return zone ? to_local(zone, instant) : instant;
}

int64_t time_zone_to_utc(const TimeZone *zone, int64_t local) {
    return zone ? to_utc(zone, local) : local;
}

static bool is_fixed(const TimeZone *zone) {
    return !zone || zone->min_offset == zone->max_offset;
}

static void shift_all(const int64_t *times, size_t count, int64_t offset, int64_t *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = shift(times[i], offset);
}

void time_zone_to_local_all(const TimeZone *zone, const int64_t *instants, size_t count,
                            int64_t *out) {
    if (is_fixed(zone)) {
        shift_all(instants, count, zone ? zone->min_offset : 0, out);
        return;
    }
    for (size_t i = 0; i < count; i++)
        out[i] = to_local(zone, instants[i]);
}

void time_zone_to_utc_all(const TimeZone *zone, const int64_t *locals, size_t count, int64_t *out) {
    if (is_fixed(zone)) {
        shift_all(locals, count, zone ? -zone->min_offset : 0, out);
        return;
    }
    for (size_t i = 0; i < count; i++)
        out[i] = to_utc(zone, locals[i]);
}
