// What the binder's files share.
#pragma once

#include "expr/parameters.h"
#include "plan/bind/bind.h"
#include "plan/bind/scope.h"
#include "plan/bind/select/deferred.h"
#include "plan/bind/with/cte.h"
#include "plan/expr_set.h"
#include "plan/stack.h"

typedef struct Binder {
    const Planner *planner;
    const CatalogSession *catalog;
    const PlanOptions *options;
    Error *err;
    uint64_t expr_nodes;     // Bound so far. An operand that is used several times counts for each.
    uint64_t repeated_nodes; // The part of that which the query's text does not spell out.
    CteSet ctes;
    uint32_t forward_height; // Of the WITH queries that are being bound ahead of their turn.
    const struct Enclosing *enclosing; // The clauses around the query in hand, innermost first.
    uint32_t
        stacked_height; // The most nodes that the clauses of nested queries have stacked so far.
    uint32_t subquery_count;
    const char *last_subquery_name; // Of the column of the scalar subquery that was bound last.
    ARRAY(const Deferred *) set_functions; // One for each that is called outside FROM.
} Binder;

// A call of GROUPING.
typedef struct GroupingCall {
    ExprList args;
    ColumnId output;
} GroupingCall;

// The keys and aggregates of one SELECT, gathered as its clauses are bound.
typedef struct Grouping {
    AggregatePlan plan;
    ExprSet keys;
    HashIndex aggregates;
    ARRAY(bool) is_distinct;  // For each aggregate.
    ColumnId first_output;    // Columns before this one belong to the input.
    ARRAY(const bool *) sets; // Which keys each grouping set has. There are none, or several.
    ARRAY(GroupingCall) calls;
} Grouping;

// Where an expression stands.
typedef struct Clause {
    Binder *binder;
    const Scope *scope;
    Grouping *grouping;          // NULL where aggregates are not allowed.
    struct Windows *windows;     // NULL where window calls are not allowed.
    bool allows_sets;            // Calls of set-returning functions.
    bool aliases_hide_ungrouped; // An alias wins over a column that no group key reads.
    bool is_within_try;
    const char *name; // For those errors: "WHERE". NULL within an aggregate's arguments.
} Clause;

typedef struct OrderKey {
    const Expr *expr;
    bool descending, nulls_first;
    int32_t position;
} OrderKey;

typedef ARRAY(OrderKey) OrderKeys;

// All but the expression.
static inline OrderKey order_key_of(const AstSortKey *ast) {
    bool nulls_first =
        ast->nulls == AST_NULLS_DEFAULT ? ast->descending : ast->nulls == AST_NULLS_FIRST;
    return (OrderKey){.descending = ast->descending, .nulls_first = nulls_first};
}

static inline bool order_keys_agree(OrderKey a, OrderKey b) {
    return a.descending == b.descending && a.nulls_first == b.nulls_first;
}

// A query's plan, and the columns of its result.
typedef struct BoundQuery {
    PlanNode *node;
    NamedColumns columns;
} BoundQuery;

static inline ExprBuilder builder_at(const Binder *binder, int32_t position) {
    return planner_builder(binder->planner, position);
}

// Whether the statement is being described, and has shown a parameter.
static inline bool has_placeholders(const Binder *binder) {
    const ExprSession *session = binder->planner->session;
    return session && session->parameters && session->parameters->has_placeholder;
}

