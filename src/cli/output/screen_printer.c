// A table for a person at a terminal. It fits the width, and of a long result it keeps only the
// first and the last rows, which it shows when the result has ended.
#include <inttypes.h>

#include "cli/interrupt.h"
#include "cli/output/display.h"
#include "cli/output/printer.h"
#include "cli/output/screen_layout.h"
#include "cli/output/terminal.h"

// A held cell is one of these marks, escaped text and a NUL. A row is its cells, one after another.
enum { MARK_VALUE = 'v', MARK_NULL = 'n', MARK_NAME = 'h' };

// No more of a value is looked at than this for each column of the screen.
enum { BYTES_PER_SCREEN_COLUMN = 16 };

typedef struct ScreenPrinter {
    Printer base;
    ScreenColumn *columns;
    size_t screen_width;
    Styles styles;
    uint64_t seen, head_limit, tail_limit;
    Buffer head;      // The names, and then the first rows.
    Buffer *tail;     // A ring of rows.
    Printer *records; // Takes over if the first rows are too wide, under EXPANSION_AUTO.
} ScreenPrinter;

// ---- Holding rows

static void hold_cell(const ScreenPrinter *printer, char mark, const char *text, size_t length,
                      Buffer *out) {
    size_t most = printer->screen_width * BYTES_PER_SCREEN_COLUMN;
    buffer_append_char(out, mark);
    display_escape(text, MIN(length, most), WHITESPACE_SPELT_OUT, out);
    if (length > most) buffer_append_text(out, "…");
    buffer_append_char(out, '\0');
}

static bool hold_row(ScreenPrinter *printer, const Batch *batch, uint32_t row, Buffer *out,
                     Error *err) {
    for (uint32_t i = 0; i < batch->column_count; i++) {
        Cell cell;
        TRY(printer_cell(&printer->base, &batch->columns[i], row, &cell, err));
        hold_cell(printer, cell.is_null ? MARK_NULL : MARK_VALUE, cell.text, cell.length, out);
    }
    return buffer_check(out, err);
}

static void measure(ScreenPrinter *printer) {
    const char *cell = printer->head.data, *end = cell + printer->head.length;
    for (size_t i = 0; cell < end; i++, cell += strlen(cell) + 1) {
        ScreenColumn *column = &printer->columns[i % printer->base.statement->column_count];
        size_t *widest = *cell == MARK_NAME ? &column->name_width : &column->value_width;
        size_t width = display_width(cell + 1, strlen(cell + 1));
        *widest = MAX(*widest, width);
    }
}

static Buffer *tail_slot(const ScreenPrinter *printer, uint64_t row) {
    return &printer->tail[row % printer->tail_limit];
}

static bool take_rows(Printer *base, const Batch *batch, Error *err) {
    ScreenPrinter *printer = (ScreenPrinter *)base;
    if (printer->records) return printer->records->rows(printer->records, batch, err);
    uint32_t row = 0;
    for (; row < batch->row_count && printer->seen + row < printer->head_limit; row++)
        TRY(hold_row(printer, batch, row, &printer->head, err));
    if (base->options.expansion == EXPANSION_AUTO && printer->seen == 0 && row > 0) {
        measure(printer);
        if (screen_whole_width(printer->columns, batch->column_count) > printer->screen_width)
            return record_printer_new(*base, &printer->records, err) && take_rows(base, batch, err);
    }
    row = batch->row_count - (uint32_t)MIN(batch->row_count - row, printer->tail_limit);
    for (; row < batch->row_count; row++) {
        Buffer *slot = tail_slot(printer, printer->seen + row);
        slot->length = 0;
        TRY(hold_row(printer, batch, row, slot, err));
    }
    printer->seen += batch->row_count;
    return true;
}

// Appends the tail to the head, and returns how many rows that then has.
static uint64_t join_tail(ScreenPrinter *printer) {
    uint64_t head_rows = MIN(printer->seen, printer->head_limit);
    uint64_t tail_rows = MIN(printer->seen - head_rows, printer->tail_limit);
    for (uint64_t row = printer->seen - tail_rows; row < printer->seen; row++)
        buffer_append(&printer->head, tail_slot(printer, row)->data,
                      tail_slot(printer, row)->length);
    return head_rows + tail_rows;
}

// ---- Drawing

static void draw_styled(const ScreenPrinter *printer, const char *style, const char *text) {
    buffer_format(&printer->base.destination->text, "%s%s%s", style, text, printer->styles.plain);
}

// Whether the column is the first of those that are left out, and so stands for them all.
static bool is_gap(const ScreenPrinter *printer, uint32_t i) {
    return printer->columns[i].width == 0 && printer->columns[i - 1].width > 0;
}

static void draw_rule(const ScreenPrinter *printer, const char *left, const char *middle,
                      const char *right) {
    Buffer *out = &printer->base.destination->text;
    buffer_append_text(out, printer->styles.faint);
    for (uint32_t i = 0; i < printer->base.statement->column_count; i++) {
        size_t width = is_gap(printer, i) ? 1 : printer->columns[i].width;
        if (width == 0) continue;
        buffer_append_text(out, i == 0 ? left : middle);
        display_repeat("─", width + 2, out);
    }
    buffer_format(out, "%s%s\n", right, printer->styles.plain);
}

