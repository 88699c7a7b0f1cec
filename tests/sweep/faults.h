// Fails tarn's allocations and file operations, and cancels it, at a chosen call. The linker puts
// this file between tarn and the functions that it calls.
// Threads: the main one arms and disarms, while no statement runs.
#pragma once

#include <stdatomic.h>

#include "base/error.h"

typedef enum FaultKind {
    FAULT_MEMORY_ONCE,
    FAULT_MEMORY_LASTING, // That allocation and all later ones.
    FAULT_FILE_ONCE,      // With EIO.
    FAULT_DISK_FULL,      // From there on, whatever needs space fails with ENOSPC.
    FAULT_CANCEL,
    FAULT_KIND_COUNT,
} FaultKind;

enum { MAX_SITE_DEPTH = 32 };

const char *fault_name(FaultKind kind);

// Whether a statement may answer the fault with that error.
bool fault_explains(FaultKind kind, const Error *err);

// Fails call `number` of those that the kind concerns, counting from 1.
void fault_arm(FaultKind kind, uint64_t number, atomic_bool *cancelled);

// Fails nothing, but notes the site of each call: a hash of its innermost `depth` callers.
void fault_arm_survey(FaultKind kind, uint32_t depth);

typedef struct FaultReport {
    uint64_t call_count;
    const uint64_t *sites; // After a survey, one for each call.
    bool has_fired;
    bool hit_removal; // What failed was the removal of a file, which may therefore remain.
} FaultReport;

FaultReport fault_disarm(void);

// Spares this thread's calls, while it does the test's own work.
void fault_set_exempt(bool is_exempt);

// Writes the callers of the call that was failed last to standard error. Safe after a crash.
void fault_print_stack(void);

// What was still in use in the pool that was destroyed last.
size_t fault_bytes_left_in_pool(void);
