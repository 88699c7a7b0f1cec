// Turns a region's conditions into edges.
#include "plan/order/region.h"

#include "base/stable_sort.h"
#include <math.h>

#include "plan/conditions.h"
#include "plan/estimate/join.h"
#include "plan/expr_set.h"
#include "plan/order/cost.h"
#include "plan/stack.h"

typedef struct Connector {
    Region *region;
    EdgeList edges; // A class that has been merged into another has no operands.
    uint32_t condition_count;

    ExprSet members; // Of the classes.
    EdgeList class_of_member;

    // For each relation, a name for the group that the conditions so far link it to, and the
    // same as it was before the current step.
    uint32_t *groups, *lower_groups;
} Connector;

static void add_reads(const Region *region, const Expr *expr, RelationSet *set) {
    if (expr->kind == EXPR_COLUMN) set_add(set, region->owners[expr->column]);
    for (uint32_t i = 0; i < expr->arg_count; i++)
        add_reads(region, expr->args[i], set);
}

static bool is_single(const RelationSet *set) {
    uint32_t first = set_next(set, 0);
    return first < MAX_RELATIONS && set_next(set, first + 1) == MAX_RELATIONS;
}

static void link_groups(const Connector *connector, const RelationSet *set) {
    uint32_t *groups = connector->groups;
    uint32_t kept = groups[set_next(set, 0)];
    FOR_EACH_RELATION (relation, set) {
        uint32_t merged = groups[relation];
        for (uint32_t i = 0; merged != kept && i < connector->region->relations.count; i++)
            if (groups[i] == merged) groups[i] = kept;
    }
}

// Any earlier condition that is linked to the set's relations may be what keeps a bad row away.
static void add_guards(const Region *region, const uint32_t *groups, RelationSet *set) {
    RelationSet names = {0};
    FOR_EACH_RELATION (relation, set)
        set_add(&names, groups[relation]);
    for (uint32_t i = 0; i < region->relations.count; i++)
        if (set_has(&names, groups[i])) set_add(set, i);
}

static bool guard_edge(const Connector *connector, Edge *edge) {
    const Region *region = connector->region;
    add_guards(region, connector->groups, &edge->relations);
    if (edge->kind == EDGE_OTHER) return true;
    TRY(edge->guards =
            arena_copy(region->arena, edge->reads, 2 * sizeof *edge->reads, region->err));
    add_guards(region, connector->lower_groups, &edge->guards[0]);
    add_guards(region, connector->lower_groups, &edge->guards[1]);
    return true;
}

static bool add_operand(Region *region, Edge *edge, const Expr *expr, const RelationSet *reads) {
    Operand operand = {.expr = expr,
                       .relation = set_next(reads, 0),
                       .value = estimate_value(region->estimator, expr)};
    Relation *relation = &region->relations.items[operand.relation];
    double cost = edge->condition->op == COMPARE_EQUAL ? filterable_cost(relation->node, expr) : 0;
    operand.takes_key_filter = cost > 0;
    relation->filterable_cost = fmax(relation->filterable_cost, cost);
    return REGION_PUSH(region, &edge->operands, operand);
}

// Gives operands to a comparison whose sides read different relations.
static bool split_comparison(Region *region, Edge *edge) {
    const Expr *compare = edge->condition;
    if (compare->kind != EXPR_COMPARE || compare->op == COMPARE_NOT_EQUAL ||
        compare->op == COMPARE_DISTINCT)
        return true;
    RelationSet *reads = edge->reads = arena_array(region->arena, 2, sizeof *reads, region->err);
    TRY(reads);
    for (int side = 0; side < 2; side++) {
        add_reads(region, compare->args[side], &reads[side]);
        if (set_next(&reads[side], 0) == MAX_RELATIONS) return true;
    }
    if (set_overlaps(&reads[0], &reads[1])) return true;
    edge->kind = condition_is_equality(compare) ? EDGE_EQUALITY : EDGE_INEQUALITY;
    return add_operand(region, edge, compare->args[0], &reads[0]) &&
           add_operand(region, edge, compare->args[1], &reads[1]);
}

