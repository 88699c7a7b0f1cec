// Masks become bits and lists of rows as a plain loop would have it, at every CPU level.
#include "fixture.h"

#include "base/bitmap.h"
#include "base/hash.h"
#include "kernel/mask.h"

enum { MAX_ROWS = 200, UNTOUCHED = 0x5A5A5A5A };

static void check_mask(const MaskKernels *kernels, const uint8_t *mask, bool invert, size_t count) {
    uint64_t bits[MAX_ROWS / 64 + 1];
    uint32_t rows[MAX_ROWS + 1];
    memset(bits, 0xFF, sizeof bits);
    rows[count] = UNTOUCHED;
    kernels->to_bits(mask, invert, count, bits);
    size_t listed = kernels->select(mask, invert, count, rows);

    size_t next = 0;
    for (size_t row = 0; row < round_up(count, 64); row++) {
        bool is_set = row < count && mask[row] != invert;
        assert_int_equal(bitmap_get(bits, row), is_set);
        if (is_set) assert_int_equal(rows[next++], row);
    }
    assert_int_equal(listed, next);
    assert_int_equal(rows[count], UNTOUCHED);
}

static void lists_and_packs_masks_of_every_length_and_density(void **state) {
    UNUSED(state);
    uint8_t mask[MAX_ROWS];
    for (CpuLevel level = CPU_BASELINE; level <= machine()->best_cpu_level; level++) {
        for (uint64_t one_in = 1; one_in <= 128; one_in *= 2) {
            for (size_t count = 0; count <= MAX_ROWS; count++) {
                for (size_t row = 0; row < MAX_ROWS; row++)
                    mask[row] = (hash_word(count * MAX_ROWS + row) >> 32) % one_in == 0;
                check_mask(mask_kernels_for(level), mask, false, count);
                check_mask(mask_kernels_for(level), mask, true, count);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_and_packs_masks_of_every_length_and_density),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
