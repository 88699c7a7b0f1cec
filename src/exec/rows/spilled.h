// Rows on disk. They are written in extents, each of which holds some adjacent rows and then their
// long text, and so can be read back by itself.
// Ownership: a writer's arena holds its buffers and the lists of extents. Threads: a writer is one
// task's; any may read the rows once they are flushed.
#pragma once

#include "base/array.h"
#include "io/spill.h"
#include "kernel/key.h"

// What must be known of a row to move it: its length, and which of its words begin a String.
typedef struct RowForm {
    size_t words;
    ARRAY(uint32_t) strings;
} RowForm;

// Adds the strings of a part of the row that has `shape` and starts at word `offset`.
MUST_USE bool row_form_add_strings(RowForm *form, size_t offset, KeyShape shape, Arena *arena,
                                   Error *err);

typedef struct SpillExtent {
    const SpillFile *file;
    uint64_t offset, bytes, row_count;
} SpillExtent;

// In the order written. A zeroed one is empty.
typedef struct SpilledRows {
    ARRAY(SpillExtent) extents;
    uint64_t row_count, bytes;
} SpilledRows;

// These extend the list, in `arena`. The rows stay where they are.
MUST_USE bool spilled_rows_add(SpilledRows *rows, SpillExtent extent, Arena *arena, Error *err);
MUST_USE bool spilled_rows_append(SpilledRows *rows, const SpilledRows *more, Arena *arena,
                                  Error *err);

typedef struct RowWriter RowWriter;

// Borrows `form`. The writer is the only one of `file`.
MUST_USE bool row_writer_new(const RowForm *form, SpillFile *file, Arena *arena, RowWriter **out,
                             Error *err);

// Copies adjacent rows, with their text, to the end of `target`, which must stay where it is until
// the flush. Successive calls for one target share extents.
MUST_USE bool row_writer_add(RowWriter *writer, const uint64_t *rows, size_t count,
                             SpilledRows *target, Error *err);

// Makes every target complete and readable, and frees the buffers. More may be added afterwards.
MUST_USE bool row_writer_flush(RowWriter *writer, Error *err);

// Fills `extent->bytes` of `rows`: first the rows, and then the text to which they point.
MUST_USE bool spill_extent_read(const SpillExtent *extent, const RowForm *form, uint64_t *rows,
                                Error *err);
