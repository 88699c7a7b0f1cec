// IN over values that can be NULL is a mark join whose test cannot be a key: a pair with a NULL
// matters too, as it may make the mark NULL. Such a join becomes up to three that have no test and
// share its right input. The first finds the pairs that are equal, by hashing. The others look for
// a pair that is not unequal: one among the right rows that hold a NULL, and one for the left rows
// that do.
#include "plan/conditions.h"
#include "plan/replace.h"
#include "plan/rewrite/nulls.h"
#include "plan/rewrite/rewrite.h"
#include "plan/share.h"
#include "plan/stack.h"
#include "plan/visit.h"

// A term of the test that can be NULL.
typedef struct OpenTerm {
    const Expr *expr;
    bool is_null_by[2]; // Whether each side can be the cause.
} OpenTerm;

typedef struct Splitter {
    const Planner *planner;
    PlanNode *node;
    JoinSides sides;
    ExprList conditions; // The join's, and then the terms that are never NULL.
    ARRAY(OpenTerm) terms;
    ExprList null_tests[2]; // For each side. A term is NULL just if one of these holds.
    bool has_equality;      // Among `terms`.

    uint32_t share;
    PlanNode *top; // The left input, under the joins made so far.
} Splitter;

// A PLAN_REUSE of the right input, perhaps under other nodes.
typedef struct Reader {
    PlanNode *node;
    Replacements columns;
} Reader;

// ---- Reading the test

static bool is_safe_for_any_row(const Planner *planner, const Expr *expr) {
    return !expr_is_volatile(expr) && !expr_can_fail_within(expr, planner->plan->columns.items);
}

static bool add_operand(Splitter *splitter, OpenTerm *term, Side side, const Expr *operand) {
    const Planner *planner = splitter->planner;
    term->is_null_by[side] = may_be_null_in(planner->plan, splitter->node, operand);
    if (!term->is_null_by[side]) return true;
    ExprBuilder builder = planner_builder(planner, operand->position);
    const Expr *is_null = build_is_null(&builder, operand);
    return is_null && PLAN_PUSH(planner, &splitter->null_tests[side], is_null);
}

// Clears `*splits` unless each side by itself can tell whether it makes the term NULL.
static bool add_open_term(Splitter *splitter, const Expr *expr, bool *splits) {
    OpenTerm term = {.expr = expr};
    JoinRange comparison;
    Side side = expr_side(&splitter->sides, expr);
    if (side_is_single(side)) {
        TRY(add_operand(splitter, &term, side, expr));
    } else if (compares_sides(&splitter->sides, expr, &comparison)) {
        TRY(add_operand(splitter, &term, SIDE_LEFT, comparison.left));
        TRY(add_operand(splitter, &term, SIDE_RIGHT, comparison.right));
        splitter->has_equality |= comparison.op == COMPARE_EQUAL;
    } else {
        *splits = false;
    }
    return PLAN_PUSH(splitter->planner, &splitter->terms, term);
}

static bool read_test(Splitter *splitter, bool *splits) {
    const Planner *planner = splitter->planner;
    const JoinPlan *join = &splitter->node->join;
    ExprList terms = {0};
    TRY(add_conditions(planner, join->conditions, &splitter->conditions));
    TRY(add_conjuncts(planner, join->test, &terms));
    // A lone equality needs no help: it becomes a key with NULLS_UNKNOWN.
    *splits = splitter->conditions.count + terms.count > 1;
    for (uint32_t i = 0; i < splitter->conditions.count; i++)
        *splits &= !expr_is_volatile(splitter->conditions.items[i]);
    for (uint32_t i = 0; i < terms.count && *splits; i++) {
        const Expr *term = terms.items[i];
        *splits = is_safe_for_any_row(planner, term);
        TRY(may_be_null_in(planner->plan, splitter->node, term)
                ? add_open_term(splitter, term, splits)
                : PLAN_PUSH(planner, &splitter->conditions, term));
    }
    *splits &= splitter->has_equality;
    return true;
}

// ---- The joins

static bool open_reader(const Splitter *splitter, Reader *out) {
    const Planner *planner = splitter->planner;
    ColumnList sources = splitter->node->inputs.items[SIDE_RIGHT]->outputs;
    *out = (Reader){reuse_new(planner, splitter->share, sources), {.planner = planner}};
    TRY(out->node);
    for (uint32_t i = 0; i < sources.count; i++)
        TRY(replacements_add(&out->columns, sources.items[i],
                             column_expr(planner, out->node->outputs.items[i], 0)));
    return true;
}

// Joins on the common conditions and `more`, and appends the mark to `marks`.
static bool add_join(Splitter *splitter, Reader *reader, ExprList more, ExprList *marks) {
    const Planner *planner = splitter->planner;
    JoinPlan join = {.kind = JOIN_MARK};
    TRY(add_conditions(planner, splitter->conditions, &join.conditions));
    TRY(add_conditions(planner, more, &join.conditions));
    TRY(column_new(planner, "any", type_of(TYPE_BOOL), &join.mark));
    TRY(stack_join(planner, join, reader->node, &splitter->top));
    TRY(replace_in_node(&reader->columns, splitter->top));
    const Expr *mark = column_expr(planner, join.mark, 0);
    return mark && PLAN_PUSH(planner, marks, mark);
}

static bool add_not_false(const Planner *planner, const Expr *term, ExprList *list) {
    ExprBuilder builder = planner_builder(planner, term->position);
    const Expr *no = build_constant(&builder, value_bool(false));
    TRY(no);
    const Expr *not_false = build_compare(&builder, COMPARE_DISTINCT, term, no);
    return not_false && PLAN_PUSH(planner, list, not_false);
}

