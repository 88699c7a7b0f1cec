#include "parquet/write/options.h"

#include <math.h>
#include <strings.h>

#include "base/size.h"
#include "table/columnar/segment.h"
#include "vector/packed.h"
#include "vector/text/text_format.h"

// Where a nested column's own id stands among those of its children.
#define OWN_FIELD_ID "__duckdb_field_id"

// Far enough below the 2 GiB that a page's header can state.
#define MAX_PAGE_BYTES (256 * MIB)

typedef struct Reading {
    FileOptions *given;
    const Field *columns;
    uint32_t column_count;
    Arena *arena;
    Error *err;
} Reading;

ParquetWriteOptions parquet_write_defaults(void) {
    return (ParquetWriteOptions){.codec = CODEC_SNAPPY,
                                 .group_rows = (uint64_t)4 * SEGMENT_ROWS,
                                 .group_bytes = 256 * MIB,
                                 .page_rows = SEGMENT_ROWS,
                                 .page_bytes = MIB,
                                 .dictionary_entries = -1,
                                 .dictionary_bytes = 16 * MIB,
                                 .has_checksums = true,
                                 .has_page_index = true,
                                 .bloom_false_positives = 0.01};
}

static const char *text_of(const Reading *reading, Type type, const Datum *datum) {
    Buffer text = buffer_new(reading->arena);
    text_format(type, datum, NULL, &text);
    return buffer_text(&text, reading->err);
}

static bool read_bytes(const Reading *reading, const char *names, size_t most, size_t *out) {
    const FileOption *option;
    TRY(option_find(reading->given, names, &option));
    if (!option) return true;
    const char *text = text_of(reading, option->value.type, &option->value.as);
    TRY(text);
    if (!size_parse(text, out) || *out == 0)
        return option_fail(reading->given, option, "a size such as 65536 or '16MB'");
    *out = MIN(*out, most);
    return true;
}

static bool read_compression(const Reading *reading, ParquetWriteOptions *out) {
    static const char *const names[] = {"snappy", "zstd",         "gzip", "brotli", "lz4_raw",
                                        "lz4",    "uncompressed", "none", NULL};
    static const ParquetCodec codecs[] = {CODEC_SNAPPY,       CODEC_ZSTD,        CODEC_GZIP,
                                          CODEC_BROTLI,       CODEC_LZ4_RAW,     CODEC_LZ4_RAW,
                                          CODEC_UNCOMPRESSED, CODEC_UNCOMPRESSED};
    int choice = 0;
    TRY(option_choice(reading->given, "compression codec", names, &choice));
    out->codec = codecs[choice];
    CodecLevels levels = codec_levels(out->codec);
    if (levels.least == levels.most) {
        const FileOption *option;
        TRY(option_find(reading->given, "compression_level", &option));
        return !option || FAIL_AT(reading->err, option->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                                  "compression \"%s\" has no levels", names[choice]);
    }
    int64_t level = levels.usual;
    TRY(option_integer(reading->given, "compression_level", levels.least, levels.most, &level));
    out->level = (int)level;
    return true;
}

static bool read_sizes(const Reading *reading, ParquetWriteOptions *out) {
    FileOptions *given = reading->given;
    int64_t group_rows = (int64_t)out->group_rows;
    int64_t page_rows = out->page_rows;
    TRY(option_integer(given, "row_group_size chunk_size", 1, INT32_MAX, &group_rows));
    TRY(option_integer(given, "data_page_row_limit", 1, 1 << 24, &page_rows));
    TRY(option_integer(given, "dictionary_size_limit", 0, 1 << 28, &out->dictionary_entries));
    out->group_rows = (uint64_t)group_rows;
    out->page_rows = (uint32_t)page_rows;
    return read_bytes(reading, "row_group_size_bytes", SIZE_MAX, &out->group_bytes) &&
           read_bytes(reading, "data_page_size_limit", MAX_PAGE_BYTES, &out->page_bytes) &&
           read_bytes(reading, "string_dictionary_page_size_limit", MAX_PAGE_BYTES,
                      &out->dictionary_bytes);
}

