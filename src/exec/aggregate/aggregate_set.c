#include "exec/aggregate/aggregate_set.h"

#include "kernel/gather.h"
#include "kernel/mask.h"
#include "kernel/row_mask.h"

// ---- Building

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

static bool same_feed(const AggregateFeed *a, const AggregateFeed *b) {
    return a->arg_count == b->arg_count && a->strict_count == b->strict_count &&
           a->condition == b->condition &&
           memcmp(a->args, b->args, a->arg_count * sizeof *a->args) == 0;
}

// Sets the member's `feed` and `arg`.
static bool add_feed(AggregateSet *set, AggregateMember *member, const Expr *condition,
                     Arena *arena, Error *err) {
    const AggregateCall *call = &member->call;
    uint32_t *args = arena_array(arena, call->arg_count, sizeof *args, err);
    TRY(args);
    for (uint32_t i = 0; i < call->arg_count; i++)
        TRY(add_argument(set, call->args[i], arena, &args[i], err));
    member->arg = call->arg_count > 0 ? args[0] : NO_ARGUMENT;
    AggregateFeed feed = {args, call->arg_count, call->strict_count, NO_ARGUMENT};
    if (condition) TRY(add_argument(set, condition, arena, &feed.condition, err));

    uint64_t hash = hash_bytes(args, feed.arg_count * sizeof *args, feed.condition);
    member->feed = hash_index_first(&set->feed_index, hash);
    for (; member->feed != NO_ITEM; member->feed = hash_index_next(&set->feed_index, member->feed))
        if (same_feed(&set->feeds.items[member->feed], &feed)) return true;
    member->feed = set->feeds.count;
    return hash_index_add(&set->feed_index, hash, arena, err) &&
           ARRAY_PUSH(arena, &set->feeds, feed, err);
}

static uint32_t first_owner(const AggregateSet *set, uint32_t feed) {
    return hash_index_first(&set->owners, feed);
}

static uint32_t next_owner(const AggregateSet *set, uint32_t member) {
    return hash_index_next(&set->owners, member);
}

bool aggregate_set_add(AggregateSet *set, const PlanAggregate *aggregate, const Plan *plan,
                       Arena *arena, Error *err) {
    ExprBuilder builder = {.arena = arena, .err = err};
    AggregateMember member = {.call = aggregate->call, .owns_state = true};
    const Expr *condition = aggregate->filter;
    TRY(aggregate_fold_filter(&builder, &member.call, &condition));
    TRY(reduce_count(&builder, plan, &member.call));
    TRY(add_feed(set, &member, condition, arena, err));

    member.offset = set->state_words;
    for (uint32_t i = first_owner(set, member.feed); i != NO_ITEM; i = next_owner(set, i)) {
        const AggregateMember *other = &set->members.items[i];
        if (!aggregate_same_state(&other->call, &member.call)) continue;
        member.offset = other->offset;
        member.owns_state = false;
    }
    if (member.owns_state)
        set->state_words += (uint32_t)divide_up(member.call.state_bytes, sizeof(uint64_t));
    const AggregateOps *state_ops = aggregate_origin(&member.call)->ops;
    member.can_store =
        member.owns_state && state_ops->bag_item && !aggregate_exports_state(&member.call);
    set->flags |= member.call.flags;
    set->points_outside |= state_ops->save != NULL;
    set->can_store |= member.can_store;
    TRY(hash_index_add(&set->owners, member.owns_state ? member.feed : UINT64_MAX, arena, err));
    return ARRAY_PUSH(arena, &set->members, member, err);
}

// ---- Running

static AggregateInput member_input(const AggregateMember *member, const AggregateInput *input) {
    AggregateInput own = *input;
    own.states.first += member->offset;
    own.heap = aggregate_member_heap(member, input);
    return own;
}

