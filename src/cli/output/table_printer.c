// A whole result as psql's aligned table. Rows are held back a page at a time to measure the
// columns, so in a result of many pages a column may widen part of the way down.
#include "cli/output/display.h"
#include "cli/output/printer.h"

#define PAGE_BYTES (256 * KIB)

typedef struct Column {
    size_t width; // On the screen.
    bool align_right;
    const char *rest; // What is still to be printed of the current cell, or NULL.
} Column;

typedef struct TablePrinter {
    Printer base;
    Column *columns;
    uint32_t column_count;
    Buffer page; // Escaped cells, row after row, each ended by a NUL. The header comes first.
    bool header_written;
} TablePrinter;

static bool hold_cell(TablePrinter *printer, Column *column, const char *text, size_t length,
                      Error *err) {
    size_t start = printer->page.length;
    display_escape(text, length, WHITESPACE_TABS_EXPANDED, &printer->page);
    buffer_append_char(&printer->page, '\0');
    TRY(buffer_check(&printer->page, err));
    for (const char *line = printer->page.data + start;; line++) {
        size_t bytes = strcspn(line, "\n");
        size_t width = display_width(line, bytes);
        column->width = MAX(column->width, width);
        line += bytes;
        if (!*line) return true;
    }
}

// Prints the next line of the column's cell, and a plus sign if the cell goes on.
static void print_cell_line(Buffer *out, Column *column, bool is_header, bool is_last) {
    const char *line = column->rest ? column->rest : "";
    size_t bytes = strcspn(line, "\n");
    size_t padding = column->width - display_width(line, bytes);
    size_t before = is_header ? padding / 2 : column->align_right ? padding : 0;
    if (is_last && !column->rest && !is_header) before = 0; // No trailing padding.
    column->rest = line[bytes] ? line + bytes + 1 : NULL;

    display_repeat(" ", 1 + before, out);
    buffer_append(out, line, bytes);
    if (is_last && !is_header && !column->rest) return;
    display_repeat(" ", padding - before, out);
    buffer_append_char(out, column->rest ? '+' : ' ');
}

// Prints the row at `*cells`, and moves that on to the next.
static bool print_row(TablePrinter *printer, const char **cells, bool is_header, Error *err) {
    Buffer *out = &printer->base.destination->text;
    for (uint32_t i = 0; i < printer->column_count; i++) {
        printer->columns[i].rest = *cells;
        *cells += strlen(*cells) + 1;
    }
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        for (uint32_t i = 0; i < printer->column_count; i++) {
            if (i > 0) buffer_append_char(out, '|');
            print_cell_line(out, &printer->columns[i], is_header, i + 1 == printer->column_count);
            goes_on |= printer->columns[i].rest != NULL;
        }
        buffer_append_char(out, '\n');
        TRY(destination_flush_if_full(printer->base.destination, err));
    }
    return true;
}

static void print_rule(TablePrinter *printer) {
    Buffer *out = &printer->base.destination->text;
    if (printer->column_count == 0) buffer_append_text(out, "--");
    for (uint32_t i = 0; i < printer->column_count; i++) {
        if (i > 0) buffer_append_char(out, '+');
        display_repeat("-", printer->columns[i].width + 2, out);
    }
    buffer_append_char(out, '\n');
}

static bool print_page(TablePrinter *printer, Error *err) {
    const char *cells = printer->page.data;
    if (!printer->header_written) {
        if (printer->column_count > 0) TRY(print_row(printer, &cells, true, err));
        print_rule(printer);
        printer->header_written = true;
    }
    while (printer->page.length > 0 && cells < printer->page.data + printer->page.length)
        TRY(print_row(printer, &cells, false, err));
    printer->page.length = 0;
    return true;
}

static bool take_rows(Printer *base, const Batch *batch, Error *err) {
    TablePrinter *printer = (TablePrinter *)base;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        for (uint32_t i = 0; i < batch->column_count; i++) {
            Cell cell;
            TRY(printer_cell(base, &batch->columns[i], row, &cell, err));
            TRY(hold_cell(printer, &printer->columns[i], cell.text, cell.length, err));
        }
        if (printer->page.length >= PAGE_BYTES) TRY(print_page(printer, err));
    }
    return true;
}

static bool end(Printer *base, Error *err) {
    TRY(print_page((TablePrinter *)base, err));
    printer_write_count(base);
    return true;
}

bool table_printer_new(Printer base, Printer **out, Error *err) {
    const Statement *statement = base.statement;
    TablePrinter *printer = arena_alloc(statement->arena, sizeof *printer, err);
    TRY(printer);
    *printer = (TablePrinter){.base = printer_with(base, take_rows, end),
                              .column_count = statement->column_count,
                              .page = buffer_new(statement->arena)};
    printer->columns = arena_array(statement->arena, statement->column_count, sizeof(Column), err);
    TRY(printer->columns);
    for (uint32_t i = 0; i < statement->column_count; i++) {
        const Field *field = &statement->columns[i];
        printer->columns[i].align_right = type_is_number(field->type);
        TRY(hold_cell(printer, &printer->columns[i], field->name, strlen(field->name), err));
    }
    *out = &printer->base;
    return true;
}
