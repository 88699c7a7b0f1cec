#include "expr/aggregate.h"

#include "expr/aggregates/ops.h"

static const AggregateFunction *find_aggregate(const char *name) {
    static const AggregateFunction *const tables[] = {count_aggregates, sum_aggregates,
                                                      extreme_aggregates};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const AggregateFunction *function = tables[i]; function->name; function++)
            if (strcmp(function->name, name) == 0) return function;
    return NULL;
}

bool aggregate_exists(const char *name) {
    return find_aggregate(name) != NULL;
}

static bool no_such_overload(const ExprBuilder *builder, const char *name, const Expr *const *args,
                             uint32_t count) {
    Buffer types = buffer_new(builder->arena);
    for (uint32_t i = 0; i < count; i++)
        buffer_format(&types, "%s%s", i > 0 ? ", " : "", type_id_name(args[i]->type.id));
    const char *text = buffer_text(&types, builder->err);
    TRY(text);
    bool ambiguous = count == 1 && args[0]->type.id == TYPE_UNKNOWN;
    error_set(builder->err, builder->position,
              ambiguous ? SQLSTATE_AMBIGUOUS_FUNCTION : SQLSTATE_UNDEFINED_FUNCTION,
              "function %s(%s) %s", name, text, ambiguous ? "is not unique" : "does not exist");
    error_hint(builder->err, "Check the number of arguments, or cast them to other types.");
    return false;
}

bool build_aggregate(const ExprBuilder *builder, const char *name, const Expr *const *args,
                     uint32_t count, AggregateCall *out) {
    const AggregateFunction *function = find_aggregate(name);
    *out = (AggregateCall){.arg_count = count};
    if (count > 0) out->arg_type = args[0]->type;
    if (!function || count > 1 || !function->resolve(out))
        return no_such_overload(builder, name, args, count);
    out->name = function->name;
    if (count == 0) return true;

    const Expr *arg = build_cast(builder, args[0], out->arg_type, CAST_IMPLICIT);
    TRY(arg);
    out->args = arena_copy(builder->arena, &arg, sizeof(const Expr *), builder->err);
    return out->args != NULL;
}

bool aggregate_ignores_duplicates(const AggregateCall *call) {
    return find_aggregate(call->name)->range == RANGE_OF_ARGUMENT;
}

Bounds aggregate_bounds(const AggregateCall *call, Bounds arg, bool may_be_empty) {
    AggregateRange range = find_aggregate(call->name)->range;
    Bounds bounds = range == RANGE_OF_ARGUMENT ? arg : bounds_of_type(call->type);
    bounds.may_be_null = range != RANGE_OF_COUNT && (arg.may_be_null || may_be_empty);
    if (range == RANGE_OF_COUNT) bounds.min = 0;
    return bounds;
}
