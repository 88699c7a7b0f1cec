// Plans grouping sets. The way that always works repeats each row once for each set, with NULL for
// the keys that the set lacks, and groups all the copies together.
#include "plan/bind/group/grouping_sets.h"

#include "plan/subquery.h"

// Each derived set is a few more nodes to plan, and may put a share above all the others.
enum { MAX_DERIVED_SETS = 256 };

// Where no set has all the keys, grouping by them all is extra work. With more than these it tends
// to leave nearly every row a group of its own.
enum { MAX_KEYS_OF_UNASKED_SET = 3 };

const Expr *build_grouping_value(const Planner *planner, const Grouping *grouping,
                                 const GroupingCall *call, const bool *set) {
    int64_t bits = 0;
    for (uint32_t i = 0; set && i < call->args.count; i++)
        bits = bits << 1 | !set[expr_set_find(&grouping->keys, call->args.items[i])];
    ExprBuilder builder = planner_builder(planner, 0);
    return build_constant(&builder, value_integer(type_of(TYPE_INT32), bits));
}

uint32_t grouping_set_size(const Grouping *grouping, const bool *set) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < grouping->plan.keys.count; i++)
        count += set[i];
    return count;
}

static bool has_set_of(const Grouping *grouping, uint32_t key_count) {
    for (uint32_t i = 0; i < grouping->sets.count; i++)
        if (grouping_set_size(grouping, grouping->sets.items[i]) == key_count) return true;
    return false;
}

// ---- Repeating the rows

// A row for each set: its number, whether it is empty, whether it has each key, and its result for
// each call of GROUPING.
enum { SET_NUMBER, SET_IS_EMPTY, SET_FIRST_KEY };

static bool add_cell(const Planner *planner, PlanNode *table, const Expr *cell) {
    TRY(cell && PLAN_PUSH(planner, &table->values.cells, cell));
    if (table->values.row_count > 0) return true;
    ColumnId column = 0;
    const char *name = table->outputs.count == SET_NUMBER ? "grouping_set" : UNNAMED_COLUMN;
    return column_new(planner, name, cell->type, &column) &&
           PLAN_PUSH(planner, &table->outputs, column);
}

static bool build_set_table(const Planner *planner, const Grouping *grouping, PlanNode **out) {
    ExprBuilder builder = planner_builder(planner, 0);
    PlanNode *table = *out = node_new(planner, PLAN_VALUES, NULL);
    const Expr *truth[] = {build_constant(&builder, value_bool(false)),
                           build_constant(&builder, value_bool(true))};
    TRY(table && truth[0] && truth[1]);
    for (uint32_t s = 0; s < grouping->sets.count; s++, table->values.row_count++) {
        const bool *set = grouping->sets.items[s];
        TRY(add_cell(planner, table,
                     build_constant(&builder, value_integer(type_of(TYPE_INT32), s))));
        TRY(add_cell(planner, table, truth[grouping_set_size(grouping, set) == 0]));
        for (uint32_t i = 0; i < grouping->plan.keys.count; i++)
            TRY(add_cell(planner, table, truth[set[i]]));
        for (uint32_t i = 0; i < grouping->calls.count; i++)
            TRY(add_cell(planner, table,
                         build_grouping_value(planner, grouping, &grouping->calls.items[i], set)));
    }
    return true;
}

static const Expr *read_output(const Planner *planner, const PlanNode *node, uint32_t at) {
    return column_expr(planner, node->outputs.items[at], 0);
}

// Keys are computed before the rows are repeated, so that all copies agree on them.
static bool add_masked_keys(const Planner *planner, const Grouping *grouping, const PlanNode *table,
                            PlanNode *projection, AggregatePlan *plan) {
    ExprBuilder builder = planner_builder(planner, 0);
    GroupKey number = {.expr = read_output(planner, table, SET_NUMBER)};
    TRY(number.expr && column_like(planner, number.expr->column, &number.output));
    TRY(PLAN_PUSH(planner, &plan->keys, number));
    uint32_t at = SET_FIRST_KEY;
    for (uint32_t i = 0; i < grouping->plan.keys.count; i++) {
        GroupKey key = grouping->plan.keys.items[i];
        TRY(add_computed(planner, projection, planner->plan->columns.items[key.output].name,
                         &key.expr));
        const Expr *has_key = read_output(planner, table, at++);
        TRY(has_key && (key.expr = build_null_unless(&builder, has_key, key.expr)));
        TRY(PLAN_PUSH(planner, &plan->keys, key));
    }
    for (uint32_t i = 0; i < grouping->calls.count; i++) {
        GroupKey key = {.expr = read_output(planner, table, at++),
                        .output = grouping->calls.items[i].output};
        TRY(key.expr && PLAN_PUSH(planner, &plan->keys, key));
    }
    return true;
}

typedef struct Drawer {
    const Planner *planner;
    PlanNode *projection;
} Drawer;

