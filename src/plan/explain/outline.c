#include "plan/explain/outline.h"

#include <inttypes.h>

#include "plan/annotate/labels.h"
#include "plan/conditions.h"
#include "plan/explain/measures.h"

typedef struct Outliner {
    const ExplainRequest *request;
    bool *is_shown; // For each stage.
    ExplainedPlan explained;
    const QueryProfile *profile;
    ColumnInfo *columns; // The plan's, under the names that are shown.
    OutlineNode *node;   // The one that takes properties.
    Buffer lost;         // Stands in for a property that memory could not hold.
    Arena *arena;
    Error *err;
} Outliner;

// ---- Properties

// Gives the buffer for its value, which lasts until the next call.
static Buffer *add_property(Outliner *outliner, const char *name, PropertyForm form) {
    Properties *properties = &outliner->node->properties;
    Property property = {.name = name, .form = form, .value = buffer_new(outliner->arena)};
    if (ARRAY_PUSH(outliner->arena, properties, property, outliner->err))
        return &properties->items[properties->count - 1].value;
    outliner->lost.failed = true;
    return &outliner->lost;
}

static Buffer *add_item(Outliner *outliner, const char *name, uint32_t index) {
    return add_property(outliner, name, index == 0 ? PROPERTY_FIRST_ITEM : PROPERTY_NEXT_ITEM);
}

static void add_columns(Outliner *outliner, const char *name, ColumnList columns) {
    for (uint32_t i = 0; i < columns.count; i++)
        buffer_append_text(add_item(outliner, name, i), outliner->columns[columns.items[i]].name);
}

static void add_exprs(Outliner *outliner, const char *name, ExprList exprs) {
    for (uint32_t i = 0; i < exprs.count; i++)
        expr_format(exprs.items[i], outliner->columns, add_item(outliner, name, i));
}

static Buffer *add_condition(Outliner *outliner, const char *name, const Expr *condition) {
    Buffer *text = add_property(outliner, name, PROPERTY_CONDITION);
    expr_format(condition, outliner->columns, text);
    return text;
}

static void describe_conditions(Outliner *outliner, const char *name, ExprList conditions) {
    for (uint32_t i = 0; i < conditions.count; i++)
        add_condition(outliner, name, conditions.items[i]);
}

static void add_project(Outliner *outliner, const PlanNode *node) {
    const ColumnInfo *original = outliner->explained.plan->columns.items;
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        const Expr *expr = node->project.exprs.items[i];
        ColumnId output = node->outputs.items[i];
        Buffer *text = add_item(outliner, "Output", i);
        expr_format(expr, outliner->columns, text);
        bool passes_through = expr->kind == EXPR_COLUMN && expr->column == output;
        if (!passes_through && !column_is_unnamed(&original[output]))
            buffer_format(text, " AS %s", original[output].name);
    }
}

static void add_aggregate(Outliner *outliner, const PlanNode *node) {
    const AggregatePlan *plan = &node->aggregate;
    const ColumnInfo *columns = outliner->columns;
    for (uint32_t i = 0; i < plan->keys.count; i++)
        expr_format(plan->keys.items[i].expr, columns, add_item(outliner, "Group by", i));
    for (uint32_t i = 0; i < plan->aggregates.count; i++)
        format_aggregate(&plan->aggregates.items[i], columns, add_item(outliner, "Aggregates", i));
    if (plan->keys.count > 0) add_columns(outliner, "Output", node->outputs);
}

