#include "parquet/write/footer.h"

#include "parquet/write/arrow_schema.h"
#include "parquet/write/thrift_writer.h"

// Numbered as in the file.
typedef enum BoundaryOrder { BOUNDS_UNORDERED, BOUNDS_ASCENDING, BOUNDS_DESCENDING } BoundaryOrder;

enum { TYPE_DEFINED_ORDER = 1 };

// Readers that order NaN above all numbers still prune by bounds that leave it out, and so lose
// rows. Such bounds are therefore not written.
static bool shows_bounds(const LeafStatistics *statistics) {
    return statistics->has_bounds && statistics->nans == 0;
}

// ---- Page indexes

static BoundaryOrder boundary_order(const LayoutNode *leaf, const EncodedChunk *chunk) {
    bool rises = false;
    bool falls = false;
    const LeafStatistics *last = NULL;
    for (uint32_t i = 0; i < chunk->pages.count; i++) {
        const LeafStatistics *page = &chunk->pages.items[i].statistics;
        if (!page->has_bounds) continue;
        if (last) {
            int min_order = leaf_compare_bounds(leaf, &last->min, &page->min);
            int max_order = leaf_compare_bounds(leaf, &last->max, &page->max);
            rises |= min_order < 0 || max_order < 0;
            falls |= min_order > 0 || max_order > 0;
        }
        last = page;
    }
    if (!falls) return BOUNDS_ASCENDING;
    return rises ? BOUNDS_UNORDERED : BOUNDS_DESCENDING;
}

static void write_column_index(const LayoutNode *leaf, const EncodedChunk *chunk, Buffer *out) {
    const EncodedPage *pages = chunk->pages.items;
    uint32_t count = chunk->pages.count;
    ThriftWriter index = {out};
    thrift_put_list(&index, 1, THRIFT_TRUE, count);
    for (uint32_t i = 0; i < count; i++)
        buffer_append_char(out, pages[i].statistics.has_bounds ? THRIFT_FALSE : THRIFT_TRUE);
    thrift_put_list(&index, 2, THRIFT_BINARY, count);
    for (uint32_t i = 0; i < count; i++)
        thrift_put_string_item(out, pages[i].statistics.min);
    thrift_put_list(&index, 3, THRIFT_BINARY, count);
    for (uint32_t i = 0; i < count; i++)
        thrift_put_string_item(out, pages[i].statistics.max);
    thrift_put_i32(&index, 4, (int32_t)boundary_order(leaf, chunk));
    thrift_put_list(&index, 5, THRIFT_I64, count);
    for (uint32_t i = 0; i < count; i++)
        buffer_append_zigzag(out, (int64_t)pages[i].statistics.nulls);
    if (leaf_is_float(leaf)) {
        thrift_put_list(&index, 8, THRIFT_I64, count);
        for (uint32_t i = 0; i < count; i++)
            buffer_append_zigzag(out, (int64_t)pages[i].statistics.nans);
    }
    thrift_put_end(&index);
}

static void write_offset_index(const EncodedChunk *chunk, uint64_t offset, Buffer *out) {
    ThriftWriter index = {out};
    thrift_put_list(&index, 1, THRIFT_STRUCT, chunk->pages.count);
    int64_t first_row = 0;
    for (uint32_t i = 0; i < chunk->pages.count; i++) {
        const EncodedPage *page = &chunk->pages.items[i];
        ThriftWriter location = {out};
        thrift_put_i64(&location, 1, (int64_t)offset);
        thrift_put_i32(&location, 2, (int32_t)page->bytes);
        thrift_put_i64(&location, 3, first_row);
        thrift_put_end(&location);
        offset += page->bytes;
        first_row += page->rows;
    }
    thrift_put_end(&index);
}

bool written_file_note_chunk(WrittenFile *file, const LayoutNode *leaf, const EncodedChunk *chunk,
                             uint64_t offset, WrittenChunk *out, Error *err) {
    *out = (WrittenChunk){.encoding = chunk->encoding,
                          .pages = {offset, chunk->dictionary.bytes},
                          .dictionary_bytes = chunk->dictionary.bytes,
                          .data_page_count = chunk->pages.count,
                          .uncompressed_bytes = chunk->uncompressed_bytes,
                          .most_distinct = chunk->most_distinct,
                          .statistics = chunk->statistics,
                          .column_index.offset = file->column_indexes.length,
                          .offset_index.offset = file->offset_indexes.length};
    for (uint32_t i = 0; i < chunk->pages.count; i++)
        out->pages.bytes += chunk->pages.items[i].bytes;
    if (file->options->has_page_index) {
        if (leaf->order != SORT_NONE && chunk->statistics.nans == 0)
            write_column_index(leaf, chunk, &file->column_indexes);
        write_offset_index(chunk, offset + chunk->dictionary.bytes, &file->offset_indexes);
    }
    out->column_index.bytes = file->column_indexes.length - out->column_index.offset;
    out->offset_index.bytes = file->offset_indexes.length - out->offset_index.offset;
    return buffer_check(&file->column_indexes, err) && buffer_check(&file->offset_indexes, err) &&
           string_keep(&out->statistics.min, file->arena, err) &&
           string_keep(&out->statistics.max, file->arena, err);
}

