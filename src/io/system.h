// System calls that are repeated until they are done, and how their failures are reported.
// Threads: any.
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct ErrnoText {
    char text[128];
} ErrnoText;

ErrnoText errno_text(int code);

// Fails with "could not `action` "`path`"", and the reason and SQLSTATE that errno gives.
bool io_fail(const char *action, const char *path, Error *err);

MUST_USE bool random_fill(void *out, size_t bytes, Error *err);

// Has `arena` close the descriptor when it is released. A failure closes it at once.
MUST_USE bool descriptor_close_with(int descriptor, Arena *arena, Error *err);

// These two leave the cause of a failure in errno. `*length` is short only if the file ends first.
MUST_USE bool descriptor_read_at(int descriptor, uint64_t offset, size_t bytes, void *out,
                                 size_t *length);
MUST_USE bool descriptor_write_at(int descriptor, uint64_t offset, const void *data, size_t bytes);