static void add_order(Outliner *outliner, const SortKey *keys, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        SortKey key = keys[i];
        Buffer *text = add_item(outliner, "Order by", i);
        buffer_append_text(text, outliner->columns[key.column].name);
        if (key.descending) buffer_append_text(text, " DESC");
        if (key.nulls_first != key.descending)
            buffer_append_text(text, key.nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
}

static void add_window(Outliner *outliner, const WindowPlan *plan) {
    add_columns(outliner, "Partition by", plan->partition);
    add_order(outliner, plan->order.items, plan->order.count);
    for (uint32_t i = 0; i < plan->calls.count; i++)
        format_window_call(&plan->calls.items[i], outliner->columns,
                           add_item(outliner, "Calls", i));
}

static void add_scan(Outliner *outliner, const ScanPlan *scan) {
    add_columns(outliner, "Columns", scan->columns);
    describe_conditions(outliner, "Filter", scan->filters);
    for (uint32_t i = 0; i < scan->key_filters.count; i++) {
        ScanKeyFilter filter = scan->key_filters.items[i];
        buffer_format(add_item(outliner, "Key filters", i), "#%" PRIu32 " on %s", filter.filter,
                      outliner->columns[filter.column].name);
    }
    if (scan->threshold.key)
        expr_format(scan->threshold.key, outliner->columns, add_item(outliner, "Threshold on", 0));
}

static Expr comparison_of(const Expr **sides, CompareOp op) {
    return (Expr){
        .kind = EXPR_COMPARE, .type = type_of(TYPE_BOOL), .op = op, .args = sides, .arg_count = 2};
}

static void add_key(Outliner *outliner, const JoinKey *key) {
    const Expr *sides[] = {key->left, key->right};
    Expr equality =
        comparison_of(sides, key->nulls == NULLS_MATCH ? COMPARE_NOT_DISTINCT : COMPARE_EQUAL);
    Buffer *text = add_condition(outliner, "Key", &equality);
    if (key->nulls == NULLS_UNKNOWN) buffer_append_text(text, " (null-aware)");
    if (key->filter != NO_KEY_FILTER)
        buffer_format(text, " (makes key filter #%" PRIu32 ")", key->filter);
}

static void add_join(Outliner *outliner, JoinPlan join) {
    for (uint32_t i = 0; i < join.keys.count; i++)
        add_key(outliner, &join.keys.items[i]);
    for (uint32_t i = 0; i < join.ranges.count; i++) {
        JoinRange range = join.ranges.items[i];
        const Expr *sides[] = {range.left, range.right};
        Expr comparison = comparison_of(sides, range.op);
        const char *name = join.ranges_are_alternatives ? "Alternative" : "Range";
        expr_format(&comparison, outliner->columns, add_item(outliner, name, 0));
    }
    describe_conditions(outliner, "Condition", join.conditions);
    if (join.test) add_condition(outliner, "Test", join.test);
    if (join.kind == JOIN_MARK)
        add_columns(outliner, "Mark", (ColumnList){.items = &join.mark, .count = 1});
}

static void add_properties(Outliner *outliner, const PlanNode *node) {
    switch (node->kind) {
    case PLAN_SCAN: add_scan(outliner, &node->scan); break;
    case PLAN_UNION:
    case PLAN_RECURSION:
    case PLAN_REUSE:
    case PLAN_RECEIVE:
    case PLAN_VALUES: add_columns(outliner, "Columns", node->outputs); break;
    case PLAN_FILTER: describe_conditions(outliner, "Condition", node->filter.conditions); break;
    case PLAN_PROJECT: add_project(outliner, node); break;
    case PLAN_AGGREGATE: add_aggregate(outliner, node); break;
    case PLAN_EXPAND:
        for (uint32_t i = 0; i < node->expand.generators.count; i++)
            add_exprs(outliner, "Arguments", node->expand.generators.items[i].args);
        break;
    case PLAN_NUMBER: add_exprs(outliner, "Within", node->numbering.keys); break;
    case PLAN_SORT: add_order(outliner, node->sort.keys.items, node->sort.keys.count); break;
    case PLAN_WINDOW: add_window(outliner, &node->window); break;
    case PLAN_JOIN: add_join(outliner, node->join); break;
    case PLAN_SHARE:
    case PLAN_LIMIT: break;
    }
}

// ---- Titles

const char *join_kind_name(JoinKind kind) {
    static const char *const kinds[] = {
        [JOIN_INNER] = "inner",
        [JOIN_LEFT] = "left",
        [JOIN_RIGHT] = "right",
        [JOIN_FULL] = "full",
        [JOIN_SEMI] = "semi",
        [JOIN_ANTI] = "anti",
        [JOIN_RIGHT_SEMI] = "right semi",
        [JOIN_RIGHT_ANTI] = "right anti",
        [JOIN_MARK] = "mark",
    };
    return kinds[kind];
}

static void format_join_title(const JoinPlan *join, Buffer *out) {
    const char *method = join->ranges.count > 0 ? "Range" : "Nested loop";
    if (join->nearest) method = "As-of";
    buffer_format(out, "%s %s join", join->keys.count > 0 ? "Hash" : method,
                  join_kind_name(join->kind));
}

// What a node does with its second input.
static const char *input_role(const PlanNode *node, uint32_t input) {
    if (input == 0 || node->kind == PLAN_UNION) return NULL;
    if (node->kind == PLAN_RECURSION) return "Step";
    return node->kind == PLAN_SHARE ? "Shared" : "Build";
}

static void format_expand_title(const ExpandPlan *plan, Buffer *out) {
    buffer_append_text(out, plan->keeps_empty_rows ? "Left expand" : "Expand");
    for (uint32_t i = 0; i < plan->generators.count; i++) {
        const SetFunction *function = plan->generators.items[i].function;
        buffer_format(out, "%s %s", i == 0 ? "" : ",", function ? function->name : "ordinality");
    }
}

static void format_title(const PlanNode *node, Buffer *out) {
    switch (node->kind) {
    case PLAN_SCAN:
        buffer_format(out, "%s %s", node->inputs.count > 0 ? "Fetch" : "Scan",
                      node->scan.table->label);
        break;
    case PLAN_VALUES: buffer_append_text(out, "Values"); break;
    case PLAN_RECEIVE:
        buffer_format(out, "Receive from stage %" PRIu32, node->receive.stage);
        break;
    case PLAN_FILTER: buffer_append_text(out, "Filter"); break;
    case PLAN_EXPAND: format_expand_title(&node->expand, out); break;
    case PLAN_WINDOW:
        buffer_append_text(out, "Window");
        if (node->window.rank_limit > 0)
            buffer_format(out, " top %" PRIu64, node->window.rank_limit);
        break;
    case PLAN_UNION: buffer_append_text(out, "Union all"); break;
    case PLAN_RECURSION:
        buffer_format(out, "Recursive union%s #%" PRIu32, node->recursion.distinct ? "" : " all",
                      node->recursion.id);
        break;
    case PLAN_NUMBER: buffer_append_text(out, "Number rows"); break;
    case PLAN_PROJECT: buffer_append_text(out, "Project"); break;
    case PLAN_AGGREGATE: buffer_append_text(out, "Aggregate"); break;
    case PLAN_SORT:
        buffer_append_text(out, "Sort");
        if (node->sort.limit != NO_LIMIT) buffer_format(out, " top %" PRIu64, node->sort.limit);
        break;
    case PLAN_JOIN: format_join_title(&node->join, out); break;
    case PLAN_SHARE: buffer_format(out, "Share #%" PRIu32, node->share.id); break;
    case PLAN_REUSE: buffer_format(out, "Reuse #%" PRIu32, node->reuse.id); break;
    case PLAN_LIMIT:
        if (node->limit.limit == NO_LIMIT)
            buffer_append_text(out, "Limit all");
        else
            buffer_format(out, "Limit %" PRIu64, node->limit.limit);
        if (node->limit.offset > 0) buffer_format(out, " offset %" PRIu64, node->limit.offset);
        break;
    }
}

// ---- The tree

static bool add_measures(OutlineNode *node, const NodeProfile *actual, const QueryProfile *profile,
                         Arena *arena, Error *err) {
    node->actual = actual;
    node->total_ns += actual->usage.busy_ns;
    node->facts = facts_new(arena);
    measure_node(actual, profile, &node->facts);
    return facts_check(&node->facts, err);
}

static bool end_properties(const Outliner *outliner, const OutlineNode *node) {
    TRY(buffer_check(&outliner->lost, outliner->err));
    for (uint32_t i = 0; i < node->properties.count; i++)
        TRY(buffer_text(&node->properties.items[i].value, outliner->err));
    return true;
}

static bool outline_stage(Outliner *outliner, uint32_t number, OutlineNode *out);

// A stage stands below the first node that reads it.
static bool add_sender(Outliner *outliner, uint32_t stage, OutlineNode *reader) {
    if (outliner->request->only_stage || outliner->is_shown[stage]) return true;
    outliner->is_shown[stage] = true;
    return outline_stage(outliner, stage, &reader->inputs[reader->input_count++]);
}

static bool outline_node(Outliner *outliner, const PlanNode *node, OutlineNode *out) {
    Arena *arena = outliner->arena;
    Error *err = outliner->err;
    *out = (OutlineNode){.plan = node, .estimated_rows = node->estimated_rows};
    Buffer title = buffer_new(arena);
    format_title(node, &title);
    TRY(out->title = buffer_text(&title, err));

    outliner->node = out;
    add_properties(outliner, node);
    TRY(end_properties(outliner, out));

    const NodeProfile *actual = outliner->explained.nodes;
    if (actual) TRY(add_measures(out, &actual[node->number], outliner->profile, arena, err));

    out->input_count = node->inputs.count;
    TRY(out->inputs = arena_array(arena, MAX(out->input_count, 1), sizeof *out, err));
    if (node->kind == PLAN_RECEIVE) return add_sender(outliner, node->receive.stage, out);
    for (uint32_t i = 0; i < out->input_count; i++) {
        TRY(outline_node(outliner, node->inputs.items[i], &out->inputs[i]));
        out->inputs[i].role = input_role(node, i);
        out->total_ns += out->inputs[i].total_ns;
    }
    return true;
}

static void add_exchange(Outliner *outliner, const ExchangePlan *exchange) {
    static const char *const kinds[] = {
        [EXCHANGE_GATHER] = "gather",   [EXCHANGE_BROADCAST] = "broadcast",
        [EXCHANGE_FORWARD] = "forward", [EXCHANGE_HASH] = "hash",
        [EXCHANGE_RANGE] = "range",     [EXCHANGE_SLICE] = "slice"};
    if (exchange->kind == EXCHANGE_NONE) return;
    Buffer *text = add_item(outliner, "Exchange", 0);
    buffer_append_text(text, kinds[exchange->kind]);
    if (exchange->output_count > 1) buffer_format(text, " to %" PRIu32, exchange->output_count);
    if (exchange->kind == EXCHANGE_RANGE)
        add_order(outliner, exchange->keys.items, exchange->keys.count);
    for (uint32_t i = 0; exchange->kind == EXCHANGE_HASH && i < exchange->keys.count; i++)
        buffer_append_text(add_item(outliner, "Hash by", i),
                           outliner->columns[exchange->keys.items[i].column].name);
}

static bool outline_stage(Outliner *outliner, uint32_t number, OutlineNode *out) {
    const PlanStage *stage = &outliner->request->stages->items[number];
    const PlanNode *root = stage->plan->root;
    *out = (OutlineNode){
        .plan = root, .stage = stage, .estimated_rows = root->estimated_rows, .input_count = 1};
    const char *tasks = stage->runs_on_driver ? "task, on the driver" : "task";
    TRY(out->title =
            arena_format(outliner->arena, outliner->err, "Stage %" PRIu32 ": %" PRIu32 " %s",
                         number, stage->task_count, stage->task_count > 1 ? "tasks" : tasks));
    outliner->node = out;
    if (stage->reason) buffer_append_text(add_item(outliner, "Not split", 0), stage->reason);
    add_exchange(outliner, &stage->plan->exchange);
    if (!stage->is_repeatable && stage->exchange != EXCHANGE_NONE)
        buffer_append_text(add_item(outliner, "Repeatable", 0), "no");
    TRY(end_properties(outliner, out));

    TRY(out->inputs = arena_array(outliner->arena, 2, sizeof *out, outliner->err));
    TRY(outline_node(outliner, root, &out->inputs[0]));
    if (stage->exchange != EXCHANGE_RANGE) return true;
    TRY(add_sender(outliner, stage->sample_stage, out));
    out->inputs[1].role = "Sample";
    return true;
}

// Columns are named as in the whole plan, of which any stage's has all the columns.
static bool outline_stages(Outliner *outliner, OutlineNode *out) {
    const PlanStages *stages = outliner->request->stages;
    const PlanStage *top = outliner->request->only_stage;
    if (!top) top = &stages->items[stages->count - 1];
    Plan whole = *top->plan;
    whole.root = outliner->explained.plan->root;
    outliner->explained.plan = top->plan;
    Arena *arena = outliner->arena;
    TRY(outliner->is_shown = arena_array(arena, stages->count, sizeof(bool), outliner->err));
    return label_columns(&whole, arena, &outliner->columns, outliner->err) &&
           outline_stage(outliner, (uint32_t)(top - stages->items), out);
}

static bool outline_tree(const ExplainRequest *request, uint32_t index, Arena *arena,
                         OutlineNode *out, Error *err) {
    Outliner outliner = {.request = request,
                         .explained = request->plans.items[index],
                         .profile = request->profile,
                         .lost = buffer_new(arena),
                         .arena = arena,
                         .err = err};
    if (request->stages) return outline_stages(&outliner, out);
    const Plan *plan = outliner.explained.plan;
    return label_columns(plan, arena, &outliner.columns, err) &&
           outline_node(&outliner, plan->root, out);
}

static bool outline_change(const ExplainRequest *request, Arena *arena, OutlineNode *out,
                           Error *err) {
    ExplainedChange change = request->change;
    *out = (OutlineNode){.input_count = request->plans.count};
    out->title = arena_format(arena, err, "%s %s %s", change.operation, change.link, change.name);
    TRY(out->title && (out->inputs = arena_array(arena, out->input_count, sizeof *out, err)));
    for (uint32_t i = 0; i < out->input_count; i++) {
        TRY(outline_tree(request, i, arena, &out->inputs[i], err));
        out->inputs[i].role = i > 0 ? "Rewrite" : NULL;
        out->total_ns += out->inputs[i].total_ns;
    }
    const QueryProfile *profile = request->profile;
    return !profile || add_measures(out, &profile->sink, profile, arena, err);
}

bool outline_plan(const ExplainRequest *request, Arena *arena, Outline *out, Error *err) {
    *out = (Outline){.request = request, .totals = facts_new(arena)};
    TRY(request->change.operation ? outline_change(request, arena, &out->root, err)
                                  : outline_tree(request, 0, arena, &out->root, err));
    if (request->profile) measure_query(request, &out->totals);
    return facts_check(&out->totals, err);
}
