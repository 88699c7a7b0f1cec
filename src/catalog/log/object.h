// A schema, table or view as a datastore's log records it. It never changes: a change makes another
// with the same id.
// Ownership: the snapshot or transaction that gave it. Threads: any.
#pragma once

#include "catalog/users/grants.h"

typedef enum ObjectKind { OBJECT_SCHEMA, OBJECT_TABLE, OBJECT_VIEW } ObjectKind;

// A new datastore has one schema, "public".
enum { NO_SCHEMA = 0, FIRST_SCHEMA_ID = 1 };

typedef struct StoredObject {
    int64_t id; // Positive. It survives renaming, and is never used again.
    ObjectKind kind;
    int64_t schema_id; // NO_SCHEMA for a schema.
    const char *name;
    const char *comment;    // NULL if none. A table's is in its definition instead.
    const char *text;       // A view's definition, in whatever form its maker chose.
    const char *statistics; // What ANALYZE found in a table, likewise. May be NULL.
    int64_t owner_id;       // A user's.
    Grants grants;

    // Where a table lies, relative to the datastore.
    const char *folder;
    const char *metadata;    // NULL until it is committed.
    int64_t metadata_number; // Outside readers know that file as vN.metadata.json.

    // The log entries that last changed its name or definition, changed its rows, and made
    // something that depends on it. Conflicts are found by these.
    int64_t defined_at, written_at, relied_at;

    const struct TableChange *change; // What the transaction has done to the table, or NULL.
} StoredObject;

typedef ARRAY(const StoredObject *) StoredObjects;
