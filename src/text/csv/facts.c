#include "text/csv/facts.h"

#include "text/spelling/boolean.h"

// ---- One cell, in every way that is left

// A style is a place in CsvFacts.numbers.
static char point_of(unsigned style) {
    return style == 0 ? '.' : ',';
}

static void merge_numbers(NumberFacts *facts, NumberFacts other) {
    facts->whole_digits = MAX(facts->whole_digits, other.whole_digits);
    facts->scale = MAX(facts->scale, other.scale);
    facts->traits |= other.traits;
}

static unsigned add_number(CsvFacts *facts, const CsvSpelling *spelling, TextCursor cell,
                           bool *differs) {
    unsigned readings = 0;
    bool has_marks = false;
    for (unsigned style = 0; style < 2; style++) {
        SpeltNumber number;
        unsigned reading = READ_POINT_NUMBER << style;
        if (!facts->is_declared && !(facts->readings & reading)) continue;
        if (!spelt_number_read(cell, point_of(style), spelling->thousands, &number)) continue;
        if ((number.traits & NUMBER_IS_CODE) && !facts->is_declared) continue;
        readings |= reading;
        has_marks |= (number.traits & NUMBER_HAS_MARKS) != 0;
        merge_numbers(&facts->numbers[style],
                      (NumberFacts){number.whole_digits, number.scale, number.traits});
    }
    *differs |= readings == READ_NUMBER && has_marks;
    return readings;
}

static unsigned add_moment(CsvFacts *facts, const CsvSpelling *spelling, TextCursor cell,
                           bool *differs) {
    Moment moment;
    if (!moment_read(cell, spelling->times, &moment)) return 0;
    facts->sightings |= (moment.has_time ? SAW_TIME : 0) | (moment.has_zone ? SAW_ZONE : 0) |
                        (moment.has_points ? SAW_DATE_WITH_POINTS : 0);
    unsigned readings = (moment.has_date[DAY_FIRST] ? READ_DAY_FIRST : 0) |
                        (moment.has_date[MONTH_FIRST] ? READ_MONTH_FIRST : 0);
    *differs |= readings == READ_DATE && moment.days[DAY_FIRST] != moment.days[MONTH_FIRST];
    return readings ? readings : READ_TIME;
}

static unsigned add_boolean(CsvFacts *facts, TextCursor cell) {
    SpeltBoolean boolean;
    if (!spelt_boolean_read(cell, &boolean)) return 0;
    facts->sightings |=
        (boolean.value ? SAW_TRUE : SAW_FALSE) | (boolean.is_certain ? SAW_CERTAIN_BOOLEAN : 0);
    return READ_BOOLEAN;
}

// Returns whether the cell has become the witness.
static bool add_cell(CsvFacts *facts, const CsvSpelling *spelling, TextCursor cell) {
    unsigned readings = 0;
    bool differs = false;
    if (facts->readings & READ_NUMBER) readings |= add_number(facts, spelling, cell, &differs);
    if (facts->readings & (READ_DATE | READ_TIME))
        readings |= add_moment(facts, spelling, cell, &differs);
    if (facts->readings & READ_BOOLEAN) readings |= add_boolean(facts, cell);
    if (readings || !facts->is_declared) facts->readings &= readings;
    facts->sightings |= SAW_VALUE;
    if (!differs || facts->witness[0]) return false;
    memcpy(facts->witness, cell.at, MIN(cursor_left(&cell), sizeof facts->witness - 1));
    return true;
}

// ---- Loops that only check that cells still fit. Each returns the row of the first that may not.

// `text` is not empty.
static inline bool are_digits(TextCursor text) {
    uint64_t others = 0;
    for (; cursor_left(&text) > 8; text.at += 8)
        others |= bytes_above_nine(load_u64(text.at) ^ EACH_BYTE('0'));
    uint64_t last = (load_u64(text.at) ^ EACH_BYTE('0')) << (64 - 8 * cursor_left(&text));
    return (others | bytes_above_nine(last)) == 0;
}

static NO_INLINE uint32_t skip_integers(CsvFacts *facts, const TextCursor *cells, uint32_t row,
                                        uint32_t count) {
    // Until one has been too long for a double, long ones are looked at closely.
    bool has_long = (facts->numbers[0].traits | facts->numbers[1].traits) & NUMBER_EXCEEDS_DOUBLE;
    uint32_t limit = has_long ? PLAIN_MAX_DIGITS : DOUBLE_SAFE_DIGITS;
    uint32_t most = 0;
    for (; row < count; row++) {
        TextCursor cell = cells[row];
        if (cursor_done(&cell)) continue;
        cell.at += *cell.at == '-';
        char first = *cell.at;
        uint32_t digits = (uint32_t)cursor_left(&cell);
        if (digits - 1 >= limit || !are_digits(cell)) break;
        if (((first == '0') & (digits > 1)) | ((first == '9') & (digits == PLAIN_MAX_DIGITS)))
            break;
        most = MAX(most, digits);
    }
    for (unsigned style = 0; style < 2; style++)
        merge_numbers(&facts->numbers[style], (NumberFacts){.whole_digits = most});
    return row;
}

// Whether the other decimal separator gives a reading too, as it does for 1.234.
static inline bool is_like_thousands(PlainNumber number, char first) {
    return (number.scale == 3) & (number.whole_digits <= 3) & (first != '0');
}

