// Remembers which scan first came for a chunk that was not kept, so that the next one can be told
// from it. It has a fixed size and forgets the oldest scans first. A mistake only makes a chunk
// enter the cache a scan sooner or later.
// Threads: one at a time. Zeroed, it is empty.
#pragma once

#include "base/base.h"

enum { VISIT_SET_BITS = 12, VISITS_PER_SET = 8 };

typedef struct Visit {
    uint32_t tag; // Never 0 in a visit that has happened.
    uint32_t scan;
} Visit;

typedef struct Visits {
    Visit sets[1 << VISIT_SET_BITS][VISITS_PER_SET];
} Visits;

// The number by which a scan is known. The scans of one query may share it. Numbers rise, and are
// never 0.
uint32_t visits_new_number(void);

// Notes the visit, and returns whether no other scan has come for the chunk with this hash.
bool visits_is_first(Visits *visits, uint64_t hash, uint32_t scan);

// Whether any scan has come for the chunk.
bool visits_contain(const Visits *visits, uint64_t hash);
