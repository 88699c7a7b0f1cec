// Plans the reading of rows that are to be written again, after a change or for compaction.
#include "expr/function.h"
#include "plan/bind/change/change.h"
#include "plan/union.h"

typedef struct UnmarkedFunction {
    Function function;
    const RowMarks *marks;
} UnmarkedFunction;

static bool is_unmarked(const Call *call) {
    const RowMarks *marks = ((const UnmarkedFunction *)call->expr->function)->marks;
    for (size_t row = 0; row < call->rows; row++) {
        const FileMarks *file = &marks->files[CALL_ARG(int32_t, call, 0, row)];
        CALL_RESULT(bool, call, row) = !file_marks_has(file, CALL_ARG(uint64_t, call, 1, row));
    }
    return true;
}

static const Expr *build_is_unmarked(const ExprBuilder *builder, const RowMarks *marks,
                                     const Expr *const *address) {
    UnmarkedFunction *own = arena_alloc(builder->arena, sizeof *own, builder->err);
    if (!own) return NULL;
    own->marks = marks;
    own->function = (Function){.name = "is_unmarked",
                               .signature = "(file integer, position bigint) -> boolean",
                               .kernel = is_unmarked};
    return build_bound_call(builder, &own->function, type_of(TYPE_BOOL), address, 2);
}

static const Expr *build_is_sampled(const ExprBuilder *builder, const Expr *position,
                                    uint64_t step) {
    const Expr *zero = build_number(builder, "0");
    const Expr *args[] = {position, build_constant(builder, value_integer(position->type, step))};
    const Expr *rest = zero && args[1] ? build_call(builder, "%", args, 2) : NULL;
    return rest ? build_compare(builder, COMPARE_EQUAL, rest, zero) : NULL;
}

// Whether the key sorts before `limit`, or with `!is_before` whether it does not.
static const Expr *build_side(const ExprBuilder *builder, const Expr *key, SortKey order,
                              const Value *limit, bool is_before) {
    bool is_lower = is_before != order.descending;
    CompareOp op = is_before ? (is_lower ? COMPARE_LESS : COMPARE_GREATER)
                             : (is_lower ? COMPARE_LESS_EQUAL : COMPARE_GREATER_EQUAL);
    const Expr *constant = build_constant(builder, *limit);
    const Expr *terms[] = {constant ? build_compare(builder, op, key, constant) : NULL,
                           build_is_null(builder, key)};
    if (!terms[0] || !terms[1]) return NULL;
    return is_before == order.nulls_first ? build_junction(builder, EXPR_OR, terms, 2) : terms[0];
}

static bool scan_kept_rows(const Planner *planner, const Rewrite *rewrite, Source *source) {
    ExprBuilder builder = planner_builder(planner, 0);
    const Expr *address[2];
    TRY(scan_addressed(planner, rewrite->rows, source, &address[0], &address[1]));
    if (rewrite->dropped)
        TRY(stack_condition(planner, build_is_unmarked(&builder, rewrite->dropped, address),
                            &source->node));
    if (rewrite->sample_step)
        TRY(stack_condition(planner, build_is_sampled(&builder, address[1], rewrite->sample_step),
                            &source->node));
    if (!rewrite->from && !rewrite->until) return true;
    SortKey first = rewrite->order.items[0];
    const Expr *key = source->columns.items[first.column].expr;
    if (rewrite->from)
        TRY(stack_condition(planner, build_side(&builder, key, first, rewrite->from, false),
                            &source->node));
    return !rewrite->until ||
           stack_condition(planner, build_side(&builder, key, first, rewrite->until, true),
                           &source->node);
}

static bool add_branch(const Planner *planner, const Source *source, PlanNode *all) {
    ColumnList columns = {0};
    for (uint32_t i = 0; i < source->columns.count; i++)
        TRY(PLAN_PUSH(planner, &columns, source->columns.items[i].expr->column));
    return union_add_input(planner, all, source->node, columns);
}

static bool append_rows(const Planner *planner, const Table *table, Source *source) {
    Source appended = {0};
    PlanNode *all = node_new(planner, PLAN_UNION, NULL);
    TRY(all && source_scan_table(planner, table, &appended));
    TRY(add_branch(planner, source, all) && add_branch(planner, &appended, all));
    source->node = all;
    for (uint32_t i = 0; i < source->columns.count; i++)
        TRY(source->columns.items[i].expr = column_expr(planner, all->outputs.items[i], 0));
    return true;
}

static bool sort_rows(const Planner *planner, const Rewrite *rewrite, Source *source) {
    TRY(stack_sort(planner, &source->node));
    SortPlan *sort = &source->node->sort;
    for (uint32_t i = 0; i < (rewrite->sample_step ? 1 : rewrite->order.count); i++) {
        SortKey key = rewrite->order.items[i];
        key.column = source->columns.items[key.column].expr->column;
        TRY(PLAN_PUSH(planner, &sort->keys, key));
    }
    return true;
}

bool bind_rewrite(const Binder *binder, const Rewrite *rewrite, BoundQuery *out) {
    const Planner *planner = binder->planner;
    Source source = {0};
    TRY(scan_kept_rows(planner, rewrite, &source));
    if (rewrite->appended) TRY(append_rows(planner, rewrite->appended, &source));
    if (rewrite->order.count > 0) TRY(sort_rows(planner, rewrite, &source));
    *out = (BoundQuery){.node = source.node};
    for (uint32_t i = 0; i < source.columns.count; i++)
        if (!rewrite->sample_step || i == rewrite->order.items[0].column)
            TRY(named_columns_add(planner, &out->columns, source.columns.items[i]));
    return true;
}
