#include "plan/fragment/nodes.h"

#include "expr/carry.h"
#include "plan/fragment/fragment.h"
#include "table/travel.h"

static const Plan *plan_of(const Crate *crate) {
    return &((const PlanCrate *)crate)->plan;
}

// ---- Columns and expressions

static bool carry_column_info(Crate *crate, void *item) {
    ColumnInfo *info = item;
    ALL_FIELDS(ColumnInfo, info->name, info->relation, info->type, info->bounds);
    return crate_text(crate, &info->name) && crate_text_or_null(crate, &info->relation) &&
           crate_type(crate, &info->type) && crate_bounds(crate, &info->bounds);
}

static bool carry_column(Crate *crate, void *item) {
    return CRATE_BELOW(crate, *(ColumnId *)item, plan_of(crate)->columns.count);
}

static bool carry_columns(Crate *crate, void *item) {
    return CRATE_LIST(crate, *(ColumnList *)item, carry_column);
}

static bool has_known_columns(const Expr *expr, uint32_t column_count) {
    for (uint32_t i = 0; i < expr->arg_count; i++)
        TRY(has_known_columns(expr->args[i], column_count));
    return expr->kind != EXPR_COLUMN || expr->column < column_count;
}

static bool check_columns(const Crate *crate, const Expr *expr) {
    return !crate_is_reading(crate) || !expr ||
           CRATE_CHECK(crate, has_known_columns(expr, plan_of(crate)->columns.count), "a column");
}

static bool carry_expr_or_null(Crate *crate, const Expr **expr) {
    return crate_expr(crate, expr) && check_columns(crate, *expr);
}

static bool carry_expr(Crate *crate, void *item) {
    return crate_expr_item(crate, item) && check_columns(crate, *(const Expr **)item);
}

static bool carry_exprs(Crate *crate, ExprList *list) {
    return CRATE_NUMBER(crate, list->count) &&
           crate_items(crate, (void *)&list->items, list->count, sizeof(Expr *), carry_expr);
}

static bool carry_share_id(Crate *crate, uint32_t *id) {
    return CRATE_BELOW(crate, *id, plan_of(crate)->share_count);
}

// ---- Scans

// A scan whose row ids another may fetch by.
typedef struct SentScan {
    const ScanPlan *scan;
    const Table *sent;
} SentScan;

// A fetch needs no more of its table than the scan that gave the ids has, if that is here too.
static bool choose_table(PlanCrate *crate, const PlanNode *node, const Table **out) {
    const ScanPlan *scan = &node->scan;
    for (uint32_t i = 0; node->inputs.count > 0 && i < crate->id_scans.count; i++) {
        SentScan other = crate->id_scans.items[i];
        *out = other.sent;
        if (other.scan->table == scan->table &&
            other.scan->columns.items[0] == node->inputs.items[0]->outputs.items[0])
            return true;
    }
    Arena *arena = crate->crate.arena;
    Error *err = crate->crate.err;
    TableShares shares;
    TRY(fragment_split_scan(node, 1, crate->skip_pruning, arena, &shares, err));
    *out = shares.items[0];
    bool gives_ids = scan->positions.count > 0 && scan->positions.items[0] == ROW_ID_POSITION;
    return !gives_ids || ARRAY_PUSH(arena, &crate->id_scans, ((SentScan){scan, *out}), err);
}

static bool carry_key_filter(Crate *crate, void *item) {
    ScanKeyFilter *use = item;
    ALL_FIELDS(ScanKeyFilter, use->column, use->filter);
    return carry_column(crate, &use->column) &&
           CRATE_BELOW(crate, use->filter, plan_of(crate)->key_filter_count);
}

static bool carry_threshold(Crate *crate, ScanThreshold *threshold) {
    ALL_FIELDS(ScanThreshold, threshold->key, threshold->sort, threshold->in_any_order);
    TRY(carry_expr_or_null(crate, &threshold->key));
    return !threshold->key ||
           (carry_share_id(crate, &threshold->sort) && crate_bool(crate, &threshold->in_any_order));
}

