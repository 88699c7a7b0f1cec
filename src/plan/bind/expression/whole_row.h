// A table's name as a value is its row, as a struct. Where an outer join has made the row up, the
// value is NULL, which a real row of NULLs is not. A column that is true in real rows tells them
// apart, and is added to the plan only if something reads it.
#pragma once

#include "plan/bind/binder.h"
#include "plan/sides.h"

typedef struct RowMark {
    ColumnId column;
    const PlanNode *join; // The lowest that may make up the row.
    Side side;
    bool is_read, is_planned;
} RowMark;

// Notes that the relation is on the optional side of the join.
MUST_USE bool mark_optional(const Planner *planner, const PlanNode *join, Side side,
                            Relation *relation);

MUST_USE bool bind_whole_row(const Binder *binder, const Relation *relation, int32_t position,
                             NamedColumn *out);

// For a part of a FROM clause that marks could not pass through later: has `from` give those of the
// scope's relations from `first` on that arise within it, whether or not they are read.
MUST_USE bool add_row_marks_early(const Planner *planner, const Scope *scope, uint32_t first,
                                  PlanNode *from);

// Has `from`, the plan of the scope's FROM clause, give the marks that are read.
MUST_USE bool add_row_marks(const Planner *planner, const Scope *scope, PlanNode *from);
