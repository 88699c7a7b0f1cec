// A spool takes rows of one side of a join to disk, partitioned by their first word, and a reader
// brings some of them back a batch at a time.
// Ownership: the arena that each was made in. Threads: one task at a time; any may read what has
// been flushed.
#pragma once

#include "base/region.h"
#include "exec/operator.h"
#include "exec/rows/convert.h"
#include "exec/rows/spilled.h"

// A spooled row begins with a hash, whose high bits are its partition.
enum { SPOOL_HASH_WORDS = 1 };

typedef struct Spool Spool;

// The most bits by which one of the operator's tasks can partition, and still write long extents.
unsigned spool_most_bits(const Operator *shared);

// Borrows `form`. `bits` is at least 1.
MUST_USE bool spool_new(Operator *shared, const RowForm *form, unsigned bits, Arena *arena,
                        Spool **out, Error *err);

// Copies adjacent rows with their text. It overwrites their strings.
MUST_USE bool spool_add(Spool *spool, uint64_t *rows, size_t count, Error *err);

// Drops most of the rows that equal an earlier one of them, and returns how many are left.
size_t spool_drop_repeats(const RowForm *form, uint64_t *rows, size_t count);

// Writes all that has been added, and frees the buffers. More may be added afterwards.
MUST_USE bool spool_flush(Spool *spool, Error *err);

// Appends a partition of a flushed spool to `out`. A NULL spool has no rows.
MUST_USE bool spool_list(const Spool *spool, size_t partition, Arena *arena, SpilledRows *out,
                         Error *err);

// Adjacent rows among some that are on disk.
typedef struct SpoolRange {
    const SpillExtent *extent; // The one that holds the first row.
    uint64_t skipped_rows;     // Of that extent.
    uint64_t row_count;
} SpoolRange;

static inline SpoolRange spool_range(const SpilledRows *rows) {
    return (SpoolRange){.extent = rows->extents.items, .row_count = rows->row_count};
}

// Takes up to `count` rows off the front of `range`.
SpoolRange spool_range_take(SpoolRange *range, uint64_t count);

typedef struct SpoolReader {
    const RowForm *form;
    SpoolRange unread;
    const SpillExtent *loaded;
    Region buffer;
} SpoolReader;

// `reader` must stay where it is.
MUST_USE bool spool_reader_init(SpoolReader *reader, const RowForm *form, Arena *arena, Error *err);
void spool_reader_start(SpoolReader *reader, SpoolRange rows);

// Gives from one to `most` of the unread rows. They are borrowed until the next call.
MUST_USE bool spool_read(SpoolReader *reader, uint64_t most, RowSpan *out, Error *err);

// The rows without their hashes.
static inline RowSpan spooled_values(RowSpan rows) {
    rows.first += SPOOL_HASH_WORDS;
    return rows;
}
