#include "table/columnar/scan_ahead.h"

#include "io/ahead/read_ahead.h"
#include "io/ahead/read_set.h"
#include "table/prune.h"
#include "table/threshold.h"

enum { STAGE_INDEXES, STAGE_PLACES, STAGE_ROWS, STAGE_COUNT };

// Small parts go together up to these limits, so that their ranges can share a request.
#define MAX_STRETCH_BYTES (512 * KIB)
enum { MAX_STRETCH_PARTS = 64 };

// Late columns are fetched ahead once this many stretches have needed them, and while one in so
// many does.
enum { MIN_NEEDY_STRETCHES = 2, MAX_STRETCHES_PER_NEEDY = 4 };

// A chunk that a second scan comes for is fetched whole, for the cache, unless it is more than this
// many times what is wanted. Under a LIMIT, the first part's large chunks never are.
enum { MAX_ROWS_PER_WANTED_ROW = 16 };
#define MAX_LIMITED_WHOLE_BYTES MIB

typedef enum ColumnUse { USE_NONE, USE_LATE, USE_SURE } ColumnUse;

typedef struct ChunkPlan {
    ColumnUse use;
    bool is_partial;         // Only the wanted rows are fetched, and the cache does not keep them.
    atomic_bool is_required; // A task is waiting for it, whatever its use was thought to be.
    atomic_bool is_listed;
} ChunkPlan;

typedef struct PartPlan {
    WantedRows wanted;
    ChunkPlan *chunks; // By slot, unless no row is wanted.
    bool are_deletions_listed;
} PartPlan;

typedef struct Stretch {
    uint32_t first, count; // Among the live parts.
    atomic_uint_fast64_t morsels_left;
    PartPlan *parts; // From STAGE_PLACES on.
    atomic_bool has_late, needs_late;
} Stretch;

struct ScanAhead {
    const ColumnarScan *scan;
    ReadAhead *reads;
    Stretch *stretches;
    atomic_uint needy_count, sparing_count; // Of the stretches that have late columns.
};

static uint64_t chunk_bytes(const ColumnarScan *scan, uint32_t part, uint32_t slot) {
    const ColumnarSource *source = scan->source;
    ChunkOutline outline = {0};
    source->ops->chunk_outline(source->source, part, scan->request->positions[slot], &outline);
    return outline.stored_bytes;
}

static uint64_t part_bytes(const ColumnarScan *scan, uint32_t part) {
    uint64_t bytes = 0;
    for (uint32_t slot = scan->first_stored_slot; slot < scan->request->columns.count; slot++)
        bytes += chunk_bytes(scan, part, slot);
    return bytes;
}

static bool is_held_whole(const ColumnarScan *scan, uint32_t part) {
    return read_set_holds_whole(read_window_bytes(scan->supply.budget_bytes),
                                part_bytes(scan, part));
}

bool scan_ahead_can_share(const ColumnarScan *scan, uint32_t part) {
    return !scan->request->may_stop_early && is_held_whole(scan, part);
}

static ChunkKey key_of(const ColumnarScan *scan, uint32_t part, uint32_t slot) {
    const ColumnarSource *source = scan->source;
    return source->ops->chunk_key(source->source, part, scan->request->positions[slot]);
}

static bool is_cached(const ColumnarScan *scan, uint32_t part, uint32_t slot) {
    ChunkKey key = key_of(scan, part, slot);
    return scan->request->cache && cache_contains(scan->request->cache, &key);
}

// ---- What a part needs

static void column_stats(const void *context, ColumnId column, ChunkStats *out) {
    const PartOfScan *at = context;
    columnar_part_stats(at, sieve_plan_slot(at->scan->sieve_plan, column), out);
}

// Those that some row of the part may fail a test of.
static bool find_tested_columns(const ColumnarScan *scan, uint32_t part, Arena *arena,
                                ColumnList *out, Error *err) {
    const ScanRequest *request = scan->request;
    PartOfScan at = {.scan = scan, .part = part};
    for (uint32_t i = 0; i < request->filters.count; i++) {
        const Expr *condition = request->filters.items[i];
        if (request->skip_pruning || prune_judge(condition, column_stats, &at) != VERDICT_EVERY_ROW)
            TRY(expr_collect_columns(condition, arena, out, err));
    }
    for (uint32_t i = 0; i < request->key_filters.count; i++)
        TRY(ARRAY_PUSH(arena, out, request->key_filters.items[i].column, err));
    return !request->threshold || ARRAY_PUSH(arena, out, request->threshold->column->column, err);
}

