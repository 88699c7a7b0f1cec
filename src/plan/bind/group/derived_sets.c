// Plans grouping sets as a tree of levels. The input is grouped once, by all the keys, and every
// other level combines the groups of the smallest level that has all of its keys. Beside its
// aggregates' results, a level computes the parts that those below it combine; pruning drops
// whichever nobody reads.
#include "plan/aggregate.h"
#include "plan/bind/group/grouping_sets.h"
#include "plan/share.h"
#include "plan/union.h"

typedef struct LevelAggregate {
    AggregateCall call;
    uint32_t result, part; // Among the node's outputs.
} LevelAggregate;

typedef struct Level {
    const bool *set;
    uint32_t key_count;
    struct Level *parent; // NULL for the finest.
    uint32_t readers;     // Sets and other levels. With several, its groups are shared.
    bool is_parent;
    uint32_t share_id;
    PlanNode *node; // Its first outputs are its keys.
    LevelAggregate *aggregates;
} Level;

typedef struct Levels {
    const Planner *planner;
    const Grouping *grouping;
    Level *items; // Those with more keys first.
    uint32_t count;
} Levels;

static bool covers(const Levels *levels, const bool *set, const bool *subset) {
    for (uint32_t i = 0; i < levels->grouping->plan.keys.count; i++)
        if (subset[i] && !set[i]) return false;
    return true;
}

// The finest level covers every set.
static Level *smallest_cover(const Levels *levels, const bool *set) {
    Level *best = &levels->items[0];
    for (uint32_t i = 1; i < levels->count; i++)
        if (levels->items[i].key_count < best->key_count &&
            covers(levels, levels->items[i].set, set))
            best = &levels->items[i];
    return best;
}

static void add_reader(Levels *levels, const bool *set, uint32_t key_count) {
    Level *cover = smallest_cover(levels, set);
    cover->readers++;
    if (cover->key_count == key_count) return;
    cover->is_parent = true;
    levels->items[levels->count++] =
        (Level){.set = set, .key_count = key_count, .parent = cover, .readers = 1};
}

static bool find_levels(Levels *levels) {
    const Planner *planner = levels->planner;
    const Grouping *grouping = levels->grouping;
    uint32_t key_count = grouping->plan.keys.count, set_count = grouping->sets.count;
    bool *all = arena_array(planner->arena, key_count, sizeof *all, planner->err);
    uint32_t *sizes = arena_array(planner->arena, set_count, sizeof *sizes, planner->err);
    levels->items = arena_array(planner->arena, set_count + 1, sizeof(Level), planner->err);
    TRY(all && sizes && levels->items);
    memset(all, true, key_count);
    levels->items[levels->count++] = (Level){.set = all, .key_count = key_count};
    for (uint32_t s = 0; s < set_count; s++)
        sizes[s] = grouping_set_size(grouping, grouping->sets.items[s]);
    for (uint32_t size = key_count + 1; size-- > 0;)
        for (uint32_t s = 0; s < set_count; s++)
            if (sizes[s] == size) add_reader(levels, grouping->sets.items[s], size);
    return true;
}

// A node with the level's outputs, in their order.
static PlanNode *read_level(const Planner *planner, const Level *level) {
    if (level->readers == 1) return level->node;
    return reuse_new(planner, level->share_id, level->node->outputs);
}

static bool add_keys(const Levels *levels, const Level *level, const PlanNode *input) {
    const Planner *planner = levels->planner;
    uint32_t at = 0; // Among the parent's keys.
    for (uint32_t i = 0; i < levels->grouping->plan.keys.count; i++) {
        GroupKey key = levels->grouping->plan.keys.items[i];
        if (level->parent && level->parent->set[i])
            TRY(key.expr = column_expr(planner, input->outputs.items[at++], 0));
        if (!level->set[i]) continue;
        TRY(column_like(planner, key.output, &key.output));
        TRY(PLAN_PUSH(planner, &level->node->aggregate.keys, key));
        TRY(PLAN_PUSH(planner, &level->node->outputs, key.output));
    }
    return true;
}

static bool add_call(const Planner *planner, PlanNode *node, PlanAggregate aggregate,
                     uint32_t *at) {
    *at = node->outputs.count;
    TRY(column_new(planner, aggregate.call.name, aggregate.call.type, &aggregate.output));
    return aggregate_append(planner, node, aggregate);
}

