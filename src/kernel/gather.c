#include "kernel/gather.h"

#include "kernel/bit_words.h"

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
    for (size_t word = 0; word < count / 64; word++)
        out[word] = pick_bits(bits, index + word * 64, 64);
    if (count % 64) out[count / 64] = pick_bits(bits, index + count / 64 * 64, count % 64);
}

static inline ALWAYS_INLINE void blend_loop(size_t width, const uint8_t *restrict mask,
                                            const uint8_t *restrict if_set,
                                            const uint8_t *restrict if_clear, size_t count,
                                            uint8_t *restrict out) {
    size_t step = MIN(width, sizeof(uint64_t));
    for (size_t i = 0; i < count; i++) {
        for (size_t at = i * width; at < (i + 1) * width; at += step) {
            uint64_t set = 0, clear = 0;
            memcpy(&set, if_set + at, step);
            memcpy(&clear, if_clear + at, step);
            uint64_t chosen = clear ^ ((set ^ clear) & -(uint64_t)mask[i]);
            memcpy(out + at, &chosen, step);
        }
    }
}

static void blend(const uint8_t *mask, const void *if_set, const void *if_clear, size_t width,
                  size_t count, void *out) {
    WITH_CONSTANT_WIDTH(width, blend_loop, mask, if_set, if_clear, count, out)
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
                                               .blend = blend,
                                               .fill = fill,
                                               .fill_runs = fill_runs,
                                               .number_runs = number_runs};
