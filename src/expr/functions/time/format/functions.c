// The functions that write and read times by a format. The value comes first and the format second.
#include "expr/functions/time/format/functions.h"

#include "expr/build/overload.h"
#include "expr/evaluator/shortcuts.h"
#include "expr/functions/hooks.h"
#include "expr/functions/text_result.h"
#include "expr/functions/time/format/format.h"
#include "expr/functions/time/time_call.h"
#include "expr/simplify/simplify.h"
#include "vector/packed.h"

enum { PATTERNS, SPECIFIERS, SPECIFIERS_OR_NULL };
enum { VALUE_ARG, FORMAT_ARG };

typedef struct Compiled {
    TimeFormat format;
    char *room;                  // For one result.
    const struct Compiled *next; // To try if the text does not fit this one.
} Compiled;

static Compiled *compile_one(int variant, const String *text, Arena *arena, Error *err) {
    Compiled *compiled = arena_alloc(arena, sizeof *compiled, err);
    if (!compiled) return NULL;
    bool ok = variant == PATTERNS
                  ? time_format_from_patterns(string_cursor(text), arena, &compiled->format, err)
                  : time_format_from_specifiers(string_cursor(text), arena, &compiled->format, err);
    if (ok) compiled->room = arena_bytes(arena, compiled->format.max_bytes + 1, err);
    return compiled->room ? compiled : NULL;
}

// `formats` is the call's argument in one row: a text, or a list of them.
static Compiled *compile(int variant, Type type, const String *formats, Arena *arena, Error *err) {
    if (type.id != TYPE_LIST) return compile_one(variant, formats, arena, err);
    PackedList list = packed_list(formats, 0);
    if (list.count == 0 || list.validity) {
        error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE,
                  "a list of formats must not be empty or hold a NULL");
        return NULL;
    }
    assert(list.slots);
    Compiled *first = NULL;
    for (uint32_t i = list.count; i-- > 0;) {
        String *text = arena_alloc(arena, sizeof *text, err); // The items point into it.
        if (!text) return NULL;
        *text = packed_list_string(&list, i);
        Compiled *compiled = compile_one(variant, text, arena, err);
        if (!compiled) return NULL;
        compiled->next = first;
        first = compiled;
    }
    return first;
}

// A bad format is left to fail when a row needs it.
static bool prepare_format(const Expr *call, Arena *arena, void **prepared, Error *err) {
    const Expr *text = call->args[FORMAT_ARG];
    if (!expr_has_value(text)) return true;
    *prepared = compile(call->function->variant, text->type, &text->value.as.string, arena, err);
    return *prepared || error_is(err, SQLSTATE_INVALID_PARAMETER_VALUE);
}

static const Compiled *format_of_row(const Call *call, size_t row) {
    if (call->prepared) return call->prepared;
    return compile(call_variant(call), call->args[FORMAT_ARG].type,
                   &CALL_ARG(String, call, FORMAT_ARG, row), call->scratch, call->err);
}

// ---- Writing

static TimeFields interval_fields(Interval interval) {
    return (TimeFields){.is_interval = true,
                        .date = {interval.months / 12, interval.months % 12, interval.days},
                        .time = interval.microseconds};
}

static TimeFields timestamp_fields(const Call *call, int64_t timestamp) {
    bool has_zone = call->args[VALUE_ARG].type.id == TYPE_TIMESTAMPTZ;
    return time_fields_of(timestamp, has_zone, has_zone ? call_zone(call) : NULL);
}

static bool set_text(const Call *call, size_t row, const char *text, size_t length) {
    if (length > STRING_INLINE_BYTES) {
        char *kept = text_room(call, length, NULL);
        TRY(kept);
        text = memcpy(kept, text, length);
    }
    CALL_RESULT(String, call, row) = string_make(text, length);
    return true;
}

// to_char gives NULL for an infinity or an empty format, and strftime spells the infinity.
static bool write_time_row(const Call *call, size_t row) {
    bool is_interval = call->args[VALUE_ARG].type.id == TYPE_INTERVAL;
    int64_t timestamp = is_interval ? 0 : CALL_ARG(int64_t, call, VALUE_ARG, row);
    bool is_finite = timestamp_is_finite(timestamp);
    if (call_variant(call) == PATTERNS &&
        (!is_finite || CALL_ARG(String, call, FORMAT_ARG, row).length == 0))
        return set_text(call, row, "", 0) && call_set_null(call, row);
    const Compiled *compiled = format_of_row(call, row);
    TRY(compiled);
    if (!is_finite) {
        const char *word = timestamp < 0 ? "-infinity" : "infinity";
        return set_text(call, row, word, strlen(word));
    }
    TimeFields fields = is_interval ? interval_fields(CALL_ARG(Interval, call, VALUE_ARG, row))
                                    : timestamp_fields(call, timestamp);
    const char *end = time_format_write(&compiled->format, &fields, compiled->room);
    if (!end)
        return FAIL(call->err, SQLSTATE_INVALID_DATETIME_FORMAT,
                    "invalid format specification for an interval value");
    return set_text(call, row, compiled->room, (size_t)(end - compiled->room));
}
ROW_KERNEL(write_time)

