// Changes the case of ASCII and of basic Cyrillic, whose bytes follow from their neighbours.
// Each text has a readable byte before it and after it.
#pragma once

#include "kernel/kernel.h"

typedef struct CaseKernels {
    void (*change)(const uint8_t *text, size_t length, bool to_upper, uint8_t *out);
    // Whether the text may have letters that `change` leaves as they are.
    bool (*has_other_letters)(const uint8_t *text, size_t length);
} CaseKernels;

KERNEL_TABLE(CaseKernels, case_kernels)
