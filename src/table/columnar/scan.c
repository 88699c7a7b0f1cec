// Lays out the scan of a columnar source: prunes its parts, orders the rest and cuts them into
// morsels.
#include "table/columnar/scan.h"

#include "base/cancel.h"
#include "base/stable_sort.h"
#include "io/remote_reads.h"
#include "table/columnar/scan_ahead.h"
#include "table/threshold.h"

enum { MIN_MORSELS_PER_CPU = 3, MIN_MORSEL_ROWS = SEGMENT_ROWS / 2 };

void columnar_part_stats(const void *context, uint32_t slot, ChunkStats *out) {
    const PartOfScan *at = context;
    const ColumnarSource *source = at->scan->source;
    source->ops->chunk_stats(source->source, at->part, at->scan->request->positions[slot], out);
}

bool columnar_find_live_parts(ColumnarScan *scan, Arena *arena, Error *err) {
    const ColumnarSource *source = scan->source;
    for (uint32_t part = 0; part < source->part_count; part++) {
        TRY(cancel_check(scan->request->cancelled, err));
        if (scan->answered && bitmap_get(scan->answered, part)) continue;
        LivePart live = {.part = part, .rows = source->ops->part_rows(source->source, part)};
        PartOfScan at = {.scan = scan, .part = part};
        bool has_rows = live.rows > 0 && columnar_count_deleted(source, part) != live.rows;
        if (has_rows && sieve_plan_admits(scan->sieve_plan, columnar_part_stats, &at))
            TRY(ARRAY_PUSH(arena, &scan->parts, live, err));
    }
    return true;
}

typedef struct RankedPart {
    LivePart live;
    Value best;
    bool descending;
} RankedPart;

// Parts of which nothing is known come first, as they have to be read anyway.
static int compare_ranked_parts(const void *a, const void *b) {
    const RankedPart *left = a, *right = b;
    int order = right->best.is_null - left->best.is_null;
    if (!left->best.is_null && !right->best.is_null)
        order = value_compare(&left->best, &right->best) * (left->descending ? -1 : 1);
    return order != 0 ? order : (left->live.part > right->live.part ? 1 : -1);
}

// The sooner the best rows come, the more the threshold rules out.
static bool put_best_parts_first(ColumnarScan *scan, Arena *arena, Error *err) {
    const ThresholdUse *use = scan->request->threshold;
    uint32_t slot = sieve_plan_slot(scan->sieve_plan, use->column->column);
    RankedPart *ranked = arena_array(arena, scan->parts.count, sizeof *ranked, err);
    TRY(ranked);
    for (uint32_t i = 0; i < scan->parts.count; i++) {
        LivePart live = scan->parts.items[i];
        ChunkStats stats;
        columnar_part_stats(&(PartOfScan){.scan = scan, .part = live.part}, slot, &stats);
        ranked[i] = (RankedPart){live, threshold_best_value(use, &stats), use->descending};
    }
    stable_sort(ranked, scan->parts.count, sizeof *ranked, compare_ranked_parts);
    for (uint32_t i = 0; i < scan->parts.count; i++)
        scan->parts.items[i] = ranked[i].live;
    return true;
}

static bool is_cached(const ColumnarScan *scan, uint32_t part) {
    const ColumnarSource *source = scan->source;
    const ScanRequest *request = &scan->stored;
    if (source->ops->chunk_segments) return true;
    for (uint32_t slot = 0; slot < request->columns.count; slot++) {
        if (!request->cache) return false;
        ChunkKey key = source->ops->chunk_key(source->source, part, request->positions[slot]);
        if (!cache_contains(request->cache, &key)) return false;
    }
    return true;
}

// Workers that share a cold part wait for one another's decoding, or repeat it. So a cold part is
// one morsel, unless it is so much more than one CPU's share that the others would sit idle.
static uint64_t choose_morsel_rows(const ColumnarScan *scan, const LivePart *live,
                                   double total_rows) {
    double cpu_share = total_rows / machine()->cpu_count;
    if ((double)live->rows <= 1.5 * cpu_share && !live->is_cached) return live->rows;
    if (scan->source->remote_files.count > 0 && !live->is_cached &&
        !scan_ahead_can_share(scan, live->part))
        return live->rows;
    uint64_t wanted = MAX(scan->request->morsel_rows, 1);
    // With too few morsels for each CPU, most would wait for the last.
    if (live->is_cached && machine()->cpu_count > FEW_THREADS)
        wanted = MIN(wanted, MAX((uint64_t)cpu_share / MIN_MORSELS_PER_CPU, MIN_MORSEL_ROWS));
    return wanted < SEGMENT_ROWS ? wanted
                                 : (wanted + SEGMENT_ROWS / 2) / SEGMENT_ROWS * SEGMENT_ROWS;
}

