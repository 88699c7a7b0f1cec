#include "lake/iceberg/metadata/json_value.h"

#include <stdio.h>

#include "base/transient.h"
#include "parquet/bytes.h"
#include "vector/packed.h"
#include "vector/text/text_format.h"

enum { MICROSECOND_DIGITS = 6 };

static const void *datum_of(const Value *value) {
    return value && !value->is_null ? &value->as : NULL;
}

static bool fail_shape(const Document *document, Type type) {
    return DAMAGED(document->err, "it is not a value of type %s", type_name(type).text);
}

// Files' nanoseconds are cut off, whereas parsing would round them.
static const char *cut_nanoseconds(const Document *document, const char *text) {
    const char *point = strchr(text, '.');
    size_t digits = point ? strspn(point + 1, "0123456789") : 0;
    if (digits <= MICROSECOND_DIGITS) return text;
    return arena_format(document->arena, document->err, "%.*s%s",
                        (int)(point + 1 + MICROSECOND_DIGITS - text), text, point + 1 + digits);
}

static bool read_scalar(const Document *document, const Node *node, Type type, Datum *out) {
    Arena *arena = document->arena;
    Error *err = document->err;
    const char *text;
    if (node->kind == JSON_STRING)
        TRY(document_unquote(document, node->text, &text));
    else
        TRY(text = arena_text(arena, node->text.at, (size_t)(node->text.end - node->text.at), err));
    if (type.id == TYPE_BYTEA) TRY(text = arena_format(arena, err, "\\x%s", text));
    if (type_is_timestamp(type)) TRY(text = cut_nanoseconds(document, text));
    if (text_parse(type, text, strlen(text), NULL, arena, out, err)) return true;
    return !error_is_transient(err) && fail_shape(document, type);
}

static bool read_struct(const Document *document, const Node *node, const LakeColumn *column,
                        String *out) {
    Type type = column->type;
    Arena *arena = document->arena;
    Value *values = arena_array(arena, type.child_count, sizeof *values, document->err);
    const void **fields =
        (const void **)arena_array(arena, type.child_count, sizeof(void *), document->err);
    TRY(values && fields);
    if (node->kind != JSON_OBJECT) return fail_shape(document, type);
    for (uint32_t i = 0; i < type.child_count; i++) {
        LakeColumn field = lake_member(column, i);
        char key[sizeof "-2147483648"];
        (void)snprintf(key, sizeof key, "%d", field.id.id);
        const Node *given = node_member(node, key);
        if (given) TRY(json_value_read(document, given, &field, &values[i]));
        fields[i] = datum_of(given ? &values[i] : lake_note(&field).initial);
    }
    return packed_struct_make(type, fields, arena, out, document->err);
}

static bool read_member(const Document *document, const Node *node, const LakeColumn *column,
                        uint32_t index, Value *out) {
    LakeColumn member = lake_member(column, index);
    return json_value_read(document, node, &member, out);
}

static bool read_list(const Document *document, const Node *node, const LakeColumn *column,
                      String *out) {
    if (node->kind != JSON_ARRAY) return fail_shape(document, column->type);
    ListBuilder list = list_builder_new(type_element(column->type), document->arena);
    for (uint32_t i = 0; i < node->count; i++) {
        Value element;
        TRY(read_member(document, &node->items[i], column, 0, &element));
        list_builder_add(&list, datum_of(&element));
    }
    return list_builder_finish(&list, document->arena, out, document->err);
}

static bool read_map(const Document *document, const Node *node, const LakeColumn *column,
                     String *out) {
    const Node *keys, *values;
    TRY(document_array(document, node, "keys", REQUIRED, &keys));
    TRY(document_array(document, node, "values", REQUIRED, &values));
    if (keys->count != values->count) return fail_shape(document, column->type);
    Type entry_type = type_element(column->type);
    ListBuilder list = list_builder_new(entry_type, document->arena);
    for (uint32_t i = 0; i < keys->count; i++) {
        Value key, value;
        String entry;
        TRY(read_member(document, &keys->items[i], column, 0, &key));
        TRY(read_member(document, &values->items[i], column, 1, &value));
        if (key.is_null) return fail_shape(document, column->type);
        TRY(packed_struct_make(entry_type, (const void *[]){&key.as, datum_of(&value)},
                               document->arena, &entry, document->err));
        list_builder_add(&list, &entry);
    }
    return list_builder_finish(&list, document->arena, out, document->err);
}

bool json_value_read(const Document *document, const Node *node, const LakeColumn *column,
                     Value *out) {
    *out = value_null(column->type);
    if (node->kind == JSON_NULL) return true;
    out->is_null = false;
    switch (column->type.id) {
    case TYPE_STRUCT: return read_struct(document, node, column, &out->as.string);
    case TYPE_LIST: return read_list(document, node, column, &out->as.string);
    case TYPE_MAP: return read_map(document, node, column, &out->as.string);
    default: return read_scalar(document, node, column->type, &out->as);
    }
}
