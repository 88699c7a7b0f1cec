#include "table/columnar/chunk.h"

#include "base/cancel.h"
#include "base/size.h"
#include "table/columnar/visits.h"

// Shares of the budget. Pinned chunks cannot be evicted, so loads are given up beyond a quarter and
// cached chunks are passed over beyond a half. A scan that outgrows the cache keeps its first
// chunks there and streams the rest: if it cached all, each would be evicted before its next use.
#define MAX_LOADING_SHARE 0.25
#define MAX_PINNED_SHARE 0.5
#define MAX_SCAN_SHARE 0.75
#define MAX_STREAMING_SHARE 0.125

// Fresh memory can cost more than decoding does. On a Zen 3 virtual machine, LIKE over 900 MB of
// URLs took 0.9 s of CPU when streamed and 2.9 s when kept. So text that takes more than a number
// would is costly to keep. So is any chunk under a filter, since a stream finishes decoding only
// the rows that pass. Once a scan has met this much of those, it keeps nothing more that no other
// query has asked for: its next run will be filling the cache in any case.
enum { MAX_COMPACT_ROW_BYTES = 8 };
#define MAX_UNPROVEN_COSTLY_BYTES (8 * MIB)

// Generous guesses at the working memory that streaming takes for one value. A list may be an
// embedding of thousands of floats.
enum { STREAMED_NESTED_BYTES = 16384, STREAMED_TEXT_BYTES = 1024, STREAMED_FIXED_BYTES = 64 };
enum { MIN_SPAN_ROWS = SEGMENT_ROWS / 256, MAX_SPAN_BATCHES = SEGMENT_ROWS / BATCH_MAX_ROWS };
enum { MAX_MEASURED_PARTS = 16 };

static bool exceeds_share(const ChunkSupply *supply, size_t bytes, double share) {
    return (double)bytes > (double)supply->budget_bytes * share;
}

// The text of an average row, in the widest of a few parts.
static uint64_t measure_row_bytes(const ColumnarSource *source, const ScanRequest *request) {
    uint64_t most_bytes = 0;
    uint32_t step = (uint32_t)divide_up(source->part_count, MAX_MEASURED_PARTS);
    for (uint32_t part = 0; source->ops->chunk_outline && part < source->part_count; part += step) {
        uint64_t rows = MAX(source->ops->part_rows(source->source, part), 1), bytes = 0;
        for (uint32_t slot = 0; slot < request->columns.count; slot++) {
            ChunkOutline outline = {0};
            source->ops->chunk_outline(source->source, part, request->positions[slot], &outline);
            bytes += MIN(outline.text_bytes / rows, UINT32_MAX);
        }
        most_bytes = MAX(most_bytes, bytes);
    }
    return most_bytes;
}

static uint32_t choose_span_rows(const ChunkSupply *supply) {
    const ScanRequest *request = supply->request;
    size_t row_bytes = 0;
    for (uint32_t slot = 0; slot < request->columns.count; slot++) {
        Type type = supply->source->columns[request->positions[slot]].type;
        if (type_is_nested(type))
            row_bytes += STREAMED_NESTED_BYTES;
        else
            row_bytes +=
                type_storage(type) == STORAGE_STRING ? STREAMED_TEXT_BYTES : STREAMED_FIXED_BYTES;
    }
    row_bytes *= machine()->cpu_count;
    uint32_t rows = SEGMENT_ROWS;
    // A query has short batches when its rows have proved wider than these guesses.
    uint32_t max_rows = request->batch_rows * MAX_SPAN_BATCHES;
    while (rows > MIN_SPAN_ROWS &&
           (rows > max_rows || exceeds_share(supply, rows * row_bytes, MAX_STREAMING_SHARE)))
        rows /= 2;
    // What the files show to be wide is worth even shorter spans, and so shorter batches.
    size_t measured_bytes = measure_row_bytes(supply->source, request) * machine()->cpu_count;
    while (rows % 2 == 0 && exceeds_share(supply, rows * measured_bytes, MAX_STREAMING_SHARE))
        rows /= 2;
    return exceeds_share(supply, rows * measured_bytes, MAX_STREAMING_SHARE) ? 1 : rows;
}

