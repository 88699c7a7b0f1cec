// Makes and recognises the calls that stand for subqueries, and finds what a subplan takes from
// outside.
#include "plan/subquery.h"

#include "plan/hash_index.h"
#include "plan/visit.h"

typedef struct SubqueryFunction {
    Function function;
    Subquery *subquery;
} SubqueryFunction;

// Marks the function as a subquery's. Decorrelation leaves no such call to be run.
static bool refuse_to_run(const Call *call) {
    return FAIL_AT(call->err, call->expr->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "a subquery in place of a constant is not supported yet");
}

const Expr *subquery_call(const Planner *planner, Subquery *subquery, uint32_t result,
                          ExprList args) {
    SubqueryFunction *own = arena_alloc(planner->arena, sizeof *own, planner->err);
    if (!own) return NULL;
    own->subquery = subquery;
    own->function = (Function){.name = "subquery",
                               .kernel = refuse_to_run,
                               .flags = FUNCTION_CAN_FAIL | FUNCTION_HANDLES_NULLS,
                               .variant = (int)result};
    Type type = subquery->kind == SUBQUERY_SCALAR
                    ? planner->plan->columns.items[subquery->columns.items[result]].type
                    : type_of(TYPE_BOOL);
    ExprBuilder builder = planner_builder(planner, subquery->position);
    return build_bound_call(&builder, &own->function, type, args.items, args.count);
}

Subquery *subquery_of(const Expr *expr) {
    if (expr->kind != EXPR_CALL || expr->function->kernel != refuse_to_run) return NULL;
    return ((const SubqueryFunction *)expr->function)->subquery;
}

static bool is_subquery(const Expr *node) {
    return subquery_of(node) != NULL;
}

bool expr_has_subquery(const Expr *expr) {
    return expr_any_node(expr, is_subquery);
}

static bool is_variable(const Expr *node) {
    return node->kind == EXPR_COLUMN || is_subquery(node);
}

bool expr_is_variable(const Expr *expr) {
    return expr_any_node(expr, is_variable);
}

// An id serves as its own hash, so a match is exact.
typedef struct ColumnCensus {
    const Planner *planner;
    ColumnList read;
    HashIndex is_read, is_made;
} ColumnCensus;

static bool note_reads(ColumnCensus *census, const Expr *expr) {
    const Planner *planner = census->planner;
    for (uint32_t i = 0; i < expr->arg_count; i++)
        TRY(note_reads(census, expr->args[i]));
    if (expr->kind != EXPR_COLUMN || hash_index_first(&census->is_read, expr->column) != NO_ITEM)
        return true;
    TRY(PLAN_PUSH(planner, &census->read, expr->column));
    return hash_index_add(&census->is_read, expr->column, planner->arena, planner->err);
}

bool exprs_read_columns(const Planner *planner, ExprList exprs, ColumnList *out) {
    ColumnCensus census = {.planner = planner};
    for (uint32_t i = 0; i < exprs.count; i++)
        TRY(note_reads(&census, exprs.items[i]));
    *out = census.read;
    return true;
}

static bool visit_reads(void *census, const Expr **expr) {
    return note_reads(census, *expr);
}

static bool take_census(ColumnCensus *census, PlanNode *node) {
    const Planner *planner = census->planner;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(take_census(census, node->inputs.items[i]));
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        ColumnId column = node->outputs.items[i];
        if (hash_index_first(&census->is_made, column) == NO_ITEM)
            TRY(hash_index_add(&census->is_made, column, planner->arena, planner->err));
    }
    return node_visit_exprs(planner, node, visit_reads, census);
}

bool plan_free_columns(const Planner *planner, PlanNode *node, ColumnList *out) {
    ColumnCensus census = {.planner = planner};
    TRY(take_census(&census, node));
    *out = (ColumnList){0};
    for (uint32_t i = 0; i < census.read.count; i++)
        if (hash_index_first(&census.is_made, census.read.items[i]) == NO_ITEM)
            TRY(PLAN_PUSH(planner, out, census.read.items[i]));
    return true;
}
