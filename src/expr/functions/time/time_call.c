#include "expr/functions/time/time_call.h"

#include "expr/build/overload.h"
#include "expr/functions/hooks.h"

bool constant_zone(const Expr *name, const TimeZone **out) {
    Error ignored;
    return expr_has_value(name) &&
           time_zone_find_any(string_cursor(&name->value.as.string), out, &ignored);
}

size_t call_first_value(const Call *call, size_t first, size_t end) {
    while (first < end && call_is_null(call, first))
        first++;
    return first;
}

static Int128 shift_bound(Int128 bound, int64_t offset) {
    if (!timestamp_is_finite((int64_t)bound)) return bound;
    return MIN(MAX(bound + offset, TIMESTAMP_MINUS_INFINITY), TIMESTAMP_INFINITY);
}

static Bounds shift_bounds(Bounds bounds, int64_t least, int64_t most) {
    bounds.min = shift_bound(bounds.min, least);
    bounds.max = shift_bound(bounds.max, most);
    return bounds;
}

Bounds bounds_to_local(const TimeZone *zone, Bounds instants) {
    int64_t min;
    int64_t max;
    time_zone_offset_range(zone, &min, &max);
    return shift_bounds(instants, min, max);
}

Bounds bounds_to_utc(const TimeZone *zone, Bounds locals) {
    int64_t min;
    int64_t max;
    time_zone_offset_range(zone, &min, &max);
    return shift_bounds(locals, -max, -min);
}

bool bounds_are_timestamps(Bounds bounds) {
    return timestamp_in_range(bounds.min) && timestamp_in_range(bounds.max);
}

bool bind_dates_as_timestamps(BIND_PARAMETERS) {
    for (uint32_t i = 0; i < count; i++)
        if (args[i]->type.id == TYPE_DATE)
            TRY(args[i] = build_cast(builder, args[i], type_of(TYPE_TIMESTAMP), CAST_IMPLICIT));
    return true;
}

bool bind_dated_source(BIND_PARAMETERS) {
    const Expr **source = &args[count - 1];
    if ((*source)->type.id == TYPE_UNKNOWN)
        TRY(*source = build_cast(builder, *source, type_of(TYPE_TIMESTAMP), CAST_IMPLICIT));
    TypeId id = (*source)->type.id;
    if (id == TYPE_DATE || id == TYPE_TIMESTAMP || id == TYPE_TIMESTAMPTZ) return true;
    overload_error(builder, function->name, args, count, false);
    return false;
}

bool bind_time_source(BIND_PARAMETERS) {
    TypeId id = args[count - 1]->type.id;
    return id == TYPE_TIME || id == TYPE_INTERVAL ||
           bind_dated_source(builder, function, args, count, result);
}