// An exact match comes first, as in SQL.
static bool find_field(const Reading *reading, const FileOption *option, const Field *fields,
                       uint32_t count, const char *name, uint32_t *out) {
    for (*out = 0; *out < count; ++*out)
        if (strcmp(fields[*out].name, name) == 0) return true;
    for (*out = 0; *out < count; ++*out)
        if (strcasecmp(fields[*out].name, name) == 0) return true;
    return FAIL_AT(reading->err, option->position, SQLSTATE_UNDEFINED_COLUMN,
                   "column \"%s\" of option \"%s\" does not exist", name, option->name);
}

static bool read_bloom_filters(const Reading *reading, ParquetWriteOptions *out) {
    const FileOption *option;
    TextList names = {0};
    TRY(option_find(reading->given, "bloom_filter_columns", &option));
    TRY(option_text_list(reading->given, "bloom_filter_columns", &names));
    double ratio = 0;
    TRY(option_real(reading->given, "bloom_filter_false_positive_ratio", nextafter(0, 1),
                    nextafter(1, 0), "between 0 and 1", &ratio));
    if (ratio > 0) out->bloom_false_positives = ratio;
    bool is_wanted = option || ratio > 0;
    TRY(option_bool(reading->given, "write_bloom_filter", &is_wanted));
    if (!is_wanted) return true;

    bool *chosen = arena_array(reading->arena, reading->column_count, sizeof *chosen, reading->err);
    TRY(out->has_bloom_filter = chosen);
    if (!option) memset(chosen, true, reading->column_count);
    for (uint32_t i = 0; option && i < names.count; i++) {
        uint32_t column;
        TRY(find_field(reading, option, reading->columns, reading->column_count, names.items[i],
                       &column));
        chosen[column] = true;
    }
    return true;
}

// ---- Field ids

typedef struct Numbering {
    const Reading *reading;
    const FileOption *option;
    ARRAY(int32_t) used;
} Numbering;

typedef struct Members {
    const Field *fields;
    uint32_t count;
} Members;

// What a type's field ids are given for, under the names that they are given by.
static Members members_of(Type type, Field room[2]) {
    if (type.id == TYPE_STRUCT) return (Members){type.children, type.child_count};
    if (type.id == TYPE_LIST) {
        room[0] = (Field){"element", type_element(type)};
        return (Members){room, 1};
    }
    if (type.id != TYPE_MAP) return (Members){room, 0};
    room[0] = (Field){"key", type_element(type).children[0].type};
    room[1] = (Field){"value", type_element(type).children[1].type};
    return (Members){room, 2};
}

static FieldId *new_ids(const Reading *reading, uint32_t count) {
    FieldId *ids = arena_array(reading->arena, count, sizeof *ids, reading->err);
    for (uint32_t i = 0; ids && i < count; i++)
        ids[i].id = NO_FIELD_ID;
    return ids;
}

static bool number_in_order(const Reading *reading, Members members, int32_t *next,
                            const FieldId **out) {
    FieldId *ids = new_ids(reading, members.count);
    TRY(*out = ids);
    for (uint32_t i = 0; i < members.count; i++) {
        Field room[2];
        ids[i].id = (*next)++;
        TRY(number_in_order(reading, members_of(members.fields[i].type, room), next,
                            &ids[i].children));
    }
    return true;
}

static bool take_id(Numbering *numbering, const Value *value, int32_t *out) {
    const Reading *reading = numbering->reading;
    if (value->is_null || !type_is_integer(value->type) || value_as_integer(value) < 0 ||
        value_as_integer(value) > INT32_MAX)
        return option_fail(reading->given, numbering->option,
                           "made of whole numbers from 0 to 2147483647");
    *out = (int32_t)value_as_integer(value);
    for (uint32_t i = 0; i < numbering->used.count; i++)
        if (numbering->used.items[i] == *out)
            return FAIL_AT(reading->err, numbering->option->position,
                           SQLSTATE_INVALID_PARAMETER_VALUE, "field id %d is given twice", *out);
    return ARRAY_PUSH(reading->arena, &numbering->used, *out, reading->err);
}

