// Groups in a form that can go to disk though their states point into a heap. A saved row is a
// group's row and then one String, which holds what each such state points to, after its length.
// A group that has kept many rows is saved as several, so none is ever large.
#pragma once

#include "exec/aggregate/aggregate_set.h"
#include "exec/rows/convert.h"

// Takes some of `groups` off their front, and gives them as saved rows. Their states are used up.
MUST_USE bool states_save(const AggregateSet *set, RowSpan *groups, Arena *scratch, RowSpan *out,
                          Error *err);

// Turns saved rows into groups that are fit only to be merged from, into states with the heaps of
// `target`, before `scratch` is reset.
MUST_USE bool states_restore(const AggregateSet *set, const AggregateInput *target, RowSpan *rows,
                             Arena *scratch, Error *err);
