// Makes a table of a columnar source, and answers the planner's questions about it.
#include "io/ahead/read_ahead.h"
#include "table/columnar/fetch.h"
#include "table/columnar/sample.h"
#include "table/columnar/scan.h"
#include "table/columnar/summary.h"

enum { MAX_SAMPLED_PARTS = 4 };

typedef struct KnownBounds {
    bool is_known;
    Bounds bounds;
} KnownBounds;

static const ColumnarSource *source_of(const Table *table) {
    return &((const ColumnarTable *)table)->source;
}

static uint64_t known_deleted(const ColumnarSource *source, uint32_t part) {
    uint64_t count = columnar_count_deleted(source, part);
    return count == ROWS_UNKNOWN ? 0 : count;
}

static Bounds bounds_of_parts(const ColumnarSource *source, uint32_t position) {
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

static Bounds columnar_bounds(const Table *table, uint32_t position) {
    const ColumnarSource *source = source_of(table);
    if (position == ROW_ID_POSITION) {
        uint32_t count = source->part_count;
        uint32_t end = count > 0 ? columnar_part_id(source, count - 1) + 1 : 0;
        return (Bounds){.has_range = true, .max = row_id_of(end, 0)};
    }
    KnownBounds *known = &((const ColumnarTable *)table)->known_bounds[position];
    if (!known->is_known) *known = (KnownBounds){true, bounds_of_parts(source, position)};
    return known->bounds;
}

typedef struct SampledChunk {
    uint32_t part, column;
} SampledChunk;

typedef struct Sampling {
    const Table *table;
    const ScanRequest *request;
    const LivePart *parts[MAX_SAMPLED_PARTS];
    uint32_t part_count;
    Arena *arena;
    TableSample *sample;
    ARRAY(SampledChunk) uncached;
} Sampling;

static bool list_sample_reads(void *context, uint32_t index, uint32_t stage, ReadList *out,
                              Error *err) {
    UNUSED(stage);
    const Sampling *sampling = context;
    const ScanRequest *request = sampling->request;
    for (uint32_t slot = 0; slot < request->columns.count; slot++)
        TRY(chunk_sample_reads(source_of(sampling->table), sampling->parts[index]->part,
                               request->positions[slot], request->cache, out, err));
    return true;
}

// What fails here is tried again when the sample is needed, and reported then.
static bool cache_sample(void *context, uint32_t member, uint64_t index, Error *err) {
    UNUSED(member);
    const Sampling *sampling = context;
    SampledChunk chunk = sampling->uncached.items[index];
    Arena holder;
    arena_init(&holder, sampling->arena->account);
    const ChunkSample *sample;
    bool is_taken = chunk_sample(source_of(sampling->table), chunk.part, chunk.column,
                                 sampling->request->cache, &holder, &sample, err);
    arena_release(&holder);
    return is_taken || !error_is(err, SQLSTATE_QUERY_CANCELED);
}

// Each sample decodes a page or more, so the workers take those of local files side by side.
static bool cache_samples(Sampling *sampling, Error *err) {
    const ColumnarSource *source = source_of(sampling->table);
    const ScanRequest *request = sampling->request;
    if (!request->workers || request->workers->count <= 1 || !request->cache ||
        source->ops->chunk_segments || source->remote_files.count > 0)
        return true;
    for (uint32_t i = 0; i < sampling->part_count; i++) {
        for (uint32_t slot = 0; slot < request->columns.count; slot++) {
            SampledChunk chunk = {sampling->parts[i]->part, request->positions[slot]};
            if (!chunk_sample_is_cached(source, chunk.part, chunk.column, request->cache))
                TRY(ARRAY_PUSH(sampling->arena, &sampling->uncached, chunk, err));
        }
    }
    return parallel_for(request->workers, sampling->uncached.count, cache_sample, sampling,
                        sampling->arena, err);
}

// Adds a batch, and the part's share of each column's distinct count.
static bool sample_part(void *context, uint32_t member, uint64_t index, Error *err) {
    UNUSED(member);
    const Sampling *sampling = context;
    const Table *table = sampling->table;
    const ScanRequest *request = sampling->request;
    const LivePart *live = sampling->parts[index];
    Arena *arena = sampling->arena;
    TableSample *out = sampling->sample;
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
            chunk_sample_distinct(chunk, (double)live->rows, (double)table->row_count) /
            sampling->part_count;
    }
    for (uint32_t slot = 0; slot < batch.column_count; slot++)
        batch.columns[slot].value_count = batch.row_count;
    return ARRAY_PUSH(arena, &out->batches, batch, err);
}

static bool sample(const Table *table, const ScanRequest *request, Arena *arena, TableSample *out,
                   Error *err) {
    ColumnarScan scan = {.source = source_of(table),
                         .request = request,
                         .answered = ((const ColumnarTable *)table)->answered};
    TRY(sieve_plan(request, arena, &scan.sieve_plan, err));
    TRY(columnar_find_live_parts(&scan, arena, err));
    for (uint32_t i = 0; i < scan.parts.count; i++)
        out->scanned_rows += (double)(scan.parts.items[i].rows -
                                      known_deleted(scan.source, scan.parts.items[i].part));
    out->scanned_rows *= 1 - (double)((const ColumnarTable *)table)->blocks.threshold * 0x1p-64;
    uint32_t count = MIN(scan.parts.count, MAX_SAMPLED_PARTS);
    Sampling sampling = {table, request, .part_count = count, .arena = arena, .sample = out};
    for (uint32_t i = 0; i < count; i++)
        sampling.parts[i] = &scan.parts.items[sample_pick(i, count, scan.parts.count)];
    TRY(cache_samples(&sampling, err));
    ReadPlan plan = {.item_count = count,
                     .stage_count = scan.source->remote_files.count > 0,
                     .list = list_sample_reads};
    Workers alone = {.count = 1, .cancelled = request->cancelled};
    return read_ahead_for(plan, &alone, sample_part, &sampling, arena, err);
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

static bool begin_fetch(const Table *table, const ScanRequest *request, RowIdBatches batches,
                        Arena *arena, void **out, Error *err) {
    return fetch_begin(source_of(table), request, batches, arena, out, err);
}

static const TableOps columnar_ops = {.bounds = columnar_bounds,
                                      .summarize = summarize,
                                      .begin_fetch = begin_fetch,
                                      .fetch = fetch_batch,
                                      .describe_fetch = fetch_describe,
                                      .sample = sample,
                                      .begin_scan = columnar_begin_scan,
                                      .open_cursor = columnar_open_cursor,
                                      .poll = columnar_poll,
                                      .seek = columnar_seek,
                                      .next = columnar_next,
                                      .describe_scan = columnar_describe_scan};

bool columnar_table(const ColumnarSource *source, Arena *arena, const Table **out, Error *err) {
    ColumnarTable *columnar = arena_alloc(arena, sizeof *columnar, err);
    TRY(columnar);
    columnar->source = *source;
    TRY(columnar->known_bounds =
            arena_array(arena, source->column_count, sizeof(KnownBounds), err));
    columnar->table = (Table){.ops = &columnar_ops,
                              .label = source->label,
                              .columns = source->columns,
                              .column_count = source->column_count};
    for (uint32_t part = 0; part < source->part_count; part++)
        columnar->table.row_count += source->ops->part_rows(source->source, part);
    columnar->table.has_row_ids = columnar->table.row_count >> ROW_ID_LOW_BITS == 0 &&
                                  source->part_count >> (63 - ROW_ID_LOW_BITS) == 0;
    for (uint32_t part = 0; part < source->part_count; part++)
        columnar->table.row_count -= known_deleted(source, part);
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
