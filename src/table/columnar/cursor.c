// Walks a morsel's wanted rows span by span through a sieve.
#include "base/hash.h"
#include "table/columnar/fetch.h"
#include "table/columnar/scan.h"
#include "table/columnar/scan_ahead.h"
#include "table/threshold.h"

#define NO_PART UINT32_MAX

typedef struct Cursor {
    ColumnarScan *scan;
    Skipper *skipper;
    Sieve *sieve;
    const SievePlan *sieve_plan; // The scan's, or one that also tests the threshold.
    Arena *sieve_arena;
    uint64_t threshold_version;
    uint32_t renewals, spans_until_renewal;
    ChunkCursor *chunks; // By slot of the stored columns.
    Segment row_ids;
    uint32_t part;
    const LivePart *live; // That of the morsel.
    WantedRows wanted;
    uint64_t *deleted; // A bit for each row of the part, in `deleted_arena`. NULL if none is set.
    Arena *deleted_arena;
    uint32_t range; // Of `wanted`: none before it reaches beyond `span_end`.
    uint64_t span_start, span_end, morsel_end; // Rows of the part.
} Cursor;

static SegmentSlice row_ids_of_span(Cursor *cursor) {
    uint32_t part_id = columnar_part_id(cursor->scan->source, cursor->part);
    cursor->row_ids = (Segment){.type = type_of(TYPE_INT64),
                                .encoding = ENCODING_FLAT,
                                .value_count = (uint32_t)(cursor->span_end - cursor->span_start),
                                .values = {.data = cursor->scan->row_offsets,
                                           .width = sizeof(uint16_t),
                                           .base = row_id_of(part_id, cursor->span_start)},
                                .stats = {.may_have_values = true}};
    return (SegmentSlice){.segment = &cursor->row_ids};
}

static ScanDriver driver_of(const Cursor *cursor) {
    return (ScanDriver){cursor->scan->ahead, cursor->skipper, cursor->sieve_plan};
}

static bool fetch_slot(void *context, uint32_t slot, SegmentSlice *out, Error *err) {
    Cursor *cursor = context;
    if (slot < cursor->scan->first_stored_slot) {
        *out = row_ids_of_span(cursor);
        return true;
    }
    ChunkCursor *chunk = &cursor->chunks[slot - cursor->scan->first_stored_slot];
    if (cursor->scan->ahead && !chunk_cursor_is_open(chunk))
        TRY(scan_ahead_require(driver_of(cursor), cursor->live, slot, &chunk->is_partial, err));
    return chunk_cursor_fetch(chunk, cursor->span_start, cursor->span_end, out, err);
}

bool columnar_open_cursor(void *context, Arena *arena, void **out, Error *err) {
    ColumnarScan *scan = context;
    Cursor *cursor = arena_alloc(arena, sizeof *cursor, err);
    TRY(cursor);
    *cursor = (Cursor){.scan = scan, .sieve_plan = scan->sieve_plan, .part = NO_PART};
    uint32_t slot_count = scan->stored.columns.count;
    TRY(cursor->chunks = arena_array(arena, slot_count, sizeof(ChunkCursor), err));
    for (uint32_t slot = 0; slot < slot_count; slot++)
        TRY(chunk_cursor_init(&cursor->chunks[slot], &scan->supply, slot, arena, err));
    *out = cursor;
    if (scan->source->ops->mark_deleted) TRY(cursor->deleted_arena = arena_child(arena, NULL, err));
    TRY(skipper_new(scan->source, scan->request, scan->sieve_plan, arena, &cursor->skipper, err));
    TRY(cursor->sieve_arena = scan->request->threshold ? arena_child(arena, NULL, err) : arena);
    return sieve_new(scan->sieve_plan, scan->supply.span_rows, fetch_slot, cursor,
                     cursor->sieve_arena, &cursor->sieve, err);
}

// If the threshold has tightened, makes a sieve that has it among its filters. A new sieve has
// forgotten what it knew of dictionaries, so a threshold that keeps moving is followed ever less
// closely.
static bool follow_threshold(Cursor *cursor, Error *err) {
    const ColumnarScan *scan = cursor->scan;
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
    ExprList own = scan->request->filters;
    uint32_t place = threshold_place(use, own);
    for (uint32_t i = 0; i <= own.count; i++) {
        if (condition && i == place) TRY(ARRAY_PUSH(arena, &request->filters, condition, err));
        if (i < own.count) TRY(ARRAY_PUSH(arena, &request->filters, own.items[i], err));
    }
    TRY(sieve_plan(request, arena, &cursor->sieve_plan, err));
    TRY(sieve_new(cursor->sieve_plan, scan->supply.span_rows, fetch_slot, cursor, arena,
                  &cursor->sieve, err));
    PartOfScan at = {.scan = scan, .part = cursor->part};
    if (at.part != NO_PART) sieve_assume(cursor->sieve, columnar_part_stats, &at);
    return true;
}

