#include "table/columnar/visits.h"

#include <stdatomic.h>

uint32_t visits_new_number(void) {
    static atomic_uint count;
    return atomic_fetch_add(&count, 1) % UINT32_MAX + 1;
}

// A scan that began later than `scan` counts as very old, as does an empty place.
static uint32_t age(Visit visit, uint32_t scan) {
    return visit.tag == 0 ? UINT32_MAX : scan - visit.scan;
}

static size_t set_of(uint64_t hash) {
    return hash >> (64 - VISIT_SET_BITS);
}

static uint32_t tag_of(uint64_t hash) {
    return (uint32_t)(hash >> 16) | 1;
}

bool visits_contain(const Visits *visits, uint64_t hash) {
    const Visit *set = visits->sets[set_of(hash)];
    for (size_t i = 0; i < VISITS_PER_SET; i++)
        if (set[i].tag == tag_of(hash)) return true;
    return false;
}

bool visits_is_first(Visits *visits, uint64_t hash, uint32_t scan) {
    Visit *set = visits->sets[set_of(hash)];
    uint32_t tag = tag_of(hash);
    Visit *oldest = set;
    for (Visit *visit = set; visit < set + VISITS_PER_SET; visit++) {
        if (visit->tag == tag) return visit->scan == scan;
        if (age(*visit, scan) > age(*oldest, scan)) oldest = visit;
    }
    *oldest = (Visit){.tag = tag, .scan = scan};
    return true;
}
