// How values are written as text and read from it, as PostgreSQL's settings TimeZone, DateStyle,
// IntervalStyle and extra_float_digits decide. All zeros are their defaults.
#pragma once

#include "vector/zone/time_zone.h"

typedef enum DateStyle { DATES_ISO, DATES_SQL, DATES_POSTGRES, DATES_GERMAN } DateStyle;

// How to read a date that does not start with a long year. The styles SQL and Postgres also put the
// day first for DMY.
typedef enum FieldOrder { FIELDS_MDY, FIELDS_DMY, FIELDS_YMD } FieldOrder;

typedef enum IntervalStyle {
    INTERVALS_POSTGRES,
    INTERVALS_VERBOSE,
    INTERVALS_SQL_STANDARD,
    INTERVALS_ISO_8601,
} IntervalStyle;

typedef struct TextStyle {
    const TimeZone *zone;
    DateStyle dates;
    FieldOrder order;
    IntervalStyle intervals;
    bool rounds_floats;           // To the digits that their type always preserves,
    uint8_t dropped_float_digits; // less this many.
} TextStyle;

// Wherever a style is taken by pointer, NULL stands for the defaults.
static inline const TextStyle *text_style_or_default(const TextStyle *style) {
    static const TextStyle defaults = {0};
    return style ? style : &defaults;
}

// The default formats in a zone. It lasts to the end of the block.
#define TEXT_STYLE_IN(time_zone) (&(const TextStyle){.zone = (time_zone)})
