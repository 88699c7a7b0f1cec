// The memory of a window's blocks and indexes. It comes from the pool while the operator is within
// its allowance, and beyond that from a mapped spill file. Methods cannot tell the two apart, so
// every one of them works on a partition that is larger than memory.
// Ownership: the operator. Threads: any.
#pragma once

#include <pthread.h>

#include "exec/operator.h"
#include "io/mapped_heap.h"

typedef struct Overflow {
    Account account; // For the arenas that may overflow.
    Operator *shared;
    bool is_halved; // It leaves half of the allowance for reading spilled ranges back.
    pthread_mutex_t lock;
    Arena *heap_arena;
    MappedHeap *_Atomic heap; // NULL until it is needed.
} Overflow;

// Must come before the arenas that use it are made.
MUST_USE bool overflow_init(Overflow *overflow, Operator *shared, Error *err);

MUST_USE static inline Arena *overflow_arena(Overflow *overflow, Arena *parent, Error *err) {
    return arena_child(parent, &overflow->account, err);
}
