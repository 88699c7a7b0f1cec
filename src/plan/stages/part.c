#include "plan/stages/part.h"

#include "plan/visit.h"

#include <math.h>

// ---- Adding nodes

PlanNode *copy_node(const Planner *planner, const PlanNode *node) {
    PlanNode *copy = arena_copy(planner->arena, node, sizeof *node, planner->err);
    if (!copy) return NULL;
    memset(&copy->inputs, 0, sizeof copy->inputs);
    for (uint32_t i = 0; i < node->inputs.count; i++)
        if (!PLAN_PUSH(planner, &copy->inputs, node->inputs.items[i])) return NULL;
    return copy;
}

static bool note_volatile(void *is_volatile, const Expr **expr) {
    *(bool *)is_volatile |= expr_is_volatile(*expr);
    return true;
}

bool part_set_root(Stager *stager, Part *part, PlanNode *node) {
    const char *obstacle = fragment_obstacle(node);
    if (obstacle) part_absorb(part, &(Part){.is_on_driver = true, .reason = obstacle});
    assert(!part->is_on_driver || !part_is_spread(part));
    part->root = node;
    layout_of(stager, node)->task_count = part->task_count;
    TRY(node_visit_exprs(&stager->planner, node, note_volatile, &part->is_unrepeatable));
    return placement_pass(&stager->planner, node, &part->placement);
}

bool part_add(Stager *stager, Part *part, const PlanNode *node) {
    const char *obstacle = fragment_obstacle(node);
    if (obstacle) TRY(part_gather(stager, part, obstacle));
    PlanNode *copy = copy_node(&stager->planner, node);
    TRY(copy);
    copy->inputs.items[0] = part->root;
    if (node->kind != PLAN_EXPAND && !node_is_total(node)) // The input's may have been corrected.
        copy->estimated_rows = fmin(node->estimated_rows, part->root->estimated_rows);
    return part_set_root(stager, part, copy);
}

static bool give_number(Stager *stager, PlanNode *node) {
    node->number = stager->planner.plan->node_count++;
    return STAGER_PUSH(stager, &stager->layouts, (NodeLayout){0});
}

bool part_add_new(Stager *stager, Part *part, PlanNode node) {
    PlanNode *input = part->root;
    node.inputs.items = &input;
    node.inputs.count = 1;
    node.estimated_rows = node.estimated_rows > 0 ? node.estimated_rows : input->estimated_rows;
    return give_number(stager, &node) && part_add(stager, part, &node);
}

void part_absorb(Part *into, const Part *other) {
    if (!into->reason || (other->is_on_driver && !into->is_on_driver)) into->reason = other->reason;
    into->is_on_driver |= other->is_on_driver;
    into->is_unordered |= other->is_unordered;
    into->is_unrepeatable |= other->is_unrepeatable;
    into->may_be_endless |= other->may_be_endless;
}

// ---- Ending a stage

bool part_end(Stager *stager, const Part *part, ExchangePlan exchange) {
    const Planner *planner = &stager->planner;
    PlanStage stage = {.task_count = part->task_count,
                       .output_count = exchange.output_count,
                       .exchange = exchange.kind,
                       .runs_on_driver = part->is_on_driver,
                       .is_repeatable = !part->is_unrepeatable,
                       .reason = part_is_spread(part) ? NULL : part->reason};
    assert(stage.is_repeatable || stage.output_count <= 1);
    TRY(finish_stage(planner, part->root, &stage.input_count));
    if (exchange.kind == EXCHANGE_RANGE) {
        exchange.sample_input = stage.input_count++;
        stage.sample_stage = stager->stages.count - 1;
    }
    exchange.task_count = part->task_count;
    Plan plan = {.root = part->root, .exchange = exchange};
    TRY(stage.plan = arena_copy(planner->arena, &plan, sizeof plan, planner->err));
    return STAGER_PUSH(stager, &stager->stages, stage);
}

bool part_exchange(Stager *stager, Part *part, ExchangePlan exchange) {
    PlanNode *receive = node_new(&stager->planner, PLAN_RECEIVE, NULL);
    TRY(receive && give_number(stager, receive));
    ColumnList sent = {.items = part->root->outputs.items, .count = exchange.column_count};
    TRY(node_set_outputs(&stager->planner, receive, sent));
    receive->estimated_rows = part->root->estimated_rows;
    receive->receive.stage = stager->stages.count;
    TRY(part_end(stager, part, exchange));

    Part reader = {.task_count = exchange.output_count, .is_unordered = part->is_unordered};
    if (exchange.kind == EXCHANGE_FORWARD) {
        layout_of(stager, receive)->reads_own_task = true;
        reader.task_count = part->task_count;
        reader.placement = part->placement;
        reader.reason = "its input has one task";
    }
    *part = reader;
    return part_set_root(stager, part, receive);
}

