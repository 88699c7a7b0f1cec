// parquet_metadata.
#include "parquet/convert.h"
#include "parquet/inspect/inspect.h"
#include "parquet/inspect/listing.h"
#include "vector/text/text_format.h"

static const TableColumn columns[] = {
    {"file_name", {TYPE_TEXT}},
    {"row_group_id", {TYPE_INT64}},
    {"row_group_num_rows", {TYPE_INT64}},
    {"row_group_num_columns", {TYPE_INT64}},
    {"row_group_bytes", {TYPE_INT64}},
    {"column_id", {TYPE_INT64}},
    {"file_offset", {TYPE_INT64}},
    {"num_values", {TYPE_INT64}},
    {"path_in_schema", {TYPE_TEXT}},
    {"type", {TYPE_TEXT}},
    {"stats_min", {TYPE_TEXT}},
    {"stats_max", {TYPE_TEXT}},
    {"stats_null_count", {TYPE_INT64}},
    {"stats_distinct_count", {TYPE_INT64}},
    {"stats_min_value", {TYPE_TEXT}},
    {"stats_max_value", {TYPE_TEXT}},
    {"compression", {TYPE_TEXT}},
    {"encodings", {TYPE_TEXT}},
    {"index_page_offset", {TYPE_INT64}},
    {"dictionary_page_offset", {TYPE_INT64}},
    {"data_page_offset", {TYPE_INT64}},
    {"total_compressed_size", {TYPE_INT64}},
    {"total_uncompressed_size", {TYPE_INT64}},
    {"bloom_filter_offset", {TYPE_INT64}},
    {"bloom_filter_length", {TYPE_INT64}},
    {"min_is_exact", {TYPE_BOOL}},
    {"max_is_exact", {TYPE_BOOL}},
    {"row_group_compressed_bytes", {TYPE_INT64}},
    {"stats_nan_count", {TYPE_INT64}},
    {"column_index_offset", {TYPE_INT64}},
    {"column_index_length", {TYPE_INT64}},
    {"offset_index_offset", {TYPE_INT64}},
    {"offset_index_length", {TYPE_INT64}},
};

static const char *const codecs[] = {"UNCOMPRESSED", "SNAPPY", "GZIP", "LZO",
                                     "BROTLI",       "LZ4",    "ZSTD", "LZ4_RAW"};

// A bound that is not a value of the column's type, such as truncated text, is shown as it is.
static void add_bound(ListedRow *row, const ParquetColumn *leaf, Bytes stored) {
    Value bound;
    if (!leaf || leaf->is_always_null || leaf->type.id == TYPE_TEXT ||
        !convert_bound(leaf, stored, &bound)) {
        row_add_bytes(row, stored);
    } else if (bound.type.id == TYPE_BOOL) {
        row_add_text(row, bound.as.boolean ? "true" : "false");
    } else {
        Buffer text = buffer_new(row->arena);
        text_format(bound.type, &bound.as, NULL, &text);
        row_add_buffer(row, &text, true);
    }
}

static void add_encodings(ListedRow *row, uint32_t encodings) {
    Buffer text = buffer_new(row->arena);
    for (; encodings; encodings &= encodings - 1) {
        const char *name = parquet_encoding_name(__builtin_ctz(encodings));
        buffer_format(&text, "%s%s", text.length > 0 ? ", " : "", name ? name : "UNKNOWN");
    }
    row_add_buffer(row, &text, true);
}

static void add_count(ListedRow *row, int64_t count) {
    row_add_integer(row, count, count >= 0);
}

static void add_offset(ListedRow *row, int64_t offset) {
    row_add_integer(row, offset, offset != 0);
}

static void add_span(ListedRow *row, FileSpan span) {
    add_offset(row, span.offset);
    add_offset(row, span.bytes);
}

static uint64_t count_rows(const InspectedFile *file) {
    return (uint64_t)file->footer->group_count * file->footer->schema.leaf_count;
}

static void fill_row(const InspectedFile *file, uint64_t position, ListedRow *row) {
    uint32_t leaf_count = file->footer->schema.leaf_count;
    uint32_t group_number = (uint32_t)(position / leaf_count);
    uint32_t leaf = position % leaf_count;
    const RowGroup *group = &file->footer->groups[group_number];
    const ParquetChunk *chunk = &group->chunks[leaf];
    const ParquetStatistics *statistics = &chunk->statistics;

    add_count(row, group_number);
    add_count(row, group->rows);
    add_count(row, leaf_count);
    add_count(row, group->body_bytes);
    add_count(row, leaf);
    add_count(row, chunk->file_offset);
    add_count(row, chunk->value_count);
    row_add_text(row, file->leaf_paths[leaf]);
    row_add_physical_type(row, chunk->physical);

    add_bound(row, file->leaves[leaf], statistics->signed_min);
    add_bound(row, file->leaves[leaf], statistics->signed_max);
    add_count(row, statistics->null_count);
    add_count(row, statistics->distinct_count);
    add_bound(row, file->leaves[leaf], statistics->min);
    add_bound(row, file->leaves[leaf], statistics->max);

    row_add_name(row, chunk->codec, codecs, COUNT_OF(codecs));
    add_encodings(row, chunk->encodings);
    add_offset(row, chunk->index_page_offset);
    add_offset(row, chunk->dictionary_offset);
    add_count(row, chunk->data_offset);
    add_count(row, chunk->stored_bytes);
    add_count(row, chunk->body_bytes);
    add_span(row, chunk->bloom_filter);
    add_count(row, statistics->min_is_exact);
    add_count(row, statistics->max_is_exact);
    add_offset(row, group->stored_bytes);
    add_count(row, statistics->nan_count);
    add_span(row, chunk->column_index);
    add_span(row, chunk->offset_index);
}

static bool open_files(const ReadRequest *request, Arena *arena, FileSource *out, Error *err) {
    static const Listing listing = {&parquet_metadata_reader, columns, COUNT_OF(columns),
                                    count_rows, fill_row};
    return listing_open(&listing, request, arena, out, err);
}

const FileReader parquet_metadata_reader = {
    .function = "parquet_metadata", .open = open_files, .describes_files = true};
