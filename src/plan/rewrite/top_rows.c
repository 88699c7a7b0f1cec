// Spares a scan work when a sort above it wants only its first rows. The sort's threshold goes down
// to the scan, and columns that do not decide which rows win are fetched for the winners alone:
//
//     Sort <- Scan(all)   becomes   Sort <- Fetch(all) <- Sort <- Scan(keys, row id)
#include "expr/simplify/invert.h"
#include "plan/rewrite/rewrite.h"
#include "plan/rewrite/substitute.h"
#include "plan/share.h"
#include "plan/sides.h"
#include "plan/stack.h"
#include "vector/order_key.h"

// A fetch works row by row, and may decode a page for each.
enum { MAX_FETCHED_ROWS = 2048, MIN_TABLE_ROWS_PER_FETCHED_ROW = 256 };

// The scan with row ids that feeds the sort, through a projection at most. Otherwise NULL.
static PlanNode *direct_scan(const PlanNode *sort) {
    PlanNode *node = node_input(sort);
    if (node->kind == PLAN_PROJECT) node = node_input(node);
    return node->kind == PLAN_SCAN && node->scan.table->has_row_ids ? node : NULL;
}

// What the sort's input makes key number `index` from.
static const Expr *key_expr(const Planner *planner, const PlanNode *sort, uint32_t index) {
    ColumnId column = sort->sort.keys.items[index].column;
    const PlanNode *input = node_input(sort);
    return input->kind == PLAN_PROJECT ? node_definition(input, column)
                                       : column_expr(planner, column, 0);
}

// Makes the scan's row id the sort's last key. That breaks ties as the table's order would.
static bool order_by_row_id(const Planner *planner, PlanNode *sort, PlanNode *scan, ColumnId *id) {
    TRY(column_new(planner, "row_id", type_of(TYPE_INT64), id));
    TRY(PLAN_PUSH(planner, &scan->scan.columns, *id));
    TRY(PLAN_PUSH(planner, &scan->scan.positions, ROW_ID_POSITION));
    ColumnList others = scan->outputs;
    TRY(node_set_outputs(planner, scan, (ColumnList){.items = id, .count = 1}));
    TRY(column_list_append(planner, &scan->outputs, others));
    TRY(scan_keep_columns(planner, scan, NULL));
    if (node_input(sort) != scan)
        TRY(project_column(planner, node_input(sort), *id, column_expr(planner, *id, 0)));
    scan->scan.threshold.in_any_order = true;
    return PLAN_PUSH(planner, &sort->sort.keys, (SortKey){.column = *id});
}

// ---- Thresholds

static bool offer_threshold(const Planner *planner, PlanNode *sort, PlanNode *scan,
                            const Expr *key) {
    if (!scan->scan.table->has_row_ids) return true; // Only such tables heed a threshold.
    Conversion conversion;
    TRY(conversion_find(key, planner->plan->columns.items, planner->arena, &conversion,
                        planner->err));
    if (key->kind != EXPR_COLUMN && !conversion.column) return true;
    if (!sort->sort.has_threshold) sort->sort.threshold_id = share_new_id(planner);
    sort->sort.has_threshold = true;
    ColumnId row_id;
    if (scan == direct_scan(sort) && !scan->scan.threshold.in_any_order)
        TRY(order_by_row_id(planner, sort, scan, &row_id));
    scan->scan.threshold.key = key;
    scan->scan.threshold.sort = sort->sort.threshold_id;
    return true;
}

// Follows the key to the scans whose rows stream into the sort, each without regard to the others.
static bool push_threshold(const Planner *planner, PlanNode *sort, PlanNode *node,
                           const Expr *key) {
    if (node->kind == PLAN_SCAN) return offer_threshold(planner, sort, node, key);
    if (node->kind == PLAN_FILTER) return push_threshold(planner, sort, node_input(node), key);
    if (key->kind != EXPR_COLUMN) return true;
    if (node->kind == PLAN_PROJECT)
        return push_threshold(planner, sort, node_input(node), node_definition(node, key->column));
    if (node->kind == PLAN_JOIN && join_side_of_column(node, key->column) == SIDE_LEFT &&
        !join_supplies_nulls(node->join.kind, SIDE_LEFT))
        return push_threshold(planner, sort, node_input(node), key);
    for (uint32_t i = 0; node->kind == PLAN_UNION && i < node->inputs.count; i++) {
        uint32_t output = column_list_find(node->outputs, key->column);
        const Expr *source =
            column_expr(planner, node->union_all.sources.items[i].items[output], 0);
        TRY(source && push_threshold(planner, sort, node->inputs.items[i], source));
    }
    return true;
}

static bool place_threshold(const Planner *planner, PlanNode *sort) {
    const Expr *key = column_expr(planner, sort->sort.keys.items[0].column, 0);
    TRY(key);
    if (type_needs_order_key(key->type) || key->type.id == TYPE_INTERVAL) return true;
    return push_threshold(planner, sort, node_input(sort), key);
}

// ---- Fetching late