static void draw_cell(const ScreenPrinter *printer, const char *cell, size_t width,
                      bool align_right) {
    Buffer *out = &printer->base.destination->text;
    const Styles *styles = &printer->styles;
    const char *text = cell + 1;
    size_t length = strlen(text);
    bool is_cut = display_width(text, length) > width;
    if (is_cut) length = display_fit(text, length, width - 1);
    size_t padding = width - display_width(text, length) - is_cut;

    draw_styled(printer, styles->faint, "│");
    display_repeat(" ", 1 + (align_right ? padding : 0), out);
    if (*cell != MARK_VALUE)
        buffer_append_text(out, *cell == MARK_NAME ? styles->bold : styles->faint);
    buffer_append(out, text, length);
    if (is_cut) buffer_append_text(out, "…");
    if (*cell != MARK_VALUE) buffer_append_text(out, styles->plain);
    display_repeat(" ", 1 + (align_right ? 0 : padding), out);
}

// Draws the row at `*cells` and moves that on. Without cells, it stands for the rows left out.
static void draw_row(const ScreenPrinter *printer, const char **cells) {
    const Statement *statement = printer->base.statement;
    for (uint32_t i = 0; i < statement->column_count; i++) {
        size_t width = printer->columns[i].width;
        if (is_gap(printer, i)) draw_cell(printer, "n…", 1, false);
        if (width > 0)
            draw_cell(printer, cells ? *cells : "n⋮", width,
                      type_is_number(statement->columns[i].type));
        if (cells) *cells += strlen(*cells) + 1;
    }
    draw_styled(printer, printer->styles.faint, "│");
    buffer_append_char(&printer->base.destination->text, '\n');
}

static void draw_counts(const ScreenPrinter *printer, uint64_t shown_rows, uint32_t shown_columns) {
    Buffer *out = &printer->base.destination->text;
    uint32_t column_count = printer->base.statement->column_count;
    buffer_format(out, "(%" PRIu64 " row%s", printer->seen, printer->seen == 1 ? "" : "s");
    if (shown_rows < printer->seen) buffer_format(out, ", %" PRIu64 " shown", shown_rows);
    if (shown_columns < column_count)
        buffer_format(out, "; %u columns, %u shown", column_count, shown_columns);
    buffer_append_text(out, ")\n");
}

static bool end(Printer *base, Error *err) {
    ScreenPrinter *printer = (ScreenPrinter *)base;
    if (printer->records) return printer->records->end(printer->records, err);
    uint64_t shown_rows = join_tail(printer);
    TRY(buffer_check(&printer->head, err));
    measure(printer);
    uint32_t shown_columns = screen_layout(printer->columns, base->statement->column_count,
                                           terminal_width(base->destination->descriptor));
    const char *cells = printer->head.data;
    draw_rule(printer, "┌", "┬", "┐");
    draw_row(printer, &cells);
    if (shown_rows > 0) draw_rule(printer, "├", "┼", "┤");
    // The statement is over and may have committed, so Ctrl-C only cuts the drawing short.
    for (uint64_t row = 1; row <= shown_rows && !interrupt_is_pending(); row++) {
        draw_row(printer, &cells);
        if (row == printer->head_limit && shown_rows < printer->seen) draw_row(printer, NULL);
        TRY(destination_flush_styled(base->destination, err));
    }
    draw_rule(printer, "└", "┴", "┘");
    draw_counts(printer, shown_rows, shown_columns);
    return destination_flush_styled(base->destination, err);
}

bool screen_printer_new(Printer base, Printer **out, Error *err) {
    const Statement *statement = base.statement;
    Arena *arena = statement->arena;
    uint32_t max_rows = base.options.max_rows;
    ScreenPrinter *printer = arena_alloc(arena, sizeof *printer, err);
    TRY(printer);
    *printer = (ScreenPrinter){.base = printer_with(base, take_rows, end),
                               .screen_width = terminal_width(base.destination->descriptor),
                               .styles = terminal_styles(base.destination->descriptor),
                               .head_limit = max_rows ? max_rows - max_rows / 2 : UINT64_MAX,
                               .tail_limit = max_rows / 2,
                               .head = buffer_new(arena)};
    TRY(printer->tail = arena_array(arena, printer->tail_limit, sizeof(Buffer), err));
    for (uint64_t i = 0; i < printer->tail_limit; i++)
        printer->tail[i] = buffer_new(arena);
    TRY(printer->columns = arena_array(arena, statement->column_count, sizeof(ScreenColumn), err));
    for (uint32_t i = 0; i < statement->column_count; i++) {
        const Field *field = &statement->columns[i];
        printer->columns[i].keeps_values = type_storage(field->type) != STORAGE_STRING;
        hold_cell(printer, MARK_NAME, field->name, strlen(field->name), &printer->head);
    }
    *out = &printer->base;
    return true;
}
