// What a file format implements to be read. It describes each file by itself. Matching the files'
// columns, widening their types, and adding the columns that come from paths are the same for all
// formats, and are done on this side.
// Ownership: the statement's arena. Threads: any for a source; one task at a time for a reader.
#pragma once

#include "io/file.h"
#include "sched/parallel.h"
#include "table/columnar/columnar.h"
#include "table/file_options.h"

// A format that yields all the wanted columns in one pass, as CSV does. Its parts can be read side
// by side, and hold the file's rows in order. The caller filters the rows.
typedef struct RowwiseOps {
    // Gives batches of the columns at `positions`, which may be none. One reader serves a part, and
    // releasing `arena` closes it.
    bool (*open_part)(const void *source, uint32_t part, const uint32_t *positions, uint32_t count,
                      Arena *arena, void **reader, Error *err);

    // Gives up to `max_rows` rows, in the types of the source's columns. None means the part's end.
    // The caller resets `scratch` between calls. An error names the file and the place.
    bool (*read)(void *reader, uint32_t max_rows, Arena *scratch, Batch *out, Error *err);
} RowwiseOps;

typedef struct RowwiseSource {
    const RowwiseOps *ops;
    const void *source;
    uint32_t part_count;
    uint64_t row_count; // An estimate.
    bool is_sequential; // Reaching a part means decoding all those before it.
} RowwiseSource;

typedef struct PartRange {
    uint32_t first, count;
} PartRange;

// One file, with one kind of source.
typedef struct FileSource {
    // A column of TYPE_UNKNOWN is NULL throughout, and leaves the type to the other files.
    const TableColumn *columns;
    uint32_t column_count;
    const ColumnarSource *columnar;
    const RowwiseSource *rowwise;
    // If set, the file is damaged, and has a source without parts or columns. That fails only the
    // queries that cannot rule the file out by its path.
    const Error *failure;
} FileSource;

// Gives the type that text such as "decimal(9,2)" names in SQL.
typedef bool TypeFinder(const void *context, const char *name, Type *out, Error *err);

// Tells the user of something doubtful that is not an error. Without `send`, nobody is told.
typedef struct Notifier {
    bool (*send)(void *context, const Error *notice, Error *err);
    void *context;
} Notifier;

MUST_USE static inline bool notifier_send(Notifier notifier, const Error *notice, Error *err) {
    return !notifier.send || notifier.send(notifier.context, notice, err);
}

typedef struct ReadRequest {
    File *const *files; // At least one. None is open.
    uint32_t file_count;
    // The format asks for its own before it reads, and checks that none is left.
    FileOptions *options;
    bool by_name; // The files may have different columns.
    const TimeZone *zone;
    ColumnCache *cache; // For what was learnt about a file. May be NULL.
    Workers workers;
    Notifier notifier; // Only for the thread that opens the files.
    TypeFinder *find_type;
    const void *finder_context;
} ReadRequest;

struct Crate;

typedef struct FileReader {
    const char *function; // In SQL: "read_csv".
    // Fills one source for each file, and leaves the files closed.
    bool (*open)(const ReadRequest *request, Arena *arena, FileSource *out, Error *err);
    // For a format whose `open` goes through whole files, which another process should be spared.
    // Carries what that has learnt about these parts of each file. When reading it stands in for
    // `open`, and may number the parts anew.
    bool (*carry)(struct Crate *crate, const ReadRequest *request, FileSource *sources,
                  PartRange *parts);
    bool plans_reads; // It says which ranges of a remote file it needs, instead of reading through
                      // it.
    bool describes_files; // Its rows are about the files, so their paths add no columns.
} FileReader;
