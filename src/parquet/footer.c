#include "parquet/footer.h"

#include "io/ahead/read_list.h"
#include <inttypes.h>
#include <stdlib.h>

#include "parquet/page.h"
#include "parquet/table_columns.h"

// The least that the required fields of these structs take.
enum { MIN_GROUP_BYTES = 5, MIN_CHUNK_BYTES = 3, MIN_PROPERTY_BYTES = 3 };

// Far beyond any real file, and small enough that sums of rows cannot wrap.
#define MAX_FILE_ROWS ((int64_t)1 << 44)

static void read_statistics(Thrift *thrift, ThriftType type, ParquetStatistics *out) {
    for (ThriftField field = thrift_struct(thrift, type); thrift_next_field(thrift, &field);) {
        switch (field.id) {
        case 1: out->signed_max = thrift_binary(thrift, field.type); break;
        case 2: out->signed_min = thrift_binary(thrift, field.type); break;
        case 3: out->null_count = thrift_i64(thrift, field.type); break;
        case 4: out->distinct_count = thrift_i64(thrift, field.type); break;
        case 5: out->max = thrift_binary(thrift, field.type); break;
        case 6: out->min = thrift_binary(thrift, field.type); break;
        case 7: out->max_is_exact = (int8_t)thrift_bool(thrift, field.type); break;
        case 8: out->min_is_exact = (int8_t)thrift_bool(thrift, field.type); break;
        case 9: out->nan_count = thrift_i64(thrift, field.type); break;
        default: thrift_skip(thrift, field.type); break;
        }
    }
}

// Encodings that are too new to have a bit share the last one.
static uint32_t encoding_bit(int32_t encoding) {
    return 1U << MIN((uint32_t)encoding, 31U);
}

static uint32_t read_encodings(Thrift *thrift, ThriftType type) {
    uint32_t encodings = 0;
    ThriftType item_type;
    for (uint32_t left = thrift_list(thrift, type, 1, &item_type); left > 0; left--)
        encodings |= encoding_bit(thrift_i32(thrift, item_type));
    return encodings;
}

static uint32_t read_data_encodings(Thrift *thrift, ThriftType type) {
    uint32_t encodings = 0;
    for (uint32_t left = thrift_struct_list(thrift, type, 1); left > 0; left--) {
        int32_t page_type = -1;
        int32_t encoding = -1;
        for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
            switch (field.id) {
            case 1: page_type = thrift_i32(thrift, field.type); break;
            case 2: encoding = thrift_i32(thrift, field.type); break;
            default: thrift_skip(thrift, field.type); break;
            }
        }
        if (page_type != PAGE_DICTIONARY) encodings |= encoding_bit(encoding);
    }
    return encodings;
}

// Before the format gave this field its meaning, a writer kept something else in it.
static int32_t read_bloom_length(Thrift *thrift, ThriftType type) {
    if (type == THRIFT_I32) return thrift_i32(thrift, type);
    thrift_skip(thrift, type);
    return 0;
}

static void read_chunk_metadata(Thrift *thrift, ThriftType type, ParquetChunk *out) {
    for (ThriftField field = thrift_struct(thrift, type); thrift_next_field(thrift, &field);) {
        switch (field.id) {
        case 1: out->physical = thrift_i32(thrift, field.type); break;
        case 2: out->encodings = read_encodings(thrift, field.type); break;
        case 4: out->codec = thrift_i32(thrift, field.type); break;
        case 5: out->value_count = thrift_i64(thrift, field.type); break;
        case 6: out->body_bytes = thrift_i64(thrift, field.type); break;
        case 7: out->stored_bytes = thrift_i64(thrift, field.type); break;
        case 9: out->data_offset = thrift_i64(thrift, field.type); break;
        case 10: out->index_page_offset = thrift_i64(thrift, field.type); break;
        case 11: out->dictionary_offset = thrift_i64(thrift, field.type); break;
        case 12: read_statistics(thrift, field.type, &out->statistics); break;
        case 13: out->data_encodings = read_data_encodings(thrift, field.type); break;
        case 14: out->bloom_filter.offset = thrift_i64(thrift, field.type); break;
        case 15: out->bloom_filter.bytes = read_bloom_length(thrift, field.type); break;
        default: thrift_skip(thrift, field.type); break;
        }
    }
}

