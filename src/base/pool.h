// The pool is where all working memory comes from. It reserves one address range of huge pages,
// hands out pieces of whole 4 KiB pages, and keeps freed pieces, so a repeated query takes no page
// faults. What it has taken from the system, in use or free, never exceeds its budget.
// On a large machine each CPU cuts its pieces from blocks of its own, which lie on its memory node.
// Ownership: the database. Threads: any.
#pragma once

#include "base/error.h"

#define POOL_PAGE_BYTES (4 * KIB)
#define POOL_BLOCK_BYTES (2 * MIB)

typedef struct Pool Pool;

typedef struct PoolStats {
    size_t budget_bytes;
    size_t resident_bytes; // Taken from the system.
    size_t used_bytes;     // Handed out.
} PoolStats;

// Holds memory that it can give back on request, as a cache does. `reclaim` returns false when it
// has nothing left to give. It runs inside pool_take, so it must not wait for a lock that is held
// around an allocation.
typedef struct Reclaimer {
    bool (*reclaim)(void *context, size_t wanted_bytes);
    void *context;
    struct Reclaimer *next;
} Reclaimer;

// How many CPUs will use a pool, and where the calling thread is running.
typedef struct PoolTopology {
    uint32_t cpu_count;
    unsigned (*current_cpu)(void), (*current_node)(void);
} PoolTopology;

MUST_USE bool pool_create(size_t budget_bytes, Pool **out, Error *err); // For this machine.
MUST_USE bool pool_create_on(PoolTopology topology, size_t budget_bytes, Pool **out, Error *err);
void pool_destroy(Pool *pool);

// Returns page-aligned memory with arbitrary contents, or NULL with SQLSTATE 53200.
MUST_USE void *pool_take(Pool *pool, size_t bytes, Error *err);
// The same, for what outlives the query. Such pieces get blocks of their own where there is room.
MUST_USE void *pool_take_lasting(Pool *pool, size_t bytes, Error *err);
void pool_give(Pool *pool, void *piece, size_t bytes);

// Takes about `bytes` more from the system ahead of need, as far as the budget allows.
void pool_grow(Pool *pool, size_t bytes);

// Returns free blocks to the system until at most `resident_bytes` are held or none is left.
void pool_trim(Pool *pool, size_t resident_bytes);

// Reclaimers are asked in the order added. Add and remove them while no query runs.
void pool_add_reclaimer(Pool *pool, Reclaimer *reclaimer);
void pool_remove_reclaimer(Pool *pool, Reclaimer *reclaimer);

size_t pool_budget(const Pool *pool);
PoolStats pool_stats(Pool *pool);
