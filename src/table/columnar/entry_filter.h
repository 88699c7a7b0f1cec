// Tests a condition on one column once for each entry of a segment's dictionary, and then on the
// codes where they lie. The condition cannot fail and is not volatile, since it also sees entries
// that no row uses.
// Ownership: the arena given to entry_filter_new. Threads: one task at a time.
#pragma once

#include "expr/expr.h"
#include "table/columnar/segment.h"

typedef struct EntryFilter EntryFilter;

MUST_USE bool entry_filter_new(const Expr *condition, ColumnList column, Arena *arena,
                               EntryFilter **out, Error *err);

// Whether that is less work than testing `rows` rows of the segment one by one.
bool entry_filter_pays(const EntryFilter *filter, const Segment *segment, uint32_t rows);

// Clears the bits of those among the first `rows` rows that do not pass. Resets `scratch`.
MUST_USE bool entry_filter_apply(EntryFilter *filter, SegmentSlice slice, uint32_t rows,
                                 Arena *scratch, uint64_t *mask, Error *err);
