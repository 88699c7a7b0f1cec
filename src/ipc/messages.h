// Finds an IPC file's or stream's schema and messages, reading only their metadata.
// Ownership: `arena`. Threads: any, once it is made.
#pragma once

#include "io/file.h"
#include "ipc/format.h"
#include "ipc/schema.h"

// A record batch or a dictionary batch. Its metadata and body lie within the file.
typedef struct IpcMessage {
    uint64_t offset; // Where it begins.
    uint64_t body_offset, body_bytes;
    int64_t rows;
    bool is_dictionary, is_delta, is_compressed;
    int64_t dictionary_id;
} IpcMessage;

typedef struct IpcContents {
    IpcSchema schema;
    ARRAY(IpcMessage) messages; // In the order in which they take effect.
} IpcContents;

// The file is open. `cancelled` may be NULL.
MUST_USE bool ipc_read_contents(const File *file, const atomic_bool *cancelled, Arena *arena,
                                Arena *scratch, IpcContents *out, Error *err);

// A message with its metadata, which lives in the arena that it was read into.
typedef struct IpcMetadata {
    IpcMessage message;
    int64_t kind; // An IpcHeader, or 0 at the end of a stream.
    int64_t version;
    FlatTable header;  // A schema, if that is the kind.
    FlatTable records; // Otherwise.
} IpcMetadata;

MUST_USE bool ipc_read_metadata(const File *file, uint64_t offset, Arena *arena, IpcMetadata *out,
                                Error *err);
