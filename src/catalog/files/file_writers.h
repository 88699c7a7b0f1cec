// The formats that COPY can write, and where a connection may write them.
#pragma once

#include "catalog/catalog.h"
#include "table/write/file_writer.h"

// The format that the option FORMAT names, or else the path's ending. CSV if neither does. A NULL
// path means a client's stream, whose default is PostgreSQL's text, and where Arrow has no footer.
MUST_USE bool catalog_find_writer(const char *path, FileOptions *options, const FileWriter **out);

// As catalog_admit_path, but a confined session may not write to a pipe or a device.
MUST_USE bool catalog_admit_output(const CatalogSession *session, const char *location,
                                   Arena *arena, const char **out, Error *err);

// For a folder that catalog_admit_output gave. Fails with 42501 if the session is confined and a
// protected file lies in one of its partitions.
MUST_USE bool catalog_admit_partitions(const CatalogSession *session, const char *folder,
                                       Arena *arena, Error *err);
