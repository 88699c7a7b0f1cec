// Files of any one format as one table.
// Ownership: `arena`. No file stays open.
#pragma once

#include "table/file_reader.h"

// Takes the options that all formats share, such as `filename`, and leaves the rest to `reader`.
// The request's `by_name` is what `union_by_name` defaults to. The first `root_length` bytes of
// each path hold no partition keys.
MUST_USE bool file_table_open(const FileReader *reader, const ReadRequest *request,
                              const char *label, size_t root_length, Arena *arena,
                              const Table **out, Error *err);
