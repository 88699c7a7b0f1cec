#include "library/schema.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "engine/arrow_column.h"
#include "library/parcel.h"
#include "library/schema_format.h"

// ---- The columns of a result

bool schema_field_of_columns(const Field *columns, uint32_t count, Arena *arena, ArrowField *out,
                             Error *err) {
    *out = (ArrowField){.name = "", .kind = ARROW_STRUCT, .child_count = count};
    TRY(out->children = arena_array(arena, count, sizeof(ArrowField), err));
    for (uint32_t i = 0; i < count; i++) {
        Field column = columns[i];
        TRY(column_for_arrow(&column, arena, err));
        TRY(arrow_field_of(&column, arena, &out->children[i], err));
    }
    return true;
}

// ---- Export

static void release_schema(ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
    free(schema->private_data);
    schema->release = NULL;
}

static char *put_number(char *at, int32_t number) {
    return mempcpy(at, &number, sizeof number);
}

static char *put_text(char *at, const char *text) {
    return mempcpy(put_number(at, (int32_t)strlen(text)), text, strlen(text));
}

// Metadata is a count of pairs, and then each key and value after its length.
static size_t extension_bytes(const char *extension) {
    return 5 * sizeof(int32_t) + strlen(ARROW_EXTENSION_NAME_KEY ARROW_EXTENSION_METADATA_KEY) +
           strlen(extension);
}

static char *put_extension(char *at, const char *extension) {
    at = put_text(put_text(put_number(at, 2), ARROW_EXTENSION_NAME_KEY), extension);
    return put_text(put_text(at, ARROW_EXTENSION_METADATA_KEY), "");
}

// Each schema has an allocation to itself, since the caller may move a child elsewhere.
bool schema_export(const ArrowField *field, ArrowSchema *out, Error *err) {
    FormatText format = schema_format_write(field);
    const char *name = field->name ? field->name : "";
    size_t count = field->child_count;
    size_t text_bytes = strlen(format.text) + strlen(name) + 2;
    if (field->extension) text_bytes += extension_bytes(field->extension);
    ArrowSchema *children = malloc(count * (sizeof(ArrowSchema) + sizeof(void *)) + text_bytes);
    if (!children) return fail_out_of_memory(err);
    *out = (ArrowSchema){.flags = field->is_nullable ? ARROW_FLAG_NULLABLE : 0,
                         .children = (ArrowSchema **)(children + count),
                         .release = release_schema,
                         .private_data = children};
    char *at = (char *)(out->children + count);
    if (field->extension) {
        out->metadata = at;
        at = put_extension(at, field->extension);
    }
    out->format = at;
    at = stpcpy(at, format.text) + 1;
    out->name = memcpy(at, name, strlen(name) + 1);
    for (size_t i = 0; i < count; i++, out->n_children++) {
        out->children[i] = &children[i];
        if (schema_export(&field->children[i], &children[i], err)) continue;
        release_schema(out);
        return false;
    }
    return true;
}

// ---- Import

typedef struct Reader {
    Arena *arena;
    uint32_t dictionary_count;
    Error *err;
} Reader;

static bool fail_malformed(const Reader *reader, const char *what) {
    return FAIL(reader->err, SQLSTATE_INVALID_PARAMETER_VALUE, "the Arrow schema %s", what);
}

static bool read_extension(const Reader *reader, const char *metadata, ArrowField *field) {
    if (!metadata) return true;
    const char *at = metadata + sizeof(int32_t);
    for (uint32_t pairs = load_u32(metadata); pairs > 0; pairs--) {
        size_t key_length = load_u32(at);
        const char *key = at + sizeof(int32_t);
        size_t value_length = load_u32(key + key_length);
        const char *value = key + key_length + sizeof(int32_t);
        if (key_length == strlen(ARROW_EXTENSION_NAME_KEY) &&
            memcmp(key, ARROW_EXTENSION_NAME_KEY, key_length) == 0)
            TRY(field->extension = arena_text(reader->arena, value, value_length, reader->err));
        at = value + value_length;
    }
    return true;
}

static bool read_format(const Reader *reader, const ArrowSchema *schema, ArrowField *field) {
    if (!schema || !schema->format) return fail_malformed(reader, "lacks a format");
    if (!schema_format_read(schema->format, field))
        return FAIL(reader->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "the Arrow format \"%s\" is not supported", schema->format);
    return arena_keep_text(reader->arena, &field->zone, reader->err) &&
           read_extension(reader, schema->metadata, field);
}

static bool read_codes(Reader *reader, const ArrowSchema *schema, ArrowField *field) {
    if (field->kind != ARROW_INT) return fail_malformed(reader, "has codes that are not integers");
    field->code_width = field->width;
    field->code_is_signed = field->is_signed;
    field->dictionary = reader->dictionary_count++;
    TRY(read_format(reader, schema->dictionary, field));
    return !schema->dictionary->dictionary ||
           fail_malformed(reader, "has a dictionary of dictionaries");
}

static bool read_field(Reader *reader, const ArrowSchema *schema, uint32_t depth,
                       ArrowField *field) {
    if (depth > TYPE_MAX_DEPTH) return fail_malformed(reader, "is nested too deeply");
    TRY(read_format(reader, schema, field));
    field->name = schema->name ? schema->name : "";
    TRY(utf8_check_text(field->name, strlen(field->name), reader->err));
    TRY(arena_keep_text(reader->arena, &field->name, reader->err));
    if (schema->dictionary) {
        TRY(read_codes(reader, schema, field));
        schema = schema->dictionary;
    }
    if (schema->n_children < 0 || schema->n_children > UINT16_MAX ||
        (schema->n_children > 0 && !schema->children))
        return fail_malformed(reader, "has a wrong number of children");
    field->child_count = (uint32_t)schema->n_children;
    TRY(field->children =
            arena_array(reader->arena, field->child_count, sizeof(ArrowField), reader->err));
    for (uint32_t i = 0; i < field->child_count; i++)
        TRY(read_field(reader, schema->children[i], depth + 1, &field->children[i]));
    return arrow_has_sound_children(field) ||
           fail_malformed(reader, "has children that do not suit their parent");
}

bool schema_import(const ArrowSchema *schema, Arena *arena, ArrowField *out,
                   uint32_t *dictionary_count, Error *err) {
    Reader reader = {.arena = arena, .err = err};
    *out = (ArrowField){0};
    TRY(read_field(&reader, schema, 0, out));
    if (arrow_layout(out) != LAYOUT_STRUCT)
        return fail_malformed(&reader, "is not a struct of columns");
    *dictionary_count = reader.dictionary_count;
    for (uint32_t i = 0; i < out->child_count; i++) {
        if (arrow_choose_type(&out->children[i], arena, err)) continue;
        error_context(err, "column \"%s\"", out->children[i].name);
        return false;
    }
    return true;
}