// The scan's columns that its filters and the sort's keys read. Volatile keys could not be computed
// twice, and give all the columns.
static bool find_deciding_columns(const Planner *planner, const PlanNode *sort,
                                  const ScanPlan *scan, ColumnList *out) {
    for (uint32_t i = 0; i < scan->filters.count; i++)
        TRY(expr_collect_columns(scan->filters.items[i], planner->arena, out, planner->err));
    for (uint32_t i = 0; i < sort->sort.keys.count; i++) {
        const Expr *key = key_expr(planner, sort, i);
        TRY(key && expr_collect_columns(key, planner->arena, out, planner->err));
        if (!expr_is_volatile(key)) continue;
        *out = scan->columns;
        break;
    }
    return true;
}

// A scan of only these columns, under the new ids that `renamed` learns. It has no outputs yet.
static bool copy_scan(Substitution *renamed, const ScanPlan *scan, ColumnList columns,
                      PlanNode **out) {
    const Planner *planner = renamed->planner;
    TRY(*out = node_new(planner, PLAN_SCAN, NULL));
    ScanPlan *copy = &(*out)->scan;
    copy->table = scan->table;
    for (uint32_t i = 0; i < columns.count; i++) {
        ColumnId old = columns.items[i], id;
        TRY(column_like(planner, old, &id));
        planner->plan->columns.items[id] = planner->plan->columns.items[old];
        const Expr *column = column_expr(planner, id, 0);
        TRY(column && substitution_define(renamed, old, column));
        TRY(PLAN_PUSH(planner, &copy->columns, id));
        TRY(PLAN_PUSH(planner, &copy->positions,
                      scan->positions.items[column_list_find(scan->columns, old)]));
    }
    for (uint32_t i = 0; i < scan->filters.count; i++) {
        const Expr *filter = scan->filters.items[i];
        TRY(substitution_apply(renamed, &filter) && PLAN_PUSH(planner, &copy->filters, filter));
    }
    return true;
}

// A sort that gives the row ids of the given one's rows.
static bool sort_row_ids(const Planner *planner, const PlanNode *sort, const ScanPlan *scan,
                         ColumnList deciding, PlanNode **out) {
    Substitution renamed;
    PlanNode *narrow, *project, *copy;
    TRY(substitution_init(&renamed, planner) && copy_scan(&renamed, scan, deciding, &narrow));
    TRY(project = node_new(planner, PLAN_PROJECT, narrow));
    TRY(*out = copy = node_new(planner, PLAN_SORT, project));
    copy->sort.limit = sort->sort.limit;
    for (uint32_t i = 0; i < sort->sort.keys.count; i++) {
        SortKey key = sort->sort.keys.items[i];
        const Expr *expr = key_expr(planner, sort, i);
        TRY(expr && substitution_apply(&renamed, &expr));
        TRY(expr_collect_columns(expr, planner->arena, &narrow->outputs, planner->err));
        TRY(column_like(planner, key.column, &key.column));
        TRY(project_column(planner, project, key.column, expr));
        TRY(PLAN_PUSH(planner, &copy->sort.keys, key));
    }
    ColumnId row_id;
    TRY(order_by_row_id(planner, copy, narrow, &row_id));
    return PLAN_PUSH(planner, &copy->outputs, row_id) && place_threshold(planner, copy);
}

// `above` is the limit right above the sort, or NULL. Its offset moves below the fetch.
static bool fetch_late(const Planner *planner, PlanNode *sort, LimitPlan *above, bool *done) {
    PlanNode *scan = direct_scan(sort);
    uint64_t offset = above ? MIN(above->offset, sort->sort.limit) : 0;
    uint64_t rows = sort->sort.limit - offset;
    if (!scan || !scan->scan.table->ops->begin_fetch || rows == 0 || rows > MAX_FETCHED_ROWS ||
        rows > scan->scan.table->row_count / MIN_TABLE_ROWS_PER_FETCHED_ROW)
        return true;
    ColumnList deciding = {0};
    TRY(find_deciding_columns(planner, sort, &scan->scan, &deciding));
    if (deciding.count == scan->scan.columns.count) return true;

    PlanNode *row_ids;
    TRY(sort_row_ids(planner, sort, &scan->scan, deciding, &row_ids));
    TRY(stack_limit(planner, (LimitPlan){.offset = offset, .limit = rows}, &row_ids));
    if (above) above->offset = 0;
    sort->sort.limit = rows;
    scan->scan.filters = (ExprList){0};
    scan->scan.columns.count = scan->scan.positions.count = scan->outputs.count;
    scan->estimated_rows = node_input(sort)->estimated_rows = 0;
    *done = true;
    return PLAN_PUSH(planner, &scan->inputs, row_ids);
}

static bool visit(const Planner *planner, PlanNode *node, LimitPlan *above) {
    // A threshold holds for one step only, while some of a step's work is kept for the next.
    uint32_t input_count = node->kind == PLAN_RECURSION ? 1 : node->inputs.count;
    for (uint32_t i = 0; i < input_count; i++)
        TRY(visit(planner, node->inputs.items[i], node->kind == PLAN_LIMIT ? &node->limit : NULL));
    if (node->kind != PLAN_SORT || node->sort.limit == NO_LIMIT || node->sort.keys.count == 0)
        return true;
    bool is_fetched = false;
    TRY(fetch_late(planner, node, above, &is_fetched));
    return is_fetched || place_threshold(planner, node);
}

bool narrow_top_rows(const Planner *planner) {
    return visit(planner, planner->plan->root, NULL);
}
