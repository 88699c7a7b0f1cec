// Any bytes that pass for a TZif file must make a zone that converts instants of any size.
#include "target.h"
#include "vector/zone/rules.h"

FUZZ_TARGET_WITH(zone, MUTATE_IN_PLACE) {
    Error err = {0};
    ZoneRules *rules = arena_alloc(arena, sizeof *rules, &err);
    REQUIRE(rules);
    if (!zone_rules_from_tzif(data, bytes, rules)) return;
    const TimeZone *zone = time_zone_create("Fuzz", rules, &err);
    REQUIRE(zone);
    for (int64_t size = INT64_MAX / 2; size > 0; size /= 3) {
        for (int64_t instant = -size; instant <= size; instant += size) {
            if (!timestamp_in_range(instant)) continue;
            int64_t local = time_zone_to_local(zone, instant);
            REQUIRE(local == instant + time_zone_state(zone, instant)->offset);
            REQUIRE(llabs(time_zone_to_utc(zone, local) - instant) < 15 * MICROSECONDS_PER_DAY);
        }
    }
    free((void *)zone);
}
