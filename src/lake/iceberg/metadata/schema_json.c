#include "lake/iceberg/metadata/schema_json.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/c_string.h"
#include "lake/iceberg/metadata/json_value.h"
#include "lake/iceberg/stored_type.h"
#include "lake/iceberg/transform.h"
#include "lake/metadata_file.h"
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
    const char *digits = *text;
    TRY(text_take_prefix(&digits, prefix));
    char *end;
    long number = strtol(digits, &end, 10);
    TRY(end > digits && number >= 0 && number <= INT32_MAX);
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
    Node pivot_types;   // An object that names a type for some field ids. Zeroed if there is none.
    LakeColumn *column; // The one that is being read.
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

static bool add_note(const Reading *reading, FieldNote note) {
    note.next = reading->column->notes;
    const Document *document = reading->document;
    reading->column->notes = arena_copy(document->arena, &note, sizeof note, document->err);
    return reading->column->notes != NULL;
}

// The rest of the table can still be read.
static bool refuse_type(const Reading *reading, const char *name, int32_t id, Type *out) {
    const Document *document = reading->document;
    *out = type_of(TYPE_BYTEA);
    reading->column->unsupported =
        arena_format(document->arena, document->err, "Iceberg type \"%s\" is not supported", name);
    return reading->column->unsupported && add_note(reading, (FieldNote){id, FORM_OPAQUE});
}

// Those that tarn reads, but does not write.
static bool read_newer_primitive(const Reading *reading, const char *name, int32_t id, Type *out) {
    bool has_zone = strcmp(name, "timestamptz_ns") == 0;
    if (has_zone || strcmp(name, "timestamp_ns") == 0) {
        *out = type_of(has_zone ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP);
        return add_note(reading, (FieldNote){id, FORM_NANOSECONDS});
    }
    if (strcmp(name, "variant") == 0)
        *out = type_variant();
    else if (strcmp(name, "unknown") == 0) // No file holds it.
        *out = type_of(TYPE_TEXT);
    else
        return refuse_type(reading, name, id, out);
    return true;
}

static bool read_primitive(const Reading *reading, const Node *node, int32_t id, Type *out) {
    const char *name;
    const char *exact = NULL;
    TRY(document_unquote(reading->document, node->text, &name));
    if (!find_primitive(name, out)) return read_newer_primitive(reading, name, id, out);
    // Java compares the halves of a uuid as signed numbers.
    if (out->id == TYPE_UUID && !node_member(reading->properties, ROOT_KEY))
        TRY(add_note(reading, (FieldNote){id, FORM_UNORDERED}));
    TRY(read_property(reading, TYPE_PROPERTY, id, &exact));
    return !exact || read_exact_type(exact, out) ||
           DAMAGED(reading->document->err, "field %d of type \"%s\" cannot hold \"%s\"", id, name,
                   exact);
}

// Pivot declares the types that Iceberg lacks as wider ones, and a variant as its struct.
static bool restore_pivot_type(const Reading *reading, int32_t id, Type *type) {
    static const struct {
        const char *name;
        TypeId declared, meant;
    } types[] = {{"Int8", TYPE_INT32, TYPE_INT8},     {"Int16", TYPE_INT32, TYPE_INT16},
                 {"UInt8", TYPE_INT32, TYPE_UINT8},   {"UInt16", TYPE_INT32, TYPE_UINT16},
                 {"UInt32", TYPE_INT64, TYPE_UINT32}, {"UInt64", TYPE_INT64, TYPE_UINT64},
                 {"Variant", TYPE_STRUCT, TYPE_JSONB}};
    char key[sizeof "-2147483648"];
    (void)snprintf(key, sizeof key, "%d", id);
    const char *name = NULL;
    TRY(document_text(reading->document, &reading->pivot_types, key, OPTIONAL, &name));
    if (!name) return true;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(name, types[i].name) != 0 || type->id != types[i].declared) continue;
        *type = types[i].meant == TYPE_JSONB ? type_variant() : type_of(types[i].meant);
        // Half of its values are negative as a long.
        return type->id != TYPE_UINT64 || add_note(reading, (FieldNote){id, FORM_OPAQUE});
    }
    return refuse_type(reading, name, id, type);
}

// It follows the members', which a struct's default takes its values from.
static bool read_initial_default(const Reading *reading, const Node *field, FieldId id, Type type) {
    const Node *given = node_member(field, "initial-default");
    if (!given || reading->column->unsupported) return true;
    const Document *document = reading->document;
    LakeColumn column = {.type = type, .id = id, .notes = reading->column->notes};
    Value *value = arena_alloc(document->arena, sizeof *value, document->err);
    TRY(value);
    if (json_value_read(document, given, &column, value))
        return add_note(reading, (FieldNote){id.id, lake_note(&column).form, value});
    error_context(document->err, "the initial default of field %d", id.id);
    return false;
}

static bool read_type(const Reading *reading, const Node *node, FieldId *id, Type *out);

static bool read_member(const Reading *reading, const Node *parent, const char *id_key,
                        const char *type_key, FieldId *id, Type *out) {
    TRY(document_int(reading->document, parent, id_key, REQUIRED, &id->id));
    const Node *type = node_member(parent, type_key);
    if (!type) return DAMAGED(reading->document->err, "\"%s\" is missing", type_key);
    return read_type(reading, type, id, out) && restore_pivot_type(reading, id->id, out) &&
           read_initial_default(reading, parent, *id, *out);
}

static bool read_struct(const Reading *reading, const Node *node, FieldId *id, Type *out) {
    const Document *document = reading->document;
    const Node *list;
    TRY(document_array(document, node, "fields", REQUIRED, &list));
    if (list->count == 0) return refuse_type(reading, "struct<>", id->id, out);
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
    return document_text(document, field, "doc", OPTIONAL, &out->comment) &&
           read_member(reading, field, "id", "type", &out->id, &out->type) &&
           read_property(reading, DEFAULT_PROPERTY, out->id.id, &out->default_text);
}

bool schema_read(const Document *document, const Node *schema, const Node *properties,
                 LakeSchema *out) {
    Reading reading = {document, properties};
    const char *pivot_types = NULL;
    TRY(document_text(document, properties, "pivot.logical-types", OPTIONAL, &pivot_types));
    if (pivot_types)
        TRY(document_parse(pivot_types, strlen(pivot_types), document->arena, &reading.pivot_types,
                           document->err));
    const Node *fields;
    *out = (LakeSchema){0};
    TRY(document_int(document, schema, "schema-id", OPTIONAL, &out->id));
    TRY(document_array(document, schema, "fields", REQUIRED, &fields));
    for (uint32_t i = 0; i < fields->count; i++) {
        LakeColumn column;
        reading.column = &column;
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
    if (is_known) return (Transform){kind};
    return (Transform){TRANSFORM_VOID, .is_unknown = strcmp(name, "void") != 0};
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
