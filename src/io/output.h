// A file that is being written from start to end. It appears whole under its name, or not at all.
// Ownership: the arena given to output_create; releasing it drops a file that was not published.
// Threads: one at a time.
#pragma once

#include "base/arena.h"
#include "io/context.h"

typedef struct Output Output;

// A symbolic link is followed. A pipe or a device, such as /dev/stdout, is written as bytes come.
MUST_USE bool output_create(const IoContext *io, const char *path, Arena *arena, Output **out,
                            Error *err);

// For a regular file that holds secrets. Only its owner can read it, whatever it replaces.
MUST_USE bool output_create_private(const char *path, Arena *arena, Output **out, Error *err);

// Whether it is the name that some output has for a moment before it is published.
bool output_is_hidden(const char *path);

// A new file that has its name from the start, for a folder that is itself staged. Messages call it
// `label`. It is finished with output_finish, and never published. In a bucket it appears only
// then.
MUST_USE bool output_create_staged(const IoContext *io, const char *path, const char *label,
                                   Arena *arena, Output **out, Error *err);

// A staged file whose upload the caller finishes.
struct Upload;
MUST_USE bool output_create_for_upload(struct Upload *upload, Arena *arena, Output **out,
                                       Error *err);

// Takes the bytes in a file's place, as they come.
typedef struct OutputRelay {
    bool (*write)(void *context, const char *data, size_t bytes, Error *err);
    void *context;
} OutputRelay;

MUST_USE bool output_create_relayed(OutputRelay relay, Arena *arena, Output **out, Error *err);

// Small writes are gathered.
MUST_USE bool output_write(Output *output, const void *data, size_t bytes, Error *err);

// How many bytes have been written.
uint64_t output_size(const Output *output);

// Has a staged file give up its descriptor and its buffer until the next write.
MUST_USE bool output_pause(Output *output, Error *err);

// The same, after its last write.
MUST_USE bool output_finish(Output *output, Error *err);

// May come before that, so that the last uploads of several files overlap.
MUST_USE bool output_start_finish(Output *output, Error *err);

// Syncs the file, and then gives it its name, in place of any file that has it.
MUST_USE bool output_publish(Output *output, Error *err);

// Makes the names in a folder last, where its file system can.
void output_sync_folder(const char *folder);
