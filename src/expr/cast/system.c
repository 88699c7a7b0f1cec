#include "expr/cast/system.h"

#include "expr/failures.h"
#include "vector/bounds.h"
#include "vector/opaque.h"
#include "vector/text/datetime_text.h"
#include "vector/text/fixed_text.h"
#include "vector/time/calendar.h"

static bool is_procedure(Type type) {
    return type.system == SYSTEM_REGPROC || type.system == SYSTEM_REGPROCEDURE;
}

static CastContext to_reg_context(Type from, Type to) {
    if (type_is_text(from)) return to.system == SYSTEM_REGCLASS ? CAST_IMPLICIT : CAST_EXPLICIT;
    bool converts = type_is_integer(from) || (is_procedure(from) && is_procedure(to));
    return converts ? CAST_IMPLICIT : CAST_NEVER;
}

bool system_cast_context(Type from, Type to, CastContext *out) {
    if (type_is_reg(to))
        *out = to_reg_context(from, to);
    else if (to.system == SYSTEM_OID && type_is_oid_like(from))
        *out = CAST_IMPLICIT;
    else if (to.system == SYSTEM_TIMETZ && from.id == TYPE_TIME)
        *out = CAST_IMPLICIT;
    else if ((type_is_reg(from) && type_is_integer(to)) ||
             (from.system == SYSTEM_TIMETZ && to.id == TYPE_TIME) ||
             (to.system == SYSTEM_TIMETZ && from.id == TYPE_TIMESTAMPTZ))
        *out = CAST_ASSIGNMENT;
    else
        return false;
    return true;
}

static bool load_oid(const ValueCast *cast, const void *in, uint32_t *out) {
    Int128 number = type_is_reg(cast->from) ? reg_unpack(in).oid
                                            : storage_load_integer(type_storage(cast->from), in, 0);
    *out = (uint32_t)number;
    return number == *out ||
           FAIL(cast->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "OID out of range");
}

static bool oid_to_reg(const ValueCast *cast, const void *in, void *out) {
    Reg reg = {0};
    return load_oid(cast, in, &reg.oid) && reg_pack(reg, cast->arena, out, cast->err);
}

static bool reg_to_integer(const ValueCast *cast, const void *in, void *out) {
    uint32_t oid = reg_unpack(in).oid;
    if (oid > bounds_of_type(cast->to).max) return fail_out_of_range(cast->to, cast->err);
    storage_store_integer(type_storage(cast->to), out, 0, oid);
    return true;
}

static bool timetz_to_time(const ValueCast *cast, const void *in, void *out) {
    UNUSED(cast);
    *(int64_t *)out = timetz_unpack(in).microseconds;
    return true;
}

static String timetz_of(int64_t time, int64_t offset) {
    return timetz_pack((TimeTz){time, (int32_t)(-offset / MICROSECONDS_PER_SECOND)});
}

static bool time_to_timetz(const ValueCast *cast, const void *in, void *out) {
    int64_t time = *(const int64_t *)in;
    *(String *)out = timetz_of(time, time_zone_offset_today(cast->style->zone, time));
    return true;
}

static bool instant_to_timetz(const ValueCast *cast, const void *in, void *out) {
    int64_t instant = *(const int64_t *)in;
    if (!timestamp_is_finite(instant))
        return FAIL(cast->err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "timestamp out of range");
    int64_t offset = time_zone_state(cast->style->zone, instant)->offset;
    *(String *)out = timetz_of(timestamp_time(timestamp_time(instant) + offset), offset);
    return true;
}

// The cast spells out the mask that the output format may leave out.
static bool inet_to_text(const ValueCast *cast, const void *in, void *out) {
    Buffer text = buffer_new(cast->arena);
    Inet inet = inet_unpack(in);
    inet_format(&inet, true, &text);
    return buffer_check(&text, cast->err) &&
           text_fit(cast->to, string_make(text.data, text.length), cast->arena, out, cast->err);
}

CastStep *system_cast_step(Type from, Type to) {
    if (type_is_reg(to) && type_is_oid_like(from)) return oid_to_reg;
    if (type_is_reg(from) && type_is_integer(to)) return reg_to_integer;
    if (from.system == SYSTEM_TIMETZ && to.id == TYPE_TIME) return timetz_to_time;
    if (to.system == SYSTEM_TIMETZ && from.id == TYPE_TIME) return time_to_timetz;
    if (to.system == SYSTEM_TIMETZ && from.id == TYPE_TIMESTAMPTZ) return instant_to_timetz;
    return from.system == SYSTEM_INET && type_is_text(to) ? inet_to_text : NULL;
}
