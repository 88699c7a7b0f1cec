// Stages a join. Either one side is broadcast to the tasks of the other, or both are hashed by the
// equalities, as far as they do not lie so already. What allows neither runs as one task.
#include <math.h>

#include "plan/sides.h"
#include "plan/stages/part.h"

enum {
    // A pair in a nested loop costs this many times less than a row that is hashed and sent.
    PAIRS_PER_ROW = 64,
    // Every task holds all of a broadcast side, so it may have only this many times a few rows.
    MAX_BROADCAST_FACTOR = 64,
};

typedef struct Joining {
    Stager *stager;
    const PlanNode *node;
    bool feeds_limit;
    Part *parts[2];
    ExprList keys[2]; // The two sides of the equalities by which rows may be hashed.
} Joining;

static double rows_of(const Joining *joining, Side side) {
    return joining->node->inputs.items[side]->estimated_rows;
}

static bool add_equality(Joining *joining, const Expr *left, const Expr *right) {
    if (expr_is_volatile(left) || expr_is_volatile(right)) return true;
    return STAGER_PUSH(joining->stager, &joining->keys[SIDE_LEFT], left) &&
           STAGER_PUSH(joining->stager, &joining->keys[SIDE_RIGHT], right);
}

static bool find_equalities(Joining *joining) {
    const JoinPlan *join = &joining->node->join;
    const ColumnInfo *columns = joining->stager->planner.plan->columns.items;
    for (uint32_t i = 0; i < join->keys.count; i++) {
        JoinKey key = join->keys.items[i];
        // The mark of IN depends on whether the whole right side is empty or has a NULL.
        bool is_global =
            key.nulls == NULLS_UNKNOWN && (expr_bounds(key.left, columns).may_be_null ||
                                           expr_bounds(key.right, columns).may_be_null);
        if (!is_global) TRY(add_equality(joining, key.left, key.right));
    }
    for (uint32_t i = 0; !join->ranges_are_alternatives && i < join->ranges.count; i++) {
        JoinRange range = join->ranges.items[i];
        if (compare_op_is_equality(range.op)) TRY(add_equality(joining, range.left, range.right));
    }
    return true;
}

// ---- Broadcasting

// Whether nothing that the join gives depends on all the matches of one row of that side.
static bool can_broadcast(const JoinPlan *join, Side side) {
    switch (join->kind) {
    case JOIN_INNER: return side == SIDE_RIGHT || !join->nearest;
    case JOIN_LEFT:
    case JOIN_SEMI:
    case JOIN_ANTI:
    case JOIN_MARK: return side == SIDE_RIGHT;
    case JOIN_RIGHT:
    case JOIN_RIGHT_SEMI:
    case JOIN_RIGHT_ANTI: return side == SIDE_LEFT && !join->nearest;
    case JOIN_FULL: break;
    }
    return false;
}

// In rows, and apart from those that it reads.
static double own_work(const Joining *joining) {
    const JoinPlan *join = &joining->node->join;
    if (join->keys.count > 0 || join->ranges.count > 0) return joining->node->estimated_rows;
    return rows_of(joining, SIDE_LEFT) * rows_of(joining, SIDE_RIGHT) / PAIRS_PER_ROW;
}

static bool is_worth_slicing(const Joining *joining, Side side) {
    return !joining->feeds_limit &&
           !are_few(joining->stager, fmax(own_work(joining), rows_of(joining, side)));
}

static bool broadcast(const Joining *joining, Side side) {
    Stager *stager = joining->stager;
    Side other = side_opposite(side);
    Part *stays = joining->parts[other], *moves = joining->parts[side];
    if (!part_is_spread(stays) && is_worth_slicing(joining, other)) TRY(part_slice(stager, stays));
    if (!part_is_spread(stays)) return part_gather(stager, moves, "one side has one task");
    return part_broadcast(stager, moves, stays->task_count);
}

// ---- Hashing

// Keeps only the equalities by which a side is placed, in that order.
static bool follow_placement(Joining *joining, Side side) {
    Placement placement = joining->parts[side]->placement;
    ExprList kept[2] = {0};
    for (uint32_t i = 0; i < placement.count; i++) {
        uint32_t at = placement_find(placement.items[i], joining->keys[side]);
        for (Side each = SIDE_LEFT; each <= SIDE_RIGHT; each++)
            TRY(STAGER_PUSH(joining->stager, &kept[each], joining->keys[each].items[at]));
    }
    memcpy(joining->keys, kept, sizeof kept);
    return true;
}

static bool is_placed(const Joining *joining, Side side) {
    const Part *part = joining->parts[side];
    return part_is_spread(part) && part_keeps_together(part, joining->keys[side]);
}