bool chunk_supply_init(ChunkSupply *supply, const ColumnarSource *source,
                       const ScanRequest *request, Arena *arena, Error *err) {
    *supply = (ChunkSupply){.source = source,
                            .request = request,
                            .id = request->visitor ? request->visitor : visits_new_number(),
                            .pool = arena->account->pool,
                            .budget_bytes = pool_budget(arena->account->pool)};
    supply->span_rows = choose_span_rows(supply);
    size_t chunk_count = (size_t)source->part_count * request->columns.count;
    TRY(supply->used = arena_array(arena, bitmap_words(chunk_count), sizeof *supply->used, err));
    TRY(supply->too_large = arena_array(arena, request->columns.count, sizeof(atomic_bool), err));
    return true;
}

bool chunk_supply_can_load(const ChunkSupply *supply, uint32_t part) {
    const ColumnarSource *source = supply->source;
    uint64_t rows = MIN(source->ops->part_rows(source->source, part), supply->budget_bytes);
    double bytes = 0;
    for (uint32_t slot = 0; slot < supply->request->columns.count; slot++) {
        ChunkOutline outline = {0};
        source->ops->chunk_outline(source->source, part, supply->request->positions[slot],
                                   &outline);
        bytes += (double)MAX(outline.text_bytes, rows * MAX_COMPACT_ROW_BYTES);
    }
    return bytes * machine()->cpu_count <= (double)supply->budget_bytes * MAX_LOADING_SHARE;
}

static uint32_t position_of(const ChunkCursor *cursor) {
    return cursor->supply->request->positions[cursor->slot];
}

static void close_reader(ChunkCursor *cursor) {
    arena_release(&cursor->scratch);
    arena_release(&cursor->reader_arena);
    cursor->reader = NULL;
}

// Segments go to `arena`, or are for passing use if that is NULL.
static bool open_reader(ChunkCursor *cursor, Arena *arena, Error *err) {
    const ColumnarSource *source = cursor->supply->source;
    uint32_t position = position_of(cursor);
    close_reader(cursor);
    ChunkStats declared;
    source->ops->chunk_stats(source->source, cursor->part, position, &declared);
    cursor->encoder = encoder_new(source->columns[position].type, &declared, arena);
    cursor->segment_start = cursor->decoded_rows = cursor->counted_bytes = 0;
    void *reader;
    TRY(source->ops->open_chunk(source->source, cursor->part, position, &cursor->reader_arena,
                                &reader, err));
    cursor->reader = reader;
    if (arena && source->ops->keep_text)
        cursor->encoder.text_is_kept = source->ops->keep_text(reader, arena);
    return true;
}

// Decodes up to `max_rows` more rows, and only skips them if `out` is NULL.
static bool decode(ChunkCursor *cursor, uint32_t max_rows, Segment *out, Error *err) {
    const ColumnarSource *source = cursor->supply->source;
    TRY(cancel_check(cursor->supply->request->cancelled, err));
    uint32_t rows = (uint32_t)MIN(max_rows, cursor->part_rows - cursor->decoded_rows);
    arena_reset(&cursor->scratch);
    Vector vector;
    TRY(source->ops->read_chunk(cursor->reader, rows, &cursor->scratch, &vector, err));
    cursor->segment_start = cursor->decoded_rows;
    cursor->decoded_rows += rows;
    if (!out || encoder_encode(&cursor->encoder, &vector, rows, &cursor->scratch, out, err))
        return true;
    if (error_is(err, SQLSTATE_DATA_CORRUPTED) && source->ops->locate_error)
        source->ops->locate_error(source->source, cursor->part, position_of(cursor), err);
    return false;
}

static bool check_room(const ChunkCursor *cursor, size_t extra_bytes, Error *err) {
    const ChunkSupply *supply = cursor->supply;
    size_t bytes = cache_pinned_bytes(supply->request->cache) + extra_bytes;
    if (atomic_load(&supply->too_large[cursor->slot]) ||
        exceeds_share(supply, bytes, MAX_LOADING_SHARE))
        return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "the column cache has no room for the chunk");
    return true;
}

