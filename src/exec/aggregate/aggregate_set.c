#include "exec/aggregate/aggregate_set.h"

#include "kernel/gather.h"

// Every aggregate skips NULLs, so FILTER comes down to an argument that is NULL where it fails.
static bool fold_filter(const ExprBuilder *builder, const Expr *filter, AggregateCall *call) {
    if (call->arg_count == 0) return build_aggregate(builder, "count_if", &filter, 1, call);
    const Expr *parts[] = {filter, call->args[0],
                           build_constant(builder, value_null(call->args[0]->type))};
    TRY(parts[2]);
    Expr choice = {.kind = EXPR_CASE, .type = call->args[0]->type};
    const Expr *guarded = build_node(builder, choice, parts, COUNT_OF(parts));
    TRY(guarded);
    call->args = arena_copy(builder->arena, &guarded, sizeof(Expr *), builder->err);
    return call->args != NULL;
}

// count(x) needs only to know whether x is NULL, which keeps x itself out of the partitions.
static bool reduce_count(const ExprBuilder *builder, const Plan *plan, AggregateCall *call) {
    if (call->arg_count == 0 || strcmp(call->name, "count") != 0) return true;
    const Expr *arg = call->args[0];
    if (!expr_can_fail(arg) && !expr_bounds(arg, plan->columns.items).may_be_null)
        return build_aggregate(builder, "count", NULL, 0, call);
    TRY(arg = build_is_null(builder, arg));
    TRY(arg = build_not(builder, arg));
    return build_aggregate(builder, "count_if", &arg, 1, call);
}

static bool add_argument(AggregateSet *set, const Expr *arg, Arena *arena, uint32_t *out,
                         Error *err) {
    uint64_t hash = expr_hash(arg);
    *out = expr_is_volatile(arg) ? NO_ITEM : hash_index_first(&set->arg_index, hash);
    for (; *out != NO_ITEM; *out = hash_index_next(&set->arg_index, *out))
        if (expr_equal(set->args.items[*out], arg)) return true;
    *out = set->args.count;
    return hash_index_add(&set->arg_index, hash, arena, err) &&
           ARRAY_PUSH(arena, &set->args, arg, err);
}

static uint32_t first_owner(const AggregateSet *set, uint32_t arg) {
    return hash_index_first(&set->owners, arg);
}

static uint32_t next_owner(const AggregateSet *set, uint32_t member) {
    return hash_index_next(&set->owners, member);
}

bool aggregate_set_add(AggregateSet *set, const PlanAggregate *aggregate, const Plan *plan,
                       Arena *arena, Error *err) {
    ExprBuilder builder = {.arena = arena, .err = err};
    AggregateMember member = {.call = aggregate->call, .arg = NO_ARGUMENT, .owns_state = true};
    if (aggregate->filter) TRY(fold_filter(&builder, aggregate->filter, &member.call));
    TRY(reduce_count(&builder, plan, &member.call));
    if (member.call.arg_count > 0)
        TRY(add_argument(set, member.call.args[0], arena, &member.arg, err));

    member.offset = set->state_words;
    for (uint32_t i = first_owner(set, member.arg); i != NO_ITEM; i = next_owner(set, i)) {
        const AggregateMember *other = &set->members.items[i];
        if (other->call.ops->update != member.call.ops->update) continue;
        member.offset = other->offset;
        member.owns_state = false;
    }
    if (member.owns_state)
        set->state_words += (uint32_t)divide_up(member.call.state_bytes, sizeof(uint64_t));
    TRY(hash_index_add(&set->owners, member.owns_state ? member.arg : UINT64_MAX, arena, err));
    return ARRAY_PUSH(arena, &set->members, member, err);
}

static AggregateInput member_input(const AggregateMember *member, const AggregateInput *input) {
    AggregateInput own = *input;
    own.states.first += member->offset;
    return own;
}

