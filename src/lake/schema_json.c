#include "lake/schema_json.h"

#include <stdio.h>
#include <stdlib.h>

#include "lake/stored_type.h"
#include "lake/transform.h"
#include "parquet/bytes.h"
#include "vector/pg_type.h"

static const struct {
    const char *name;
    TypeId id;
} primitives[] = {
    {"boolean", TYPE_BOOL},  {"int", TYPE_INT32},           {"long", TYPE_INT64},
    {"float", TYPE_FLOAT32}, {"double", TYPE_FLOAT64},      {"date", TYPE_DATE},
    {"time", TYPE_TIME},     {"timestamp", TYPE_TIMESTAMP}, {"timestamptz", TYPE_TIMESTAMPTZ},
    {"string", TYPE_TEXT},   {"uuid", TYPE_UUID},           {"binary", TYPE_BYTEA}};

// The type that Iceberg sees.
static Type iceberg_type(Type type) {
    Type stored = lake_stored_leaf(type);
    if (stored.id == TYPE_NUMERIC) return type_numeric(stored.precision, stored.scale);
    return type_is_integer(stored) && stored.id != TYPE_INT64 ? type_of(TYPE_INT32) : stored;
}

// Takes `prefix` and the number after it, with any spaces between.
static bool take_number(const char **text, const char *prefix, uint32_t *out) {
    size_t length = strlen(prefix);
    TRY(strncmp(*text, prefix, length) == 0);
    char *end;
    long number = strtol(*text + length, &end, 10);
    TRY(end > *text + length && number >= 0 && number <= INT32_MAX);
    *text = end;
    *out = (uint32_t)number;
    return true;
}

// ---- tarn's own types: "smallint", "character(3)", "variant", "optional digits(16)"

static bool read_exact_type(const char *name, Type *type) {
    uint32_t number;
    if (take_number(&name, "optional digits(", &number)) {
        TRY(type->id == TYPE_NUMERIC);
        type->optional_digits = number;
        return true;
    }
    Type exact = strcmp(name, "variant") == 0 ? type_variant() : type_of(TYPE_UNKNOWN);
    size_t length = strcspn(name, "(");
    for (TypeId id = TYPE_BOOL; id < TYPE_OPAQUE; id++)
        if (strlen(type_id_name(id)) == length && strncmp(name, type_id_name(id), length) == 0)
            exact = type_of(id);
    const PgTypeEntry *entry = pg_type_named(name);
    if (entry && entry->system) exact = system_type(entry->system);
    name += length;
    if (type_is_text(exact) && take_number(&name, "(", &number)) exact.length = number;
    TRY(exact.id != TYPE_UNKNOWN && type_equal(iceberg_type(exact), *type));
    *type = exact;
    return true;
}

void schema_write_type_properties(Type type, const FieldId *id, Buffer *out) {
    Fields members = lake_members(type);
    for (uint32_t i = 0; i < members.count; i++)
        schema_write_type_properties(members.items[i].type, &id->children[i], out);
    bool has_optional_digits = type.id == TYPE_NUMERIC && type.optional_digits > 0;
    if (members.count > 0 || (type_equal(iceberg_type(type), type) && !has_optional_digits)) return;
    document_separate(out);
    buffer_format(out, "\"" TYPE_PROPERTY "%d\":\"", id->id);
    if (has_optional_digits)
        buffer_format(out, "optional digits(%u)", type.optional_digits);
    else if (type.system)
        buffer_append_text(out, pg_type_entry(pg_type_of(type).oid)->name);
    else if (type_is_text(type) && type.length > 0)
        buffer_format(out, "%s(%u)", type_id_name(type.id), type.length);
    else
        buffer_append_text(out, type_is_variant(type) ? "variant" : type_id_name(type.id));
    buffer_append_char(out, '"');
}

// ---- Reading schemas

typedef struct Reading {
    const Document *document;
    const Node *properties;
} Reading;

static bool read_property(const Reading *reading, const char *prefix, int32_t id,
                          const char **out) {
    char key[sizeof DEFAULT_PROPERTY + sizeof "-2147483648"];
    (void)snprintf(key, sizeof key, "%s%d", prefix, id);
    return document_text(reading->document, reading->properties, key, OPTIONAL, out);
}

static bool find_primitive(const char *name, Type *out) {
    uint32_t size, scale;
    if (take_number(&name, "decimal(", &size)) {
        TRY(take_number(&name, ",", &scale) && size >= 1 && size <= NUMERIC_MAX_DIGITS);
        *out = type_numeric(size, scale);
        return scale <= size;
    }
    if (take_number(&name, "fixed[", &size)) name = "binary";
    for (size_t i = 0; i < COUNT_OF(primitives); i++) {
        *out = type_of(primitives[i].id);
        if (strcmp(name, primitives[i].name) == 0) return true;
    }
    return false;
}

