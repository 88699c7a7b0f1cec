// Kernels are loops over plain arrays that allocate nothing. Each file here is compiled once per
// CPU level and defines one table of functions:
//
//     KERNEL_TABLE(GatherKernels, gather_kernels)             // In the header.
//     const GatherKernels PER_CPU(gather_kernels) = {...};    // In the source.
//     gather_kernels()->gather(...);                          // In a caller.
#pragma once

#include "base/machine.h"

#define KERNEL_JOIN(name, level) name##_##level
#define KERNEL_NAME(name, level) KERNEL_JOIN(name, level)
#define PER_CPU(name) KERNEL_NAME(name, KERNEL_LEVEL)

#if defined(__x86_64__) && !defined(TARN_BASELINE_ONLY)
#define KERNEL_TABLE(Table, name)                                                                  \
    extern const Table name##_baseline, name##_avx2, name##_avx512;                                \
    static inline const Table *name##_for(CpuLevel level) {                                        \
        if (level == CPU_AVX512) return &name##_avx512;                                            \
        return level == CPU_AVX2 ? &name##_avx2 : &name##_baseline;                                \
    }                                                                                              \
    static inline const Table *name(void) {                                                        \
        return name##_for(machine()->cpu_level);                                                   \
    }
#else
#define KERNEL_TABLE(Table, name)                                                                  \
    extern const Table name##_baseline;                                                            \
    static inline const Table *name##_for(CpuLevel level) {                                        \
        UNUSED(level);                                                                             \
        return &name##_baseline;                                                                   \
    }                                                                                              \
    static inline const Table *name(void) {                                                        \
        return &name##_baseline;                                                                   \
    }
#endif
