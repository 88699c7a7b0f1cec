// Reads arrays out of a message's body, and checks that they have the shape that arrow_import
// needs. Columns are taken in order, and each is either skipped or loaded. Threads: one at a time.
#pragma once

#include "ipc/messages.h"

typedef struct IpcBody {
    const File *file;
    const IpcMetadata *metadata;
    IpcCodec codec;
    FlatVector nodes, ranges, view_counts;
    size_t next_node, next_range, next_view_count;
    Arena *arena; // Holds the arrays.
    Error *err;
} IpcBody;

MUST_USE bool ipc_body_open(const File *file, const IpcMetadata *metadata, Arena *arena,
                            IpcBody *out, Error *err);

MUST_USE bool ipc_body_skip(IpcBody *body, const ArrowField *field);

// Gives an array of the `count` values from `first` on. If the body is not compressed and the
// schema is divisible, little more than those is read.
MUST_USE bool ipc_body_load(IpcBody *body, const ArrowField *field, int64_t first, int64_t count,
                            ArrowArray *out);
