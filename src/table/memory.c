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