static NO_INLINE uint32_t skip_fractions(CsvFacts *facts, const TextCursor *cells, uint32_t row,
                                         uint32_t count) {
    unsigned style = facts->readings == READ_COMMA_NUMBER;
    bool is_undecided = facts->readings == READ_NUMBER;
    char point = point_of(style);
    uint32_t whole_digits = 0, scale = 0;
    for (PlainNumber number; row < count; row++) {
        if (cursor_done(&cells[row])) continue;
        if (!plain_number_read(cells[row], point, &number)) break;
        const char *digits = cells[row].at + number.is_negative;
        bool is_small = digits[0] == '0';
        uint32_t zeros = is_small + (is_small & (digits[2] == '0'));
        if ((is_small & (number.whole_digits > 1)) | (number.whole_digits >= LARGE_WHOLE_DIGITS) |
            (number.whole_digits + number.scale > DOUBLE_MAX_DIGITS + zeros))
            break;
        if (is_undecided && number.scale > 0 && !is_like_thousands(number, digits[0])) break;
        whole_digits = MAX(whole_digits, number.whole_digits);
        scale = MAX(scale, number.scale);
    }
    merge_numbers(&facts->numbers[style], (NumberFacts){whole_digits, scale});
    return row;
}

static NO_INLINE uint32_t skip_dates(const TextCursor *cells, uint32_t row, uint32_t count) {
    for (CivilDate date; row < count; row++) {
        size_t length = cursor_left(&cells[row]);
        if (length == ISO_DATE_BYTES ? !iso_date_read(cells[row].at, &date) : length > 0) break;
    }
    return row;
}

static NO_INLINE uint32_t skip_timestamps(bool has_zone, const TextCursor *cells, uint32_t row,
                                          uint32_t count) {
    for (int64_t unused; row < count; row++) {
        TextCursor cell = cells[row];
        if (has_zone) iso_drop_utc(&cell);
        if (!cursor_done(&cell) && !iso_timestamp_read(cell, &unused)) break;
    }
    return row;
}

static NO_INLINE uint32_t skip_booleans(CsvFacts *facts, const TextCursor *cells, uint32_t row,
                                        uint32_t count) {
    if (csv_facts_type(facts, READ_BOOLEAN).id != TYPE_BOOL) return row;
    for (bool unused; row < count; row++)
        if (!cursor_done(&cells[row]) && !plain_boolean_read(cells[row], &unused)) break;
    return row;
}

uint32_t csv_facts_skip(CsvFacts *facts, const CsvSpelling *spelling, const TextCursor *cells,
                        uint32_t row, uint32_t count) {
    unsigned readings = facts->readings;
    if (!(facts->sightings & SAW_VALUE)) return row;
    if (readings == 0) return count;
    if (!(readings & ~READ_NUMBER)) {
        unsigned traits = facts->numbers[readings == READ_COMMA_NUMBER].traits;
        return traits & NUMBER_HAS_FRACTION ? skip_fractions(facts, cells, row, count)
                                            : skip_integers(facts, cells, row, count);
    }
    if (readings == READ_BOOLEAN) return skip_booleans(facts, cells, row, count);
    if ((readings & ~READ_DATE) || spelling->times.date || spelling->times.timestamp) return row;
    return facts->sightings & SAW_TIME
               ? skip_timestamps(facts->sightings & SAW_ZONE, cells, row, count)
               : skip_dates(cells, row, count);
}

uint32_t csv_facts_add(CsvFacts *facts, const CsvSpelling *spelling, const TextCursor *cells,
                       uint32_t count) {
    uint32_t witness = count;
    for (uint32_t row = 0; (row = csv_facts_skip(facts, spelling, cells, row, count)) < count;
         row++)
        if (!cursor_done(&cells[row]) && add_cell(facts, spelling, cells[row])) witness = row;
    return witness;
}

void csv_facts_merge(CsvFacts *facts, const CsvFacts *later) {
    facts->readings &= later->readings;
    facts->sightings |= later->sightings;
    for (unsigned style = 0; style < 2; style++)
        merge_numbers(&facts->numbers[style], later->numbers[style]);
    if (facts->witness[0]) return;
    memcpy(facts->witness, later->witness, sizeof facts->witness);
    facts->witness_offset = later->witness_offset;
}

// ---- Types

static Type number_type(NumberFacts facts) {
    unsigned traits = facts.traits;
    bool has_fraction = traits & NUMBER_HAS_FRACTION, is_float = traits & NUMBER_IS_FLOAT;
    if ((traits & NUMBER_IS_DOUBTFUL) && !has_fraction) return type_of(TYPE_TEXT);
    if (!has_fraction && !is_float && !(traits & NUMBER_EXCEEDS_BIGINT)) return type_of(TYPE_INT64);
    if ((has_fraction || is_float) && !(traits & NUMBER_EXCEEDS_DOUBLE))
        return type_of(TYPE_FLOAT64);
    if (is_float || facts.whole_digits + facts.scale > NUMERIC_MAX_DIGITS)
        return type_of(TYPE_TEXT);
    return type_with_shown_scale(type_numeric(NUMERIC_MAX_DIGITS, facts.scale), 0);
}

Type csv_facts_type(const CsvFacts *facts, Reading reading) {
    unsigned saw = facts->sightings;
    if (reading & READ_NUMBER) return number_type(facts->numbers[reading == READ_COMMA_NUMBER]);
    if (reading & READ_DATE)
        return type_of(saw & SAW_ZONE   ? TYPE_TIMESTAMPTZ
                       : saw & SAW_TIME ? TYPE_TIMESTAMP
                                        : TYPE_DATE);
    if (reading == READ_TIME) return type_of(TYPE_TIME);
    bool is_convincing = (saw & SAW_CERTAIN_BOOLEAN) || ((saw & SAW_TRUE) && (saw & SAW_FALSE));
    return type_of(reading == READ_BOOLEAN && is_convincing ? TYPE_BOOL : TYPE_TEXT);
}