static void read_chunk(Thrift *thrift, ParquetChunk *out) {
    out->physical = -1;
    out->statistics = (ParquetStatistics){.null_count = -1,
                                          .nan_count = -1,
                                          .distinct_count = -1,
                                          .min_is_exact = -1,
                                          .max_is_exact = -1};
    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        switch (field.id) {
        case 1: out->is_external = bytes_left(thrift_binary(thrift, field.type)) > 0; break;
        case 2: out->file_offset = thrift_i64(thrift, field.type); break;
        case 3: read_chunk_metadata(thrift, field.type, out); break;
        case 4: out->offset_index.offset = thrift_i64(thrift, field.type); break;
        case 5: out->offset_index.bytes = thrift_i32(thrift, field.type); break;
        case 6: out->column_index.offset = thrift_i64(thrift, field.type); break;
        case 7: out->column_index.bytes = thrift_i32(thrift, field.type); break;
        default: thrift_skip(thrift, field.type); break;
        }
    }
}

static bool read_chunks(Thrift *thrift, ThriftType type, Arena *arena, RowGroup *group,
                        Error *err) {
    group->chunk_count = thrift_struct_list(thrift, type, MIN_CHUNK_BYTES);
    TRY(group->chunks = arena_array(arena, group->chunk_count, sizeof *group->chunks, err));
    for (uint32_t i = 0; i < group->chunk_count; i++)
        read_chunk(thrift, &group->chunks[i]);
    return true;
}

static bool read_groups(Thrift *thrift, ThriftType type, Arena *arena, Footer *footer, Error *err) {
    footer->group_count = thrift_struct_list(thrift, type, MIN_GROUP_BYTES);
    TRY(footer->groups = arena_array(arena, footer->group_count, sizeof *footer->groups, err));
    for (uint32_t i = 0; i < footer->group_count; i++) {
        RowGroup *group = &footer->groups[i];
        group->rows = -1;
        for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
            switch (field.id) {
            case 1: TRY(read_chunks(thrift, field.type, arena, group, err)); break;
            case 2: group->body_bytes = thrift_i64(thrift, field.type); break;
            case 3: group->rows = thrift_i64(thrift, field.type); break;
            case 6: group->stored_bytes = thrift_i64(thrift, field.type); break;
            default: thrift_skip(thrift, field.type); break;
            }
        }
    }
    return true;
}

static bool read_orders(Thrift *thrift, ThriftType type, Arena *arena, Footer *footer, Error *err) {
    footer->order_count = thrift_struct_list(thrift, type, 1);
    TRY(footer->orders = arena_array(arena, footer->order_count, sizeof *footer->orders, err));
    for (uint32_t i = 0; i < footer->order_count; i++) {
        int32_t id = thrift_union_id(thrift, THRIFT_STRUCT);
        bool is_known = id == ORDER_OF_TYPE || id == ORDER_IEEE_TOTAL;
        footer->orders[i] = is_known ? (ColumnOrder)id : ORDER_OTHER;
    }
    return true;
}

static bool read_properties(Thrift *thrift, ThriftType type, Arena *arena, Footer *footer,
                            Error *err) {
    footer->property_count = thrift_struct_list(thrift, type, MIN_PROPERTY_BYTES);
    TRY(footer->properties = arena_array(arena, footer->property_count, sizeof(KeyValue), err));
    for (uint32_t i = 0; i < footer->property_count; i++) {
        KeyValue *property = &footer->properties[i];
        for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
            switch (field.id) {
            case 1: property->key = thrift_binary(thrift, field.type); break;
            case 2: property->value = thrift_binary(thrift, field.type); break;
            default: thrift_skip(thrift, field.type); break;
            }
        }
    }
    return true;
}

