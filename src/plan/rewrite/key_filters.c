// Lets the keys of a hash join's build side filter the scans that feed its probe side. A scan gives
// up a filter that rejects too little, so this places one wherever it is safe and might pay.
#include "plan/rewrite/rewrite.h"
#include "plan/rewrite/trace.h"

// A filter costs work for each build row and saves it only for the rows of the scan, or for those
// that they would have made by the time they reach the join.
#define MAX_BUILD_ROWS_PER_PROBE_ROW 2.0

typedef struct Placer {
    const Planner *planner;
    Trace trace;
} Placer;

// A filter has its column's type. So where the key widens an integer column, and the other side's
// values all fit the narrow type, both sides take that.
static bool undo_widening(const Planner *planner, JoinKey *key) {
    if (key->left->kind != EXPR_CAST) return true;
    const Expr *column = key->left->args[0];
    if (column->kind != EXPR_COLUMN || !type_is_integer(column->type) ||
        !type_is_integer(key->left->type) || expr_can_fail(key->left))
        return true;
    Bounds values = expr_bounds(key->right, planner->plan->columns.items);
    Bounds room = bounds_of_type(column->type);
    if (values.min < room.min || values.max > room.max) return true;
    ExprBuilder builder = planner_builder(planner, key->right->position);
    TRY(key->right = build_cast(&builder, key->right, column->type, CAST_EXPLICIT));
    key->left = column;
    return true;
}

static bool place_for_key(Placer *placer, PlanNode *node, JoinKey *key) {
    const Planner *planner = placer->planner;
    if (key->nulls != NULLS_NEVER_MATCH) return true;
    TRY(undo_widening(planner, key));
    if (key->left->kind != EXPR_COLUMN) return true;

    double build_rows = node->inputs.items[SIDE_RIGHT]->estimated_rows;
    double probe_rows = node->inputs.items[SIDE_LEFT]->estimated_rows;
    trace_column(node->inputs.items[SIDE_LEFT], key->left->column, &placer->trace);
    for (uint32_t i = 0; i < placer->trace.count; i++) {
        Place place = placer->trace.places[i];
        if (place.node->kind != PLAN_SCAN ||
            build_rows > MAX(place.node->estimated_rows, probe_rows) * MAX_BUILD_ROWS_PER_PROBE_ROW)
            continue;
        if (key->filter == NO_KEY_FILTER) key->filter = planner->plan->key_filter_count++;
        ScanKeyFilter filter = {.column = place.column, .filter = key->filter};
        TRY(PLAN_PUSH(planner, &place.node->scan.key_filters, filter));
    }
    return true;
}

static bool place_below(Placer *placer, PlanNode *node) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(place_below(placer, node->inputs.items[i]));
    if (node->kind != PLAN_JOIN || join_keeps_unmatched(node->join.kind, SIDE_LEFT)) return true;
    // A scan that serves every step of a recursion must not be filtered for one of them.
    if (node->join.is_repeated) return true;
    for (uint32_t i = 0; i < node->join.keys.count; i++)
        TRY(place_for_key(placer, node, &node->join.keys.items[i]));
    return true;
}

bool place_key_filters(const Planner *planner) {
    Placer placer = {.planner = planner, .trace.enters_unions = true};
    return place_below(&placer, planner->plan->root);
}
