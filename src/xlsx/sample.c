#include "xlsx/sample.h"

static SampleKind kind_of(const Cell *cell) {
    // An error stands for a formula's value, and is no name.
    if (cell->kind & (CELL_INTEGER | CELL_LONG_INTEGER | CELL_NUMBER | CELL_ERROR))
        return SAMPLE_NUMBER;
    if (cell->kind == CELL_BOOLEAN) return SAMPLE_BOOLEAN;
    return cell->kind == CELL_TEXT ? SAMPLE_TEXT : SAMPLE_MOMENT;
}

static bool sample_cell(const Cell *cell, Arena *arena, SampleCell *out, Error *err) {
    *out = (SampleCell){.kind = kind_of(cell), .text = cursor_over("?")};
    if (cell->kind == CELL_TEXT) out->text = cell->text;
    if (cell->kind != CELL_INTEGER) return true;
    const char *digits = arena_format(arena, err, "%lld", (long long)cell->integer);
    TRY(digits);
    out->text = cursor_over(digits);
    return true;
}

bool sheet_sample(const SheetRow *rows, uint32_t count, Arena *arena, Sample *out, Error *err) {
    uint32_t first = SHEET_MAX_COLUMNS, last = 0;
    for (const SheetRow *row = rows; row < rows + count; row++) {
        first = MIN(first, row->cells[0].column);
        last = MAX(last, row->cells[row->count - 1].column);
    }
    SampleRow *samples = arena_array(arena, count, sizeof *samples, err);
    TRY(samples);
    *out = (Sample){samples, count, last - first + 1};

    for (uint32_t i = 0; i < count; i++) {
        const SheetRow *row = &rows[i];
        SampleCell *cells = arena_array(arena, out->width, sizeof *cells, err);
        TRY(cells);
        for (const Cell *cell = row->cells; cell < row->cells + row->count; cell++)
            TRY(sample_cell(cell, arena, &cells[cell->column - first], err));
        samples[i] = (SampleRow){.text = cells[row->cells[0].column - first].text,
                                 .cells = cells,
                                 .count = out->width,
                                 .filled = row->count,
                                 .reach = row->cells[row->count - 1].column - first + 1,
                                 .follows_gap = i > 0 && row->number > row[-1].number + 1};
    }
    return true;
}