// ---- The footer

static void write_path(const LayoutNode *node, size_t depth, ThriftWriter *metadata) {
    if (node->parent)
        write_path(node->parent, depth + 1, metadata);
    else
        thrift_put_list(metadata, 3, THRIFT_BINARY, depth);
    thrift_put_string_item(metadata->out, string_make(node->name, strlen(node->name)));
}

static void write_statistics(const LayoutNode *leaf, const LeafStatistics *statistics,
                             ThriftWriter out) {
    thrift_put_i64(&out, 3, (int64_t)statistics->nulls);
    if (shows_bounds(statistics)) {
        thrift_put_string(&out, 5, statistics->max);
        thrift_put_string(&out, 6, statistics->min);
        thrift_put_bool(&out, 7, !statistics->max_is_short);
        thrift_put_bool(&out, 8, !statistics->min_is_short);
    }
    if (leaf_is_float(leaf)) thrift_put_i64(&out, 9, (int64_t)statistics->nans);
    thrift_put_end(&out);
}

static void write_page_count(PageType kind, ParquetEncoding encoding, uint32_t count, Buffer *out) {
    ThriftWriter pages = {out};
    thrift_put_i32(&pages, 1, (int32_t)kind);
    thrift_put_i32(&pages, 2, (int32_t)encoding);
    thrift_put_i32(&pages, 3, (int32_t)count);
    thrift_put_end(&pages);
}

// An offset and, in the next field, a length.
static void write_extent(ThriftWriter *writer, int32_t id, uint64_t base, FileExtent extent) {
    if (extent.bytes == 0) return;
    thrift_put_i64(writer, id, (int64_t)(base + extent.offset));
    thrift_put_i32(writer, id + 1, (int32_t)extent.bytes);
}

static void write_chunk_metadata(const WrittenFile *file, const LayoutNode *leaf,
                                 const WrittenChunk *chunk, ThriftWriter metadata) {
    Buffer *out = metadata.out;
    bool has_dictionary = chunk->dictionary_bytes > 0;
    thrift_put_i32(&metadata, 1, (int32_t)leaf->physical);
    thrift_put_list(&metadata, 2, THRIFT_I32, 2 + has_dictionary);
    if (has_dictionary) buffer_append_zigzag(out, PARQUET_PLAIN);
    buffer_append_zigzag(out, PARQUET_RLE);
    buffer_append_zigzag(out, chunk->encoding);
    write_path(leaf, 1, &metadata);
    thrift_put_i32(&metadata, 4, (int32_t)file->options->codec);
    thrift_put_i64(&metadata, 5, (int64_t)chunk->statistics.entries);
    thrift_put_i64(&metadata, 6, (int64_t)chunk->uncompressed_bytes);
    thrift_put_i64(&metadata, 7, (int64_t)chunk->pages.bytes);
    thrift_put_i64(&metadata, 9, (int64_t)(chunk->pages.offset + chunk->dictionary_bytes));
    if (has_dictionary) thrift_put_i64(&metadata, 11, (int64_t)chunk->pages.offset);
    write_statistics(leaf, &chunk->statistics, thrift_put_struct(&metadata, 12));
    thrift_put_list(&metadata, 13, THRIFT_STRUCT, 1 + has_dictionary);
    if (has_dictionary) write_page_count(PAGE_DICTIONARY, PARQUET_PLAIN, 1, out);
    write_page_count(PAGE_DATA, chunk->encoding, chunk->data_page_count, out);
    write_extent(&metadata, 14, 0, chunk->bloom_filter);
    thrift_put_end(&metadata);
}

