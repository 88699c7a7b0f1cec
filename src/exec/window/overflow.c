#include "exec/window/overflow.h"

#include "base/arena_lock.h"
#include "exec/allowance.h"

// With less resident, a method's few dozen streams would lose their pages as soon as they had them.
#define MIN_RESIDENT_BYTES (4 * MIB)

static bool open_heap(Overflow *overflow, Error *err) {
    if (overflow->heap) return true;
    size_t resident_bytes = MAX(operator_allowance(overflow->shared) / 8, MIN_RESIDENT_BYTES);
    // The pool's free blocks make room for the mapped pages.
    Pool *pool = overflow->account.pool;
    size_t budget_bytes = pool_stats(pool).budget_bytes;
    pool_trim(pool, budget_bytes - MIN(2 * resident_bytes, budget_bytes));

    SpillFile *file;
    MappedHeap *heap;
    TRY(operator_spill_file(overflow->shared, overflow->heap_arena, &file, err));
    TRY(mapped_heap_new(file, resident_bytes, overflow->heap_arena, &heap, err));
    overflow->heap = heap;
    return true;
}

static void *take(Account *account, size_t bytes, Error *err) {
    Overflow *overflow = (Overflow *)account;
    size_t allowance = operator_allowance(overflow->shared) >> overflow->is_halved;
    if (operator_bytes(overflow->shared) + bytes <= allowance) {
        // Even so, the pool may have no run that is long enough.
        Error ignored = {0};
        void *piece = account_take(account->parent, bytes, &ignored);
        if (piece) return piece;
    }
    pthread_mutex_lock(&overflow->lock);
    bool is_open = open_heap(overflow, err);
    pthread_mutex_unlock(&overflow->lock);
    return is_open ? mapped_heap_take(overflow->heap, bytes, err) : NULL;
}

static void give(Account *account, void *piece, size_t bytes) {
    MappedHeap *heap = ((Overflow *)account)->heap;
    if (!heap || !mapped_heap_give(heap, piece, bytes)) account_give(account->parent, piece, bytes);
}

bool overflow_init(Overflow *overflow, Operator *shared, Error *err) {
    static const MemorySource source = {.take = take, .give = give};
    Account *parent = shared->arena->account;
    *overflow = (Overflow){.shared = shared};
    account_init(&overflow->account, parent->pool, parent);
    overflow->account.source = &source;
    TRY(overflow->heap_arena = arena_child(shared->arena, NULL, err));
    return arena_lock_init(shared->arena, &overflow->lock, err);
}