static uint64_t plan_morsels(ColumnarScan *scan) {
    double total_rows = 0;
    for (uint32_t i = 0; i < scan->parts.count; i++)
        total_rows += (double)scan->parts.items[i].rows;
    uint64_t morsel_count = 0;
    for (uint32_t i = 0; i < scan->parts.count; i++) {
        LivePart *live = &scan->parts.items[i];
        live->is_cached = is_cached(scan, live->part);
        live->morsel_rows = choose_morsel_rows(scan, live, total_rows);
        live->first_morsel = morsel_count;
        morsel_count += divide_up(live->rows, live->morsel_rows);
    }
    return morsel_count;
}

static bool set_row_id_apart(ColumnarScan *scan, Arena *arena, Error *err) {
    ScanRequest *stored = &scan->stored;
    *stored = *scan->request;
    if (stored->columns.count == 0 || stored->positions[0] != ROW_ID_POSITION) return true;
    scan->first_stored_slot = 1;
    stored->positions++;
    stored->columns =
        (ColumnList){.items = stored->columns.items + 1, .count = stored->columns.count - 1};
    stored->output_count--;
    TRY(scan->row_offsets = arena_buffer(arena, SEGMENT_ROWS, sizeof(uint16_t), err));
    for (uint32_t row = 0; row < SEGMENT_ROWS; row++)
        scan->row_offsets[row] = (uint16_t)row;
    return true;
}

bool columnar_begin_scan(const Table *table, const ScanRequest *request, Arena *arena, void **out,
                         uint64_t *morsel_count, Error *err) {
    ColumnarScan *scan = arena_alloc(arena, sizeof *scan, err);
    TRY(scan);
    const ColumnarTable *columnar = (const ColumnarTable *)table;
    scan->source = &columnar->source;
    scan->blocks = columnar->blocks;
    scan->answered = columnar->answered;
    scan->request = request;
    TRY(sieve_plan(request, arena, &scan->sieve_plan, err));
    TRY(set_row_id_apart(scan, arena, err));
    TRY(chunk_supply_init(&scan->supply, scan->source, &scan->stored, arena, err));
    TRY(columnar_find_live_parts(scan, arena, err));
    if (request->threshold && request->threshold->in_any_order)
        TRY(put_best_parts_first(scan, arena, err));
    *morsel_count = plan_morsels(scan);
    *out = scan;
    return scan->source->remote_files.count == 0 || scan_ahead_new(scan, arena, &scan->ahead, err);
}

void columnar_describe_traffic(const ColumnarSource *source, Facts *out) {
    Traffic traffic = {0};
    for (uint32_t i = 0; i < source->remote_files.count; i++)
        traffic_collect(&traffic, source->remote_files.items[i]);
    traffic_describe(&traffic, out);
}

void columnar_describe_scan(const void *context, Facts *out) {
    const ColumnarScan *scan = context;
    uint32_t part_count = scan->source->part_count;
    uint32_t answered = 0;
    for (uint32_t part = 0; scan->answered && part < part_count; part++)
        answered += bitmap_get(scan->answered, part);
    facts_add_count(out, "Row groups", part_count);
    facts_add_count(out, "Row groups pruned", part_count - scan->parts.count - answered);
    facts_add_count_if_any(out, "Row groups answered by statistics", answered);
    facts_add_count_if_any(out, "Row groups skipped by threshold", scan->threshold_skipped_parts);
    facts_add_count_if_any(out, "Row groups skipped by Bloom filters", scan->bloom_skipped_parts);
    facts_add_count_if_any(out, "Row groups skipped by dictionaries",
                           scan->dictionary_skipped_parts);
    facts_add_count_if_any(out, "Rows skipped by page indexes", scan->zone_skipped_rows);
    if (!scan->source->ops->chunk_segments) chunk_supply_describe(&scan->supply, out);
    columnar_describe_traffic(scan->source, out);
}
