// A keeper is another system that keeps a datastore's schemas and tables: Pivot, or an Iceberg REST
// catalog. tarn asks it what there is and where a table stands now, and changes nothing.
// Ownership: a keeper lasts as long as the catalog. An answer lies wholly in the arena given.
// Threads: any.
#pragma once

#include "catalog/store_options.h"
#include "io/paths.h"

// A schema or a table.
typedef struct KeptEntry {
    const char *name; // That of a schema within another starts with the other's and a dot.
    const char *key;  // What the keeper knows it by. No other entry of the datastore has it.
    const struct KeptListing *contents; // Of a schema, if they came with it. Otherwise NULL.
    const char *folder;                 // Of a table, if that came with it. Likewise.
    TableFormat format;
} KeptEntry;

typedef ARRAY(KeptEntry) KeptEntries;

// What the datastore holds, or one of its schemas.
typedef struct KeptListing {
    KeptEntries schemas, tables;
    bool is_absent;   // The keeper turns out not to use this location.
    PathList folders; // Its own, directly within the location. They hold no plain files.
} KeptListing;

// One state of a table.
typedef struct KeptTable {
    TableFormat format;
    const char *folder;
    const char *metadata_path; // Iceberg's. It may be NULL if the next is not.
    const char *metadata_text; // What that file holds, if the keeper has said.
    int64_t version;           // Delta's.
    BucketSecrets secrets;     // For this table alone.
    // By clock_unix_ms. Later transactions may use this answer until then, or for the datastore's
    // refresh interval if that ends first.
    int64_t good_until_ms;
} KeptTable;

typedef struct Keeper Keeper;

typedef struct KeeperOps {
    const char *title; // For messages: "Pivot".
    // `schema` is NULL for the datastore itself. `scratch` lasts only for the call.
    bool (*list)(Keeper *keeper, const IoContext *io, const KeptEntry *schema, Arena *scratch,
                 Arena *arena, KeptListing *out, Error *err);
    bool (*find_table)(Keeper *keeper, const IoContext *io, const KeptEntry *table, Arena *scratch,
                       Arena *arena, KeptTable *out, Error *err);
} KeeperOps;

// The start of each kind's own struct.
struct Keeper {
    const KeeperOps *ops;
    bool lists_cheaply; // Every transaction may ask anew.
};
