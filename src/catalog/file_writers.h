// The formats that COPY can write, and where a connection may write them.
#pragma once

#include "catalog/catalog.h"
#include "table/file_writer.h"

// The format that the option FORMAT names, or else the path's ending. CSV if neither does.
MUST_USE bool catalog_find_writer(const char *path, FileOptions *options, const FileWriter **out,
                                  Error *err);

// The local path to write for `location`, which is a file or a folder of partitions. Fails with
// 42501 if the session may not write there.
MUST_USE bool catalog_writable_path(const CatalogSession *session, const char *location,
                                    Arena *arena, const char **out, Error *err);
