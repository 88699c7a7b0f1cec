// Decides what the statistics of a chunk or a page prove. docs/tuning/pruning.md lists the rules.
#pragma once

#include "parquet/footer.h"
#include "table/columnar/columnar.h"

// Text bounds borrow from `statistics`.
ChunkStats statistics_of_rows(const Footer *footer, const ParquetColumn *column,
                              const ParquetStatistics *statistics, int64_t rows);

ChunkStats statistics_of_chunk(const Footer *footer, const RowGroup *group,
                               const ParquetColumn *column);
