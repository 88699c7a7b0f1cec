// Chooses the method for a call, and the columns that it needs.
#include "exec/window/frames.h"
#include "plan/expr_set.h"

// Frames of up to this many rows are read whole, which costs about what a segment tree does.
enum { NARROW_FRAME_ROWS = 16 };

typedef struct Chooser {
    Routine *routine;
    const Plan *plan;
    const WindowPlan *window;
    ExprSet *arguments;
    uint32_t batch_rows;
    ExprBuilder builder;
} Chooser;

static bool add_column(const Chooser *chooser, const Expr *expr, uint32_t *out) {
    const ExprBuilder *builder = &chooser->builder;
    if (!expr_is_volatile(expr))
        return expr_set_add(chooser->arguments, expr, builder->arena, out, builder->err);
    *out = chooser->arguments->exprs.count;
    return expr_set_append(&(Planner){.arena = builder->arena, .err = builder->err},
                           chooser->arguments, expr);
}

static bool list_column(const Chooser *chooser, const Expr *expr, ColumnNumbers *list) {
    uint32_t column;
    return add_column(chooser, expr, &column) &&
           ARRAY_PUSH(chooser->builder.arena, list, column, chooser->builder.err);
}

static bool add_offset(const Chooser *chooser, FrameEdge edge, bool is_end, uint32_t *out) {
    if (!edge_has_offset(edge)) return true;
    Routine *routine = chooser->routine;
    FrameUnit unit = routine->call->frame.unit;
    Type key_type = edge.offset->type;
    if (unit == FRAME_RANGE) {
        SortKey key = chooser->window->order.items[0];
        key_type = chooser->plan->columns.items[key.column].type;
        routine->descending = key.descending;
        const Expr *column = build_column(&chooser->builder, key.column, key_type);
        TRY(column && add_column(chooser, column, &routine->range_key));
    }
    // A bad constant is refused even if there are no rows.
    if (edge.offset->kind == EXPR_CONSTANT) {
        Column constant = column_of_constant(&edge.offset->value);
        TRY(frame_check_offset(&constant, 0, unit, key_type, is_end, chooser->builder.err));
    }
    return add_column(chooser, edge.offset, out);
}

static const Method *function_method(WindowKind kind) {
    switch (kind) {
    case WINDOW_DENSE_RANK: return &dense_rank_method;
    case WINDOW_NTILE: return &ntile_method;
    case WINDOW_LAG:
    case WINDOW_LEAD: return &shift_method;
    case WINDOW_FIRST_VALUE:
    case WINDOW_LAST_VALUE:
    case WINDOW_NTH_VALUE: return &nth_value_method;
    default: return &ranking_method;
    }
}

// Whether the edge is the partition's own for every row, and nothing is excluded.
static bool reaches_partition_edge(const Chooser *chooser, FrameEdge edge) {
    const Frame *frame = &chooser->routine->call->frame;
    bool all_are_peers = chooser->window->order.count == 0 && frame->unit != FRAME_ROWS;
    return frame->exclusion == FRAME_EXCLUDE_NOTHING && !edge_has_offset(edge) &&
           (edge.kind != FRAME_CURRENT_ROW || all_are_peers);
}

// How many rows after the current one an edge of a ROWS frame lies. False if that is not fixed.
static bool edge_distance(FrameEdge edge, Int128 *out) {
    *out = 0;
    if (!edge_has_offset(edge)) return edge.kind == FRAME_CURRENT_ROW;
    if (edge.offset->kind != EXPR_CONSTANT) return false;
    *out = value_as_integer(&edge.offset->value) * (edge.kind == FRAME_PRECEDING ? -1 : 1);
    return true;
}

static bool is_narrow(const Frame *frame, uint32_t max_rows) {
    Int128 start;
    Int128 end;
    return frame->unit == FRAME_ROWS && edge_distance(frame->start, &start) &&
           edge_distance(frame->end, &end) && end - start < max_rows;
}

static bool is_named(const AggregateCall *call, const char *name) {
    return strcmp(call->name, name) == 0;
}

