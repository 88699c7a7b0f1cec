// A sieve applies a scan's filters to a span of rows and hands out the survivors in full batches.
// Each condition is a step that sees only the rows that passed the steps before it, and a column is
// fetched only when a step or the output needs it for some row.
// A slot is a column's place in the ScanRequest.
// Threads: any for the plan; one task at a time for a sieve.
#pragma once

#include "table/columnar/segment.h"

typedef struct SievePlan SievePlan;
typedef struct Sieve Sieve;

typedef void SlotStats(const void *context, uint32_t slot, ChunkStats *out);

// Gives the slot's rows in the current span. They stay valid, and the same, until the next span.
typedef bool SlotFetch(void *context, uint32_t slot, SegmentSlice *out, Error *err);

MUST_USE bool sieve_plan(const ScanRequest *request, Arena *arena, const SievePlan **out,
                         Error *err);

uint32_t sieve_plan_slot(const SievePlan *plan, ColumnId column);

// Whether rows with these statistics could pass.
bool sieve_plan_admits(const SievePlan *plan, SlotStats *stats, const void *context);

// Spans have at most `span_rows` rows.
MUST_USE bool sieve_new(const SievePlan *plan, uint32_t span_rows, SlotFetch *fetch, void *context,
                        Arena *arena, Sieve **out, Error *err);

// Until the next call, skips the steps that these statistics prove for every row.
void sieve_assume(Sieve *sieve, SlotStats *stats, const void *context);

// The span's rows are the bits from `first` on. The bitmap is NULL if none is deleted.
typedef struct DeletedSpan {
    const uint64_t *bitmap;
    uint64_t first;
} DeletedSpan;

// Filters a new span. No condition sees a deleted row.
MUST_USE bool sieve_start(Sieve *sieve, uint32_t rows, DeletedSpan deleted, Error *err);

// Whether the span has survivors left, and dropping them.
bool sieve_has_rows(const Sieve *sieve);
void sieve_discard(Sieve *sieve);

// The next survivors. The batch is empty if there are none.
MUST_USE bool sieve_next(Sieve *sieve, Arena *scratch, Batch *out, Error *err);
