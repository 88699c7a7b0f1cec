#include "base/account.h"

void account_init(Account *account, Pool *pool, Account *parent) {
    *account =
        (Account){.pool = pool, .parent = parent, .is_lasting = parent && parent->is_lasting};
}

void account_init_paying_ahead(Account *account, Account *parent) {
    *account = (Account){.pool = parent->pool, .parent = parent, .pays_ahead = true};
}

static size_t advance_for(size_t used_bytes) {
    return MIN(used_bytes / 8, MIB) / POOL_PAGE_BYTES * POOL_PAGE_BYTES;
}

// Covers what it can from the spare, and gives the rest.
static size_t draw_spare(Account *account, size_t bytes) {
    size_t spare = atomic_load(&account->spare_bytes);
    while (!atomic_compare_exchange_weak(&account->spare_bytes, &spare, spare - MIN(spare, bytes)))
        continue;
    return bytes - MIN(spare, bytes);
}

static void charge(Account *account, size_t bytes) {
    size_t used = atomic_fetch_add(&account->used_bytes, bytes) + bytes;
    size_t peak = atomic_load(&account->peak_bytes);
    while (peak < used && !atomic_compare_exchange_weak(&account->peak_bytes, &peak, used))
        continue;
    size_t due = account->pays_ahead ? draw_spare(account, bytes) : bytes;
    if (!account->parent || due == 0) return;
    size_t advance = account->pays_ahead ? advance_for(used) : 0;
    // In this order, or another thread could refund what the parents have yet to be charged.
    charge(account->parent, due + advance);
    if (advance > 0) atomic_fetch_add(&account->spare_bytes, advance);
}

// Gives what its parents are to be refunded.
static size_t refund(Account *account, size_t bytes) {
    // The spare rises first, so that the thread which empties the account finds all of it.
    if (account->pays_ahead) atomic_fetch_add(&account->spare_bytes, bytes);
    size_t used = atomic_fetch_sub(&account->used_bytes, bytes) - bytes;
    if (!account->pays_ahead) return bytes;
    bool has_too_much = atomic_load(&account->spare_bytes) > 2 * advance_for(used);
    return has_too_much ? atomic_exchange(&account->spare_bytes, 0) : 0;
}

void *account_take(Account *account, size_t bytes, Error *err) {
    void *piece = account->is_lasting ? pool_take_lasting(account->pool, bytes, err)
                                      : pool_take(account->pool, bytes, err);
    if (piece) charge(account, round_up(bytes, POOL_PAGE_BYTES));
    return piece;
}

void account_give(Account *account, void *piece, size_t bytes) {
    Pool *pool = account->pool;
    // The piece goes last, because the account may live in it.
    for (size_t due = round_up(bytes, POOL_PAGE_BYTES); account && due; account = account->parent)
        due = refund(account, due);
    pool_give(pool, piece, bytes);
}

bool account_is_crowded(const Account *account) {
    while (account->parent)
        account = account->parent;
    return account->used_bytes > pool_budget(account->pool) / 2;
}
