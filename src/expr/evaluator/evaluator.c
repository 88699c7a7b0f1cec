// Runs a program's nodes over scopes. A node runs at most once in a scope, and not at all if an
// enclosing scope has its result.
#include "expr/evaluator/evaluator.h"

#include "expr/evaluator/program.h"
#include "kernel/gather.h"
#include "kernel/mask.h"

struct Evaluator {
    Program program;
};

struct Filter {
    Program program; // Its one root joins the conditions.
};

Scope scope_narrow(const Scope *scope, const uint32_t *selection, uint32_t count) {
    return (Scope){.program = scope->program,
                   .id = ++scope->program->last_scope,
                   .rows = count,
                   .parent = scope,
                   .selection = selection,
                   .scratch = scope->scratch,
                   .err = scope->err};
}

// `vector` has the rows of `owner`, which is `scope` or encloses it.
static bool inherit(const Vector *vector, const Scope *owner, const Scope *scope, Vector *out) {
    if (scope == owner) {
        *out = *vector;
        return true;
    }
    TRY(inherit(vector, owner, scope->parent, out));
    if (!scope->selection) return true;
    return vector_select(out, scope->selection, scope->rows, scope->scratch, out, scope->err);
}

static bool read_input(int32_t input, const Scope *scope, Vector *out) {
    const Scope *root = scope;
    while (root->parent)
        root = root->parent;
    return inherit(root->entries ? root->entries : &root->columns[input], root, scope, out);
}

static const Scope *scope_with_value(const Node *node, const Scope *scope) {
    while (scope && scope->id != node->value_scope)
        scope = scope->parent;
    return scope;
}

// Makes the result NULL wherever an argument is.
static bool merge_validity(const Call *call) {
    Vector *result = call->result;
    size_t words = bitmap_words(call->rows);
    for (uint32_t i = 0; i < call->arg_count; i++) {
        const Vector *arg = &call->args[i];
        if (!arg->validity || arg->encoding == ENCODING_CONSTANT) continue;
        TRY(vector_add_validity(result, call->scratch, call->err));
        for (size_t word = 0; word < words; word++)
            result->validity[word] &= arg->validity[word];
    }
    return true;
}

static bool constant_null(Type type, Arena *scratch, Vector *out, Error *err) {
    Value *null = arena_alloc(scratch, sizeof *null, err);
    TRY(null);
    *null = value_null(type);
    *out = vector_constant(null);
    return true;
}

static NO_INLINE bool run_kernel(const Node *node, const Vector *args, const Scope *scope,
                                 Vector *out) {
    bool is_constant = !(node->is_volatile && expr_node_is_volatile(node->expr));
    for (uint32_t i = 0; i < node->arg_count; i++) {
        if (args[i].encoding != ENCODING_CONSTANT)
            is_constant = false;
        else if (!node->handles_nulls && !validity_get(args[i].validity, 0))
            return constant_null(node->expr->type, scope->scratch, out, scope->err);
    }
    Call call = {.expr = node->expr,
                 .args = args,
                 .arg_count = node->arg_count,
                 .rows = is_constant ? 1 : scope->rows,
                 .result = out,
                 .prepared = node->prepared,
                 .scratch = scope->scratch,
                 .err = scope->err};
    if (node->expr->kind != EXPR_CAST) { // A cast makes its own vector, or borrows its argument's.
        TRY(vector_alloc(node->expr->type, call.rows, call.scratch, out, call.err));
        if (!node->handles_nulls) TRY(merge_validity(&call));
    }
    TRY(node->kernel(&call) && call_check_cancelled(&call));
    if (is_constant) out->encoding = ENCODING_CONSTANT;
    return true;
}

bool node_compute(Node *node, const Scope *scope, Vector *out) {
    if (node->kernel) {
        Vector *args = arena_array(scope->scratch, node->arg_count, sizeof *args, scope->err);
        TRY(args);
        for (uint32_t i = 0; i < node->arg_count; i++)
            TRY(node_evaluate_plain(node->args[i], scope, &args[i]));
        return run_kernel(node, args, scope, out);
    }
    switch (node->expr->kind) {
    case EXPR_CASE: return case_evaluate(node, scope, out);
    case EXPR_COALESCE: return coalesce_evaluate(node, scope, out);
    default: return junction_evaluate(node, scope, out);
    }
}

// Gets the node's values in any way that is cheaper than computing each row.
static NO_INLINE bool take_shortcut(Node *node, const Scope *scope, Vector *out, bool *done) {
    const Scope *owner = scope_with_value(node, scope);
    *done = true;
    if (owner) return inherit(&node->value, owner, scope, out);
    *done = false;
    if (!node->follows_input) return true;

    Vector input = {.encoding = ENCODING_CONSTANT, .value_count = 1};
    if (node->input != INPUT_NONE) TRY(read_input(node->input, scope, &input));
    TRY(node_evaluate_encoded(node, &input, scope, out, done));
    if (*done) {
        node->value = *out;
        node->value_scope = scope->id;
    }
    return true;
}

static bool compute_and_keep(Node *node, const Scope *scope, Vector *out) {
    TRY(node->recall ? recall_evaluate(node, scope, out) : node_compute(node, scope, out));
    node->value = *out;
    node->value_scope = scope->id;
    return true;
}

bool node_evaluate(Node *node, const Scope *scope, Vector *out) {
    if (node->expr->kind == EXPR_COLUMN) return read_input(node->input, scope, out);
    if (node->expr->kind == EXPR_CONSTANT) {
        *out = vector_constant(&node->expr->value);
        return true;
    }
    bool done;
    TRY(take_shortcut(node, scope, out, &done));
    return done || compute_and_keep(node, scope, out);
}

