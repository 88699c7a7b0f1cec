// parquet_schema.
#include "parquet/inspect/inspect.h"
#include "parquet/inspect/listing.h"

static const TableColumn columns[] = {
    {"file_name", {TYPE_TEXT}},
    {"name", {TYPE_TEXT}},
    {"type", {TYPE_TEXT}},
    {"type_length", {TYPE_TEXT}},
    {"repetition_type", {TYPE_TEXT}},
    {"num_children", {TYPE_INT64}},
    {"converted_type", {TYPE_TEXT}},
    {"scale", {TYPE_INT64}},
    {"precision", {TYPE_INT64}},
    {"field_id", {TYPE_INT64}},
    {"logical_type", {TYPE_TEXT}},
    {"sql_type", {TYPE_TEXT}},
    {"column_id", {TYPE_INT64}},
};

static const char *const repetitions[] = {"REQUIRED", "OPTIONAL", "REPEATED"};

static const char *const converted_types[] = {"UTF8",
                                              "MAP",
                                              "MAP_KEY_VALUE",
                                              "LIST",
                                              "ENUM",
                                              "DECIMAL",
                                              "DATE",
                                              "TIME_MILLIS",
                                              "TIME_MICROS",
                                              "TIMESTAMP_MILLIS",
                                              "TIMESTAMP_MICROS",
                                              "UINT_8",
                                              "UINT_16",
                                              "UINT_32",
                                              "UINT_64",
                                              "INT_8",
                                              "INT_16",
                                              "INT_32",
                                              "INT_64",
                                              "JSON",
                                              "BSON",
                                              "INTERVAL"};

// By AnnotationKind.
static const char *const logical_types[] = {
    "Unknown", "String",    "Map",      "List",     "Enum",      "Decimal", "Date",
    "Time",    "Timestamp", "Interval", "Int",      "Null",      "Json",    "Bson",
    "UUID",    "Float16",   "Variant",  "Geometry", "Geography", "File"};

static void add_logical_type(ListedRow *row, Annotation type) {
    static const char *const units[] = {"UNKNOWN", "MILLIS", "MICROS", "NANOS"};
    Buffer text = buffer_new(row->arena);
    bool is_known = (uint32_t)type.kind < COUNT_OF(logical_types);
    buffer_format(&text, "%sType(", logical_types[is_known ? type.kind : 0]);
    if (type.kind == ANNOTATION_DECIMAL)
        buffer_format(&text, "scale=%d, precision=%d", type.scale, type.precision);
    if (type.kind == ANNOTATION_INTEGER)
        buffer_format(&text, "bitWidth=%d, isSigned=%d", type.bits, type.is_signed);
    if (type.kind == ANNOTATION_TIME || type.kind == ANNOTATION_TIMESTAMP)
        buffer_format(&text, "isAdjustedToUTC=%d, unit=%s", type.is_utc,
                      units[(uint32_t)type.unit < COUNT_OF(units) ? type.unit : 0]);
    buffer_append_char(&text, ')');
    row_add_buffer(row, &text, type.kind != ANNOTATION_NONE);
}

static void add_if_present(ListedRow *row, int32_t number) {
    row_add_integer(row, number, number != ELEMENT_ABSENT);
}

static uint64_t count_rows(const InspectedFile *file) {
    return file->elements->size;
}

static void fill_row(const InspectedFile *file, uint64_t position, ListedRow *row) {
    const SchemaElement *element = &file->elements[position];
    row_add_bytes(row, element->name);
    row_add_physical_type(row, element->physical);
    row_add_name(row, element->fixed_bytes, NULL, 0);
    row_add_name(row, element->repetition, repetitions, COUNT_OF(repetitions));
    row_add_integer(row, element->child_count, !element_is_leaf(element));
    row_add_name(row, element->converted, converted_types, COUNT_OF(converted_types));
    add_if_present(row, element->scale);
    add_if_present(row, element->precision);
    add_if_present(row, element->field_id);
    add_logical_type(row, element->logical);

    const ParquetColumn *column = file->columns[position];
    Buffer type = buffer_new(row->arena);
    if (column) buffer_append_text(&type, type_name(column->type).text);
    row_add_buffer(row, &type, column != NULL);
    row_add_integer(row, (int64_t)position, true);
}

static bool open_files(const ReadRequest *request, Arena *arena, FileSource *out, Error *err) {
    static const Listing listing = {&parquet_schema_reader, columns, COUNT_OF(columns), count_rows,
                                    fill_row};
    return listing_open(&listing, request, arena, out, err);
}

const FileReader parquet_schema_reader = {
    .function = "parquet_schema", .open = open_files, .describes_files = true};
