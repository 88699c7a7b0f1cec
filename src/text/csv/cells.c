// Reads the cells of a splitter's batch, a column at a time.
#include "text/csv/splitter_state.h"

static bool is_null(const CsvNulls *nulls, TextCursor cell, bool is_quoted) {
    size_t length = cursor_left(&cell);
    if (is_quoted && !(length == 0 ? nulls->quoted_empty : nulls->quoted_others)) return false;
    for (uint32_t i = 0; i < nulls->count; i++) {
        const char *text = nulls->texts[i];
        if (length == 0
                ? !*text
                : *text == *cell.at && strlen(text) == length && memcmp(text, cell.at, length) == 0)
            return true;
    }
    return false;
}

static inline ALWAYS_INLINE TextCursor raw_cell(const char *text, const uint32_t *marks,
                                                uint32_t gap) {
    return (TextCursor){text + (marks[0] + gap), text + marks[1]};
}

static uint32_t gap_before(const CsvSplitter *splitter, uint32_t column) {
    return column == 0 ? 1 : splitter->delimiter_bytes;
}

void csv_splitter_raw_cells(const CsvSplitter *splitter, uint32_t column, TextCursor *out) {
    const char *text = splitter->text;
    const uint32_t *offsets = splitter->marks.offsets + column, *firsts = splitter->firsts;
    const uint32_t gap = gap_before(splitter, column);
    for (size_t row = 0, count = splitter->row_count; row < count; row++)
        out[row] = raw_cell(text, offsets + firsts[row], gap);
}

void csv_splitter_cells(CsvSplitter *splitter, uint32_t column, TextCursor *out) {
    const CsvDialect dialect = splitter->shape->dialect;
    const char *text = splitter->text;
    const uint32_t *offsets = splitter->marks.offsets + column, *firsts = splitter->firsts;
    const uint32_t gap = gap_before(splitter, column);
    const uint64_t null_lengths = splitter->null_lengths;
    const bool has_escapes = splitter->has_escapes || splitter->marks.has_doubled_quotes;
    for (size_t row = 0, count = splitter->row_count; row < count; row++) {
        TextCursor cell = raw_cell(text, offsets + firsts[row], gap);
        bool is_quoted = false;
        if (UNLIKELY(!cursor_done(&cell) && (splitter->wraps[(uint8_t)*cell.at] ||
                                             splitter->wraps[(uint8_t)cell.end[-1]]))) {
            char *room = splitter->spare + (cell.at - text);
            is_quoted = csv_cell_unwrap(&dialect, &cell);
            if (is_quoted && has_escapes) cell = csv_cell_unescape(&dialect, cell, room);
        }
        if (UNLIKELY(null_lengths >> cursor_left(&cell) % 64 & 1) &&
            is_null(&splitter->shape->nulls, cell, is_quoted)) {
            cell = (TextCursor){0};
        }
        out[row] = cell;
    }
}

static uint32_t row_start(const CsvSplitter *splitter, uint32_t row) {
    return splitter->marks.offsets[splitter->firsts[row]] + 1;
}

uint64_t csv_splitter_row_offset(const CsvSplitter *splitter, uint32_t row) {
    return splitter->base + row_start(splitter, row);
}

TextCursor csv_splitter_text(const CsvSplitter *splitter) {
    return (TextCursor){splitter->text + MIN(splitter->batch_start, splitter->length),
                        splitter->text + MIN(splitter->position, splitter->length)};
}

TextCursor csv_splitter_row_text(const CsvSplitter *splitter, uint32_t row) {
    return (TextCursor){splitter->text + row_start(splitter, row), csv_splitter_text(splitter).end};
}
