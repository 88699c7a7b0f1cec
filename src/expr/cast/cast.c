// The rules of casts: which exist, which can fail, and where two types meet.
#include "expr/cast/cast.h"

#include "expr/cast/system.h"
#include "vector/bounds.h"
#include "vector/number/numeric.h"

// The scale of a numeric whose source does not suggest one.
enum { DEFAULT_NUMERIC_SCALE = 16 };

// Beside those among numbers, between integers and booleans, and to and from text.
static const struct {
    TypeId from, to;
    CastContext context;
} other_casts[] = {
    {TYPE_DATE, TYPE_TIMESTAMP, CAST_IMPLICIT},
    {TYPE_DATE, TYPE_TIMESTAMPTZ, CAST_IMPLICIT},
    {TYPE_TIME, TYPE_INTERVAL, CAST_IMPLICIT},
    {TYPE_TIMESTAMP, TYPE_DATE, CAST_ASSIGNMENT},
    {TYPE_TIMESTAMP, TYPE_TIME, CAST_ASSIGNMENT},
    {TYPE_TIMESTAMP, TYPE_TIMESTAMPTZ, CAST_IMPLICIT},
    {TYPE_TIMESTAMPTZ, TYPE_DATE, CAST_ASSIGNMENT},
    {TYPE_TIMESTAMPTZ, TYPE_TIME, CAST_ASSIGNMENT},
    {TYPE_TIMESTAMPTZ, TYPE_TIMESTAMP, CAST_ASSIGNMENT},
    {TYPE_INTERVAL, TYPE_TIME, CAST_ASSIGNMENT},
    {TYPE_JSON, TYPE_JSONB, CAST_ASSIGNMENT},
    {TYPE_JSONB, TYPE_JSON, CAST_ASSIGNMENT},
    {TYPE_JSONB, TYPE_BOOL, CAST_EXPLICIT},
};

// Whether every value of one integer or numeric type rounds to a value of the other.
static bool range_fits(Type from, Type to) {
    Bounds source = bounds_of_type(from);
    Bounds target = bounds_of_type(to);
    int shift = to.scale - from.scale;
    return numeric_shift(source.min, shift, ROUNDING_NEAREST, &source.min) &&
           numeric_shift(source.max, shift, ROUNDING_NEAREST, &source.max) &&
           source.min >= target.min && source.max <= target.max;
}

static bool number_widens(Type from, Type to) {
    if (type_is_integer(to)) return type_is_integer(from) && range_fits(from, to);
    return from.id <= to.id; // The ids run from integers through numeric and real to double.
}

// The first child with this name, or `child_count`.
static uint32_t find_child(Type type, const char *name) {
    uint32_t index = 0;
    while (index < type.child_count && strcmp(type.children[index].name, name) != 0)
        index++;
    return index;
}

uint32_t cast_source_child(Type from, Type to, uint32_t child) {
    const char *name = to.children[child].name;
    if (strcmp(from.children[child].name, name) == 0) return child;
    uint32_t namesake = find_child(from, name);
    if (namesake < from.child_count) return namesake;
    return find_child(to, from.children[child].name) < to.child_count ? from.child_count : child;
}

static Type source_type(Type from, Type to, uint32_t child) {
    return from.children[cast_source_child(from, to, child)].type;
}

static bool nest_alike(Type from, Type to) {
    TRY(type_is_nested(from) && from.id == to.id && from.child_count == to.child_count);
    for (uint32_t i = 0; i < to.child_count; i++)
        TRY(cast_source_child(from, to, i) < from.child_count);
    return true;
}

static CastContext children_context(Type from, Type to) {
    CastContext context = CAST_IMPLICIT;
    for (uint32_t i = 0; i < from.child_count; i++) {
        CastContext child = cast_context(source_type(from, to, i), to.children[i].type);
        context = MAX(context, child);
    }
    return context;
}

bool cast_reads_json(Type from, Type to) {
    if (!type_is_json(from) || type_is_json(to)) return false;
    if (type_is_variant(from)) return true;
    return from.id == TYPE_JSON ? !type_is_text(to) : type_is_nested(to);
}

bool cast_writes_json(Type from, Type to) {
    if (from.id == TYPE_UNKNOWN || type_is_text(from) || type_is_json(from)) return false;
    return type_is_variant(to) || (type_is_json(to) && type_is_nested(from));
}

// PostgreSQL has these casts only for `integer`, and DuckDB for every width.
static bool are_boolean_and_integer(Type a, Type b) {
    return a.id == TYPE_BOOL && type_is_integer(b) && !b.system;
}

CastContext cast_context(Type from, Type to) {
    if (nest_alike(from, to)) return children_context(from, to);
    if (type_equal(from, to) || from.id == TYPE_UNKNOWN) return CAST_IMPLICIT;
    if (to.id == TYPE_UNKNOWN) return CAST_NEVER;
    if (type_is_variant(to) && from.id != TYPE_JSONB) return CAST_ASSIGNMENT;
    if (from.id == TYPE_JSONB && to.id == TYPE_JSONB) return CAST_IMPLICIT;
    CastContext context;
    if (system_cast_context(from, to, &context)) return context;
    if (type_is_number(from) && type_is_number(to))
        return number_widens(from, to) ? CAST_IMPLICIT : CAST_ASSIGNMENT;
    if (type_is_text(to)) return type_is_text(from) ? CAST_IMPLICIT : CAST_ASSIGNMENT;
    if (type_is_text(from) || (from.id == TYPE_JSONB && type_is_number(to))) return CAST_EXPLICIT;
    if (cast_reads_json(from, to) || cast_writes_json(from, to)) return CAST_EXPLICIT;
    if (are_boolean_and_integer(from, to) || are_boolean_and_integer(to, from))
        return CAST_EXPLICIT;
    for (size_t i = 0; i < COUNT_OF(other_casts); i++)
        if (other_casts[i].from == from.id && other_casts[i].to == to.id)
            return other_casts[i].context;
    return CAST_NEVER;
}

