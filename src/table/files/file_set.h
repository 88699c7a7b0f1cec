// The files of one table, and where each of the table's columns comes from in each file.
// Ownership: the statement's arena. Threads: one while it is being set up, then any.
#pragma once

#include "table/file_reader.h"
#include "table/files/names.h"
#include "table/files/widen.h"

typedef enum ColumnRole {
    ROLE_STORED,     // The files hold it.
    ROLE_PATH,       // A file's path gives one value for all its rows.
    ROLE_ROW_NUMBER, // Counts each file's rows.
} ColumnRole;

// What a table's metadata adds to what a file says about a column. Either may be NULL.
typedef struct ColumnReading {
    const Value *fill;           // Its value, if the file has no position for it.
    const MemberSource *members; // For widen_members.
} ColumnReading;

typedef struct TableFile {
    File *file;
    FileSource source;
    const uint32_t *positions; // In `source`, of each column that files hold, or NO_MATCH.

    // These may be NULL, and are only for columnar sources.
    const ColumnReading *readings; // One for each column.
    const uint64_t *deleted;       // A bit for each row.
    const struct DeletedKeys *deleted_keys;
} TableFile;

// A column as one file has it, for messages.
typedef struct ColumnWitness {
    const char *path;
    Type type;
} ColumnWitness;

typedef struct ColumnSupply {
    ColumnRole role;
    const Value *values;      // One for each file. Row numbers start from them, or from 0.
    const char *holder;       // For ROLE_STORED: the first file that has it, with a type if any.
    ColumnWitness clashes[2]; // Two files whose types have no widening, or zeros.
} ColumnSupply;

typedef struct FileSet {
    const char *label;
    TableFile *files;
    uint32_t file_count;
    bool by_name; // A column that a file lacks is NULL there.
    ARRAY(TableColumn) columns;
    ARRAY(ColumnSupply) supplies; // One for each column.
    Account *account;
    struct BufferedFiles *buffered; // NULL unless remote files are read through it.
    // How another process gets some of the files. NULL if none can. See table/files/travel.h.
    const struct TableTravel *travel;
    const void *recipe;
} FileSet;

// Gives the set every column that some file holds, in the type that holds all its values.
MUST_USE bool file_set_unite_columns(FileSet *set, Arena *arena, Error *err);

MUST_USE bool file_set_add_column(FileSet *set, TableColumn column, ColumnSupply supply,
                                  Arena *arena, Error *err);

// The column of that name, in another case if need be, or NO_MATCH.
uint32_t file_set_find_column(const FileSet *set, const char *name);

typedef enum FeedKind {
    FEED_STORED,
    FEED_WIDENED, // Stored in another type.
    FEED_CONSTANT,
    FEED_ROW_NUMBER,
    FEED_UNREADABLE, // Fails only the queries that read this column of this file.
} FeedKind;

typedef struct Feed {
    FeedKind kind;
    uint32_t position;           // In the file's source, if it is stored or widened.
    const MemberSource *members; // If it is widened. May be NULL.
    Value constant;              // Of row numbers, the file's first.
} Feed;

static inline bool feed_is_read(Feed feed) {
    return feed.kind == FEED_STORED || feed.kind == FEED_WIDENED;
}

Feed file_set_feed(const FileSet *set, const TableFile *file, uint32_t column);

// Says why the feed is FEED_UNREADABLE, and returns false.
bool file_set_fail_unreadable(const FileSet *set, const TableFile *file, uint32_t column,
                              Error *err);

// Adds the file and the column to an error.
void file_set_locate_error(const FileSet *set, const TableFile *file, uint32_t column, Error *err);

// The table of a set whose sources are all of that kind.
MUST_USE bool file_set_columnar_table(const FileSet *set, Arena *arena, const Table **out,
                                      Error *err);
MUST_USE bool file_set_rowwise_table(const FileSet *set, Arena *arena, const Table **out,
                                     Error *err);

// If some files could not be opened, replaces the table with one that fails the scans that need
// them.
MUST_USE bool file_set_guard_damaged(const FileSet *set, Arena *arena, const Table **table,
                                     Error *err);
