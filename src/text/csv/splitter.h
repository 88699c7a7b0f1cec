// Splits a stream of CSV text in a known dialect into batches of rows, and those into cells. Its
// memory is a buffer that grows only for a row that does not fit.
// Ownership: the arena given to csv_splitter_create. Threads: one at a time.
#pragma once

#include "base/arena.h"
#include "text/csv/row.h"

typedef struct CsvSplitter CsvSplitter;

// The texts that stand for NULL.
typedef struct CsvNulls {
    const char *const *texts;
    uint32_t count;
    bool quoted_empty, quoted_others; // Whether they do so within quotes too.
} CsvNulls;

typedef struct CsvShape {
    CsvDialect dialect;
    CsvNulls nulls;
    uint32_t column_count; // At least 1. A row may have more cells if those are empty.
    uint32_t least_cells;  // The cells that a row lacks beyond this many are NULL.
    bool keeps_empty_rows; // A blank line is a row only if there is one column.
    bool skips_bad_rows;
    size_t max_row_bytes; // At most CSV_MAX_ROW_BYTES.
} CsvShape;

#define CSV_MAX_ROW_BYTES (256 * MIB)

typedef struct CsvSource {
    // Gives fewer than `bytes` only at the end. Each call goes on where the last one ended, unless
    // the splitter has been moved.
    bool (*read)(void *context, uint64_t offset, size_t bytes, char *out, size_t *length,
                 Error *err);
    void *context;
    size_t piece_bytes; // How much to read at once.
} CsvSource;

// What the rows since the splitter was last moved had.
typedef struct CsvQuirks {
    bool has_stray_quote, hints_backslashes;
} CsvQuirks;

// It starts at offset 0, and borrows `shape`.
MUST_USE CsvSplitter *csv_splitter_create(const CsvShape *shape, CsvSource source, Arena *arena,
                                          Error *err);

// Goes to the row that starts at `offset`, to give the rows that start before `stop`.
void csv_splitter_move(CsvSplitter *splitter, uint64_t offset, uint64_t stop);

// The same from the first row at or after `offset`, which is above 0. A line may start within
// quotes, so this is a guess, and the splitter then refuses a row that is longer than its buffer.
MUST_USE bool csv_splitter_guess(CsvSplitter *splitter, uint64_t offset, uint64_t stop, Error *err);

// Finds up to `max_rows` rows, at most BATCH_MAX_ROWS. None means the end. A malformed row fails
// with 22P04, and csv_splitter_offset is then its start.
MUST_USE bool csv_splitter_next(CsvSplitter *splitter, uint32_t max_rows, uint32_t *row_count,
                                Error *err);

// Where the next row starts, and whether the text ends there.
uint64_t csv_splitter_offset(const CsvSplitter *splitter);
bool csv_splitter_is_at_end(const CsvSplitter *splitter);
CsvQuirks csv_splitter_quirks(const CsvSplitter *splitter);

// ---- The batch, which is valid until the next call above

// Writes the text of a column's cell in each row. A NULL is a zeroed cursor. Any other may be read
// for BUFFER_SLACK_BYTES beyond its end.
void csv_splitter_cells(CsvSplitter *splitter, uint32_t column, TextCursor *out);

// The same, but as they stand in the text, and so sooner.
void csv_splitter_raw_cells(const CsvSplitter *splitter, uint32_t column, TextCursor *out);

uint64_t csv_splitter_row_offset(const CsvSplitter *splitter, uint32_t row);

// All that the last call passed, skipped rows too. It ends at csv_splitter_offset.
TextCursor csv_splitter_text(const CsvSplitter *splitter);

// From the start of a row to the end of that text.
TextCursor csv_splitter_row_text(const CsvSplitter *splitter, uint32_t row);
