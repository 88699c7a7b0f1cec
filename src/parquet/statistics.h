// Decides what a chunk's statistics prove. docs/parquet.md lists the rules.
#pragma once

#include "parquet/footer.h"
#include "table/columnar.h"

// Text bounds borrow from the footer.
ChunkStats statistics_of_chunk(const Footer *footer, const RowGroup *group,
                               const ParquetColumn *column);
