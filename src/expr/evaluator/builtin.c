// The kernels of the expression kinds that work as functions do: casts and predicates.
#include "expr/evaluator/program.h"
#include "kernel/compare.h"
#include "kernel/mask.h"

// Up to this many items, IN makes one branch-free pass for each in place of probing a set.
enum { MAX_SCANNED_ITEMS = 8 };
// A sparse set keeps a probe's branches predictable. A large one is kept dense for the cache.
enum { SPARSE_SET_BITS = 12 };

typedef struct Range {
    Int128 low, high;
} Range;

typedef struct InList {
    ValueSet set; // Without slots if the list is short.
    uint32_t count;
    bool has_null;
} InList;

static bool run_cast(const Call *call) {
    Vector arg = call_flat_arg(call, 0);
    return cast_vector(&arg, call->expr->type, call_style(call), call->scratch, call->result,
                       call->err);
}

static bool run_not(const Call *call) {
    mask_kernels()->copy(call->args[0].values, true, call->rows, call->result->values);
    return true;
}

static bool run_is_null(const Call *call) {
    if (call->args[0].validity)
        mask_kernels()->from_bits(call->args[0].validity, true, call->rows, call->result->values);
    else
        memset(call->result->values, 0, call->rows);
    return true;
}

static bool run_compare(const Call *call) {
    compare_kernels()->compare(type_storage(call->args[0].type), call->expr->op,
                               call_operand(call, 0), call_operand(call, 1), call->rows,
                               call->result->values);
    return true;
}

static bool run_distinct(const Call *call) {
    run_compare(call);
    if (!call->args[0].validity && !call->args[1].validity) return true;
    bool wants_distinct = call->expr->op == COMPARE_DISTINCT;
    for (size_t row = 0; row < call->rows; row++) {
        bool left_null = call_arg_is_null(call, 0, row);
        bool right_null = call_arg_is_null(call, 1, row);
        if (left_null || right_null)
            CALL_RESULT(uint8_t, call, row) = (left_null != right_null) == wants_distinct;
    }
    return true;
}

static bool run_range(const Call *call) {
    const Range *range = call->prepared;
    compare_kernels()->in_range(type_storage(call->args[0].type), call->args[0].values, range->low,
                                range->high, call->rows, call->result->values);
    return true;
}

bool node_as_range(const Node *term, Int128 *low, Int128 *high) {
    if (term->kernel != run_compare) return false;
    const Expr *limit = term->expr->args[1];
    if (limit->kind != EXPR_CONSTANT || limit->value.is_null) return false;
    Bounds bounds = bounds_of_type(limit->type);
    if (!bounds.has_range || type_width(limit->type) > sizeof(uint64_t)) return false;
    Int128 number = value_as_integer(&limit->value);
    *low = bounds.min;
    *high = bounds.max;
    switch (term->expr->op) {
    case COMPARE_LESS: *high = number - 1; return true;
    case COMPARE_LESS_EQUAL: *high = number; return true;
    case COMPARE_GREATER: *low = number + 1; return true;
    case COMPARE_GREATER_EQUAL: *low = number; return true;
    default: return false;
    }
}

bool node_make_range(Node *node, Int128 low, Int128 high, Arena *arena, Error *err) {
    node->kernel = run_range;
    node->prepared = arena_copy(arena, &(Range){low, high}, sizeof(Range), err);
    return node->prepared != NULL;
}

static bool scan_list(const Call *call, const InList *list) {
    Type type = call->args[0].type;
    uint8_t *found = call->result->values;
    uint8_t *equal = arena_buffer(call->scratch, call->rows, 1, call->err);
    TRY(equal);
    memset(found, 0, call->rows);
    for (size_t i = 0; i < list->count; i++) {
        Operand item = {(const uint8_t *)list->set.values + i * type_width(type), true};
        compare_kernels()->compare(type_storage(type), COMPARE_EQUAL, call_operand(call, 0), item,
                                   call->rows, equal);
        mask_kernels()->either(found, equal, call->rows, found);
    }
    return true;
}

// With a NULL in the list, a value that is not found gives NULL.
static bool null_unless_found(const Call *call) {
    size_t words = bitmap_words(call->rows);
    uint64_t *found = arena_buffer(call->scratch, words, sizeof *found, call->err);
    TRY(found);
    mask_kernels()->to_bits(call->result->values, false, call->rows, found);
    for (size_t i = 0; call->result->validity && i < words; i++)
        found[i] &= call->result->validity[i];
    call->result->validity = found;
    return true;
}

static bool run_in(const Call *call) {
    const InList *list = call->prepared;
    if (list->set.slots)
        compare_kernels()->in_set(type_storage(call->args[0].type), call->args[0].values,
                                  &list->set, call->rows, call->result->values);
    else
        TRY(scan_list(call, list));
    return !list->has_null || null_unless_found(call);
}

static bool prepare_in(const Expr *expr, Arena *arena, void **prepared, Error *err) {
    Type type = expr->args[0]->type;
    size_t width = type_width(type);
    InList *list = arena_alloc(arena, sizeof *list, err);
    uint8_t *values = arena_buffer(arena, expr->arg_count, width, err);
    TRY(list && values);
    for (uint32_t i = 1; i < expr->arg_count; i++) {
        const Value *item = &expr->args[i]->value;
        list->has_null |= item->is_null;
        if (!item->is_null) memcpy(values + list->count++ * width, &item->as, width);
    }
    list->set.values = values;
    *prepared = list;
    if (list->count <= MAX_SCANNED_ITEMS) return true;

    unsigned bits = log2_up(list->count);
    list->set.slot_bits = MAX(bits + 2, MIN(bits + 5, SPARSE_SET_BITS));
    list->set.slots = arena_array(arena, (size_t)1 << list->set.slot_bits, sizeof(uint32_t), err);
    TRY(list->set.slots);
    compare_kernels()->fill_set(type_storage(type), &list->set, list->count);
    return true;
}

bool node_pick_kernel(Node *node, Arena *arena, Error *err) {
    const Expr *expr = node->expr;
    switch (expr->kind) {
    case EXPR_CALL:
        node->kernel = expr->function->kernel;
        node->handles_nulls = expr->function->flags & FUNCTION_HANDLES_NULLS;
        return !expr->function->prepare ||
               expr->function->prepare(expr, arena, &node->prepared, err);
    case EXPR_CAST: node->kernel = run_cast; return true;
    case EXPR_COMPARE:
        node->handles_nulls = compare_op_handles_nulls(expr->op);
        node->kernel = node->handles_nulls ? run_distinct : run_compare;
        return true;
    case EXPR_NOT: node->kernel = run_not; return true;
    case EXPR_IS_NULL:
        node->kernel = run_is_null;
        node->handles_nulls = true;
        return true;
    case EXPR_IN: node->kernel = run_in; return prepare_in(expr, arena, &node->prepared, err);
    default: return true;
    }
}
