// Decides from statistics alone what a condition does to a set of rows. It understands comparisons
// of a column with a constant, IN, IS NULL, boolean columns, AND, OR and NOT.
#pragma once

#include "table/columnar/columnar.h"

typedef enum Verdict { VERDICT_NO_ROW, VERDICT_UNKNOWN, VERDICT_EVERY_ROW } Verdict;

typedef void StatsLookup(const void *context, ColumnId column, ChunkStats *out);

// For which rows the condition is true.
Verdict prune_judge(const Expr *condition, StatsLookup *lookup, const void *context);

// `column op constant`.
typedef struct Comparison {
    ColumnId column;
    CompareOp op;
    const Value *constant;
} Comparison;

// Whether the condition compares a column with a constant, either way round.
bool prune_match_comparison(const Expr *condition, Comparison *out);
