// Names columns for EXPLAIN.
#include "plan/annotate/labels.h"

#include "base/hash.h"
#include "plan/hash_index.h"

enum { MAX_LABEL_BYTES = 60 }; // A computed column is called by its expression, up to this length.

typedef struct Labeller {
    ColumnInfo *columns;
    ColumnList sources; // The columns that come from no other: the leaves' and the marks.
    Arena *arena;
} Labeller;

// With the closing parenthesis.
static void format_arguments(const Expr *const *args, uint32_t count, const ColumnInfo *columns,
                             Buffer *out) {
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0) buffer_append_text(out, ", ");
        expr_format(args[i], columns, out);
    }
    buffer_append_char(out, ')');
}

void format_aggregate(const PlanAggregate *aggregate, const ColumnInfo *columns, Buffer *out) {
    const AggregateCall *call = &aggregate->call;
    buffer_format(out, "%s(%s", call->name, call->arg_count == 0 ? "*" : "");
    format_arguments(call->args, call->arg_count, columns, out);
    if (!aggregate->filter) return;
    buffer_append_text(out, " FILTER (WHERE ");
    expr_format(aggregate->filter, columns, out);
    buffer_append_char(out, ')');
}

void format_window_call(const WindowCall *call, const ColumnInfo *columns, Buffer *out) {
    const WindowFunctionCall *function = &call->function;
    if (function->kind == WINDOW_AGGREGATE) {
        format_aggregate(&call->aggregate, columns, out);
        return;
    }
    buffer_format(out, "%s(", function->name);
    format_arguments(function->args.items, function->args.count, columns, out);
}

// ---- Names for the columns that the query leaves unnamed

static bool set_label(Labeller *labeller, ColumnId column, Buffer *label, Error *err) {
    const char *text = buffer_text(label, err);
    TRY(text);
    if (label->length <= MAX_LABEL_BYTES) labeller->columns[column].name = text;
    return true;
}

static bool label_by_expr(Labeller *labeller, ColumnId column, const Expr *expr, Error *err) {
    Buffer label = buffer_new(labeller->arena);
    bool is_operation = expr->arg_count > 0;
    if (is_operation) buffer_append_char(&label, '(');
    expr_format(expr, labeller->columns, &label);
    if (is_operation) buffer_append_char(&label, ')');
    return set_label(labeller, column, &label, err);
}

static bool label_aggregate(Labeller *labeller, const AggregatePlan *plan, Error *err) {
    for (uint32_t i = 0; i < plan->keys.count; i++)
        TRY(label_by_expr(labeller, plan->keys.items[i].output, plan->keys.items[i].expr, err));
    for (uint32_t i = 0; i < plan->aggregates.count; i++) {
        Buffer label = buffer_new(labeller->arena);
        format_aggregate(&plan->aggregates.items[i], labeller->columns, &label);
        TRY(set_label(labeller, plan->aggregates.items[i].output, &label, err));
    }
    return true;
}

static bool label_computed(Labeller *labeller, const PlanNode *node, Error *err) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(label_computed(labeller, node->inputs.items[i], err));
    if (node->kind == PLAN_AGGREGATE) return label_aggregate(labeller, &node->aggregate, err);
    if (node->kind != PLAN_PROJECT) return true;
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        ColumnId output = node->outputs.items[i];
        if (column_is_unnamed(&labeller->columns[output]))
            TRY(label_by_expr(labeller, output, node->project.exprs.items[i], err));
    }
    return true;
}

// ---- Names for the columns that have the same one

static bool collect_sources(Labeller *labeller, const PlanNode *node, Error *err) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(collect_sources(labeller, node->inputs.items[i], err));
    if (node->kind == PLAN_JOIN && node->join.kind == JOIN_MARK) {
        labeller->columns[node->join.mark].name = "mark";
        return ARRAY_PUSH(labeller->arena, &labeller->sources, node->join.mark, err);
    }
    ColumnList columns = node->kind == PLAN_SCAN ? node->scan.columns : node->outputs;
    for (uint32_t i = 0; node->inputs.count == 0 && i < columns.count; i++)
        TRY(ARRAY_PUSH(labeller->arena, &labeller->sources, columns.items[i], err));
    return true;
}

// For each source, the latest earlier one with the same name, or NO_ITEM.
static bool find_namesakes(const Labeller *labeller, uint32_t *earlier, Error *err) {
    HashIndex index = {0};
    for (uint32_t i = 0; i < labeller->sources.count; i++) {
        const char *name = labeller->columns[labeller->sources.items[i]].name;
        uint64_t hash = hash_bytes(name, strlen(name), hash_process_seed);
        uint32_t other = hash_index_first(&index, hash);
        while (other != NO_ITEM &&
               strcmp(labeller->columns[labeller->sources.items[other]].name, name) != 0)
            other = hash_index_next(&index, other);
        earlier[i] = other;
        TRY(hash_index_add(&index, hash, labeller->arena, err));
    }
    return true;
}

static bool qualify(Labeller *labeller, uint32_t source, Error *err) {
    ColumnInfo *column = &labeller->columns[labeller->sources.items[source]];
    if (!column->relation) return true;
    TRY(column->name = arena_format(labeller->arena, err, "%s.%s", column->relation, column->name));
    column->relation = NULL;
    return true;
}

// Namesakes get their relation's name in front. Those that are still alike get a number.
static bool label_namesakes(Labeller *labeller, Error *err) {
    uint32_t count = labeller->sources.count;
    uint32_t *earlier = arena_array(labeller->arena, count, sizeof *earlier, err);
    uint32_t *ordinals = arena_array(labeller->arena, count, sizeof *ordinals, err);
    TRY(earlier && ordinals);
    TRY(find_namesakes(labeller, earlier, err));
    for (uint32_t i = 0; i < count; i++)
        if (earlier[i] != NO_ITEM)
            TRY(qualify(labeller, earlier[i], err) && qualify(labeller, i, err));

    TRY(find_namesakes(labeller, earlier, err));
    for (uint32_t i = 0; i < count; i++) {
        ordinals[i] = earlier[i] == NO_ITEM ? 1 : ordinals[earlier[i]] + 1;
        ColumnInfo *column = &labeller->columns[labeller->sources.items[i]];
        if (ordinals[i] > 1)
            TRY(column->name =
                    arena_format(labeller->arena, err, "%s_%u", column->name, ordinals[i]));
    }
    return true;
}

bool label_columns(const Plan *plan, Arena *arena, ColumnInfo **out, Error *err) {
    TRY(*out = arena_array(arena, plan->columns.count, sizeof(ColumnInfo), err));
    for (uint32_t i = 0; i < plan->columns.count; i++)
        (*out)[i] = plan->columns.items[i];
    Labeller labeller = {.columns = *out, .arena = arena};
    TRY(collect_sources(&labeller, plan->root, err));
    TRY(label_namesakes(&labeller, err));
    return label_computed(&labeller, plan->root, err);
}
