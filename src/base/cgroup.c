#include "base/cgroup.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/proc_line.h"
#include "base/size.h"

static void apply_memory_limit(const char *folder, const char *name, CgroupLimits *limits) {
    size_t bytes;
    if (size_parse(proc_line(folder, name, 0).text, &bytes) && bytes > 0)
        limits->memory_bytes = MIN(limits->memory_bytes, bytes);
}

// "max" and "-1" mean none.
static void apply_cpu_quota(const char *quota_text, const char *period_text, CgroupLimits *limits) {
    long quota = strtol(quota_text, NULL, 10), period = strtol(period_text, NULL, 10);
    if (quota > 0 && period > 0)
        limits->cpu_count =
            (uint32_t)MIN(limits->cpu_count, divide_up((size_t)quota, (size_t)period));
}

static void apply_group(const char *folder, CgroupLimits *limits) {
    apply_memory_limit(folder, "memory.max", limits);
    apply_memory_limit(folder, "memory.high", limits); // Beyond it the process is throttled.
    Line cpu = proc_line(folder, "cpu.max", 0);
    apply_cpu_quota(cpu.text, cpu.text + strcspn(cpu.text, " "), limits);

    apply_memory_limit(folder, "memory.limit_in_bytes", limits);
    Line quota = proc_line(folder, "cpu.cfs_quota_us", 0);
    apply_cpu_quota(quota.text, proc_line(folder, "cpu.cfs_period_us", 0).text, limits);
}

// A limit on any ancestor binds too. A container may see its own group at the top of the mount,
// while the path is the host's.
static void apply_ancestors(const char *mounts, const char *controller, const char *group,
                            CgroupLimits *limits) {
    Line folder;
    if (snprintf(folder.text, PATH_MAX, "%s/%s%s", mounts, controller, group) >= PATH_MAX) return;
    while (strlen(folder.text) > strlen(mounts)) {
        apply_group(folder.text, limits);
        *strrchr(folder.text, '/') = '\0';
    }
}

// A line is "ID:CONTROLLERS:PATH". Version 2 names none, and version 1 has a folder for each.
static void apply_hierarchy(char *line, const char *mounts, CgroupLimits *limits) {
    char *group = line;
    strsep(&group, ":");
    char *controllers = strsep(&group, ":");
    if (!group) return;
    for (const char *name; (name = strsep(&controllers, ","));)
        if (!*name || strcmp(name, "memory") == 0 || strcmp(name, "cpu") == 0)
            apply_ancestors(mounts, name, group, limits);
}

CgroupLimits cgroup_limits(const char *process, const char *mounts) {
    CgroupLimits limits = {.memory_bytes = SIZE_MAX, .cpu_count = UINT32_MAX};
    for (unsigned number = 0;; number++) {
        Line line = proc_line(process, "cgroup", number);
        if (!*line.text) return limits;
        apply_hierarchy(line.text, mounts, &limits);
    }
}
