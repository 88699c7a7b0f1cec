// Where a query's rows go when they are stored instead of returned. The executor cuts the rows into
// pieces, has them encoded on all workers, and hands the results back in the rows' order.
// Ownership: the arena that a target was made in. Releasing it drops what was not published.
#pragma once

#include "io/output_folder.h"
#include "table/write/file_writer.h"

typedef struct RowTarget {
    void *context;
    PieceSize size; // The executor takes fewer bytes if the memory budget is small.
    bool takes_dictionaries;

    // As in FileWriter.
    bool (*encode)(void *context, const Batch *batches, uint32_t count, Arena *scratch,
                   Arena *arena, void **piece, Error *err);
    bool (*append)(void *context, const void *piece, uint64_t rows, Error *err);

    // Once, after the query has ended. Makes the rows visible, and says how many they are.
    bool (*publish)(void *context, uint64_t *rows, Error *err);
} RowTarget;

// The one file at `path`, which is as for output_create.
MUST_USE bool file_target_new(const IoContext *io, const FileWriter *format,
                              const WriteRequest *request, const char *path, Arena *arena,
                              RowTarget *out, Error *err);

// The same, with the file's bytes going to `relay`.
MUST_USE bool relayed_target_new(OutputRelay relay, const FileWriter *format,
                                 const WriteRequest *request, Arena *arena, RowTarget *out,
                                 Error *err);

typedef struct Partitioning {
    const IoContext *io;
    const char *folder;
    FolderMode mode;
    TextList columns;
    const atomic_bool *cancelled;

    // If set, it takes the files in the place of `folder`, and the caller publishes it. They are
    // those of one of `writer_count` targets, which is known by its number.
    OutputFolder *shared;
    uint32_t writer, writer_count;
} Partitioning;

// A Hive folder: key=value/data_0.parquet, with a level for each of the columns, which may be none.
MUST_USE bool partitioned_target_new(const FileWriter *format, const WriteRequest *request,
                                     const Partitioning *partitioning, Arena *arena, RowTarget *out,
                                     Error *err);