// A bit for each row that the feed takes, or NULL if it takes them all.
static bool find_taken(const AggregateFeed *feed, const Vector *flat, const Vector *condition,
                       const AggregateInput *input, const uint64_t **out, Error *err) {
    *out = feed->strict_count > 0 ? flat[0].validity : NULL;
    if (feed->strict_count <= 1 && !condition) return true;
    size_t words = bitmap_words(input->count);
    uint64_t *taken = arena_buffer(input->scratch, words, sizeof *taken, err);
    TRY(taken);
    if (condition)
        mask_kernels()->to_bits(condition->values, false, input->count, taken);
    else
        memset(taken, 0xFF, words * sizeof *taken);
    for (size_t word = 0; condition && condition->validity && word < words; word++)
        taken[word] &= condition->validity[word];
    for (uint32_t arg = 0; arg < feed->strict_count; arg++)
        for (size_t word = 0; flat[arg].validity && word < words; word++)
            taken[word] &= flat[arg].validity[word];
    *out = bitmap_count(taken, input->count) < input->count ? taken : NULL;
    return true;
}

static bool keep_rows(const AggregateFeed *feed, const uint64_t *taken, Vector *flat,
                      AggregateInput *input, Error *err) {
    Arena *scratch = input->scratch;
    uint32_t *kept = arena_buffer(scratch, input->count, sizeof *kept, err);
    TRY(kept);
    uint32_t count = (uint32_t)row_mask_kernels()->list(taken, input->count / 64, kept);
    for (uint32_t row = input->count / 64 * 64; row < input->count; row++) {
        kept[count] = row;
        count += bitmap_get(taken, row);
    }
    input->count = count;
    if (count == 0) return true;
    for (uint32_t arg = 0; arg < feed->arg_count; arg++) {
        if (arg < feed->strict_count) flat[arg].validity = NULL;
        TRY(vector_select(&flat[arg], kept, count, scratch, &flat[arg], err));
        TRY(vector_flatten(&flat[arg], count, scratch, &flat[arg], err));
    }
    if (input->positions) {
        uint64_t *positions = arena_buffer(scratch, count, sizeof *positions, err);
        TRY(positions);
        gather_kernels()->gather(input->positions, sizeof *positions, kept, count, positions);
        input->positions = positions;
    }
    if (!input->groups) return true;
    for (uint32_t i = 0; i < count; i++)
        kept[i] = input->groups[kept[i]];
    input->groups = kept;
    return true;
}

// Offers an ungrouped argument in runs to the feed's states. Returns the first that needs rows.
static uint32_t offer_runs(const AggregateSet *set, uint32_t index, const AggregateInput *rows,
                           const Vector *args) {
    const AggregateFeed *feed = &set->feeds.items[index];
    uint32_t owner = first_owner(set, index);
    if (rows->groups || feed->arg_count != 1 || feed->condition != NO_ARGUMENT) return owner;
    const Vector *arg = &args[feed->args[0]];
    if (arg->encoding != ENCODING_RUNS || arg->validity) return owner;
    for (; owner != NO_ITEM; owner = next_owner(set, owner)) {
        const AggregateMember *member = &set->members.items[owner];
        const AggregateOps *ops = member->call.ops;
        States states = member_input(member, rows).states;
        if (!ops->take_runs || !ops->take_runs(&member->call, states, arg)) break;
    }
    return owner;
}

