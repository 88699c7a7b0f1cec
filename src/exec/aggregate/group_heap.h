// What one task's groups keep outside their rows, counted so that the task can tell when they
// have outgrown its part of the allowance.
// Ownership: `arena`. Threads: one at a time.
#pragma once

#include "exec/operator.h"

typedef struct GroupHeap {
    Account account;
    Arena *text;   // Of keys.
    Arena *bags;   // For the states that can be stored on disk.
    Arena *states; // For the others.
} GroupHeap;

// `heap` must stay where it is.
MUST_USE bool group_heap_init(GroupHeap *heap, Arena *arena, Error *err);

void group_heap_release(GroupHeap *heap);

// Empties the heap, and keeps its memory for the next groups if the task can well afford that.
void group_heap_reset(GroupHeap *heap, const Op *op);

// Whether the heap and a table of `table_bytes` are large, and lack the room to go on growing or
// to be finished.
bool group_heap_is_crowded(const GroupHeap *heap, size_t table_bytes, const Op *op);