bool cast_changes_keys(Type from, Type to) {
    return from.id == TYPE_MAP && to.id == TYPE_MAP &&
           !type_equal(type_element(from).children->type, type_element(to).children->type);
}

bool cast_can_fail(Type from, Type to) {
    if (type_equal(from, to) || type_is_text(to)) return false;
    if (cast_writes_json(from, to) || cast_changes_keys(from, to)) return true;
    if (nest_alike(from, to)) {
        for (uint32_t i = 0; i < from.child_count; i++)
            if (cast_can_fail(source_type(from, to, i), to.children[i].type)) return true;
        return false;
    }
    if (from.id == TYPE_JSONB) return !type_is_json(to);
    if (to.id == TYPE_OPAQUE) return !type_is_reg(to) || from.id != TYPE_UINT32;
    if (type_is_reg(from) && to.system == SYSTEM_OID) return false;
    if (type_is_float(from)) return to.id != TYPE_FLOAT64;
    if (type_is_number(from) && type_is_number(to))
        return !type_is_float(to) && !range_fits(from, to);
    return type_storage(from) == STORAGE_STRING || from.id == TYPE_DATE;
}

bool cast_moves_clock(Type from, Type to, const TimeZone *zone) {
    bool has_instant = from.id == TYPE_TIMESTAMPTZ || to.id == TYPE_TIMESTAMPTZ;
    bool has_text = type_storage(from) == STORAGE_STRING || type_storage(to) == STORAGE_STRING;
    return has_instant && from.id != to.id && !has_text && !time_zone_is_utc(zone);
}

Type cast_numeric_type(Type from) {
    if (from.id == TYPE_NUMERIC) return from;
    if (type_is_integer(from)) return type_numeric(numeric_digits(bounds_of_type(from).max), 0);
    return type_with_shown_scale(type_numeric(NUMERIC_MAX_DIGITS, DEFAULT_NUMERIC_SCALE), 0);
}

bool cast_guessed_scale(Type type) {
    return type.scale >= DEFAULT_NUMERIC_SCALE && type_shown_scale(type) < type.scale;
}

static Type common_exact_type(Type a, Type b) {
    if (type_is_integer(a) && type_is_integer(b)) {
        if (range_fits(a, b)) return b;
        if (range_fits(b, a)) return a;
        for (TypeId id = TYPE_INT16; id <= TYPE_INT64; id++)
            if (range_fits(a, type_of(id)) && range_fits(b, type_of(id))) return type_of(id);
    }
    a = cast_numeric_type(a);
    b = cast_numeric_type(b);
    unsigned scale = MAX(a.scale, b.scale);
    unsigned whole_digits = (unsigned)MAX(a.precision - a.scale, b.precision - b.scale);
    Type common = type_numeric(MIN(whole_digits + scale, NUMERIC_MAX_DIGITS), scale);
    return type_with_shown_scale(common, MAX(type_shown_scale(a), type_shown_scale(b)));
}

bool cast_common_type(Type a, Type b, Type *out) {
    bool both_exact =
        type_is_number(a) && type_is_number(b) && !type_is_float(a) && !type_is_float(b);
    bool has_oid = a.system == SYSTEM_OID || b.system == SYSTEM_OID;
    if (a.system && type_equal(a, b))
        *out = a;
    else if (type_is_oid_like(a) && type_is_oid_like(b) && (has_oid || !both_exact))
        *out = system_type(SYSTEM_OID);
    else if (both_exact)
        *out = common_exact_type(a, b);
    else if (type_is_text(a) && type_is_text(b)) // Each converts to the other, so the first wins.
        *out = type_equal(a, b) ? a : type_of(a.id);
    else if (cast_context(a, b) == CAST_IMPLICIT)
        *out = b;
    else if (cast_context(b, a) == CAST_IMPLICIT)
        *out = a;
    else
        return false;
    return true;
}

bool cast_types_meet(Type a, Type b) {
    Type common;
    if (!nest_alike(b, a)) return cast_common_type(a, b, &common);
    for (uint32_t i = 0; i < a.child_count; i++)
        TRY(cast_types_meet(a.children[i].type, source_type(b, a, i)));
    return true;
}

bool cast_meeting_type(Type a, Type b, Arena *arena, Type *out, Error *err) {
    if (!nest_alike(b, a)) return cast_common_type(a, b, out);
    *out = a;
    if (type_equal(a, b)) return true;
    out->system = SYSTEM_NONE;
    Field *children = arena_copy(arena, a.children, a.child_count * sizeof *children, err);
    TRY(out->children = children);
    for (uint32_t i = 0; i < a.child_count; i++)
        TRY(cast_meeting_type(children[i].type, source_type(b, a, i), arena, &children[i].type,
                              err));
    return true;
}
