// The log names files by URI references: percent-encoded, and relative to the table or absolute.
// Ownership: the arena given. Threads: any.
#pragma once

#include "io/paths.h"

// Spells a reference so that equal files have equal text: as a URL, an absolute local path, or a
// path within the table at `root`. One that starts with a slash lies in the table's own bucket.
// Only what lies on a web server stays percent-encoded.
MUST_USE bool delta_path_read(const char *root, const char *reference, Arena *arena,
                              const char **out, Error *err);

// The path or URL that the result of delta_path_read stands for.
MUST_USE const char *delta_path_full(const char *root, const char *path, Arena *arena, Error *err);
