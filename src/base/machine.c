#include "base/machine.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

typedef struct Line {
    char text[PATH_MAX];
} Line;

// The rest of the first line that starts with `prefix`; empty if there is none.
static Line read_line(const char *folder, const char *name, const char *prefix) {
    Line path;
    Line line = {0};
    if (snprintf(path.text, sizeof path.text, "%s/%s", folder, name) >= PATH_MAX) return line;
    FILE *file = fopen(path.text, "re");
    if (!file) return line;
    size_t skip = strlen(prefix);
    bool found = false;
    while (!found && fgets(line.text, sizeof line.text, file))
        found = strncmp(line.text, prefix, skip) == 0;
    (void)fclose(file);
    if (!found) return (Line){0};
    line.text[strcspn(line.text, "\n")] = '\0';
    memmove(line.text, line.text + skip, strlen(line.text + skip) + 1);
    return line;
}

// The kernel's view, because in a virtual machine glibc reports the whole socket's L3.
static void detect_caches(Machine *out) {
    size_t sizes[] = {32 * KIB, 512 * KIB, 8 * MIB}; // Modest guesses, if sysfs is absent.
    for (int index = 0; index < 4; index++) {
        char folder[64];
        (void)snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu0/cache/index%d", index);
        if (strcmp(read_line(folder, "type", "").text, "Instruction") == 0) continue;
        size_t level = strtoul(read_line(folder, "level", "").text, NULL, 10);
        size_t bytes;
        if (level < 1 || level > COUNT_OF(sizes)) continue;
        if (size_parse(read_line(folder, "size", "").text, &bytes) && bytes >= 8 * KIB)
            sizes[level - 1] = bytes;
    }
    out->l1_bytes = sizes[0];
    out->l2_bytes = sizes[1];
    out->l3_bytes = MAX(sizes[1], sizes[2]);
}

static void apply_memory_limit(Machine *out, const char *folder, const char *name) {
    size_t limit;
    if (size_parse(read_line(folder, name, "").text, &limit))
        out->memory_bytes = MIN(out->memory_bytes, limit);
}

static void apply_cpu_quota(Machine *out, const char *folder) {
    Line line = read_line(folder, "cpu.max", "");
    char *rest;
    size_t quota = strtoul(line.text, &rest, 10);
    size_t period = strtoul(rest, NULL, 10);
    if (quota > 0 && period > 0)
        out->cpu_count = (uint32_t)MIN(out->cpu_count, divide_up(quota, period));
}

// A limit on any ancestor of the process's cgroup binds it too.
static void apply_cgroup_limits(Machine *out) {
    apply_memory_limit(out, "/sys/fs/cgroup/memory", "memory.limit_in_bytes"); // Version 1.
    static const char root[] = "/sys/fs/cgroup";
    char folder[sizeof root + PATH_MAX];
    Line group = read_line("/proc/self", "cgroup", "0::");
    (void)snprintf(folder, sizeof folder, "%s%s", root, group.text);
    while (strlen(folder) >= strlen(root)) {
        apply_memory_limit(out, folder, "memory.max");
        apply_cpu_quota(out, folder);
        *strrchr(folder, '/') = '\0';
    }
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
    apply_cgroup_limits(&detected);
    detect_caches(&detected);
}

const Machine *machine(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect);
    return &detected;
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