// The column indexes start at `indexes_offset`, and the offset indexes follow them.
static void write_group(const WrittenFile *file, const WrittenGroup *written,
                        uint64_t indexes_offset, Buffer *out) {
    ThriftWriter group = {out};
    uint64_t stored_bytes = 0;
    uint64_t uncompressed_bytes = 0;
    thrift_put_list(&group, 1, THRIFT_STRUCT, file->layout->leaves.count);
    for (uint32_t i = 0; i < file->layout->leaves.count; i++) {
        const WrittenChunk *chunk = &written->chunks[i];
        ThriftWriter column = {out};
        thrift_put_i64(&column, 2, 0); // Deprecated, but required.
        write_chunk_metadata(file, file->layout->leaves.items[i], chunk,
                             thrift_put_struct(&column, 3));
        write_extent(&column, 4, indexes_offset + file->column_indexes.length, chunk->offset_index);
        write_extent(&column, 6, indexes_offset, chunk->column_index);
        thrift_put_end(&column);
        stored_bytes += chunk->pages.bytes;
        uncompressed_bytes += chunk->uncompressed_bytes;
    }
    thrift_put_i64(&group, 2, (int64_t)uncompressed_bytes);
    thrift_put_i64(&group, 3, (int64_t)written->rows);
    thrift_put_i64(&group, 5, (int64_t)written->chunks[0].pages.offset);
    thrift_put_i64(&group, 6, (int64_t)stored_bytes);
    thrift_put_end(&group);
}

static void write_key_value(String key, String value, Buffer *out) {
    ThriftWriter entry = {out};
    thrift_put_string(&entry, 1, key);
    thrift_put_string(&entry, 2, value);
    thrift_put_end(&entry);
}

// An Arrow schema among the options takes the place of tarn's.
static bool write_key_values(const WrittenFile *file, ThriftWriter *footer, Error *err) {
    const MetadataEntry *entries = file->options->metadata.items;
    uint32_t count = file->options->metadata.count;
    String schema_key = string_make(ARROW_SCHEMA_KEY, strlen(ARROW_SCHEMA_KEY));
    const char *schema;
    TRY(arrow_schema_for(file, &schema, err));
    for (uint32_t i = 0; i < count; i++)
        if (string_equal(&entries[i].key, &schema_key)) schema = NULL;
    if (count == 0 && !schema) return true;
    thrift_put_list(footer, 5, THRIFT_STRUCT, count + (schema != NULL));
    for (uint32_t i = 0; i < count; i++)
        write_key_value(entries[i].key, entries[i].value, footer->out);
    if (schema) write_key_value(schema_key, string_make(schema, strlen(schema)), footer->out);
    return true;
}

static bool flush(const WrittenFile *file, Buffer *buffer, Error *err) {
    TRY(buffer_check(buffer, err));
    if (buffer->length > 0) TRY(output_write(file->output, buffer->data, buffer->length, err));
    buffer->length = 0;
    return true;
}

static bool write_footer(const WrittenFile *file, uint64_t indexes_offset, Error *err) {
    const FileLayout *layout = file->layout;
    Buffer out = buffer_new(file->arena);
    ThriftWriter footer = {&out};
    thrift_put_i32(&footer, 1, file->options->uses_newer_encodings ? 2 : 1);
    thrift_put_list(&footer, 2, THRIFT_STRUCT, (size_t)layout->node_count + 1);
    file_layout_write(layout, &out);
    thrift_put_i64(&footer, 3, (int64_t)file->rows);
    thrift_put_list(&footer, 4, THRIFT_STRUCT, file->groups.count);
    for (uint32_t i = 0; i < file->groups.count; i++) {
        write_group(file, &file->groups.items[i], indexes_offset, &out);
        TRY(flush(file, &out, err));
    }
    TRY(write_key_values(file, &footer, err));
    // parquet-java ignores the statistics of text unless it can parse this.
    thrift_put_text(&footer, 6, "tarn version " TARN_VERSION " (build release)");
    thrift_put_list(&footer, 7, THRIFT_STRUCT, layout->leaves.count);
    for (uint32_t i = 0; i < layout->leaves.count; i++) {
        ThriftWriter order = {&out};
        thrift_put_empty_struct(&order, TYPE_DEFINED_ORDER);
        thrift_put_end(&order);
    }
    thrift_put_end(&footer);
    return flush(file, &out, err);
}

bool written_file_finish(WrittenFile *file, Error *err) {
    uint64_t indexes_offset = output_size(file->output);
    Buffer indexes[] = {file->column_indexes, file->offset_indexes};
    TRY(flush(file, &indexes[0], err) && flush(file, &indexes[1], err));
    uint64_t footer_offset = output_size(file->output);
    TRY(write_footer(file, indexes_offset, err));
    uint64_t footer_bytes = output_size(file->output) - footer_offset;
    if (footer_bytes > INT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                    "the file has too many row groups for a Parquet footer");
    return output_write(file->output, &footer_bytes, sizeof(uint32_t), err) &&
           output_write(file->output, PARQUET_MAGIC, PARQUET_MAGIC_BYTES, err);
}
