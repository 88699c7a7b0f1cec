#include "exec/allowance.h"

#include "base/size.h"
#include "exec/memory_share.h"

// Below this, spilling costs more memory than it frees.
#define MIN_ALLOWANCE_BYTES (256 * KIB)

// With this much, an operator spills in pieces of a good size.
#define AMPLE_FLOOR_BYTES_PER_TASK (4 * MIB)

static size_t used_bytes(const Account *account) {
    return atomic_load_explicit(&account->used_bytes, memory_order_relaxed);
}

size_t operator_bytes(const Operator *shared) {
    return used_bytes(shared->arena->account);
}

// A grant is renewed only now and then, so what the others hold at this moment is a limit too.
static size_t query_room(const MemoryShare *share, size_t query_bytes) {
    size_t others_bytes =
        less_or_zero(used_bytes(share->everyone), query_bytes) + cache_pinned_bytes(share->cache);
    size_t granted_bytes = atomic_load_explicit(share->granted_bytes, memory_order_relaxed);
    size_t limit_bytes = atomic_load_explicit(&share->limit_bytes, memory_order_relaxed);
    size_t free_bytes = less_or_zero(share->budget_bytes, others_bytes);
    size_t room = MIN(MIN(granted_bytes, limit_bytes), free_bytes);
    return room - MIN(share->margin_bytes, room / 2);
}

// Each operator that keeps rows is sure of a floor, however much those before it have taken.
size_t operator_allowance(const Operator *shared) {
    const QueryOptions *options = shared->options;
    if (options->operator_memory_bytes) return options->operator_memory_bytes;
    size_t query_bytes = used_bytes(shared->arena->account->parent);
    size_t room = query_room(options->share, query_bytes);
    size_t keepers = MAX(options->share->keeper_count, 1);
    size_t floor = MIN(room / 2 / keepers, shared->max_tasks * AMPLE_FLOOR_BYTES_PER_TASK);
    size_t others_bytes = less_or_zero(query_bytes, operator_bytes(shared));
    size_t left = less_or_zero(room, others_bytes + (keepers - 1) * floor);
    return MAX(left / 3 * 2, MAX(floor, MIN_ALLOWANCE_BYTES));
}

bool op_should_spill(const Op *op, size_t freeable_bytes) {
    size_t allowance = operator_allowance(op->shared);
    return operator_bytes(op->shared) > allowance &&
           freeable_bytes > allowance / 4 / op->shared->max_tasks;
}

bool operator_spill_file(Operator *shared, Arena *arena, SpillFile **out, Error *err) {
    return spill_file_new(shared->options->spill_space, &shared->spilled_bytes, arena, out, err);
}
