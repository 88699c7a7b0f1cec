// Chooses the events that show what memory costs on a CPU. The kernel names cycles, instructions
// and cache misses for every CPU. The others have codes that differ by model, and a wrong code
// counts something else without complaint, so a model that is not known goes without.
#pragma once

#include "base/events.h"

typedef enum CpuMaker { MAKER_OTHER, MAKER_INTEL, MAKER_AMD } CpuMaker;

typedef struct CpuModel {
    CpuMaker maker;
    uint32_t family, model; // As in /proc/cpuinfo.
} CpuModel;

EventSet hardware_events_of(CpuModel cpu);

// Those of this machine.
const EventSet *hardware_events(void);
