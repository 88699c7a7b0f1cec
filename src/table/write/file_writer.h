// What a file format implements to be written. Rows are encoded in pieces, such as Parquet's row
// groups, on any number of workers at once. The pieces are then appended to a file in order. One
// writer may serve many files.
#pragma once

#include "io/output.h"
#include "table/file_options.h"
#include "vector/batch.h"
#include "vector/text/text_style.h"

typedef struct WriteRequest {
    const Field *columns; // They outlive the writer.
    uint32_t column_count;
    // NULL, or how to store each column, which may be NULL too. See table/origin.h.
    const struct Origin *const *origins;
    const char *path;     // Only for its ending, which may ask for compression.
    FileOptions *options; // The format asks for its own, and the caller checks that none is left.
    TextStyle style;      // Formats that PostgreSQL's COPY lacks take only its zone.
    bool is_stream;       // For a client, which expects PostgreSQL's defaults. The path is empty.
} WriteRequest;

// The column that an option names: by its exact name, or else in any case. Fails with 42703.
MUST_USE bool write_request_find_column(const WriteRequest *request, const char *option,
                                        const char *name, uint32_t *out, Error *err);

// Sets `marks` for the columns that the option lists, or for all if it is *.
MUST_USE bool write_request_mark_columns(const WriteRequest *request, const char *option,
                                         bool *marks);

// What the format would like a piece to hold. It must cope with less, down to one row.
typedef struct PieceSize {
    uint64_t rows;
    size_t bytes; // Of the batches. The limit that is reached first counts.
} PieceSize;

// About how much memory the values of a batch take.
size_t batch_bytes(const Batch *batch);

typedef struct FileWriter {
    bool allows_repeated_names; // Otherwise the columns arrive renamed: a, a_1.
    bool takes_dictionaries;    // And runs. Otherwise vectors arrive flat or constant.
    bool keeps_origins;         // It is given them, and twins in their columns' place.
    bool stores_int96;          // Otherwise a column with INT96 times arrives as SQL sees it.
    const char *format;         // In SQL: "parquet".
    const char *extension;      // For the files of a folder: ".parquet".

    // Checks the options and the types, before anything is written. `*writer` is then only read.
    bool (*prepare)(const WriteRequest *request, Arena *arena, const void **writer, PieceSize *size,
                    Error *err);

    // Optional. What follows the extension, given the options: ".gz" or "".
    const char *(*compression_ending)(const void *writer);

    // On any worker. The batches, none empty, last only for the call. The
    // piece lives in `arena`, and the caller resets `scratch` afterwards.
    bool (*encode)(const void *writer, const Batch *batches, uint32_t count, Arena *scratch,
                   Arena *arena, void **piece, Error *err);

    // These three are called for a file by one thread at a time, with any number of pieces between
    // the first and the last. A piece is gone after `append`. `arena` lasts as long as the file.
    bool (*begin_file)(const void *writer, Output *output, Arena *arena, void **file, Error *err);
    bool (*append)(void *file, const void *piece, Error *err);
    bool (*end_file)(void *file, Error *err);
} FileWriter;
