// The other end of COPY FROM STDIN and COPY TO STDOUT, which a front end gives to its connection:
// a client's socket, the process's streams, a file of the shell's.
// Ownership: the front end, which embeds it as the first member of its own struct.
// Threads: the statement's.
#pragma once

#include "base/error.h"

typedef enum CopyDirection { COPY_IN, COPY_OUT } CopyDirection;

typedef struct CopyLayout {
    CopyDirection direction;
    bool is_binary;
    uint32_t column_count;
} CopyLayout;

// Runs of bytes that lie one after another. Where the format has rows, each run is one.
typedef struct CopyRuns {
    const char *data;
    const size_t *ends; // Offsets in `data`.
    uint32_t count;     // At least one.
} CopyRuns;

// A statement that fails makes no further call.
typedef struct CopyChannel {
    bool (*begin)(struct CopyChannel *channel, CopyLayout layout, Error *err);

    // For COPY_IN. Gives up to `bytes`, cut anywhere, or sets `*has_ended`. It does neither if
    // nothing comes within about `wait_ms`.
    bool (*read)(struct CopyChannel *channel, char *out, size_t bytes, uint32_t wait_ms,
                 size_t *length, bool *has_ended, Error *err);

    // For COPY_OUT.
    bool (*write)(struct CopyChannel *channel, CopyRuns runs, Error *err);
    bool (*end_writing)(struct CopyChannel *channel, Error *err);
} CopyChannel;