static bool update_feed(const AggregateSet *set, uint32_t index, AggregateInput rows,
                        const Vector *args, Arena *scratch, Error *err) {
    const AggregateFeed *feed = &set->feeds.items[index];
    uint32_t owner = offer_runs(set, index, &rows, args);
    if (owner == NO_ITEM) return true;
    assert(feed->strict_count <= feed->arg_count);
    rows.scratch = scratch;
    Vector only, condition;
    Vector *flat = &only; // A window may update a row at a time, so this spares its scratch.
    if (feed->arg_count > 1) TRY(flat = arena_array(scratch, feed->arg_count, sizeof *flat, err));
    for (uint32_t i = 0; i < feed->arg_count; i++)
        TRY(vector_flatten(&args[feed->args[i]], rows.count, scratch, &flat[i], err));
    bool has_condition = feed->condition != NO_ARGUMENT;
    if (has_condition)
        TRY(vector_flatten(&args[feed->condition], rows.count, scratch, &condition, err));
    const uint64_t *taken;
    TRY(find_taken(feed, flat, has_condition ? &condition : NULL, &rows, &taken, err));
    if (taken) TRY(keep_rows(feed, taken, flat, &rows, err));
    if (rows.count == 0) return true;

    for (; owner != NO_ITEM; owner = next_owner(set, owner)) {
        const AggregateMember *member = &set->members.items[owner];
        AggregateInput own = member_input(member, &rows);
        TRY(member->call.ops->update(&member->call, &own, flat, err));
    }
    return true;
}

bool aggregate_set_update(const AggregateSet *set, const AggregateInput *input, const Vector *args,
                          Arena *scratch, Error *err) {
    for (uint32_t feed = 0; feed < set->feeds.count; feed++)
        TRY(update_feed(set, feed, *input, args, scratch, err));
    return true;
}

static bool expand_runs(const AggregateInput *runs, const uint32_t *run_ends, Arena *scratch,
                        AggregateInput *rows, Error *err) {
    *rows = *runs;
    rows->count = run_ends[runs->count - 1];
    uint32_t *groups = arena_buffer(scratch, rows->count, sizeof *groups, err);
    TRY(rows->groups = groups);
    gather_kernels()->number_runs(run_ends, runs->count, groups);
    for (uint32_t row = 0; runs->groups && row < rows->count; row++)
        groups[row] = runs->groups[groups[row]];
    return true;
}

bool aggregate_set_update_runs(const AggregateSet *set, const AggregateInput *input,
                               const uint32_t *run_ends, const Vector *args, Arena *scratch,
                               Error *err) {
    AggregateInput rows = {0};
    if (set->args.count > 0) TRY(expand_runs(input, run_ends, scratch, &rows, err));
    for (uint32_t feed = 0; feed < set->feeds.count; feed++) {
        if (set->feeds.items[feed].arg_count > 0) {
            TRY(update_feed(set, feed, rows, args, scratch, err));
            continue;
        }
        for (uint32_t i = first_owner(set, feed); i != NO_ITEM; i = next_owner(set, i)) {
            const AggregateMember *member = &set->members.items[i];
            AggregateInput own = member_input(member, input);
            member->call.ops->update_runs(&own, run_ends);
        }
    }
    return true;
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
    TRY(call->ops->finish(call, states, out, scratch, err));
    if (bitmap_count(out->validity, count) == count) out->validity = NULL;
    return true;
}

bool aggregate_set_plan_jobs(const AggregateSet *set, States states, uint32_t count, Arena *heap,
                             AggregateJobs *jobs, Error *err) {
    for (uint32_t i = 0; i < set->members.count; i++) {
        const AggregateMember *member = &set->members.items[i];
        const AggregateCall *call = &member->call;
        for (uint32_t group = 0; call->ops->plan_job && group < count; group++) {
            AggregateJob *job = NULL;
            uint64_t *state = (uint64_t *)state_at(states, group) + member->offset;
            TRY(call->ops->plan_job(call, state, heap, &job, err));
            if (job) TRY(ARRAY_PUSH(heap, jobs, job, err));
        }
    }
    return true;
}

uint64_t aggregate_jobs_part_count(AggregateJobs jobs) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < jobs.count; i++)
        count += jobs.items[i]->part_count;
    return count;
}

bool aggregate_jobs_run(AggregateJobs jobs, uint64_t part, Arena *heap, Error *err) {
    AggregateJob **job = jobs.items;
    for (; part >= (*job)->part_count; job++)
        part -= (*job)->part_count;
    return (*job)->run(*job, (uint32_t)part, heap, err);
}
