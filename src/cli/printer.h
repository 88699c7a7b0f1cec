// A printer writes results to standard output, in bounded memory whatever their size.
// Ownership: `arena` holds it. Threads: one.
#pragma once

#include "engine/script.h"

typedef struct Printer {
    // `statement` stays valid until `end`.
    bool (*begin)(struct Printer *printer, Error *err);
    bool (*rows)(struct Printer *printer, const Batch *batch, Error *err);
    bool (*end)(struct Printer *printer, Error *err);

    const Statement *statement; // The caller sets it before `begin`.
    Buffer output;
} Printer;

// As PostgreSQL's COPY writes CSV with a header.
MUST_USE bool csv_printer_create(Arena *arena, Printer **out, Error *err);

// Aligned columns, as in psql.
MUST_USE bool table_printer_create(Arena *arena, Printer **out, Error *err);

// Fails with 08006 if nobody reads the output any more.
MUST_USE bool printer_flush(Printer *printer, Error *err);

MUST_USE static inline bool printer_flush_if_full(Printer *printer, Error *err) {
    return printer->output.length < 32 * KIB || printer_flush(printer, err);
}