static bool read_primitive(const Reading *reading, const Node *node, int32_t id, Type *out) {
    Error *err = reading->document->err;
    const char *name;
    const char *exact = NULL;
    TRY(document_unquote(reading->document, node->text, &name));
    if (!find_primitive(name, out))
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "type \"%s\" is not supported", name);
    TRY(read_property(reading, TYPE_PROPERTY, id, &exact));
    return !exact || read_exact_type(exact, out) ||
           DAMAGED(err, "field %d of type \"%s\" cannot hold \"%s\"", id, name, exact);
}

static bool read_type(const Reading *reading, const Node *node, FieldId *id, Type *out);

static bool read_member(const Reading *reading, const Node *parent, const char *id_key,
                        const char *type_key, FieldId *id, Type *out) {
    TRY(document_int(reading->document, parent, id_key, REQUIRED, &id->id));
    const Node *type = node_member(parent, type_key);
    if (!type) return DAMAGED(reading->document->err, "\"%s\" is missing", type_key);
    return read_type(reading, type, id, out);
}

static bool read_struct(const Reading *reading, const Node *node, FieldId *id, Type *out) {
    const Document *document = reading->document;
    const Node *list;
    TRY(document_array(document, node, "fields", REQUIRED, &list));
    if (list->count == 0) return DAMAGED(document->err, "a struct has no fields");
    Field *fields = arena_array(document->arena, list->count, sizeof *fields, document->err);
    FieldId *ids = arena_array(document->arena, list->count, sizeof *ids, document->err);
    TRY(fields && ids);
    id->children = ids;
    for (uint32_t i = 0; i < list->count; i++) {
        TRY(document_text(document, &list->items[i], "name", REQUIRED, &fields[i].name));
        TRY(read_member(reading, &list->items[i], "id", "type", &ids[i], &fields[i].type));
    }
    return type_struct(fields, list->count, document->arena, out, document->err);
}

static bool read_type(const Reading *reading, const Node *node, FieldId *id, Type *out) {
    if (node->kind == JSON_STRING) return read_primitive(reading, node, id->id, out);
    const Node *kind = node_member(node, "type");
    if (node_is_text(kind, "struct")) return read_struct(reading, node, id, out);
    Arena *arena = reading->document->arena;
    Error *err = reading->document->err;
    Type first, second;
    FieldId *ids = arena_array(arena, 2, sizeof *ids, err);
    TRY(id->children = ids);
    if (node_is_text(kind, "list"))
        return read_member(reading, node, "element-id", "element", &ids[0], &first) &&
               type_list(first, arena, out, err);
    if (!node_is_text(kind, "map")) return DAMAGED(err, "field %d has no known type", id->id);
    return read_member(reading, node, "key-id", "key", &ids[0], &first) &&
           read_member(reading, node, "value-id", "value", &ids[1], &second) &&
           type_map(first, second, arena, out, err);
}

static bool read_column(const Reading *reading, const Node *field, LakeColumn *out) {
    const Document *document = reading->document;
    const Node *required = node_member(field, "required");
    *out = (LakeColumn){.is_required = required && *required->text.at == 't'};
    TRY(document_text(document, field, "name", REQUIRED, &out->name));
    if (node_member(field, "initial-default"))
        return FAIL(document->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "the initial default of column \"%s\" is not supported", out->name);
    return document_text(document, field, "doc", OPTIONAL, &out->comment) &&
           read_member(reading, field, "id", "type", &out->id, &out->type) &&
           read_property(reading, DEFAULT_PROPERTY, out->id.id, &out->default_text);
}

bool schema_read(const Document *document, const Node *schema, const Node *properties,
                 LakeSchema *out) {
    Reading reading = {document, properties};
    const Node *fields;
    *out = (LakeSchema){0};
    TRY(document_int(document, schema, "schema-id", OPTIONAL, &out->id));
    TRY(document_array(document, schema, "fields", REQUIRED, &fields));
    for (uint32_t i = 0; i < fields->count; i++) {
        LakeColumn column;
        TRY(read_column(&reading, &fields->items[i], &column));
        TRY(ARRAY_PUSH(document->arena, &out->columns, column, document->err));
    }
    return true;
}

// ---- Writing schemas

static void write_type(Type type, const FieldId *id, Buffer *out);