// Whether the term is NULL for every row of that side that holds a NULL.
static bool is_sole_cause(const Splitter *splitter, const OpenTerm *term, Side side) {
    return term->is_null_by[side] && splitter->null_tests[side].count == 1;
}

static bool join_equal_rows(Splitter *splitter, ExprList *marks) {
    Reader reader;
    ExprList terms = {0};
    TRY(open_reader(splitter, &reader));
    for (uint32_t i = 0; i < splitter->terms.count; i++)
        TRY(PLAN_PUSH(splitter->planner, &terms, splitter->terms.items[i].expr));
    return add_join(splitter, &reader, terms, marks);
}

// Left rows with a NULL are the next join's, so a term that only they make NULL may be a key here.
static bool join_right_nulls(Splitter *splitter, ExprList *marks) {
    const Planner *planner = splitter->planner;
    Reader reader;
    const Expr *has_null = NULL;
    ExprList filter = {0}, terms = {0};
    TRY(open_reader(splitter, &reader));
    TRY(combine_terms(planner, EXPR_OR, splitter->null_tests[SIDE_RIGHT], &has_null));
    TRY(replace_in_expr(&reader.columns, &has_null));
    TRY(add_conjuncts(planner, has_null, &filter));
    TRY(stack_filter(planner, filter, &reader.node));
    for (uint32_t i = 0; i < splitter->terms.count; i++) {
        const OpenTerm *term = &splitter->terms.items[i];
        if (!term->is_null_by[SIDE_RIGHT])
            TRY(PLAN_PUSH(planner, &terms, term->expr));
        else if (!is_sole_cause(splitter, term, SIDE_RIGHT))
            TRY(add_not_false(planner, term->expr, &terms));
    }
    return add_join(splitter, &reader, terms, marks);
}

// A condition on the left rows would be checked for every pair. Set equal to a right column that
// is always true, it is a key, and a row that fails it has no pairs.
static bool add_as_key(const Planner *planner, const Expr *condition, Reader *reader,
                       ExprList *list) {
    ExprBuilder builder = planner_builder(planner, condition->position);
    ColumnId always = 0;
    TRY(column_new(planner, "always", type_of(TYPE_BOOL), &always));
    TRY(add_pass_through(planner, &reader->node));
    TRY(project_column(planner, reader->node, always, build_constant(&builder, value_bool(true))));
    const Expr *column = column_expr(planner, always, condition->position);
    TRY(column);
    const Expr *key = build_compare(&builder, COMPARE_EQUAL, condition, column);
    return key && PLAN_PUSH(planner, list, key);
}

static bool join_left_nulls(Splitter *splitter, ExprList *marks) {
    const Planner *planner = splitter->planner;
    ExprBuilder builder = planner_builder(planner, splitter->node->join.test->position);
    ExprList tests = splitter->null_tests[SIDE_LEFT], terms = {0};
    Reader reader;
    TRY(open_reader(splitter, &reader));
    const Expr *has_null = build_junction(&builder, EXPR_OR, tests.items, tests.count);
    TRY(has_null && add_as_key(planner, has_null, &reader, &terms));
    for (uint32_t i = 0; i < splitter->terms.count; i++)
        if (!is_sole_cause(splitter, &splitter->terms.items[i], SIDE_LEFT))
            TRY(add_not_false(planner, splitter->terms.items[i].expr, &terms));
    return add_join(splitter, &reader, terms, marks);
}

// The first mark, or else NULL if any other is set.
static const Expr *combine_marks(const Planner *planner, ExprList marks) {
    ExprBuilder builder = planner_builder(planner, 0);
    const Expr *unknown[] = {build_junction(&builder, EXPR_OR, marks.items + 1, marks.count - 1),
                             build_null(&builder, type_of(TYPE_BOOL))};
    if (!unknown[0] || !unknown[1]) return NULL;
    const Expr *either[] = {marks.items[0], build_junction(&builder, EXPR_AND, unknown, 2)};
    return either[1] ? build_junction(&builder, EXPR_OR, either, 2) : NULL;
}

static bool split_join(const Planner *planner, PlanNode **slot) {
    PlanNode *node = *slot;
    if (node->kind != PLAN_JOIN || !node->join.test) return true;
    Splitter splitter = {.planner = planner, .node = node, .top = node_input(node)};
    bool splits = false;
    TRY(join_sides_of(planner, node, &splitter.sides));
    TRY(read_test(&splitter, &splits));
    if (!splits) return true;

    ExprList marks = {0};
    splitter.share = share_new_id(planner);
    TRY(join_equal_rows(&splitter, &marks));
    if (splitter.null_tests[SIDE_RIGHT].count > 0) TRY(join_right_nulls(&splitter, &marks));
    if (splitter.null_tests[SIDE_LEFT].count > 0) TRY(join_left_nulls(&splitter, &marks));

    PlanNode *project = *slot = node_new(planner, PLAN_PROJECT, splitter.top);
    TRY(project);
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        ColumnId output = node->outputs.items[i];
        TRY(project_column(planner, project, output,
                           output == node->join.mark ? combine_marks(planner, marks)
                                                     : column_expr(planner, output, 0)));
    }
    return share_wrap(planner, splitter.share, node->inputs.items[SIDE_RIGHT], slot);
}

bool split_null_marks(const Planner *planner) {
    return plan_visit_nodes(planner, split_join);
}
