// A file's map may repeat a key, and then its last value counts. tarn's maps have each key once.
#pragma once

#include "vector/vector.h"

// Drops the entries that a later one replaces, and refuses a NULL key. Map i has the entries from
// offsets[i] up to offsets[i + 1].
MUST_USE bool map_entries_settle(Vector keys, String *entries, uint32_t *offsets,
                                 uint32_t map_count, Arena *scratch, Error *err);