static Value member_of(const Value *record, uint32_t index) {
    PackedField field = packed_field(record->type, index);
    Value member = {.type = record->type.children[index].type};
    member.is_null = !packed_field_get(&field, &record->as.string, &member.as);
    return member;
}

static bool number_as_given(Numbering *numbering, Members members, const Value *given,
                            FieldId *out) {
    if (given->is_null || given->type.id != TYPE_STRUCT) return take_id(numbering, given, &out->id);
    FieldId *ids = new_ids(numbering->reading, members.count);
    TRY(out->children = ids);
    for (uint32_t i = 0; i < given->type.child_count; i++) {
        const char *name = given->type.children[i].name;
        Value member = member_of(given, i);
        if (strcasecmp(name, OWN_FIELD_ID) == 0) {
            TRY(take_id(numbering, &member, &out->id));
            continue;
        }
        uint32_t at;
        Field room[2];
        TRY(find_field(numbering->reading, numbering->option, members.fields, members.count, name,
                       &at));
        TRY(number_as_given(numbering, members_of(members.fields[at].type, room), &member,
                            &ids[at]));
    }
    return true;
}

static bool read_field_ids(const Reading *reading, ParquetWriteOptions *out) {
    Numbering numbering = {.reading = reading};
    TRY(option_find(reading->given, "field_ids", &numbering.option));
    if (!numbering.option) return true;
    const Value *value = &numbering.option->value;
    Members columns = {reading->columns, reading->column_count};
    if (value->type.id == TYPE_STRUCT) {
        FieldId root = {0};
        TRY(number_as_given(&numbering, columns, value, &root));
        out->field_ids = root.children;
        return true;
    }
    const char *text = text_of(reading, value->type, &value->as);
    TRY(text);
    if (strcasecmp(text, "auto") != 0)
        return option_fail(reading->given, numbering.option, "'auto' or like {a: 1, b: 2}");
    int32_t next = 0;
    return number_in_order(reading, columns, &next, &out->field_ids);
}

// ---- The rest

static bool read_metadata(const Reading *reading, ParquetWriteOptions *out) {
    const FileOption *option;
    TRY(option_find(reading->given, "kv_metadata", &option));
    if (!option) return true;
    Type type = option->value.type;
    if (type.id != TYPE_STRUCT) return option_fail(reading->given, option, "like {key: 'value'}");
    for (uint32_t i = 0; i < type.child_count; i++) {
        Value member = member_of(&option->value, i);
        if (member.is_null) return option_fail(reading->given, option, "without NULLs");
        const char *key = type.children[i].name;
        MetadataEntry entry = {string_make(key, strlen(key)), member.as.string};
        if (member.type.id != TYPE_BYTEA) {
            const char *text = text_of(reading, member.type, &member.as);
            TRY(text);
            entry.value = string_make(text, strlen(text));
        }
        TRY(string_keep(&entry.key, reading->arena, reading->err));
        TRY(string_keep(&entry.value, reading->arena, reading->err));
        TRY(ARRAY_PUSH(reading->arena, &out->metadata, entry, reading->err));
    }
    return true;
}

bool parquet_write_options_read(FileOptions *given, const Field *columns, uint32_t count,
                                Arena *arena, ParquetWriteOptions *out) {
    static const char *const versions[] = {"v1", "v2", NULL};
    Reading reading = {given, columns, count, arena, given->err};
    *out = parquet_write_defaults();
    int version = 0;
    TRY(option_choice(given, "parquet_version", versions, &version));
    out->uses_newer_encodings = version > 0;
    TRY(option_bool(given, "write_page_checksum", &out->has_checksums));
    TRY(option_bool(given, "write_page_index", &out->has_page_index));
    return read_compression(&reading, out) && read_sizes(&reading, out) &&
           read_bloom_filters(&reading, out) && read_field_ids(&reading, out) &&
           read_metadata(&reading, out);
}
