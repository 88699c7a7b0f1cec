#include "text/csv/sample.h"

#include "text/spelling/boolean.h"
#include "vector/uuid.h"

enum { SAMPLE_ROWS = 128 };

static bool is_in_address(char character) {
    return character != '\0' && !strchr(" \t\r\n,;|\"\x01", character);
}

static bool is_address(TextCursor text) {
    TextCursor word = cursor_take(&text, is_in_address);
    TRY(cursor_done(&text));
    size_t length = cursor_left(&word);
    const char *sign = memchr(word.at, '@', length);
    if (sign && sign > word.at && memchr(sign, '.', (size_t)(word.end - sign))) return true;
    if (memmem(word.at, length, "://", 3)) return true;
    return length == UUID_TEXT_BYTES && word.at[8] == '-' && word.at[13] == '-' &&
           word.at[18] == '-' && word.at[23] == '-';
}

static SampleKind kind_of(TextCursor text, const CsvSpelling *spelling) {
    static const char *const gaps[] = {"na", "n/a", "#n/a", "null", "none", "\\n", "-", "?"};
    if (cursor_done(&text)) return SAMPLE_EMPTY;
    Moment moment;
    if (moment_read(text, spelling->times, &moment)) return SAMPLE_MOMENT;
    SpeltNumber number;
    if (spelt_number_read(text, '.', spelling->thousands, &number) ||
        spelt_number_read(text, ',', spelling->thousands, &number))
        return number.whole_digits + number.scale > 0 ? SAMPLE_NUMBER : SAMPLE_VAGUE;
    SpeltBoolean boolean;
    if (spelt_boolean_read(text, &boolean))
        return boolean.is_certain ? SAMPLE_BOOLEAN : SAMPLE_VAGUE;
    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (cursor_is_word(text, gaps[i])) return SAMPLE_VAGUE;
    return is_address(text) ? SAMPLE_ADDRESS : SAMPLE_TEXT;
}

static bool read_cells(CsvSample *sample, const CsvSpelling *spelling, SampleRow *row, Arena *arena,
                       Error *err) {
    const CsvDialect *dialect = &sample->dialect;
    uint32_t *ends = arena_array(arena, row->count, sizeof *ends, err);
    TRY(ends && (row->cells = arena_array(arena, row->count, sizeof *row->cells, err)));
    csv_row_split(dialect, row->text, row->text.at, ends, row->count);
    const char *start = row->text.at;
    for (uint32_t i = 0; i < row->count; i++) {
        SampleCell *cell = &row->cells[i];
        cell->text = (TextCursor){start, row->text.at + ends[i]};
        start = cell->text.end + strlen(dialect->delimiter);
        cell->is_quoted = csv_cell_unwrap(dialect, &cell->text);
        cell->kind = kind_of(cell->text, spelling);
        sample->quoted_cells += cell->is_quoted;
        if (cell->kind == SAMPLE_EMPTY) continue;
        row->filled++;
        row->reach = i + 1;
    }
    return true;
}

static bool is_in_rule(char character) {
    return character != '\0' && strchr("-+:,;| \t\r\n", character);
}

// The line below the header in the output of psql and sqlcmd, and in Markdown.
static bool is_rule(TextCursor line) {
    bool has_dashes = memmem(line.at, cursor_left(&line), "---", 3);
    cursor_take(&line, is_in_rule);
    return has_dashes && cursor_done(&line);
}

// Wide rows weigh more, so that many short lines above a table of few rows do not prevail.
static uint32_t prevailing_width(const CsvSample *sample) {
    enum { MAX_WEIGHT = 8 };
    uint32_t width = 1, best = 0;
    for (uint32_t i = 0; i < sample->rows.count; i++) {
        uint32_t count = sample->rows.items[i].count, weight = 0;
        for (uint32_t j = i; j < sample->rows.count; j++)
            if (sample->rows.items[j].count == count) weight += MIN(count - 1, MAX_WEIGHT);
        if (weight <= best) continue;
        best = weight;
        width = count;
    }
    return width;
}

bool csv_sample_take(const CsvDialect *dialect, const CsvSpelling *spelling, TextCursor text,
                     bool is_whole, Arena *arena, CsvSample *out, Error *err) {
    *out = (CsvSample){.dialect = *dialect};
    bool follows_gap = false;
    while (!cursor_done(&text) && out->rows.count < SAMPLE_ROWS) {
        CsvRow split = csv_row_split(dialect, text, NULL, NULL, 0);
        if (split.state == CSV_ROW_CUT && !is_whole) break;
        SampleRow row = {.text = {text.at, split.state == CSV_ROW_CUT ? text.end : split.next},
                         .count = MIN(split.cell_count, CSV_MAX_COLUMNS + 1),
                         .follows_gap = follows_gap,
                         .has_stray_quote = split.has_stray_quote,
                         .is_broken = split.state != CSV_ROW_WHOLE};
        text.at = row.text.end;
        if (split.is_comment) continue;
        if (out->rows.count == 1 && is_rule(row.text)) {
            out->rule_end = row.text.end;
            continue;
        }
        bool is_blank = csv_is_line_end(*row.text.at);
        if (!is_blank) TRY(read_cells(out, spelling, &row, arena, err));
        follows_gap = row.filled == 0 && !row.is_broken;
        if (!follows_gap) TRY(ARRAY_PUSH(arena, &out->rows, row, err));
    }
    out->width = prevailing_width(out);
    return true;
}

TableStart csv_find_start(const CsvSample *sample, const CsvOptions *options) {
    if (options->header == HEADER_ABSENT) return (TableStart){0};
    Sample rows = {sample->rows.items, sample->rows.count, sample->width};
    TableStart start = header_find(&rows, options->skipped_lines < 0);
    start.has_header |= options->header == HEADER_PRESENT;
    return start;
}
