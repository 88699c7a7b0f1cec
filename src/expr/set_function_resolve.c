// Finds the set function for a call, and casts its arguments.
#include "expr/build/overload.h"
#include "expr/function_index.h"
#include "expr/set_function.h"

enum { SERIES_ARG_COUNT = 3 };

bool set_function_exists(const char *name) {
    const FunctionEntry *entry = function_index_find(name);
    if (entry) return entry->function->flags & FUNCTION_RETURNS_SET;
    return strcmp(name, "generate_series") == 0;
}

static bool all_convert(const Expr *const *args, uint32_t count, Type type) {
    for (uint32_t i = 0; i < count; i++) {
        Type from = args[i]->type;
        if (from.id == TYPE_UNKNOWN || (type.id == TYPE_NUMERIC && type_is_exact(from))) continue;
        if (cast_context(from, type) != CAST_IMPLICIT) return false;
    }
    return true;
}

static bool has_type(const Expr *const *args, uint32_t count, TypeId id) {
    for (uint32_t i = 0; i < count; i++)
        if (args[i]->type.id == id) return true;
    return false;
}

// TYPE_UNKNOWN if the arguments make no series. Between dates, PostgreSQL's generate_series gives
// a timestamptz and DuckDB's range a timestamp.
static TypeId series_type(const Expr *const *args, uint32_t count, bool is_range) {
    if (count == 0 || count > SERIES_ARG_COUNT) return TYPE_UNKNOWN;
    if (!is_range && all_convert(args, count, type_of(TYPE_INT32))) return TYPE_INT32;
    if (all_convert(args, count, type_of(TYPE_INT64))) return TYPE_INT64;
    if (all_convert(args, count, type_of(TYPE_NUMERIC))) return TYPE_NUMERIC;
    if (count < SERIES_ARG_COUNT || !all_convert(&args[2], 1, type_of(TYPE_INTERVAL)) ||
        !all_convert(args, 2, type_of(TYPE_TIMESTAMPTZ)))
        return TYPE_UNKNOWN;
    bool is_local = is_range || has_type(args, 2, TYPE_TIMESTAMP);
    return is_local && !has_type(args, 2, TYPE_TIMESTAMPTZ) ? TYPE_TIMESTAMP : TYPE_TIMESTAMPTZ;
}

static bool cast_series(const ExprBuilder *builder, TypeId id, const Expr **args) {
    bool is_time = id == TYPE_TIMESTAMP || id == TYPE_TIMESTAMPTZ;
    for (size_t i = 0; i < SERIES_ARG_COUNT; i++) {
        Type type = type_of(is_time && i == 2 ? TYPE_INTERVAL : id);
        TRY(args[i] = id == TYPE_NUMERIC ? build_numeric_cast(builder, args[i])
                                         : build_cast(builder, args[i], type, CAST_IMPLICIT));
    }
    return id != TYPE_NUMERIC || build_common_type(builder, args, SERIES_ARG_COUNT, "a series");
}

// The arguments are ([first,] last [, step]).
static bool resolve_series(const ExprBuilder *builder, const SetFunction *function,
                           const Expr *const *args, uint32_t count, SetFunctionCall *out) {
    TypeId id = series_type(args, count, function == &range_function);
    bool is_ambiguous = id == TYPE_INT32 && all_convert(args, count, type_of(TYPE_TEXT));
    if (id == TYPE_UNKNOWN || is_ambiguous) {
        overload_error(builder, function->name, args, count, is_ambiguous);
        return false;
    }
    const Expr *bound[] = {build_number(builder, "0"), NULL, build_number(builder, "1")};
    TRY(bound[0] && bound[2]);
    memcpy(&bound[count == 1], args, count * sizeof(Expr *));
    unsigned shown = MAX(type_shown_scale(bound[0]->type), type_shown_scale(bound[2]->type));
    TRY(cast_series(builder, id, bound));
    *out = (SetFunctionCall){.function = function, .type = bound[0]->type};
    if (id == TYPE_NUMERIC) out->type = type_with_shown_scale(out->type, shown);
    for (size_t i = 0; i < SERIES_ARG_COUNT; i++)
        TRY(ARRAY_PUSH(builder->arena, &out->args, bound[i], builder->err));
    return true;
}

bool set_function_of_list(const ExprBuilder *builder, const Expr *list, SetFunctionCall *out) {
    *out = (SetFunctionCall){.function = &unnest_function, .type = type_element(list->type)};
    return ARRAY_PUSH(builder->arena, &out->args, list, builder->err);
}

bool set_function_resolve(const ExprBuilder *builder, const char *name, const Expr *const *args,
                          uint32_t count, SetFunctionCall *out) {
    if (strcmp(name, generate_series_function.name) == 0)
        return resolve_series(builder, &generate_series_function, args, count, out);
    if (strcmp(name, range_function.name) == 0)
        return resolve_series(builder, &range_function, args, count, out);
    bool is_unnest = strcmp(name, unnest_function.name) == 0;
    if (is_unnest && count == 1 && args[0]->type.id == TYPE_UNKNOWN) {
        overload_error(builder, name, args, count, true);
        return false;
    }
    const Expr *list = build_call(builder, name, args, count);
    TRY(list);
    // Without its own call, the planner sees which list is read.
    return set_function_of_list(builder, is_unnest ? list->args[0] : list, out);
}
