// The rows that COPY FROM takes from a stream of text or tuples, which is read once and from start
// to end. It is a table that holds one stretch of the stream at a time: its owner loads a stretch,
// has the workers scan the table, and goes on so to the end.
// Ownership: the arena given to copy_stream_new. Threads: one at a time, and none during a scan.
#pragma once

#include "io/file.h"
#include "table/table.h"
#include "text/copy/options.h"
#include "text/input/encoding.h"
#include "vector/text/text_style.h"

typedef struct CopyStream CopyStream;

typedef struct CopySource {
    ByteStream bytes;
    const char *label;     // For messages.
    TextEncoding encoding; // UTF-8, Latin-1 or Windows-1252.
    size_t stretch_bytes;  // A stretch is longer only if one row is.
} CopySource;

MUST_USE CopyStream *copy_stream_new(const CopyFormat *format, CopySource source, TextStyle style,
                                     Arena *arena, Error *err);

const Table *copy_stream_table(const CopyStream *stream);

// Puts the next stretch in the table. `*is_last` says that no other follows.
MUST_USE bool copy_stream_load(CopyStream *stream, bool *is_last, Error *err);
