#include "parquet/write/writer.h"

#include "parquet/write/footer.h"

typedef struct Writer {
    ParquetWriteOptions options;
    FileLayout layout;
} Writer;

typedef struct EncodedGroup {
    uint64_t rows;
    EncodedChunk *chunks; // One for each leaf.
} EncodedGroup;

typedef struct GroupEncoder {
    ChunkEncoder chunks;
    EncodedGroup *group;
} GroupEncoder;

bool parquet_writer_create(const WriteRequest *request, const ParquetWriteOptions *options,
                           Arena *arena, const void **writer, PieceSize *size, Error *err) {
    Writer *made = arena_alloc(arena, sizeof *made, err);
    TRY(*writer = made);
    made->options = *options;
    *size = (PieceSize){.rows = options->group_rows, .bytes = options->group_bytes};
    return file_layout_make(request, options, arena, &made->layout, err);
}

static bool prepare(const WriteRequest *request, Arena *arena, const void **writer, PieceSize *size,
                    Error *err) {
    ParquetWriteOptions options;
    return parquet_write_options_read(request->options, request->columns, request->column_count,
                                      arena, &options) &&
           parquet_writer_create(request, &options, arena, writer, size, err);
}

static bool encode_leaf(void *context, const LayoutNode *leaf, Stretches stretches, Arena *scratch,
                        Error *err) {
    GroupEncoder *encoder = context;
    return encode_chunk(&encoder->chunks, leaf, stretches, scratch,
                        &encoder->group->chunks[leaf->leaf], err);
}

static bool encode(const void *prepared, const Batch *batches, uint32_t count, Arena *scratch,
                   Arena *arena, void **piece, Error *err) {
    const Writer *writer = prepared;
    const ParquetWriteOptions *options = &writer->options;
    EncodedGroup *group = arena_alloc(arena, sizeof *group, err);
    TRY(*piece = group);
    TRY(group->chunks = arena_array(arena, writer->layout.leaves.count, sizeof(EncodedChunk), err));
    for (uint32_t i = 0; i < count; i++)
        group->rows += batches[i].row_count;

    GroupEncoder encoder = {.chunks = {.options = options,
                                       .header = buffer_new(scratch),
                                       .body = buffer_new(scratch),
                                       .arena = arena},
                            .group = group};
    TRY(compressor_open(options->codec, options->level, scratch, &encoder.chunks.compressor, err));
    Shredder shredder = {.options = options, .visit = encode_leaf, .context = &encoder, .err = err};
    Arena *column_arena = arena_child(scratch, NULL, err);
    TRY(column_arena);
    for (uint32_t i = 0; i < writer->layout.column_count; i++) {
        const LayoutNode *column = &writer->layout.columns[i];
        if (!shred_column(&shredder, column, batches, count, i, column_arena)) {
            error_context(err, "column \"%s\"", column->name);
            return false;
        }
        arena_reset(column_arena);
    }
    return true;
}

static bool begin_file(const void *prepared, Output *output, Arena *arena, void **file,
                       Error *err) {
    const Writer *writer = prepared;
    WrittenFile begun = {.layout = &writer->layout,
                         .options = &writer->options,
                         .output = output,
                         .column_indexes = buffer_new(arena),
                         .offset_indexes = buffer_new(arena),
                         .arena = arena};
    TRY(*file = arena_copy(arena, &begun, sizeof begun, err));
    return output_write(output, PARQUET_MAGIC, PARQUET_MAGIC_BYTES, err);
}

static bool write_pages(Output *output, const EncodedChunk *chunk, Error *err) {
    if (chunk->dictionary.bytes > 0)
        TRY(output_write(output, chunk->dictionary.data, chunk->dictionary.bytes, err));
    for (uint32_t i = 0; i < chunk->pages.count; i++)
        TRY(output_write(output, chunk->pages.items[i].data, chunk->pages.items[i].bytes, err));
    return true;
}

static bool append(void *begun, const void *piece, Error *err) {
    WrittenFile *file = begun;
    const EncodedGroup *group = piece;
    uint32_t leaf_count = file->layout->leaves.count;
    WrittenChunk *chunks = arena_array(file->arena, leaf_count, sizeof *chunks, err);
    TRY(chunks);
    for (uint32_t i = 0; i < leaf_count; i++) {
        TRY(written_file_note_chunk(file, file->layout->leaves.items[i], &group->chunks[i],
                                    output_size(file->output), &chunks[i], err));
        TRY(write_pages(file->output, &group->chunks[i], err));
    }
    // Bloom filters follow their row group, so that they need not be held until the file's end.
    for (uint32_t i = 0; i < leaf_count; i++) {
        const Buffer *filter = &group->chunks[i].bloom_filter;
        if (filter->length == 0) continue;
        chunks[i].bloom_filter = (FileExtent){output_size(file->output), filter->length};
        TRY(output_write(file->output, filter->data, filter->length, err));
    }
    file->rows += group->rows;
    return ARRAY_PUSH(file->arena, &file->groups, ((WrittenGroup){group->rows, chunks}), err);
}

static bool end_file(void *file, Error *err) {
    return written_file_finish(file, err);
}

const FileWriter parquet_writer = {.format = "parquet",
                                   .extension = ".parquet",
                                   .keeps_origins = true,
                                   .stores_int96 = true,
                                   .takes_dictionaries = true,
                                   .prepare = prepare,
                                   .encode = encode,
                                   .begin_file = begin_file,
                                   .append = append,
                                   .end_file = end_file};

static LeafSummary summarize_leaf(const WrittenFile *file, const LayoutNode *leaf) {
    LeafStatistics whole = {0};
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < file->groups.count; i++) {
        const WrittenChunk *chunk = &file->groups.items[i].chunks[leaf->leaf];
        leaf_statistics_add(leaf, &whole, &chunk->statistics);
        bytes += chunk->pages.bytes;
    }
    return (LeafSummary){.field_id = leaf->field_id,
                         .is_repeated = leaf->repetition > 0,
                         .stored_bytes = bytes,
                         .value_count = whole.entries,
                         .null_count = whole.nulls,
                         .nan_count = whole.nans,
                         .has_bounds = whole.has_bounds,
                         .min = whole.min,
                         .max = whole.max};
}

bool parquet_file_summary(const void *ended, Arena *arena, FileSummary *out, Error *err) {
    const WrittenFile *file = ended;
    uint32_t leaf_count = file->layout->leaves.count;
    LeafSummary *leaves = arena_array(arena, leaf_count, sizeof *leaves, err);
    TRY(leaves);
    for (uint32_t i = 0; i < leaf_count; i++)
        leaves[i] = summarize_leaf(file, file->layout->leaves.items[i]);
    *out = (FileSummary){.bytes = output_size(file->output),
                         .rows = file->rows,
                         .leaves = leaves,
                         .leaf_count = leaf_count};
    return true;
}