static bool suits_its_table(const PlanNode *node, const ColumnInfo *columns) {
    const ScanPlan *scan = &node->scan;
    const Table *table = scan->table;
    TRY(scan->positions.count == scan->columns.count && node->outputs.count <= scan->columns.count);
    for (uint32_t i = 0; i < scan->positions.count; i++) {
        uint32_t position = scan->positions.items[i];
        if (i == 0 && position == ROW_ID_POSITION && table->has_row_ids) continue;
        TRY(position < table->column_count);
        TRY(type_storage(table->columns[position].type) ==
            type_storage(columns[scan->columns.items[i]].type));
    }
    return node->inputs.count == 0 || table->ops->begin_fetch;
}

static bool carry_scan(Crate *crate, PlanNode *node) {
    ScanPlan *scan = &node->scan;
    ALL_FIELDS(ScanPlan, scan->table, scan->columns, scan->positions, scan->filters,
               scan->key_filters, scan->threshold);
    const Table *table = NULL;
    if (!crate_is_reading(crate)) TRY(choose_table((PlanCrate *)crate, node, &table));
    TRY(crate_table(crate, &table));
    if (crate_is_reading(crate)) scan->table = table;
    return carry_columns(crate, &scan->columns) &&
           CRATE_LIST(crate, scan->positions, crate_u32_item) &&
           carry_exprs(crate, &scan->filters) &&
           CRATE_LIST(crate, scan->key_filters, carry_key_filter) &&
           carry_threshold(crate, &scan->threshold) &&
           CRATE_CHECK(crate, suits_its_table(node, plan_of(crate)->columns.items), "a scan");
}

// ---- Aggregates and windows

static bool carry_call(Crate *crate, PlanAggregate *aggregate) {
    ALL_FIELDS(PlanAggregate, aggregate->call, aggregate->filter, aggregate->output);
    TRY(crate_aggregate_call(crate, &aggregate->call));
    for (uint32_t i = 0; i < aggregate->call.arg_count; i++)
        TRY(check_columns(crate, aggregate->call.args[i]));
    return carry_expr_or_null(crate, &aggregate->filter);
}

static bool carry_plan_aggregate(Crate *crate, void *item) {
    PlanAggregate *aggregate = item;
    return carry_call(crate, aggregate) && carry_column(crate, &aggregate->output);
}

static bool carry_group_key(Crate *crate, void *item) {
    GroupKey *key = item;
    ALL_FIELDS(GroupKey, key->expr, key->output);
    return carry_expr(crate, (void *)&key->expr) && carry_column(crate, &key->output);
}

static bool carry_aggregate(Crate *crate, AggregatePlan *plan) {
    GroupLimit *limit = &plan->limit;
    ALL_FIELDS(AggregatePlan, plan->keys, plan->aggregates, plan->limit);
    ALL_FIELDS(GroupLimit, limit->count, limit->is_ranked, limit->aggregate, limit->family_keys,
               limit->wants_ties, limit->can_repeat_input);
    TRY(CRATE_LIST(crate, plan->keys, carry_group_key));
    TRY(CRATE_LIST(crate, plan->aggregates, carry_plan_aggregate));
    TRY(CRATE_NUMBER(crate, limit->count) && crate_bool(crate, &limit->is_ranked));
    TRY(CRATE_UP_TO(crate, limit->family_keys, plan->keys.count));
    if (limit->is_ranked && limit->family_keys == 0)
        TRY(CRATE_BELOW(crate, limit->aggregate, plan->aggregates.count));
    return crate_bool(crate, &limit->wants_ties) && crate_bool(crate, &limit->can_repeat_input);
}

static bool carry_sort_key(Crate *crate, void *item) {
    SortKey *key = item;
    ALL_FIELDS(SortKey, key->column, key->descending, key->nulls_first);
    return carry_column(crate, &key->column) && crate_bool(crate, &key->descending) &&
           crate_bool(crate, &key->nulls_first);
}

static bool carry_frame_edge(Crate *crate, FrameEdge *edge) {
    ALL_FIELDS(FrameEdge, edge->kind, edge->offset);
    return CRATE_UP_TO(crate, edge->kind, FRAME_UNBOUNDED_FOLLOWING) &&
           carry_expr_or_null(crate, &edge->offset);
}

