// Results as a table of GitHub's Markdown, in which no value is taken for markup.
#include "cli/output/display.h"
#include "cli/output/printer.h"
#include "vector/text/text_cursor.h"

typedef struct MarkdownPrinter {
    Printer base;
    Buffer escaped;
    bool has_header;
} MarkdownPrinter;

static bool is_alphanumeric(char character) {
    return ascii_is_letter(character) || ascii_is_digit(character);
}

// An underscore within a word, as in most columns' names, means nothing.
static bool is_markup(const char *text, size_t at) {
    if (text[at] != '_') return strchr("\\|`*~[]<>&$", text[at]) != NULL;
    return at == 0 || !is_alphanumeric(text[at - 1]) || !is_alphanumeric(text[at + 1]);
}

static bool write_cell(MarkdownPrinter *printer, const char *value, size_t length, Error *err) {
    Buffer *out = &printer->base.destination->text;
    printer->escaped.length = 0;
    display_escape(value, length, WHITESPACE_KEPT, &printer->escaped);
    const char *text = buffer_text(&printer->escaped, err);
    TRY(text);
    buffer_append_char(out, ' ');
    for (size_t at = 0; text[at]; at++) {
        if (is_markup(text, at)) buffer_append_char(out, '\\');
        if (text[at] == '\n')
            buffer_append_text(out, "<br>");
        else
            buffer_append_char(out, text[at]);
    }
    buffer_append_text(out, " |");
    return true;
}

static bool write_header_once(MarkdownPrinter *printer, Error *err) {
    if (printer->has_header) return true;
    printer->has_header = true;
    const Statement *statement = printer->base.statement;
    Buffer *out = &printer->base.destination->text;
    buffer_append_char(out, '|');
    for (uint32_t i = 0; i < statement->column_count; i++)
        TRY(write_cell(printer, statement->columns[i].name, strlen(statement->columns[i].name),
                       err));
    buffer_append_text(out, "\n|");
    for (uint32_t i = 0; i < statement->column_count; i++)
        buffer_append_text(out, type_is_number(statement->columns[i].type) ? "--:|" : "---|");
    buffer_append_char(out, '\n');
    return true;
}

static bool take_rows(Printer *base, const Batch *batch, Error *err) {
    MarkdownPrinter *printer = (MarkdownPrinter *)base;
    TRY(write_header_once(printer, err));
    for (uint32_t row = 0; row < batch->row_count; row++) {
        buffer_append_char(&base->destination->text, '|');
        for (uint32_t i = 0; i < batch->column_count; i++) {
            Cell cell;
            TRY(printer_cell(base, &batch->columns[i], row, &cell, err));
            TRY(write_cell(printer, cell.text, cell.length, err));
        }
        buffer_append_char(&base->destination->text, '\n');
        TRY(destination_flush_if_full(base->destination, err));
    }
    return true;
}

static bool end(Printer *base, Error *err) {
    TRY(write_header_once((MarkdownPrinter *)base, err));
    buffer_append_char(&base->destination->text, '\n'); // Or the next table would join this one.
    return true;
}

bool markdown_printer_new(Printer base, Printer **out, Error *err) {
    MarkdownPrinter *printer = arena_alloc(base.statement->arena, sizeof *printer, err);
    TRY(printer);
    printer->base = printer_with(base, take_rows, end);
    printer->escaped = buffer_new(base.statement->arena);
    *out = &printer->base;
    return true;
}
