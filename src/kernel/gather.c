#include "kernel/gather.h"

// Calls `loop` with the width as a constant, so that each copy compiles to one move.
#define WITH_CONSTANT_WIDTH(width, loop, ...)                                                      \
    switch (width) {                                                                               \
    case 1: loop(1, __VA_ARGS__); break;                                                           \
    case 2: loop(2, __VA_ARGS__); break;                                                           \
    case 4: loop(4, __VA_ARGS__); break;                                                           \
    case 8: loop(8, __VA_ARGS__); break;                                                           \
    default: loop(16, __VA_ARGS__); break;                                                         \
    }

static inline ALWAYS_INLINE void gather_loop(size_t width, const uint8_t *restrict values,
                                             const uint32_t *restrict index, size_t count,
                                             uint8_t *restrict out) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * width, values + index[i] * width, width);
}

static void gather(const void *values, size_t width, const uint32_t *index, size_t count,
                   void *out) {
    WITH_CONSTANT_WIDTH(width, gather_loop, values, index, count, out)
}

static inline ALWAYS_INLINE void scatter_loop(size_t width, const uint8_t *restrict values,
                                              const uint32_t *restrict index, size_t count,
                                              uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        memcpy(out + index[i] * width, values + i * width, width);
}

static void scatter(const void *values, size_t width, const uint32_t *index, size_t count,
                    void *out) {
    WITH_CONSTANT_WIDTH(width, scatter_loop, values, index, count, out)
}

static void gather_bits(const uint64_t *bits, const uint32_t *index, size_t count, uint64_t *out) {
    for (size_t first = 0; first < count; first += 64) {
        size_t length = MIN(64, count - first);
        uint64_t word = 0;
        for (size_t i = 0; i < length; i++) {
            uint32_t bit = index[first + i];
            word |= ((bits[bit / 64] >> (bit % 64)) & 1) << i;
        }
        out[first / 64] = word;
    }
}

static inline ALWAYS_INLINE void fill_loop(size_t width, const uint8_t *restrict value,
                                           size_t count, uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * width, value, width);
}

static void fill(const void *value, size_t width, size_t count, void *out) {
    WITH_CONSTANT_WIDTH(width, fill_loop, value, count, out)
}

// Whole strides overshoot into the next run, which then overwrites them. Most runs need one, so
// their lengths cost no mispredicted branch.
static void number_runs(const uint32_t *run_ends, size_t run_count, uint32_t *out) {
    enum { STRIDE = 16 };
    size_t row = 0;
    for (size_t run = 0; run < run_count; run++) {
        size_t end = run_ends[run];
        do {
            for (size_t i = 0; i < STRIDE; i++)
                out[row + i] = (uint32_t)run;
            row += STRIDE;
        } while (row < end);
        row = end;
    }
}

// Overshoots as number_runs does.
static inline ALWAYS_INLINE void fill_runs_loop(size_t width, const uint8_t *restrict values,
                                                const uint32_t *restrict run_ends, size_t run_count,
                                                uint8_t *restrict out) {
    typedef uint64_t Stride __attribute__((vector_size(32)));
    size_t at = 0;
    for (size_t run = 0; run < run_count; run++) {
        uint64_t words[2] = {0, 0};
        memcpy(words, values + run * width, width);
        if (width < sizeof *words) words[0] *= UINT64_MAX / (UINT64_MAX >> (64 - width * 8));
        if (width <= sizeof *words) words[1] = words[0];
        Stride stride = {words[0], words[1], words[0], words[1]};
        size_t end = run_ends[run] * width;
        do {
            memcpy(out + at, &stride, sizeof stride);
            memcpy(out + at + sizeof stride, &stride, sizeof stride);
            at += 2 * sizeof stride;
        } while (at < end);
        at = end;
    }
}

static void fill_runs(const void *values, size_t width, const uint32_t *run_ends, size_t run_count,
                      void *out) {
    WITH_CONSTANT_WIDTH(width, fill_runs_loop, values, run_ends, run_count, out)
}

const GatherKernels PER_CPU(gather_kernels) = {.gather = gather,
                                               .scatter = scatter,
                                               .gather_bits = gather_bits,
                                               .fill = fill,
                                               .fill_runs = fill_runs,
                                               .number_runs = number_runs};
