#include "table/origin.h"

static uint32_t child_count(Type type) {
    return type_is_nested(type) ? type.child_count : 0;
}

bool origin_has_twin(Type type, const Origin *origin) {
    if (!origin) return false;
    for (uint32_t i = 0; i < child_count(type); i++)
        if (origin_has_twin(type.children[i].type, origin_child(origin, i))) return true;
    return origin_is_finer_than_sql(origin);
}

static bool same_text(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

static bool same_form(const Origin *a, const Origin *b) {
    return a->form == b->form && a->fixed_bytes == b->fixed_bytes &&
           a->second_digits == b->second_digits && a->is_utc == b->is_utc;
}

// Whether all that `a` says is true of `b` too.
static bool covers(Type type, const Origin *a, const Origin *b) {
    if (!a || !b) return !a;
    if (a->is_required && !b->is_required) return false;
    if (a->form != STORED_AS_USUAL && !same_form(a, b)) return false;
    if (a->arrow_schema &&
        (a->arrow_field != b->arrow_field || !same_text(a->arrow_schema, b->arrow_schema)))
        return false;
    for (uint32_t i = 0; i < child_count(type); i++)
        if (!covers(type.children[i].type, origin_child(a, i), origin_child(b, i))) return false;
    return true;
}

static bool intersect(Type type, const Origin *a, const Origin *b, Arena *arena, Origin *out,
                      Error *err) {
    if (!a || !b) return true;
    if (same_form(a, b)) *out = *a;
    out->name = a->name;
    out->is_required = a->is_required && b->is_required;
    out->arrow_schema = NULL;
    Origin *children = arena_array(arena, child_count(type), sizeof *children, err);
    TRY(out->children = children);
    for (uint32_t i = 0; i < child_count(type); i++)
        TRY(intersect(type.children[i].type, origin_child(a, i), origin_child(b, i), arena,
                      &children[i], err));
    return true;
}

bool origin_merge(Type type, const Origin *a, const Origin *b, Arena *arena, const Origin **out,
                  Error *err) {
    if (!b || covers(type, a, b)) {
        *out = b ? a : NULL;
        return true;
    }
    Origin *merged = arena_alloc(arena, sizeof *merged, err);
    *out = merged;
    return merged && intersect(type, a, b, arena, merged, err);
}
