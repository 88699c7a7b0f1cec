// Writes a ZIP archive from front to back, as a pipe or a bucket needs. libzip would seek.
// Ownership: `arena`. Threads: one at a time.
#pragma once

#include "base/buffer.h"
#include "io/output.h"

typedef struct Archive Archive;

MUST_USE bool archive_begin(Output *output, Arena *arena, Archive **out, Error *err);

// Ends the entry before it, if there is one. `name` must outlive the archive.
MUST_USE bool archive_add_entry(Archive *archive, const char *name, Error *err);

// Moves `text` to the end of the last entry. Fails with 54000 if that reaches 4 GiB.
MUST_USE bool archive_write(Archive *archive, Buffer *text, Error *err);

MUST_USE bool archive_end(Archive *archive, Error *err);
