// About how much memory a finished plan will hold at once, from its estimated rows.
#pragma once

#include "plan/plan.h"

double plan_estimate_bytes(const Plan *plan, uint32_t workers);

// What it would take to keep all its rows.
double plan_estimate_result_bytes(const Plan *plan);

// What the plan's shape says of its use of memory.
typedef struct MemoryShape {
    uint32_t keeper_count; // Nodes that keep rows, and so may spill.
    size_t scan_bytes;     // The pages that one worker holds in the widest scan.
} MemoryShape;

MemoryShape plan_memory_shape(const Plan *plan);