static bool carry_frame(Crate *crate, Frame *frame) {
    ALL_FIELDS(Frame, frame->unit, frame->start, frame->end, frame->exclusion);
    return CRATE_UP_TO(crate, frame->unit, FRAME_GROUPS) &&
           carry_frame_edge(crate, &frame->start) && carry_frame_edge(crate, &frame->end) &&
           CRATE_UP_TO(crate, frame->exclusion, FRAME_EXCLUDE_TIES);
}

static bool carry_window_call(Crate *crate, void *item) {
    WindowCall *call = item;
    WindowFunctionCall *function = &call->function;
    ALL_FIELDS(WindowCall, call->function, call->aggregate, call->distinct, call->ignore_nulls,
               call->frame, call->output);
    ALL_FIELDS(WindowFunctionCall, function->name, function->kind, function->type, function->args);
    TRY(crate_text(crate, &function->name));
    TRY(CRATE_UP_TO(crate, function->kind, WINDOW_NTH_VALUE));
    TRY(crate_type(crate, &function->type) && carry_exprs(crate, &function->args));
    if (function->kind == WINDOW_AGGREGATE) TRY(carry_call(crate, &call->aggregate));
    return crate_bool(crate, &call->distinct) && crate_bool(crate, &call->ignore_nulls) &&
           carry_frame(crate, &call->frame) && carry_column(crate, &call->output);
}

static bool carry_window(Crate *crate, WindowPlan *plan) {
    ALL_FIELDS(WindowPlan, plan->partition, plan->order, plan->calls, plan->rank_limit);
    return carry_columns(crate, &plan->partition) &&
           CRATE_LIST(crate, plan->order, carry_sort_key) &&
           CRATE_LIST(crate, plan->calls, carry_window_call) &&
           CRATE_NUMBER(crate, plan->rank_limit);
}

// ---- Joins

static bool carry_join_key(Crate *crate, void *item) {
    JoinKey *key = item;
    ALL_FIELDS(JoinKey, key->left, key->right, key->nulls, key->filter);
    TRY(carry_expr(crate, (void *)&key->left) && carry_expr(crate, (void *)&key->right));
    TRY(CRATE_UP_TO(crate, key->nulls, NULLS_UNKNOWN) && CRATE_NUMBER(crate, key->filter));
    return CRATE_CHECK(
        crate, key->filter == NO_KEY_FILTER || key->filter < plan_of(crate)->key_filter_count,
        "a key filter");
}

static bool carry_join_range(Crate *crate, void *item) {
    JoinRange *range = item;
    ALL_FIELDS(JoinRange, range->left, range->right, range->op);
    return carry_expr(crate, (void *)&range->left) && carry_expr(crate, (void *)&range->right) &&
           CRATE_UP_TO(crate, range->op, COMPARE_NOT_DISTINCT);
}

static bool carry_join(Crate *crate, JoinPlan *plan) {
    ALL_FIELDS(JoinPlan, plan->kind, plan->keys, plan->ranges, plan->ranges_are_alternatives,
               plan->nearest, plan->prefers_ranges, plan->is_repeated, plan->conditions, plan->mark,
               plan->test);
    return CRATE_UP_TO(crate, plan->kind, JOIN_MARK) &&
           CRATE_LIST(crate, plan->keys, carry_join_key) &&
           CRATE_LIST(crate, plan->ranges, carry_join_range) &&
           crate_bool(crate, &plan->ranges_are_alternatives) && crate_bool(crate, &plan->nearest) &&
           crate_bool(crate, &plan->prefers_ranges) && crate_bool(crate, &plan->is_repeated) &&
           carry_exprs(crate, &plan->conditions) &&
           (plan->kind != JOIN_MARK || carry_column(crate, &plan->mark)) &&
           carry_expr_or_null(crate, &plan->test);
}

// ---- The other nodes

static bool check_count(const Crate *crate, uint64_t count, uint64_t expected) {
    return CRATE_CHECK(crate, count == expected, "the length of a list");
}

static bool carry_values(Crate *crate, ValuesPlan *plan, uint32_t width) {
    ALL_FIELDS(ValuesPlan, plan->cells, plan->row_count);
    return carry_exprs(crate, &plan->cells) && CRATE_NUMBER(crate, plan->row_count) &&
           check_count(crate, plan->cells.count, (uint64_t)plan->row_count * width);
}

