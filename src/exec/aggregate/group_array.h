// An array in front of a GroupTable, for keys that are small integers or dictionary codes. Together
// they make one dense code that indexes the array, so only a code's first row is ever hashed.
// Ownership: `arena`. Threads: one at a time.
#pragma once

#include "exec/aggregate/group_table.h"

typedef struct GroupArray GroupArray;

// `expected_rows` keeps a small input from paying for a large array.
MUST_USE bool group_array_new(const RowLayout *keys, double expected_rows, Arena *arena,
                              GroupArray **out, Error *err);

// Gives each row's group in `table`, or leaves `*groups` NULL if these keys have no dense code.
MUST_USE bool group_array_find(GroupArray *array, GroupTable *table, const Vector *keys,
                               uint32_t count, Arena *scratch, uint32_t **groups, Error *err);

// Must follow any clearing of the table.
void group_array_forget(GroupArray *array);

// How many groups the latest batch's digits can tell apart, or 0 if it had none.
size_t group_array_code_count(const GroupArray *array);
