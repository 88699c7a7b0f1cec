// The catalog turns names into tables. It holds named datastores, each a folder with stored tables
// and views (relation.h), and in which NAME.parquet or NAME/*.parquet, with any partitions beneath,
// is the table NAME. Folders are read at every look-up.
// Ownership: the arena given to catalog_create; a table belongs to the arena of the call that opens
// it. Threads: one while it is being set up, then any.
#pragma once

#include "catalog/files/formats.h"
#include "catalog/store_options.h"
#include "catalog/temp.h"
#include "catalog/users/users.h"
#include "io/context.h"

typedef struct Catalog Catalog;

MUST_USE bool catalog_create(const IoContext *io, Arena *arena, Catalog **out, Error *err);

// Reads a type's name in SQL. The binder lends this, for views and system tables.
typedef bool TypeReader(const char *text, Arena *arena, Type *out, Error *err);
void catalog_set_type_reader(Catalog *catalog, TypeReader *read_type);

// `location` is a folder or a file:// URL; a relative one starts at the working directory. A folder
// that does not exist holds no tables. The first datastore is the default unless another asks to
// be.
MUST_USE bool catalog_add_datastore(Catalog *catalog, const char *name, const char *location,
                                    bool is_default, Error *err);

// Likewise, for an Iceberg REST catalog. `rest` is borrowed.
struct RestOptions;
MUST_USE bool catalog_add_rest_datastore(Catalog *catalog, const char *name,
                                         const struct RestOptions *rest, bool is_default,
                                         Error *err);

// The last step for each datastore. From then on, a location that Pivot writes is read as Pivot's.
MUST_USE bool catalog_configure_datastore(Catalog *catalog, uint32_t index, StoreOptions options,
                                          ColumnCache *cache, Error *err);

// Has a datastore keep its tables and views in a private folder, which goes with the catalog.
MUST_USE bool catalog_use_scratch(Catalog *catalog, uint32_t index, Error *err);

// Makes that folder, before anything is stored.
void catalog_prepare_scratch(const Catalog *catalog);

typedef struct NamedLog {
    const char *name; // The datastore's.
    struct CatalogLog *log;
} NamedLog;

// The datastores that have logs count from 0 in the order added. `log` is NULL past the last, and
// if the default one is a REST catalog.
NamedLog catalog_log_at(const Catalog *catalog, uint32_t index);
NamedLog catalog_default_log(const Catalog *catalog);

// The users as they are now, for as long as `holder` lasts. At first there is only process_user.
MUST_USE bool catalog_hold_users(Catalog *catalog, Arena *holder, const Users **out, Error *err);

// Takes over the caller's hold. Any thread may call it.
void catalog_set_users(Catalog *catalog, Users *users);

// Keeps a file, such as the configuration, from every connection with FILE_ACCESS_CONFINED. Any
// thread may call it.
MUST_USE bool catalog_protect_file(Catalog *catalog, const char *path, Error *err);

// Opens one more folder to those connections.
MUST_USE bool catalog_allow_root(Catalog *catalog, const char *folder, Error *err);

// Which files a connection's SQL may name.
typedef enum FileAccess {
    FILE_ACCESS_CONFINED,     // Those under the allowed roots, and only for an administrator.
    FILE_ACCESS_UNRESTRICTED, // Whatever the process can read: the command line and the library.
} FileAccess;

// What one binding of a query has opened, for a second to use again: a pipe can be read only once.
typedef struct OpenedFiles {
    ARRAY(const Table *) tables; // In the order asked for.
    bool is_complete;
    uint32_t reused;
} OpenedFiles;

// One connection's view of the catalog.
typedef struct CatalogSession {
    const Catalog *catalog;
    const IoContext *io; // The connection's.
    ColumnCache *cache;  // NULL to cache nothing.
    Workers workers;     // For looking into files. If zeroed, the caller's thread does that.
    struct SpillSpace *spill_space;
    Notifier notifier;
    FileAccess file_access;
    const char *database; // The name that the client connected to.
    const char *user, *search_path;
    struct Transactions *transactions;

    const Users *users;
    const User *role;            // Whose privileges count. NULL checks none.
    struct Transactions *newest; // For reading privileges, where `transactions` may be out of date.

    const struct Connection *connection; // For the system tables that show its state.
    struct Inventory *inventory;
    OpenedFiles *opened_files; // May be NULL.
    const TempSchema *temp;
    struct NamedRelations *named;     // Gathers those that the statement itself names.
    const struct OpenView *open_view; // The innermost view whose query is being bound, or NULL.
} CatalogSession;

static inline bool session_is_admin(const CatalogSession *session) {
    return !session->role || session->role->is_admin;
}

// Opens the rows of what catalog_find_relation finds, which must not be a view.
MUST_USE bool catalog_open_table(const CatalogSession *session, const AstNameList *name,
                                 Arena *arena, const Table **out, Error *err);

typedef ARRAY(const char *) TableNames;

// The relations that a bare name can mean, sorted and without repeats.
MUST_USE bool catalog_list_tables(const CatalogSession *session, Arena *arena, TableNames *out,
                                  Error *err);

// What FROM 'file', or a function such as read_csv, asks for.
typedef struct FileRequest {
    const FileFormat *format; // NULL to go by the files' endings.
    TextList patterns;        // At least one. Each is a path, a glob or a folder.
    FileOptions options;
    const TimeZone *zone;
    TypeFinder *find_type;
    const void *finder_context;
} FileRequest;

// Opens the files as one table, pattern by pattern and each one's in sorted order. Fails with 58P01
// if a pattern names none, and 42501 if the session may not read them.
MUST_USE bool catalog_open_files(const CatalogSession *session, const FileRequest *request,
                                 Arena *arena, const Table **out, Error *err);

// Finds one file by its literal path. Fails as catalog_open_files does.
MUST_USE bool catalog_find_file(const CatalogSession *session, const char *location, Arena *arena,
                                File **out, Error *err);

// Gives the path or URL to write to, with its links resolved if the session is confined. Fails with
// 42501 if the session may not use it. The path need not exist.
MUST_USE bool catalog_admit_path(const CatalogSession *session, const char *location, Arena *arena,
                                 const char **out, Error *err);
