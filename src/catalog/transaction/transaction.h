// A transaction sees one snapshot of a datastore's schemas, tables and views, and its own changes
// to them. Nobody else sees those until it commits. Names here are exact, as they are stored.
// A function that changes an object goes by the id of the one given, and copies what it keeps.
// After one has failed, the caller rolls back.
// Ownership: what it gives lasts to the end of the transaction and of the statement, unless an
// arena is passed. Threads: one at a time.
#pragma once

#include "catalog/log/object.h"
#include "catalog/store_options.h"
#include "io/store/staging.h"
#include "lake/iceberg/version.h"

typedef struct CatalogLog CatalogLog;     // One for each datastore.
typedef struct Transactions Transactions; // One connection's, on all datastores.
typedef struct Transaction Transaction;

// The first call for a datastore takes the snapshot.
MUST_USE bool transaction_of(Transactions *transactions, CatalogLog *log, Transaction **out,
                             Error *err);

// ---- Reading

// Whether anything had been committed to the datastore when the snapshot was taken.
bool transaction_has_log(const Transaction *transaction);

CatalogLog *transaction_log(const Transaction *transaction);
const StoreOptions *transaction_options(const Transaction *transaction);

// In no particular order. The list is valid until the next change.
StoredObjects transaction_objects(const Transaction *transaction);

// These give NULL if there is none. A schema is found in NO_SCHEMA.
const StoredObject *transaction_find(const Transaction *transaction, int64_t schema_id,
                                     const char *name);
const StoredObject *transaction_find_id(const Transaction *transaction, int64_t id);

// Whether the transaction that gave the table has changed its rows.
bool transaction_has_written(const StoredObject *table);

// A table as the transaction sees it now.
typedef struct StoredTable {
    const StoredObject *object;
    LakePlace place;
    const LakeVersion *version; // As it was committed. NULL if this transaction made it.
    const LakeDefinition *definition;
} StoredTable;

// `cache` may be NULL.
MUST_USE bool transaction_open_table(const Transaction *transaction, const StoredObject *table,
                                     ColumnCache *cache, Arena *arena, StoredTable *out,
                                     Error *err);

// The files that held its rows when it was opened, oldest first.
MUST_USE bool stored_table_files(const StoredTable *table, Arena *arena, DataFiles *out,
                                 Error *err);

// ---- Changing. A transaction changes only one datastore, and fails with 0A000 on a second.

// Takes `kind`, `schema_id`, `name`, `comment`, `text`, `owner_id` and `grants` from `object`. The
// name must be free. `definition` is complete for a table, and otherwise NULL.
MUST_USE bool transaction_create(Transaction *transaction, const StoredObject *object,
                                 const LakeDefinition *definition, const StoredObject **out,
                                 Error *err);

// Takes the same fields but `kind` from a changed copy of the object, and a table's new definition
// unless that is NULL. The commit fails with 40001 if another has changed the object meanwhile.
MUST_USE bool transaction_alter(Transaction *transaction, const StoredObject *changed,
                                const LakeDefinition *definition, Error *err);

// The caller first drops what a schema holds. A table's files stay until a vacuum.
MUST_USE bool transaction_drop(Transaction *transaction, const StoredObject *object, Error *err);

// For what a new view reads. Of this transaction and one that alters or drops the object, the
// second to commit fails with 40001.
MUST_USE bool transaction_rely_on(Transaction *transaction, const StoredObject *object, Error *err);

// It causes no conflict.
MUST_USE bool transaction_set_statistics(Transaction *transaction, const StoredObject *table,
                                         const char *statistics, Error *err);

// Where new data files are made: staging_create in `place.root`/`place.folder`/data.
MUST_USE bool transaction_staging(Transaction *transaction, Staging **out, Error *err);

// `removed` are among the table's files. If `keeps_rows`, `added` hold just the rows of `removed`;
// a transaction that does no more than that is a compaction, and makes no other one fail.
MUST_USE bool transaction_change_files(Transaction *transaction, const StoredObject *table,
                                       DataFiles added, DataFiles removed, bool keeps_rows,
                                       Error *err);
