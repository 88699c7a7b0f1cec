// Writers round and cut their bounds, and rows may have been deleted since. So each bound is moved
// outwards by as much as any writer may have lost, and none is said to occur.
#include "lake/delta/statistics.h"

#include <float.h>
#include <math.h>

#include "lake/document.h"
#include "vector/text/text_format.h"
#include "vector/time/calendar.h"

// delta-rs passes decimals through a double, with a few roundings on the way.
enum { SOUND_DECIMAL_BITS = 48, MICROSECONDS_CUT = 999 };

typedef enum Side { SIDE_MIN = -1, SIDE_MAX = 1 } Side;

static bool find_member(TextCursor object, const char *key, TextCursor *out) {
    return json_member(object, cursor_over(key), true, out) && json_kind(*out) != JSON_NULL;
}

static bool find_column(TextCursor object, const PhysicalPath *path, TextCursor *out) {
    return (!path->parent || find_column(object, path->parent, &object)) &&
           find_member(object, path->name, out);
}

static bool find_entry(TextCursor stats, const char *section, const ListedColumn *column,
                       TextCursor *out) {
    return find_member(stats, section, &stats) && find_column(stats, column->details, out);
}

static bool read_count(TextCursor json, uint64_t *out) {
    int64_t count;
    TRY(node_integer(&(Node){.text = json}, &count) && count >= 0);
    *out = (uint64_t)count;
    return true;
}

uint64_t delta_stated_rows(TextCursor stats) {
    TextCursor json;
    uint64_t rows;
    return find_member(stats, "numRecords", &json) && read_count(json, &rows) ? rows : ROWS_UNKNOWN;
}

// ---- Loosening

// Spark ends a maximum that it has cut with one of these. U+FFFD follows the characters beyond it
// only in UTF-16.
static size_t length_without_mark(TextCursor text) {
    static const char *const marks[] = {"\x7F", "\xEF\xBF\xBD", "\xF4\x8F\xBF\xBF"};
    size_t length = cursor_left(&text);
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        size_t mark = strlen(marks[i]);
        if (length >= mark && memcmp(text.end - mark, marks[i], mark) == 0) return length - mark;
    }
    return length;
}

// Any maximum may be a prefix of the true one. No text holds the byte 0xFF.
static bool loosen_text_maximum(String *bound, Arena *scratch) {
    size_t length = length_without_mark(string_cursor(bound));
    Error ignored;
    char *text = arena_bytes(scratch, length + 1, &ignored);
    TRY(text);
    memcpy(text, string_text(bound), length);
    text[length] = (char)0xFF;
    *bound = string_make(text, length + 1);
    return true;
}

// The column may have been a real when the file was written, and its bounds printed as one.
static bool loosen_float(Value *bound, Side side) {
    double number = value_as_float(bound);
    TRY(isfinite(number));
    number += side * (fabs(number) * FLT_EPSILON + FLT_TRUE_MIN);
    TRY(bound->type.id == TYPE_FLOAT64 || fabs(number) <= FLT_MAX);
    *bound = value_float(bound->type, number);
    return true;
}

static bool loosen_decimal(Value *bound, Side side) {
    Int128 number = value_as_integer(bound);
    Int128 magnitude = number < 0 ? -number : number;
    number += side * (magnitude >> SOUND_DECIMAL_BITS);
    Int128 limit = power_of_ten(bound->type.precision);
    TRY(number > -limit && number < limit);
    *bound = value_integer(bound->type, number);
    return true;
}

// Some cut towards 1970, and others towards the past.
static bool loosen_timestamp(Value *bound, Side side) {
    if (side == SIDE_MIN && bound->as.i64 > 0) return timestamp_is_finite(bound->as.i64);
    Int128 moved = (Int128)bound->as.i64 + (Int128)side * MICROSECONDS_CUT;
    TRY(timestamp_in_range(moved));
    bound->as.i64 = (int64_t)moved;
    return true;
}

static bool loosen(Value *bound, Side side, Arena *scratch) {
    Type type = bound->type;
    if (type.id == TYPE_TEXT)
        return side == SIDE_MIN || loosen_text_maximum(&bound->as.string, scratch);
    if (type.id == TYPE_NUMERIC) return loosen_decimal(bound, side);
    if (type_is_float(type)) return loosen_float(bound, side);
    if (type_is_timestamp(type)) return loosen_timestamp(bound, side);
    return type_is_integer(type) || type.id == TYPE_DATE || type.id == TYPE_BOOL;
}

// ---- Reading

static bool read_bound(TextCursor stats, const ListedColumn *column, Side side, Arena *scratch,
                       Value *out) {
    TextCursor text;
    Error ignored;
    TRY(find_entry(stats, side == SIDE_MIN ? "minValues" : "maxValues", column, &text));
    bool is_string = json_kind(text) == JSON_STRING;
    TRY(is_string ? json_unquote(text, scratch, &text, &ignored) : !type_is_text(column->type));
    *out = (Value){.type = column->type};
    return text_parse(column->type, text.at, cursor_left(&text), NULL, scratch, &out->as,
                      &ignored) &&
           loosen(out, side, scratch);
}

static void narrow_bounds(TextCursor stats, const ListedColumn *column, Arena *scratch,
                          ChunkStats *out) {
    Value min, max;
    bool has_min = read_bound(stats, column, SIDE_MIN, scratch, &min);
    bool has_max = read_bound(stats, column, SIDE_MAX, scratch, &max);
    if (has_min && has_max && value_compare(&min, &max) > 0) return;
    // It is declared signed, so if one bound has turned negative, both may be out of order.
    if (column->type.id == TYPE_UINT64 && has_min != has_max) return;
    out->has_min = has_min;
    out->has_max = has_max;
    if (has_min) out->min = min;
    if (has_max) out->max = max;
}

void delta_narrow_stats(TextCursor stats, uint64_t rows, const ListedColumn *column, Arena *scratch,
                        ChunkStats *out) {
    // Writers disagree on whether an empty list, or a variant that holds null, counts as NULL.
    if (type_is_nested(column->type) || type_is_json(column->type)) return;
    TextCursor json;
    uint64_t nulls;
    // Only these two counts stay true when rows are deleted.
    if (find_entry(stats, "nullCount", column, &json) && read_count(json, &nulls)) {
        if (nulls == 0) out->may_have_nulls = false;
        if (nulls == rows) out->may_have_values = out->may_have_nans = false;
    }
    if (out->may_have_values) narrow_bounds(stats, column, scratch, out);
}
