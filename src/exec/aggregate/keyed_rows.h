// A batch on its way into groups: hashed keys, and the aggregates' arguments for each row.
#pragma once

#include "vector/vector.h"

typedef struct KeyedRows {
    const uint64_t *keys;
    uint32_t key_count, row_count;
    const uint32_t *run_ends;  // NULL if each row has a key of its own.
    Vector *args;              // With the positions last, if there are any.
    const uint64_t *positions; // Of each row, if an aggregate follows order.
} KeyedRows;
