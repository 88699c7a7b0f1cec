// What this process may use of the machine, detected once.
#pragma once

#include "base/error.h"

// The instruction sets that kernels are compiled for. On 64-bit Arm the baseline includes NEON.
typedef enum CpuLevel { CPU_BASELINE, CPU_AVX2, CPU_AVX512, CPU_LEVEL_COUNT } CpuLevel;

// Up to this many threads share a lock or a counter so seldom at once that dividing it gains
// nothing.
enum { FEW_THREADS = 4 };

typedef struct Machine {
    CpuLevel cpu_level;      // In use: the best, unless TARN_CPU_LEVEL names a lower one.
    CpuLevel best_cpu_level; // The highest that this CPU can run.
    uint32_t cpu_count;      // In the affinity mask, and within the cgroup's quota.
    size_t memory_bytes;     // The smaller of RAM and the cgroup's limit.
    size_t l1_bytes, l2_bytes, l3_bytes;
} Machine;

const Machine *machine(void);

// The numbers of the CPU and the NUMA node on which the calling thread has just been running.
unsigned machine_current_cpu(void);
unsigned machine_current_node(void);

// Fails if TARN_CPU_LEVEL names an unknown level or one that this CPU cannot run.
MUST_USE bool machine_check(Error *err);

const char *cpu_level_name(CpuLevel level);
