#include "plan/annotate/memory_estimate.h"

#include <math.h>

// Guesses: the text behind a string's view, and a stored row's hash, slot or sort key.
enum { TEXT_BYTES = 16, ROW_OVERHEAD_BYTES = 16 };

// Each worker of a scan has pages and a decoded segment of each column.
enum { SCAN_ROWS_PER_WORKER = 64 * 1024 };

// A page as stored and as decompressed, or a dictionary, at the sizes that most writers choose.
#define PAGE_BYTES_PER_COLUMN (2 * MIB)

static double columns_bytes(const Plan *plan, const ColumnList *columns) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < columns->count; i++) {
        Type type = plan->columns.items[columns->items[i]].type;
        bytes += type_width(type) + (type_storage(type) == STORAGE_STRING ? TEXT_BYTES : 0);
    }
    return (double)bytes;
}

// What it takes to keep `rows` of the node's output.
static double kept_bytes(const Plan *plan, const PlanNode *node, double rows) {
    return rows * (columns_bytes(plan, &node->outputs) + ROW_OVERHEAD_BYTES);
}

static double own_bytes(const Plan *plan, const PlanNode *node, uint32_t workers) {
    double rows = node->estimated_rows;
    PlanNode *const *inputs = node->inputs.items;
    switch (node->kind) {
    case PLAN_SCAN:
        return fmin(rows, (double)SCAN_ROWS_PER_WORKER * workers) *
               columns_bytes(plan, &node->scan.columns);
    case PLAN_AGGREGATE: // Each worker may meet every group.
        return kept_bytes(plan, node, fmin(rows * workers, inputs[0]->estimated_rows));
    case PLAN_SORT: return kept_bytes(plan, inputs[0], rows);
    case PLAN_WINDOW: return kept_bytes(plan, node, rows);
    case PLAN_RECURSION: // Unless it looks for repeats, it holds only two steps' rows.
        if (!node->recursion.distinct) rows = 2 * inputs[RECURSION_STEP]->estimated_rows;
        return kept_bytes(plan, node, rows);
    case PLAN_JOIN:
    case PLAN_SHARE: return kept_bytes(plan, inputs[1], inputs[1]->estimated_rows);
    default: return 0;
    }
}

static double tree_bytes(const Plan *plan, const PlanNode *node, uint32_t workers) {
    double bytes = own_bytes(plan, node, workers);
    for (uint32_t i = 0; i < node->inputs.count; i++)
        bytes += tree_bytes(plan, node->inputs.items[i], workers);
    return bytes;
}

double plan_estimate_bytes(const Plan *plan, uint32_t workers) {
    return tree_bytes(plan, plan->root, workers);
}

double plan_estimate_result_bytes(const Plan *plan) {
    return kept_bytes(plan, plan->root, plan->root->estimated_rows);
}

static size_t scan_page_bytes(const Plan *plan, const PlanNode *scan) {
    double column_bytes = scan->estimated_rows * columns_bytes(plan, &scan->scan.columns);
    return (size_t)fmin(column_bytes, (double)scan->scan.columns.count * PAGE_BYTES_PER_COLUMN);
}

static bool keeps_rows(const PlanNode *node) {
    switch (node->kind) {
    case PLAN_AGGREGATE: return node->aggregate.keys.count > 0;
    case PLAN_SORT:
    case PLAN_WINDOW:
    case PLAN_RECURSION:
    case PLAN_JOIN:
    case PLAN_SHARE: return true;
    default: return false;
    }
}

static void add_to_shape(const Plan *plan, const PlanNode *node, MemoryShape *shape) {
    shape->keeper_count += keeps_rows(node);
    if (node->kind == PLAN_SCAN)
        shape->scan_bytes = MAX(shape->scan_bytes, scan_page_bytes(plan, node));
    for (uint32_t i = 0; i < node->inputs.count; i++)
        add_to_shape(plan, node->inputs.items[i], shape);
}

MemoryShape plan_memory_shape(const Plan *plan) {
    MemoryShape shape = {0};
    add_to_shape(plan, plan->root, &shape);
    return shape;
}
