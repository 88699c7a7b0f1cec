#include "base/bitmap.h"

size_t bitmap_count(const uint64_t *bitmap, size_t bits) {
    size_t count = 0;
    for (size_t word = 0; word < bits / 64; word++)
        count += (size_t)__builtin_popcountll(bitmap[word]);
    if (bits % 64) count += (size_t)__builtin_popcountll(bitmap[bits / 64] << (64 - bits % 64));
    return count;
}

void bitmap_copy(const uint64_t *source, size_t first, size_t bits, uint64_t *target) {
    source += first / 64;
    size_t shift = first % 64;
    size_t source_words = bitmap_words(shift + bits);
    for (size_t word = 0; word < bitmap_words(bits); word++) {
        target[word] = source[word] >> shift;
        if (shift > 0 && word + 1 < source_words) target[word] |= source[word + 1] << (64 - shift);
    }
}