// Sizes the arena's next piece by what the segments to come are likely to need, so that a chunk
// lies in a few large pieces and the last is not left half empty.
static void size_next_piece(Arena *arena, size_t segment_bytes, size_t segments_left) {
    size_t expected = MAX(segment_bytes * segments_left, POOL_PAGE_BYTES);
    arena->next_chunk_bytes = MIN((size_t)1 << (bit_width(expected) - 1), POOL_BLOCK_BYTES);
}

static ChunkOutline outline_of(const ChunkCursor *cursor) {
    const ColumnarSource *source = cursor->supply->source;
    ChunkOutline outline = {0};
    if (source->ops->chunk_outline)
        source->ops->chunk_outline(source->source, cursor->part, position_of(cursor), &outline);
    return outline;
}

static const CacheLabel *make_label(const ChunkCursor *cursor, const Segment *segments,
                                    size_t count, Arena *arena, Error *err) {
    ChunkOutline outline = outline_of(cursor);
    const char *column = cursor->supply->source->columns[position_of(cursor)].name;
    CacheLabel label = {.column = arena_text(arena, column, strlen(column), err),
                        .encoding = segments_encoding_name(segments, count),
                        .part = outline.number,
                        .rows = cursor->part_rows};
    if (outline.file) label.file = arena_text(arena, outline.file, strlen(outline.file), err);
    if (!label.column || (outline.file && !label.file)) return NULL;
    return arena_copy(arena, &label, sizeof label, err);
}

static bool load_segments(void *context, Arena *arena, const void **contents, Error *err) {
    ChunkCursor *cursor = context;
    size_t count = divide_up(cursor->part_rows, SEGMENT_ROWS);
    TRY(check_room(cursor, count * sizeof(Segment), err));
    Segment *segments = arena_array(arena, count, sizeof *segments, err);
    TRY(segments && open_reader(cursor, arena, err));
    for (size_t i = 0; i < count; i++) {
        size_t bytes_before = cursor->encoder.stored_bytes;
        TRY(decode(cursor, SEGMENT_ROWS, &segments[i], err));
        TRY(check_room(cursor, 0, err));
        // The first segment's size says little, because it includes the dictionary.
        size_t segment_bytes = i > 0 ? cursor->encoder.stored_bytes - bytes_before : 0;
        size_next_piece(arena, segment_bytes, count - i - 1);
    }
    TRY(cursor->loaded_label = make_label(cursor, segments, count, arena, err));
    *contents = segments;
    return true;
}

// Whether a chunk that may never be wanted again costs little to keep.
static bool is_cheap_to_keep(const ChunkCursor *cursor) {
    ChunkSupply *supply = cursor->supply;
    if (cursor->is_sparse) return false;
    uint64_t compact_bytes = MIN(cursor->part_rows, supply->budget_bytes) * MAX_COMPACT_ROW_BYTES;
    uint64_t bytes = MIN(outline_of(cursor).text_bytes, supply->budget_bytes);
    size_t used_bytes = pool_stats(supply->pool).used_bytes;
    if (exceeds_share(supply, used_bytes + MAX(bytes, compact_bytes), MAX_SCAN_SHARE)) return false;
    if (supply->source->remote_files.count > 0) return true; // Fetching it again costs more.
    if (supply->request->first_visit == FIRST_VISIT_KEEPS_REMOTE) return false;
    if (bytes > compact_bytes)
        atomic_fetch_add(&supply->costly_bytes, bytes);
    else if (supply->request->filters.count > 0 || supply->request->key_filters.count > 0)
        atomic_fetch_add(&supply->costly_bytes, outline_of(cursor).stored_bytes);
    return atomic_load(&supply->costly_bytes) <= MAX_UNPROVEN_COSTLY_BYTES;
}

static bool is_admitted(const ChunkCursor *cursor, const ChunkKey *key) {
    ChunkSupply *supply = cursor->supply;
    if (cursor->is_partial || atomic_load(&supply->too_large[cursor->slot]) ||
        exceeds_share(supply, atomic_load(&supply->cached_bytes), MAX_SCAN_SHARE) ||
        exceeds_share(supply, outline_of(cursor).text_bytes, MAX_LOADING_SHARE))
        return false;
    return supply->request->first_visit == FIRST_VISIT_KEEPS_ALL || is_cheap_to_keep(cursor) ||
           !cache_is_first_visit(supply->request->cache, key, supply->id);
}

