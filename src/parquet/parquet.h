// Parquet files as a table.
#pragma once

#include "table/file_reader.h"

extern const FileReader parquet_reader;
