// Parquet files as a table.
#pragma once

#include "table/file_reader.h"

extern const FileReader parquet_reader;

// Reads the files' footers, through `cache` if there is one. The first file gives the columns, and
// the others are matched to them by name. No file stays open.
MUST_USE bool parquet_table(const char *label, const char *const *paths, uint32_t path_count,
                            ColumnCache *cache, Arena *arena, const Table **out, Error *err);
