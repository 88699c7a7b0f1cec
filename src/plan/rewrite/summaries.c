// Answers count, min and max over a scan from the table's metadata, as far as that goes. The
// aggregate is left with the rest of the table, and a projection joins the two answers.
#include "expr/simplify/invert.h"
#include "plan/rewrite/rewrite.h"
#include "plan/rewrite/takeover.h"
#include "plan/visit.h"

typedef enum QuestionKind { ASKS_ROWS, ASKS_COUNT, ASKS_MIN, ASKS_MAX } QuestionKind;

typedef struct Question {
    QuestionKind kind;
    uint32_t slot;         // Among the scan's columns.
    Conversion conversion; // If the argument is not the bare column.
} Question;

// Sets `*is_asked` if metadata could answer for the aggregate.
static bool ask(const Planner *planner, const ScanPlan *scan, const PlanAggregate *aggregate,
                Question *out, bool *is_asked) {
    const AggregateCall *call = &aggregate->call;
    *is_asked = false;
    if (aggregate->filter || call->arg_count > 1 || call->whole || call->parameter) return true;
    if (strcmp(call->name, "count") == 0)
        out->kind = call->arg_count == 0 ? ASKS_ROWS : ASKS_COUNT;
    else if (strcmp(call->name, "min") == 0 || strcmp(call->name, "max") == 0)
        out->kind = strcmp(call->name, "min") == 0 ? ASKS_MIN : ASKS_MAX;
    else
        return true;
    *is_asked = out->kind == ASKS_ROWS;
    if (*is_asked) return true;

    const Expr *arg = call->args[0];
    if (out->kind != ASKS_COUNT && !type_equal(arg->type, call->type)) return true;
    TRY(conversion_find(arg, planner->plan->columns.items, planner->arena, &out->conversion,
                        planner->err));
    if (out->conversion.column) arg = out->conversion.column;
    *is_asked = arg->kind == EXPR_COLUMN;
    if (*is_asked) out->slot = column_list_find(scan->columns, arg->column);
    return true;
}

// Returns false if a conversion does not clearly keep the extreme where it is.
static bool answer(const Question *question, const TableSummary *summary, Type type, Value *out) {
    const ColumnSummary *column = &summary->columns[question->slot];
    if (question->kind == ASKS_ROWS || question->kind == ASKS_COUNT) {
        *out = value_integer(type, question->kind == ASKS_ROWS ? summary->rows : column->count);
        return true;
    }
    *out = question->kind == ASKS_MIN ? column->min : column->max;
    if (out->is_null) *out = value_null(type);
    if (out->is_null || !question->conversion.column) return true;
    Int128 stored = value_as_integer(out);
    Bounds image = conversion_image(&question->conversion, stored, stored);
    Bounds all = conversion_image(&question->conversion, value_as_integer(&column->min),
                                  value_as_integer(&column->max));
    *out = value_integer(type, image.min);
    return image.min == image.max && image.min == (question->kind == ASKS_MIN ? all.min : all.max);
}

static bool add_answers(const Planner *planner, PlanNode **slot, const Question *questions,
                        const Value *answers) {
    static const char *const combiners[] = {
        [ASKS_ROWS] = "+", [ASKS_COUNT] = "+", [ASKS_MIN] = "least", [ASKS_MAX] = "greatest"};
    PlanNode *node = *slot;
    ExprBuilder builder = planner_builder(planner, 0);
    Takeover takeover;
    TRY(takeover_begin(planner, slot, &takeover));
    for (uint32_t i = 0; i < node->aggregate.aggregates.count; i++) {
        PlanAggregate *aggregate = &node->aggregate.aggregates.items[i];
        ColumnId output = aggregate->output;
        TRY(takeover_renumber(planner, &takeover, aggregate));
        const Expr *halves[] = {column_expr(planner, aggregate->output, 0),
                                build_constant(&builder, answers[i])};
        TRY(halves[0] && halves[1]);
        const Expr *whole = build_call(&builder, combiners[questions[i].kind], halves, 2);
        TRY(whole && (whole = build_cast(&builder, whole, aggregate->call.type, CAST_EXPLICIT)));
        takeover_define(&takeover, output, whole);
    }
    return true;
}

static bool summarize_scan(const Planner *planner, PlanNode **slot) {
    const AggregatePlan *plan = &(*slot)->aggregate;
    ScanPlan *scan = &node_input(*slot)->scan;
    Arena *arena = planner->arena;
    Error *err = planner->err;
    uint32_t count = plan->aggregates.count;
    Question *questions = arena_array(arena, count, sizeof *questions, err);
    Value *answers = arena_array(arena, count, sizeof *answers, err);
    TableSummary summary = {
        .columns = arena_array(arena, scan->columns.count + 1, sizeof(ColumnSummary), err)};
    TRY(questions && answers && summary.columns);
    for (uint32_t i = 0; i < count; i++) {
        bool is_asked;
        TRY(ask(planner, scan, &plan->aggregates.items[i], &questions[i], &is_asked));
        if (!is_asked) return true;
        QuestionKind kind = questions[i].kind;
        summary.columns[questions[i].slot].wants_count |= kind == ASKS_COUNT;
        summary.columns[questions[i].slot].wants_extremes |= kind == ASKS_MIN || kind == ASKS_MAX;
    }
    ScanRequest request = {
        .positions = scan->positions.items, .columns = scan->columns, .filters = scan->filters};
    TRY(scan->table->ops->summarize(scan->table, &request, arena, &summary, err));
    if (summary.rows == 0 || summary.rows > INT64_MAX) return true;
    for (uint32_t i = 0; i < count; i++)
        if (!answer(&questions[i], &summary, plan->aggregates.items[i].call.type, &answers[i]))
            return true;
    scan->table = summary.rest;
    return add_answers(planner, slot, questions, answers);
}

static bool summarize_node(const Planner *planner, PlanNode **slot) {
    PlanNode *node = *slot;
    bool may_apply = node_is_total(node) && node_input(node)->kind == PLAN_SCAN &&
                     node_input(node)->scan.table->ops->summarize;
    return !may_apply || summarize_scan(planner, slot);
}

bool use_summaries(const Planner *planner) {
    return plan_visit_nodes(planner, summarize_node);
}
