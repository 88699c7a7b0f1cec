// Plans DISTINCT aggregates as two ordinary groupings. The lower one also groups by the distinct
// value, so the upper one sees each value once. Plain aggregates are computed in parts below, which
// are combined above.
//
// With several distinct values, each input row is repeated once for each, under a tag that says
// which of them the copy carries. The input is read once and the groups need no joining.
#include "plan/bind/binder.h"

// A key of the lower grouping that carries all distinct values of one type.
typedef struct Carrier {
    Type type;
    ExprList cases; // WHEN and THEN, for each value.
    const Expr *column;
} Carrier;

typedef struct Levels {
    const Planner *planner;
    ExprBuilder builder;
    ExprSet values; // A value's number is its tag.
    uint32_t *tags; // For each distinct aggregate.
    ARRAY(Carrier) carriers;
    const Expr *input_tag, *lower_tag; // NULL with one value.
    PlanNode *lower, *upper, *result;
} Levels;

static const Expr *build_null(const ExprBuilder *builder, Type type) {
    return build_constant(builder, value_null(type));
}

static const Expr *build_tag(const ExprBuilder *builder, uint32_t tag) {
    return build_constant(builder, value_integer(type_of(TYPE_INT32), tag));
}

static const Expr *build_tag_test(const ExprBuilder *builder, const Expr *column, uint32_t tag) {
    const Expr *constant = build_tag(builder, tag);
    return constant ? build_compare(builder, COMPARE_EQUAL, column, constant) : NULL;
}

// Aggregates skip NULLs, so a row that FILTER rejects may as well have that value.
static bool distinct_value(const ExprBuilder *builder, const PlanAggregate *aggregate,
                           const Expr **out) {
    *out = aggregate->call.args[0];
    if ((*out)->type.id == TYPE_UNKNOWN)
        TRY(*out = build_cast(builder, *out, type_of(TYPE_TEXT), CAST_IMPLICIT));
    if (!aggregate->filter) return true;
    const Expr *args[] = {aggregate->filter, *out, build_null(builder, (*out)->type)};
    TRY(args[2]);
    *out = build_node(builder, (Expr){.kind = EXPR_CASE, .type = (*out)->type}, args, 3);
    return *out != NULL;
}

