// The functions that some clauses become. SQL cannot name them.
#pragma once

#include "expr/function.h"

// For an assignment to a varchar or char, for TABLESAMPLE ... REPEATABLE, and for a scalar
// subquery.
extern const Function check_length_function, seeded_draw_function, has_one_row_function;

typedef enum RowCountKind { ROW_COUNT_OFFSET, ROW_COUNT_LIMIT } RowCountKind;

extern const char *const row_count_clauses[]; // By kind: "OFFSET".

// Both fail for a negative count.
MUST_USE bool row_count_check(RowCountKind kind, int64_t count, Error *err);
extern const Function checked_count_functions[ROW_COUNT_LIMIT + 1];
