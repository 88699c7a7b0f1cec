// A table that is a list of Parquet files, as Iceberg's manifests and Delta's log give one. The
// format says which files there are, what it knows of their values, and which of their rows are
// deleted. Pruning, finding the columns in each file and dropping those rows are done on this side.
// Ownership: the statement's arena, which all that a listing points to must outlive. Threads: any,
// and so for the ops.
#pragma once

#include "io/context.h"
#include "lake/listed/hidden_columns.h"
#include "parquet/write/options.h"
#include "sched/parallel.h"
#include "table/columnar/columnar.h"
#include "table/files/names.h"

// A column, or a member of a nested one. A file's field is matched by id if both have one, and
// otherwise by name. A list's element and a map's key and value need neither.
typedef struct ListedColumn {
    const char *name;
    Type type;
    int32_t field_id;                   // Or NO_FIELD_ID.
    NameList stored_names;              // What files may call it.
    bool ignores_case;                  // In those, if no name matches exactly.
    const struct ListedColumn *members; // As lake_members lists them.
    const Value *fill;                  // Its value in files that lack it. NULL for NULL.
    const void *details;                // The format's own.

    // Only for a whole column.
    const char *unsupported; // If set, why it cannot be read.
    bool is_partition;       // A file's constant holds even if the file stores the column.
    bool is_internal;        // SQL does not see it.
} ListedColumn;

// The value that a column has in all rows of a file. It serves where the file lacks the column.
typedef struct FileConstant {
    uint32_t column; // Its place in the listing.
    Value value;     // Of the column's type.
} FileConstant;

typedef struct ListedFile {
    const char *path; // As the format has it. See ListingOps.locate.
    uint64_t bytes;
    uint64_t rows;         // With the deleted ones. May be ROWS_UNKNOWN.
    uint64_t deleted_rows; // 0 only if there are none. May be ROWS_UNKNOWN.
    const FileConstant *constants;
    uint32_t constant_count;
    const void *details; // The format's own.
} ListedFile;

typedef ARRAY(ListedFile) ListedFiles;

typedef struct Listing Listing;
typedef struct ListingFilter ListingFilter; // See lake/listed/pruning.h.

// A file that is about to be scanned and has deleted rows.
typedef struct FileDeletes {
    const ListedFile *file;
    uint64_t rows;    // As its footer counts them.
    uint64_t *bitmap; // A bit for each of those, all clear. The format sets the deleted ones.
    // For a format that also deletes rows by their values. See table/files/deleted_keys.h.
    const struct DeletedKeys *keys;
} FileDeletes;

static inline ChunkStats stats_of_anything(Type type) {
    return (ChunkStats){
        .may_have_nulls = true, .may_have_values = true, .may_have_nans = type_is_float(type)};
}

// Carries a format's own part of `share`, which has some of the files of `whole`. When reading,
// `whole` is NULL, and it completes the listing and makes its table.
struct Crate;
typedef bool ListingCarrier(struct Crate *crate, const Listing *whole, Listing *share,
                            const Table **out);

typedef struct ListingOps {
    // Gives the path or URL to open, or refuses it. Called only for files that pruning has left.
    bool (*locate)(const Listing *listing, const ListedFile *file, Arena *arena, const char **out,
                   Error *err);

    // The rest are optional.

    // Narrows `out`, which comes saying that anything is possible. `column` may be a struct's field
    // at any depth, but lies in no list or map. Text may be borrowed from the listing or lie in
    // `scratch`. What cannot be made out, for whatever reason, is left as it is.
    void (*stats)(const Listing *listing, const ListedFile *file, const ListedColumn *column,
                  Arena *scratch, ChunkStats *out);

    // Whether the file cannot hold the value, for a reason that `stats` cannot express.
    bool (*lacks)(const Listing *listing, const ListedFile *file, const ListedColumn *column,
                  const Value *value, Arena *scratch);

    // Needed if any file has deleted rows. Unless `workers` has a scheduler, this is on a worker.
    bool (*find_deletes)(const Listing *listing, FileDeletes *files, uint32_t count,
                         Workers workers, Arena *arena, Error *err);

    // For a format that can rule out many files at once, and so lists them only when a scan's
    // filters are known. Gives at least those that may pass.
    bool (*list)(const Listing *listing, const ListingFilter *filter, Workers workers, Arena *arena,
                 ListedFiles *out, Error *err);

    // With `list`: as `stats`, for all files together.
    void (*overall_stats)(const Listing *listing, const ListedColumn *column, Arena *scratch,
                          ChunkStats *out);

    ListingCarrier *carry; // One of those in lake/listed/travel.c.
} ListingOps;

// A format embeds this as the first member of its own struct.
struct Listing {
    const ListingOps *ops;
    const char *label; // For EXPLAIN.
    const ListedColumn *columns;
    uint32_t column_count;
    ListedFiles files;              // In the order of their rows. Unused if the ops have `list`,
    uint64_t file_count, row_count; // which these two estimates stand in for.
    bool has_costly_stats;          // So of many files, they are asked only for pruning.
    bool needs_all_columns;         // A file that lacks one is damaged.
    bool is_guarded;                // As LakeAccess.may_refuse.
    const IoContext *io;
    ColumnCache *cache; // For footers. May be NULL.
    Workers workers;
};

// A file's column may be of any type that widens to the table's without changing a value.
MUST_USE bool listed_table(const Listing *listing, Arena *arena, const Table **out, Error *err);

// The position in such a table of a column or a struct's field. NO_MATCH if it cannot be read
// alone.
uint32_t listed_table_position(const Table *table, int32_t field_id);