// As date_trunc names it. NULL if the format shows seconds.
static const char *finest_unit(const TimeFormat *format) {
    bool shows_hour = false, shows_minute = false;
    for (size_t i = 0; i < format->count; i++) {
        TimePart part = format->items[i].part;
        if (part == PART_SECOND || part == PART_SECOND_OF_DAY || part == PART_FRACTION) return NULL;
        shows_minute |= part == PART_MINUTE;
        shows_hour |= part == PART_HOUR || part == PART_HOUR_OF_12 || part == PART_MERIDIEM;
    }
    return shows_minute ? "minute" : shows_hour ? "hour" : "day";
}

bool format_drop_unseen_time(const Expr **expr, Arena *arena, Error *err) {
    const Expr *call = *expr;
    if (call->kind != EXPR_CALL || call->function->kernel != write_time) return true;
    const Expr *time = call->args[VALUE_ARG];
    // A zone's offset may change within the unit.
    bool has_steady_clock =
        time->type.id == TYPE_TIMESTAMP ||
        (time->type.id == TYPE_TIMESTAMPTZ && time_zone_is_utc(session_zone(call->session)));
    if (!has_steady_clock || !session_allows_shortcuts(call->session)) return true;
    void *prepared = NULL;
    TRY(prepare_format(call, arena, &prepared, err));
    const char *unit = prepared ? finest_unit(&((const Compiled *)prepared)->format) : NULL;
    if (!unit) return true;

    ExprBuilder builder = {.arena = arena, .session = call->session, .err = err};
    Value name = value_string(type_of(TYPE_TEXT), unit, strlen(unit));
    const Expr *args[] = {build_constant(&builder, name), time};
    TRY(args[0] && (time = build_call(&builder, "date_trunc", args, 2)));
    Expr coarser = *call;
    coarser.args = (const Expr *[]){time, call->args[FORMAT_ARG]};
    return (*expr = expr_new(coarser, arena, err)) != NULL;
}

static bool to_char_can_fail(const Expr *call) {
    return call->args[VALUE_ARG]->type.id == TYPE_INTERVAL;
}

// strftime takes its arguments in either order.
static bool bind_strftime(BIND_PARAMETERS) {
    TypeId second = args[1]->type.id;
    bool has_format_first =
        second == TYPE_DATE || second == TYPE_TIMESTAMP || second == TYPE_TIMESTAMPTZ;
    const Expr *pair[] = {args[!has_format_first], args[has_format_first]};
    TRY(bind_dated_source(builder, function, pair, count, result));
    TRY(bind_dates_as_timestamps(builder, function, pair, count, result));
    args[VALUE_ARG] = pair[1];
    if (pair[0]->type.id != TYPE_UNKNOWN && pair[0]->type.id != TYPE_TEXT &&
        cast_context(pair[0]->type, *result) != CAST_IMPLICIT) {
        overload_error(builder, function->name, args, count, false);
        return false;
    }
    args[FORMAT_ARG] = build_cast(builder, pair[0], *result, CAST_IMPLICIT);
    return args[FORMAT_ARG] != NULL;
}

// ---- Reading

static bool set_read_time(const Call *call, size_t row, const ReadTime *read) {
    TypeId type = call->result->type.id;
    if (type == TYPE_DATE) {
        CALL_RESULT(int32_t, call, row) = (int32_t)read->days;
        return date_in_range(read->days) || call_out_of_range(call, "date");
    }
    int64_t time = read->time;
    if (read->precision > 0)
        time = (time + read->precision / 2) / read->precision * read->precision;
    Int128 timestamp = (Int128)read->days * MICROSECONDS_PER_DAY + time - read->offset;
    const TimeZone *zone = read->has_zone || type == TYPE_TIMESTAMP ? read->zone : call_zone(call);
    if (zone && timestamp_in_range(timestamp))
        timestamp = time_zone_to_utc(zone, (int64_t)timestamp);
    return call_set_timestamp(call, row, timestamp);
}

static bool read_infinity(TextCursor text, int64_t *out) {
    text = cursor_trim(text);
    *out = cursor_accept(&text, '-') ? TIMESTAMP_MINUS_INFINITY : TIMESTAMP_INFINITY;
    return cursor_is_word(text, "infinity");
}

static bool read_time_row(const Call *call, size_t row) {
    const Compiled *compiled = format_of_row(call, row);
    TRY(compiled);
    TextCursor text = call_text(call, VALUE_ARG, row);
    ReadTime read;
    if (call_variant(call) == PATTERNS)
        return time_read_patterns(&compiled->format, text, &read, call->err) &&
               set_read_time(call, row, &read);
    for (; compiled; compiled = compiled->next)
        if (time_read_specifiers(&compiled->format, text, &read, call->err))
            return set_read_time(call, row, &read);
    return read_infinity(text, &CALL_RESULT(int64_t, call, row)) ||
           (call_variant(call) == SPECIFIERS_OR_NULL && call_set_null(call, row));
}
ROW_KERNEL(read_time)

