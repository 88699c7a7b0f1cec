// parquet_file_metadata and parquet_kv_metadata.
#include "parquet/inspect/inspect.h"
#include "parquet/inspect/listing.h"

static const TableColumn columns[] = {
    {"file_name", {TYPE_TEXT}},       {"created_by", {TYPE_TEXT}},
    {"num_rows", {TYPE_INT64}},       {"num_row_groups", {TYPE_INT64}},
    {"format_version", {TYPE_INT64}}, {"file_size_bytes", {TYPE_INT64}},
    {"footer_size", {TYPE_INT64}},
};

static uint64_t count_rows(const InspectedFile *file) {
    UNUSED(file);
    return 1;
}

static void fill_row(const InspectedFile *file, uint64_t position, ListedRow *row) {
    UNUSED(position);
    const Footer *footer = file->footer;
    int64_t rows = 0;
    for (uint32_t i = 0; i < footer->group_count; i++)
        rows += footer->groups[i].rows;
    uint64_t size = file_size(file->file);
    row_add_foreign_text(row, footer->writer);
    row_add_integer(row, rows, true);
    row_add_integer(row, footer->group_count, true);
    row_add_integer(row, footer->version, true);
    row_add_integer(row, (int64_t)size, true);
    row_add_integer(row, (int64_t)(size - footer->data_end - PARQUET_TAIL_BYTES), true);
}

static bool open_files(const ReadRequest *request, Arena *arena, FileSource *out, Error *err) {
    static const Listing listing = {&parquet_file_metadata_reader, columns, COUNT_OF(columns),
                                    count_rows, fill_row};
    return listing_open(&listing, request, arena, out, err);
}

const FileReader parquet_file_metadata_reader = {
    .function = "parquet_file_metadata", .open = open_files, .describes_files = true};

static const TableColumn key_columns[] = {
    {"file_name", {TYPE_TEXT}},
    {"key", {TYPE_BYTEA}},
    {"value", {TYPE_BYTEA}},
};

static uint64_t count_key_rows(const InspectedFile *file) {
    return file->footer->property_count;
}

static void fill_key_row(const InspectedFile *file, uint64_t position, ListedRow *row) {
    row_add_bytes(row, file->footer->properties[position].key);
    row_add_bytes(row, file->footer->properties[position].value);
}

static bool open_key_files(const ReadRequest *request, Arena *arena, FileSource *out, Error *err) {
    static const Listing listing = {&parquet_kv_metadata_reader, key_columns, COUNT_OF(key_columns),
                                    count_key_rows, fill_key_row};
    return listing_open(&listing, request, arena, out, err);
}

const FileReader parquet_kv_metadata_reader = {
    .function = "parquet_kv_metadata", .open = open_key_files, .describes_files = true};