// Leaves the cursor without an entry if the chunk has to be streamed.
static bool pin_chunk(ChunkCursor *cursor, Error *err) {
    ChunkSupply *supply = cursor->supply;
    const ColumnarSource *source = supply->source;
    ColumnCache *cache = supply->request->cache;
    if (!cache || exceeds_share(supply, cache_pinned_bytes(cache), MAX_PINNED_SHARE)) return true;
    ChunkKey key = source->ops->chunk_key(source->source, cursor->part, position_of(cursor));
    cursor->entry = cache_try_pin(cache, &key);
    if (cursor->entry || !is_admitted(cursor, &key)) return true;
    Error load_error;
    bool pinned = cache_pin(cache, &key, load_segments, cursor, supply->request->cancelled,
                            &cursor->entry, &load_error);
    close_reader(cursor);
    if (cursor->loaded_label) cache_entry_set_label(cursor->entry, cursor->loaded_label);
    if (pinned) return true;
    if (error_is(&load_error, SQLSTATE_OUT_OF_MEMORY)) {
        atomic_store(&supply->too_large[cursor->slot], true);
        return true;
    }
    *err = load_error;
    return false;
}

// Whether this is the scan's first use of the chunk. Several cursors may share a part.
static bool note_use(ChunkSupply *supply, uint32_t part, uint32_t slot) {
    size_t chunk = (size_t)part * supply->request->columns.count + slot;
    uint64_t bit = (uint64_t)1 << (chunk % 64);
    return !(atomic_fetch_or(&supply->used[chunk / 64], bit) & bit);
}

static void describe_bytes(const ChunkSupply *supply, Facts *out) {
    const ColumnarSource *source = supply->source;
    const ScanRequest *request = supply->request;
    uint64_t used_bytes = 0, skipped_bytes = 0;
    size_t chunk = 0;
    for (uint32_t part = 0; part < source->part_count; part++) {
        for (uint32_t slot = 0; slot < request->columns.count; slot++, chunk++) {
            ChunkOutline outline = {0};
            source->ops->chunk_outline(source->source, part, request->positions[slot], &outline);
            bool is_used = supply->used[chunk / 64] >> (chunk % 64) & 1;
            *(is_used ? &used_bytes : &skipped_bytes) += outline.stored_bytes;
        }
    }
    if (used_bytes + skipped_bytes == 0) return;
    uint64_t page_bytes = less_or_zero(supply->streamed_bytes, supply->decoded_bytes);
    facts_add_bytes(out, "Bytes scanned", used_bytes - page_bytes);
    facts_add_bytes(out, "Bytes skipped", skipped_bytes + page_bytes);
}

void chunk_supply_describe(const ChunkSupply *supply, Facts *out) {
    uint64_t used = supply->used_count, streamed = supply->streamed_count;
    uint64_t decoded = MIN(used, streamed + supply->loaded_count);
    facts_add_count(out, "Chunks cached", used - decoded);
    facts_add_count(out, "Chunks decoded", decoded);
    facts_add_count_if_any(out, "Chunks not kept", streamed);
    if (supply->source->ops->chunk_outline) describe_bytes(supply, out);
}

static bool open_chunk(ChunkCursor *cursor, Error *err) {
    ChunkSupply *supply = cursor->supply;
    TRY(pin_chunk(cursor, err));
    bool first_use = note_use(supply, cursor->part, cursor->slot);
    atomic_fetch_add(&supply->used_count, first_use);
    if (!cursor->entry) {
        atomic_fetch_add(&supply->streamed_count, first_use);
        if (first_use && supply->source->ops->decoded_bytes)
            atomic_fetch_add(&supply->streamed_bytes, outline_of(cursor).stored_bytes);
        return open_reader(cursor, NULL, err);
    }
    atomic_fetch_add(&supply->loaded_count, cursor->loaded_label != NULL);
    if (first_use) atomic_fetch_add(&supply->cached_bytes, cache_entry_bytes(cursor->entry));
    return true;
}