static bool is_first_under_limit(const ColumnarScan *scan, const LivePart *live) {
    return scan->request->may_stop_early && live->stretch == 0;
}

static bool is_fetched_partly(const ColumnarScan *scan, const LivePart *live, uint32_t slot,
                              uint64_t wanted_rows) {
    const ScanRequest *request = scan->request;
    if (is_first_under_limit(scan, live) &&
        chunk_bytes(scan, live->part, slot) > MAX_LIMITED_WHOLE_BYTES)
        return true;
    if (!live_part_is_sparse(live, wanted_rows)) return false;
    ChunkKey key = key_of(scan, live->part, slot);
    return !request->cache || wanted_rows < live->rows / MAX_ROWS_PER_WANTED_ROW ||
           cache_is_first_visit(request->cache, &key, scan->supply.id);
}

static bool plan_chunks(const ColumnarScan *scan, const LivePart *live, Arena *arena,
                        PartPlan *plan, Error *err) {
    const ScanRequest *request = scan->request;
    TRY(plan->chunks = arena_array(arena, request->columns.count, sizeof *plan->chunks, err));
    ColumnList tested = {0};
    TRY(find_tested_columns(scan, live->part, arena, &tested, err));
    // Where an index has singled out a few pages, they very likely hold a match.
    bool is_sure = tested.count == 0 || live_part_is_sparse(live, plan->wanted.count);
    // A load that was given up would have to fetch again what it had passed.
    bool is_streamed =
        !is_held_whole(scan, live->part) && !chunk_supply_can_load(&scan->supply, live->part);
    for (uint32_t slot = scan->first_stored_slot; slot < request->columns.count; slot++) {
        ChunkPlan *chunk = &plan->chunks[slot];
        if (slot < request->output_count) chunk->use = is_sure ? USE_SURE : USE_LATE;
        chunk->is_partial = is_streamed || is_fetched_partly(scan, live, slot, plan->wanted.count);
    }
    for (uint32_t i = 0; i < tested.count; i++)
        plan->chunks[sieve_plan_slot(scan->sieve_plan, tested.items[i])].use = USE_SURE;
    return true;
}

static bool passes_threshold(const ScanDriver *driver, const LivePart *live) {
    PartOfScan at = {.scan = driver->ahead->scan, .part = live->part};
    return driver->sieve_plan == at.scan->sieve_plan ||
           sieve_plan_admits(driver->sieve_plan, columnar_part_stats, &at);
}

static bool plan_part(const ScanDriver *driver, const LivePart *live, Arena *arena, PartPlan *out,
                      Error *err) {
    WantedRows *wanted = &out->wanted;
    *wanted = (WantedRows){.reason = SKIP_BY_THRESHOLD};
    if (passes_threshold(driver, live))
        TRY(skipper_find_rows(driver->skipper, live->part, live->is_cached, wanted, err));
    if (wanted->count == 0) return true;
    RowRanges *ranges = &wanted->ranges;
    TRY(ranges->items = arena_copy(arena, ranges->items, ranges->count * sizeof(RowRange), err));
    return plan_chunks(driver->ahead->scan, live, arena, out, err);
}

// ---- Listing the reads

static bool list_need(const ColumnarScan *scan, uint32_t part, uint32_t slot, ChunkNeed need,
                      ReadList *out, Error *err) {
    const ColumnarSource *source = scan->source;
    return source->ops->chunk_reads(source->source, part, scan->request->positions[slot], &need,
                                    out, err);
}

static bool list_places(const ColumnarScan *scan, const LivePart *live, const PartPlan *plan,
                        ReadList *out, Error *err) {
    if (plan->wanted.count == 0 || plan->wanted.count == live->rows) return true;
    for (uint32_t slot = scan->first_stored_slot; slot < scan->request->columns.count; slot++) {
        const ChunkPlan *chunk = &plan->chunks[slot];
        if (chunk->use != USE_NONE && chunk->is_partial && !is_cached(scan, live->part, slot))
            TRY(list_need(scan, live->part, slot, (ChunkNeed){NEED_PLACES}, out, err));
    }
    return true;
}

