// A typed expression. Expressions are plain data and do not change once they are built, so trees
// may share nodes and a rewrite makes new ones. They are built by expr/build/build.h and run by
// expr/evaluator/evaluator.h.
// Ownership: the statement's arena. Threads: any.
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "expr/session/session.h"
#include "kernel/compare_op.h"
#include "vector/bounds.h"
#include "vector/value.h"

// Names one column throughout a plan, whichever operator hands it on.
typedef uint32_t ColumnId;
typedef ARRAY(ColumnId) ColumnList;

// Where the column is in the list, or the list's length if it is not there.
static inline uint32_t column_list_find(ColumnList columns, ColumnId column) {
    uint32_t at = 0;
    while (at < columns.count && columns.items[at] != column)
        at++;
    return at;
}

static inline bool column_list_has(ColumnList columns, ColumnId column) {
    return column_list_find(columns, column) < columns.count;
}

typedef struct Expr Expr;
typedef ARRAY(const Expr *) ExprList;

typedef enum ExprKind {
    EXPR_COLUMN,
    EXPR_CONSTANT,
    EXPR_CALL,     // A function or an operator.
    EXPR_CAST,     // args[0] as `type`.
    EXPR_COMPARE,  // Two arguments of one type.
    EXPR_AND,      // Two or more arguments.
    EXPR_OR,       // Two or more arguments.
    EXPR_NOT,      // One argument.
    EXPR_IS_NULL,  // One argument.
    EXPR_IN,       // args[0] IN (args[1], ...), all of one type; the list holds only constants.
    EXPR_CASE,     // WHEN args[0] THEN args[1] ... ELSE args[arg_count - 1].
    EXPR_COALESCE, // Two or more arguments.
} ExprKind;

struct Expr {
    ExprKind kind;
    int32_t position; // In the SQL text, as in Error.
    Type type;
    uint32_t arg_count;
    uint32_t height, descendants; // Set by expr_new. A shared node counts each time it is reached.
    uint32_t placeholder;         // Of a NULL constant: the parameter that it stands for, or 0.
    const Expr *const *args;
    const Expr *written;        // If expr/simplify/narrow.h made it: what it stands for.
    const ExprSession *session; // Of a call or a cast. May be NULL.
    union {
        ColumnId column;
        Value value;
        CompareOp op;
        const struct Function *function;
    };
};

// Walks over an expression recurse and do not notice sharing. These bound their stack and time.
enum { EXPR_MAX_HEIGHT = 2500, EXPR_MAX_DESCENDANTS = 4000000 };

// A copy of `node` and its array of arguments. Fails with SQLSTATE 54001 beyond the limits.
MUST_USE const Expr *expr_new(Expr node, Arena *arena, Error *err);

static inline bool expr_is_null_constant(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT && expr->value.is_null && !expr->placeholder;
}

static inline int32_t expr_position_or(const Expr *expr, int32_t otherwise) {
    return expr->position > 0 ? expr->position : otherwise;
}

// Whether both always give the same value. Positions do not count.
bool expr_equal(const Expr *a, const Expr *b);

bool expr_lists_equal(ExprList a, ExprList b);
// Equal expressions have equal hashes.
uint64_t expr_hash(const Expr *expr);

// Whether evaluating it can raise an error for some row. If so, it must stay behind its guards.
bool expr_can_fail(const Expr *expr);

// Whether two evaluations on the same row can differ.
bool expr_is_volatile(const Expr *expr);

// The last four for one node, whatever its arguments are.
bool expr_node_equal(const Expr *a, const Expr *b);
uint64_t expr_node_hash(const Expr *expr);
bool expr_node_can_fail(const Expr *expr);
bool expr_node_is_volatile(const Expr *expr);

// Whether the test holds for some node of the expression.
bool expr_any_node(const Expr *expr, bool (*test)(const Expr *node));

// Sets the mark of each column that `expr` reads. `marks` is indexed by ColumnId.
void expr_mark_columns(const Expr *expr, bool *marks);
// Adds the columns that `expr` reads and that `columns` does not hold yet.
MUST_USE bool expr_collect_columns(const Expr *expr, Arena *arena, ColumnList *columns, Error *err);

// Sets `*out` to what should stand in place of `node`, or leaves it NULL to look inside the node.
typedef bool ExprRewriter(void *context, const Expr *node, const Expr **out, Error *err);

// Rewrites from the root down. Replacements keep the type. Unchanged parts are shared.
MUST_USE bool expr_rewrite(const Expr *expr, ExprRewriter *rewriter, void *context, Arena *arena,
                           const Expr **out, Error *err);

// What is known about the columns that expressions read, indexed by ColumnId.
typedef struct ColumnInfo {
    const char *name;
    const char *relation; // The item of FROM that it comes from, for EXPLAIN. May be NULL.
    Type type;
    Bounds bounds;
} ColumnInfo;

// Appends the expression as SQL, for EXPLAIN.
void expr_format(const Expr *expr, const ColumnInfo *columns, Buffer *out);

// Bounds that hold for every value that the expression can give without failing. With no
// `columns`, they follow from types and constants alone.
Bounds expr_bounds(const Expr *expr, const ColumnInfo *columns);

// Like expr_can_fail, but leaves out the failures that the columns' bounds rule out.
bool expr_can_fail_within(const Expr *expr, const ColumnInfo *columns);
