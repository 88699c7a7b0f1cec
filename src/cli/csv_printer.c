// Results as CSV. NULL is an empty field and the empty string a quoted one.
#include "cli/printer.h"
#include "vector/text_format.h"

typedef struct CsvPrinter {
    Printer base;
    bool header_written; // It waits for the first row, so that an early error leaves no output.
    size_t *widths;      // Of each column's values.
} CsvPrinter;

// Quotes the field that runs from `start` to the end of `out`, if it needs that.
static void quote_field(Buffer *out, size_t start, bool is_only_column) {
    if (out->failed) return;
    size_t length = out->length - start;
    size_t quotes = 0;
    bool has_separator = false;
    for (size_t i = start; i < out->length; i++) {
        char character = out->data[i];
        quotes += character == '"';
        has_separator |= character == ',' || character == '\n' || character == '\r';
    }
    // A line of just \. would end the data for COPY FROM.
    bool is_end_mark = is_only_column && length == 2 && memcmp(out->data + start, "\\.", 2) == 0;
    if (length > 0 && quotes == 0 && !has_separator && !is_end_mark) return;

    if (!buffer_room(out, quotes + 2)) return;
    size_t from = out->length;
    out->length += quotes + 2;
    size_t to = out->length;
    out->data[--to] = '"';
    while (from > start) {
        char character = out->data[--from];
        out->data[--to] = character;
        if (character == '"') out->data[--to] = '"';
    }
    out->data[start] = '"';
}

static void write_header_once(CsvPrinter *printer) {
    if (printer->header_written) return;
    printer->header_written = true;
    const Statement *statement = printer->base.statement;
    Buffer *out = &printer->base.output;
    for (uint32_t i = 0; i < statement->column_count; i++) {
        if (i > 0) buffer_append_char(out, ',');
        size_t start = out->length;
        buffer_append_text(out, statement->columns[i].name);
        quote_field(out, start, statement->column_count == 1);
    }
    buffer_append_char(out, '\n');
}

static bool csv_begin(Printer *base, Error *err) {
    CsvPrinter *printer = (CsvPrinter *)base;
    const Statement *statement = base->statement;
    printer->header_written = false;
    printer->widths = arena_array(statement->arena, statement->column_count, sizeof(size_t), err);
    TRY(printer->widths);
    for (uint32_t i = 0; i < statement->column_count; i++)
        printer->widths[i] = type_width(statement->columns[i].type);
    return true;
}

static bool csv_rows(Printer *base, const Batch *batch, Error *err) {
    CsvPrinter *printer = (CsvPrinter *)base;
    Buffer *out = &base->output;
    write_header_once(printer);
    for (uint32_t row = 0; row < batch->row_count; row++) {
        for (uint32_t i = 0; i < batch->column_count; i++) {
            if (i > 0) buffer_append_char(out, ',');
            const Vector *column = &batch->columns[i];
            const void *cell = result_cell(column, printer->widths[i], row);
            if (!cell) continue;
            size_t start = out->length;
            text_format(column->type, cell, base->statement->session.zone, out);
            if (!type_is_number(column->type)) quote_field(out, start, batch->column_count == 1);
        }
        buffer_append_char(out, '\n');
        TRY(printer_flush_if_full(base, err));
    }
    return buffer_check(out, err);
}

static bool csv_end(Printer *base, Error *err) {
    if (base->statement->returns_rows) write_header_once((CsvPrinter *)base);
    return printer_flush(base, err);
}

bool csv_printer_create(Arena *arena, Printer **out, Error *err) {
    CsvPrinter *printer = arena_alloc(arena, sizeof *printer, err);
    TRY(printer);
    printer->base = (Printer){csv_begin, csv_rows, csv_end, .output = buffer_new(arena)};
    *out = &printer->base;
    return true;
}
