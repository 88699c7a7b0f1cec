#include "xlsx/write/cells.h"

#include <ctype.h>
#include <float.h>
#include <math.h>

#include "base/utf8.h"
#include "vector/number/numeric.h"
#include "vector/text/digits.h"
#include "vector/text/number_text.h"
#include "vector/text/text_format.h"
#include "vector/time/calendar.h"
#include "xlsx/serial.h"

enum { MAX_CELL_CODE_UNITS = 32767, LETTERS = 26, ESCAPE_DIGITS = 4 };

static void write_column_letters(uint32_t column, Buffer *out) {
    if (column >= LETTERS) write_column_letters(column / LETTERS - 1, out);
    buffer_append_char(out, (char)('A' + column % LETTERS));
}

// Leaves the tag open for more attributes.
static void open_cell(CellWriter *writer, CellStyle style) {
    Buffer *out = &writer->xml;
    char digits[TEXT_FIXED_MAX_BYTES];
    buffer_append_text(out, "<c r=\"");
    write_column_letters(writer->column, out);
    buffer_append(out, digits, (size_t)(digits_write(digits, writer->row, 1) - digits));
    buffer_append_char(out, '"');
    if (style != STYLE_PLAIN) buffer_format(out, " s=\"%d\"", (int)style);
}

// ---- Text

// The closing underscore could also come from the next character's own escape.
static bool starts_like_escape(TextCursor text) {
    TRY(cursor_accept(&text, '_') && cursor_accept(&text, 'x'));
    for (size_t i = 0; i < ESCAPE_DIGITS; i++)
        TRY(isxdigit((uint8_t)cursor_peek(&text, i)));
    char next = cursor_peek(&text, ESCAPE_DIGITS);
    return next == '_' || (cursor_left(&text) > ESCAPE_DIGITS && !isprint((uint8_t)next));
}

// What XML cannot hold is written as _xHHHH_, and so is an underscore that could start that.
void cell_escape_text(TextCursor text, Buffer *out) {
    for (; !cursor_done(&text); text.at++) {
        uint8_t byte = (uint8_t)*text.at, third = (uint8_t)cursor_peek(&text, 2);
        if (byte == '<' || byte == '>' || byte == '&' || byte == '"' || byte == '\r') {
            buffer_format(out, "&#%d;", byte);
        } else if ((byte < ' ' && byte != '\n' && byte != '\t') || starts_like_escape(text)) {
            buffer_format(out, "_x%04X_", byte);
        } else if (byte == 0xEF && (uint8_t)cursor_peek(&text, 1) == 0xBF && third >= 0xBE) {
            buffer_append_text(out, third == 0xBE ? "_xFFFE_" : "_xFFFF_");
            text.at += 2;
        } else {
            buffer_append_char(out, (char)byte);
        }
    }
}

static size_t count_code_units(TextCursor text) {
    size_t count = 0;
    for (; !cursor_done(&text); text.at++)
        count += (size_t)!utf8_is_continuation(*text.at) + ((uint8_t)*text.at >= 0xF0);
    return count;
}

bool cell_write_text(CellWriter *writer, TextCursor text, CellStyle style, Error *err) {
    if (cursor_left(&text) > MAX_CELL_CODE_UNITS && count_code_units(text) > MAX_CELL_CODE_UNITS)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                    "row %u, column %u: a cell can hold at most %d characters", writer->row,
                    writer->column + 1, MAX_CELL_CODE_UNITS);
    open_cell(writer, style);
    buffer_append_text(&writer->xml, " t=\"inlineStr\"><is><t xml:space=\"preserve\">");
    cell_escape_text(text, &writer->xml);
    buffer_append_text(&writer->xml, "</t></is></c>");
    return true;
}

// ---- Numbers

static void write_number(CellWriter *writer, TextCursor digits, CellStyle style) {
    open_cell(writer, style);
    buffer_append_text(&writer->xml, "><v>");
    buffer_append(&writer->xml, digits.at, cursor_left(&digits));
    buffer_append_text(&writer->xml, "</v></c>");
}

// An id of more digits than a double has would lose its last ones.
static bool fits_number(const Value *value) {
    if (value->type.system) return false;
    if (type_is_float(value->type))
        return isfinite(value->type.id == TYPE_FLOAT32 ? value->as.f32 : value->as.f64);
    if (!type_is_number(value->type)) return false;
    Int128 whole = value_as_integer(value) / power_of_ten(value->type.scale);
    return whole > -power_of_ten(DBL_DIG) && whole < power_of_ten(DBL_DIG);
}

// STYLE_PLAIN unless it is a time that has a serial number.
static CellStyle to_serial(const Value *value, const TimeZone *zone, double *out) {
    if (value->type.id == TYPE_TIME) {
        *out = (double)value->as.i64 / MICROSECONDS_PER_DAY;
        return STYLE_TIME;
    }
    bool is_date = value->type.id == TYPE_DATE;
    if (is_date) {
        *out = (double)value->as.i32 - ORIGIN_OF_1900;
    } else if (type_is_timestamp(value->type)) {
        int64_t local =
            time_zone_to_local(value->type.id == TYPE_TIMESTAMPTZ ? zone : NULL, value->as.i64);
        *out = (double)local / MICROSECONDS_PER_DAY - ORIGIN_OF_1900;
    } else {
        return STYLE_PLAIN;
    }
    if (*out < FALSE_LEAP_DAY + 1 || *out >= END_SERIAL) return STYLE_PLAIN;
    return is_date ? STYLE_DATE : STYLE_TIMESTAMP;
}

bool cell_write_value(CellWriter *writer, const Value *value, Error *err) {
    if (value->is_null) return true;
    if (value->type.id == TYPE_BOOL) {
        open_cell(writer, STYLE_PLAIN);
        buffer_format(&writer->xml, " t=\"b\"><v>%d</v></c>", value->as.boolean);
        return true;
    }
    double serial;
    CellStyle style = to_serial(value, writer->zone, &serial);
    if (style != STYLE_PLAIN) {
        char digits[TEXT_FIXED_MAX_BYTES];
        write_number(writer, (TextCursor){digits, float_write(digits, TYPE_FLOAT64, serial)},
                     style);
        return true;
    }
    writer->text.length = 0;
    text_format(value->type, &value->as, TEXT_STYLE_IN(writer->zone), &writer->text);
    const char *start = buffer_text(&writer->text, err);
    TRY(start);
    TextCursor text = {start, start + writer->text.length};
    if (!fits_number(value)) return cell_write_text(writer, text, STYLE_PLAIN, err);
    write_number(writer, text, STYLE_PLAIN);
    return true;
}