static const Method *aggregate_method(const Chooser *chooser) {
    const WindowCall *window_call = chooser->routine->call;
    const AggregateCall *call = &window_call->aggregate.call;
    const Frame *frame = &window_call->frame;
    bool is_count = is_named(call, "count");
    bool is_sum = (is_named(call, "sum") || is_named(call, "avg")) && call->arg_count == 1;
    bool is_exact_sum = is_sum && type_is_exact(call->args[0]->type);
    bool is_running = reaches_partition_edge(chooser, frame->start);
    bool is_distinct = window_call->distinct && !aggregate_ignores_duplicates(call);
    chooser->routine->skips_repeats = is_distinct && is_running;

    if (is_distinct && !is_running) {
        if (is_count) return &distinct_count_method;
        bool sum_fits = is_exact_sum && type_width(call->args[0]->type) <= sizeof(int64_t);
        return sum_fits ? &distinct_sum_method : &distinct_method;
    }
    if (is_count) return &prefix_count_method;
    if (is_running && reaches_partition_edge(chooser, frame->end)) return &total_method;
    if (is_exact_sum) return &prefix_sum_method;
    if (is_sum && type_is_float(call->arg_type) && is_narrow(frame, MAX_EXACT_ROWS))
        return &float_sum_method;
    if (call->statistic == STATISTIC_QUANTILE && !is_distinct) return &quantile_method;
    if (call->statistic == STATISTIC_MODE && call->order_count == 0 && !is_distinct)
        return &mode_method;
    if (is_named(call, "approx_count_distinct") && !is_distinct) return &distinct_count_method;
    if (call->flags & AGGREGATE_GROWS || is_narrow(frame, NARROW_FRAME_ROWS)) return &direct_method;
    return is_running ? &running_method : &tree_method;
}

// The arguments as they were written, under the filter's guard.
static bool add_guarded_args(const Chooser *chooser, uint32_t count) {
    Routine *routine = chooser->routine;
    const PlanAggregate *aggregate = &routine->call->aggregate;
    if (aggregate->filter) TRY(add_column(chooser, aggregate->filter, &routine->filter));
    for (uint32_t i = 0; i < count; i++) {
        const Expr *arg = aggregate->call.args[i];
        if (aggregate->filter)
            TRY(arg = build_null_unless(&chooser->builder, aggregate->filter, arg));
        TRY(list_column(chooser, arg, &routine->args));
    }
    return true;
}

static bool init_aggregate(const Chooser *chooser) {
    Routine *routine = chooser->routine;
    const PlanAggregate *aggregate = &routine->call->aggregate;
    const Method *method = routine->method = aggregate_method(chooser);
    routine->indexes_batches =
        method->build_index &&
        is_narrow(&routine->call->frame,
                  method == &float_sum_method ? MAX_EXACT_ROWS : chooser->batch_rows + 1);
    TRY(aggregate_set_add(&routine->aggregate, aggregate, chooser->plan, chooser->builder.arena,
                          chooser->builder.err));
    bool feeds_states = method->arguments != ARGUMENTS_OWN;
    for (uint32_t i = 0; feeds_states && i < routine->aggregate.args.count; i++)
        TRY(list_column(chooser, routine->aggregate.args.items[i], &routine->inputs));
    if (method->arguments == ARGUMENTS_FED && !routine->skips_repeats) return true;
    return add_guarded_args(chooser, method == &quantile_method ? 1 : aggregate->call.arg_count);
}

static bool add_lazy(const Chooser *chooser, const Expr *expr, bool needs_all, LazyArgument *out) {
    const ColumnInfo *infos = chooser->plan->columns.items;
    if (needs_all || expr_is_volatile(expr) || !expr_can_fail_within(expr, infos))
        return list_column(chooser, expr, &out->columns);
    out->expr = expr;
    TRY(expr_collect_columns(expr, chooser->builder.arena, &out->inputs, chooser->builder.err));
    for (uint32_t i = 0; i < out->inputs.count; i++) {
        ColumnId input = out->inputs.items[i];
        const Expr *column = build_column(&chooser->builder, input, infos[input].type);
        TRY(column && list_column(chooser, column, &out->columns));
    }
    return true;
}

// Except for ntile, the arguments are a value, a number and a fallback, or the first of those.
static bool init_function(const Chooser *chooser) {
    Routine *routine = chooser->routine;
    const WindowCall *call = routine->call;
    ExprList args = call->function.args;
    routine->method = function_method(call->function.kind);
    if (args.count == 0) return true;
    if (routine->method == &ntile_method)
        return list_column(chooser, args.items[0], &routine->args);
    TRY(add_lazy(chooser, args.items[0], call->ignore_nulls, &routine->value));
    if (args.count > 1) TRY(list_column(chooser, args.items[1], &routine->args));
    return args.count < 3 || add_lazy(chooser, args.items[2], false, &routine->fallback);
}

bool routine_init(Routine *routine, const WindowCall *call, const Operator *shared,
                  ExprSet *arguments, Error *err) {
    *routine = (Routine){.call = call, .filter = NO_COLUMN};
    Chooser chooser = {.routine = routine,
                       .plan = shared->plan,
                       .window = &shared->node->window,
                       .arguments = arguments,
                       .batch_rows = shared->options->batch_rows,
                       .builder = {.arena = shared->arena, .err = err}};
    TRY(add_offset(&chooser, call->frame.start, false, &routine->start_offset));
    TRY(add_offset(&chooser, call->frame.end, true, &routine->end_offset));
    return call->function.kind == WINDOW_AGGREGATE ? init_aggregate(&chooser)
                                                   : init_function(&chooser);
}
