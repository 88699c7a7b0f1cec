#include "exec/allowance.h"

// Below this, spilling costs more memory than it frees.
#define MIN_ALLOWANCE_BYTES (256 * KIB)

size_t operator_bytes(const Operator *shared) {
    return atomic_load_explicit(&shared->arena->account->used_bytes, memory_order_relaxed);
}

size_t operator_allowance(const Operator *shared) {
    const QueryOptions *options = shared->options;
    if (options->operator_memory_bytes) return options->operator_memory_bytes;
    const Account *query = shared->arena->account->parent;
    size_t query_bytes = atomic_load_explicit(&query->used_bytes, memory_order_relaxed);
    size_t others_bytes = query_bytes - MIN(operator_bytes(shared), query_bytes);
    size_t left = options->share_bytes - MIN(others_bytes, options->share_bytes);
    return MAX(left / 3 * 2, MIN_ALLOWANCE_BYTES);
}

bool op_should_spill(const Op *op, size_t freeable_bytes) {
    size_t allowance = operator_allowance(op->shared);
    return operator_bytes(op->shared) > allowance &&
           freeable_bytes > allowance / 4 / op->shared->max_tasks;
}

bool operator_spill_file(Operator *shared, Arena *arena, SpillFile **out, Error *err) {
    return spill_file_new(shared->options->spill_space, &shared->spilled_bytes, arena, out, err);
}
