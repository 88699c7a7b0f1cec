// What outside readers look for in a table's metadata folder: vN.metadata.json, and a hint that
// holds the newest N. They follow the commit, so they may lag, and may be written again by anyone.
#pragma once

#include "catalog/log/log.h"
#include "catalog/transaction/transaction.h"

#define VERSION_HINT "version-hint.text"

typedef struct Export {
    const StoredObject *table; // As it was committed.
    StoredBytes metadata;      // Its metadata file's contents, if they are at hand.
} Export;

typedef ARRAY(Export) Exports;

// Brings them up to date. The transaction has started writing, and pins entry `pinned`.
MUST_USE bool export_tables(Transaction *transaction, Exports exports, int64_t pinned, Arena *arena,
                            Error *err);

// The N of vN.metadata.json, or 0 for any other name.
int64_t exported_number(const char *name);
