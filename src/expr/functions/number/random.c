// Random numbers. Each call in each task hashes a counter of its own, which its address and the
// clock start apart.
#include "base/clock.h"
#include "expr/functions/arguments.h"
#include "expr/functions/hooks.h"

static bool seed(const Expr *call, Arena *arena, void **prepared, Error *err) {
    UNUSED(call);
    uint64_t *counter = arena_alloc(arena, sizeof *counter, err);
    TRY(counter);
    *counter = hash_word(hash_word((uintptr_t)counter) + clock_now_ns());
    *prepared = counter;
    return true;
}

static uint64_t next_bits(const Call *call) {
    uint64_t *counter = call->prepared;
    return hash_word(hash_word(++*counter));
}

static bool fraction_row(const Call *call, size_t row) {
    CALL_RESULT(double, call, row) = (double)(next_bits(call) >> 11) * 0x1p-53;
    return true;
}
ROW_KERNEL(fraction)

// The arguments and the result have one type.
static bool between_row(const Call *call, size_t row) {
    Storage storage = type_storage(call->result->type);
    Int128 min = call_integer(call, 0, row);
    Int128 max = call_integer(call, 1, row);
    if (min > max)
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "lower bound must be less than or equal to upper bound");
    UInt128 count = (UInt128)max - (UInt128)min + 1;
    UInt128 bits;
    do { // The last, partial run of `count` numbers would favour the low results.
        bits = (UInt128)next_bits(call) << 64;
        bits |= next_bits(call);
    } while (bits - bits % count > -count);
    storage_store_integer(storage, call->result->values, row,
                          (Int128)((UInt128)min + bits % count));
    return true;
}
ROW_KERNEL(between)

#define BETWEEN(type)                                                                              \
    .name = "random", .signature = "(min " type ", max " type ") -> " type, .kernel = between,     \
    .flags = FUNCTION_VOLATILE | FUNCTION_CAN_FAIL, .prepare = seed

// clang-format off
const Function random_functions[] = {
    {.name = "random", .signature = "() -> double", .kernel = fraction,
     .flags = FUNCTION_VOLATILE, .prepare = seed,
     .doc = "A random number that is at least 0 and below 1. Not fit for secrets.",
     .example = "floor(random())", .result = "0"},
    {BETWEEN("integer"), .doc = "A random number from `min` to `max`, with their scale.",
     .example = "random(10, 19) / 10", .result = "1"},
    {BETWEEN("bigint"), .example = "random(5000000000, 5000000000)", .result = "5000000000"},
    {BETWEEN("numeric"), .bind = bind_common_type, .example = "floor(random(1, 1.99))", .result = "1"},
    {0},
};
// clang-format on