static Edge *edge_new(Connector *connector, const Expr *condition) {
    Region *region = connector->region;
    Edge *edge = arena_alloc(region->arena, sizeof *edge, region->err);
    if (!edge) return NULL;
    *edge = (Edge){.kind = EDGE_OTHER,
                   .condition = condition,
                   .number = connector->condition_count++,
                   .share = join_condition_share(region->estimator, condition)};
    add_reads(region, condition, &edge->relations);
    return split_comparison(region, edge) ? edge : NULL;
}

// The class that holds the operand. A new operand gets one of its own.
static bool find_class(Connector *connector, const Operand *operand, Edge **out) {
    Region *region = connector->region;
    uint32_t member = expr_set_find(&connector->members, operand->expr);
    if (member != NO_ITEM) {
        *out = connector->class_of_member.items[member];
        return true;
    }
    Edge *class = *out = arena_alloc(region->arena, sizeof *class, region->err);
    TRY(class);
    class->kind = EDGE_CLASS;
    set_add(&class->relations, operand->relation);
    TRY(REGION_PUSH(region, &class->operands, *operand));
    TRY(REGION_PUSH(region, &connector->edges, class));
    TRY(REGION_PUSH(region, &connector->class_of_member, class));
    return expr_set_append(region->estimator->planner, &connector->members, operand->expr);
}

static bool merge_classes(Connector *connector, Edge *kept, Edge *merged) {
    if (kept->operands.count < merged->operands.count)
        return merge_classes(connector, merged, kept);
    for (uint32_t i = 0; i < merged->operands.count; i++) {
        Operand operand = merged->operands.items[i];
        TRY(REGION_PUSH(connector->region, &kept->operands, operand));
        connector->class_of_member.items[expr_set_find(&connector->members, operand.expr)] = kept;
    }
    set_add_all(&kept->relations, &merged->relations);
    merged->operands.count = 0;
    return true;
}

static bool add_equality(Connector *connector, Edge *edge) {
    Edge *left, *right;
    TRY(find_class(connector, &edge->operands.items[0], &left));
    TRY(find_class(connector, &edge->operands.items[1], &right));
    if (left == right) return true;
    // No join would compare two members of a class that lie in one relation.
    if (set_overlaps(&left->relations, &right->relations))
        return REGION_PUSH(connector->region, &connector->edges, edge);
    return merge_classes(connector, left, right);
}

static bool filter_relation(const Region *region, Relation *relation, const Expr *condition) {
    const Planner *planner = region->estimator->planner;
    TRY(stack_condition(planner, condition, &relation->node));
    estimate_node(region->estimator, relation->node);
    return true;
}

// For a condition of a filter or an inner join.
static bool add_condition(Connector *connector, const Step *step, const Expr *condition) {
    Region *region = connector->region;
    Edge *edge = edge_new(connector, condition);
    TRY(edge);
    RelationSet *relations = &edge->relations;
    if (set_next(relations, 0) == MAX_RELATIONS) set_add(relations, step->first_relation);
    link_groups(connector, relations);
    if (expr_can_fail_within(condition, region->estimator->planner->plan->columns.items))
        TRY(guard_edge(connector, edge));
    else if (edge->kind == EDGE_EQUALITY && condition->op == COMPARE_EQUAL &&
             is_single(&edge->reads[0]) && is_single(&edge->reads[1]))
        return add_equality(connector, edge);

    if (is_single(relations)) {
        Relation *relation = &region->relations.items[set_next(relations, 0)];
        if (!relation->join) return filter_relation(region, relation, condition);
        set_add_all(relations, &relation->needs);
    }
    return REGION_PUSH(region, &connector->edges, edge);
}

