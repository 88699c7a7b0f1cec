#include "expr/functions/time/field_call.h"

#include "expr/functions/hooks.h"
#include "kernel/date.h"
#include "vector/time/date_field_names.h"

enum { NAME_ARG = 0, ZONE_ARG = 2 };

DateField constant_field(const Expr *name) {
    return expr_has_value(name) ? date_field_named(string_cursor(&name->value.as.string))
                                : FIELD_UNKNOWN;
}

DateField field_of_call(const Expr *call) {
    return call->arg_count > 1 ? constant_field(call->args[NAME_ARG])
                               : (DateField)call->function->variant;
}

static size_t source_arg(const Expr *call) {
    return call->arg_count > 1;
}

// ---- Running a call

static bool find_local(FieldRows *rows) {
    const Call *call = rows->call;
    rows->local = rows->source;
    if (call->arg_count > ZONE_ARG)
        TRY(time_zone_find_any(call_text(call, ZONE_ARG, rows->first), &rows->zone, call->err));
    if (!rows->zone || rows->field == FIELD_EPOCH) return true;
    int64_t *local = arena_buffer(call->scratch, rows->count, sizeof *local, call->err);
    TRY(local);
    time_zone_to_local_all(rows->zone, rows->source, rows->count, local);
    rows->local = local;
    return true;
}

static FieldRows field_rows(const Call *call, size_t first, size_t count) {
    size_t arg = source_arg(call->expr);
    const Vector *source = &call->args[arg];
    size_t source_offset = call_position(call, arg, first) * type_width(source->type);
    return (FieldRows){.call = call,
                       .field = arg > 0 ? date_field_named(call_text(call, NAME_ARG, first))
                                        : (DateField)call_variant(call),
                       .first = first,
                       .count = count,
                       .type = source->type.id,
                       .zone = zone_of_arg(call->expr, arg),
                       .source = (const uint8_t *)source->values + source_offset,
                       .result = (uint8_t *)call->result->values +
                                 first * type_width(call->result->type)};
}

bool call_by_field(const Call *call, bool (*step)(const FieldRows *rows)) {
    bool is_uniform = true;
    for (size_t arg = 0; arg < call->arg_count; arg++)
        is_uniform &= arg == source_arg(call->expr) || call_arg_is_constant(call, arg);
    size_t count = is_uniform ? call->rows : 1;
    if (call->result->validity)
        memset(call->result->values, 0, call->rows * type_width(call->result->type));
    for (size_t first = 0; first < call->rows; first += count) {
        if (call_first_value(call, first, first + count) == first + count) continue;
        FieldRows rows = field_rows(call, first, count);
        TRY(find_local(&rows) && step(&rows));
    }
    return true;
}

bool refuse_field(const FieldRows *rows, TypeId type, bool is_known) {
    const Call *call = rows->call;
    const char *function = call->expr->function->name;
    TextCursor name = call->arg_count > 1 ? call_text(call, NAME_ARG, rows->first)
                                          : (TextCursor){function, function + strlen(function)};
    return FAIL(call->err,
                is_known ? SQLSTATE_FEATURE_NOT_SUPPORTED : SQLSTATE_INVALID_PARAMETER_VALUE,
                "unit \"%.*s\" not %s for type %s", QUOTED(name),
                is_known ? "supported" : "recognized", type_id_name(type));
}

bool field_each_infinity(const FieldRows *rows,
                         bool (*step)(const FieldRows *rows, size_t i, bool negative)) {
    if (rows->type == TYPE_TIME || rows->type == TYPE_INTERVAL) return true;
    Storage storage = type_storage(type_of(rows->type));
    if (!date_kernels()->any_infinite(storage, rows->source, rows->count)) return true;
    for (size_t i = 0; i < rows->count; i++) {
        int64_t value = (int64_t)storage_load_integer(storage, rows->source, i);
        bool is_finite =
            rows->type == TYPE_DATE ? date_is_finite((int32_t)value) : timestamp_is_finite(value);
        if (!is_finite && !call_is_null(rows->call, rows->first + i)) TRY(step(rows, i, value < 0));
    }
    return true;
}

static bool drop_row(const FieldRows *rows, size_t i, bool negative) {
    UNUSED(negative);
    return call_set_null(rows->call, rows->first + i);
}

bool field_drop_infinities(const FieldRows *rows) {
    return field_each_infinity(rows, drop_row);
}

// ---- Reading a field

