// Reads a chunk's page index: the offset index, which says where each data page and its rows lie,
// and the column index, which has their statistics. The data can be read without them, so one that
// is damaged counts as absent.
#pragma once

#include "parquet/footer.h"
#include "table/columnar/columnar.h"

typedef struct PageLocation {
    uint64_t offset;
    uint64_t first_row, end_row;
} PageLocation;

// They rise, lie within the file and cover the row group, or there are none.
typedef struct PageLocations {
    PageLocation *items;
    uint32_t count;
} PageLocations;

// Gives none rather than make a request of its own: walking the pages is then quicker.
MUST_USE bool page_index_locations(File *file, const RowGroup *group, const ParquetColumn *column,
                                   Arena *arena, PageLocations *out, Error *err);

// As ColumnarOps.chunk_zones, for a flat column.
MUST_USE bool page_index_zones(File *file, const Footer *footer, const RowGroup *group,
                               const ParquetColumn *column, Arena *arena, Zones *out, Error *err);
