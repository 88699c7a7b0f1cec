// The expanded form of a table: a line for each value, with nothing left out. On a terminal, long
// values wrap beside their names.
#include <inttypes.h>

#include "cli/output/display.h"
#include "cli/output/printer.h"
#include "cli/output/terminal.h"

enum { RULE_COLUMNS = 12, NARROWEST_VALUE_COLUMNS = 10, DIVIDER_COLUMNS = 3 };

typedef struct RecordPrinter {
    Printer base;
    const char **names; // Escaped.
    size_t name_width, value_width;
    uint64_t count;
    Buffer escaped;
} RecordPrinter;

static bool write_value(RecordPrinter *printer, const char *name, Cell cell, Error *err) {
    Buffer *out = &printer->base.destination->text;
    printer->escaped.length = 0;
    display_escape(cell.text, cell.length, WHITESPACE_TABS_EXPANDED, &printer->escaped);
    const char *line = buffer_text(&printer->escaped, err);
    TRY(line);
    for (const char *line_end = strchrnul(line, '\n');; name = "") {
        size_t bytes = display_fit(line, (size_t)(line_end - line), printer->value_width);
        buffer_append_text(out, name);
        display_repeat(" ", printer->name_width - display_width(name, strlen(name)), out);
        buffer_append_text(out, " | ");
        buffer_append(out, line, bytes);
        buffer_append_char(out, '\n');
        TRY(destination_flush_if_full(printer->base.destination, err));
        line += bytes;
        if (!*line) return true;
        if (line == line_end) line_end = strchrnul(++line, '\n');
    }
}

static bool take_rows(Printer *base, const Batch *batch, Error *err) {
    RecordPrinter *printer = (RecordPrinter *)base;
    Buffer *out = &base->destination->text;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        buffer_format(out, "-[ RECORD %" PRIu64 " ]", ++printer->count);
        display_repeat("-", RULE_COLUMNS, out);
        buffer_append_char(out, '\n');
        for (uint32_t i = 0; i < batch->column_count; i++) {
            Cell cell;
            TRY(printer_cell(base, &batch->columns[i], row, &cell, err));
            TRY(write_value(printer, printer->names[i], cell, err));
        }
    }
    return true;
}

static bool end(Printer *base, Error *err) {
    UNUSED(err);
    printer_write_count(base);
    return true;
}

bool record_printer_new(Printer base, Printer **out, Error *err) {
    const Statement *statement = base.statement;
    RecordPrinter *printer = arena_alloc(statement->arena, sizeof *printer, err);
    TRY(printer);
    printer->base = printer_with(base, take_rows, end);
    printer->escaped = buffer_new(statement->arena);
    TRY(printer->names =
            arena_array(statement->arena, statement->column_count, sizeof(char *), err));
    for (uint32_t i = 0; i < statement->column_count; i++) {
        const char *name = statement->columns[i].name;
        Buffer escaped = buffer_new(statement->arena);
        display_escape(name, strlen(name), WHITESPACE_SPELT_OUT, &escaped);
        TRY(printer->names[i] = buffer_text(&escaped, err));
        printer->name_width = MAX(printer->name_width, display_width(escaped.data, escaped.length));
    }
    size_t taken = printer->name_width + DIVIDER_COLUMNS;
    const Destination *destination = base.destination;
    size_t width = destination->is_terminal ? terminal_width(destination->descriptor) : SIZE_MAX;
    printer->value_width = MAX(width, taken + NARROWEST_VALUE_COLUMNS) - taken;
    *out = &printer->base;
    return true;
}
