#include "expr/aggregate.h"

#include "expr/aggregates/ordered.h"
#include "expr/aggregates/recipe.h"
#include "expr/simplify/simplify.h"

extern const AggregateFunction count_aggregates[], sum_aggregates[], extreme_aggregates[],
    pick_aggregates[], bit_aggregates[], gather_aggregates[], variance_aggregates[],
    regression_aggregates[], moment_aggregates[], product_aggregates[], quantile_aggregates[],
    tally_aggregates[], distinct_sketch_aggregates[], quantile_sketch_aggregates[],
    hypothetical_aggregates[];

const AggregateFunction *const aggregate_tables[] = {count_aggregates,
                                                     sum_aggregates,
                                                     extreme_aggregates,
                                                     pick_aggregates,
                                                     bit_aggregates,
                                                     gather_aggregates,
                                                     variance_aggregates,
                                                     regression_aggregates,
                                                     moment_aggregates,
                                                     product_aggregates,
                                                     quantile_aggregates,
                                                     tally_aggregates,
                                                     distinct_sketch_aggregates,
                                                     quantile_sketch_aggregates,
                                                     hypothetical_aggregates,
                                                     NULL};

static bool has_name(const AggregateFunction *function, const char *name) {
    if (strcmp(function->name, name) == 0) return true;
    for (const char *alias = function->aliases; alias && *alias;) {
        size_t length = strcspn(alias, " ");
        if (strncmp(alias, name, length) == 0 && name[length] == '\0') return true;
        alias += length + (alias[length] == ' ');
    }
    return false;
}

// Prefers the row that has the wanted form.
static const AggregateFunction *find_aggregate(const char *name, bool within_group) {
    const AggregateFunction *found = NULL;
    for (const AggregateFunction *const *table = aggregate_tables; *table; table++)
        for (const AggregateFunction *function = *table; function->name; function++)
            if (has_name(function, name) && (!found || function->within_group == within_group))
                found = function;
    return found;
}

bool aggregate_exists(const char *name) {
    return find_aggregate(name, false) != NULL;
}

// ---- For the functions' `resolve`

bool draft_refuse(const AggregateDraft *draft) {
    const ExprBuilder *builder = draft->builder;
    const AggregateRequest *request = draft->request;
    ExprList args = request->args;
    uint32_t count = args.count + (request->within_group ? request->keys.count : 0);
    Buffer types = buffer_new(builder->arena);
    for (uint32_t i = 0; i < count; i++) {
        const Expr *arg = i < args.count ? args.items[i] : request->keys.items[i - args.count];
        buffer_format(&types, "%s%s", i > 0 ? ", " : "", type_id_name(arg->type.id));
    }
    const char *text = buffer_text(&types, builder->err);
    TRY(text);
    bool ambiguous = draft->arg_count == 1 && draft->args[0]->type.id == TYPE_UNKNOWN;
    error_set(builder->err, builder->position,
              ambiguous ? SQLSTATE_AMBIGUOUS_FUNCTION : SQLSTATE_UNDEFINED_FUNCTION,
              "function %s(%s) %s", request->name, text,
              ambiguous ? "is not unique" : "does not exist");
    if (args.count == 1 && count == 1 && type_is_text(args.items[0]->type))
        error_hint(builder->err, "If the text holds numbers, cast it. TRY_CAST(x AS numeric) gives "
                                 "NULL for other values.");
    else
        error_hint(builder->err, "Check the number of arguments, or cast them to other types.");
    return false;
}

bool draft_cast(AggregateDraft *draft, uint32_t arg, Type type) {
    if (cast_context(draft->args[arg]->type, type) != CAST_IMPLICIT) return draft_refuse(draft);
    draft->args[arg] = build_cast(draft->builder, draft->args[arg], type, CAST_IMPLICIT);
    return draft->args[arg] != NULL;
}

bool draft_settle(AggregateDraft *draft, uint32_t arg) {
    return draft->args[arg]->type.id != TYPE_UNKNOWN || draft_cast(draft, arg, type_of(TYPE_TEXT));
}

