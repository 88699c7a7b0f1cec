// The table functions that show what is in a Parquet file's footer. Their columns have DuckDB's
// names.
#pragma once

#include "table/file_reader.h"

extern const FileReader parquet_schema_reader;        // A row for each schema element.
extern const FileReader parquet_metadata_reader;      // A row for each column of each row group.
extern const FileReader parquet_file_metadata_reader; // A row for each file.
extern const FileReader parquet_kv_metadata_reader;   // A row for each key of the file's own.
