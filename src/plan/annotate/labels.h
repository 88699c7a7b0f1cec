// The names by which EXPLAIN calls columns.
#pragma once

#include "plan/plan.h"

// A copy of the plan's columns, in which a computed one is called by its expression and those of
// different tables are told apart.
MUST_USE bool label_columns(const Plan *plan, Arena *arena, ColumnInfo **out, Error *err);

void format_aggregate(const PlanAggregate *aggregate, const ColumnInfo *columns, Buffer *out);
void format_window_call(const WindowCall *call, const ColumnInfo *columns, Buffer *out);

static inline bool column_is_unnamed(const ColumnInfo *column) {
    return strcmp(column->name, UNNAMED_COLUMN) == 0;
}
