#include "base/account.h"

void account_init(Account *account, Pool *pool, Account *parent) {
    *account = (Account){.pool = pool, .parent = parent};
}

void *account_take(Account *account, size_t bytes, Error *err) {
    void *piece = pool_take(account->pool, bytes, err);
    if (!piece) return NULL;
    size_t charge = round_up(bytes, POOL_PAGE_BYTES);
    for (; account; account = account->parent) {
        size_t used = atomic_fetch_add(&account->used_bytes, charge) + charge;
        size_t peak = atomic_load(&account->peak_bytes);
        while (peak < used && !atomic_compare_exchange_weak(&account->peak_bytes, &peak, used))
            continue;
    }
    return piece;
}

void account_give(Account *account, void *piece, size_t bytes) {
    Pool *pool = account->pool;
    // The piece goes last, because the account may live in it.
    for (; account; account = account->parent)
        atomic_fetch_sub(&account->used_bytes, round_up(bytes, POOL_PAGE_BYTES));
    pool_give(pool, piece, bytes);
}

bool account_is_crowded(const Account *account) {
    while (account->parent)
        account = account->parent;
    return account->used_bytes > pool_stats(account->pool).budget_bytes / 2;
}
