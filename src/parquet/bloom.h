// Looks values up in a chunk's Bloom filter. A filter that is damaged, or of a kind that is not
// known here, counts as absent.
#pragma once

#include "io/ahead/read_list.h"
#include "parquet/footer.h"
#include "vector/value.h"

// As ColumnarOps.chunk_lacks, for a flat column.
MUST_USE bool parquet_bloom_lacks(File *file, const RowGroup *group, const ParquetColumn *column,
                                  const Value *values, uint32_t count, Arena *scratch, bool *out,
                                  Error *err);

// What that will read.
MUST_USE bool parquet_bloom_reads(const File *file, const RowGroup *group,
                                  const ParquetColumn *column, const Value *values, uint32_t count,
                                  ReadList *out, Error *err);
