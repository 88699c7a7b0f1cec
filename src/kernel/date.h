// Takes dates and timestamps apart, and counts days.
#pragma once

#include "kernel/date_field.h"
#include "kernel/kernel.h"
#include "kernel/operand.h"

typedef struct DateKernels {
    // As date_field and clock_field. They know nothing of infinities.
    void (*date_fields)(const int32_t *dates, DateField field, size_t count, int64_t *out);
    void (*clock_fields)(const int64_t *timestamps, DateField field, size_t count, int64_t *out);
    void (*timestamp_dates)(const int64_t *timestamps, size_t count, int32_t *out);
    // Whether any date or timestamp, by `storage`, is infinite.
    bool (*any_infinite)(Storage storage, const void *values, size_t count);
    // These two are false, and `out` is of no use, if any date in or out is not within range.
    bool (*add_days)(Operand dates, Operand days, bool subtract, size_t count, int32_t *out);
    bool (*days_between)(Operand later, Operand earlier, size_t count, int32_t *out);
} DateKernels;

KERNEL_TABLE(DateKernels, date_kernels)
