// Says beforehand which bytes of a remote file the readers of a chunk will ask for.
#pragma once

#include "io/ahead/read_list.h"
#include "parquet/footer.h"
#include "table/columnar/columnar.h"

// As ColumnarOps.chunk_reads. It leaves out what is damaged, for the reader to find.
MUST_USE bool parquet_chunk_reads(File *file, const Footer *footer, const RowGroup *group,
                                  const ParquetColumn *column, const ChunkNeed *need, ReadList *out,
                                  Error *err);
