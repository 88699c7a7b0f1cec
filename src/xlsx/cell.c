// Gives a sheet's numbers their meaning.
#include "xlsx/cell.h"

#include <float.h>
#include <math.h>

#include "vector/text/datetime_text.h"
#include "vector/text/number_text.h"
#include "vector/text/text_format.h"
#include "vector/time/calendar.h"
#include "vector/vector.h"
#include "xlsx/serial.h"

// Shown as a time of day, a value of fewer days is taken for a duration and one of more for a
// moment.
enum { LONGEST_CLOCK_DAYS = 10000 };

// ---- Number formats

// ECMA-376 part 1, 18.8.30. The ranges from 27 on are those of East Asia and Thailand.
static CellKind kind_of_built_in(int64_t id) {
    static const struct {
        int64_t first, last;
        CellKind kind;
    } ranges[] = {
        {14, 17, CELL_DATE},      {18, 21, CELL_TIME},     {22, 22, CELL_TIMESTAMP},
        {27, 31, CELL_DATE},      {32, 35, CELL_TIME},     {36, 36, CELL_DATE},
        {45, 45, CELL_TIME},      {46, 46, CELL_DURATION}, {47, 47, CELL_TIME},
        {50, 58, CELL_DATE},      {71, 74, CELL_DATE},     {75, 76, CELL_TIME},
        {77, 77, CELL_TIMESTAMP}, {78, 78, CELL_TIME},     {79, 79, CELL_DURATION},
        {80, 80, CELL_TIME},      {81, 81, CELL_DATE},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (id >= ranges[i].first && id <= ranges[i].last) return ranges[i].kind;
    return CELL_NUMBER;
}

CellKind cell_kind_of_format(int64_t id, const char *code) {
    if (!code) return kind_of_built_in(id);
    bool has_date = false, has_time = false, has_m = false, has_digits = false;
    for (const char *at = code; *at && *at != ';'; at++) {
        char letter = ascii_lower(*at);
        if (letter == '"' || letter == '[') {
            size_t units = strspn(at + 1, "hHmMsS");
            if (letter == '[' && units > 0 && at[1 + units] == ']') return CELL_DURATION;
            at = strchr(at + 1, letter == '[' ? ']' : '"');
            if (!at) break;
        } else if (strchr("\\_*", letter) && at[1]) {
            at++; // A literal, a gap as wide as it, or a filler.
        }
        has_date |= letter == 'y' || letter == 'd';
        has_time |= letter == 'h' || letter == 's';
        has_m |= letter == 'm';
        // Before any time, a digit means that letters are a unit or a currency.
        has_digits |= strchr("0#?", letter) && !has_date && !has_time && !has_m;
    }
    if (has_digits) return CELL_NUMBER;
    if (has_time) return has_date ? CELL_TIMESTAMP : CELL_TIME;
    return has_date || has_m ? CELL_DATE : CELL_NUMBER;
}

// ---- Values

// A time of day that a date's format hides is kept.
static void set_moment(Cell *cell, int64_t microseconds, CellKind format) {
    bool is_date = format == CELL_DATE && microseconds % MICROSECONDS_PER_DAY == 0;
    cell->kind = is_date ? CELL_DATE : CELL_TIMESTAMP;
    cell->integer = microseconds;
}

static void set_serial(Cell *cell, double days, CellKind format, bool counts_from_1904) {
    // Spreadsheets keep milliseconds, and the digits after those are noise.
    cell->integer = llround(days * (MICROSECONDS_PER_DAY / 1e3)) * 1000;
    if (format == CELL_DURATION || (format == CELL_TIME && days < LONGEST_CLOCK_DAYS)) {
        bool is_within_day = cell->integer >= 0 && cell->integer < MICROSECONDS_PER_DAY;
        cell->kind = is_within_day ? format : CELL_DURATION;
        return;
    }
    int64_t origin =
        counts_from_1904 ? ORIGIN_OF_1904 : ORIGIN_OF_1900 + (days >= 1 && days < FALSE_LEAP_DAY);
    set_moment(cell, origin * MICROSECONDS_PER_DAY + cell->integer, format);
}

static bool read_integer(TextCursor text, int64_t *out) {
    bool is_negative = cursor_take_minus(&text);
    Int128 magnitude;
    TRY(cursor_take_number(&text, &magnitude) > 0 && cursor_done(&text) && magnitude <= INT64_MAX);
    *out = (int64_t)(is_negative ? -magnitude : magnitude);
    return true;
}

bool cell_read_number(Cell *cell, TextCursor text, CellKind format, bool counts_from_1904,
                      Arena *scratch, Error *err) {
    const int64_t last_exact = (int64_t)1 << DBL_MANT_DIG;
    if (format == CELL_NUMBER && read_integer(text, &cell->integer)) {
        bool is_long = cell->integer > last_exact || cell->integer < -last_exact;
        cell->kind = is_long ? CELL_LONG_INTEGER : CELL_INTEGER;
        return true;
    }
    double number;
    TRY(float_parse(TYPE_FLOAT64, text, scratch, &number, err));
    if (format != CELL_NUMBER && number >= FIRST_SERIAL && number < END_SERIAL) {
        set_serial(cell, number, format, counts_from_1904);
    } else if (number == floor(number) && fabs(number) <= (double)last_exact) {
        cell->kind = CELL_INTEGER;
        cell->integer = (int64_t)number;
    } else {
        cell->kind = CELL_NUMBER;
        cell->number = number;
    }
    return true;
}

bool cell_read_iso(Cell *cell, TextCursor text, CellKind format, Error *err) {
    if (cursor_peek(&text, 0) == 'P') {
        Interval interval;
        TRY(interval_parse(text, INTERVALS_POSTGRES, &interval, err));
        Int128 span = (Int128)interval.days * MICROSECONDS_PER_DAY + interval.microseconds;
        if (interval.months != 0 || span != (int64_t)span)
            return fail_input_syntax(SQLSTATE_DATA_CORRUPTED, "duration", text, err);
        cell->kind = CELL_DURATION;
        cell->integer = (int64_t)span;
        return true;
    }
    cursor_accept(&text, 'T');
    if (cursor_peek(&text, 2) == ':') {
        cell->kind = CELL_TIME;
        return datetime_parse(TYPE_TIME, text, NULL, &cell->integer, err);
    }
    int64_t moment;
    TRY(datetime_parse(TYPE_TIMESTAMP, text, NULL, &moment, err));
    set_moment(cell, moment, format == CELL_NUMBER ? CELL_DATE : format);
    bool is_on_day_zero = floor_divide(moment, MICROSECONDS_PER_DAY) == ORIGIN_OF_1900;
    if (is_on_day_zero && (format == CELL_TIME || format == CELL_DURATION)) {
        cell->kind = format;
        cell->integer = floor_remainder(moment, MICROSECONDS_PER_DAY);
    }
    return true;
}

// ---- Types

Type cell_column_type(uint32_t kinds) {
    static const struct {
        uint32_t kinds;
        TypeId id;
    } choices[] = {
        {0, TYPE_UNKNOWN},
        {CELL_INTEGER | CELL_LONG_INTEGER, TYPE_INT64},
        {CELL_INTEGER | CELL_NUMBER, TYPE_FLOAT64},
        {CELL_BOOLEAN, TYPE_BOOL},
        {CELL_DATE, TYPE_DATE},
        {CELL_DATE | CELL_TIMESTAMP, TYPE_TIMESTAMP},
        {CELL_TIME, TYPE_TIME},
        {CELL_TIME | CELL_DURATION, TYPE_INTERVAL},
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if ((kinds & ~(choices[i].kinds | CELL_ERROR)) == 0) return type_of(choices[i].id);
    return type_of(TYPE_TEXT);
}

static Datum fixed_datum(const Cell *cell, TypeId id) {
    Datum datum = {.i128 = 0};
    if (id == TYPE_FLOAT64)
        datum.f64 = cell->kind == CELL_NUMBER ? cell->number : (double)cell->integer;
    else if (id == TYPE_DATE)
        datum.i32 = (int32_t)(cell->integer / MICROSECONDS_PER_DAY);
    else if (id == TYPE_BOOL)
        datum.boolean = cell->integer != 0;
    else if (id == TYPE_INTERVAL)
        datum.interval.microseconds = cell->integer;
    else
        datum.i64 = cell->integer;
    return datum;
}

bool cell_convert(const Cell *cell, Type type, Arena *arena, Datum *out, Error *err) {
    if (type.id != TYPE_TEXT) {
        *out = fixed_datum(cell, type.id);
        return true;
    }
    if (cell->kind & (CELL_TEXT | CELL_ERROR)) {
        out->string = cursor_string(cell->text);
    } else if (cell->kind == CELL_BOOLEAN) {
        out->string = cursor_string(cursor_over(cell->integer ? "true" : "false"));
    } else {
        char local[2 * TEXT_FIXED_MAX_BYTES];
        Buffer text = {.data = local, .capacity = sizeof local, .arena = arena};
        Type own = cell_column_type(cell->kind);
        Datum datum = fixed_datum(cell, own.id);
        text_format(own, &datum, NULL, &text);
        out->string = string_make(text.data, text.length);
        return string_keep(&out->string, arena, err); // While `local` lives.
    }
    return string_keep(&out->string, arena, err);
}

// ---- Addresses

ColumnLetters column_letters(uint32_t column) {
    ColumnLetters letters = {0};
    size_t count = 1 + (size_t)(column >= 26) + (column >= 26 + 26 * 26);
    for (uint32_t rest = column + 1; count > 0; rest = (rest - 1) / 26)
        letters.text[--count] = (char)('A' + (rest - 1) % 26);
    return letters;
}

bool cell_take_address(TextCursor *text, uint32_t *column, uint32_t *row) {
    cursor_accept(text, '$');
    for (*column = 0; ascii_is_letter(cursor_peek(text, 0)); text->at++) {
        *column = *column * 26 + (uint32_t)(ascii_lower(*text->at) - 'a' + 1);
        TRY(*column <= SHEET_MAX_COLUMNS);
    }
    cursor_accept(text, '$');
    Int128 number;
    size_t digits = cursor_take_number(text, &number);
    *row = (uint32_t)number;
    return digits > 0 ? number > 0 && number < UINT32_MAX : *column > 0;
}
