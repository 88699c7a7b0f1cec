// What keeps a vacuum safe in a bucket, where it cannot see the pins of other processes.
//
// The horizon is an entry's number. Each entry records it, and it only rises. A transaction whose
// snapshot lies before it cannot commit, and a vacuum removes only files of such transactions, and
// only those that no entry from the horizon on leads to. A vacuum raises the horizon by a commit of
// its own before it removes anything, so the order of the log settles every race. Clocks only
// decide how far it rises.
//
// On a disk it stays 0.
// Ownership: results belong to the arena given. Threads: one at a time for a transaction.
#pragma once

#include "catalog/log/log.h"
#include "catalog/transaction/transaction.h"

// ---- For any transaction

// Fails if the horizon of `latest` has passed the transaction: with 72000 if it has lasted longer
// than the datastore's retention, and otherwise with 40001, since another try may succeed.
MUST_USE bool horizon_check(const Transaction *transaction, const Snapshot *latest, Error *err);

// Puts that error in place of one about a missing file, if it applies.
void horizon_explain_failure(const Transaction *transaction, Error *err);

// ---- For a vacuum, whose transaction has started writing

// The entry that was the newest `retention_ms` ago by the store's clock, or else the oldest that
// this process has pinned. It is never before the horizon of `latest`, and 0 if there is none.
MUST_USE bool horizon_choose(const Transaction *transaction, const Snapshot *latest,
                             int64_t retention_ms, Arena *scratch, int64_t *out, Error *err);

// Appends an entry that changes nothing else, even if the horizon is there already.
MUST_USE bool horizon_raise(Transaction *transaction, int64_t horizon, Error *err);

typedef ARRAY(int64_t) WriterIds; // Sorted.

// Adds those that committed the entries from `first` to `last`.
MUST_USE bool horizon_add_writers(const Transaction *transaction, int64_t first, int64_t last,
                                  Arena *arena, WriterIds *writers, Error *err);
bool horizon_has_writer(WriterIds writers, int64_t id);