static bool reads_zone(const TimeFormat *format) {
    for (size_t i = 0; i < format->count; i++)
        if (format->items[i].part == PART_ZONE_OFFSET || format->items[i].part == PART_ZONE_NAME)
            return true;
    return false;
}

// A constant format that reads a zone gives a timestamptz.
static bool bind_strptime(BIND_PARAMETERS) {
    TRY(expr_simplify(args[FORMAT_ARG], builder->arena, &args[FORMAT_ARG], builder->err));
    const Expr *formats = args[FORMAT_ARG];
    if (!expr_has_value(formats)) return true;
    const Compiled *compiled = compile(function->variant, formats->type, &formats->value.as.string,
                                       builder->arena, builder->err);
    TRY(compiled);
    for (; compiled; compiled = compiled->next)
        if (reads_zone(&compiled->format)) *result = type_of(TYPE_TIMESTAMPTZ);
    return true;
}

static bool format_can_fail(const Expr *call) {
    const Expr *text = call->args[FORMAT_ARG];
    return !expr_has_value(text) ||
           !time_format_specifiers_are_valid(string_cursor(&text->value.as.string));
}

#define TO_CHAR                                                                                    \
    .kernel = write_time, .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL,                       \
    .can_fail = to_char_can_fail, .prepare = prepare_format

// clang-format off
const Function time_format_functions[] = {
    {.name = "to_char", .signature = "(t timestamp, format text) -> text", TO_CHAR,
     .doc = "Writes a time by the [patterns](time.md#formats) in `format`.",
     .example = "to_char(TIMESTAMP '2024-03-05 14:07', 'Dy FMDDth Mon, HH12:MI am')",
     .result = "Tue 5th Mar, 02:07 pm"},
    {.name = "to_char", .signature = "(t timestamptz, format text) -> text", TO_CHAR,
     .example = "to_char(DATE '2024-12-31', 'IYYY-\"W\"IW TZ')", .result = "2025-W01 UTC"},
    {.name = "to_char", .signature = "(i interval, format text) -> text", TO_CHAR,
     .example = "to_char(INTERVAL '30 hours 5 min', 'HH24:MI')", .result = "30:05"},
    {.name = "to_date", .signature = "(s text, format text) -> date", .kernel = read_time,
     .flags = FUNCTION_CAN_FAIL, .prepare = prepare_format,
     .doc = "Reads a date by the patterns in `format`.",
     .example = "to_date('5 Mar 2024', 'DD Mon YYYY')", .result = "2024-03-05"},
    {.name = "to_timestamp", .signature = "(s text, format text) -> timestamptz",
     .kernel = read_time, .flags = FUNCTION_CAN_FAIL, .prepare = prepare_format,
     .doc = "Reads an instant by the patterns in `format`.",
     .example = "to_timestamp('240305 1407', 'YYMMDD HH24MI')", .result = "2024-03-05 14:07:00+00"},
    {.name = "strftime", .signature = "(t any, format any) -> text", .kernel = write_time,
     .flags = FUNCTION_CAN_FAIL, .variant = SPECIFIERS, .bind = bind_strftime,
     .can_fail = format_can_fail, .prepare = prepare_format,
     .doc = "Writes a date or timestamp by the `%` specifiers in `format`, which may come first.",
     .example = "strftime(DATE '2024-03-05', '%a %-d %B %Y')", .result = "Tue 5 March 2024"},
    {.name = "strptime", .signature = "(s text, format text) -> timestamp", .kernel = read_time,
     .flags = FUNCTION_CAN_FAIL, .variant = SPECIFIERS, .bind = bind_strptime,
     .prepare = prepare_format,
     .doc = "Reads a timestamp by the `%` specifiers in `format`; a timestamptz with `%z` or `%Z`.",
     .example = "strptime('5/3/2024', '%d/%m/%Y')", .result = "2024-03-05 00:00:00"},
    {.name = "strptime", .signature = "(s text, formats text[]) -> timestamp", .kernel = read_time,
     .flags = FUNCTION_CAN_FAIL, .variant = SPECIFIERS, .bind = bind_strptime,
     .prepare = prepare_format, .doc = "Reads a timestamp by the first of the formats that fits.",
     .example = "strptime('5/3/2024', ['%Y-%m-%d', '%d/%m/%Y'])", .result = "2024-03-05 00:00:00"},
    {.name = "try_strptime", .signature = "(s text, format text) -> timestamp", .kernel = read_time,
     .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .variant = SPECIFIERS_OR_NULL,
     .bind = bind_strptime, .can_fail = format_can_fail, .prepare = prepare_format,
     .doc = "`strptime`, but NULL for text that does not fit.",
     .example = "try_strptime('30/2/2024', '%d/%m/%Y') IS NULL", .result = "t"},
    {.name = "try_strptime", .signature = "(s text, formats text[]) -> timestamp", .kernel = read_time,
     .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .variant = SPECIFIERS_OR_NULL,
     .bind = bind_strptime, .prepare = prepare_format,
     .example = "try_strptime('soon', ['%Y-%m-%d', '%d/%m/%Y']) IS NULL", .result = "t"},
    {0},
};
// clang-format on
