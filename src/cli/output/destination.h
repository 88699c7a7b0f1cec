// Where results go: standard output, or the file of \o. All that is bound for a terminal has its
// control characters spelt out here, whatever its format.
// Ownership: `arena` holds the buffers, and closes a file. Threads: one.
#pragma once

#include "base/buffer.h"

typedef struct Destination {
    int descriptor;
    bool is_terminal;
    bool is_paged;    // It reaches a terminal by way of a pager.
    bool has_written; // Since its user last cleared this.
    Buffer text;      // Yet to be written. It ends with a whole character at each flush.
    Buffer escaped;
} Destination;

Destination destination_new(int descriptor, Arena *arena);

// Creates the file, or empties it.
MUST_USE bool destination_open(const char *path, Arena *arena, Destination *out, Error *err);

// These fail with 08006 if nobody reads the output any more.
MUST_USE bool destination_flush(Destination *destination, Error *err);
MUST_USE bool destination_check_open(const Destination *destination, Error *err);

// For text that has escape sequences of its own, and whose data is escaped already.
MUST_USE bool destination_flush_styled(Destination *destination, Error *err);

MUST_USE static inline bool destination_flush_if_full(Destination *destination, Error *err) {
    return destination->text.length < 32 * KIB || destination_flush(destination, err);
}

// Drops what a failed statement has left unwritten.
void destination_discard(Destination *destination);

// Fails for a terminal.
MUST_USE bool destination_admit_binary(const Destination *destination, Error *err);

// Whether it is a pipe or a socket, whose reader may be drawing on the terminal.
bool destination_is_pipe(const Destination *destination);
