// A file that is being written from start to end. It appears whole under its name, or not at all.
// Ownership: the arena given to output_create; releasing it drops a file that was not published.
// Threads: one at a time.
#pragma once

#include "base/arena.h"

typedef struct Output Output;

MUST_USE bool output_create(const char *path, Arena *arena, Output **out, Error *err);

// Small writes are gathered.
MUST_USE bool output_write(Output *output, const void *data, size_t bytes, Error *err);

// How many bytes have been written.
uint64_t output_size(const Output *output);

// Gives the file its name, in place of any file that has it.
MUST_USE bool output_publish(Output *output, Error *err);
