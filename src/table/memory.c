// Presents rows in memory as a columnar format whose chunks are segments already.
#include "table/memory.h"

// Only the planner's sampling reads chunks.
typedef struct Reader {
    SegmentSlice next;
} Reader;

static uint64_t part_rows(const void *source, uint32_t part) {
    return ((const MemoryRows *)source)->parts.items[part].row_count;
}

static const Segment *chunk_segments(const void *source, uint32_t part, uint32_t column) {
    return &((const MemoryRows *)source)->parts.items[part].segments[column];
}

static void chunk_stats(const void *source, uint32_t part, uint32_t column, ChunkStats *out) {
    *out = chunk_segments(source, part, column)->stats;
}

static bool open_chunk(const void *source, uint32_t part, uint32_t column, Arena *arena, void **out,
                       Error *err) {
    Reader reader = {.next.segment = chunk_segments(source, part, column)};
    *out = arena_copy(arena, &reader, sizeof reader, err);
    return *out != NULL;
}

static bool read_chunk(void *context, uint32_t rows, Arena *scratch, Vector *out, Error *err) {
    Reader *reader = context;
    TRY(segment_read(reader->next, rows, scratch, out, err));
    reader->next.first += rows;
    return out->encoding != ENCODING_RUNS || vector_flatten(out, rows, scratch, out, err);
}

static const ColumnarOps memory_ops = {.part_rows = part_rows,
                                       .chunk_stats = chunk_stats,
                                       .chunk_segments = chunk_segments,
                                       .open_chunk = open_chunk,
                                       .read_chunk = read_chunk};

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

bool memory_part_read(const MemoryRows *rows, const MemoryPart *part, uint32_t first,
                      uint32_t count, Arena *arena, Batch *out, Error *err) {
    TRY(batch_alloc(rows->column_count, count, arena, out, err));
    for (uint32_t i = 0; i < rows->column_count; i++) {
        Vector *column = &out->columns[i];
        TRY(segment_read((SegmentSlice){&part->segments[i], first}, count, arena, column, err));
        TRY(vector_flatten(column, count, arena, column, err));
    }
    return true;
}
