// The limits that control groups, of version 1 or 2, put on this process.
#pragma once

#include "base/base.h"

// Each is its type's largest value where there is no limit.
typedef struct CgroupLimits {
    size_t memory_bytes;
    uint32_t cpu_count; // The quota, rounded up.
} CgroupLimits;

// `process` is a folder like /proc/self, and `mounts` one like /sys/fs/cgroup.
CgroupLimits cgroup_limits(const char *process, const char *mounts);
