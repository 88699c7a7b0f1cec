// The scan of a columnar source: prunes its parts, cuts the rest into morsels, and walks a morsel's
// wanted rows span by span through a sieve.
#include "table/columnar.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "table/chunk.h"
#include "table/fetch.h"
#include "table/sample.h"
#include "table/skipper.h"
#include "table/summary.h"
#include "table/threshold.h"

#define NO_PART UINT32_MAX

enum { MAX_SAMPLED_PARTS = 4 };

typedef struct ColumnarTable {
    Table table;
    BlockSample blocks;
    ColumnarSource source;
    const uint64_t *answered; // A bit for each part that a summary has taken out, or NULL.
} ColumnarTable;

// A part that survived pruning.
typedef struct LivePart {
    uint32_t part;
    uint64_t rows, morsel_rows, first_morsel;
    bool is_cached; // When the scan began, in all its columns.
} LivePart;

typedef struct Scan {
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
    atomic_uint threshold_skipped_parts, bloom_skipped_parts, dictionary_skipped_parts;
    atomic_uint_fast64_t zone_skipped_rows;
} Scan;

typedef struct Cursor {
    Scan *scan;
    Skipper *skipper;
    Sieve *sieve;
    const SievePlan *sieve_plan; // The scan's, or one that also tests the threshold.
    Arena *sieve_arena;
    uint64_t threshold_version;
    uint32_t renewals, spans_until_renewal;
    ChunkCursor *chunks; // By slot of the stored columns.
    Segment row_ids;
    uint32_t part;
    WantedRows wanted;
    uint32_t range; // Of `wanted`: none before it reaches beyond `span_end`.
    uint64_t span_start, span_end, morsel_end; // Rows of the part.
} Cursor;

static const ColumnarSource *source_of(const Table *table) {
    return &((const ColumnarTable *)table)->source;
}

static Bounds columnar_bounds(const Table *table, uint32_t position) {
    const ColumnarSource *source = source_of(table);
    if (position == ROW_ID_POSITION)
        return (Bounds){.has_range = true, .max = row_id_of(source->part_count, 0)};
    Type type = source->columns[position].type;
    Bounds bounds = bounds_of_type(type);
    bool has_values = false;
    bool has_nulls = false;
    for (uint32_t part = 0; part < source->part_count; part++) {
        if (source->ops->part_rows(source->source, part) == 0) continue;
        ChunkStats stats;
        source->ops->chunk_stats(source->source, part, position, &stats);
        has_nulls |= stats.may_have_nulls;
        Bounds chunk = chunk_bounds(type, &stats);
        // No value can lie within crossed bounds: the scan would refuse it.
        if (!stats.may_have_values || chunk.min > chunk.max) continue;
        bounds = has_values ? bounds_union(bounds, chunk) : chunk;
        has_values = true;
    }
    bounds.may_be_null = has_nulls;
    return bounds;
}

typedef struct PartOfScan {
    const Scan *scan;
    uint32_t part;
} PartOfScan;

static void part_stats(const void *context, uint32_t slot, ChunkStats *out) {
    const PartOfScan *at = context;
    const ColumnarSource *source = at->scan->source;
    source->ops->chunk_stats(source->source, at->part, at->scan->request->positions[slot], out);
}

