// Finds files in the system's database of zones, which lies under TZDIR if that is set.
// Threads: one at a time.
#pragma once

#include <limits.h>

#include "vector/zone/time_zone.h"

typedef struct ZoneFile {
    char path[PATH_MAX];
    const char *name; // The end of `path`: the zone's name in its proper case.
} ZoneFile;

const char *zone_database_folder(void);

// `name` may be in any case, and has at most ZONE_NAME_MAX_BYTES.
MUST_USE bool zone_file_find(const char *name, ZoneFile *out);