bool node_evaluate_plain(Node *node, const Scope *scope, Vector *out) {
    if (node->flat_scope != scope->id) {
        TRY(node_evaluate(node, scope, out));
        if (out->encoding == ENCODING_FLAT || out->encoding == ENCODING_CONSTANT) return true;
        TRY(vector_flatten(out, scope->rows, scope->scratch, &node->flat, scope->err));
        node->flat_scope = scope->id;
    }
    *out = node->flat;
    return true;
}

static bool vector_truth(Vector vector, const Scope *scope, const uint8_t **out) {
    // A small dictionary settles its NULLs once for each entry, which spares gathering their bits.
    if (vector.value_count > scope->rows || vector.encoding == ENCODING_FLAT) {
        TRY(vector_flatten(&vector, scope->rows, scope->scratch, &vector, scope->err));
        vector.value_count = scope->rows;
    }
    if (vector.validity) {
        uint8_t *truth = scope_buffer(scope, 1);
        TRY(truth);
        mask_kernels()->from_bits(vector.validity, false, vector.value_count, truth);
        mask_kernels()->both(vector.values, false, truth, vector.value_count, truth);
        vector.values = truth;
        vector.validity = NULL;
    }
    TRY(vector_flatten(&vector, scope->rows, scope->scratch, &vector, scope->err));
    *out = vector.values;
    return true;
}

// Where only truth matters, a junction need not tell false from NULL.
static bool find_true_rows(Node *node, const Scope *scope, RowSet *out) {
    Vector value;
    bool done = true;
    if (node_is_junction(node) && !node->is_shared)
        TRY(take_shortcut(node, scope, &value, &done));
    else
        TRY(node_evaluate(node, scope, &value));
    if (!done) return junction_true_rows(node, scope, out);
    if (node_memo_owns(node, &value)) value.validity = NULL; // It holds false under NULLs.
    *out = (RowSet){.length = scope->rows};
    return vector_truth(value, scope, &out->mask);
}

bool node_truth(Node *node, const Scope *scope, const uint8_t **out) {
    RowSet rows;
    return find_true_rows(node, scope, &rows) && row_set_mask(&rows, scope, out);
}

bool row_set_select(const RowSet *rows, const Scope *scope, uint32_t *out, uint32_t *count) {
    *count = rows->length;
    if (!rows->mask) {
        for (uint32_t i = 0; i < rows->length; i++)
            out[i] = rows->selection ? rows->selection[i] : i;
        return true;
    }
    uint32_t *picked = rows->selection ? scope_buffer(scope, sizeof *picked) : out;
    TRY(picked);
    *count = (uint32_t)mask_kernels()->select(rows->mask, false, rows->length, picked);
    if (rows->selection)
        gather_kernels()->gather(rows->selection, sizeof *out, picked, *count, out);
    return true;
}

bool row_set_mask(const RowSet *rows, const Scope *scope, const uint8_t **out) {
    *out = rows->mask;
    if (rows->mask && !rows->selection) return true;
    uint8_t *mask = scope_buffer(scope, 1);
    TRY(mask);
    memset(mask, rows->length == scope->rows, scope->rows);
    for (uint32_t i = 0; rows->selection && i < rows->length; i++)
        mask[rows->selection[i]] = rows->mask ? rows->mask[i] : 1;
    *out = mask;
    return true;
}

static Scope batch_scope(Program *program, const Batch *batch, Arena *scratch, Error *err) {
    assert(batch->row_count <= BATCH_MAX_ROWS);
    return (Scope){.program = program,
                   .id = ++program->last_scope,
                   .rows = batch->row_count,
                   .columns = batch->columns,
                   .scratch = scratch,
                   .err = err};
}

bool evaluator_new(const Expr *const *exprs, uint32_t count, ColumnList inputs, Arena *arena,
                   Evaluator **out, Error *err) {
    TRY(*out = arena_alloc(arena, sizeof **out, err));
    return program_compile(exprs, count, inputs, arena, &(*out)->program, err);
}

bool evaluator_run(Evaluator *evaluator, const Batch *batch, Arena *scratch, Vector *out,
                   Error *err) {
    Program *program = &evaluator->program;
    Scope scope = batch_scope(program, batch, scratch, err);
    for (uint32_t i = 0; i < program->root_count; i++) {
        Node *root = program->roots[i];
        if (batch->row_count == 0)
            TRY(vector_alloc(root->expr->type, 0, scratch, &out[i], err));
        else
            TRY(node_evaluate(root, &scope, &out[i]));
    }
    return true;
}

bool filter_new(const Expr *const *conditions, uint32_t count, ColumnList inputs, Arena *arena,
                Filter **out, Error *err) {
    ExprBuilder builder = {.arena = arena, .err = err};
    const Expr *all = build_junction(&builder, EXPR_AND, conditions, count);
    TRY(all);
    TRY(*out = arena_alloc(arena, sizeof **out, err));
    return program_compile(&all, 1, inputs, arena, &(*out)->program, err);
}

bool filter_select(Filter *filter, const Batch *batch, Arena *scratch, uint32_t *selection,
                   uint32_t *count, Error *err) {
    *count = 0;
    if (batch->row_count == 0) return true;
    Scope scope = batch_scope(&filter->program, batch, scratch, err);
    RowSet rows;
    TRY(find_true_rows(filter->program.roots[0], &scope, &rows));
    return row_set_select(&rows, &scope, selection, count);
}