static bool find_live_parts(Scan *scan, Arena *arena, Error *err) {
    const ColumnarSource *source = scan->source;
    for (uint32_t part = 0; part < source->part_count; part++) {
        TRY(scan_check_cancelled(scan->request->cancelled, err));
        if (scan->answered && bitmap_get(scan->answered, part)) continue;
        LivePart live = {.part = part, .rows = source->ops->part_rows(source->source, part)};
        PartOfScan at = {.scan = scan, .part = part};
        if (live.rows > 0 && sieve_plan_admits(scan->sieve_plan, part_stats, &at))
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
static bool put_best_parts_first(Scan *scan, Arena *arena, Error *err) {
    const ThresholdUse *use = scan->request->threshold;
    uint32_t slot = sieve_plan_slot(scan->sieve_plan, use->column->column);
    RankedPart *ranked = arena_array(arena, scan->parts.count, sizeof *ranked, err);
    TRY(ranked);
    for (uint32_t i = 0; i < scan->parts.count; i++) {
        LivePart live = scan->parts.items[i];
        ChunkStats stats;
        part_stats(&(PartOfScan){.scan = scan, .part = live.part}, slot, &stats);
        ranked[i] = (RankedPart){live, threshold_best_value(use, &stats), use->descending};
    }
    qsort(ranked, scan->parts.count, sizeof *ranked, compare_ranked_parts);
    for (uint32_t i = 0; i < scan->parts.count; i++)
        scan->parts.items[i] = ranked[i].live;
    return true;
}

// Adds a batch, and the part's share of each column's distinct count.
static bool sample_part(const Table *table, const ScanRequest *request, const LivePart *live,
                        uint32_t part_count, Arena *arena, TableSample *out, Error *err) {
    Batch batch;
    TRY(batch_alloc(request->columns.count, BATCH_MAX_ROWS, arena, &batch, err));
    for (uint32_t slot = 0; slot < batch.column_count; slot++) {
        const ChunkSample *chunk;
        TRY(chunk_sample(source_of(table), live->part, request->positions[slot], request->cache,
                         arena, &chunk, err));
        batch.columns[slot] = chunk->rows;
        // A cached nested type points into the statement that took the sample.
        batch.columns[slot].type = table->columns[request->positions[slot]].type;
        batch.row_count = MIN(batch.row_count, chunk->row_count);
        out->columns[slot].is_clustered |= chunk->is_clustered;
        out->columns[slot].distinct +=
            chunk_sample_distinct(chunk, (double)live->rows, (double)table->row_count) / part_count;
    }
    for (uint32_t slot = 0; slot < batch.column_count; slot++)
        batch.columns[slot].value_count = batch.row_count;
    return ARRAY_PUSH(arena, &out->batches, batch, err);
}

static bool sample(const Table *table, const ScanRequest *request, Arena *arena, TableSample *out,
                   Error *err) {
    Scan scan = {.source = source_of(table),
                 .request = request,
                 .answered = ((const ColumnarTable *)table)->answered};
    TRY(sieve_plan(request, arena, &scan.sieve_plan, err));
    TRY(find_live_parts(&scan, arena, err));
    for (uint32_t i = 0; i < scan.parts.count; i++)
        out->scanned_rows += (double)scan.parts.items[i].rows;
    out->scanned_rows *= 1 - (double)((const ColumnarTable *)table)->blocks.threshold * 0x1p-64;
    uint32_t count = MIN(scan.parts.count, MAX_SAMPLED_PARTS);
    for (uint32_t i = 0; i < count; i++) {
        const LivePart *live = &scan.parts.items[sample_pick(i, count, scan.parts.count)];
        TRY(sample_part(table, request, live, count, arena, out, err));
    }
    return true;
}

static bool is_cached(const Scan *scan, uint32_t part) {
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
static uint64_t choose_morsel_rows(const Scan *scan, const LivePart *live, double total_rows) {
    double cpu_share = total_rows / machine()->cpu_count;
    if ((double)live->rows <= 1.5 * cpu_share && !live->is_cached) return live->rows;
    uint64_t wanted = MAX(scan->request->morsel_rows, 1);
    return wanted < SEGMENT_ROWS ? wanted
                                 : (wanted + SEGMENT_ROWS / 2) / SEGMENT_ROWS * SEGMENT_ROWS;
}

static uint64_t plan_morsels(Scan *scan) {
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

static bool set_row_id_apart(Scan *scan, Arena *arena, Error *err) {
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

static bool begin_scan(const Table *table, const ScanRequest *request, Arena *arena, void **out,
                       uint64_t *morsel_count, Error *err) {
    Scan *scan = arena_alloc(arena, sizeof *scan, err);
    TRY(scan);
    scan->source = source_of(table);
    scan->blocks = ((const ColumnarTable *)table)->blocks;
    scan->answered = ((const ColumnarTable *)table)->answered;
    scan->request = request;
    TRY(sieve_plan(request, arena, &scan->sieve_plan, err));
    TRY(set_row_id_apart(scan, arena, err));
    TRY(chunk_supply_init(&scan->supply, scan->source, &scan->stored, arena, err));
    TRY(find_live_parts(scan, arena, err));
    if (request->threshold && request->threshold->in_any_order)
        TRY(put_best_parts_first(scan, arena, err));
    *morsel_count = plan_morsels(scan);
    *out = scan;
    return true;
}

static SegmentSlice row_ids_of_span(Cursor *cursor) {
    cursor->row_ids = (Segment){.type = type_of(TYPE_INT64),
                                .encoding = ENCODING_FLAT,
                                .value_count = (uint32_t)(cursor->span_end - cursor->span_start),
                                .values = {.data = cursor->scan->row_offsets,
                                           .width = sizeof(uint16_t),
                                           .base = row_id_of(cursor->part, cursor->span_start)},
                                .stats = {.may_have_values = true}};
    return (SegmentSlice){.segment = &cursor->row_ids};
}

static bool fetch_slot(void *context, uint32_t slot, SegmentSlice *out, Error *err) {
    Cursor *cursor = context;
    if (slot < cursor->scan->first_stored_slot) {
        *out = row_ids_of_span(cursor);
        return true;
    }
    slot -= cursor->scan->first_stored_slot;
    return chunk_cursor_fetch(&cursor->chunks[slot], cursor->span_start, cursor->span_end, out,
                              err);
}

static bool open_cursor(void *context, Arena *arena, void **out, Error *err) {
    Scan *scan = context;
    Cursor *cursor = arena_alloc(arena, sizeof *cursor, err);
    TRY(cursor);
    *cursor = (Cursor){.scan = scan, .sieve_plan = scan->sieve_plan, .part = NO_PART};
    uint32_t slot_count = scan->stored.columns.count;
    TRY(cursor->chunks = arena_array(arena, slot_count, sizeof(ChunkCursor), err));
    for (uint32_t slot = 0; slot < slot_count; slot++)
        TRY(chunk_cursor_init(&cursor->chunks[slot], &scan->supply, slot, arena, err));
    *out = cursor;
    TRY(skipper_new(scan->source, scan->request, scan->sieve_plan, arena, &cursor->skipper, err));
    TRY(cursor->sieve_arena = scan->request->threshold ? arena_child(arena, NULL, err) : arena);
    return sieve_new(scan->sieve_plan, scan->supply.span_rows, fetch_slot, cursor,
                     cursor->sieve_arena, &cursor->sieve, err);
}

// If the threshold has tightened, makes a sieve that has it as its first filter. A new sieve has
// forgotten what it knew of dictionaries, so a threshold that keeps moving is followed ever less
// closely.
static bool follow_threshold(Cursor *cursor, Error *err) {
    const Scan *scan = cursor->scan;
    const ThresholdUse *use = scan->request->threshold;
    if (!use || threshold_version(use->threshold) == cursor->threshold_version) return true;
    cursor->threshold_version = threshold_version(use->threshold);
    cursor->spans_until_renewal = cursor->renewals++ / 4;

    Arena *arena = cursor->sieve_arena;
    arena_reset(arena);
    ScanRequest *request = arena_copy(arena, scan->request, sizeof *request, err);
    const Expr *condition;
    TRY(request && threshold_condition(use, arena, &condition, err));
    request->filters = (ExprList){0};
    if (condition) TRY(ARRAY_PUSH(arena, &request->filters, condition, err));
    for (uint32_t i = 0; i < scan->request->filters.count; i++)
        TRY(ARRAY_PUSH(arena, &request->filters, scan->request->filters.items[i], err));
    TRY(sieve_plan(request, arena, &cursor->sieve_plan, err));
    TRY(sieve_new(cursor->sieve_plan, scan->supply.span_rows, fetch_slot, cursor, arena,
                  &cursor->sieve, err));
    sieve_assume(cursor->sieve, part_stats, &(PartOfScan){.scan = scan, .part = cursor->part});
    return true;
}

static const LivePart *find_part(const Scan *scan, uint64_t morsel) {
    const LivePart *live = scan->parts.items;
    for (uint32_t choices = scan->parts.count; choices > 1; choices -= choices / 2)
        if (live[choices / 2].first_morsel <= morsel) live += choices / 2;
    return live;
}

static bool enter_part(Cursor *cursor, const LivePart *live, Error *err) {
    const Scan *scan = cursor->scan;
    cursor->part = live->part;
    TRY(follow_threshold(cursor, err));
    PartOfScan at = {.scan = scan, .part = live->part};
    if (cursor->threshold_version > 0 && !sieve_plan_admits(cursor->sieve_plan, part_stats, &at)) {
        cursor->wanted = (WantedRows){.reason = SKIP_BY_THRESHOLD};
        return true;
    }
    TRY(skipper_find_rows(cursor->skipper, live->part, live->is_cached, &cursor->wanted, err));
    bool is_sparse = cursor->wanted.count < live->rows / 2;
    for (uint32_t slot = 0; slot < scan->stored.columns.count; slot++)
        chunk_cursor_move(&cursor->chunks[slot], live->part, is_sparse);
    sieve_assume(cursor->sieve, part_stats, &at);
    return true;
}

static void count_skipped(Scan *scan, const LivePart *live, const WantedRows *wanted) {
    if (wanted->count == live->rows) return;
    switch (wanted->reason) {
    case SKIP_BY_THRESHOLD: atomic_fetch_add(&scan->threshold_skipped_parts, 1); break;
    case SKIP_BY_BLOOM: atomic_fetch_add(&scan->bloom_skipped_parts, 1); break;
    case SKIP_BY_DICTIONARY: atomic_fetch_add(&scan->dictionary_skipped_parts, 1); break;
    default: atomic_fetch_add(&scan->zone_skipped_rows, live->rows - wanted->count); break;
    }
}

// Values tend to rise with the rows, so a descending sort gets a cached part's last morsel first.
static uint64_t morsel_start(const Scan *scan, const LivePart *live, uint64_t turn) {
    const ThresholdUse *use = scan->request->threshold;
    if (use && use->in_any_order && use->descending && live->is_cached)
        turn = divide_up(live->rows, live->morsel_rows) - 1 - turn;
    return turn * live->morsel_rows;
}

static bool seek(void *context, uint64_t morsel, Error *err) {
    Cursor *cursor = context;
    const LivePart *live = find_part(cursor->scan, morsel);
    if (cursor->part != live->part) TRY(enter_part(cursor, live, err));
    if (morsel == live->first_morsel) count_skipped(cursor->scan, live, &cursor->wanted);
    cursor->range = 0;
    cursor->span_end = morsel_start(cursor->scan, live, morsel - live->first_morsel);
    cursor->morsel_end = MIN(cursor->span_end + live->morsel_rows, live->rows);
    sieve_discard(cursor->sieve);
    return true;
}

// Moves on to the morsel's next wanted rows. Returns false if it has none.
static bool find_span(Cursor *cursor) {
    const RowRange *ranges = cursor->wanted.ranges.items;
    uint32_t count = cursor->wanted.ranges.count;
    while (cursor->range < count && ranges[cursor->range].end <= cursor->span_end)
        cursor->range++;
    if (cursor->range == count) return false;
    uint64_t start = MAX(cursor->span_end, ranges[cursor->range].start);
    if (start >= cursor->morsel_end) return false;

    uint64_t end = MIN(ranges[cursor->range].end, cursor->morsel_end);
    if (cursor->scan->blocks.threshold > 0) end = MIN(end, round_up(start + 1, SAMPLE_BLOCK_ROWS));
    cursor->span_start = start;
    cursor->span_end = MIN(end, round_up(start + 1, cursor->scan->supply.span_rows));
    return true;
}

static bool is_in_sample(const Cursor *cursor) {
    BlockSample blocks = cursor->scan->blocks;
    if (blocks.threshold == 0) return true;
    uint64_t block = (uint64_t)cursor->part << 32 | cursor->span_start / SAMPLE_BLOCK_ROWS;
    return hash_word(hash_word(hash_word(block) ^ blocks.seed)) >= blocks.threshold;
}

static bool next(void *context, Arena *scratch, Batch *out, bool *ended, Error *err) {
    Cursor *cursor = context;
    *ended = false;
    if (!sieve_has_rows(cursor->sieve)) {
        out->row_count = 0;
        *ended = !find_span(cursor);
        if (*ended || !is_in_sample(cursor)) return true;
        if (cursor->spans_until_renewal > 0)
            cursor->spans_until_renewal--;
        else
            TRY(follow_threshold(cursor, err));
        TRY(sieve_start(cursor->sieve, (uint32_t)(cursor->span_end - cursor->span_start), err));
    }
    return sieve_next(cursor->sieve, scratch, out, err);
}

static void describe_skipped(Buffer *out, const char *means, uint64_t count, const char *unit) {
    if (count == 0) return;
    buffer_format(out, "; %s skipped %" PRIu64 " %s%s", means, count, unit, count == 1 ? "" : "s");
}

static void describe_chunks(const Scan *scan, Buffer *out) {
    uint64_t used = atomic_load(&scan->supply.used_count);
    uint64_t streamed = atomic_load(&scan->supply.streamed_count);
    uint64_t decoded = MIN(used, streamed + atomic_load(&scan->supply.loaded_count));
    buffer_format(out, "; chunks: %" PRIu64 " cached, %" PRIu64 " decoded", used - decoded,
                  decoded);
    if (streamed > 0) buffer_format(out, " (%" PRIu64 " not kept)", streamed);
}

static void describe_scan(const void *context, Buffer *out) {
    const Scan *scan = context;
    uint32_t part_count = scan->source->part_count;
    uint32_t answered = 0;
    for (uint32_t part = 0; scan->answered && part < part_count; part++)
        answered += bitmap_get(scan->answered, part);
    uint32_t live = scan->parts.count + answered;
    buffer_format(out, "row groups: %" PRIu32 " of %" PRIu32 ", %" PRIu32 " pruned", live,
                  part_count, part_count - live);
    if (!scan->source->ops->chunk_segments) describe_chunks(scan, out);
    if (answered > 0) buffer_format(out, "; statistics answered for %" PRIu32, answered);
    describe_skipped(out, "the threshold", atomic_load(&scan->threshold_skipped_parts),
                     "row group");
    describe_skipped(out, "Bloom filters", atomic_load(&scan->bloom_skipped_parts), "row group");
    describe_skipped(out, "page indexes", atomic_load(&scan->zone_skipped_rows), "row");
    describe_skipped(out, "dictionaries", atomic_load(&scan->dictionary_skipped_parts),
                     "row group");
}

static bool summarize(const Table *table, const ScanRequest *request, Arena *arena,
                      TableSummary *out, Error *err) {
    const ColumnarTable *whole = (const ColumnarTable *)table;
    if (whole->blocks.threshold > 0 || whole->answered) return true;
    ColumnarTable *rest = arena_copy(arena, whole, sizeof *whole, err);
    uint64_t *answered =
        arena_array(arena, bitmap_words(whole->source.part_count), sizeof *answered, err);
    TRY(rest && answered);
    summarize_parts(&whole->source, request, out, answered);
    rest->answered = answered;
    rest->table.row_count -= out->rows;
    out->rest = &rest->table;
    return true;
}

static bool fetch(const Table *table, const ScanRequest *request, const uint64_t *row_ids,
                  uint32_t count, Arena *scratch, Batch *out, Error *err) {
    return fetch_rows(source_of(table), request, row_ids, count, scratch, out, err);
}

static const TableOps columnar_ops = {.bounds = columnar_bounds,
                                      .summarize = summarize,
                                      .fetch = fetch,
                                      .sample = sample,
                                      .begin_scan = begin_scan,
                                      .open_cursor = open_cursor,
                                      .seek = seek,
                                      .next = next,
                                      .describe_scan = describe_scan};

bool columnar_table(const ColumnarSource *source, Arena *arena, const Table **out, Error *err) {
    ColumnarTable *columnar = arena_alloc(arena, sizeof *columnar, err);
    TRY(columnar);
    columnar->source = *source;
    columnar->table = (Table){.ops = &columnar_ops,
                              .label = source->label,
                              .columns = source->columns,
                              .column_count = source->column_count};
    for (uint32_t part = 0; part < source->part_count; part++)
        columnar->table.row_count += source->ops->part_rows(source->source, part);
    columnar->table.has_row_ids = columnar->table.row_count >> ROW_ID_LOW_BITS == 0 &&
                                  source->part_count >> (63 - ROW_ID_LOW_BITS) == 0;
    *out = &columnar->table;
    return true;
}

bool columnar_sample_blocks(BlockSample blocks, Arena *arena, const Table **table, Error *err) {
    const ColumnarTable *whole = (const ColumnarTable *)*table;
    if ((*table)->ops != &columnar_ops || whole->blocks.threshold > 0) return true;
    ColumnarTable *part = arena_alloc(arena, sizeof *part, err);
    TRY(part);
    *part = *whole;
    part->blocks = blocks;
    *table = &part->table;
    return true;
}
