// Turns expressions into a program's nodes.
#include "expr/evaluator/program.h"

#include "expr/functions/text/like.h"
#include "expr/functions/time/format/functions.h"

typedef struct Compiler {
    ColumnList inputs;
    uint32_t last_input;
    Node **buckets;
    unsigned bucket_bits;
    Arena *arena;
    Error *err;
} Compiler;

// An IN list goes into the node's kernel, so its items need no nodes.
static uint32_t compiled_arg_count(const Expr *expr) {
    return expr->kind == EXPR_IN ? 1 : expr->arg_count;
}

static size_t count_nodes(const Expr *expr) {
    size_t count = 1;
    for (uint32_t i = 0; i < compiled_arg_count(expr); i++)
        count += count_nodes(expr->args[i]);
    return count;
}

// Wide lists mostly name their inputs in order, so the search starts where the last one ended.
static bool find_input(Compiler *compiler, ColumnId column, int32_t *out) {
    for (uint32_t tried = 0; tried < compiler->inputs.count; tried++) {
        if (compiler->inputs.items[compiler->last_input] == column) {
            *out = (int32_t)compiler->last_input;
            return true;
        }
        if (++compiler->last_input == compiler->inputs.count) compiler->last_input = 0;
    }
    return FAIL(compiler->err, SQLSTATE_INTERNAL_ERROR, "column %u is not among the inputs",
                column);
}

static void mark_largest_part(Node *node) {
    node->follows_input = node->arg_count > 0 && node->input != INPUT_MANY && !node->is_volatile;
}

void node_summarize(Node *node) {
    node->input = INPUT_NONE;
    node->can_fail = expr_node_can_fail(node->expr);
    node->is_volatile = expr_node_is_volatile(node->expr);
    for (uint32_t i = 0; i < node->arg_count; i++) {
        const Node *arg = node->args[i];
        node->can_fail |= arg->can_fail;
        node->is_volatile |= arg->is_volatile;
        if (arg->input == INPUT_NONE || arg->input == node->input) continue;
        node->input = node->input == INPUT_NONE ? arg->input : INPUT_MANY;
    }
    if (node->input != INPUT_MANY && !node->is_volatile) return;
    for (uint32_t i = 0; i < node->arg_count; i++)
        mark_largest_part(node->args[i]);
}

static bool is_same(const Node *node, const Expr *expr, Node *const *args) {
    if (!expr_node_equal(node->expr, expr)) return false;
    if (memcmp(node->args, args, node->arg_count * sizeof(Node *)) != 0) return false;
    return expr->kind != EXPR_IN || expr_equal(node->expr, expr);
}

static NO_INLINE bool intern(Compiler *compiler, const Expr *expr, Node **args, Node **out) {
    uint32_t arg_count = compiled_arg_count(expr);
    uint64_t hash = expr_node_hash(expr);
    for (uint32_t i = 0; i < expr->arg_count; i++)
        hash = hash_word(hash + (i < arg_count ? args[i]->hash : expr_node_hash(expr->args[i])));
    Node **bucket = &compiler->buckets[hash >> (64 - compiler->bucket_bits)];
    for (Node *node = *bucket; node; node = node->next_in_bucket) {
        if (node->hash != hash || !is_same(node, expr, args)) continue;
        node->is_shared = true;
        *out = node;
        return true;
    }

    Node *node = arena_alloc(compiler->arena, sizeof *node, compiler->err);
    TRY(node);
    *node = (Node){.expr = expr, .args = args, .arg_count = arg_count, .hash = hash};
    node_summarize(node);
    if (expr->kind == EXPR_COLUMN) TRY(find_input(compiler, expr->column, &node->input));
    TRY(node_pick_kernel(node, compiler->arena, compiler->err));
    if (node_is_junction(node)) TRY(junction_plan(node, compiler->arena, compiler->err));
    if (!node->is_volatile) {
        node->next_in_bucket = *bucket;
        *bucket = node;
    }
    *out = node;
    return true;
}

static bool compile(Compiler *compiler, const Expr *expr, Node **out) {
    TRY(like_absorb_lower(&expr, compiler->arena, compiler->err));
    TRY(format_drop_unseen_time(&expr, compiler->arena, compiler->err));
    uint32_t arg_count = compiled_arg_count(expr);
    Node **args = arena_array(compiler->arena, arg_count, sizeof(Node *), compiler->err);
    TRY(args);
    for (uint32_t i = 0; i < arg_count; i++)
        TRY(compile(compiler, expr->args[i], &args[i]));
    return intern(compiler, expr, args, out);
}

bool program_compile(const Expr *const *exprs, uint32_t count, ColumnList inputs, Arena *arena,
                     Program *out, Error *err) {
    size_t node_count = 2;
    for (uint32_t i = 0; i < count; i++)
        node_count += count_nodes(exprs[i]);
    Compiler compiler = {
        .inputs = inputs, .bucket_bits = log2_up(node_count), .arena = arena, .err = err};
    compiler.buckets = arena_array(arena, (size_t)1 << compiler.bucket_bits, sizeof(Node *), err);
    Node **roots = arena_array(arena, count, sizeof(Node *), err);
    TRY(compiler.buckets && roots);
    for (uint32_t i = 0; i < count; i++) {
        TRY(compile(&compiler, exprs[i], &roots[i]));
        mark_largest_part(roots[i]);
        TRY(recall_plan(roots[i], arena, err));
    }
    *out = (Program){.arena = arena, .roots = roots, .root_count = count};
    return true;
}
