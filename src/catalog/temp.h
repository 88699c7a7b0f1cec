// A connection's temporary tables and views. A schema is one version of them and never changes, so
// a transaction is undone by going back to the version that it started from. NULL is the empty one.
// Ownership: whoever holds `shared`. Threads: any for reading; one at a time for the rest.
#pragma once

#include "sql/ast_statement.h"
#include "table/memory.h"

// A temporary relation that a view reads, and how many columns it had when the view was made.
typedef struct TempUse {
    const char *name;
    uint32_t column_count;
} TempUse;

typedef ARRAY(TempUse) TempUses;

typedef struct TempRelation {
    SharedArena *shared; // Holds the next three.
    const char *name;
    const AstStatement *definition;
    TempUses uses;          // A view sees only these, so a later table cannot change its meaning.
    const MemoryRows *rows; // A view has only their columns.
} TempRelation;

typedef struct TempSchema {
    SharedArena *shared;
    ARRAY(TempRelation) relations; // From the oldest to the newest.
} TempSchema;

static inline bool temp_is_view(const TempRelation *relation) {
    return relation->definition->kind == AST_STATEMENT_CREATE_VIEW;
}

// NULL if the table's columns came from a query.
static inline const AstColumn *temp_column_definition(const TempRelation *relation,
                                                      uint32_t column) {
    const AstColumnList *columns = &relation->definition->columns;
    return column < columns->count ? &columns->items[column] : NULL;
}

// These two take a name as it is stored, and give NULL if it is not there.
const TempRelation *temp_schema_find(const TempSchema *schema, const char *name);
const TempUse *temp_uses_find(const TempUses *uses, const char *name);

// Makes a version, held by `holder`, in which `name` means `relation`, or nothing if that is NULL.
MUST_USE bool temp_schema_set(const TempSchema **schema, const char *name,
                              const TempRelation *relation, Arena *holder, Error *err);

// Whether the name starts with `pg_temp.` or `temp.`.
bool temp_name_is_qualified(const AstNameList *name);

// What the name means among those in `visible`, or among all if that is NULL. NULL if nothing.
const TempRelation *temp_schema_resolve(const TempSchema *schema, const TempUses *visible,
                                        const AstNameList *name);
