// Runs CASE and COALESCE. Each branch runs only on the rows that reach it, and its values are
// scattered into the result.
#include "expr/evaluator/program.h"
#include "kernel/gather.h"
#include "kernel/mask.h"
#include "kernel/narrow.h"

typedef struct Choice {
    const Scope *base;
    Scope open; // The rows that no branch has taken yet.
    bool is_split;
    Type type;
    Vector *result;
} Choice;

// The open rows at which mask ^ invert is set, as positions among the open rows and in the result.
typedef struct Split {
    uint32_t *local, *rows;
    uint32_t count;
} Split;

static bool split_rows(const Choice *choice, const uint8_t *mask, bool invert, Split *out) {
    const Scope *open = &choice->open;
    TRY(out->rows = out->local = scope_buffer(open, sizeof(uint32_t)));
    out->count = (uint32_t)mask_kernels()->select(mask, invert, open->rows, out->local);
    if (!choice->is_split) return true;
    TRY(out->rows = arena_buffer(open->scratch, out->count, sizeof(uint32_t), open->err));
    gather_kernels()->gather(open->selection, sizeof(uint32_t), out->local, out->count, out->rows);
    return true;
}

// Leaves open only the rows at which `taken` is not set.
static bool close_rows(Choice *choice, const uint8_t *taken) {
    const Scope *base = choice->base;
    Split rest;
    TRY(split_rows(choice, taken, true, &rest));
    if (!choice->is_split)
        TRY(vector_alloc(choice->type, base->rows, base->scratch, choice->result, base->err));
    choice->open = scope_narrow(base, rest.rows, rest.count);
    choice->is_split = true;
    return true;
}

static bool store(const Choice *choice, Vector values, const uint32_t *rows, uint32_t count) {
    const Scope *base = choice->base;
    Vector *result = choice->result;
    TRY(vector_flatten(&values, count, base->scratch, &values, base->err));
    gather_kernels()->scatter(values.values, type_width(choice->type), rows, count, result->values);
    if (!values.validity) return true;
    TRY(vector_add_validity(result, base->scratch, base->err));
    for (uint32_t i = 0; i < count; i++)
        bitmap_put(result->validity, rows[i], bitmap_get(values.validity, i));
    return true;
}

// Gives every open row its value. If one branch takes all the rows, its encoding is kept.
static bool finish(const Choice *choice, Vector values) {
    if (choice->is_split) return store(choice, values, choice->open.selection, choice->open.rows);
    *choice->result = values;
    return true;
}

static bool finish_with(const Choice *choice, Node *branch) {
    Vector values;
    return node_evaluate(branch, &choice->open, &values) && finish(choice, values);
}

static bool has_constant_results(const Node *node) {
    return node->arg_count == 3 && node->args[1]->expr->kind == EXPR_CONSTANT &&
           node->args[2]->expr->kind == EXPR_CONSTANT;
}

// The two results become a dictionary, and the condition's truth its codes.
static bool choose_constant(Node *node, const Scope *scope, Vector *out) {
    const uint8_t *truth;
    TRY(node_truth(node->args[0], scope, &truth));
    uint32_t *codes = scope_buffer(scope, sizeof *codes);
    TRY(codes && vector_alloc(node->expr->type, 2, scope->scratch, out, scope->err));
    NarrowArray bytes = {.data = truth, .width = 1};
    narrow_kernels()->unpack(&bytes, scope->rows, sizeof *codes, codes);
    size_t width = type_width(out->type);
    for (uint32_t code = 0; code < 2; code++) {
        const Value *result = &node->args[2 - code]->expr->value;
        memcpy((uint8_t *)out->values + code * width, &result->as, width);
        if (!result->is_null) continue;
        TRY(vector_add_validity(out, scope->scratch, scope->err));
        bitmap_clear(out->validity, code);
    }
    out->encoding = ENCODING_DICTIONARY;
    out->index = codes;
    return true;
}

bool case_evaluate(Node *node, const Scope *scope, Vector *out) {
    if (has_constant_results(node)) return choose_constant(node, scope, out);
    Choice choice = {.base = scope, .open = *scope, .type = node->expr->type, .result = out};
    for (uint32_t i = 0; i + 1 < node->arg_count; i += 2) {
        const uint8_t *truth;
        TRY(node_truth(node->args[i], &choice.open, &truth));
        if (!memchr(truth, 1, choice.open.rows)) continue;
        if (!memchr(truth, 0, choice.open.rows)) return finish_with(&choice, node->args[i + 1]);
        Split taken;
        TRY(split_rows(&choice, truth, false, &taken));
        Scope branch = scope_narrow(scope, taken.rows, taken.count);
        Vector values;
        TRY(node_evaluate(node->args[i + 1], &branch, &values));
        TRY(close_rows(&choice, truth));
        TRY(store(&choice, values, taken.rows, taken.count));
    }
    return finish_with(&choice, node->args[node->arg_count - 1]);
}

// Stores the values at the open rows where `valid` is set.
static bool take_valid(Choice *choice, Vector values, const uint8_t *valid) {
    Split taken;
    TRY(split_rows(choice, valid, false, &taken));
    TRY(close_rows(choice, valid));
    values.validity = NULL;
    TRY(vector_select(&values, taken.local, taken.count, choice->base->scratch, &values,
                      choice->base->err));
    return store(choice, values, taken.rows, taken.count);
}

bool coalesce_evaluate(Node *node, const Scope *scope, Vector *out) {
    Choice choice = {.base = scope, .open = *scope, .type = node->expr->type, .result = out};
    for (uint32_t i = 0; i + 1 < node->arg_count; i++) {
        uint32_t rows = choice.open.rows;
        Vector values;
        TRY(node_evaluate_plain(node->args[i], &choice.open, &values));
        size_t length = values.encoding == ENCODING_CONSTANT ? 1 : rows;
        size_t valid_count = values.validity ? bitmap_count(values.validity, length) : length;
        if (valid_count == length) return finish(&choice, values);
        if (valid_count == 0) continue;
        uint8_t *valid = scope_buffer(&choice.open, 1);
        TRY(valid);
        mask_kernels()->from_bits(values.validity, false, rows, valid);
        TRY(take_valid(&choice, values, valid));
    }
    return finish_with(&choice, node->args[node->arg_count - 1]);
}