// The format passes over what it can, and the rest is decoded and dropped.
static bool skip_to(ChunkCursor *cursor, uint64_t row, Error *err) {
    const ColumnarOps *ops = cursor->supply->source->ops;
    while (cursor->decoded_rows < row) {
        uint64_t skipped = 0;
        if (ops->skip_rows)
            TRY(ops->skip_rows(cursor->reader, row - cursor->decoded_rows, &skipped, err));
        cursor->decoded_rows += skipped;
        uint32_t rest = (uint32_t)MIN(row - cursor->decoded_rows, cursor->supply->span_rows);
        if (rest > 0) TRY(decode(cursor, rest, NULL, err));
    }
    return true;
}

static void count_decoded_bytes(ChunkCursor *cursor) {
    const ColumnarOps *ops = cursor->supply->source->ops;
    uint64_t bytes = ops->decoded_bytes ? ops->decoded_bytes(cursor->reader) : 0;
    if (bytes == cursor->counted_bytes) return;
    atomic_fetch_add(&cursor->supply->decoded_bytes, bytes - cursor->counted_bytes);
    cursor->counted_bytes = bytes;
}

static bool stream(ChunkCursor *cursor, uint64_t row, uint64_t end, Error *err) {
    if (row >= cursor->segment_start && end <= cursor->decoded_rows) return true;
    if (row < cursor->decoded_rows) TRY(open_reader(cursor, NULL, err));
    TRY(skip_to(cursor, row, err) && decode(cursor, (uint32_t)(end - row), &cursor->segment, err));
    count_decoded_bytes(cursor);
    return true;
}

// A nested type points into the statement that loaded the segment, which may have ended.
static const Segment *with_own_type(ChunkCursor *cursor, const Segment *cached) {
    if (!type_is_nested(cached->type)) return cached;
    Segment *own = &cursor->segment;
    *own = *cached;
    own->type = cursor->supply->source->columns[position_of(cursor)].type;
    own->stats.min.type = own->stats.max.type = own->type;
    return own;
}

bool chunk_cursor_fetch(ChunkCursor *cursor, uint64_t row, uint64_t end, SegmentSlice *out,
                        Error *err) {
    const ColumnarSource *source = cursor->supply->source;
    const Segment *segments = NULL;
    if (source->ops->chunk_segments) {
        segments = source->ops->chunk_segments(source->source, cursor->part, position_of(cursor));
        if (!segments && !cursor->reader) TRY(open_reader(cursor, NULL, err));
    } else {
        if (!chunk_cursor_is_open(cursor)) TRY(open_chunk(cursor, err));
        if (cursor->entry) segments = cache_entry_contents(cursor->entry);
    }
    if (segments) {
        const Segment *segment = &segments[row / SEGMENT_ROWS];
        if (cursor->entry) segment = with_own_type(cursor, segment);
        *out = (SegmentSlice){segment, (uint32_t)(row % SEGMENT_ROWS)};
        return true;
    }
    TRY(stream(cursor, row, end, err));
    *out = (SegmentSlice){&cursor->segment, (uint32_t)(row - cursor->segment_start)};
    return true;
}

static void close_cursor(void *context) {
    ChunkCursor *cursor = context;
    close_reader(cursor);
    if (cursor->entry) cache_unpin(cursor->entry);
    cursor->entry = NULL;
    cursor->loaded_label = NULL;
}

bool chunk_cursor_init(ChunkCursor *cursor, ChunkSupply *supply, uint32_t slot, Arena *arena,
                       Error *err) {
    *cursor = (ChunkCursor){.supply = supply, .slot = slot};
    arena_init(&cursor->reader_arena, arena->account);
    arena_init(&cursor->scratch, arena->account);
    return arena_defer(arena, close_cursor, cursor, err);
}

void chunk_cursor_move(ChunkCursor *cursor, uint32_t part, bool is_sparse) {
    const ColumnarSource *source = cursor->supply->source;
    close_cursor(cursor);
    cursor->is_sparse = is_sparse;
    cursor->is_partial = false;
    cursor->part = part;
    cursor->part_rows = source->ops->part_rows(source->source, part);
}
