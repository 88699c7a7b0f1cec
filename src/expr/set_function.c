// Series of numbers and of timestamps, and the elements of lists.
#include "expr/set_function.h"

#include "kernel/narrow.h"
#include "vector/packed.h"
#include "vector/time/interval.h"

enum { ARG_FIRST, ARG_LAST, ARG_STEP };

static bool check_step(Int128 step, Error *err) {
    return step != 0 || FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "step size cannot equal zero");
}

bool series_length(int64_t first, int64_t last, int64_t step, bool inclusive, UInt128 *out,
                   Error *err) {
    TRY(check_step(step, err));
    Int128 distance = step > 0 ? (Int128)last - first : (Int128)first - last;
    Int128 stride = step > 0 ? step : -(Int128)step;
    distance -= !inclusive;
    *out = distance < 0 ? 0 : (UInt128)(distance / stride + 1);
    return true;
}

static Int128 number_at(const SetCall *call, size_t arg) {
    const Vector *vector = &call->args[arg];
    return storage_load_integer(type_storage(vector->type), vector->values, call->row);
}

// Values are computed in wrapping arithmetic, which is exact because every one of them fits.
static bool fill_integers(const SetCall *call, bool inclusive, const SetCursor *cursor,
                          uint32_t room, void *values, uint32_t *count) {
    int64_t first = (int64_t)number_at(call, ARG_FIRST);
    int64_t step = (int64_t)number_at(call, ARG_STEP);
    UInt128 length = 0;
    TRY(series_length(first, (int64_t)number_at(call, ARG_LAST), step, inclusive, &length,
                      call->err));
    *count = (uint32_t)MIN(length - cursor->given, room);
    uint64_t start = (uint64_t)first + cursor->given * (uint64_t)step;
    narrow_kernels()->series((int64_t)start, step, *count, type_width(call->args->type), values);
    return true;
}

static bool is_within(Int128 value, Int128 last, bool ascends, bool inclusive) {
    return value == last ? inclusive : (value < last) == ascends;
}

static bool fill_wide_numerics(const SetCall *call, bool inclusive, SetCursor *cursor,
                               uint32_t room, Int128 *values, uint32_t *count) {
    Int128 last = number_at(call, ARG_LAST);
    Int128 step = number_at(call, ARG_STEP);
    TRY(check_step(step, call->err));
    if (cursor->given == 0) cursor->next = number_at(call, ARG_FIRST);
    for (*count = 0; *count < room && is_within(cursor->next, last, step > 0, inclusive);) {
        values[(*count)++] = cursor->next;
        if (__builtin_add_overflow(cursor->next, step, &cursor->next))
            cursor->next = step > 0 ? last + 1 : last - 1;
    }
    return true;
}

// The step is added again and again, so a series of months that meets a short one stays early.
static bool fill_timestamps(const SetCall *call, bool inclusive, SetCursor *cursor, uint32_t room,
                            int64_t *values, uint32_t *count) {
    Int128 last = number_at(call, ARG_LAST);
    Interval step = ((const Interval *)call->args[ARG_STEP].values)[call->row];
    Int128 span = interval_span(step);
    TRY(check_step(span, call->err));
    bool has_zone = call->args->type.id == TYPE_TIMESTAMPTZ;
    const TimeZone *zone = has_zone ? session_zone(call->session) : NULL;
    int64_t next = (int64_t)(cursor->given == 0 ? number_at(call, ARG_FIRST) : cursor->next);
    for (*count = 0; *count < room && is_within(next, last, span > 0, inclusive);) {
        int64_t value = values[(*count)++] = next;
        TRY(timestamp_add_interval(value, step, 1, zone, &next, call->err));
        if (next == value)
            return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                        "the series never ends, because its step does not move it");
    }
    cursor->next = next;
    return true;
}

static bool fill_series(const SetCall *call, bool inclusive, SetCursor *cursor, uint32_t room,
                        Vector *out, uint32_t at, uint32_t *count) {
    size_t width = type_width(out->type);
    void *values = (char *)out->values + at * width;
    if (call->args[ARG_STEP].type.id == TYPE_INTERVAL)
        return fill_timestamps(call, inclusive, cursor, room, values, count);
    if (width == sizeof(Int128))
        return fill_wide_numerics(call, inclusive, cursor, room, values, count);
    return fill_integers(call, inclusive, cursor, room, values, count);
}

static bool fill_inclusive(const SetCall *call, SetCursor *cursor, uint32_t room, Vector *out,
                           uint32_t at, uint32_t *count) {
    return fill_series(call, true, cursor, room, out, at, count);
}

static bool fill_exclusive(const SetCall *call, SetCursor *cursor, uint32_t room, Vector *out,
                           uint32_t at, uint32_t *count) {
    return fill_series(call, false, cursor, room, out, at, count);
}

static bool fill_elements(const SetCall *call, SetCursor *cursor, uint32_t room, Vector *out,
                          uint32_t at, uint32_t *count) {
    const String *value = (const String *)call->args->values + call->row;
    PackedList list = packed_list(value, packed_width(out->type));
    uint32_t first = (uint32_t)cursor->given;
    *count = MIN(list.count - first, room);
    return packed_list_read(&list, first, *count, call->scratch, out, at, call->err);
}

const SetFunction generate_series_function = {"generate_series", fill_inclusive};
const SetFunction range_function = {"range", fill_exclusive};
const SetFunction unnest_function = {"unnest", fill_elements};