static bool carry_sort(Crate *crate, SortPlan *plan) {
    ALL_FIELDS(SortPlan, plan->keys, plan->limit, plan->has_threshold, plan->threshold_id);
    return CRATE_LIST(crate, plan->keys, carry_sort_key) && CRATE_NUMBER(crate, plan->limit) &&
           crate_bool(crate, &plan->has_threshold) &&
           (!plan->has_threshold || carry_share_id(crate, &plan->threshold_id));
}

static bool carry_generator(Crate *crate, void *item) {
    Generator *generator = item;
    ALL_FIELDS(Generator, generator->function, generator->args, generator->output);
    return crate_set_function(crate, &generator->function) &&
           carry_exprs(crate, &generator->args) && carry_column(crate, &generator->output);
}

static bool carry_union(Crate *crate, PlanNode *node) {
    UnionPlan *plan = &node->union_all;
    ALL_FIELDS(UnionPlan, plan->sources);
    TRY(CRATE_LIST(crate, plan->sources, carry_columns));
    for (uint32_t i = 0; i < plan->sources.count; i++)
        TRY(check_count(crate, plan->sources.items[i].count, node->outputs.count));
    return check_count(crate, plan->sources.count, node->inputs.count);
}

static bool carry_recursion(Crate *crate, RecursionPlan *plan) {
    ALL_FIELDS(RecursionPlan, plan->id, plan->distinct, plan->columns,
               {plan->sources[0], plan->sources[1]});
    TRY(carry_share_id(crate, &plan->id) && crate_bool(crate, &plan->distinct));
    TRY(carry_columns(crate, &plan->columns));
    for (size_t i = 0; i < COUNT_OF(plan->sources); i++)
        TRY(carry_columns(crate, &plan->sources[i]) &&
            check_count(crate, plan->sources[i].count, plan->columns.count));
    return true;
}

static bool carry_details(Crate *crate, PlanNode *node) {
    switch (node->kind) {
    case PLAN_SCAN: return carry_scan(crate, node);
    case PLAN_VALUES: return carry_values(crate, &node->values, node->outputs.count);
    case PLAN_FILTER:
        ALL_FIELDS(FilterPlan, node->filter.conditions);
        return carry_exprs(crate, &node->filter.conditions);
    case PLAN_PROJECT:
        ALL_FIELDS(ProjectPlan, node->project.exprs);
        return carry_exprs(crate, &node->project.exprs) &&
               check_count(crate, node->project.exprs.count, node->outputs.count);
    case PLAN_AGGREGATE: return carry_aggregate(crate, &node->aggregate);
    case PLAN_SORT: return carry_sort(crate, &node->sort);
    case PLAN_LIMIT:
        ALL_FIELDS(LimitPlan, node->limit.offset, node->limit.limit);
        return CRATE_NUMBER(crate, node->limit.offset) && CRATE_NUMBER(crate, node->limit.limit);
    case PLAN_JOIN: return carry_join(crate, &node->join);
    case PLAN_SHARE:
        ALL_FIELDS(SharePlan, node->share.id);
        return carry_share_id(crate, &node->share.id);
    case PLAN_REUSE:
        ALL_FIELDS(ReusePlan, node->reuse.id, node->reuse.sources);
        return carry_share_id(crate, &node->reuse.id) &&
               carry_columns(crate, &node->reuse.sources) &&
               check_count(crate, node->reuse.sources.count, node->outputs.count);
    case PLAN_EXPAND:
        ALL_FIELDS(ExpandPlan, node->expand.generators, node->expand.keeps_empty_rows);
        return CRATE_LIST(crate, node->expand.generators, carry_generator) &&
               crate_bool(crate, &node->expand.keeps_empty_rows);
    case PLAN_NUMBER:
        ALL_FIELDS(NumberPlan, node->numbering.keys, node->numbering.output);
        return carry_exprs(crate, &node->numbering.keys) &&
               carry_column(crate, &node->numbering.output);
    case PLAN_WINDOW: return carry_window(crate, &node->window);
    case PLAN_UNION: return carry_union(crate, node);
    case PLAN_RECURSION: return carry_recursion(crate, &node->recursion);
    case PLAN_RECEIVE:
        ALL_FIELDS(ReceivePlan, node->receive.input, node->receive.stage);
        return CRATE_NUMBER(crate, node->receive.input) && CRATE_NUMBER(crate, node->receive.stage);
    }
    return CRATE_FAIL(crate, "the kind of a node");
}