static bool read_writer(Thrift *thrift, ThriftType type, Arena *arena, Footer *footer, Error *err) {
    Bytes name = thrift_binary(thrift, type);
    footer->writer = arena_text(arena, (const char *)name.at, bytes_left(name), err);
    return footer->writer != NULL;
}

static bool refuse_encrypted(Error *err) {
    return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "encrypted Parquet files are not supported");
}

static bool parse_footer(Bytes bytes, SchemaOptions options, Arena *arena, Footer *footer,
                         Error *err) {
    Thrift thrift = {.bytes = bytes};
    for (ThriftField field = {0}; thrift_next_field(&thrift, &field);) {
        switch (field.id) {
        case 1: footer->version = thrift_i32(&thrift, field.type); break;
        case 2:
            TRY(parquet_schema_read(&thrift, field.type, options, arena, &footer->schema, err));
            break;
        case 4: TRY(read_groups(&thrift, field.type, arena, footer, err)); break;
        case 5: TRY(read_properties(&thrift, field.type, arena, footer, err)); break;
        case 6: TRY(read_writer(&thrift, field.type, arena, footer, err)); break;
        case 7: TRY(read_orders(&thrift, field.type, arena, footer, err)); break;
        case 8: return refuse_encrypted(err);
        default: thrift_skip(&thrift, field.type); break;
        }
    }
    if (thrift.failed || !footer->schema.columns || !footer->groups)
        return DAMAGED(err, "the footer is damaged");
    return true;
}

// A query may use a row count without reading a column, so the columns must vouch for it here.
static bool check_group(const ParquetSchema *schema, const RowGroup *group, uint32_t number,
                        Error *err) {
    if (group->chunk_count != schema->leaf_count)
        return DAMAGED(err, "row group %u has %u columns, but the schema has %u", number,
                       group->chunk_count, schema->leaf_count);
    for (uint32_t i = 0; i < schema->column_count; i++) {
        const ParquetColumn *column = &schema->columns[i];
        if (column->unsupported) continue;
        int64_t values = group->chunks[column->leaf].value_count;
        if (parquet_first_leaf(column)->repetition > 0 ? values < group->rows
                                                       : values != group->rows)
            return DAMAGED(err,
                           "row group %u has %" PRId64 " rows, but its column \"%s\" has %" PRId64,
                           number, group->rows, column->name, values);
    }
    return true;
}

static bool check_groups(const Footer *footer, Error *err) {
    int64_t rows_allowed = MAX_FILE_ROWS;
    for (uint32_t i = 0; i < footer->group_count; i++) {
        const RowGroup *group = &footer->groups[i];
        if (group->rows < 0 || group->rows > rows_allowed)
            return DAMAGED(err, "row group %u has an impossible number of rows", i);
        rows_allowed -= group->rows;
        TRY(check_group(&footer->schema, group, i, err));
    }
    return true;
}

bool parquet_check_budget(const char *what, size_t bytes, const Account *account, Error *err) {
    // Asking the pool takes its lock, which a small size is not worth.
    if (bytes <= 4 * MIB || bytes <= pool_budget(account->pool)) return true;
    error_set(err, 0, SQLSTATE_OUT_OF_MEMORY, "%s claims %zu bytes, more than the memory budget",
              what, bytes);
    error_hint(err,
               "If the file is sound, raise \"memory\" in the configuration or with --memory.");
    return false;
}

