// The data files of a stored table, for a statement that reads some of them and writes others.
// Ownership: the statement's arena.
#pragma once

#include "catalog/transaction/transaction.h"
#include "engine/write/job.h"

typedef struct StoredWrite {
    Transaction *transaction;
    StoredTable table;
    RowTarget target; // After stored_write_begin.
    DataFiles added, removed;
} StoredWrite;

// The size at which the datastore's files end.
uint64_t stored_file_bytes(const Transaction *transaction);

MUST_USE bool stored_write_begin(StoredWrite *write, const ExprSession *session, Arena *arena,
                                 Error *err);

// A table of those files, which are numbered in their order.
MUST_USE bool stored_write_scan(const StoredWrite *write, const Statement *statement,
                                DataFiles files, AddressedTable *out, Error *err);

// Ends the files that are open. The target can then take more rows.
MUST_USE bool stored_write_end_files(const StoredWrite *write, Error *err);

// Hands the changes to the transaction. `keeps_rows` is as for transaction_change_files.
MUST_USE bool stored_write_finish(StoredWrite *write, bool keeps_rows, Error *err);
