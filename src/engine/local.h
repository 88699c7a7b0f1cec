// A database without a server, as the command and the library have it: one datastore, and one user
// who may read whatever the process can.
#pragma once

#include "engine/connection.h"

// What the command takes as --spill-limit, the library takes as "spill_limit".
typedef struct LocalOption {
    const char *name;
    bool (*read)(const char *value, DatabaseOptions *out, Error *err); // It may keep `value`.
} LocalOption;

enum { LOCAL_OPTION_COUNT = 5 };
extern const LocalOption local_options[LOCAL_OPTION_COUNT];

// NULL if there is none.
const LocalOption *local_option_find(const char *name);

// `options` has no datastores. With a NULL `location`, the tables are the files in the working
// directory, and what is stored goes with the database.
MUST_USE bool local_database_open(const char *location, DatabaseOptions options, Database **out,
                                  Error *err);

// The same, on an Iceberg REST catalog. `rest` must outlive the database.
MUST_USE bool local_catalog_open(const struct RestOptions *rest, DatabaseOptions options,
                                 Database **out, Error *err);

MUST_USE bool local_connection_open(Database *database, Arena *arena, Connection **out, Error *err);
