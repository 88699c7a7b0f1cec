// Reads a struct's field from a column of its own (table/field_column.h) where the table has one.
#pragma once

#include "plan/node.h"

// Comes before the filters are pushed, so that they reach the new columns. Pruning must follow.
MUST_USE bool read_fields_apart(const Planner *planner);
