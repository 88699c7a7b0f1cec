// Presents rows in memory as a columnar format whose chunks are segments already.
#include "table/memory/memory.h"

// Only spilled chunks, and the planner's samples, are read as chunks.
typedef struct Reader {
    const MemoryPart *part;
    uint32_t column, next_row;
} Reader;

static const MemoryPart *part_at(const void *source, uint32_t part) {
    return &((const MemoryRows *)source)->parts.items[part];
}

static bool is_spilled(const MemoryPart *part, uint32_t column) {
    return part->spilled && part->spilled[column];
}

// Copies the rows of a flat piece from `skipped` on into `out`, from `at` on.
static void copy_rows(const Vector *piece, uint32_t skipped, uint32_t count, Vector *out,
                      uint32_t at) {
    size_t width = type_width(out->type);
    memcpy((char *)out->values + at * width, (char *)piece->values + skipped * width,
           count * width);
    for (uint32_t row = 0; piece->validity && row < count; row++)
        if (!bitmap_get(piece->validity, skipped + row)) bitmap_clear(out->validity, at + row);
}

static bool read_column(const MemoryPart *part, uint32_t column, uint32_t first, uint32_t count,
                        Arena *arena, Vector *out, Error *err) {
    const Segment *segment = &part->segments[column];
    if (!is_spilled(part, column))
        return segment_read((SegmentSlice){segment, first}, count, arena, out, err);
    TRY(vector_alloc(segment->type, count, arena, out, err));
    if (segment->stats.may_have_nulls) TRY(vector_add_validity(out, arena, err));
    for (uint32_t done = 0, rows; done < count; done += rows) {
        uint32_t skipped = (first + done) % BATCH_MAX_ROWS;
        Batch piece;
        TRY(spilled_batch_read(&part->spilled[column][(first + done) / BATCH_MAX_ROWS], arena,
                               &piece, err));
        rows = MIN(piece.row_count - skipped, count - done);
        copy_rows(piece.columns, skipped, rows, out, done);
    }
    return true;
}

static uint64_t part_rows(const void *source, uint32_t part) {
    return part_at(source, part)->row_count;
}

static const Segment *chunk_segments(const void *source, uint32_t part, uint32_t column) {
    return is_spilled(part_at(source, part), column) ? NULL
                                                     : &part_at(source, part)->segments[column];
}

static void chunk_stats(const void *source, uint32_t part, uint32_t column, ChunkStats *out) {
    *out = part_at(source, part)->segments[column].stats;
}

static bool open_chunk(const void *source, uint32_t part, uint32_t column, Arena *arena, void **out,
                       Error *err) {
    Reader reader = {.part = part_at(source, part), .column = column};
    *out = arena_copy(arena, &reader, sizeof reader, err);
    return *out != NULL;
}

static bool read_chunk(void *context, uint32_t rows, Arena *scratch, Vector *out, Error *err) {
    Reader *reader = context;
    TRY(read_column(reader->part, reader->column, reader->next_row, rows, scratch, out, err));
    reader->next_row += rows;
    return out->encoding != ENCODING_RUNS || vector_flatten(out, rows, scratch, out, err);
}

static bool skip_rows(void *context, uint64_t rows, uint64_t *skipped, Error *err) {
    UNUSED(err);
    Reader *reader = context;
    reader->next_row += (uint32_t)rows;
    *skipped = rows;
    return true;
}

static const ColumnarOps memory_ops = {.part_rows = part_rows,
                                       .chunk_stats = chunk_stats,
                                       .chunk_segments = chunk_segments,
                                       .open_chunk = open_chunk,
                                       .read_chunk = read_chunk,
                                       .skip_rows = skip_rows};

bool memory_table(const MemoryRows *rows, const char *label, Arena *arena, const Table **out,
                  Error *err) {
    ColumnarSource source = {.ops = &memory_ops,
                             .source = rows,
                             .label = label,
                             .columns = rows->columns,
                             .column_count = rows->column_count,
                             .part_count = rows->parts.count};
    return columnar_table(&source, arena, out, err);
}

static bool address_part(MemoryPart *part, uint32_t number, uint32_t width, const uint16_t *places,
                         Arena *arena, Error *err) {
    Segment *segments = arena_array(arena, width + 2, sizeof *segments, err);
    uint32_t *value = arena_buffer(arena, 1, sizeof *value, err);
    TRY(segments && value);
    *value = number;
    memcpy(segments, part->segments, width * sizeof *segments);
    segments[width] = (Segment){.type = type_of(TYPE_INT32),
                                .encoding = ENCODING_CONSTANT,
                                .value_count = 1,
                                .values = {.data = value, .width = sizeof *value},
                                .stats = {.may_have_values = true}};
    segments[width + 1] = (Segment){.type = type_of(TYPE_INT64),
                                    .encoding = ENCODING_FLAT,
                                    .value_count = part->row_count,
                                    .values = {.data = places, .width = sizeof *places},
                                    .stats = {.may_have_values = true}};
    part->segments = segments;
    if (!part->spilled) return true;
    const SpilledBatch **spilled = arena_array(arena, width + 2, sizeof(SpilledBatch *), err);
    TRY(spilled);
    part->spilled = memcpy(spilled, part->spilled, width * sizeof(SpilledBatch *));
    return true;
}

bool memory_addressed_table(const MemoryRows *rows, const char *label, Arena *arena,
                            const Table **out, Error *err) {
    uint32_t width = rows->column_count, longest = 0;
    for (uint32_t i = 0; i < rows->parts.count; i++)
        longest = MAX(longest, rows->parts.items[i].row_count);
    MemoryRows *wide = arena_alloc(arena, sizeof *wide, err);
    TableColumn *columns = arena_array(arena, width + 2, sizeof *columns, err);
    uint16_t *places = arena_buffer(arena, longest, sizeof *places, err);
    TRY(wide && columns && places);
    for (uint32_t row = 0; row < longest; row++)
        places[row] = (uint16_t)row;
    memcpy(columns, rows->columns, width * sizeof *columns);
    columns[width] = (TableColumn){.name = "part", .type = type_of(TYPE_INT32), .is_hidden = true};
    columns[width + 1] =
        (TableColumn){.name = "place", .type = type_of(TYPE_INT64), .is_hidden = true};
    *wide = (MemoryRows){.columns = columns, .column_count = width + 2};
    for (uint32_t i = 0; i < rows->parts.count; i++) {
        MemoryPart part = rows->parts.items[i];
        TRY(address_part(&part, i, width, places, arena, err));
        TRY(ARRAY_PUSH(arena, &wide->parts, part, err));
    }
    return memory_table(wide, label, arena, out, err);
}

bool memory_part_read_as_held(const MemoryPart *part, uint32_t column_count, uint32_t first,
                              uint32_t count, Arena *arena, Batch *out, Error *err) {
    TRY(batch_alloc(column_count, count, arena, out, err));
    for (uint32_t i = 0; i < column_count; i++)
        TRY(read_column(part, i, first, count, arena, &out->columns[i], err));
    return true;
}

bool memory_part_read(const MemoryRows *rows, const MemoryPart *part, uint32_t first,
                      uint32_t count, Arena *arena, Batch *out, Error *err) {
    TRY(memory_part_read_as_held(part, rows->column_count, first, count, arena, out, err));
    for (uint32_t i = 0; i < rows->column_count; i++)
        TRY(vector_flatten(&out->columns[i], count, arena, &out->columns[i], err));
    return true;
}