static bool drop_nulls(Vector *flat, AggregateInput *input, Arena *scratch, Error *err) {
    if (!flat->validity) return true;
    uint32_t *kept = arena_buffer(scratch, input->count, sizeof *kept, err);
    TRY(kept);
    uint32_t count = 0;
    for (uint32_t row = 0; row < input->count; row++) {
        kept[count] = row;
        count += bitmap_get(flat->validity, row);
    }
    input->count = count;
    const void *values = flat->values;
    TRY(vector_alloc(flat->type, count, scratch, flat, err));
    gather_kernels()->gather(values, type_width(flat->type), kept, count, flat->values);
    if (!input->groups) return true;
    for (uint32_t i = 0; i < count; i++)
        kept[i] = input->groups[kept[i]];
    input->groups = kept;
    return true;
}

static bool update_members(const AggregateSet *set, uint32_t arg, const AggregateInput *input,
                           const void *values, Error *err) {
    for (uint32_t i = first_owner(set, arg); i != NO_ITEM; i = next_owner(set, i)) {
        const AggregateMember *member = &set->members.items[i];
        AggregateInput own = member_input(member, input);
        TRY(member->call.ops->update(&member->call, &own, values, err));
    }
    return true;
}

static bool update_from_arguments(const AggregateSet *set, const AggregateInput *input,
                                  const Vector *args, Arena *scratch, Error *err) {
    for (uint32_t arg = 0; arg < set->args.count; arg++) {
        Vector flat;
        AggregateInput valid_rows = *input;
        TRY(vector_flatten(&args[arg], input->count, scratch, &flat, err));
        TRY(drop_nulls(&flat, &valid_rows, scratch, err));
        TRY(update_members(set, arg, &valid_rows, flat.values, err));
    }
    return true;
}

bool aggregate_set_update(const AggregateSet *set, const AggregateInput *input, const Vector *args,
                          Arena *scratch, Error *err) {
    TRY(update_members(set, NO_ARGUMENT, input, NULL, err));
    return update_from_arguments(set, input, args, scratch, err);
}

bool aggregate_set_update_runs(const AggregateSet *set, const AggregateInput *input,
                               const uint32_t *run_ends, const Vector *args, Arena *scratch,
                               Error *err) {
    for (uint32_t i = first_owner(set, NO_ARGUMENT); i != NO_ITEM; i = next_owner(set, i)) {
        const AggregateMember *member = &set->members.items[i];
        AggregateInput own = member_input(member, input);
        member->call.ops->update_runs(&own, run_ends);
    }
    if (set->args.count == 0) return true;

    AggregateInput rows = *input;
    rows.count = run_ends[input->count - 1];
    uint32_t *groups = arena_buffer(scratch, rows.count, sizeof *groups, err);
    TRY(rows.groups = groups);
    gather_kernels()->number_runs(run_ends, input->count, groups);
    for (uint32_t row = 0; input->groups && row < rows.count; row++)
        groups[row] = input->groups[groups[row]];
    return update_from_arguments(set, &rows, args, scratch, err);
}

bool aggregate_set_merge(const AggregateSet *set, const AggregateInput *input, States from,
                         Error *err) {
    for (uint32_t i = 0; i < set->members.count; i++) {
        const AggregateMember *member = &set->members.items[i];
        if (!member->owns_state) continue;
        AggregateInput own = member_input(member, input);
        States own_from = {.first = from.first + member->offset, .stride = from.stride};
        TRY(member->call.ops->merge(&member->call, &own, own_from, err));
    }
    return true;
}

bool aggregate_set_finish(const AggregateSet *set, uint32_t member, States states, uint32_t count,
                          Arena *scratch, Vector *out, Error *err) {
    const AggregateCall *call = &set->members.items[member].call;
    states.first += set->members.items[member].offset;
    TRY(vector_alloc(call->type, count, scratch, out, err));
    TRY(vector_add_validity(out, scratch, err));
    TRY(call->ops->finish(call, states, out, err));
    if (bitmap_count(out->validity, count) == count) out->validity = NULL;
    return true;
}
