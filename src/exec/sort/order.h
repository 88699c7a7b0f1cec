// The order of a sort's rows. A row starts with its sequence number, which breaks ties, and its key
// in a ROW_ORDER layout follows. The order is a list of steps, and each step gives one or more
// 64-bit digits, so rows are radix-sorted by one digit and only the ties look at the next.
// Threads: any, once it is built.
#pragma once

#include "exec/rows/convert.h"
#include "kernel/sort.h"

// The bits above these say which partition a row goes to.
#define SEQUENCE_MASK (((uint64_t)1 << 52) - 1)

enum { SORT_KEY_OFFSET = 1 };

typedef struct OrderStep {
    uint32_t column; // In the key's PackedColumns.
    uint32_t offset; // In the row, in words.
    bool is_string, descending;
} OrderStep;

typedef struct Order {
    ARRAY(OrderStep) steps; // The last is the sequence number.
} Order;

MUST_USE bool order_init(Order *order, const RowLayout *key, Arena *arena, Error *err);

// Sorts entries whose rows are set. `spare` has room for as many.
void order_sort(const Order *order, SortEntry *entries, SortEntry *spare, size_t count);

// How many of the sorted `splitters` come before `row`. There are 2^bits - 1 of them, each with
// its first digit.
size_t order_rank(const Order *order, const SortEntry *splitters, unsigned bits,
                  const uint64_t *row);
uint64_t order_first_digit(const Order *order, const uint64_t *row);

// Lists, rising, the keys that come strictly before the key of `row`.
MUST_USE bool order_select_before(const Order *order, PackedColumns keys, const uint64_t *row,
                                  Arena *scratch, uint32_t **selection, uint32_t *count,
                                  Error *err);
