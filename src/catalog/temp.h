// A connection's temporary tables and views. A schema is one version of them and never changes, so
// a transaction is undone by going back to the version that it started from. NULL is the empty one.
// Ownership: whoever holds `shared`. Threads: any for reading; one at a time for the rest.
#pragma once

#include "lake/iceberg/definition.h"
#include "sql/ast_statement.h"
#include "table/memory/memory.h"

typedef struct TempRelation {
    SharedArena *shared; // Holds all but the rows.
    int64_t id;          // Negative. It survives renaming, and is never used again.
    const char *name;
    const char *view_text;     // As view_write gives it. NULL for a table.
    LakeDefinition definition; // Without the columns' types, which the rows have.
    const MemoryRows *rows;    // NULL for a view.
} TempRelation;

typedef struct TempSchema {
    SharedArena *shared;
    ARRAY(TempRelation) relations; // From the oldest to the newest.
} TempSchema;

static inline bool temp_is_view(const TempRelation *relation) {
    return relation->view_text != NULL;
}

// These give NULL if there is none.
const TempRelation *temp_schema_find_id(const TempSchema *schema, int64_t id);
const TempRelation *temp_schema_match(const TempSchema *schema, const AstName *name);

// Copies what the relation borrows into a new `shared`, which `holder` holds. It gets an id if it
// has none.
MUST_USE bool temp_relation_keep(TempRelation *relation, Arena *holder, Error *err);

// Makes a version, held by `holder`, in which `relation` takes the place of the one called `name`.
// Either may be absent.
MUST_USE bool temp_schema_set(const TempSchema **schema, const char *name,
                              const TempRelation *relation, Arena *holder, Error *err);