static const LivePart *find_part(const ColumnarScan *scan, uint64_t morsel) {
    const LivePart *live = scan->parts.items;
    for (uint32_t choices = scan->parts.count; choices > 1; choices -= choices / 2)
        if (live[choices / 2].first_morsel <= morsel) live += choices / 2;
    return live;
}

static bool find_deleted_rows(Cursor *cursor, const LivePart *live, Error *err) {
    const ColumnarSource *source = cursor->scan->source;
    cursor->deleted = NULL;
    if (cursor->wanted.count == 0 || columnar_count_deleted(source, live->part) == 0) return true;
    Arena *arena = cursor->deleted_arena;
    arena_reset(arena);
    TRY(cursor->deleted = arena_array(arena, bitmap_words(live->rows), sizeof(uint64_t), err));
    return source->ops->mark_deleted(source->source, live->part, cursor->scan->request, arena,
                                     cursor->deleted, err);
}

static bool enter_part(Cursor *cursor, const LivePart *live, Error *err) {
    const ColumnarScan *scan = cursor->scan;
    cursor->part = live->part;
    TRY(follow_threshold(cursor, err));
    PartOfScan at = {.scan = scan, .part = live->part};
    if (cursor->threshold_version > 0 &&
        !sieve_plan_admits(cursor->sieve_plan, columnar_part_stats, &at)) {
        cursor->wanted = (WantedRows){.reason = SKIP_BY_THRESHOLD};
        return true;
    }
    if (scan->ahead)
        cursor->wanted = scan_ahead_rows(scan->ahead, live);
    else
        TRY(skipper_find_rows(cursor->skipper, live->part, live->is_cached, &cursor->wanted, err));
    TRY(find_deleted_rows(cursor, live, err));
    bool is_sparse = live_part_is_sparse(live, cursor->wanted.count);
    for (uint32_t slot = 0; slot < scan->stored.columns.count; slot++)
        chunk_cursor_move(&cursor->chunks[slot], live->part, is_sparse);
    sieve_assume(cursor->sieve, columnar_part_stats, &at);
    return true;
}

static void count_skipped(ColumnarScan *scan, const LivePart *live, const WantedRows *wanted) {
    if (wanted->count == live->rows) return;
    switch (wanted->reason) {
    case SKIP_BY_THRESHOLD: atomic_fetch_add(&scan->threshold_skipped_parts, 1); break;
    case SKIP_BY_BLOOM: atomic_fetch_add(&scan->bloom_skipped_parts, 1); break;
    case SKIP_BY_DICTIONARY: atomic_fetch_add(&scan->dictionary_skipped_parts, 1); break;
    default: atomic_fetch_add(&scan->zone_skipped_rows, live->rows - wanted->count); break;
    }
}

// Values tend to rise with the rows, so a descending sort gets a cached part's last morsel first.
static uint64_t morsel_start(const ColumnarScan *scan, const LivePart *live, uint64_t turn) {
    const ThresholdUse *use = scan->request->threshold;
    if (use && use->in_any_order && use->descending && live->is_cached)
        turn = divide_up(live->rows, live->morsel_rows) - 1 - turn;
    return turn * live->morsel_rows;
}

bool columnar_poll(void *context, uint64_t morsel, IoNotice wake, bool *is_ready, Error *err) {
    Cursor *cursor = context;
    *is_ready = true;
    if (!cursor->scan->ahead) return true;
    TRY(follow_threshold(cursor, err));
    return scan_ahead_poll(driver_of(cursor), find_part(cursor->scan, morsel), wake, is_ready, err);
}

bool columnar_seek(void *context, uint64_t morsel, Error *err) {
    Cursor *cursor = context;
    const LivePart *live = cursor->live = find_part(cursor->scan, morsel);
    if (cursor->scan->ahead) TRY(scan_ahead_wait(driver_of(cursor), live, err));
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
    uint64_t part_id = columnar_part_id(cursor->scan->source, cursor->part);
    uint64_t block = part_id << 32 | cursor->span_start / SAMPLE_BLOCK_ROWS;
    return hash_word(hash_word(hash_word(block) ^ blocks.seed)) >= blocks.threshold;
}

bool columnar_next(void *context, Arena *scratch, Batch *out, bool *ended, Error *err) {
    Cursor *cursor = context;
    *ended = false;
    if (!sieve_has_rows(cursor->sieve)) {
        out->row_count = 0;
        *ended = !find_span(cursor);
        if (*ended && cursor->scan->ahead) scan_ahead_end_morsel(cursor->scan->ahead, cursor->live);
        if (*ended || !is_in_sample(cursor)) return true;
        if (cursor->spans_until_renewal > 0)
            cursor->spans_until_renewal--;
        else
            TRY(follow_threshold(cursor, err));
        TRY(sieve_start(cursor->sieve, (uint32_t)(cursor->span_end - cursor->span_start),
                        (DeletedSpan){cursor->deleted, cursor->span_start}, err));
    }
    return sieve_next(cursor->sieve, scratch, out, err);
}