static bool add_aggregate(const Levels *levels, const Level *level, const PlanNode *input,
                          uint32_t index) {
    const Planner *planner = levels->planner;
    ExprBuilder builder = planner_builder(planner, 0);
    PlanAggregate whole = levels->grouping->plan.aggregates.items[index];
    if (level->parent) {
        const LevelAggregate *finer = &level->parent->aggregates[index];
        const Expr *parts = column_expr(planner, input->outputs.items[finer->part], 0);
        whole.filter = NULL;
        TRY(parts && build_combining_aggregate(&builder, &finer->call, parts, &whole.call));
    }
    LevelAggregate *own = &level->aggregates[index];
    own->call = whole.call;
    TRY(add_call(planner, level->node, whole, &own->result));
    if (!level->is_parent) return true;

    PlanAggregate part = whole;
    TRY(build_partial_aggregate(&builder, &whole.call, &part.call));
    own->part = own->result;
    bool result_serves = !part.call.whole && type_equal(part.call.type, whole.call.type);
    return result_serves || add_call(planner, level->node, part, &own->part);
}

static bool plan_level(const Levels *levels, Level *level, PlanNode *input) {
    const Planner *planner = levels->planner;
    uint32_t count = levels->grouping->plan.aggregates.count;
    if (level->parent) TRY(input = read_level(planner, level->parent));
    if (level->readers > 1) level->share_id = share_new_id(planner);
    TRY(level->node = node_new(planner, PLAN_AGGREGATE, input));
    TRY(level->aggregates =
            arena_array(planner->arena, count, sizeof(LevelAggregate), planner->err));
    TRY(add_keys(levels, level, input));
    for (uint32_t i = 0; i < count; i++)
        TRY(add_aggregate(levels, level, input, i));
    return true;
}

// `value` may be the NULL of a failed call.
static bool add_like(const Planner *planner, PlanNode *branch, ColumnId model, const Expr *value) {
    ColumnId output = 0;
    return value && column_like(planner, model, &output) &&
           project_column(planner, branch, output, value);
}

// Gives the union one set's keys, aggregates and results of GROUPING.
static bool add_branch(const Levels *levels, const bool *set, PlanNode *result) {
    const Planner *planner = levels->planner;
    const Grouping *grouping = levels->grouping;
    ExprBuilder builder = planner_builder(planner, 0);
    const Level *level = smallest_cover(levels, set);
    PlanNode *groups = read_level(planner, level), *branch = NULL;
    TRY(groups && (branch = node_new(planner, PLAN_PROJECT, groups)));
    const ColumnId *columns = groups->outputs.items;
    for (uint32_t i = 0, at = 0; i < grouping->plan.keys.count; i++) {
        GroupKey key = grouping->plan.keys.items[i];
        TRY(add_like(planner, branch, key.output,
                     set[i] ? column_expr(planner, columns[at++], 0)
                            : build_null(&builder, key.expr->type)));
    }
    for (uint32_t i = 0; i < grouping->plan.aggregates.count; i++)
        TRY(add_like(planner, branch, grouping->plan.aggregates.items[i].output,
                     column_expr(planner, columns[level->aggregates[i].result], 0)));
    for (uint32_t i = 0; i < grouping->calls.count; i++)
        TRY(add_like(planner, branch, grouping->calls.items[i].output,
                     build_grouping_value(planner, grouping, &grouping->calls.items[i], set)));
    return union_add_input(planner, result, branch, branch->outputs);
}

// The clauses above know the columns by the grouping's ids.
static void take_grouping_outputs(const Grouping *grouping, PlanNode *result) {
    ColumnId *output = result->outputs.items;
    for (uint32_t i = 0; i < grouping->plan.keys.count; i++)
        *output++ = grouping->plan.keys.items[i].output;
    for (uint32_t i = 0; i < grouping->plan.aggregates.count; i++)
        *output++ = grouping->plan.aggregates.items[i].output;
    for (uint32_t i = 0; i < grouping->calls.count; i++)
        *output++ = grouping->calls.items[i].output;
}

bool add_derived_sets(const Planner *planner, const Grouping *grouping, PlanNode **node) {
    Levels levels = {.planner = planner, .grouping = grouping};
    TRY(find_levels(&levels));
    for (uint32_t i = 0; i < levels.count; i++)
        TRY(plan_level(&levels, &levels.items[i], *node));
    TRY(*node = node_new(planner, PLAN_UNION, NULL));
    for (uint32_t s = 0; s < grouping->sets.count; s++)
        TRY(add_branch(&levels, grouping->sets.items[s], *node));
    take_grouping_outputs(grouping, *node);
    for (uint32_t i = levels.count; i-- > 0;)
        if (levels.items[i].readers > 1)
            TRY(share_wrap(planner, levels.items[i].share_id, levels.items[i].node, node));
    return true;
}