static bool fetches_late_ahead(const ScanAhead *ahead) {
    uint64_t needy = ahead->needy_count, all = needy + ahead->sparing_count;
    return needy >= MIN_NEEDY_STRETCHES && needy * MAX_STRETCHES_PER_NEEDY >= all;
}

static bool list_deletions(const ColumnarScan *scan, uint32_t part, PartPlan *plan, ReadList *out,
                           Error *err) {
    const ColumnarSource *source = scan->source;
    if (plan->are_deletions_listed || !source->ops->deletion_reads) return true;
    plan->are_deletions_listed = true;
    return source->ops->deletion_reads(source->source, part, scan->request->cache, out, err);
}

static bool list_rows(const ScanAhead *ahead, const LivePart *live, PartPlan *plan, ReadList *out,
                      Error *err) {
    const ColumnarScan *scan = ahead->scan;
    Stretch *stretch = &ahead->stretches[live->stretch];
    if (plan->wanted.count == 0) return true;
    out->may_stop_early = is_first_under_limit(scan, live);
    uint64_t earlier_bytes = out->bytes;
    TRY(list_deletions(scan, live->part, plan, out, err));
    // Finding the deleted rows may use up chunks that the scan reads too, so it asks for its own.
    if (out->bytes > earlier_bytes && !scan_ahead_can_share(scan, live->part)) return true;

    bool wants_late = stretch->needs_late || fetches_late_ahead(ahead);
    for (uint32_t slot = scan->first_stored_slot; slot < scan->request->columns.count; slot++) {
        ChunkPlan *chunk = &plan->chunks[slot];
        if (chunk->use == USE_LATE) stretch->has_late = true;
        bool is_wanted = chunk->use == USE_SURE || (chunk->use == USE_LATE && wants_late);
        if (!is_wanted && !chunk->is_required) continue;
        if (chunk->is_listed || is_cached(scan, live->part, slot)) continue;
        ChunkNeed need = {.kind = NEED_ROWS};
        if (chunk->is_partial) need.rows = plan->wanted.ranges;
        TRY(list_need(scan, live->part, slot, need, out, err));
        chunk->is_listed = true;
    }
    return true;
}

static bool list_reads(void *context, uint32_t number, uint32_t stage, ReadList *out, Error *err) {
    const ScanDriver *driver = context;
    const ColumnarScan *scan = driver->ahead->scan;
    Stretch *stretch = &driver->ahead->stretches[number];
    if (stage == STAGE_PLACES)
        TRY(stretch->parts = arena_array(out->arena, stretch->count, sizeof(PartPlan), err));
    for (uint32_t i = 0; i < stretch->count; i++) {
        const LivePart *live = &scan->parts.items[stretch->first + i];
        if (stage == STAGE_PLACES) {
            TRY(plan_part(driver, live, out->arena, &stretch->parts[i], err));
            TRY(list_places(scan, live, &stretch->parts[i], out, err));
        } else if (!passes_threshold(driver, live)) {
            continue;
        } else if (stage == STAGE_INDEXES) {
            TRY(skipper_list_reads(driver->skipper, live->part, live->is_cached, out, err));
        } else {
            TRY(list_rows(driver->ahead, live, &stretch->parts[i], out, err));
        }
    }
    return true;
}

// ---- Setting up

// Gives their number, and the stored bytes of all.
static uint32_t cut_stretches(ColumnarScan *scan, Stretch *stretches, uint64_t *total_bytes) {
    uint32_t count = 0;
    uint64_t stretch_bytes = 0;
    for (uint32_t i = 0; i < scan->parts.count; i++) {
        LivePart *live = &scan->parts.items[i];
        uint64_t bytes = part_bytes(scan, live->part);
        // Where the scan may skip the parts to come, it starts with as few as it can.
        bool is_tentative =
            count == 1 && (scan->request->may_stop_early || scan->request->threshold);
        if (count == 0 || is_tentative || stretch_bytes + bytes > MAX_STRETCH_BYTES ||
            stretches[count - 1].count == MAX_STRETCH_PARTS) {
            stretches[count++].first = i;
            stretch_bytes = 0;
        }
        live->stretch = count - 1;
        stretches[live->stretch].count++;
        stretches[live->stretch].morsels_left += divide_up(live->rows, live->morsel_rows);
        stretch_bytes += bytes;
        *total_bytes += bytes;
    }
    return count;
}