// Fails with 42883 unless the key's type has an equality or, if it `needs_order`, an order.
static inline bool check_key(const Binder *binder, const Expr *key, bool needs_order) {
    ExprBuilder builder = builder_at(binder, key->position);
    return build_check_comparable(&builder, key->type, needs_order);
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

// The same, where the caller gives the select list's literals their types.
MUST_USE bool bind_query_with_literals(Binder *binder, const AstQuery *query, const Scope *outer,
                                       BoundQuery *out);

// ---- select/limit.c

typedef struct BoundLimit {
    const Expr *counts[2]; // OFFSET and LIMIT, each a bigint, or NULL if absent.
} BoundLimit;

// The counts must not read the columns of `input`.
MUST_USE bool bind_limit(Binder *binder, const Scope *scope, const AstQuery *query,
                         const PlanNode *input, BoundLimit *out);
MUST_USE bool add_limit(const Planner *planner, const BoundLimit *limit, PlanNode **node);

// FETCH ... WITH TIES keeps the rows whose `rank` passes `*condition`. That leaves only the offset
// in `*limit`. The counts may get computed above `*node`.
MUST_USE bool limit_by_rank(const Planner *planner, BoundLimit *limit, const Expr *rank,
                            PlanNode **node, const Expr **condition);

// Fails with 42P10 if `expr`, the argument of the clause, reads a column of `input`.
MUST_USE bool check_no_variables(const Clause *clause, const Expr *expr, const PlanNode *input);

// ---- from/from.c

// An item of FROM before its aliases are applied.
typedef struct Source {
    PlanNode *node;
    const char *name;
    bool name_may_repeat;
    AstNameList path; // Of a relation: its datastore, if any, its schema and its name.
    ARRAY(NamedColumn) columns;
    const char *synonym; // Another name for the first column, unless an alias renames it.
} Source;

// Gives the source's node one more output.
MUST_USE bool source_add_output(const Planner *planner, Source *source, const char *name,
                                Type type);
// Makes the source a scan of every column.
MUST_USE bool source_scan_table(const Planner *planner, const Table *table, Source *source);

// These add their relations to `scope`, as do those of from/join.c.
MUST_USE bool add_source(const Binder *binder, const AstTable *ast, Source *source, Scope *scope);
MUST_USE bool bind_from_item(Binder *binder, const AstTable *ast, Scope *scope, PlanNode **out);
MUST_USE bool bind_values(Binder *binder, const AstExprList *rows, Scope *scope, PlanNode **out);

// ---- from/join.c

MUST_USE bool bind_from(Binder *binder, const AstTableList *from, Scope *scope, PlanNode **out);
MUST_USE bool bind_join(Binder *binder, const AstTable *ast, Scope *scope, PlanNode **out);

// ---- with/with.c

typedef struct WithMatch {
    NameMatch quality;
    struct With *with; // NULL with MATCH_NONE.
    uint32_t index;
} WithMatch;

// Binds the query's WITH clause, and makes its names known in `scope`.
MUST_USE bool bind_with(Binder *binder, const AstQuery *query, Scope *scope);

// Fails if the WITH query lists more columns than `width`.
MUST_USE bool check_cte_columns(const Binder *binder, const AstCte *ast, uint32_t width);

WithMatch with_match(const Scope *scope, const AstName *name);
MUST_USE bool bind_with_use(Binder *binder, WithMatch match, int32_t position, Source *out);

// Gives `query` those of the clause's queries that are bound so far.
MUST_USE bool with_list_bound(const Planner *planner, const struct With *with, AstQuery *query);

// ---- select/list.c

MUST_USE bool bind_select_list(const Clause *clause, const AstSelectList *items, NamedColumns *out);

// Makes text of the parameters that stand alone in the list and have no type yet.
MUST_USE bool settle_literals(const Binder *binder, const NamedColumns *list);

// Binds an item of the clause, which may be a position or a name in the select list. In GROUP BY a
// name is rather the input's, and elsewhere the list's.
MUST_USE bool bind_group_item(const Clause *clause, const AstExpr *item, NamedColumns *list,
                              bool in_sets, const Expr **out);
MUST_USE bool bind_order_item(const Clause *clause, const AstExpr *item, NamedColumns *list,
                              const Expr **out);

// ---- select/star.c

// Adds the columns that an AST_STAR or AST_ALL_FIELDS stands for.
MUST_USE bool expand_star(const Clause *clause, const AstExpr *star, NamedColumns *out);

// How a struct becomes columns: not at all, one for each field, or likewise for inner structs too.
typedef enum Spread { SPREAD_NONE, SPREAD_FIELDS, SPREAD_LEAVES } Spread;

MUST_USE bool spread_fields(const Clause *clause, const Expr *value, Spread spread,
                            int32_t position, NamedColumns *out);

// Fails if the select list is full.
MUST_USE bool select_list_add(const Binder *binder, NamedColumn column, int32_t position,
                              NamedColumns *list);

// ---- select/columns.c

// Binds a call of COLUMNS, as the column that is due in the loop of the clause's scope.
MUST_USE bool bind_columns(const Clause *clause, const AstExpr *ast, const Expr **out);

// ---- expression/reference.c

// Resolves an AST_COLUMN: a column, perhaps with fields after it, a whole row or an alias. An
// AST_STAR with a qualifier is a whole row too.
MUST_USE bool bind_column_reference(const Clause *clause, const AstExpr *ast, const Expr **out);

// The same, with the name that a select list would give it.
MUST_USE bool resolve_reference(const Clause *clause, const AstExpr *ast, NamedColumn *out);

MUST_USE bool read_column(const Binder *binder, const NamedColumn *column, int32_t position,
                          NamedColumn *out);

// Uses a column of the select list once more, at `position` in the clause.
MUST_USE bool reuse_list_column(const Clause *clause, NamedColumn *column, int32_t position,
                                const Expr **out);

// Notes that an expression of `count` nodes is used once more. Fails with 54001 after too many.
MUST_USE bool count_repeated_nodes(Binder *binder, uint64_t count, int32_t position);

// ---- select/set_call.c

MUST_USE bool bind_set_call(const Clause *clause, const AstExpr *ast, const Expr **out);

// As a whole item of a select list, DuckDB's unnest also takes a struct, and `recursive := true`.
bool is_unnest_item(const AstExpr *ast);
MUST_USE bool bind_unnest_item(const Clause *clause, const AstExpr *ast, const Expr **out,
                               Spread *spread);

// Fails with 0A000.
MUST_USE bool fail_misplaced_set(const Clause *clause, int32_t position);

// Fails if `ast`, which is bound as `expr`, has a set-returning call under a condition.
MUST_USE bool check_set_calls(const Binder *binder, const AstExpr *ast, const Expr *expr);

// ---- group/group_by.c

MUST_USE bool bind_group_by(const Clause *clause, const AstSelect *ast, NamedColumns *list,
                            Grouping *grouping);

// Binds an AST_GROUPING, or a call of grouping_id.
MUST_USE bool bind_grouping_call(const Clause *clause, const AstExpr *ast, const Expr **out);

// ---- group/grouping_sets.c

// As grouping_add_node, with the grouping sets and the calls of GROUPING.
MUST_USE bool add_grouping_sets(const Planner *planner, const Grouping *grouping, PlanNode **node);

// ---- group/grouping.c

// Gives the key's number, and adds it unless it is there.
MUST_USE bool grouping_add_key(const Planner *planner, Grouping *grouping, const Expr *key,
                               uint32_t *number);

// Rewrites an expression over the input and the aggregates into one over the groups.
MUST_USE bool grouping_lift(const Clause *clause, const Expr **expr);

bool grouping_has_distinct(const Grouping *grouping);
// Puts the aggregate above `*node`, in its place.
MUST_USE bool grouping_add_node(const Planner *planner, const Grouping *grouping, PlanNode **node);

// ---- group/distinct.c

// As grouping_add_node, where some aggregates are DISTINCT.
MUST_USE bool add_distinct_grouping(const Planner *planner, const Grouping *grouping,
                                    PlanNode **node);

// ---- expression/expr.c

MUST_USE bool bind_expr(const Clause *clause, const AstExpr *ast, const Expr **out);
MUST_USE bool bind_exprs(const Clause *clause, const AstExprList *asts, ExprList *out);

// As bind_expr, but a literal that nothing has given a type becomes text.
MUST_USE bool bind_value(const Clause *clause, const AstExpr *ast, const Expr **out);

// Requires a boolean, as the argument of `construct`.
MUST_USE bool bind_condition(const Clause *clause, const AstExpr *ast, const char *construct,
                             const Expr **out);

// Gives a literal that has no type yet that of text.
MUST_USE bool default_to_text(const Binder *binder, const Expr **expr);

bool find_comparison(const char *symbol, CompareOp *out);
MUST_USE bool build_operator(const ExprBuilder *builder, const char *symbol,
                             const Expr *const *args, uint32_t count, const Expr **out);

// The position of the expression's first character.
int32_t ast_start(const AstExpr *ast);

// The first column that the expression reads whose id is at least `from`, or NULL.
const Expr *expr_find_column(const Expr *expr, ColumnId from);

// ---- expression/row.c

// Whether it is a comparison, IN list, BETWEEN or test for NULL whose first operand is a row.
bool is_row_predicate(const AstExpr *ast);
MUST_USE bool bind_row_predicate(const Clause *clause, const AstExpr *ast, const Expr **out);

// The fields of a row, or any other expression as the only one.
MUST_USE bool bind_fields(const Clause *clause, const AstExpr *ast, ExprList *out);

MUST_USE bool build_row_compare(const ExprBuilder *builder, CompareOp op, ExprList left,
                                ExprList right, const Expr **out);

// ---- expression/subquery.c

// Binds a query that sees the clause's scope.
MUST_USE bool bind_nested_query(const Clause *clause, const AstQuery *query, BoundQuery *out);

// An aggregate belongs to the innermost query whose columns it reads.
const Clause *aggregate_owner(const Clause *clause, const PlanAggregate *aggregate);

MUST_USE bool bind_scalar_subquery(const Clause *clause, const AstExpr *ast, const Expr **out);
MUST_USE bool bind_exists(const Clause *clause, const AstExpr *ast, const Expr **out);
MUST_USE bool bind_quantified(const Clause *clause, const AstExpr *ast, const Expr **out);

// The fields of the subquery on the right of a comparison whose left is a row of that width.
MUST_USE bool bind_row_subquery(const Clause *clause, const AstExpr *comparison, uint32_t width,
                                ExprList *out);

// ---- expression/call.c

MUST_USE bool bind_call(const Clause *clause, const AstExpr *ast, const Expr **out);

// Fails unless the call's schema is one that holds the built-in functions.
MUST_USE bool check_call_schema(const Binder *binder, const AstExpr *ast);

// Fails if the call has something that only an aggregate may have.
MUST_USE bool check_plain_call(const Binder *binder, const AstExpr *ast);

// Fails with 42883, or with 42725 if `ambiguous`, naming the arguments' types.
MUST_USE bool fail_no_function(const Binder *binder, const AstExpr *ast, ExprList args,
                               bool ambiguous);

// ---- expression/cast.c

MUST_USE bool bind_cast(const Clause *clause, const AstExpr *ast, const Expr **out);