bool type_has_field(TypeId type, DateField field) {
    if (field == FIELD_EPOCH) return true;
    switch (type) {
    case TYPE_DATE: return field >= FIELD_DAY && field < FIELD_EPOCH;
    case TYPE_TIME: return field <= FIELD_HOUR;
    case TYPE_TIMESTAMP: return field < FIELD_EPOCH;
    case TYPE_TIMESTAMPTZ: return field != FIELD_UNKNOWN;
    default: return field <= FIELD_MILLENNIUM && field != FIELD_WEEK;
    }
}

static int64_t interval_field(Interval interval, DateField field) {
    switch (field) {
    case FIELD_DAY: return interval.days;
    case FIELD_MONTH: return interval.months % 12;
    case FIELD_QUARTER: return interval.months % 12 / 3 + 1;
    case FIELD_YEAR: return interval.months / 12;
    case FIELD_DECADE: return interval.months / 120;
    case FIELD_CENTURY: return interval.months / 1200;
    case FIELD_MILLENNIUM: return interval.months / 12000;
    default: return clock_field(interval.microseconds, field);
    }
}

static int64_t zone_field(int64_t offset, DateField field) {
    if (field == FIELD_ZONE) return offset / MICROSECONDS_PER_SECOND;
    return clock_field(offset, field == FIELD_ZONE_HOUR ? FIELD_HOUR : FIELD_MINUTE);
}

bool field_read(const FieldRows *rows, DateField field, int64_t *out) {
    const int64_t *times = rows->source;
    if (rows->type == TYPE_INTERVAL) {
        for (size_t i = 0; i < rows->count; i++)
            out[i] = interval_field(((const Interval *)rows->source)[i], field);
    } else if (rows->type == TYPE_TIME) {
        for (size_t i = 0; i < rows->count; i++)
            out[i] = clock_field(times[i], field);
    } else if (field >= FIELD_ZONE) {
        for (size_t i = 0; i < rows->count; i++)
            out[i] = zone_field(time_zone_state(rows->zone, times[i])->offset, field);
    } else if (field <= FIELD_HOUR && rows->type == TYPE_DATE) {
        memset(out, 0, rows->count * sizeof *out);
    } else if (field <= FIELD_HOUR) {
        date_kernels()->clock_fields(rows->local, field, rows->count, out);
    } else if (rows->type == TYPE_DATE) {
        date_kernels()->date_fields(rows->source, field, rows->count, out);
    } else {
        int32_t *dates =
            arena_buffer(rows->call->scratch, rows->count, sizeof *dates, rows->call->err);
        TRY(dates);
        date_kernels()->timestamp_dates(rows->local, rows->count, dates);
        date_kernels()->date_fields(dates, field, rows->count, out);
    }
    return true;
}

bool field_source_is_finite(const Expr *call, const Bounds *args) {
    size_t arg = source_arg(call);
    Type type = call->args[arg]->type;
    if (type.id == TYPE_DATE) return date_in_range(args[arg].min) && date_in_range(args[arg].max);
    return type_is_timestamp(type) && bounds_are_timestamps(args[arg]);
}

void field_bounds(const Expr *call, DateField field, const Bounds *args, Bounds *out) {
    static const struct {
        int32_t min, max;
    } cycles[FIELD_UNKNOWN] = {
        [FIELD_MICROSECOND] = {0, 59999999},
        [FIELD_MILLISECOND] = {0, 59999999},
        [FIELD_SECOND] = {0, 59999999},
        [FIELD_MINUTE] = {0, 59},
        [FIELD_HOUR] = {0, 23},
        [FIELD_DAY] = {1, 31},
        [FIELD_WEEK] = {1, 53},
        [FIELD_MONTH] = {1, 12},
        [FIELD_QUARTER] = {1, 4},
        [FIELD_DAY_OF_WEEK] = {0, 6},
        [FIELD_ISO_DAY_OF_WEEK] = {1, 7},
        [FIELD_DAY_OF_YEAR] = {1, 366},
    };
    size_t arg = source_arg(call);
    TypeId type = call->args[arg]->type.id;
    if (type == TYPE_TIME || type == TYPE_INTERVAL || field >= FIELD_JULIAN) return;
    if (!field_is_monotonic(field)) {
        out->min = cycles[field].min;
        out->max = cycles[field].max;
        return;
    }
    bool is_date = type == TYPE_DATE;
    Bounds local = bounds_to_local(zone_of_arg(call, arg), args[arg]);
    out->min = date_field(is_date ? (int32_t)local.min : timestamp_date((int64_t)local.min), field);
    out->max = date_field(is_date ? (int32_t)local.max : timestamp_date((int64_t)local.max), field);
}
