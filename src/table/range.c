// Rows are numbered in 128 bits, because a series may have 2^64 of them, and values are computed in
// wrapping arithmetic, which is exact because every one of them fits the type.
#include "table/range.h"

#include "expr/set_function.h"
#include "table/columnar/sample.h"
#include "table/columnar/sieve.h"
#include "table/travel.h"

// A filtered span is several batches long, so that its survivors make larger ones.
enum { FILTERED_SPAN_BATCHES = 4 };

typedef struct RangeTable {
    Table table;
    TableColumn column;
    int64_t first, step;
    UInt128 rows;
} RangeTable;

typedef struct RangeScan {
    const RangeTable *range;
    const SievePlan *sieve_plan;
    uint32_t morsel_rows, span_rows;
} RangeScan;

typedef struct RangeCursor {
    const RangeScan *scan;
    Sieve *sieve;
    void *values;
    Segment span; // Has no data until it is fetched.
    UInt128 span_start, morsel_end;
} RangeCursor;

static int64_t value_at(const RangeTable *range, UInt128 row) {
    return (int64_t)((uint64_t)range->first + (uint64_t)row * (uint64_t)range->step);
}

// Of at least one row.
static ChunkStats stats_of_rows(const RangeTable *range, UInt128 start, UInt128 end) {
    int64_t first = value_at(range, start);
    int64_t last = value_at(range, end - 1);
    return (ChunkStats){.may_have_values = true,
                        .has_min = true,
                        .has_max = true,
                        .min = value_integer(range->column.type, MIN(first, last)),
                        .max = value_integer(range->column.type, MAX(first, last))};
}

// The table has one column, which a request may name in several slots.
static void given_stats(const void *context, uint32_t slot, ChunkStats *out) {
    UNUSED(slot);
    *out = *(const ChunkStats *)context;
}

static Bounds range_bounds(const Table *table, uint32_t position) {
    UNUSED(position);
    const RangeTable *range = (const RangeTable *)table;
    ChunkStats stats = stats_of_rows(range, 0, MAX(range->rows, 1));
    return (Bounds){.has_range = true,
                    .min = value_as_integer(&stats.min),
                    .max = value_as_integer(&stats.max)};
}

static bool sample(const Table *table, const ScanRequest *request, Arena *arena, TableSample *out,
                   Error *err) {
    const RangeTable *range = (const RangeTable *)table;
    out->scanned_rows = (double)table->row_count;
    uint32_t count = (uint32_t)MIN(table->row_count, BATCH_MAX_ROWS);
    if (count == 0) return true;
    Vector picks;
    TRY(vector_alloc(range->column.type, count, arena, &picks, err));
    for (uint32_t i = 0; i < count; i++)
        storage_store_integer(type_storage(picks.type), picks.values, i,
                              value_at(range, sample_pick(i, count, table->row_count)));
    Batch batch;
    TRY(batch_alloc(request->columns.count, count, arena, &batch, err));
    for (uint32_t slot = 0; slot < batch.column_count; slot++) {
        batch.columns[slot] = picks;
        out->columns[slot] = (ColumnSample){.distinct = out->scanned_rows, .is_clustered = true};
    }
    return ARRAY_PUSH(arena, &out->batches, batch, err);
}

static bool begin_scan(const Table *table, const ScanRequest *request, Arena *arena, void **out,
                       uint64_t *morsel_count, Error *err) {
    RangeScan *scan = arena_alloc(arena, sizeof *scan, err);
    TRY(scan);
    scan->range = (const RangeTable *)table;
    scan->morsel_rows = MAX(request->morsel_rows, 2); // So that morsels can be counted in 64 bits.
    scan->span_rows =
        request->batch_rows * (request->filters.count > 0 ? FILTERED_SPAN_BATCHES : 1);
    TRY(sieve_plan(request, arena, &scan->sieve_plan, err));
    *morsel_count = (uint64_t)((scan->range->rows + scan->morsel_rows - 1) / scan->morsel_rows);
    *out = scan;
    return true;
}

static bool fetch_span(void *context, uint32_t slot, SegmentSlice *out, Error *err) {
    UNUSED(slot);
    UNUSED(err);
    RangeCursor *cursor = context;
    const RangeTable *range = cursor->scan->range;
    Segment *span = &cursor->span;
    if (!span->values.data) {
        span->values = (NarrowArray){.data = cursor->values, .width = type_width(span->type)};
        span->stats =
            stats_of_rows(range, cursor->span_start, cursor->span_start + span->value_count);
        narrow_kernels()->series(value_at(range, cursor->span_start), range->step,
                                 span->value_count, span->values.width, cursor->values);
    }
    *out = (SegmentSlice){.segment = span};
    return true;
}

