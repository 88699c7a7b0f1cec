// What a kind of table implements so that its shares can be scanned in other processes.
#pragma once

#include "table/file_reader.h"
#include "table/split.h"
#include "vector/carry.h"

typedef struct TableTravel {
    const char *name;
    // As table_split. `out` comes empty.
    bool (*split)(const Table *table, const SplitRequest *request, Arena *arena, TableShares *out,
                  Error *err);
    // For a table that `split` has given. Reading finds its files and opens what a scan needs.
    bool (*carry)(Crate *crate, const Table **table);
} TableTravel;

// Where tables are read from a crate: Crate.site.
typedef struct TableSite {
    const IoContext *io;
    ColumnCache *cache; // May be NULL.
    Workers workers;
    const struct LakeAccess *lake;
    const TableTravel *const *kinds;                        // Ends with NULL.
    const FileReader *(*find_reader)(const char *function); // NULL if there is none.
} TableSite;

extern const TableTravel range_travel;

// A table that comes again travels once.
MUST_USE bool crate_table(Crate *crate, const Table **table);

// For lists of TableColumn. Origins stay behind, since only planning looks at them.
CrateItem crate_column_item;

// Where each share starts among a table's pieces, and then the count of those.
typedef struct Cuts {
    const uint32_t *starts;
    uint32_t share_count;
} Cuts;

// Cuts `count` pieces into runs of about equal weight: one empty run if there are none, and
// otherwise `wanted` runs or one for each piece.
MUST_USE bool cut_evenly(const uint64_t *weights, uint32_t count, uint32_t wanted, Arena *arena,
                         Cuts *out, Error *err);