static ExchangePlan exchange_of(const Part *part, ExchangeKind kind, uint32_t output_count) {
    return (ExchangePlan){
        .kind = kind, .output_count = output_count, .column_count = part->root->outputs.count};
}

// The receive of a part that only renames what another stage's tasks have forwarded, or NULL.
static const PlanNode *forwarded_rows(const Stager *stager, const PlanNode *node) {
    for (; node->kind == PLAN_PROJECT; node = node_input(node))
        for (uint32_t i = 0; i < node->outputs.count; i++)
            if (node->project.exprs.items[i]->kind != EXPR_COLUMN) return NULL;
    return node->kind == PLAN_RECEIVE && layout_of(stager, node)->reads_own_task ? node : NULL;
}

// Has one task read all the rows, without a stage that would only copy them.
static bool send_whole(Stager *stager, Part *part, ExchangeKind kind) {
    if (!forwarded_rows(stager, part->root))
        return part_exchange(stager, part, exchange_of(part, kind, 1));
    for (const PlanNode *node = part->root;; node = node_input(node)) {
        *layout_of(stager, node) = (NodeLayout){.task_count = 1};
        if (node->kind == PLAN_RECEIVE) break;
    }
    *part = (Part){.root = part->root, .task_count = 1, .is_unordered = part->is_unordered};
    return true;
}

bool part_gather(Stager *stager, Part *part, const char *reason) {
    if (!part_is_spread(part)) return true;
    TRY(send_whole(stager, part, EXCHANGE_GATHER));
    part->reason = reason;
    return true;
}

bool part_broadcast(Stager *stager, Part *part, uint32_t task_count) {
    TRY(send_whole(stager, part, EXCHANGE_BROADCAST));
    part->task_count = task_count;
    return true;
}

bool part_forward(Stager *stager, Part *part) {
    return part_exchange(stager, part, exchange_of(part, EXCHANGE_FORWARD, 1));
}

// Adds a column for the key, in a projection that is made if it is the first.
static bool compute_key(Stager *stager, const Part *part, const Expr *key, PlanNode *project,
                        ColumnId *out) {
    const Planner *planner = &stager->planner;
    ColumnList columns = part->root->outputs;
    for (uint32_t i = project->outputs.count; i < columns.count; i++)
        TRY(project_column(planner, project, columns.items[i],
                           column_expr(planner, columns.items[i], 0)));
    return column_new(planner, UNNAMED_COLUMN, key->type, out) &&
           project_column(planner, project, *out, key);
}

bool part_hash(Stager *stager, Part *part, ExprList keys) {
    if (part->is_unrepeatable) TRY(part_forward(stager, part));
    ExchangePlan exchange = exchange_of(part, EXCHANGE_HASH, stager->options.partitions);
    PlanNode project = {.kind = PLAN_PROJECT};
    Placement placement = {0};
    for (uint32_t i = 0; i < keys.count; i++) {
        SortKey key = {0};
        ColumnList holders = {0};
        if (key_column(keys.items[i], &key.column))
            TRY(STAGER_PUSH(stager, &holders, key.column));
        else
            TRY(compute_key(stager, part, keys.items[i], &project, &key.column));
        TRY(STAGER_PUSH(stager, &exchange.keys, key) && STAGER_PUSH(stager, &placement, holders));
    }
    if (project.outputs.count > 0) TRY(part_add_new(stager, part, project));
    TRY(part_exchange(stager, part, exchange));
    part->placement = placement;
    return true;
}

bool part_slice(Stager *stager, Part *part) {
    if (part->is_unrepeatable || part->is_unordered) TRY(part_forward(stager, part));
    ExchangePlan exchange = exchange_of(part, EXCHANGE_SLICE, stager->options.partitions);
    double rows = ceil(part->root->estimated_rows / exchange.output_count);
    exchange.slice_rows = (uint64_t)fmax(1, fmin(rows, (double)INT32_MAX));

    PlanNode number = {.kind = PLAN_NUMBER};
    ColumnId *column = &number.numbering.output;
    TRY(column_new(&stager->planner, "row_number", type_of(TYPE_INT64), column));
    TRY(node_set_outputs(&stager->planner, &number, part->root->outputs));
    TRY(STAGER_PUSH(stager, &number.outputs, *column));
    TRY(STAGER_PUSH(stager, &exchange.keys, (SortKey){.column = *column}));
    return part_add_new(stager, part, number) && part_exchange(stager, part, exchange);
}
