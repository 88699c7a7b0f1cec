// Plans DISTINCT aggregates as two ordinary groupings. The lower one also groups by the distinct
// values, so the upper one sees each set of them once. Plain aggregates are computed in parts
// below, which are combined above.
//
// If the aggregates differ in their values, each input row is repeated once for each such tuple,
// under a tag that says which of them the copy carries. The input is read once and the groups need
// no joining.
#include "plan/aggregate.h"
#include "plan/bind/binder.h"

// What one or more aggregates need to be distinct: their arguments, and FILTER's condition if it
// could not be folded into those.
typedef struct Tuple {
    ExprList values;
    uint32_t *carriers; // For each value.
} Tuple;

// A key of the lower grouping that carries one value, of its type, for each tuple that needs it.
typedef struct Carrier {
    Type type;
    uint32_t last_tag;
    ExprList cases; // WHEN and THEN, for each tuple.
    const Expr *column;
} Carrier;

typedef struct Levels {
    const Planner *planner;
    ExprBuilder builder;
    ARRAY(Tuple) tuples; // A tuple's number is its tag.
    HashIndex tuple_index;
    ARRAY(PlanAggregate) aggregates; // The distinct ones have their FILTER folded.
    uint32_t *tags;                  // For each distinct aggregate.
    ARRAY(Carrier) carriers;
    const Expr *input_tag, *lower_tag; // NULL with one tuple.
    PlanNode *lower, *upper;
} Levels;

static const Expr *build_tag(const ExprBuilder *builder, uint32_t tag) {
    return build_constant(builder, value_integer(type_of(TYPE_INT32), tag));
}

static const Expr *build_tag_test(const ExprBuilder *builder, const Expr *column, uint32_t tag) {
    const Expr *constant = build_tag(builder, tag);
    return constant ? build_compare(builder, COMPARE_EQUAL, column, constant) : NULL;
}

static uint32_t find_value(ExprList values, const Expr *value) {
    uint32_t i = 0;
    while (i < values.count && !expr_equal(values.items[i], value))
        i++;
    return i;
}

static bool same_values(ExprList a, ExprList b) {
    for (uint32_t i = 0; i < a.count; i++)
        if (expr_is_volatile(a.items[i])) return false;
    return expr_lists_equal(a, b);
}

static bool add_tuple(Levels *levels, const PlanAggregate *aggregate, uint32_t *tag) {
    const Planner *planner = levels->planner;
    const AggregateCall *call = &aggregate->call;
    Tuple tuple = {0};
    for (uint32_t i = 0; i <= call->arg_count; i++) {
        const Expr *value = i < call->arg_count ? call->args[i] : aggregate->filter;
        if (value && find_value(tuple.values, value) == tuple.values.count)
            TRY(PLAN_PUSH(planner, &tuple.values, value));
    }
    uint64_t hash = expr_hash(call->args[0]);
    *tag = hash_index_first(&levels->tuple_index, hash);
    for (; *tag < levels->tuples.count; *tag = hash_index_next(&levels->tuple_index, *tag))
        if (same_values(levels->tuples.items[*tag].values, tuple.values)) return true;
    *tag = levels->tuples.count;
    TRY(hash_index_add(&levels->tuple_index, hash, planner->arena, planner->err));
    return PLAN_PUSH(planner, &levels->tuples, tuple);
}

static bool find_tuples(Levels *levels, const Grouping *grouping) {
    const Planner *planner = levels->planner;
    uint32_t count = grouping->plan.aggregates.count;
    TRY(levels->tags = arena_array(planner->arena, count, sizeof(uint32_t), planner->err));
    for (uint32_t i = 0; i < count; i++) {
        PlanAggregate aggregate = grouping->plan.aggregates.items[i];
        if (grouping->is_distinct.items[i]) {
            TRY(aggregate_fold_filter(&levels->builder, &aggregate.call, &aggregate.filter));
            TRY(add_tuple(levels, &aggregate, &levels->tags[i]));
        }
        TRY(PLAN_PUSH(planner, &levels->aggregates, aggregate));
    }
    return true;
}