static bool is_placed_by_all_keys(const Joining *joining, Side side) {
    ExprList keys = joining->keys[side];
    Placement placement = joining->parts[side]->placement;
    for (uint32_t i = 0; placement.count == keys.count && i < keys.count; i++)
        if (placement_find(placement.items[i], (ExprList){&keys.items[i], 1, 1}) != 0) return false;
    return placement.count == keys.count;
}

static bool hash_sides(Joining *joining) {
    Side larger =
        rows_of(joining, SIDE_LEFT) >= rows_of(joining, SIDE_RIGHT) ? SIDE_LEFT : SIDE_RIGHT;
    Side leader = is_placed(joining, larger) ? larger : side_opposite(larger);
    if (is_placed(joining, leader)) TRY(follow_placement(joining, leader));
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (!is_placed_by_all_keys(joining, side))
            TRY(part_hash(joining->stager, joining->parts[side], joining->keys[side]));
    return true;
}

// ---- Choosing

static double rows_to_hash(const Joining *joining, Side side) {
    return is_placed(joining, side) ? 0 : rows_of(joining, side);
}

static bool prefers_broadcast(const Joining *joining, Side side) {
    const Stager *stager = joining->stager;
    if (!can_broadcast(&joining->node->join, side)) return false;
    if (joining->keys[side].count == 0) return true;
    // A limit can then end the scan of the left side early.
    if (joining->feeds_limit && side == SIDE_RIGHT && stager->options.few_rows == 0) return true;
    double rows = rows_of(joining, side);
    double hashed = rows_to_hash(joining, SIDE_LEFT) + rows_to_hash(joining, SIDE_RIGHT);
    if (hashed == 0) return false;
    if (are_few(stager, rows)) return true;
    return are_few(stager, rows / MAX_BROADCAST_FACTOR) &&
           rows * stager->options.partitions < hashed;
}

static bool gather_sides(const Joining *joining, const char *reason) {
    return part_gather(joining->stager, joining->parts[SIDE_LEFT], reason) &&
           part_gather(joining->stager, joining->parts[SIDE_RIGHT], reason);
}

static bool bring_matches_together(Joining *joining) {
    Part *const *parts = joining->parts;
    const char *obstacle = fragment_obstacle(joining->node);
    if (obstacle) return gather_sides(joining, obstacle);
    if (parts[SIDE_LEFT]->may_be_endless) return gather_sides(joining, "a limit ends a recursion");
    bool is_spread = part_is_spread(parts[SIDE_LEFT]) || part_is_spread(parts[SIDE_RIGHT]);
    if (!is_spread && !is_worth_slicing(joining, SIDE_LEFT)) return true;

    TRY(find_equalities(joining));
    Side smaller =
        rows_of(joining, SIDE_LEFT) < rows_of(joining, SIDE_RIGHT) && !joining->feeds_limit
            ? SIDE_LEFT
            : SIDE_RIGHT;
    if (prefers_broadcast(joining, smaller)) return broadcast(joining, smaller);
    if (prefers_broadcast(joining, side_opposite(smaller)))
        return broadcast(joining, side_opposite(smaller));
    if (joining->keys[SIDE_LEFT].count > 0) return hash_sides(joining);
    return gather_sides(joining, "a join of this kind needs an equality to be split");
}

// A side that the join pads with NULLs no longer tells where those rows lie.
static bool place_result(const Joining *joining, Placement *out) {
    *out = (Placement){0};
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        Placement placement = joining->parts[side]->placement;
        if (join_supplies_nulls(joining->node->join.kind, side)) continue;
        for (uint32_t key = 0; key < placement.count; key++) {
            if (key == out->count) TRY(STAGER_PUSH(joining->stager, out, (ColumnList){0}));
            for (uint32_t i = 0; i < placement.items[key].count; i++)
                TRY(STAGER_PUSH(joining->stager, &out->items[key], placement.items[key].items[i]));
        }
    }
    return true;
}

bool stage_join(Stager *stager, const PlanNode *node, bool feeds_limit, Part *left, Part *right) {
    Joining joining = {
        .stager = stager, .node = node, .feeds_limit = feeds_limit, .parts = {left, right}};
    TRY(bring_matches_together(&joining));
    assert(left->task_count == right->task_count);
    PlanNode *copy = copy_node(&stager->planner, node);
    Placement placement;
    TRY(copy && place_result(&joining, &placement));
    copy->inputs.items[SIDE_LEFT] = left->root;
    copy->inputs.items[SIDE_RIGHT] = right->root;
    part_absorb(left, right);
    left->placement = placement;
    left->is_unordered = true;
    left->is_unrepeatable |= node->join.nearest && right->is_unordered; // It picks among ties.
    return part_set_root(stager, left, copy);
}
