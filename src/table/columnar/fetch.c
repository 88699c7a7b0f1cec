#include "table/columnar/fetch.h"

#include "base/hash.h"
#include "io/ahead/read_ahead.h"
#include "table/columnar/scan.h"

// An excerpt never straddles two spans. With more rows than the limit, most pages are decoded
// anyway, and the chunk is cached as for any sparse scan.
enum { EXCERPT_ROWS = SEGMENT_ROWS / 256, MAX_EXCERPTS_PER_CHUNK = 32 };

typedef struct Fetch {
    const ColumnarSource *source;
    const ScanRequest *request;
    RowIdBatches batches;
    ReadAhead *ahead; // NULL unless the source is remote.
} Fetch;

typedef struct BatchIds {
    const uint64_t *items;
    uint32_t count, part;
} BatchIds;

// Of one column of one batch.
typedef struct Fetcher {
    const ColumnarSource *source;
    ScanRequest request; // For the one column.
    uint32_t part;
    Arena arena;
    bool is_open;
    ChunkSupply supply;
    ChunkCursor cursor;
    uint64_t excerpt_start;
} Fetcher;

static uint64_t row_in_part(uint64_t row_id) {
    return row_id & (row_id_of(1, 0) - 1);
}

// The source's count of parts if it is a share that lacks the row.
static uint32_t part_of_row(const ColumnarSource *source, uint64_t row_id) {
    uint64_t id = row_id >> ROW_ID_LOW_BITS;
    if (!source->part_ids) return (uint32_t)id;
    uint32_t first = 0;
    for (uint32_t choices = source->part_count; choices > 1; choices -= choices / 2)
        if (source->part_ids[first + choices / 2] <= id) first += choices / 2;
    return first < source->part_count && source->part_ids[first] == id ? first : source->part_count;
}

static bool read_rows(Fetcher *fetcher, uint64_t first, uint32_t count, Vector *out, Error *err) {
    Arena *arena = &fetcher->arena;
    if (!fetcher->is_open) {
        TRY(chunk_supply_init(&fetcher->supply, fetcher->source, &fetcher->request, arena, err));
        TRY(chunk_cursor_init(&fetcher->cursor, &fetcher->supply, 0, arena, err));
        chunk_cursor_move(&fetcher->cursor, fetcher->part, true);
        fetcher->cursor.is_partial = fetcher->source->remote_files.count > 0;
        fetcher->is_open = true;
    }
    SegmentSlice slice;
    TRY(chunk_cursor_fetch(&fetcher->cursor, first, first + count, &slice, err));
    return segment_read(slice, count, arena, out, err);
}

static bool load_excerpt(void *context, Arena *arena, const void **contents, Error *err) {
    Fetcher *fetcher = context;
    const ColumnarSource *source = fetcher->source;
    uint64_t left = source->ops->part_rows(source->source, fetcher->part) - fetcher->excerpt_start;
    uint32_t count = (uint32_t)MIN(left, EXCERPT_ROWS);
    Vector rows, *kept = arena_alloc(arena, sizeof *kept, err);
    *contents = kept;
    return kept && read_rows(fetcher, fetcher->excerpt_start, count, &rows, err) &&
           vector_copy(&rows, count, arena, kept, err);
}

static ChunkKey excerpt_key(ChunkKey of_chunk, uint64_t start) {
    of_chunk.words[0] |= CHUNK_KEY_EXCERPT;
    of_chunk.words[2] = hash_word(hash_word(of_chunk.words[2]) ^ start);
    return of_chunk;
}

static bool read_excerpt(Fetcher *fetcher, ColumnCache *cache, ChunkKey key, uint64_t row,
                         Value *out, Error *err) {
    fetcher->excerpt_start = row - row % EXCERPT_ROWS;
    key = excerpt_key(key, fetcher->excerpt_start);
    const void *contents;
    TRY(cache_fetch(cache, &key, load_excerpt, fetcher, &fetcher->arena, &contents, err));
    Vector excerpt = *(const Vector *)contents;
    // A cached nested type points into the statement that loaded it.
    excerpt.type = fetcher->source->columns[fetcher->request.positions[0]].type;
    *out = vector_get(&excerpt, row % EXCERPT_ROWS);
    return true;
}

static bool keep_value(Value value, uint32_t row, Vector *column, Arena *scratch, Error *err) {
    if (value.is_null) {
        value = value_null(column->type);
        TRY(vector_add_validity(column, scratch, err));
        bitmap_clear(column->validity, row);
    } else if (type_storage(column->type) == STORAGE_STRING) {
        TRY(string_keep(&value.as.string, scratch, err));
    }
    size_t width = type_width(column->type);
    memcpy((uint8_t *)column->values + row * width, &value.as, width);
    return true;
}

