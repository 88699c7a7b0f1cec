// What a sort with a limit tells the scans that feed it: the first key of a row that has enough
// rows before it. A row whose key comes after that is not wanted. One that ties may be. Threads:
// any.
#pragma once

#include <stdatomic.h>

#include "expr/simplify/invert.h"
#include "table/columnar/columnar.h"

typedef struct Threshold Threshold;

MUST_USE bool threshold_new(bool descending, bool nulls_first, Arena *arena, Threshold **out,
                            Error *err);

// Takes the key if it comes before the present one.
void threshold_tighten(Threshold *threshold, const Value *key);

// How often it has been tightened.
uint64_t threshold_version(const Threshold *threshold);

// One scan's use of a threshold.
typedef struct ThresholdUse {
    Threshold *threshold;
    const Expr *column;
    Conversion conversion; // If the key is not the bare column.
    bool may_be_null;
    bool descending;
    bool in_any_order; // The scan may give its morsels in any order.
} ThresholdUse;

// Leaves `out->column` NULL unless `key` is a column or a conversion of one.
MUST_USE bool threshold_use(Threshold *threshold, const Expr *key, const ColumnInfo *columns,
                            Arena *arena, ThresholdUse *out, Error *err);

// A condition on the column that all wanted rows meet and that cannot fail, or NULL.
MUST_USE bool threshold_condition(const ThresholdUse *use, Arena *arena, const Expr **out,
                                  Error *err);

// How many of a scan's own filters are best tested before that condition.
uint32_t threshold_place(const ThresholdUse *use, ExprList filters);

// The value that comes first among rows with these statistics. NULL if that is not known.
Value threshold_best_value(const ThresholdUse *use, const ChunkStats *stats);
