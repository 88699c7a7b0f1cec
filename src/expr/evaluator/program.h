// The evaluator's insides. A program is a list of expressions as a graph in which equal parts are
// one node, together with what one task remembers about each node.
// Ownership: `arena`. Threads: one task at a time.
#pragma once

#include "expr/function.h"

enum { INPUT_NONE = -1, INPUT_MANY = -2 };

typedef struct Node Node;

// One condition of an AND or OR, and how it did on the batches that were sampled.
typedef struct Term {
    Node *node;
    float row_ns;
    float undecided; // The share of rows that it leaves for the terms after it.
} Term;

typedef struct Junction {
    Term *terms;
    uint32_t count;
    uint32_t free_count; // The first this many cannot fail, so they may run in any order.
    uint64_t run_count;
} Junction;

struct Node {
    const Expr *expr;
    Node **args;
    uint32_t arg_count;
    int32_t input; // The position of the one column that it reads, INPUT_NONE or INPUT_MANY.
    bool can_fail, is_volatile; // These cover the arguments.
    bool is_shared;
    // Whether its rows follow from one column or none, and it is the largest such part.
    bool follows_input;

    // A node with a kernel works as a function does, whatever its expression's kind.
    bool (*kernel)(const Call *call);
    bool handles_nulls;
    void *prepared;

    Junction junction;
    Vector *results; // Of a CASE whose results are all constants, once it has run.
    struct Memo *memo;
    struct Recall *recall;
    Vector value, flat; // Its latest results, and the scopes that they are for.
    uint64_t value_scope, flat_scope;

    uint64_t hash;
    Node *next_in_bucket;
    Term *open_bound; // While compiling a junction: a term that bounds this node on one side.
};

typedef struct Program {
    Arena *arena;
    Node **roots;
    uint32_t root_count;
    uint64_t last_scope;
} Program;

// The rows for which nodes are run: a whole batch, or some of the rows of a parent scope.
typedef struct Scope {
    Program *program;
    uint64_t id;
    uint32_t rows;         // At least one.
    const Vector *columns; // Without a parent: the batch's columns...
    const Vector *entries; // ...or the distinct values of the one column that is read.
    const struct Scope *parent;
    const uint32_t *selection; // Absent if it has all of its parent's rows.
    Arena *scratch;
    Error *err;
} Scope;

// Rows of a scope: those among `selection` (all, if absent) at which `mask` is set (likewise).
typedef struct RowSet {
    const uint32_t *selection;
    const uint8_t *mask;
    uint32_t length; // Of the selection and of the mask.
} RowSet;

// program.c
MUST_USE bool program_compile(const Expr *const *exprs, uint32_t count, ColumnList inputs,
                              Arena *arena, Program *out, Error *err);
// Works out what a node inherits from its arguments.
void node_summarize(Node *node);

// builtin.c
// Gives a node its kernel, if its kind has one.
MUST_USE bool node_pick_kernel(Node *node, Arena *arena, Error *err);
// If `term` holds an integer to a range, gives the range's ends.
bool node_as_range(const Node *term, Int128 *low, Int128 *high);
// Makes `node` test that its one argument is within a range.
MUST_USE bool node_make_range(Node *node, Int128 low, Int128 high, Arena *arena, Error *err);

// evaluator.c
Scope scope_narrow(const Scope *scope, const uint32_t *selection, uint32_t count);
// Without looking for the result elsewhere.
MUST_USE bool node_compute(Node *node, const Scope *scope, Vector *out);
// In any encoding.
MUST_USE bool node_evaluate(Node *node, const Scope *scope, Vector *out);
// Flat or constant.
MUST_USE bool node_evaluate_plain(Node *node, const Scope *scope, Vector *out);
// A mask of the rows at which a boolean node is true.
MUST_USE bool node_truth(Node *node, const Scope *scope, const uint8_t **out);
// `out` is an arena_buffer with room for the set's length.
MUST_USE bool row_set_select(const RowSet *rows, const Scope *scope, uint32_t *out,
                             uint32_t *count);
MUST_USE bool row_set_mask(const RowSet *rows, const Scope *scope, const uint8_t **out);

// encoded.c
// Runs a node that follows its input once for each of the input's values rather than for each row.
// Leaves `*done` false where that does not pay, or where a value fails, since no row may use it.
MUST_USE bool node_evaluate_encoded(Node *node, const Vector *input, const Scope *scope,
                                    Vector *out, bool *done);
// Whether `vector` is the dictionary that `node` remembers, which holds zeros under its NULLs.
bool node_memo_owns(const Node *node, const Vector *vector);
// Copies the flat `part` into `entries` from `first` on, with its text in `arena`.
MUST_USE bool entries_store(Vector *entries, uint32_t first, const Vector *part, Arena *arena,
                            Error *err);

// recall.c
// Gives a `recall` to the largest parts of `node` that make text from integers and codes alone.
MUST_USE bool recall_plan(Node *node, Arena *arena, Error *err);
MUST_USE bool recall_evaluate(Node *node, const Scope *scope, Vector *out);

// junction_plan.c
MUST_USE bool junction_plan(Node *node, Arena *arena, Error *err);

// junction.c
MUST_USE bool junction_evaluate(Node *node, const Scope *scope, Vector *out);
MUST_USE bool junction_true_rows(Node *node, const Scope *scope, RowSet *out);

// choice.c
MUST_USE bool case_evaluate(Node *node, const Scope *scope, Vector *out);
MUST_USE bool coalesce_evaluate(Node *node, const Scope *scope, Vector *out);

static inline bool node_is_junction(const Node *node) {
    return !node->kernel && (node->expr->kind == EXPR_AND || node->expr->kind == EXPR_OR);
}

// Room for an item per row of the scope.
MUST_USE static inline void *scope_buffer(const Scope *scope, size_t item_bytes) {
    return arena_buffer(scope->scratch, scope->rows, item_bytes, scope->err);
}