static bool fetch_column(Fetcher *fetcher, const uint64_t *row_ids, uint32_t count, Arena *scratch,
                         Vector *out, Error *err) {
    const ColumnarSource *source = fetcher->source;
    uint32_t position = fetcher->request.positions[0];
    ColumnCache *cache = fetcher->request.cache;
    ChunkKey key = {0};
    bool uses_excerpts = cache && !source->ops->chunk_segments && count <= MAX_EXCERPTS_PER_CHUNK;
    if (uses_excerpts) {
        key = source->ops->chunk_key(source->source, fetcher->part, position);
        uses_excerpts = !cache_contains(cache, &key);
    }
    if (uses_excerpts) fetcher->request.cache = NULL;

    TRY(vector_alloc(source->columns[position].type, count, scratch, out, err));
    for (uint32_t i = 0; i < count; i++) {
        uint64_t row = row_in_part(row_ids[i]);
        Value value;
        if (uses_excerpts) {
            TRY(read_excerpt(fetcher, cache, key, row, &value, err));
        } else {
            Vector single;
            TRY(read_rows(fetcher, row, 1, &single, err));
            value = vector_get(&single, 0);
        }
        TRY(keep_value(value, i, out, scratch, err));
    }
    return true;
}

static BatchIds ids_of(const Fetch *fetch, uint32_t batch) {
    uint32_t start = batch > 0 ? fetch->batches.ends[batch - 1] : 0;
    const uint64_t *ids = fetch->batches.ids + start;
    return (BatchIds){ids, fetch->batches.ends[batch] - start, part_of_row(fetch->source, *ids)};
}

bool fetch_batch(void *context, uint32_t batch, Arena *scratch, Batch *out, Error *err) {
    Fetch *fetch = context;
    const ScanRequest *request = fetch->request;
    BatchIds ids = ids_of(fetch, batch);
    if (fetch->ahead) TRY(read_ahead_wait(fetch->ahead, batch, fetch, err));
    TRY(batch_alloc(request->columns.count, ids.count, scratch, out, err));
    for (uint32_t slot = 0; slot < out->column_count; slot++) {
        Fetcher fetcher = {.source = fetch->source, .request = *request, .part = ids.part};
        fetcher.request.positions += slot;
        fetcher.request.columns = (ColumnList){.items = request->columns.items + slot, .count = 1};
        fetcher.request.output_count = 1;
        arena_init(&fetcher.arena, scratch->account);
        bool fetched =
            fetch_column(&fetcher, ids.items, ids.count, scratch, &out->columns[slot], err);
        arena_release(&fetcher.arena);
        TRY(fetched);
    }
    if (fetch->ahead) read_ahead_finish(fetch->ahead, batch);
    return true;
}

// ---- Reading ahead

// The rows around the wanted ones, as far as the cache lacks them.
static bool find_missing_rows(const Fetch *fetch, BatchIds ids, uint32_t position, Arena *arena,
                              RowRanges *out, Error *err) {
    const ColumnarSource *source = fetch->source;
    ColumnCache *cache = fetch->request->cache;
    ChunkKey key = source->ops->chunk_key(source->source, ids.part, position);
    if (cache && cache_contains(cache, &key)) return true;
    uint64_t part_rows = source->ops->part_rows(source->source, ids.part);
    for (uint32_t i = 0; i < ids.count; i++) {
        uint64_t row = row_in_part(ids.items[i]), start = row - row % EXCERPT_ROWS;
        RowRange around = {start, MIN(start + EXCERPT_ROWS, part_rows)};
        ChunkKey excerpt = excerpt_key(key, start);
        if (cache && ids.count <= MAX_EXCERPTS_PER_CHUNK && cache_contains(cache, &excerpt))
            continue;
        if (out->count > 0 && out->items[out->count - 1].end >= start)
            out->items[out->count - 1].end = around.end;
        else
            TRY(ARRAY_PUSH(arena, out, around, err));
    }
    return true;
}

static bool list_reads(void *context, uint32_t batch, uint32_t stage, ReadList *out, Error *err) {
    const Fetch *fetch = context;
    const ColumnarSource *source = fetch->source;
    BatchIds ids = ids_of(fetch, batch);
    for (uint32_t slot = 0; slot < fetch->request->columns.count; slot++) {
        uint32_t position = fetch->request->positions[slot];
        ChunkNeed need = {.kind = stage == 0 ? NEED_PLACES : NEED_ROWS};
        TRY(find_missing_rows(fetch, ids, position, out->arena, &need.rows, err));
        if (need.rows.count > 0)
            TRY(source->ops->chunk_reads(source->source, ids.part, position, &need, out, err));
    }
    return true;
}

bool fetch_begin(const ColumnarSource *source, const ScanRequest *request, RowIdBatches batches,
                 Arena *arena, void **out, Error *err) {
    Fetch *fetch = *out = arena_alloc(arena, sizeof *fetch, err);
    TRY(fetch);
    *fetch = (Fetch){.source = source, .request = request, .batches = batches};
    for (uint32_t batch = 0; batch < batches.count; batch++)
        if (ids_of(fetch, batch).part >= source->part_count)
            return FAIL(err, SQLSTATE_INTERNAL_ERROR, "a row to be fetched is not in %s",
                        source->label);
    ReadPlan plan = {.item_count = batches.count,
                     .stage_count = 2,
                     .list = list_reads,
                     .cancelled = request->cancelled};
    return source->remote_files.count == 0 || read_ahead_new(plan, arena, &fetch->ahead, err);
}

void fetch_describe(const void *context, Facts *out) {
    columnar_describe_traffic(((const Fetch *)context)->source, out);
}
