// The abbreviations that may stand for a time zone, with the meanings that PostgreSQL gives them.
#pragma once

#include "vector/text/text_cursor.h"

typedef struct ZoneAbbreviation {
    const char *name;
    int minutes;      // East of Greenwich.
    const char *zone; // If set, the meaning has changed over time and is that in this zone.
} ZoneAbbreviation;

// Takes any case. NULL if there is none.
const ZoneAbbreviation *zone_abbreviation_find(TextCursor word);

// In alphabetical order. NULL after the last.
const ZoneAbbreviation *zone_abbreviation_at(size_t index);