static void write_field(const LakeColumn *field, Buffer *out) {
    document_separate(out);
    buffer_format(out, "{\"id\":%d,\"name\":", field->id.id);
    document_quote(field->name, out);
    buffer_format(out, ",\"required\":%s,\"type\":", field->is_required ? "true" : "false");
    write_type(field->type, &field->id, out);
    if (field->comment) {
        buffer_append_text(out, ",\"doc\":");
        document_quote(field->comment, out);
    }
    buffer_append_char(out, '}');
}

static void write_primitive(Type type, Buffer *out) {
    if (type.id == TYPE_NUMERIC)
        buffer_format(out, "\"decimal(%u, %u)\"", type.precision, type.scale);
    for (size_t i = 0; i < COUNT_OF(primitives); i++)
        if (primitives[i].id == type.id) document_quote(primitives[i].name, out);
}

static void write_type(Type type, const FieldId *id, Buffer *out) {
    const Field *members = lake_members(type).items;
    const FieldId *ids = id->children;
    switch (type.id) {
    case TYPE_STRUCT:
        buffer_append_text(out, "{\"type\":\"struct\",\"fields\":[");
        for (uint32_t i = 0; i < type.child_count; i++)
            write_field(&(LakeColumn){members[i].name, members[i].type, ids[i]}, out);
        buffer_append_text(out, "]}");
        break;
    case TYPE_LIST:
        buffer_format(out, "{\"type\":\"list\",\"element-id\":%d,\"element\":", ids[0].id);
        write_type(members[0].type, &ids[0], out);
        buffer_append_text(out, ",\"element-required\":false}");
        break;
    case TYPE_MAP:
        buffer_format(out, "{\"type\":\"map\",\"key-id\":%d,\"key\":", ids[0].id);
        write_type(members[0].type, &ids[0], out);
        buffer_format(out, ",\"value-id\":%d,\"value\":", ids[1].id);
        write_type(members[1].type, &ids[1], out);
        buffer_append_text(out, ",\"value-required\":false}");
        break;
    default: write_primitive(iceberg_type(type), out);
    }
}

void schema_write(const LakeSchema *schema, Buffer *out) {
    buffer_format(out, "{\"type\":\"struct\",\"schema-id\":%d,\"fields\":[", schema->id);
    for (uint32_t i = 0; i < schema->columns.count; i++)
        write_field(&schema->columns.items[i], out);
    buffer_append_text(out, "]}");
}

// ---- Partition specs

static Transform read_transform(const char *name) {
    uint32_t size;
    TransformKind kind;
    if (take_number(&name, "bucket[", &size) && size > 0)
        return (Transform){TRANSFORM_BUCKET, (int32_t)size};
    if (take_number(&name, "truncate[", &size) && size > 0)
        return (Transform){TRANSFORM_TRUNCATE, (int32_t)size};
    bool is_known = transform_kind_from_name(name, &kind) && !transform_has_size(kind);
    return (Transform){is_known ? kind : TRANSFORM_VOID};
}

bool spec_read(const Document *document, const Node *fields, PartitionFields *out) {
    *out = (PartitionFields){0};
    for (uint32_t i = 0; i < fields->count; i++) {
        const Node *node = &fields->items[i];
        PartitionField field = {.id = FIRST_PARTITION_FIELD_ID + (int32_t)i};
        const char *transform;
        TRY(document_text(document, node, "name", REQUIRED, &field.name));
        TRY(document_text(document, node, "transform", REQUIRED, &transform));
        TRY(document_int(document, node, "field-id", OPTIONAL, &field.id));
        field.transform = read_transform(transform);
        Presence source = field.transform.kind == TRANSFORM_VOID ? OPTIONAL : REQUIRED;
        TRY(document_int(document, node, "source-id", source, &field.source_id));
        TRY(ARRAY_PUSH(document->arena, out, field, document->err));
    }
    return true;
}

void spec_write(PartitionFields fields, Buffer *out) {
    buffer_append_char(out, '[');
    for (uint32_t i = 0; i < fields.count; i++) {
        const PartitionField *field = &fields.items[i];
        document_separate(out);
        buffer_format(out, "{\"source-id\":%d,\"field-id\":%d,\"name\":", field->source_id,
                      field->id);
        document_quote(field->name, out);
        buffer_format(out, ",\"transform\":\"%s", transform_kind_name(field->transform.kind));
        if (transform_has_size(field->transform.kind))
            buffer_format(out, "[%d]", field->transform.size);
        buffer_append_text(out, "\"}");
    }
    buffer_append_char(out, ']');
}
