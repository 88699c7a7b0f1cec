// An account takes memory from the pool on behalf of one owner (a query, an operator, the cache)
// and records how much, in itself and in its parents. Threads: any.
#pragma once

#include <stdatomic.h>

#include "base/pool.h"

typedef struct Account {
    Pool *pool;
    struct Account *parent; // May be NULL.
    atomic_size_t used_bytes, peak_bytes;
    bool pays_ahead;
    bool is_lasting;           // As in pool_take_lasting. Its children inherit this.
    atomic_size_t spare_bytes; // What its parents have been charged beyond `used_bytes`.
} Account;

void account_init(Account *account, Pool *pool, Account *parent);

// For one of many tasks that would all be writing the same parents' counts. It charges them up to a
// quarter more than it holds, so that most pieces leave them alone, and nothing once it is empty.
void account_init_paying_ahead(Account *account, Account *parent);

MUST_USE void *account_take(Account *account, size_t bytes, Error *err);
void account_give(Account *account, void *piece, size_t bytes);

// Whether its topmost parent holds over half of the budget. What outlives a query then goes to
// disk.
bool account_is_crowded(const Account *account);
