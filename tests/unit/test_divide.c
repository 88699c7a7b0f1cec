// Division by a constant's reciprocal against the CPU's own division, at every CPU level.
#include "fixture.h"

#include "kernel/arithmetic.h"
#include "vector/bounds.h"

enum { ROWS = 67 };

// A wrong reciprocal shows first beside the largest multiples of the divisor.
static void fill_dividends(Storage storage, Bounds range, int64_t divisor, void *values) {
    for (size_t i = 0; i < ROWS; i++) {
        Int128 end = i % 2 ? range.min : range.max;
        Int128 value = i < 14 ? end / divisor * divisor + (Int128)(i / 2) - 3
                              : (int64_t)hash_word(i + (uint64_t)divisor) % (range.max + 1);
        if (i >= ROWS - 2) value = end;
        storage_store_integer(storage, values, i, MAX(range.min, MIN(value, range.max)));
    }
}

static void check_divisor(const DivideKernels *kernels, Storage storage, Bounds range,
                          int64_t divisor) {
    int64_t values[ROWS];
    int64_t quotients[ROWS];
    int64_t remainders[ROWS];
    fill_dividends(storage, range, divisor, values);
    Operand left = {values, false};
    Operand right = {&divisor, true};
    assert_false(kernels->integers(storage, ARITHMETIC_DIVIDE, left, right, ROWS, quotients));
    assert_false(kernels->integers(storage, ARITHMETIC_MODULO, left, right, ROWS, remainders));
    for (size_t i = 0; i < ROWS; i++) {
        int64_t value = (int64_t)storage_load_integer(storage, values, i);
        assert_int_equal((int64_t)storage_load_integer(storage, quotients, i), value / divisor);
        assert_int_equal((int64_t)storage_load_integer(storage, remainders, i), value % divisor);
    }
}

static void check_type(const DivideKernels *kernels, Type type, Bounds dividends) {
    Bounds bounds = bounds_of_type(type);
    for (unsigned bits = 0; bits < 64; bits++) {
        Int128 power = (Int128)1 << bits;
        Int128 magnitudes[] = {power - 1, power, power + 1, power + hash_word(bits) % power};
        for (size_t i = 0; i < 2 * COUNT_OF(magnitudes); i++) {
            Int128 divisor = i % 2 ? -magnitudes[i / 2] : magnitudes[i / 2];
            if (magnitudes[i / 2] >= 2 && divisor >= bounds.min && divisor <= bounds.max)
                check_divisor(kernels, type_storage(type), dividends, (int64_t)divisor);
        }
    }
}

static void reciprocals_are_exact(void **state) {
    UNUSED(state);
    for (CpuLevel level = 0; level <= machine()->cpu_level; level++) {
        const DivideKernels *kernels = divide_kernels_for(level);
        for (TypeId id = TYPE_INT16; id <= TYPE_INT64; id++)
            check_type(kernels, type_of(id), bounds_of_type(type_of(id)));
        // 64-bit values on both sides of the limit of the 32-bit loop.
        check_type(kernels, type_of(TYPE_INT64), (Bounds){.max = INT32_MAX});
        check_type(kernels, type_of(TYPE_INT64), (Bounds){.max = UINT32_MAX});
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(reciprocals_are_exact)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