// Keys are computed before the rows are repeated, so that all copies fall into the same group.
static bool repeat_rows(Levels *levels, ExprList keys, PlanNode **node) {
    const Planner *planner = levels->planner;
    TRY(add_pass_through(planner, node));
    for (uint32_t i = 0; i < keys.count; i++)
        if (keys.items[i]->kind != EXPR_COLUMN)
            TRY(add_computed(planner, *node, UNNAMED_COLUMN, &keys.items[i]));

    PlanNode *tags = node_new(planner, PLAN_VALUES, NULL);
    TRY(tags);
    tags->values.row_count = levels->tuples.count;
    for (uint32_t tag = 0; tag < tags->values.row_count; tag++) {
        const Expr *cell = build_tag(&levels->builder, tag);
        TRY(cell);
        TRY(PLAN_PUSH(planner, &tags->values.cells, cell));
    }
    ColumnId column = 0;
    TRY(column_new(planner, "tag", type_of(TYPE_INT32), &column));
    TRY(PLAN_PUSH(planner, &tags->outputs, column));
    TRY(levels->input_tag = column_expr(planner, column, 0));
    return stack_join(planner, (JoinPlan){.kind = JOIN_INNER}, tags, node);
}

// Gives the value to the first carrier of its type that the tuple has not used yet.
static bool load_carrier(Levels *levels, uint32_t tag, const Expr *value, uint32_t *out) {
    const Planner *planner = levels->planner;
    for (*out = 0; *out < levels->carriers.count; (*out)++) {
        const Carrier *carrier = &levels->carriers.items[*out];
        if (carrier->last_tag != tag && type_equal(carrier->type, value->type)) break;
    }
    if (*out == levels->carriers.count)
        TRY(PLAN_PUSH(planner, &levels->carriers, (Carrier){.type = value->type}));
    Carrier *carrier = &levels->carriers.items[*out];
    carrier->last_tag = tag;
    carrier->column = value;
    if (!levels->input_tag) return true;
    const Expr *test = build_tag_test(&levels->builder, levels->input_tag, tag);
    TRY(test);
    return PLAN_PUSH(planner, &carrier->cases, test) && PLAN_PUSH(planner, &carrier->cases, value);
}

static bool add_carrier_key(const Levels *levels, Carrier *carrier) {
    if (levels->input_tag) {
        const Expr *otherwise = build_null(&levels->builder, carrier->type);
        TRY(otherwise);
        TRY(PLAN_PUSH(levels->planner, &carrier->cases, otherwise));
        Expr choice = {.kind = EXPR_CASE, .type = carrier->type};
        TRY(carrier->column =
                build_node(&levels->builder, choice, carrier->cases.items, carrier->cases.count));
    }
    return aggregate_add_key(levels->planner, levels->lower, carrier->column, &carrier->column);
}

static bool add_tuple_keys(Levels *levels) {
    const Planner *planner = levels->planner;
    for (uint32_t tag = 0; tag < levels->tuples.count; tag++) {
        Tuple *tuple = &levels->tuples.items[tag];
        uint32_t count = tuple->values.count;
        TRY(tuple->carriers = arena_array(planner->arena, count, sizeof(uint32_t), planner->err));
        for (uint32_t i = 0; i < count; i++)
            TRY(load_carrier(levels, tag, tuple->values.items[i], &tuple->carriers[i]));
    }
    for (uint32_t i = 0; i < levels->carriers.count; i++)
        TRY(add_carrier_key(levels, &levels->carriers.items[i]));
    levels->lower_tag = levels->input_tag;
    return !levels->lower_tag ||
           aggregate_add_key(planner, levels->lower, levels->lower_tag, &levels->lower_tag);
}

