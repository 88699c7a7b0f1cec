// The value of one cell, its address, and the SQL type that holds a column of them.
#pragma once

#include "vector/json/scan.h"
#include "vector/value.h"

enum { SHEET_MAX_COLUMNS = 16384 };

// Each is a bit, so a set of them describes a column.
typedef enum CellKind {
    CELL_INTEGER = 1 << 0,
    CELL_LONG_INTEGER = 1 << 1, // Written with more digits than a double holds.
    CELL_NUMBER = 1 << 2,
    CELL_BOOLEAN = 1 << 3,
    CELL_TEXT = 1 << 4,
    CELL_DATE = 1 << 5,
    CELL_TIMESTAMP = 1 << 6,
    CELL_TIME = 1 << 7,
    CELL_DURATION = 1 << 8,
    CELL_ERROR = 1 << 9, // Such as #N/A.
} CellKind;

typedef struct Cell {
    uint32_t column; // From 0.
    CellKind kind;
    union {
        int64_t integer; // Also a boolean, and any kind of time in microseconds.
        double number;
        TextCursor text;
    };
} Cell;

// What a number format makes of a number: CELL_NUMBER or a kind of time. `code` is NULL for a
// format that is built in.
CellKind cell_kind_of_format(int64_t id, const char *code);

// Sets the kind and the value from a number as a sheet stores it.
MUST_USE bool cell_read_number(Cell *cell, TextCursor text, CellKind format, bool counts_from_1904,
                               Arena *scratch, Error *err);

// The same from ISO 8601, as strict workbooks have it.
MUST_USE bool cell_read_iso(Cell *cell, TextCursor text, CellKind format, Error *err);

// For a set of kinds. It is TYPE_UNKNOWN if there are no values.
Type cell_column_type(uint32_t kinds);

// `type` is text, or that of a set of kinds with the cell's among them.
MUST_USE bool cell_convert(const Cell *cell, Type type, Arena *arena, Datum *out, Error *err);

// ---- Addresses

typedef struct ColumnLetters {
    char text[4];
} ColumnLetters;

ColumnLetters column_letters(uint32_t column);

// Reads "B7", "B" or "7", with any dollar signs. Both count from 1, and one that is absent is 0.
MUST_USE bool cell_take_address(TextCursor *text, uint32_t *column, uint32_t *row);
