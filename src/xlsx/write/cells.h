// Values as the cells of a sheet. One that a spreadsheet's numbers cannot hold becomes text.
#pragma once

#include "base/buffer.h"
#include "vector/value.h"
#include "vector/zone/time_zone.h"

// In the order of the workbook's cell formats.
typedef enum CellStyle {
    STYLE_PLAIN,
    STYLE_HEADER,
    STYLE_DATE,
    STYLE_TIME,
    STYLE_TIMESTAMP
} CellStyle;

typedef struct CellWriter {
    Buffer xml;
    Buffer text; // Of one value.
    const TimeZone *zone;
    uint32_t row, column; // Where the next cell goes. Rows count from 1, and columns from 0.
} CellWriter;

// These fail with 54000 for a text that is too long for a cell. A NULL writes nothing.
MUST_USE bool cell_write_value(CellWriter *writer, const Value *value, Error *err);
MUST_USE bool cell_write_text(CellWriter *writer, TextCursor text, CellStyle style, Error *err);

// For the content of an element or the value of an attribute.
void cell_escape_text(TextCursor text, Buffer *out);