static bool attach(Connector *connector, const Step *step) {
    Region *region = connector->region;
    const JoinPlan *join = &step->node->join;
    Relation *relation = &region->relations.items[step->last_relation];
    RelationSet *needs = &relation->needs;
    bool can_fail = false;
    for (uint32_t i = 0; i < join->conditions.count + (join->test != NULL); i++) {
        const Expr *condition = i < join->conditions.count ? join->conditions.items[i] : join->test;
        Edge *edge = edge_new(connector, condition);
        TRY(edge && REGION_PUSH(region, &relation->join_edges, edge));
        set_add_all(needs, &edge->relations);
        can_fail |= expr_can_fail(condition);
    }
    if (set_next(needs, 0) >= step->last_relation) set_add(needs, step->first_relation);
    set_add(needs, step->last_relation);
    link_groups(connector, needs);
    if (can_fail) add_guards(region, connector->groups, needs);
    bitmap_clear(needs->words, step->last_relation);

    set_add_all(&relation->neighbours, needs);
    FOR_EACH_RELATION (needed, needs)
        set_add(&region->relations.items[needed].neighbours, step->last_relation);
    return true;
}

static bool add_step(Connector *connector, const Step *step) {
    const PlanNode *node = step->node;
    memcpy(connector->lower_groups, connector->groups,
           connector->region->relations.count * sizeof(uint32_t));
    if (connector->region->relations.items[step->last_relation].join == node)
        return attach(connector, step);
    ExprList conditions = node->kind == PLAN_JOIN ? node->join.conditions : node->filter.conditions;
    for (uint32_t i = 0; i < conditions.count; i++)
        TRY(add_condition(connector, step, conditions.items[i]));
    return true;
}

static void find_owners(Region *region, ColumnList outputs) {
    for (uint32_t number = 0; number < region->relations.count; number++) {
        const Relation *relation = &region->relations.items[number];
        for (uint32_t i = 0; i < relation->node->outputs.count; i++)
            region->owners[relation->node->outputs.items[i]] = number;
        if (relation->join && relation->join->join.kind == JOIN_MARK) {
            ColumnId mark = relation->join->join.mark;
            region->owners[mark] = number;
            region->estimator->columns[mark] = (ValueEstimate){.distinct = 2, .domain = 2};
        }
    }
    const ColumnInfo *columns = region->estimator->planner->plan->columns.items;
    for (uint32_t i = 0; i < outputs.count; i++)
        region->relations.items[region->owners[outputs.items[i]]].result_bytes +=
            stored_bytes(columns[outputs.items[i]].type);
}

static uint32_t count_least_relations(const Edge *edge) {
    return edge->kind == EDGE_CLASS ? 2
                                    : (uint32_t)bitmap_count(edge->relations.words, MAX_RELATIONS);
}

static int compare_edges(const void *a, const void *b) {
    return (int)(*(Edge *const *)a)->least_relations - (int)(*(Edge *const *)b)->least_relations;
}

bool region_connect(Region *region, ColumnList outputs) {
    find_owners(region, outputs);
    Connector connector = {.region = region};
    uint32_t count = region->relations.count;
    TRY(connector.groups = arena_array(region->arena, count, sizeof(uint32_t), region->err));
    TRY(connector.lower_groups = arena_array(region->arena, count, sizeof(uint32_t), region->err));
    for (uint32_t i = 0; i < count; i++)
        connector.groups[i] = i;
    for (uint32_t i = 0; i < region->steps.count; i++)
        TRY(add_step(&connector, &region->steps.items[i]));

    for (uint32_t i = 0; i < connector.edges.count; i++)
        connector.edges.items[i]->least_relations = count_least_relations(connector.edges.items[i]);
    stable_sort((void *)connector.edges.items, connector.edges.count, sizeof(Edge *),
                compare_edges);
    for (uint32_t i = 0; i < connector.edges.count; i++) {
        Edge *edge = connector.edges.items[i];
        if (edge->kind == EDGE_CLASS && edge->operands.count < 2) continue;
        FOR_EACH_RELATION (number, &edge->relations) {
            Relation *relation = &region->relations.items[number];
            TRY(REGION_PUSH(region, &relation->edges, edge));
            set_add_all(&relation->neighbours, &edge->relations);
        }
    }
    return true;
}
