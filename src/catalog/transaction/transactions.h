// A connection's transactions, one for each datastore that it has touched, which begin as they are
// needed and end together. Only one of them may change anything, so a commit is atomic.
// Ownership: the arena given to transactions_new; releasing it rolls back. Threads: one at a time.
#pragma once

#include "catalog/transaction/transaction.h"

// Borrows `io`. Its `cancelled` also stops a commit that keeps losing to other processes.
MUST_USE bool transactions_new(const IoContext *io, Arena *arena, Transactions **out, Error *err);

// From now on, every change fails with 25006 before it writes anything, as the check does.
void transactions_forbid_changes(Transactions *transactions);
MUST_USE bool transactions_check_may_change(const Transactions *transactions, Error *err);

// A snapshot of a bucket may lag by its refresh interval. Those that are taken from now until the
// transactions end do not.
void transactions_want_newest(Transactions *transactions);

// For a statement that has failed. If a vacuum in another process is why, the error says that.
void transactions_explain_failure(Transactions *transactions, Error *err);

// Returns once the changes are durable. If it fails, with 40001 for a conflict, they are undone.
MUST_USE bool transactions_commit(Transactions *transactions, Error *err);
void transactions_roll_back(Transactions *transactions);

// The statement during which transactions end may still point into them. Call this after it.
void transactions_free_ended(Transactions *transactions);

// What they have learnt of a datastore that another system keeps.
struct Datastore;
struct Readings;
MUST_USE bool transactions_readings(Transactions *transactions, const struct Datastore *datastore,
                                    struct Readings **out, Error *err);

// How far the changes had got, for a savepoint.
typedef struct ChangeMark {
    uint32_t object_changes, staged_files;
} ChangeMark;

ChangeMark transactions_mark(const Transactions *transactions);
void transactions_undo(Transactions *transactions, ChangeMark mark);
