#include "expr/functions/number/unchecked.h"

#include "kernel/arithmetic.h"
#include "kernel/convert.h"

static bool compute(const Call *call) {
    unchecked_kernels()->compute(type_storage(call->result->type), call_variant(call),
                                 call_operand(call, 0), call_operand(call, call->arg_count - 1),
                                 call->rows, call->result->values);
    return true;
}

static bool divide(const Call *call) {
    divide_kernels()->integers(type_storage(call->result->type), call_variant(call),
                               call_operand(call, 0), call_operand(call, 1), call->rows,
                               call->result->values);
    return true;
}

static bool resize(const Call *call) {
    Storage from = type_storage(call->args[0].type);
    Storage to = type_storage(call->result->type);
    if (storage_width(from) == storage_width(to))
        call->result->values = call->args[0].values;
    else
        convert_kernels()->resize(from, call->args[0].values, call->rows, to, call->result->values);
    return true;
}

// An odd number is its own inverse in the low three bits, and each Newton step doubles them.
static uint64_t inverse_of(uint64_t odd) {
    uint64_t inverse = odd;
    for (unsigned bits = 3; bits < 64; bits *= 2)
        inverse *= 2 - odd * inverse;
    return inverse;
}

// A remainder has its dividend's sign, so one that is not zero ends the progression.
static bool find_dividends(const Expr *call, Arena *arena, void **prepared, Error *err) {
    Bounds type = bounds_of_type(call->args[0]->type);
    Int128 divisor = value_as_integer(&call->args[1]->value);
    Int128 remainder = value_as_integer(&call->args[2]->value);
    Int128 step = divisor < 0 ? -divisor : divisor;
    Int128 below = remainder > 0 ? 0 : (remainder - type.min) / step;
    Int128 above = remainder < 0 ? 0 : (type.max - remainder) / step;
    unsigned shift = (unsigned)__builtin_ctzll((uint64_t)step);
    Progression dividends = {.first = (uint64_t)(remainder - below * step),
                             .last_index = (uint64_t)(below + above),
                             .inverse = inverse_of((uint64_t)step >> shift),
                             .shift = shift};
    *prepared = arena_copy(arena, &dividends, sizeof dividends, err);
    return *prepared != NULL;
}

static bool test_remainder(const Call *call) {
    unchecked_kernels()->in_progression(type_storage(call->args[0].type), call->args[0].values,
                                        call->prepared, call_variant(call), call->rows,
                                        call->result->values);
    return true;
}

#define UNCHECKED(op, symbol) [op] = {.name = (symbol), .kernel = compute, .variant = (op)}

const Function unchecked_functions[] = {
    UNCHECKED(UNCHECKED_ADD, "+"),      UNCHECKED(UNCHECKED_SUBTRACT, "-"),
    UNCHECKED(UNCHECKED_MULTIPLY, "*"), UNCHECKED(UNCHECKED_MULTIPLY_HALVES, "*"),
    UNCHECKED(UNCHECKED_ABS, "abs"),
};
const Function unchecked_divide_function = {
    .name = "/", .kernel = divide, .variant = ARITHMETIC_DIVIDE};
const Function unchecked_modulo_function = {
    .name = "%", .kernel = divide, .variant = ARITHMETIC_MODULO};
const Function resize_function = {.name = "resize", .kernel = resize};
const Function remainder_is_function = {
    .name = "remainder_is", .kernel = test_remainder, .prepare = find_dividends};
const Function remainder_is_not_function = {.name = "remainder_is_not",
                                            .kernel = test_remainder,
                                            .prepare = find_dividends,
                                            .variant = true};
