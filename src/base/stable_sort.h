// Sorts a list whose length grows with the data. The C library's qsort would take a buffer as large
// as the list from outside the budget.
#pragma once

#include <stddef.h>

typedef int ItemComparer(const void *a, const void *b);

// Takes no memory, and keeps equal items in their order. `items` may be NULL if there are none.
void stable_sort(void *items, size_t count, size_t item_bytes, ItemComparer *compare);
