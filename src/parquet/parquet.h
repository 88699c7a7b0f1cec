// Parquet files as a table.
#pragma once

#include "table/file_reader.h"

extern const FileReader parquet_reader;

// The schema of a column of a file that this reader has opened.
const struct ParquetColumn *parquet_column(const FileSource *file, uint32_t column);

// The field id of a column of a file that this reader has opened. Negative if it has none.
int32_t parquet_field_id(const FileSource *file, uint32_t column);
