// The inside of a catalog, for the files under src/catalog.
#pragma once

#include <pthread.h>

#include "catalog/schema.h"
#include "io/glob.h"

typedef struct Datastore {
    const char *name;
    const char *folder;     // Absolute. For a REST catalog, its URI.
    struct CatalogLog *log; // NULL for a REST catalog.
    struct Keeper *keeper;  // May be NULL. It is asked only while the log is empty.
    StoreOptions options;
    bool is_scratch;
} Datastore;

typedef struct RegisteredTable {
    const struct SystemTable *table;
    void *context;
} RegisteredTable;

typedef struct ProtectedFile {
    const struct ProtectedFile *next;
    char path[]; // Absolute.
} ProtectedFile;

struct Catalog {
    const IoContext *io;
    Arena *arena;
    ARRAY(Datastore) datastores;
    uint32_t default_index;
    PathList allowed_roots; // Absolute.
    pthread_mutex_t lock;   // For changing the next two.
    Users *users;
    _Atomic(const ProtectedFile *) protected_files;
    ARRAY(RegisteredTable) system_tables;
    TypeReader *read_type;
};

// Gives text for a type that tarn lacks, such as those that PostgreSQL has for its catalogs alone.
MUST_USE bool catalog_read_type(const Catalog *catalog, const char *text, Arena *arena, Type *out,
                                Error *err);

// A worker must not wait for the others. Nor has its query asked for the notices that reading a
// file can give.
static inline CatalogSession session_for_worker(const CatalogSession *session) {
    CatalogSession quiet = *session;
    quiet.workers.scheduler = NULL;
    quiet.workers.count = 1;
    quiet.notifier = (Notifier){0};
    return quiet;
}

// How well a stored name answers to one in SQL. The best match wins.
typedef enum NameMatch { MATCH_NONE, MATCH_ANY_CASE, MATCH_FOLDED, MATCH_EXACT } NameMatch;

NameMatch catalog_match_name(const AstName *name, const char *stored, size_t length);

typedef struct TableFiles {
    const char *name;   // As it is stored.
    MatchList matches;  // Empty if there is no such table.
    size_t root_length; // This much of each path is the datastore's, and holds no partition keys.
    bool by_name;       // A column that a file lacks is NULL there.
} TableFiles;

MUST_USE bool datastore_find_table(const IoContext *io, const Datastore *datastore,
                                   const AstName *name, Arena *arena, TableFiles *out, Error *err);

typedef ARRAY(TableFiles) FileTables;

// A folder that cannot be read counts as no table. A name that is ambiguous comes without files.
MUST_USE bool datastore_list_tables(const IoContext *io, const Datastore *datastore, Arena *arena,
                                    FileTables *out, Error *err);

// Makes the table. The request has a format, and its patterns are not used.
MUST_USE bool catalog_read_files(const CatalogSession *session, const FileRequest *request,
                                 TableFiles found, Arena *arena, const Table **out, Error *err);

// Appends its schemas.
MUST_USE bool datastore_list_schemas(const CatalogSession *session, const Datastore *datastore,
                                     Arena *arena, CatalogSchemas *out, Error *err);

// These give NULL if the schema is no datastore's, and the second unless it holds the plain files.
const Datastore *schema_datastore(const CatalogSession *session, const CatalogSchema *schema);
const Datastore *schema_files(const CatalogSession *session, const CatalogSchema *schema);
