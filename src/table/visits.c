#include "table/visits.h"

// A scan that began later than `scan` counts as very old, as does an empty place.
static uint32_t age(Visit visit, uint32_t scan) {
    return visit.tag == 0 ? UINT32_MAX : scan - visit.scan;
}

bool visits_is_first(Visits *visits, uint64_t hash, uint32_t scan) {
    Visit *set = visits->sets[hash >> (64 - VISIT_SET_BITS)];
    uint32_t tag = (uint32_t)(hash >> 16) | 1;
    Visit *oldest = set;
    for (Visit *visit = set; visit < set + VISITS_PER_SET; visit++) {
        if (visit->tag == tag) return visit->scan == scan;
        if (age(*visit, scan) > age(*oldest, scan)) oldest = visit;
    }
    *oldest = (Visit){.tag = tag, .scan = scan};
    return true;
}
