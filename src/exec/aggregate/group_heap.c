#include "exec/aggregate/group_heap.h"

#include "exec/allowance.h"

// Moving less than this would take more memory than it frees.
#define MIN_CROWDED_BYTES (64 * KIB)

bool group_heap_init(GroupHeap *heap, Arena *arena, Error *err) {
    account_init(&heap->account, arena->account->pool, arena->account);
    TRY(heap->text = arena_child(arena, &heap->account, err));
    TRY(heap->bags = arena_child(arena, &heap->account, err));
    TRY(heap->states = arena_child(arena, &heap->account, err));
    return true;
}

static size_t heap_bytes(const GroupHeap *heap) {
    return atomic_load_explicit(&heap->account.used_bytes, memory_order_relaxed);
}

void group_heap_release(GroupHeap *heap) {
    arena_release(heap->text);
    arena_release(heap->bags);
    arena_release(heap->states);
}

void group_heap_reset(GroupHeap *heap, const Op *op) {
    if (heap_bytes(heap) > op_allowance(op) / 16) group_heap_release(heap);
    arena_reset(heap->text);
    arena_reset(heap->bags);
    arena_reset(heap->states);
}

bool group_heap_is_crowded(const GroupHeap *heap, size_t table_bytes, const Op *op) {
    // Results and their sorting take about as much again as the states, and a table doubles.
    size_t wanted_bytes = heap_bytes(heap) + 2 * table_bytes;
    if (wanted_bytes <= MIN_CROWDED_BYTES) return false;
    size_t all_wanted_bytes = wanted_bytes * op->shared->max_tasks;
    size_t allowance = operator_allowance(op->shared);
    return all_wanted_bytes > allowance / 4 &&
           operator_bytes(op->shared) + all_wanted_bytes > allowance;
}
