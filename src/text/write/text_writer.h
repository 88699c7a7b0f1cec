// What the writers of CSV, JSON and COPY's own formats share: compression, date formats, and a file
// made of pieces of text. Each piece is compressed by itself, on its worker, as a gzip member or a
// zstd frame.
// Ownership: the arena given to `prepare`. Threads: as in FileWriter.
#pragma once

#include "base/buffer.h"
#include "expr/functions/time/format/format.h"
#include "table/write/file_writer.h"
#include "text/write/text_rows.h"

extern const FileWriter csv_writer, tsv_writer, postgres_text_writer, postgres_binary_writer,
    json_writer;

typedef enum TextCodec { TEXT_PLAIN, TEXT_GZIP, TEXT_ZSTD } TextCodec;

// A format's own state begins with this.
typedef struct TextWriter {
    // Appends a batch's rows. `is_first` says that they begin a piece.
    bool (*write_rows)(const struct TextWriter *writer, const Batch *batch, bool is_first,
                       Arena *scratch, TextRows out, Error *err);
    Buffer opening, between_pieces, closing;

    Buffer nothing; // An empty file, which has bytes if it is compressed.
    TextCodec codec;
    int64_t level;
    const TimeZone *zone;
    TimeFormat date_format, timestamp_format; // Without items if they are not given.
} TextWriter;

// The format has set the first four members, and this reads the options for the rest.
MUST_USE bool text_writer_prepare(TextWriter *writer, const WriteRequest *request, Arena *arena,
                                  PieceSize *size, Error *err);

// Whether what `format` has prepared is a TextWriter that does not compress.
bool text_writer_is_plain(const FileWriter *format, const void *writer);

// As `write_rows`, with the date formats applied.
MUST_USE bool text_writer_write(const TextWriter *writer, const Batch *batch, bool is_first,
                                Arena *scratch, TextRows out, Error *err);

const char *text_writer_ending(const void *writer);
bool text_writer_encode(const void *writer, const Batch *batches, uint32_t count, Arena *scratch,
                        Arena *arena, void **piece, Error *err);
bool text_writer_begin(const void *writer, Output *output, Arena *arena, void **file, Error *err);
bool text_writer_append(void *file, const void *piece, Error *err);
bool text_writer_end(void *file, Error *err);

#define TEXT_WRITER_FUNCTIONS                                                                      \
    .compression_ending = text_writer_ending, .encode = text_writer_encode,                        \
    .begin_file = text_writer_begin, .append = text_writer_append, .end_file = text_writer_end
