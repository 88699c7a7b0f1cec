// Runs CASE and COALESCE. Each branch runs only on the rows that reach it, and its values are
// scattered into the result. Constant results become a dictionary instead, and two cheap ones are
// both run on every row and blended.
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

// ---- CASE. Its arguments are pairs of a condition and a result, and then the last result.

static uint32_t result_count(const Node *node) {
    return node->arg_count / 2 + 1;
}

static Node *result_of(const Node *node, uint32_t branch) {
    return node->args[MIN(2 * branch + 1, node->arg_count - 1)];
}

// The results' codes fall, so that with one condition its truth is the code.
static uint32_t code_of(const Node *node, uint32_t branch) {
    return result_count(node) - 1 - branch;
}

// Gives the branch's result in the scope, or with `code` its code there.
static bool evaluate_result(const Node *node, uint32_t branch, const Scope *scope, Value *code,
                            Vector *out) {
    if (!code) return node_evaluate(result_of(node, branch), scope, out);
    *code = value_integer(type_of(TYPE_UINT32), code_of(node, branch));
    *out = vector_constant(code);
    return true;
}

// With `code`, which must outlast the result, gives the branches' codes.
static bool choose_by_branch(Node *node, const Scope *scope, Value *code, Vector *out) {
    Choice choice = {.base = scope,
                     .open = *scope,
                     .type = code ? type_of(TYPE_UINT32) : node->expr->type,
                     .result = out};
    uint32_t branch = 0;
    Vector values;
    for (; branch + 1 < result_count(node); branch++) {
        const uint8_t *truth;
        TRY(node_truth(node->args[(size_t)2 * branch], &choice.open, &truth));
        if (!memchr(truth, 1, choice.open.rows)) continue;
        if (!memchr(truth, 0, choice.open.rows)) break;
        Split taken;
        TRY(split_rows(&choice, truth, false, &taken));
        Scope narrowed = scope_narrow(scope, taken.rows, taken.count);
        TRY(evaluate_result(node, branch, &narrowed, code, &values));
        TRY(close_rows(&choice, truth));
        TRY(store(&choice, values, taken.rows, taken.count));
    }
    return evaluate_result(node, branch, &choice.open, code, &values) && finish(&choice, values);
}

static bool has_constant_results(const Node *node) {
    for (uint32_t branch = 0; branch < result_count(node); branch++)
        if (result_of(node, branch)->expr->kind != EXPR_CONSTANT) return false;
    return true;
}

static bool make_dictionary(const Node *node, Arena *arena, Vector **out, Error *err) {
    Vector *results = arena_alloc(arena, sizeof *results, err);
    TRY(results && vector_alloc(node->expr->type, result_count(node), arena, results, err));
    size_t width = type_width(results->type);
    for (uint32_t branch = 0; branch < result_count(node); branch++) {
        const Value *result = &result_of(node, branch)->expr->value;
        uint32_t code = code_of(node, branch);
        memcpy((uint8_t *)results->values + code * width, &result->as, width);
        if (!result->is_null) continue;
        TRY(vector_add_validity(results, arena, err));
        bitmap_clear(results->validity, code);
    }
    results->encoding = ENCODING_DICTIONARY;
    results->dictionary_id = vector_new_dictionary_id();
    *out = results;
    return true;
}

static bool find_codes(Node *node, const Scope *scope, const uint32_t **out) {
    if (result_count(node) > 2) {
        Value code;
        Vector codes;
        TRY(choose_by_branch(node, scope, &code, &codes));
        TRY(vector_flatten(&codes, scope->rows, scope->scratch, &codes, scope->err));
        *out = codes.values;
        return true;
    }
    const uint8_t *truth;
    uint32_t *codes = scope_buffer(scope, sizeof *codes);
    TRY(codes && node_truth(node->args[0], scope, &truth));
    narrow_kernels()->unpack(&(NarrowArray){.data = truth, .width = 1}, scope->rows, sizeof *codes,
                             codes);
    *out = codes;
    return true;
}

static bool choose_constant(Node *node, const Scope *scope, Vector *out) {
    if (!node->results)
        TRY(make_dictionary(node, scope->program->arena, &node->results, scope->err));
    const uint32_t *codes;
    TRY(find_codes(node, scope, &codes));
    *out = *node->results;
    out->index = codes;
    return true;
}

// Whether running it on a row that does not need it is harmless, and quicker than avoiding that.
static bool is_cheap(const Node *node) {
    enum { MAX_CHEAP_ARGS = 2 };
    if (node->can_fail || node->is_volatile || node->arg_count > MAX_CHEAP_ARGS) return false;
    if (node->arg_count > 0 && type_storage(node->expr->type) == STORAGE_STRING) return false;
    for (uint32_t i = 0; i < node->arg_count; i++)
        if (node->args[i]->arg_count > 0 ||
            type_storage(node->args[i]->expr->type) == STORAGE_STRING)
            return false;
    return true;
}

static bool is_null_constant(const Node *node) {
    return node->expr->kind == EXPR_CONSTANT && node->expr->value.is_null;
}

// Of a constant NULL there is nothing to run: it has no values, and no row is valid.
typedef struct Side {
    const void *values;
    const uint64_t *validity;
} Side;

static bool evaluate_side(Node *node, const Scope *scope, Side *out) {
    *out = (Side){0};
    if (is_null_constant(node)) return true;
    Vector flat;
    TRY(node_evaluate_plain(node, scope, &flat));
    TRY(vector_flatten(&flat, scope->rows, scope->scratch, &flat, scope->err));
    *out = (Side){flat.values, flat.validity};
    return true;
}

static uint64_t valid_word(Side side, size_t word) {
    if (!side.values) return 0;
    return side.validity ? side.validity[word] : UINT64_MAX;
}

static bool choose_by_blend(Node *node, const Scope *scope, Vector *out) {
    const uint8_t *truth;
    TRY(node_truth(node->args[0], scope, &truth));
    if (!memchr(truth, 1, scope->rows)) return node_evaluate(node->args[2], scope, out);
    if (!memchr(truth, 0, scope->rows)) return node_evaluate(node->args[1], scope, out);
    Side taken, other;
    TRY(evaluate_side(node->args[1], scope, &taken) && evaluate_side(node->args[2], scope, &other));
    *out = (Vector){.type = node->expr->type,
                    .value_count = scope->rows,
                    .values = (void *)(taken.values ? taken.values : other.values)};
    if (taken.values && other.values) {
        size_t width = type_width(out->type);
        TRY(out->values = scope_buffer(scope, width));
        gather_kernels()->blend(truth, taken.values, other.values, width, scope->rows, out->values);
        if (!taken.validity && !other.validity) return true;
    }
    size_t words = bitmap_words(scope->rows);
    uint64_t *bits = out->validity = arena_buffer(scope->scratch, words, sizeof *bits, scope->err);
    TRY(bits);
    mask_kernels()->to_bits(truth, false, scope->rows, bits);
    for (size_t word = 0; word < words; word++)
        bits[word] =
            (bits[word] & valid_word(taken, word)) | (~bits[word] & valid_word(other, word));
    return true;
}

bool case_evaluate(Node *node, const Scope *scope, Vector *out) {
    if (result_count(node) > 1 && has_constant_results(node))
        return choose_constant(node, scope, out);
    if (result_count(node) == 2 && is_cheap(node->args[1]) && is_cheap(node->args[2]))
        return choose_by_blend(node, scope, out);
    return choose_by_branch(node, scope, NULL, out);
}

// ---- COALESCE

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