bool draft_take_doubles(AggregateDraft *draft, const AggregateOps *ops, uint32_t state_bytes) {
    AggregateCall *call = draft->call;
    call->ops = ops;
    call->type = type_of(TYPE_FLOAT64);
    call->state_bytes = state_bytes;
    call->flags = AGGREGATE_ROUNDS;
    for (uint32_t i = 0; i < draft->arg_count; i++)
        TRY(draft_cast(draft, i, call->type));
    return true;
}

bool draft_take_parameter(AggregateDraft *draft) {
    const Expr *last = draft->args[draft->arg_count - 1];
    TRY(expr_simplify(last, draft->builder->arena, &last, draft->builder->err));
    if (last->kind != EXPR_CONSTANT) return true;
    draft->call->parameter = last;
    draft->arg_count--;
    return true;
}

bool draft_add_key(AggregateDraft *draft, const Expr *key, AggregateOrder order) {
    const ExprBuilder *builder = draft->builder;
    TRY(build_check_comparable(builder, key->type, true));
    return ARRAY_PUSH(builder->arena, &draft->keys, key, builder->err) &&
           ARRAY_PUSH(builder->arena, &draft->order, order, builder->err);
}

bool draft_follow_order(AggregateDraft *draft) {
    const AggregateRequest *request = draft->request;
    draft->call->flags |= AGGREGATE_FOLLOWS_ORDER;
    for (uint32_t i = 0; i < request->keys.count; i++)
        TRY(draft_add_key(draft, request->keys.items[i], request->order[i]));
    // PostgreSQL finds distinct rows by sorting them, and queries rely on that order.
    for (uint32_t i = 0; request->distinct && i < draft->arg_count; i++) {
        bool is_key = false;
        for (uint32_t k = 0; k < draft->keys.count; k++)
            is_key |= expr_equal(draft->keys.items[k], draft->args[i]);
        if (!is_key) TRY(draft_add_key(draft, draft->args[i], (AggregateOrder){0}));
    }
    return true;
}

// ---- Building a call

static bool check_form(const AggregateDraft *draft, const AggregateFunction *function) {
    const ExprBuilder *builder = draft->builder;
    const AggregateRequest *request = draft->request;
    if (function->within_group == request->within_group) return true;
    return FAIL_AT(builder->err, builder->position, SQLSTATE_WRONG_OBJECT_TYPE,
                   function->within_group
                       ? "WITHIN GROUP is required for ordered-set aggregate %s"
                       : "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP",
                   request->name);
}

static bool take_arguments(AggregateDraft *draft, const AggregateFunction *function) {
    const AggregateRequest *request = draft->request;
    uint32_t key_count = request->within_group ? request->keys.count : 0;
    uint32_t count = request->args.count + key_count;
    if (!function || count < function->min_args || count > function->max_args)
        return draft_refuse(draft);
    TRY(check_form(draft, function));
    if (function->max_args == ANY_ARGUMENT_COUNT) return true;
    if (key_count > 1) return draft_refuse(draft);
    if (key_count == 1) draft->args[draft->arg_count++] = request->keys.items[0];
    for (uint32_t i = 0; i < request->args.count; i++)
        draft->args[draft->arg_count++] = request->args.items[i];
    return true;
}

static bool finish_call(const AggregateDraft *draft) {
    const ExprBuilder *builder = draft->builder;
    AggregateCall *call = draft->call;
    ExprList args = {0};
    for (uint32_t i = 0; i < draft->arg_count; i++)
        TRY(ARRAY_PUSH(builder->arena, &args, draft->args[i], builder->err));
    for (uint32_t i = 0; i < draft->keys.count; i++)
        TRY(ARRAY_PUSH(builder->arena, &args, draft->keys.items[i], builder->err));
    call->args = args.items;
    call->arg_count = args.count;
    call->strict_count = MIN(call->strict_count, args.count);
    call->order = draft->order.items;
    call->order_count = draft->order.count;
    if (args.count > 0) call->arg_type = args.items[0]->type;
    return true;
}

