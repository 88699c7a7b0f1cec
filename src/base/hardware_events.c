// The codes are those of the makers' tables in Linux's tools/perf/pmu-events.
#include "base/hardware_events.h"

#include <glob.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

static EventCode x86_event(const char *name, uint64_t event, uint64_t mask, uint64_t threshold) {
    return (EventCode){name, PERF_TYPE_RAW, event | mask << 8 | threshold << 24};
}

static bool intel_counts_l3_stalls(CpuModel cpu) {
    static const uint8_t models[] = {
        0x4E, 0x5E, 0x8E, 0x9E, 0xA5, 0xA6, 0x55, // Skylake to Comet Lake, and Cascade Lake
        0x7D, 0x7E, 0x6A, 0x6C, 0x8C, 0x8D, 0xA7, // Ice, Tiger and Rocket Lake
        0x97, 0x9A, 0xB7, 0xBA, 0xBF,             // Alder and Raptor Lake
        0x8F, 0xCF,                               // Sapphire and Emerald Rapids
    };
    return cpu.family == 6 && memchr(models, (int)cpu.model, sizeof models);
}

static void add_intel_events(CpuModel cpu, EventCode *codes) {
    if (!intel_counts_l3_stalls(cpu)) return;
    codes[EVENT_MEMORY_STALLS] = x86_event("cycle_activity.stalls_l3_miss", 0xA3, 0x06, 6);
    codes[EVENT_DRAM_READS] = x86_event("longest_lat_cache.miss", 0x2E, 0x41, 0);
}

static void add_amd_events(CpuModel cpu, EventCode *codes) {
    enum { ZEN_3_AND_4 = 0x19, ZEN_5_AND_6 = 0x1A };
    uint32_t series = cpu.model >> 4;
    bool is_zen3 =
        cpu.family == ZEN_3_AND_4 && (series == 0 || series == 2 || series == 4 || series == 5);
    bool is_zen5 = cpu.family == ZEN_5_AND_6 && series <= 7 && series != 3 && series != 5;
    if (cpu.family != ZEN_3_AND_4 && !is_zen5) return;
    codes[EVENT_DRAM_READS] = x86_event("ls_any_fills_from_sys.dram_io_all", 0x44, 0x48, 0);
    if (!is_zen3)
        codes[EVENT_MEMORY_STALLS] = x86_event("ex_no_retire.load_not_complete", 0xD6, 0xA2, 0);
}

EventSet hardware_events_of(CpuModel cpu) {
    EventSet events = {{
        [EVENT_CYCLES] = {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
        [EVENT_INSTRUCTIONS] = {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
        [EVENT_CACHE_MISSES] = {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    }};
    if (cpu.maker == MAKER_INTEL) add_intel_events(cpu, events.codes);
    if (cpu.maker == MAKER_AMD) add_amd_events(cpu, events.codes);
    return events;
}

static EventSet detected;

#ifdef __x86_64__

static void detect(void) {
    unsigned signature = 0, unused;
    __get_cpuid(1, &signature, &unused, &unused, &unused);
    CpuModel cpu = {.family = signature >> 8 & 0xF,
                    .model = (signature >> 4 & 0xF) | (signature >> 12 & 0xF0)};
    if (cpu.family == 0xF) cpu.family += signature >> 20 & 0xFF;
    if (__builtin_cpu_is("intel")) cpu.maker = MAKER_INTEL;
    if (__builtin_cpu_is("amd")) cpu.maker = MAKER_AMD;
    detected = hardware_events_of(cpu);
}

#else

// Arm gives an event one number on all cores, and the kernel lists those that this core has.
static EventCode arm_event(const char *name, uint64_t number) {
    char pattern[128];
    (void)snprintf(pattern, sizeof pattern, "/sys/bus/event_source/devices/armv*/events/%s", name);
    glob_t found = {0};
    bool is_listed = glob(pattern, GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return is_listed ? (EventCode){name, PERF_TYPE_RAW, number} : (EventCode){0};
}

static void detect(void) {
    detected = hardware_events_of((CpuModel){.maker = MAKER_OTHER});
    detected.codes[EVENT_MEMORY_STALLS] = arm_event("stall_backend_mem", 0x4005);
    detected.codes[EVENT_DRAM_READS] = arm_event("ll_cache_miss_rd", 0x37);
}

#endif

const EventSet *hardware_events(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect);
    return &detected;
}
