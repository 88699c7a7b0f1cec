// Has a query's workers fill Arrow batches, so that converting rows and touching fresh memory are
// shared among them. The content of a pack is an ArrowArray, which the receiver may move out.
// Ownership: borrows `row` and `zone`. Threads: as ResultPacking.
#pragma once

#include "exec/result_packing.h"
#include "library/packer.h"

typedef struct WorkerPacking {
    ResultPacking packing;
    const ArrowField *row;
    const TimeZone *zone;
} WorkerPacking;

// It starts switched off.
void worker_packing_init(WorkerPacking *packing, const ArrowField *row, const TimeZone *zone);
