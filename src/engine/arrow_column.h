// A result's column as a program gets it in Arrow form.
#pragma once

#include "vector/vector.h"
#include "vector/zone/time_zone.h"

// Makes it borrow nothing, and turns what Arrow has no type for into text.
MUST_USE bool column_for_arrow(Field *column, Arena *arena, Error *err);

// Converts its values to the type that it has been given so.
MUST_USE bool values_for_arrow(Vector *column, uint32_t rows, Type type, const TimeZone *zone,
                               Arena *arena, Error *err);
