#include "text/csv/convert.h"

#include "base/transient.h"
#include "text/spelling/boolean.h"
#include "vector/bounds.h"
#include "vector/text/text_format.h"

// ---- Loops for the common spellings. Each converts from `row` on, and returns the row at which it
// met a NULL or something else. They are not inlined, so that each has the registers to itself.

static NO_INLINE uint32_t convert_exact(const CsvFormat *format, const TextCursor *cells,
                                        uint32_t row, uint32_t count, void *values) {
    Type type = format->type;
    Storage storage = type_storage(type);
    uint32_t scale = type.id == TYPE_NUMERIC ? type.scale : 0;
    if (scale > NUMERIC_MAX_DIGITS_64) return row;
    Bounds bounds = bounds_of_type(type);
    for (PlainNumber number; row < count; row++) {
        if (!cells[row].at || !plain_number_read(cells[row], format->point, &number)) break;
        if (number.scale > scale) break;
        Int128 value = (Int128)number.digits * plain_powers_of_ten[scale - number.scale];
        if (number.is_negative) value = -value;
        if (value < bounds.min || value > bounds.max) break;
        storage_store_integer(storage, values, row, value);
    }
    return row;
}

static NO_INLINE uint32_t convert_bigints(const TextCursor *cells, uint32_t row, uint32_t count,
                                          int64_t *values) {
    for (PlainNumber number; row < count; row++) {
        if (!cells[row].at || !plain_number_read(cells[row], '.', &number)) break;
        if (number.scale > 0 || number.digits > INT64_MAX) break;
        values[row] = (int64_t)number.digits * (1 - 2 * number.is_negative);
    }
    return row;
}

static NO_INLINE uint32_t convert_doubles(char point, const TextCursor *cells, uint32_t row,
                                          uint32_t count, double *values) {
    for (PlainNumber number; row < count; row++) {
        if (!cells[row].at || !plain_number_read(cells[row], point, &number)) break;
        values[row] = plain_to_double(number);
    }
    return row;
}

static NO_INLINE uint32_t convert_dates(const TextCursor *cells, uint32_t row, uint32_t count,
                                        int32_t *values) {
    for (CivilDate date; row < count; row++) {
        if (cursor_left(&cells[row]) != ISO_DATE_BYTES || !iso_date_read(cells[row].at, &date))
            break;
        values[row] = iso_date_to_days(date);
    }
    return row;
}

static NO_INLINE uint32_t convert_timestamps(bool has_zone, const TextCursor *cells, uint32_t row,
                                             uint32_t count, int64_t *values) {
    for (; row < count; row++) {
        TextCursor cell = cells[row];
        if ((has_zone && !iso_drop_utc(&cell)) || !iso_timestamp_read(cell, &values[row])) break;
    }
    return row;
}

static NO_INLINE uint32_t convert_booleans(const TextCursor *cells, uint32_t row, uint32_t count,
                                           bool *values) {
    while (row < count && plain_boolean_read(cells[row], &values[row]))
        row++;
    return row;
}

// As string_make, without a branch on the length.
static NO_INLINE uint32_t convert_texts(const TextCursor *cells, uint32_t row, uint32_t count,
                                        String *values) {
    static const uint8_t masks[2 * STRING_INLINE_BYTES] = {255, 255, 255, 255, 255, 255,
                                                           255, 255, 255, 255, 255, 255};
    for (; row < count && cells[row].at; row++) {
        const char *text = cells[row].at;
        uint64_t length = cursor_left(&cells[row]);
        const uint8_t *mask = masks + STRING_INLINE_BYTES - MIN(length, STRING_INLINE_BYTES);
        uint64_t prefix = load_u32(text) & load_u32(mask);
        uint64_t rest = load_u64(text + STRING_PREFIX_BYTES) & load_u64(mask + STRING_PREFIX_BYTES);
        uint64_t is_long = -(uint64_t)(length > STRING_INLINE_BYTES);
        values[row].words[0] = length | prefix << 32;
        values[row].words[1] = ((uintptr_t)text & is_long) | (rest & ~is_long);
    }
    return row;
}

static uint32_t convert_common(const CsvFormat *format, const TextCursor *cells, uint32_t row,
                               uint32_t count, void *values) {
    bool has_formats = format->times.date || format->times.timestamp;
    switch (format->type.id) {
    case TYPE_BOOL: return convert_booleans(cells, row, count, values);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        if (has_formats) return row;
        return convert_timestamps(format->type.id == TYPE_TIMESTAMPTZ, cells, row, count, values);
    case TYPE_INT64: return convert_bigints(cells, row, count, values);
    case TYPE_FLOAT64: return convert_doubles(format->point, cells, row, count, values);
    case TYPE_DATE: return has_formats ? row : convert_dates(cells, row, count, values);
    case TYPE_TEXT:
        return encoding_is_narrow(format->encoding) ? row
                                                    : convert_texts(cells, row, count, values);
    default:
        return type_is_exact(format->type) ? convert_exact(format, cells, row, count, values) : row;
    }
}