// Narrows `*filter`, which may be NULL, to the rows that have the tag, if there are tags.
static bool require_tag(const Levels *levels, const Expr *column, uint32_t tag,
                        const Expr **filter) {
    if (!column) return true;
    const Expr *tests[] = {build_tag_test(&levels->builder, column, tag), *filter};
    TRY(tests[0]);
    *filter = build_junction(&levels->builder, EXPR_AND, tests, *filter ? 2 : 1);
    return *filter != NULL;
}

static const Expr *carried(const Levels *levels, uint32_t tag, const Expr *value) {
    const Tuple *tuple = &levels->tuples.items[tag];
    return levels->carriers.items[tuple->carriers[find_value(tuple->values, value)]].column;
}

static bool plan_distinct(const Levels *levels, PlanAggregate aggregate, uint32_t tag) {
    ExprList args = {0};
    for (uint32_t i = 0; i < aggregate.call.arg_count; i++)
        TRY(PLAN_PUSH(levels->planner, &args, carried(levels, tag, aggregate.call.args[i])));
    aggregate.call.args = args.items;
    if (aggregate.filter) aggregate.filter = carried(levels, tag, aggregate.filter);
    TRY(require_tag(levels, levels->lower_tag, tag, &aggregate.filter));
    return aggregate_append(levels->planner, levels->upper, aggregate);
}

static bool plan_in_parts(const Levels *levels, PlanAggregate aggregate) {
    const Planner *planner = levels->planner;
    PlanAggregate partial = {.filter = aggregate.filter};
    TRY(require_tag(levels, levels->input_tag, 0, &partial.filter)); // One copy of a row counts.
    TRY(build_partial_aggregate(&levels->builder, &aggregate.call, &partial.call));
    TRY(column_new(planner, partial.call.name, partial.call.type, &partial.output));
    TRY(aggregate_append(planner, levels->lower, partial));

    PlanAggregate combining = {.output = aggregate.output};
    const Expr *parts = column_expr(planner, partial.output, 0);
    TRY(parts);
    TRY(build_combining_aggregate(&levels->builder, &aggregate.call, parts, &combining.call));
    return aggregate_append(planner, levels->upper, combining);
}

// Makes the two nodes above `input`, with all their keys.
static bool add_levels(Levels *levels, const AggregatePlan *plan, PlanNode *input) {
    const Planner *planner = levels->planner;
    ExprList keys = {0};
    for (uint32_t i = 0; i < plan->keys.count; i++)
        TRY(PLAN_PUSH(planner, &keys, plan->keys.items[i].expr));
    if (levels->tuples.count > 1) TRY(repeat_rows(levels, keys, &input));
    TRY(levels->lower = node_new(planner, PLAN_AGGREGATE, input));
    TRY(levels->upper = node_new(planner, PLAN_AGGREGATE, levels->lower));
    for (uint32_t i = 0; i < keys.count; i++) {
        TRY(aggregate_add_key(planner, levels->lower, keys.items[i], &keys.items[i]));
        GroupKey key = {.expr = keys.items[i], .output = plan->keys.items[i].output};
        TRY(PLAN_PUSH(planner, &levels->upper->aggregate.keys, key));
        TRY(PLAN_PUSH(planner, &levels->upper->outputs, key.output));
    }
    return add_tuple_keys(levels);
}

bool add_distinct_grouping(const Planner *planner, const Grouping *grouping, PlanNode **node) {
    Levels levels = {.planner = planner, .builder = planner_builder(planner, 0)};
    TRY(find_tuples(&levels, grouping));
    TRY(add_levels(&levels, &grouping->plan, *node));
    for (uint32_t i = 0; i < levels.aggregates.count; i++) {
        PlanAggregate aggregate = levels.aggregates.items[i];
        TRY(grouping->is_distinct.items[i] ? plan_distinct(&levels, aggregate, levels.tags[i])
                                           : plan_in_parts(&levels, aggregate));
    }
    *node = levels.upper;
    return true;
}
