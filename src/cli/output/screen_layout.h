// Fits a table's columns to a terminal. The widest texts are cut first. If that is not enough,
// columns in the middle are left out.
#pragma once

#include "base/base.h"

typedef struct ScreenColumn {
    size_t name_width, value_width;
    bool keeps_values; // A number or a date means little once it is cut.
    size_t width;      // What it is given. 0 if it is left out.
} ScreenColumn;

// Each column has a rule before it and a space on both sides, and a rule ends the line. Those that
// are left out are neighbours, and together take a column of width 1. Returns how many are shown,
// which is at least one.
uint32_t screen_layout(ScreenColumn *columns, uint32_t count, size_t screen_width);

// What they would take if nothing were cut.
size_t screen_whole_width(const ScreenColumn *columns, uint32_t count);
