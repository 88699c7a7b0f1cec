// Keeps the nanoseconds of Arrow's times through COPY, by the origins and twins of table/origin.h.
// Ownership: `arena`. Threads: one.
#pragma once

#include "table/origin.h"
#include "vector/arrow/arrow.h"

// Describes the times in nanoseconds within a field that has its SQL type. `twin` is a copy of the
// field that reads them as integers.
MUST_USE bool nanoseconds_describe(const ArrowField *field, Arena *arena, Origin *origin,
                                   ArrowField *twin, Error *err);

// Turns the integers in the field of a twin back into times. `origin` may be NULL.
void nanoseconds_restore(const Origin *origin, ArrowField *field);
