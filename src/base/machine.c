#include "base/machine.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/proc_line.h"
#include "base/size.h"

static const char *const level_names[CPU_LEVEL_COUNT] = {"baseline", "avx2", "avx512"};

const char *cpu_level_name(CpuLevel level) {
    return level_names[level];
}

static CpuLevel detect_cpu_level(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) return CPU_BASELINE;
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return has_avx512 ? CPU_AVX512 : CPU_AVX2;
#else
    return CPU_BASELINE;
#endif
}

// CPU_LEVEL_COUNT if the variable names no level.
static CpuLevel requested_cpu_level(CpuLevel best) {
    const char *name = getenv("TARN_CPU_LEVEL");
    if (!name || !*name) return best;
    CpuLevel level = CPU_BASELINE;
    while (level < CPU_LEVEL_COUNT && strcmp(name, level_names[level]) != 0)
        level++;
    return level;
}

// The kernel's view, because in a virtual machine glibc reports the whole socket's L3.
static void detect_caches(Machine *out) {
    size_t sizes[] = {32 * KIB, 512 * KIB, 8 * MIB}; // Modest guesses, if sysfs is absent.
    for (int index = 0; index < 4; index++) {
        char folder[64];
        (void)snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu0/cache/index%d", index);
        if (strcmp(proc_line(folder, "type", 0).text, "Instruction") == 0) continue;
        size_t level = strtoul(proc_line(folder, "level", 0).text, NULL, 10);
        size_t bytes;
        if (level < 1 || level > COUNT_OF(sizes)) continue;
        if (size_parse(proc_line(folder, "size", 0).text, &bytes) && bytes >= 8 * KIB)
            sizes[level - 1] = bytes;
    }
    out->l1_bytes = sizes[0];
    out->l2_bytes = sizes[1];
    out->l3_bytes = MAX(sizes[1], sizes[2]);
}

static Machine detected;

static void detect(void) {
    detected.best_cpu_level = detect_cpu_level();
    CpuLevel requested = requested_cpu_level(detected.best_cpu_level);
    detected.cpu_level = MIN(requested, detected.best_cpu_level);

    cpu_set_t allowed;
    bool has_mask = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    long cpu_count = has_mask ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    detected.cpu_count = (uint32_t)MAX(cpu_count, 1);
    detected.memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    CgroupLimits limits = cgroup_limits("/proc/self", "/sys/fs/cgroup");
    detected.cpu_count = MIN(detected.cpu_count, limits.cpu_count);
    detected.memory_bytes = MIN(detected.memory_bytes, limits.memory_bytes);
    detect_caches(&detected);
}

const Machine *machine(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect);
    return &detected;
}

unsigned machine_current_cpu(void) {
    int cpu = sched_getcpu();
    return (unsigned)MAX(cpu, 0);
}

unsigned machine_current_node(void) {
    unsigned cpu, node;
    return getcpu(&cpu, &node) == 0 ? node : 0;
}

bool machine_check(Error *err) {
    CpuLevel best = machine()->best_cpu_level;
    CpuLevel requested = requested_cpu_level(best);
    if (requested <= best) return true;
    const char *problem = requested == CPU_LEVEL_COUNT ? "is not a CPU level" : "needs another CPU";
    error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE, "TARN_CPU_LEVEL \"%s\" %s",
              getenv("TARN_CPU_LEVEL"), problem);
    error_hint(err, "The levels are baseline, avx2 and avx512, and this CPU runs up to %s.",
               cpu_level_name(best));
    return false;
}