bool build_aggregate_call(const ExprBuilder *builder, const AggregateRequest *request,
                          AggregateCall *out) {
    const AggregateFunction *function = find_aggregate(request->name, request->within_group);
    AggregateDraft draft = {.builder = builder, .request = request, .call = out};
    TRY(take_arguments(&draft, function));
    for (uint32_t i = 0; i < request->keys.count; i++)
        TRY(build_check_comparable(builder, request->keys.items[i]->type, true));
    for (uint32_t i = 0; request->distinct && i < draft.arg_count; i++)
        TRY(build_check_comparable(builder, draft.args[i]->type, true));
    *out = (AggregateCall){.name = function->name,
                           .session = builder->session,
                           .range = function->range,
                           .strict_count = draft.arg_count,
                           .variant = function->variant,
                           .descending = request->within_group ? request->order[0].descending
                                                               : function->descending};
    TRY(function->resolve(&draft) && finish_call(&draft));
    draft.needs_sorted_rows |= out->flags & AGGREGATE_ROUNDS && request->keys.count > 0;
    if (draft.needs_sorted_rows) TRY(ordered_wrap(&draft) && finish_call(&draft));
    return recipe_note_request(builder, request, out);
}

bool build_aggregate(const ExprBuilder *builder, const char *name, const Expr *const *args,
                     uint32_t count, AggregateCall *out) {
    AggregateRequest request = {.name = name, .args = {(const Expr **)args, count, count}};
    return build_aggregate_call(builder, &request, out);
}

bool aggregate_fold_filter(const ExprBuilder *builder, AggregateCall *call, const Expr **filter) {
    const Expr *condition = *filter;
    if (!condition) return true;
    if (call->strict_count > 0 || call->arg_count == 0) *filter = NULL;
    if (call->arg_count == 0) return build_aggregate(builder, "count_if", &condition, 1, call);
    const Expr **args =
        arena_copy(builder->arena, call->args, call->arg_count * sizeof(Expr *), builder->err);
    TRY(call->args = args);
    for (uint32_t i = 0; i < call->arg_count; i++) {
        // A volatile condition would not give each argument the same answer.
        bool guards = expr_can_fail(args[i]) && !expr_is_volatile(condition);
        if (guards || (i == 0 && call->strict_count > 0))
            TRY(args[i] = build_null_unless(builder, condition, args[i]));
    }
    return true;
}

// ---- About a call

static bool same_parameter(const AggregateCall *a, const AggregateCall *b) {
    return a->parameter && b->parameter ? expr_equal(a->parameter, b->parameter)
                                        : a->parameter == b->parameter;
}

bool aggregate_same_state(const AggregateCall *a, const AggregateCall *b) {
    if (a->ops->update != b->ops->update || a->descending != b->descending ||
        a->strict_count != b->strict_count || a->order_count != b->order_count ||
        (a->flags ^ b->flags) & AGGREGATE_FOLLOWS_ORDER)
        return false;
    if (a->flags & AGGREGATE_SHAPED_BY_PARAMETER && !same_parameter(a, b)) return false;
    if (a->order_count > 0 && memcmp(a->order, b->order, a->order_count * sizeof *a->order) != 0)
        return false;
    return !a->whole || aggregate_same_state(a->whole, b->whole);
}

bool aggregate_same_result(const AggregateCall *a, const AggregateCall *b) {
    if (!aggregate_same_state(a, b) || a->ops->finish != b->ops->finish ||
        a->variant != b->variant || !type_equal(a->type, b->type) ||
        (a->whole && !aggregate_same_result(a->whole, b->whole)))
        return false;
    if (a->inner && b->inner && !aggregate_same_result(a->inner, b->inner)) return false;
    return same_parameter(a, b);
}

Value aggregate_empty_result(const AggregateCall *call) {
    if (!aggregate_is_never_null(call)) return value_null(call->type);
    int result = call->range == RANGE_OF_RANK;
    return type_is_float(call->type) ? value_float(call->type, result)
                                     : value_integer(call->type, result);
}

Bounds aggregate_bounds(const AggregateCall *call, Bounds arg, bool may_be_empty) {
    AggregateRange range = call->range;
    Bounds bounds = range == RANGE_OF_ARGUMENT ? arg : bounds_of_type(call->type);
    bounds.may_be_null = !aggregate_is_never_null(call) &&
                         (range == RANGE_UNKNOWN || arg.may_be_null || may_be_empty);
    if (aggregate_is_never_null(call) && type_is_integer(call->type)) bounds.min = 0;
    return bounds;
}