static bool find_values(Levels *levels, const Grouping *grouping) {
    const Planner *planner = levels->planner;
    uint32_t count = grouping->plan.aggregates.count;
    TRY(levels->tags = arena_array(planner->arena, count, sizeof(uint32_t), planner->err));
    for (uint32_t i = 0; i < count; i++) {
        if (!grouping->is_distinct.items[i]) continue;
        const Expr *value = NULL;
        TRY(distinct_value(&levels->builder, &grouping->plan.aggregates.items[i], &value));
        levels->tags[i] = expr_is_volatile(value) ? NO_ITEM : expr_set_find(&levels->values, value);
        if (levels->tags[i] != NO_ITEM) continue;
        levels->tags[i] = levels->values.exprs.count;
        TRY(expr_set_append(planner, &levels->values, value));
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
    tags->values.row_count = levels->values.exprs.count;
    for (uint32_t tag = 0; tag < tags->values.row_count; tag++) {
        const Expr *cell = build_tag(&levels->builder, tag);
        TRY(cell);
        TRY(PLAN_PUSH(planner, &tags->values.cells, cell));
    }
    ColumnId column = 0;
    TRY(column_new(planner, "tag", type_of(TYPE_INT32), &column));
    TRY(PLAN_PUSH(planner, &tags->outputs, column));
    TRY(levels->input_tag = column_expr(planner, column, 0));
    return add_join(planner, JOIN_INNER, tags, node);
}

// Replaces `*expr` with the key's column.
static bool add_key(const Planner *planner, PlanNode *node, const Expr **expr) {
    const Expr *key = *expr;
    const char *name =
        key->kind == EXPR_COLUMN ? planner->plan->columns.items[key->column].name : UNNAMED_COLUMN;
    GroupKey group_key = {.expr = key};
    TRY(column_new(planner, name, key->type, &group_key.output));
    TRY(PLAN_PUSH(planner, &node->aggregate.keys, group_key));
    TRY(PLAN_PUSH(planner, &node->outputs, group_key.output));
    *expr = column_expr(planner, group_key.output, 0);
    return *expr != NULL;
}

// Calls `name` on `*expr`, which is NULL for count(*), and replaces that with the result's column.
static bool add_call(const Levels *levels, PlanNode *node, const char *name, const Expr *filter,
                     const Expr **expr) {
    const Planner *planner = levels->planner;
    PlanAggregate aggregate = {.filter = filter};
    TRY(build_aggregate(&levels->builder, name, expr, *expr ? 1 : 0, &aggregate.call));
    TRY(column_new(planner, name, aggregate.call.type, &aggregate.output));
    TRY(PLAN_PUSH(planner, &node->aggregate.aggregates, aggregate));
    TRY(PLAN_PUSH(planner, &node->outputs, aggregate.output));
    *expr = column_expr(planner, aggregate.output, 0);
    return *expr != NULL;
}

static bool find_carrier(Levels *levels, Type type, Carrier **out) {
    uint32_t i = 0;
    while (i < levels->carriers.count && !type_equal(levels->carriers.items[i].type, type))
        i++;
    if (i == levels->carriers.count)
        TRY(PLAN_PUSH(levels->planner, &levels->carriers, (Carrier){.type = type}));
    *out = &levels->carriers.items[i];
    return true;
}

static bool add_only_value(Levels *levels) {
    assert(levels->values.exprs.count == 1);
    const Expr *value = levels->values.exprs.items[0];
    Carrier *carrier = NULL;
    TRY(find_carrier(levels, value->type, &carrier));
    carrier->column = value;
    return add_key(levels->planner, levels->lower, &carrier->column);
}

static bool add_carrier_key(const Levels *levels, Carrier *carrier) {
    const Expr *otherwise = build_null(&levels->builder, carrier->type);
    TRY(otherwise);
    TRY(PLAN_PUSH(levels->planner, &carrier->cases, otherwise));
    Expr choice = {.kind = EXPR_CASE, .type = carrier->type};
    TRY(carrier->column =
            build_node(&levels->builder, choice, carrier->cases.items, carrier->cases.count));
    return add_key(levels->planner, levels->lower, &carrier->column);
}

static bool add_tagged_values(Levels *levels) {
    for (uint32_t tag = 0; tag < levels->values.exprs.count; tag++) {
        const Expr *value = levels->values.exprs.items[tag];
        const Expr *test = build_tag_test(&levels->builder, levels->input_tag, tag);
        TRY(test);
        Carrier *carrier = NULL;
        TRY(find_carrier(levels, value->type, &carrier));
        TRY(PLAN_PUSH(levels->planner, &carrier->cases, test));
        TRY(PLAN_PUSH(levels->planner, &carrier->cases, value));
    }
    for (uint32_t i = 0; i < levels->carriers.count; i++)
        TRY(add_carrier_key(levels, &levels->carriers.items[i]));
    levels->lower_tag = levels->input_tag;
    return add_key(levels->planner, levels->lower, &levels->lower_tag);
}

static bool plan_distinct(Levels *levels, const char *name, uint32_t tag, const Expr **out) {
    Carrier *carrier = NULL;
    TRY(find_carrier(levels, levels->values.exprs.items[tag]->type, &carrier));
    const Expr *filter = NULL;
    if (levels->lower_tag) TRY(filter = build_tag_test(&levels->builder, levels->lower_tag, tag));
    *out = carrier->column;
    return add_call(levels, levels->upper, name, filter, out);
}

// Computes `name` of the aggregate's argument below, and combines the parts above.
static bool plan_in_parts(const Levels *levels, const PlanAggregate *aggregate, const char *name,
                          const Expr **out) {
    const ExprBuilder *builder = &levels->builder;
    const Expr *filter = aggregate->filter;
    if (levels->input_tag) { // Only one copy of each row counts.
        const Expr *tests[] = {build_tag_test(builder, levels->input_tag, 0), filter};
        TRY(tests[0]);
        TRY(filter = build_junction(builder, EXPR_AND, tests, filter ? 2 : 1));
    }
    *out = aggregate->call.arg_count > 0 ? aggregate->call.args[0] : NULL;
    // A sum of reals is rounded once, at the end.
    if (*out && (*out)->type.id == TYPE_FLOAT32 && strcmp(name, "sum") == 0)
        TRY(*out = build_cast(builder, *out, type_of(TYPE_FLOAT64), CAST_IMPLICIT));
    TRY(add_call(levels, levels->lower, name, filter, out));
    return add_call(levels, levels->upper, strcmp(name, "count") == 0 ? "sum" : name, NULL, out);
}

static bool plan_count(const Levels *levels, const PlanAggregate *aggregate, const Expr **out) {
    const ExprBuilder *builder = &levels->builder;
    const Expr *args[] = {NULL, build_constant(builder, value_integer(aggregate->call.type, 0))};
    TRY(args[1]);
    TRY(plan_in_parts(levels, aggregate, "count", &args[0]));
    TRY(args[0] = build_cast(builder, args[0], aggregate->call.type, CAST_EXPLICIT));
    *out = build_coalesce(builder, args, 2);
    return *out != NULL;
}

// Where the count is zero the sum is NULL, so the division does not fail.
static bool plan_average(const Levels *levels, const PlanAggregate *aggregate, const Expr **out) {
    const Expr *args[2];
    TRY(plan_in_parts(levels, aggregate, "sum", &args[0]));
    TRY(plan_in_parts(levels, aggregate, "count", &args[1]));
    if (args[0]->type.id != TYPE_NUMERIC)
        TRY(args[1] = build_cast(&levels->builder, args[1], type_of(TYPE_FLOAT64), CAST_EXPLICIT));
    *out = build_call(&levels->builder, "/", args, 2);
    return *out != NULL;
}

static bool plan_plain(const Levels *levels, const PlanAggregate *aggregate, const Expr **out) {
    const char *name = aggregate->call.name;
    if (strcmp(name, "count") == 0) return plan_count(levels, aggregate, out);
    if (strcmp(name, "avg") == 0) return plan_average(levels, aggregate, out);
    if (strcmp(name, "sum") == 0 || aggregate_ignores_duplicates(&aggregate->call))
        return plan_in_parts(levels, aggregate, name, out);
    return FAIL(levels->planner->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                "%s beside a DISTINCT aggregate is not supported yet", name);
}

static bool add_result(const Levels *levels, ColumnId output, const Expr *expr) {
    const Planner *planner = levels->planner;
    Type type = planner->plan->columns.items[output].type;
    TRY(expr = build_cast(&levels->builder, expr, type, CAST_EXPLICIT));
    TRY(PLAN_PUSH(planner, &levels->result->outputs, output));
    return PLAN_PUSH(planner, &levels->result->project.exprs, expr);
}

// Makes the three nodes above `input`, with all their keys.
static bool add_levels(Levels *levels, const AggregatePlan *plan, PlanNode *input) {
    const Planner *planner = levels->planner;
    ExprList keys = {0};
    for (uint32_t i = 0; i < plan->keys.count; i++)
        TRY(PLAN_PUSH(planner, &keys, plan->keys.items[i].expr));
    if (levels->values.exprs.count > 1) TRY(repeat_rows(levels, keys, &input));
    TRY(levels->lower = node_new(planner, PLAN_AGGREGATE, input));
    TRY(levels->upper = node_new(planner, PLAN_AGGREGATE, levels->lower));
    TRY(levels->result = node_new(planner, PLAN_PROJECT, levels->upper));
    for (uint32_t i = 0; i < keys.count; i++) {
        TRY(add_key(planner, levels->lower, &keys.items[i]));
        TRY(add_key(planner, levels->upper, &keys.items[i]));
        TRY(add_result(levels, plan->keys.items[i].output, keys.items[i]));
    }
    return levels->input_tag ? add_tagged_values(levels) : add_only_value(levels);
}

bool add_distinct_grouping(const Planner *planner, const Grouping *grouping, PlanNode **node) {
    Levels levels = {.planner = planner, .builder = planner_builder(planner, 0)};
    TRY(find_values(&levels, grouping));
    TRY(add_levels(&levels, &grouping->plan, *node));
    for (uint32_t i = 0; i < grouping->plan.aggregates.count; i++) {
        const PlanAggregate *aggregate = &grouping->plan.aggregates.items[i];
        const Expr *value = NULL;
        TRY(grouping->is_distinct.items[i]
                ? plan_distinct(&levels, aggregate->call.name, levels.tags[i], &value)
                : plan_plain(&levels, aggregate, &value));
        TRY(add_result(&levels, aggregate->output, value));
    }
    *node = levels.result;
    return true;
}
