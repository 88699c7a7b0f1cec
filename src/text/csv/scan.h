// The second pass over a file: it converts the wanted columns of one part.
#pragma once

#include "table/file_reader.h"

// Its source is a CsvFile whose columns are settled.
extern const RowwiseOps csv_scan_ops;
