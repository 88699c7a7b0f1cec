// What libFuzzer calls, in a program that has one target.
#include "sql_mutation.h"
#include "target.h"

enum { MAX_WINDOW_BYTES = 32 };

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose the names.
size_t LLVMFuzzerMutate(uint8_t *data, size_t bytes, size_t capacity);

// libFuzzer looks some of these up by name.
#pragma GCC visibility push(default)
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t capacity, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t bytes, const uint8_t *other,
                                 size_t other_bytes, uint8_t *out, size_t capacity, unsigned seed);
#pragma GCC visibility pop

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    target_run(fuzz_targets, data, bytes);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t capacity, unsigned seed) {
    Mutation mutation = bytes > 0 && pick(&seed, 4) > 0 ? fuzz_targets->mutation : MUTATE_BYTES;
    if (mutation == MUTATE_BYTES) return LLVMFuzzerMutate(data, bytes, capacity);
    if (mutation == MUTATE_SQL) return sql_mutate((char *)data, bytes, capacity, &seed);
    size_t start = pick(&seed, bytes);
    size_t window_bytes = MIN(bytes - start, MAX_WINDOW_BYTES);
    LLVMFuzzerMutate(data + start, window_bytes, window_bytes);
    return bytes;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t bytes, const uint8_t *other,
                                 size_t other_bytes, uint8_t *out, size_t capacity, unsigned seed) {
    bytes = MIN(bytes, capacity);
    memcpy(out, data, bytes);
    if (fuzz_targets->mutation == MUTATE_SQL)
        return sql_cross((char *)out, bytes, capacity, (const char *)other, other_bytes, &seed);
    // libFuzzer's own mutations include its crossing.
    return LLVMFuzzerCustomMutator(out, bytes, capacity, seed);
}
// NOLINTEND(readability-identifier-naming)