// No more stretches start than would fit with their late columns, or those that came first could
// find the window full when they turn out to need them.
static uint32_t choose_first_depth(const ColumnarScan *scan, uint32_t count, uint64_t total_bytes) {
    const ScanRequest *request = scan->request;
    bool is_cold = false;
    for (uint32_t i = 0; i < scan->parts.count; i++)
        is_cold |= !scan->parts.items[i].is_cached;
    if (!is_cold || total_bytes == 0) return 0;
    if (request->may_stop_early || request->threshold) return 1;
    double fitting =
        (double)read_window_bytes(scan->supply.budget_bytes) / (double)total_bytes * count;
    return MAX((uint32_t)MIN(fitting + 1, count), machine()->cpu_count);
}

bool scan_ahead_new(ColumnarScan *scan, Arena *arena, ScanAhead **out, Error *err) {
    ScanAhead *ahead = *out = arena_alloc(arena, sizeof *ahead, err);
    TRY(ahead);
    ahead->scan = scan;
    TRY(ahead->stretches = arena_array(arena, scan->parts.count, sizeof(Stretch), err));
    uint64_t total_bytes = 0;
    uint32_t count = cut_stretches(scan, ahead->stretches, &total_bytes);
    ReadPlan plan = {.item_count = count,
                     .stage_count = STAGE_COUNT,
                     .list = list_reads,
                     .first_depth = choose_first_depth(scan, count, total_bytes),
                     .cancelled = scan->request->cancelled};
    return read_ahead_new(plan, arena, &ahead->reads, err);
}

// ---- For the tasks

bool scan_ahead_poll(ScanDriver driver, const LivePart *live, IoNotice wake, bool *is_ready,
                     Error *err) {
    return read_ahead_poll(driver.ahead->reads, live->stretch, &driver, wake, is_ready, err);
}

bool scan_ahead_wait(ScanDriver driver, const LivePart *live, Error *err) {
    return read_ahead_wait(driver.ahead->reads, live->stretch, &driver, err);
}

static const PartPlan *plan_of(const ScanAhead *ahead, const LivePart *live) {
    const Stretch *stretch = &ahead->stretches[live->stretch];
    return &stretch->parts[live - ahead->scan->parts.items - stretch->first];
}

WantedRows scan_ahead_rows(const ScanAhead *ahead, const LivePart *live) {
    return plan_of(ahead, live)->wanted;
}

static void note_needy(ScanAhead *ahead, Stretch *stretch) {
    if (atomic_exchange(&stretch->needs_late, true)) return;
    bool was_ahead = fetches_late_ahead(ahead);
    ahead->needy_count++;
    if (!was_ahead && fetches_late_ahead(ahead)) read_ahead_repeat(ahead->reads, EVERY_ITEM);
}

bool scan_ahead_require(ScanDriver driver, const LivePart *live, uint32_t slot, bool *is_partial,
                        Error *err) {
    ScanAhead *ahead = driver.ahead;
    ChunkPlan *chunk = &plan_of(ahead, live)->chunks[slot];
    *is_partial = chunk->is_partial;
    if (chunk->use == USE_LATE) note_needy(ahead, &ahead->stretches[live->stretch]);
    if (chunk->is_listed || is_cached(ahead->scan, live->part, slot)) return true;
    chunk->is_required = true;
    read_ahead_repeat(ahead->reads, live->stretch);
    return scan_ahead_wait(driver, live, err);
}

void scan_ahead_end_morsel(ScanAhead *ahead, const LivePart *live) {
    Stretch *stretch = &ahead->stretches[live->stretch];
    if (--stretch->morsels_left > 0) return;
    read_ahead_finish(ahead->reads, live->stretch);
    ahead->sparing_count += stretch->has_late && !stretch->needs_late;
}
