// Rows held in memory, in the column cache's segments and scanned by the columnar scan. They never
// change: a writer makes new rows, which share the parts that it keeps. When memory is short, a
// writer may put parts in a spill file, from which scans stream them.
// Ownership: whoever holds `shared`. Threads: any for scans; one at a time for the rest.
#pragma once

#include "table/columnar/segment.h"
#include "table/row_marks.h"
#include "table/shared.h"
#include "table/spilled_batch.h"

// Up to SEGMENT_ROWS rows, with one segment for each column.
typedef struct MemoryPart {
    SharedArena *shared;
    uint32_t row_count;
    const Segment *segments;
    // NULL, or for each column: NULL, or its rows on disk, cut every BATCH_MAX_ROWS. The segment of
    // such a column has only its statistics.
    const SpilledBatch *const *spilled;
} MemoryPart;

typedef struct MemoryRows {
    SharedArena *shared;
    const TableColumn *columns;
    uint32_t column_count;
    ARRAY(MemoryPart) parts;
    struct PartFile *file; // Where later versions add their spilled parts too. May be NULL.
} MemoryRows;

// ---- memory.c

// The rows must outlive `arena`.
MUST_USE bool memory_table(const MemoryRows *rows, const char *label, Arena *arena,
                           const Table **out, Error *err);

// The same with two hidden columns after the others: each row's part, an integer, and its place in
// that, a bigint.
MUST_USE bool memory_addressed_table(const MemoryRows *rows, const char *label, Arena *arena,
                                     const Table **out, Error *err);

// Up to a batch of one part's rows, as flat vectors.
MUST_USE bool memory_part_read(const MemoryRows *rows, const MemoryPart *part, uint32_t first,
                               uint32_t count, Arena *arena, Batch *out, Error *err);

// The same for a part with that many columns, in whatever encodings and types it holds them.
MUST_USE bool memory_part_read_as_held(const MemoryPart *part, uint32_t column_count,
                                       uint32_t first, uint32_t count, Arena *arena, Batch *out,
                                       Error *err);

// ---- writer.c

typedef struct MemoryWriter MemoryWriter;

// Copies the columns. `arena` owns the writer, and holds its rows.
MUST_USE bool memory_writer_new(const TableColumn *columns, uint32_t count, Arena *arena,
                                MemoryWriter **out, Error *err);

// Lets it spill. `space` must outlive the rows.
void memory_writer_allow_spilling(MemoryWriter *writer, SpillSpace *space);

// Adds earlier rows, whose columns may have other types that cast to the writer's.
MUST_USE bool memory_writer_keep(MemoryWriter *writer, const MemoryRows *earlier, Error *err);

// The same without the marked rows. `dropped` has a file for each part, or is NULL.
MUST_USE bool memory_writer_keep_unmarked(MemoryWriter *writer, const MemoryRows *earlier,
                                          const RowMarks *dropped, Error *err);

// Columns beyond the writer's are left out.
MUST_USE bool memory_writer_add(MemoryWriter *writer, const Batch *batch, Error *err);
MUST_USE bool memory_writer_finish(MemoryWriter *writer, const MemoryRows **out, Error *err);
