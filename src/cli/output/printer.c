#include "cli/output/printer.h"

#include <inttypes.h>
#include <strings.h>

#include "vector/text/text_format.h"

const char *const format_names[FORMAT_COUNT] = {
    [FORMAT_TABLE] = "table", [FORMAT_CSV] = "csv",          [FORMAT_TSV] = "tsv",
    [FORMAT_JSON] = "json",   [FORMAT_JSON_LINES] = "jsonl", [FORMAT_MARKDOWN] = "markdown",
    [FORMAT_ARROW] = "arrow", [FORMAT_PLAIN] = "plain"};

bool format_parse(const char *name, OutputFormat *out, Error *err) {
    // The words of psql and DuckDB.
    static const char *const synonyms[][2] = {{"aligned", "table"},
                                              {"box", "table"},
                                              {"duckbox", "table"},
                                              {"jsonlines", "jsonl"},
                                              {"ndjson", "jsonl"}};
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (strcasecmp(name, synonyms[i][0]) == 0) name = synonyms[i][1];
    for (OutputFormat format = 0; format < FORMAT_COUNT; format++) {
        if (strcasecmp(name, format_names[format]) != 0) continue;
        *out = format;
        return true;
    }
    return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                "expected table, csv, tsv, json, jsonl, markdown, arrow or plain, not \"%s\"",
                name);
}

static bool choose_table(Printer base, Printer **out, Error *err) {
    if (base.statement->column_count == 0) return table_printer_new(base, out, err);
    // A plan is a text to be read whole.
    bool is_plan = base.statement->ast->kind == AST_STATEMENT_EXPLAIN;
    if (base.statement->is_document || (is_plan && base.destination->is_terminal)) {
        base.options.format = FORMAT_PLAIN;
        return csv_printer_new(base, out, err);
    }
    bool is_for_person = base.destination->is_terminal || base.destination->is_paged;
    if (is_for_person && !base.options.null_text) base.options.null_text = "NULL";
    if (base.options.expansion == EXPANSION_ON) return record_printer_new(base, out, err);
    return (base.destination->is_terminal ? screen_printer_new : table_printer_new)(base, out, err);
}

bool printer_new(const Statement *statement, PrintOptions options, Destination *destination,
                 Printer **out, Error *err) {
    Printer base = {.statement = statement,
                    .options = options,
                    .destination = destination,
                    .cell = buffer_new(statement->arena)};
    switch (options.format) {
    case FORMAT_TABLE: return choose_table(base, out, err);
    case FORMAT_JSON:
    case FORMAT_JSON_LINES: return json_printer_new(base, out, err);
    case FORMAT_MARKDOWN: return markdown_printer_new(base, out, err);
    case FORMAT_ARROW: return arrow_printer_new(base, out, err);
    default: return csv_printer_new(base, out, err);
    }
}

bool printer_cell(Printer *printer, const Vector *column, uint32_t row, Cell *out, Error *err) {
    const void *value = result_cell(column, type_width(column->type), row);
    Buffer *text = &printer->cell;
    text->length = 0;
    if (value)
        text_format(column->type, value, &printer->statement->session.style, text);
    else if (printer->options.null_text)
        buffer_append_text(text, printer->options.null_text);
    *out = (Cell){buffer_text(text, err), text->length, .is_null = !value};
    return out->text != NULL;
}

void printer_write_count(Printer *printer) {
    uint64_t count = printer->statement->row_count;
    buffer_format(&printer->destination->text, "(%" PRIu64 " row%s)\n\n", count,
                  count == 1 ? "" : "s");
}