static bool read_footer_bytes(File *file, Arena *holder, Arena *arena, Bytes *out, Error *err) {
    uint64_t size = file_size(file);
    if (size < PARQUET_MAGIC_BYTES + PARQUET_TAIL_BYTES)
        return DAMAGED(err, "it is too short to be a Parquet file");
    uint8_t tail[PARQUET_TAIL_BYTES];
    TRY(file_open(file, holder, err));
    TRY(file_read(file, size - PARQUET_TAIL_BYTES, PARQUET_TAIL_BYTES, tail, err));

    uint32_t length = load_u32(tail);
    const uint8_t *magic = tail + sizeof length;
    if (memcmp(magic, "PARE", PARQUET_MAGIC_BYTES) == 0) return refuse_encrypted(err);
    if (memcmp(magic, PARQUET_MAGIC, PARQUET_MAGIC_BYTES) != 0) {
        (void)DAMAGED(err, "it is truncated or is not a Parquet file");
        error_hint(err,
                   "If it has another format, read it with read_csv, read_json or their like.");
        return false;
    }
    if (length > size - PARQUET_TAIL_BYTES - PARQUET_MAGIC_BYTES)
        return DAMAGED(err, "the footer claims %u bytes, more than the file holds", length);
    TRY(parquet_check_budget("the footer", length, arena->account, err));
    TRY(out->at = arena_buffer(arena, length, 1, err));
    out->end = out->at + length;
    return file_read(file, size - PARQUET_TAIL_BYTES - length, length, out->at, err);
}

// Footers grow with their files, and one request is worth a few parts in a thousand of the bytes.
static uint64_t guess_footer_bytes(const File *file) {
    enum { FILE_BYTES_PER_GUESSED_BYTE = 256 };
    uint64_t size = file_size(file);
    return MIN(size, MIN(MAX(size / FILE_BYTES_PER_GUESSED_BYTE, 16 * KIB), MIB));
}

bool footer_reads(const File *file, uint32_t stage, ReadList *out, Error *err) {
    uint64_t size = file_size(file), guess = guess_footer_bytes(file);
    if (stage == 0) return read_list_add(out, file, size - guess, guess, err);
    if (!file_is_remote(file) || guess == size) return true;
    uint8_t tail[PARQUET_TAIL_BYTES];
    TRY(file_read(file, size - sizeof tail, sizeof tail, tail, err));
    uint64_t bytes = load_u32(tail) + sizeof tail;
    bool is_parquet = memcmp(tail + sizeof(uint32_t), PARQUET_MAGIC, PARQUET_MAGIC_BYTES) == 0;
    if (!is_parquet || bytes <= guess || bytes > size) return true;
    return read_list_add(out, file, size - bytes, bytes - guess, err);
}

bool footer_read(File *file, SchemaOptions options, Arena *arena, const Footer **out, Error *err) {
    Arena holder;
    arena_init(&holder, arena->account);
    Bytes bytes;
    bool was_read = read_footer_bytes(file, &holder, arena, &bytes, err);
    arena_release(&holder);
    TRY(was_read);

    Footer *footer = arena_alloc(arena, sizeof *footer, err);
    TRY(footer);
    footer->writer = "";
    footer->data_end = file_size(file) - PARQUET_TAIL_BYTES - bytes_left(bytes);
    TRY(parse_footer(bytes, options, arena, footer, err));
    TRY(table_columns_describe(footer, arena, err));
    *out = footer;
    return check_groups(footer, err);
}

const char *parquet_encoding_name(int32_t encoding) {
    static const char *const names[] = {"PLAIN",
                                        "GROUP_VAR_INT",
                                        "PLAIN_DICTIONARY",
                                        "RLE",
                                        "BIT_PACKED",
                                        "DELTA_BINARY_PACKED",
                                        "DELTA_LENGTH_BYTE_ARRAY",
                                        "DELTA_BYTE_ARRAY",
                                        "RLE_DICTIONARY",
                                        "BYTE_STREAM_SPLIT",
                                        "ALP"};
    return (uint32_t)encoding < COUNT_OF(names) ? names[encoding] : NULL;
}

// Writers call themselves "NAME version MAJOR.MINOR...". One with no version counts as old.
bool footer_writer_is_before(const Footer *footer, const char *name, long major, long minor) {
    if (strncmp(footer->writer, name, strlen(name)) != 0) return false;
    const char *version = strstr(footer->writer, "version ");
    if (!version) return true;
    char *rest;
    long its_major = strtol(version + strlen("version "), &rest, 10);
    long its_minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
    return its_major < major || (its_major == major && its_minor < minor);
}