static bool open_cursor(void *context, Arena *arena, void **out, Error *err) {
    const RangeScan *scan = context;
    RangeCursor *cursor = arena_alloc(arena, sizeof *cursor, err);
    TRY(cursor);
    cursor->scan = scan;
    cursor->span = (Segment){.type = scan->range->column.type, .encoding = ENCODING_FLAT};
    TRY(cursor->values = arena_buffer(arena, scan->span_rows, type_width(cursor->span.type), err));
    *out = cursor;
    return sieve_new(scan->sieve_plan, scan->span_rows, fetch_span, cursor, arena, &cursor->sieve,
                     err);
}

static bool seek(void *context, uint64_t morsel, Error *err) {
    UNUSED(err);
    RangeCursor *cursor = context;
    const RangeScan *scan = cursor->scan;
    cursor->span_start = (UInt128)morsel * scan->morsel_rows;
    cursor->span.value_count = 0;
    cursor->morsel_end = MIN(cursor->span_start + scan->morsel_rows, scan->range->rows);
    sieve_discard(cursor->sieve);

    ChunkStats stats = stats_of_rows(scan->range, cursor->span_start, cursor->morsel_end);
    if (sieve_plan_admits(scan->sieve_plan, given_stats, &stats))
        sieve_assume(cursor->sieve, given_stats, &stats);
    else
        cursor->morsel_end = cursor->span_start;
    return true;
}

static bool next(void *context, Arena *scratch, Batch *out, bool *ended, Error *err) {
    RangeCursor *cursor = context;
    UInt128 span_end = cursor->span_start + cursor->span.value_count;
    *ended = !sieve_has_rows(cursor->sieve) && span_end == cursor->morsel_end;
    if (*ended) return true;
    if (!sieve_has_rows(cursor->sieve)) {
        cursor->span_start = span_end;
        cursor->span.value_count =
            (uint32_t)MIN(cursor->scan->span_rows, cursor->morsel_end - span_end);
        cursor->span.values.data = NULL;
        TRY(sieve_start(cursor->sieve, cursor->span.value_count, (DeletedSpan){0}, err));
    }
    return sieve_next(cursor->sieve, scratch, out, err);
}

static const TableOps range_ops = {.bounds = range_bounds,
                                   .sample = sample,
                                   .begin_scan = begin_scan,
                                   .open_cursor = open_cursor,
                                   .seek = seek,
                                   .next = next};

// ---- Shares

// Its name, type, first value, step and rows are set.
static const Table *complete(RangeTable *range, const char *label) {
    range->table = (Table){.ops = &range_ops,
                           .label = label,
                           .columns = &range->column,
                           .column_count = 1,
                           .row_count = (uint64_t)MIN(range->rows, UINT64_MAX),
                           .travel = &range_travel};
    return &range->table;
}

static bool split(const Table *table, const SplitRequest *request, Arena *arena, TableShares *out,
                  Error *err) {
    const RangeTable *whole = (const RangeTable *)table;
    uint32_t count = (uint32_t)MAX(MIN(whole->rows, request->wanted), 1);
    for (uint32_t i = 0; i < count; i++) {
        RangeTable *share = arena_copy(arena, whole, sizeof *whole, err);
        TRY(share);
        UInt128 start = whole->rows * i / count;
        share->first = value_at(whole, start);
        share->rows = whole->rows * (i + 1) / count - start;
        TRY(ARRAY_PUSH(arena, out, complete(share, table->label), err));
    }
    return true;
}

static bool carry(Crate *crate, const Table **table) {
    RangeTable *range = (RangeTable *)*table;
    TRY(CRATE_ALLOCATE(crate, range, 1) && crate_text(crate, &range->table.label));
    TRY(crate_column_item(crate, &range->column));
    TRY(CRATE_CHECK(crate, type_is_integer(range->column.type), "a series"));
    TRY(CRATE_SIGNED(crate, range->first) && CRATE_SIGNED(crate, range->step));
    TRY(CRATE_UP_TO(crate, range->rows, (UInt128)1 << 64));
    if (crate_is_reading(crate)) *table = complete(range, range->table.label);
    return true;
}

const TableTravel range_travel = {"range", split, carry};

bool range_table(const char *column_name, Type type, int64_t first, int64_t last, int64_t step,
                 bool inclusive, Arena *arena, const Table **out, Error *err) {
    RangeTable *range = arena_alloc(arena, sizeof *range, err);
    TRY(range);
    range->column = (TableColumn){.name = column_name, .type = type};
    range->first = first;
    range->step = step;
    TRY(series_length(first, last, step, inclusive, &range->rows, err));
    *out = complete(range, inclusive ? "generate_series" : "range");
    return true;
}
