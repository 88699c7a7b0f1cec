// Results as CSV. NULL is an empty field and the empty string a quoted one.
#include "cli/printer.h"
#include "text/csv_rows.h"

// Few enough that the output's buffer stays small even if the rows are long.
enum { ROWS_PER_STEP = 64 };

typedef struct CsvPrinter {
    Printer base;
    bool header_written; // It waits for the first row, so that an early error leaves no output.
    CsvStyle style;
    Arena *scratch;
} CsvPrinter;

static void write_header_once(CsvPrinter *printer) {
    const Statement *statement = printer->base.statement;
    if (!printer->header_written)
        csv_write_header(&printer->style, statement->columns, statement->column_count,
                         &printer->base.output);
    printer->header_written = true;
}

static bool csv_begin(Printer *base, Error *err) {
    CsvPrinter *printer = (CsvPrinter *)base;
    printer->header_written = false;
    printer->style = csv_default_style(base->statement->session.zone);
    printer->scratch = arena_child(base->statement->arena, NULL, err);
    return printer->scratch != NULL;
}

static bool csv_rows(Printer *base, const Batch *batch, Error *err) {
    CsvPrinter *printer = (CsvPrinter *)base;
    write_header_once(printer);
    for (uint32_t row = 0; row < batch->row_count; row += ROWS_PER_STEP) {
        Batch rows;
        arena_reset(printer->scratch);
        TRY(batch_slice(batch, row, MIN(batch->row_count - row, ROWS_PER_STEP), printer->scratch,
                        &rows, err));
        TRY(csv_write_rows(&printer->style, &rows, printer->scratch,
                           (TextRows){.text = &base->output}, err));
        TRY(printer_flush_if_full(base, err));
    }
    return true;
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
