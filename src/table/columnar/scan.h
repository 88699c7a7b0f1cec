// What the three files of a columnar table share: columnar.c answers the planner, scan.c
// lays out a scan, and cursor.c runs it.
#pragma once

#include "table/columnar/chunk.h"
#include "table/columnar/sieve.h"

typedef struct ColumnarTable {
    Table table;
    BlockSample blocks;
    ColumnarSource source;
    const uint64_t *answered;         // A bit for each part that a summary has taken out, or NULL.
    struct KnownBounds *known_bounds; // By position. Only the planning thread uses them.
} ColumnarTable;

// A part that survived pruning.
typedef struct LivePart {
    uint32_t part;
    uint64_t rows, morsel_rows, first_morsel;
    uint32_t stretch; // In a remote source. See table/columnar/scan_ahead.h.
    bool is_cached;   // When the scan began, in all its columns.
} LivePart;

static inline bool live_part_is_sparse(const LivePart *live, uint64_t wanted_rows) {
    return wanted_rows < live->rows / 2;
}

typedef struct ColumnarScan {
    const ColumnarSource *source;
    const ScanRequest *request;
    const SievePlan *sieve_plan;
    BlockSample blocks;
    const uint64_t *answered;
    uint32_t first_stored_slot; // 1 if the row id comes first.
    ScanRequest stored;         // Without the row id. Only for its columns.
    ChunkSupply supply;
    uint16_t *row_offsets; // 0, 1, 2 and so on, for row ids.
    ARRAY(LivePart) parts;
    struct ScanAhead *ahead; // NULL unless the source is remote.
    atomic_uint threshold_skipped_parts, bloom_skipped_parts, dictionary_skipped_parts;
    atomic_uint_fast64_t zone_skipped_rows;
} ColumnarScan;

typedef struct PartOfScan {
    const ColumnarScan *scan;
    uint32_t part;
} PartOfScan;

// A SlotStats whose context is a PartOfScan.
void columnar_part_stats(const void *context, uint32_t slot, ChunkStats *out);

// Needs the scan's source, request, sieve plan and answered parts.
MUST_USE bool columnar_find_live_parts(ColumnarScan *scan, Arena *arena, Error *err);

// Says what reading the source's remote files has taken since that was last said.
void columnar_describe_traffic(const ColumnarSource *source, Facts *out);

// As in TableOps.
MUST_USE bool columnar_begin_scan(const Table *table, const ScanRequest *request, Arena *arena,
                                  void **out, uint64_t *morsel_count, Error *err);
MUST_USE bool columnar_open_cursor(void *context, Arena *arena, void **out, Error *err);
MUST_USE bool columnar_poll(void *context, uint64_t morsel, IoNotice wake, bool *is_ready,
                            Error *err);
MUST_USE bool columnar_seek(void *context, uint64_t morsel, Error *err);
MUST_USE bool columnar_next(void *context, Arena *scratch, Batch *out, bool *ended, Error *err);
void columnar_describe_scan(const void *context, Facts *out);
