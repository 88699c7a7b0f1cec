// A printer writes one statement's rows, in bounded memory however many they are. It writes nothing
// before the first row, so an early error leaves no output.
// Ownership: the statement's arena. Threads: one.
#pragma once

#include "cli/output/destination.h"
#include "engine/script.h"

typedef enum OutputFormat {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_JSON,
    FORMAT_JSON_LINES,
    FORMAT_MARKDOWN,
    FORMAT_ARROW,
    FORMAT_PLAIN,
    FORMAT_COUNT
} OutputFormat;

extern const char *const format_names[FORMAT_COUNT];

MUST_USE bool format_parse(const char *name, OutputFormat *out, Error *err);

enum { DEFAULT_MAX_ROWS = 40, HIGHEST_MAX_ROWS = 1000000 };

// Whether each value has a line of its own. AUTO is for the tables that a terminal would cut.
typedef enum Expansion { EXPANSION_OFF, EXPANSION_ON, EXPANSION_AUTO } Expansion;

// All but the format are for tables only.
typedef struct PrintOptions {
    OutputFormat format;
    Expansion expansion;
    uint32_t max_rows;     // On a terminal. 0 for all.
    const char *null_text; // NULL for the usual.
} PrintOptions;

typedef struct Printer Printer;
typedef bool PrintRows(Printer *printer, const Batch *batch, Error *err);
typedef bool PrintEnd(Printer *printer, Error *err);

struct Printer {
    PrintRows *rows;
    PrintEnd *end; // The caller then flushes the destination.
    const Statement *statement;
    PrintOptions options;
    Destination *destination;
    Buffer cell;
};

MUST_USE bool printer_new(const Statement *statement, PrintOptions options,
                          Destination *destination, Printer **out, Error *err);

// ---- For the printers themselves. `base` has all but its functions.

MUST_USE bool table_printer_new(Printer base, Printer **out, Error *err);
MUST_USE bool screen_printer_new(Printer base, Printer **out, Error *err);
MUST_USE bool record_printer_new(Printer base, Printer **out, Error *err);
MUST_USE bool markdown_printer_new(Printer base, Printer **out, Error *err);
MUST_USE bool csv_printer_new(Printer base, Printer **out, Error *err);
MUST_USE bool json_printer_new(Printer base, Printer **out, Error *err);
MUST_USE bool arrow_printer_new(Printer base, Printer **out, Error *err);

static inline Printer printer_with(Printer base, PrintRows *rows, PrintEnd *end) {
    base.rows = rows;
    base.end = end;
    return base;
}

typedef struct Cell {
    const char *text;
    size_t length;
    bool is_null; // The text is then that of the options, or empty.
} Cell;

// The text lasts until the next call.
MUST_USE bool printer_cell(Printer *printer, const Vector *column, uint32_t row, Cell *out,
                           Error *err);

// "(3 rows)" and an empty line.
void printer_write_count(Printer *printer);
