// The inside of a catalog, for the files of this folder.
#pragma once

#include "catalog/catalog.h"
#include "io/paths.h"

typedef struct Datastore {
    const char *name;
    const char *folder; // Absolute.
} Datastore;

struct Catalog {
    Arena *arena;
    ARRAY(Datastore) datastores;
    uint32_t default_index;
    PathList protected_files; // Absolute.
};

// How well a stored name answers to one in SQL. The best match wins.
typedef enum NameMatch { MATCH_NONE, MATCH_ANY_CASE, MATCH_FOLDED, MATCH_EXACT } NameMatch;

NameMatch catalog_match_name(const AstName *name, const char *stored, size_t length);

typedef struct TableFiles {
    const char *name; // As it is stored.
    PathList paths;   // Empty if there is no such table.
} TableFiles;

MUST_USE bool datastore_find_table(const Datastore *datastore, const AstName *name, Arena *arena,
                                   TableFiles *out, Error *err);

// Adds the names of its tables. A folder that cannot be read counts as none.
MUST_USE bool datastore_list_tables(const Datastore *datastore, Arena *arena, TableNames *out,
                                    Error *err);

// Fails with 42501 if the session is confined and `path` leads to a protected file.
MUST_USE bool catalog_check_unprotected(const CatalogSession *session, const char *path,
                                        Error *err);
