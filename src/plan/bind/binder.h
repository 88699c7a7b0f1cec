// What the binder's files share.
#pragma once

#include "plan/bind/bind.h"
#include "plan/bind/scope.h"
#include "plan/expr_set.h"

typedef struct Binder {
    const Planner *planner;
    const CatalogSession *catalog;
    const PlanOptions *options;
    Error *err;
    uint64_t expr_nodes;     // Bound so far. An operand that is used several times counts for each.
    uint64_t repeated_nodes; // The part of that which the query's text does not spell out.
} Binder;

// The keys and aggregates of one SELECT, gathered as its clauses are bound.
typedef struct Grouping {
    AggregatePlan plan;
    ExprSet keys;
    HashIndex aggregates;
    ColumnId first_output; // Columns before this one belong to the input.
} Grouping;

// Where an expression stands.
typedef struct Clause {
    Binder *binder;
    const Scope *scope;
    Grouping *grouping; // NULL where aggregates are not allowed.
    const char *name;   // For that error: "WHERE". NULL within an aggregate's arguments.
} Clause;

// A query's plan, and the columns of its result.
typedef struct BoundQuery {
    PlanNode *node;
    ColumnSet columns;
} BoundQuery;

static inline ExprBuilder builder_at(const Binder *binder, int32_t position) {
    return planner_builder(binder->planner, position);
}

// Fails with 0A000. `feature` is a noun in the singular.
static inline bool fail_unsupported(const Binder *binder, int32_t position, const char *feature) {
    return FAIL_AT(binder->err, position, SQLSTATE_FEATURE_NOT_SUPPORTED, "%s is not supported yet",
                   feature);
}

// ---- query.c

// `outer` holds the names of enclosing queries, and may be NULL.
MUST_USE bool bind_query(Binder *binder, const AstQuery *query, const Scope *outer,
                         BoundQuery *out);

// ---- from.c

// Both add their relations to `scope`.
MUST_USE bool bind_from(Binder *binder, const AstTableList *from, Scope *scope, PlanNode **out);
MUST_USE bool bind_values(Binder *binder, const AstExprList *rows, Scope *scope, PlanNode **out);

// ---- table_function.c

typedef struct FunctionTable {
    const Table *table;
    bool alias_names_column; // As it does for PostgreSQL's functions that give one column.
    const char *synonym;     // Another name for the first column, or NULL.
} FunctionTable;

MUST_USE bool bind_table_function(Binder *binder, const AstExpr *call, const Scope *outer,
                                  FunctionTable *out);

// ---- select_list.c

MUST_USE bool bind_select_list(const Clause *clause, const AstSelectList *items, ColumnSet *out);

// Binds an item of GROUP BY or ORDER BY, which may be a position or a name in the select list.
MUST_USE bool bind_group_item(const Clause *clause, const AstExpr *item, const ColumnSet *list,
                              const Expr **out);
MUST_USE bool bind_order_item(const Clause *clause, const AstExpr *item, const ColumnSet *list,
                              const Expr **out);

// ---- grouping.c

// Adds the aggregate, unless it is there, and gives the column of its result.
MUST_USE bool bind_aggregate(const Clause *clause, const AstExpr *call, const Expr **out);

MUST_USE bool grouping_add_key(Binder *binder, Grouping *grouping, const Expr *key);

// Rewrites an expression over the input and the aggregates into one over the groups.
MUST_USE bool grouping_lift(const Clause *clause, const Expr **expr);

// Puts the aggregate above `*node`, in its place.
MUST_USE bool grouping_add_node(const Planner *planner, const Grouping *grouping, PlanNode **node);

// ---- expr.c

MUST_USE bool bind_expr(const Clause *clause, const AstExpr *ast, const Expr **out);
MUST_USE bool bind_exprs(const Clause *clause, const AstExprList *asts, ExprList *out);

// As bind_expr, but a literal that nothing has given a type becomes text.
MUST_USE bool bind_value(const Clause *clause, const AstExpr *ast, const Expr **out);

// Requires a boolean, as the argument of `construct`.
MUST_USE bool bind_condition(const Clause *clause, const AstExpr *ast, const char *construct,
                             const Expr **out);

// The position of the expression's first character.
int32_t ast_start(const AstExpr *ast);

// The first column that the expression reads whose id is at least `from`, or NULL.
const Expr *expr_find_column(const Expr *expr, ColumnId from);

// ---- call.c

MUST_USE bool bind_call(const Clause *clause, const AstExpr *ast, const Expr **out);

// Fails unless the call's schema is one that holds the built-in functions.
MUST_USE bool check_call_schema(const Binder *binder, const AstExpr *ast);

// Fails if the call has something that only an aggregate may have.
MUST_USE bool check_plain_call(const Binder *binder, const AstExpr *ast);

// Fails with 42883, or with 42725 if `ambiguous`, naming the arguments' types.
MUST_USE bool fail_no_function(const Binder *binder, const AstExpr *ast, ExprList args,
                               bool ambiguous);

// ---- cast.c

MUST_USE bool bind_cast(const Clause *clause, const AstExpr *ast, const Expr **out);
