#include "base/events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_event(EventCode code, int leader) {
    enum { THIS_THREAD = 0, ANY_CPU = -1 };
    // Leaving the kernel out needs no privilege, and keeps the readings out of their own counts.
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = code.type,
                                         .config = code.config,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1,
                                         .disabled = leader < 0,
                                         .read_format = PERF_FORMAT_GROUP |
                                                        PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                        PERF_FORMAT_TOTAL_TIME_RUNNING};
    return (int)syscall(SYS_perf_event_open, &attributes, THIS_THREAD, ANY_CPU, leader,
                        PERF_FLAG_FD_CLOEXEC);
}

int event_group_open(const EventSet *events, EventGroup *out) {
    for (EventKind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        out->files[kind] = -1;
    int leader = out->files[EVENT_CYCLES] = open_event(events->codes[EVENT_CYCLES], -1);
    if (leader < 0) return errno;
    for (EventKind kind = EVENT_CYCLES + 1; kind < EVENT_KIND_COUNT; kind++)
        if (events->codes[kind].name) out->files[kind] = open_event(events->codes[kind], leader);
    if (ioctl(leader, PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP) == 0) return 0;
    int error = errno;
    event_group_close(out);
    return error;
}

void event_group_close(EventGroup *group) {
    for (EventKind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        if (event_group_has(group, kind)) close(group->files[kind]);
        group->files[kind] = -1;
    }
}

void event_group_read(const EventGroup *group, EventCounts *out) {
    struct {
        uint64_t count, enabled_ns, running_ns;
        uint64_t values[EVENT_KIND_COUNT]; // In the order of opening.
    } reading = {0};
    if (!event_group_has(group, EVENT_CYCLES)) return;
    if (read(group->files[EVENT_CYCLES], &reading, sizeof reading) <= 0) return;
    out->wanted_ns = reading.enabled_ns;
    out->counted_ns = reading.running_ns;
    const uint64_t *value = reading.values;
    for (EventKind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        out->counts[kind] = event_group_has(group, kind) ? *value++ : 0;
}

const char *event_refusal_text(int error) {
    switch (error) {
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP: return "this machine exposes none, as is usual for a virtual one";
    case EACCES:
    case EPERM: return "kernel.perf_event_paranoid is above 2, or a sandbox forbids them";
    case ENOSYS: return "the kernel or a sandbox offers no perf_event_open";
    case EMFILE:
    case ENFILE: return "too many files are open";
    case EBUSY: return "another program has taken them";
    default: return "the kernel refused to count cycles";
    }
}