// ---- One cell of any kind

static bool parse_as_sql(const CsvFormat *format, TextCursor cell, Arena *scratch, Datum *out,
                         Error *err) {
    const char *text = cell.at;
    size_t length = cursor_left(&cell);
    if (encoding_is_narrow(format->encoding)) {
        char *wide = arena_bytes(scratch, length * ENCODING_MAX_GROWTH + 1, err);
        TRY(wide);
        length = encoding_widen(format->encoding, text, length, wide);
        text = wide;
    }
    return text_parse(format->type, text, length, &format->style, scratch, out, err);
}

static bool convert_number(const CsvFormat *format, TextCursor cell, Arena *scratch, Datum *out,
                           Error *err) {
    SpeltNumber number;
    if (!spelt_number_read(cell, format->point, format->thousands, &number)) {
        // SQL would take the point for a decimal one.
        if (format->point != '.' && memchr(cell.at, '.', cursor_left(&cell)))
            return fail_input_syntax(SQLSTATE_INVALID_TEXT_REPRESENTATION,
                                     type_id_name(format->type.id), cell, err);
        return parse_as_sql(format, cell, scratch, out, err);
    }
    // pandas writes 12.0 for an integer in a column that has gaps.
    if (type_is_integer(format->type) && (number.traits & NUMBER_HAS_FRACTION) &&
        !(number.traits & NUMBER_IS_FLOAT) &&
        strspn(number.text + number.length - number.scale, "0") == number.scale)
        number.length -= number.scale + 1;
    return text_parse(format->type, number.text, number.length, NULL, scratch, out, err);
}

static bool convert_moment(const CsvFormat *format, TextCursor cell, Arena *scratch, Datum *out,
                           Error *err) {
    Moment moment;
    TypeId id = format->type.id;
    if (!moment_read(cell, format->times, &moment))
        return parse_as_sql(format, cell, scratch, out, err);
    if (id == TYPE_TIME ? !moment.has_time : !moment.has_date[format->order])
        return fail_input_syntax(SQLSTATE_INVALID_DATETIME_FORMAT, type_id_name(id), cell, err);

    int64_t days = moment.days[format->order];
    int64_t local = days * MICROSECONDS_PER_DAY + moment.time;
    if (id == TYPE_DATE)
        out->i32 = (int32_t)days;
    else if (id != TYPE_TIMESTAMPTZ)
        out->i64 = id == TYPE_TIME ? moment.time : local;
    else if (moment.has_zone)
        out->i64 = time_zone_to_utc(moment.zone, local) - moment.offset;
    else
        out->i64 = time_zone_to_utc(format->style.zone, local);
    return true;
}

static bool convert_cell(const CsvFormat *format, TextCursor cell, Arena *scratch, Datum *out,
                         Error *err) {
    Type type = format->type;
    if (format->is_strict) return parse_as_sql(format, cell, scratch, out, err);
    if (type_is_number(type)) return convert_number(format, cell, scratch, out, err);
    if (type.id >= TYPE_DATE && type.id <= TYPE_TIMESTAMPTZ)
        return convert_moment(format, cell, scratch, out, err);
    SpeltBoolean boolean;
    if (type.id != TYPE_BOOL || !spelt_boolean_read(cell, &boolean))
        return parse_as_sql(format, cell, scratch, out, err);
    out->boolean = boolean.value;
    return true;
}

static void store(const Datum *datum, size_t width, void *values, uint32_t row) {
    switch (width) {
    case 1: ((int8_t *)values)[row] = datum->i8; break;
    case 2: ((int16_t *)values)[row] = datum->i16; break;
    case 4: ((int32_t *)values)[row] = datum->i32; break;
    case 8: ((int64_t *)values)[row] = datum->i64; break;
    default: ((Int128 *)values)[row] = datum->i128; break;
    }
}

bool csv_convert(const CsvFormat *format, const TextCursor *cells, uint32_t count, Arena *scratch,
                 uint64_t *rejects, Vector *out, uint32_t *failed_row, Error *err) {
    *failed_row = 0;
    TRY(vector_alloc(format->type, count, scratch, out, err));
    size_t width = type_width(format->type);
    for (uint32_t row = 0; (row = convert_common(format, cells, row, count, out->values)) < count;
         row++) {
        Datum datum = {.i128 = 0};
        // Only a text column can tell an empty cell from NULL.
        bool keeps_empty = format->is_strict || type_is_text(format->type);
        bool is_null = !cells[row].at || (cursor_done(&cells[row]) && !keeps_empty);
        if (!is_null && !convert_cell(format, cells[row], scratch, &datum, err)) {
            *failed_row = row;
            TRY(rejects && !error_is_transient(err));
            bitmap_set(rejects, row);
            datum.i128 = 0;
            is_null = true;
        }
        store(&datum, width, out->values, row);
        if (!is_null) continue;
        if (!out->validity) TRY(vector_add_validity(out, scratch, err));
        bitmap_clear(out->validity, row);
    }
    return true;
}