static bool has_its_inputs(const PlanNode *node) {
    uint32_t count = node->inputs.count;
    switch (node->kind) {
    case PLAN_SCAN: return count == 0 || (count == 1 && node->inputs.items[0]->outputs.count == 1);
    case PLAN_VALUES:
    case PLAN_REUSE:
    case PLAN_RECEIVE: return count == 0;
    case PLAN_JOIN:
    case PLAN_SHARE:
    case PLAN_RECURSION: return count == 2;
    case PLAN_UNION: return count > 0;
    default: return count == 1;
    }
}

static bool carry_node(Crate *crate, void *item) {
    PlanNode **pointer = (PlanNode **)item;
    TRY(CRATE_ALLOCATE(crate, *pointer, 1));
    PlanNode *node = *pointer;
    ALL_FIELDS(PlanNode, node->kind, node->number, node->outputs, node->estimated_rows,
               node->inputs, {node->scan});
    const char *obstacle = crate_is_reading(crate) ? NULL : fragment_obstacle(node);
    if (obstacle)
        return FAIL(crate->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "cannot send a plan to another process: it %s", obstacle);
    TRY(CRATE_NUMBER(crate, node->kind));
    TRY(CRATE_BELOW(crate, node->number, plan_of(crate)->node_count));
    TRY(carry_columns(crate, &node->outputs) && CRATE_RAW(crate, node->estimated_rows));
    TRY(CRATE_NUMBER(crate, node->inputs.count));
    TRY(crate_items(crate, (void *)&node->inputs.items, node->inputs.count, sizeof(PlanNode *),
                    carry_node));
    return CRATE_CHECK(crate, has_its_inputs(node), "the count of a node's inputs") &&
           carry_details(crate, node);
}

// ---- The plan

static bool carry_exchange(Crate *crate, ExchangePlan *plan) {
    ALL_FIELDS(ExchangePlan, plan->kind, plan->output_count, plan->column_count, plan->keys,
               plan->slice_rows, plan->sample_input, plan->sample_rows, plan->sample_draw,
               plan->splits_ties, plan->task, plan->task_count);
    return CRATE_UP_TO(crate, plan->kind, EXCHANGE_SLICE) &&
           CRATE_NUMBER(crate, plan->output_count) &&
           CRATE_UP_TO(crate, plan->column_count, plan_of(crate)->root->outputs.count) &&
           CRATE_LIST(crate, plan->keys, carry_sort_key) && CRATE_NUMBER(crate, plan->slice_rows) &&
           CRATE_NUMBER(crate, plan->sample_input) && CRATE_NUMBER(crate, plan->sample_rows) &&
           CRATE_NUMBER(crate, plan->sample_draw) && crate_bool(crate, &plan->splits_ties) &&
           CRATE_NUMBER(crate, plan->task) && CRATE_NUMBER(crate, plan->task_count);
}

static bool carry_source(Crate *crate, void *item) {
    ColumnSource *source = item;
    return CRATE_NUMBER(crate, source->relation_oid) && CRATE_SIGNED(crate, source->column_number);
}

bool crate_plan(PlanCrate *whole) {
    Crate *crate = &whole->crate;
    Plan *plan = &whole->plan;
    ALL_FIELDS(Plan, plan->root, plan->session, plan->result_names, plan->result_sources,
               plan->columns, plan->node_count, plan->share_count, plan->key_filter_count,
               plan->exchange);
    TRY(CRATE_LIST(crate, plan->columns, carry_column_info));
    TRY(CRATE_NUMBER(crate, plan->node_count) && CRATE_NUMBER(crate, plan->share_count));
    TRY(CRATE_NUMBER(crate, plan->key_filter_count) && carry_node(crate, (void *)&plan->root));
    uint32_t width = plan->root->outputs.count;
    return CRATE_SHARED(crate, plan->result_names, width, crate_text_item) &&
           CRATE_SHARED(crate, plan->result_sources, width, carry_source) &&
           carry_exchange(crate, &plan->exchange);
}
