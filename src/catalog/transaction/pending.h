// The inside of a transaction, for the files of this folder.
#pragma once

#include "catalog/log/log.h"
#include "catalog/transaction/transaction.h"
#include "lake/iceberg/write/commit.h"

// In an object's `defined_at`, `written_at` or `relied_at`: the entry that the commit will make.
enum { AT_COMMIT = -1 };

// A writer claims a number from here up, which its files have in their names. Pins lie below.
#define FIRST_WRITER ((int64_t)1 << 61)

// One step of what a transaction has done to a table.
typedef struct TableChange {
    const struct TableChange *earlier;
    const LakeDefinition *definition; // As of this step. NULL if it is the committed one.
    int64_t expire_before_ms;         // Likewise.
    DataFiles added;
    PathList removed;
} TableChange;

typedef struct Undo {
    int64_t id;
    const StoredObject *before;
} Undo;

struct Transaction {
    Arena arena;
    Transactions *owner;
    Transaction *next;
    CatalogLog *log;
    const IoContext *io; // The owner's.
    Claims claims;       // Closed if the datastore had no log, until the first change.
    Snapshot *snapshot;
    uint64_t began_ms; // By clock_now_ms.

    int64_t writer_id;
    int64_t horizon;       // What its commit is to raise the horizon to, or 0.
    Staging *staging;      // NULL until the first change.
    StoredObjects objects; // By rising id. The snapshot's own list until the first change.
    ARRAY(Undo) undos;
};

// ---- transaction.c

// All the steps as one. A file that was added and then removed is in neither list.
MUST_USE bool table_changes_sum(const StoredObject *table, Arena *arena, LakeChanges *out,
                                Error *err);

// Has the commit drop the snapshots that were replaced before then. It causes no conflict.
MUST_USE bool transaction_expire(Transaction *transaction, const StoredObject *table,
                                 int64_t before_ms, Error *err);

LakePlace table_place(const Transaction *transaction, const StoredObject *table);

// The paths of all the files that a committed table needs, for any of its snapshots.
MUST_USE bool table_references(const Transaction *transaction, const StoredObject *table,
                               Arena *arena, PathList *out, Error *err);

// ---- transactions.c

// Makes ready for changes, unless that is done.
MUST_USE bool transaction_start_writing(Transaction *transaction, Error *err);

// From 2 up to FIRST_WRITER.
MUST_USE bool random_id(int64_t *out, Error *err);

// ---- commit.c

// Appends an entry even if nothing has changed.
MUST_USE bool transaction_commit(Transaction *transaction, Error *err);

// ---- rebase.c

// Changes that were made to version `seen` may remove files that a compaction has merged since.
// This has them take that compaction back. Fails with 40001 if anything else removed such a file.
// Unless `seen` is pinned against every vacuum, only files that `base` leads to are brought back.
MUST_USE bool rebase_changes(const LakePlace *place, const LakeVersion *seen, bool is_seen_pinned,
                             const LakeVersion *base, Arena *arena, LakeChanges *changes,
                             Error *err);