static bool draw_once(void *context, const Expr *node, const Expr **out, Error *err) {
    UNUSED(err);
    const Drawer *drawer = context;
    if (node->arg_count > 0 || !expr_node_is_volatile(node)) return true;
    *out = node;
    return add_computed(drawer->planner, drawer->projection, UNNAMED_COLUMN, out);
}

// Likewise the aggregates' calls of random() and its kind, so that the totals add up.
static bool draw_before_repeating(const Planner *planner, PlanNode *projection,
                                  AggregatePlan plan) {
    Drawer drawer = {.planner = planner, .projection = projection};
    PlanNode node = {.kind = PLAN_AGGREGATE, .aggregate = plan};
    ExprSlots slots = {0};
    TRY(slots_add_node(planner, &node, &slots));
    for (uint32_t i = 0; i < slots.count; i++)
        TRY(expr_rewrite(*slots.items[i], draw_once, &drawer, planner->arena, slots.items[i],
                         planner->err));
    return true;
}

// An empty set has a group even with no input. An outer join makes up a row for it, which the
// aggregates do not see.
static bool join_keeping_empty_sets(const Planner *planner, PlanNode *table, AggregatePlan *plan,
                                    PlanNode **node) {
    ExprBuilder builder = planner_builder(planner, 0);
    const Expr *is_real = build_constant(&builder, value_bool(true));
    TRY(is_real && add_computed(planner, *node, "is_real", &is_real));
    TRY(stack_join(planner, (JoinPlan){.kind = JOIN_RIGHT}, table, node));
    const Expr *either[] = {is_real, read_output(planner, table, SET_IS_EMPTY)};
    TRY(either[1]);
    TRY(stack_condition(planner, build_junction(&builder, EXPR_OR, either, 2), node));
    for (uint32_t i = 0; i < plan->aggregates.count; i++) {
        const Expr **filter = &plan->aggregates.items[i].filter, *both[] = {is_real, *filter};
        TRY(*filter = build_junction(&builder, EXPR_AND, both, *filter ? 2 : 1));
    }
    return true;
}

static bool add_repeated_sets(const Planner *planner, const Grouping *grouping, PlanNode **node) {
    Grouping all = {.plan.aggregates = grouping->plan.aggregates,
                    .is_distinct = grouping->is_distinct};
    PlanNode *table = NULL;
    TRY(build_set_table(planner, grouping, &table));
    TRY(add_pass_through(planner, node));
    TRY(draw_before_repeating(planner, *node, all.plan));
    TRY(add_masked_keys(planner, grouping, table, *node, &all.plan));
    TRY(has_set_of(grouping, 0) ? join_keeping_empty_sets(planner, table, &all.plan, node)
                                : stack_join(planner, (JoinPlan){.kind = JOIN_INNER}, table, node));
    return grouping_add_node(planner, &all, node);
}

// ---- Choosing

static bool should_derive(const Planner *planner, const Grouping *grouping, PlanNode *input,
                          bool *out) {
    uint32_t key_count = grouping->plan.keys.count;
    *out = false;
    if (grouping->sets.count > MAX_DERIVED_SETS) return true;
    if (key_count > MAX_KEYS_OF_UNASKED_SET && !has_set_of(grouping, key_count)) return true;
    if (grouping_has_distinct(grouping)) return true;
    PlanNode *finest = node_new(planner, PLAN_AGGREGATE, input);
    TRY(finest);
    finest->aggregate = grouping->plan;
    ColumnList outer;
    TRY(plan_free_columns(planner, finest, &outer));
    *out = outer.count == 0;
    return true;
}

static bool check_calls(const Grouping *grouping, Error *err) {
    for (uint32_t i = 0; i < grouping->calls.count; i++) {
        ExprList args = grouping->calls.items[i].args;
        for (uint32_t k = 0; k < args.count; k++)
            if (expr_set_find(&grouping->keys, args.items[k]) == NO_ITEM)
                return FAIL_AT(err, args.items[k]->position, SQLSTATE_GROUPING_ERROR,
                               "arguments to GROUPING must be grouping expressions of the "
                               "associated query level");
    }
    return true;
}

static bool add_only_set(const Planner *planner, const Grouping *grouping, PlanNode **node) {
    TRY(grouping_add_node(planner, grouping, node));
    if (grouping->calls.count > 0) TRY(add_pass_through(planner, node));
    for (uint32_t i = 0; i < grouping->calls.count; i++) {
        const GroupingCall *call = &grouping->calls.items[i];
        TRY(project_column(planner, *node, call->output,
                           build_grouping_value(planner, grouping, call, NULL)));
    }
    return true;
}

bool add_grouping_sets(const Planner *planner, const Grouping *grouping, PlanNode **node) {
    TRY(check_calls(grouping, planner->err));
    if (grouping->sets.count == 0) return add_only_set(planner, grouping, node);
    bool derives = false;
    TRY(should_derive(planner, grouping, *node, &derives));
    return derives ? add_derived_sets(planner, grouping, node)
                   : add_repeated_sets(planner, grouping, node);
}
