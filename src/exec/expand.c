// The transform that repeats each row once for each value that set functions make from it. It gives
// a batch at a time, however many values one row has. The repeated columns are not copied: they
// become dictionaries over the input.
#include "exec/operators.h"
#include "expr/evaluator/evaluator.h"

// One generator, as a task runs it.
typedef struct Lane {
    const SetFunction *function; // NULL for the ordinality.
    uint32_t first_arg, arg_count;
    SetCall call;
    SetCursor cursor;
    bool has_null_args; // In some row of the input in hand.
    uint32_t count;     // Of the values that it has just given.
    Vector values;
} Lane;

typedef struct ExpandTask {
    Evaluator *evaluator;
    uint32_t *output_positions; // In the input's columns, followed by the generators'.
    Lane *lanes;
    uint32_t lane_count, arg_count;
    bool keeps_empty_rows;
    Arena *args_arena;
    bool has_input;
    uint32_t row;
    uint64_t given; // Of the rows that `row` makes.
} ExpandTask;

static bool init_local(Op *op, Error *err) {
    const PlanNode *node = op->shared->node;
    ColumnList inputs = node->inputs.items[0]->outputs;
    ExpandTask *task = arena_alloc(op->arena, sizeof *task, err);
    TRY(op->local = task);
    task->keeps_empty_rows = node->expand.keeps_empty_rows;
    task->lane_count = node->expand.generators.count;
    TRY(task->lanes = arena_array(op->arena, task->lane_count, sizeof(Lane), err));
    TRY(task->args_arena = arena_child(op->arena, NULL, err));

    ExprList args = {0};
    ColumnList available = {0};
    for (uint32_t i = 0; i < inputs.count; i++)
        TRY(ARRAY_PUSH(op->arena, &available, inputs.items[i], err));
    for (uint32_t i = 0; i < task->lane_count; i++) {
        const Generator *generator = &node->expand.generators.items[i];
        task->lanes[i] =
            (Lane){.function = generator->function,
                   .first_arg = args.count,
                   .arg_count = generator->args.count,
                   .call.session = op->shared->plan->session,
                   .values.type = op->shared->plan->columns.items[generator->output].type};
        for (uint32_t arg = 0; arg < generator->args.count; arg++)
            TRY(ARRAY_PUSH(op->arena, &args, generator->args.items[arg], err));
        TRY(ARRAY_PUSH(op->arena, &available, generator->output, err));
    }
    task->arg_count = args.count;
    TRY(column_positions(node->outputs, available, op->arena, &task->output_positions, err));
    return evaluator_new(args.items, args.count, inputs, op->arena, &task->evaluator, err);
}

static bool begin_input(ExpandTask *task, const Batch *in, Error *err) {
    Arena *arena = task->args_arena;
    arena_reset(arena);
    Vector *args = arena_array(arena, task->arg_count, sizeof *args, err);
    TRY(args && evaluator_run(task->evaluator, in, arena, args, err));
    for (Lane *lane = task->lanes; lane < task->lanes + task->lane_count; lane++) {
        lane->call.args = &args[lane->first_arg];
        lane->has_null_args = false;
        for (uint32_t i = lane->first_arg; i < lane->first_arg + lane->arg_count; i++) {
            TRY(vector_flatten(&args[i], in->row_count, arena, &args[i], err));
            lane->has_null_args |= args[i].validity != NULL;
        }
    }
    task->row = 0;
    task->has_input = true;
    return true;
}

static bool run_lane(Lane *lane, uint32_t row, uint32_t room, uint32_t at) {
    lane->count = 0;
    for (uint32_t i = 0; lane->has_null_args && i < lane->arg_count; i++)
        if (!validity_get(lane->call.args[i].validity, row)) return true;
    lane->call.row = row;
    TRY(lane->function->fill(&lane->call, &lane->cursor, room, &lane->values, at, &lane->count));
    lane->cursor.given += lane->count;
    return true;
}

static void number_rows(Lane *lane, uint64_t given, uint32_t count, uint32_t at) {
    uint64_t *numbers = (uint64_t *)lane->values.values + at;
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = given + i + 1;
    lane->count = count;
}

static bool pad_with_nulls(Lane *lane, uint32_t first, uint32_t end) {
    Vector *values = &lane->values;
    size_t width = type_width(values->type);
    TRY(vector_add_validity(values, lane->call.scratch, lane->call.err));
    memset((char *)values->values + first * width, 0, (end - first) * width);
    for (uint32_t i = first; i < end; i++)
        bitmap_clear(values->validity, i);
    return true;
}

// Makes up to `room` rows from the input row in hand, and moves on to the next if that was all.
static bool expand_row(ExpandTask *task, uint32_t room, uint32_t at, uint32_t *count) {
    Lane *end = task->lanes + task->lane_count;
    uint32_t longest = 0;
    for (Lane *lane = task->lanes; lane < end; lane++) {
        if (!lane->function) continue;
        TRY(run_lane(lane, task->row, room, at));
        longest = MAX(longest, lane->count);
    }
    *count = task->keeps_empty_rows && task->given == 0 ? MAX(longest, 1) : longest;
    bool is_finished = longest < room;
    for (Lane *lane = task->lanes; lane < end; lane++) {
        if (!lane->function) number_rows(lane, task->given, longest, at);
        if (lane->count < *count) TRY(pad_with_nulls(lane, at + lane->count, at + *count));
        if (is_finished) lane->cursor.given = 0;
    }
    task->given = is_finished ? 0 : task->given + longest;
    task->row += is_finished;
    return true;
}

// Fills the lanes as far as the input reaches, and `sources` with the row that each came from.
static bool make_values(ExpandTask *task, uint32_t input_rows, uint32_t room, uint32_t *sources,
                        uint32_t *filled) {
    uint32_t at = 0;
    while (task->row < input_rows && at < room) {
        uint32_t row = task->row;
        uint32_t count;
        TRY(expand_row(task, room - at, at, &count));
        for (uint32_t i = 0; i < count; i++)
            sources[at++] = row;
    }
    for (uint32_t i = 0; i < task->lane_count; i++)
        task->lanes[i].values.value_count = at;
    *filled = at;
    return true;
}

static bool apply(Op *op, const Batch *in, Batch *out, Step *step, Error *err) {
    ExpandTask *task = op->local;
    if (!task->has_input) TRY(begin_input(task, in, err));

    uint32_t room = op->shared->options->batch_rows;
    for (Lane *lane = task->lanes; lane < task->lanes + task->lane_count; lane++) {
        lane->call.scratch = op->scratch;
        lane->call.err = err;
        TRY(vector_alloc(lane->values.type, room, op->scratch, &lane->values, err));
    }
    uint32_t *sources = arena_buffer(op->scratch, room, sizeof *sources, err);
    uint32_t rows;
    TRY(sources && make_values(task, in->row_count, room, sources, &rows));
    task->has_input = task->row < in->row_count;
    if (task->has_input) *step = STEP_HAS_MORE;
    if (rows == 0) return true;

    TRY(batch_alloc(op->shared->node->outputs.count, rows, op->scratch, out, err));
    for (uint32_t i = 0; i < out->column_count; i++) {
        uint32_t position = task->output_positions[i];
        if (position >= in->column_count)
            out->columns[i] = task->lanes[position - in->column_count].values;
        else
            TRY(vector_select(&in->columns[position], sources, rows, op->scratch, &out->columns[i],
                              err));
    }
    return true;
}

static const TransformOps transform = {.init_local = init_local, .apply = apply};
const OperatorOps expand_operator = {.transform = &transform};
