#include "lake/iceberg/metadata/metadata_json.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/c_string.h"
#include "io/paths.h"
#include "lake/iceberg/metadata/schema_json.h"
#include "lake/metadata_file.h"

enum { NEWEST_FORMAT_VERSION = 3, NO_SNAPSHOT = -1 };

#define COMMENT_PROPERTY "comment"

static const struct {
    const char *key;
    size_t offset;
} summary_counts[] = {{"added-data-files", offsetof(LakeSnapshot, added_files)},
                      {"added-records", offsetof(LakeSnapshot, added_rows)},
                      {"added-files-size", offsetof(LakeSnapshot, added_bytes)},
                      {"deleted-data-files", offsetof(LakeSnapshot, removed_files)},
                      {"deleted-records", offsetof(LakeSnapshot, removed_rows)},
                      {"removed-files-size", offsetof(LakeSnapshot, removed_bytes)},
                      {"total-data-files", offsetof(LakeSnapshot, total_files)},
                      {"total-records", offsetof(LakeSnapshot, total_rows)},
                      {"total-files-size", offsetof(LakeSnapshot, total_bytes)}};

// ---- The checksum

// It is the last member, and no property, because an engine that rewrites the file keeps those.
#define CHECKSUM_START ",\n\"tarn-checksum\":\""
enum { ENDING_BYTES = sizeof CHECKSUM_START "0123456789abcdef\"}\n" - 1 };

typedef struct Ending {
    char text[ENDING_BYTES + 1];
} Ending;

static Ending ending_for(const char *body, size_t length) {
    Ending ending;
    (void)snprintf(ending.text, sizeof ending.text, CHECKSUM_START "%016" PRIx64 "\"}\n",
                   (uint64_t)XXH64(body, length, 0));
    return ending;
}

static bool verify_checksum(const char *text, size_t length, Error *err) {
    if (length < ENDING_BYTES) return true;
    const char *found = text + length - ENDING_BYTES;
    if (memcmp(found, CHECKSUM_START, strlen(CHECKSUM_START)) != 0) return true;
    Ending expected = ending_for(text, length - ENDING_BYTES);
    return memcmp(found, expected.text, ENDING_BYTES) == 0 ||
           DAMAGED(err, "its checksum does not match");
}

// ---- Reading

static bool read_properties(const Document *document, const Node *object, LakeVersion *out) {
    for (uint32_t i = 0; object && object->kind == JSON_OBJECT && i < object->count; i++) {
        const Node *item = &object->items[i];
        LakeProperty property;
        TRY(document_unquote(document, item->key, &property.key));
        if (item->kind != JSON_STRING)
            return DAMAGED(document->err, "property \"%s\" is not a JSON string", property.key);
        if (text_starts_with(property.key, TYPE_PROPERTY) ||
            text_starts_with(property.key, DEFAULT_PROPERTY))
            continue;
        TRY(document_unquote(document, item->text, &property.value));
        if (strcmp(property.key, ROOT_KEY) == 0)
            out->written_root = property.value;
        else if (strcmp(property.key, COMMENT_PROPERTY) == 0)
            out->definition.comment = property.value;
        else
            TRY(ARRAY_PUSH(document->arena, &out->definition.properties, property, document->err));
    }
    return true;
}

// Version 1 may have just one "schema".
static bool read_schemas(const Document *document, const Node *root, LakeVersion *out) {
    const Node *single = node_member(root, "schemas") ? NULL : node_member(root, "schema");
    const Node *list = &(Node){.count = 1, .items = single};
    if (!single) TRY(document_array(document, root, "schemas", REQUIRED, &list));
    TRY(document_int(document, root, "current-schema-id", single ? OPTIONAL : REQUIRED,
                     &out->schema_id));
    for (uint32_t i = 0; i < list->count; i++) {
        LakeSchema schema;
        TRY(schema_read(document, &list->items[i], node_member(root, "properties"), &schema));
        TRY(ARRAY_PUSH(document->arena, &out->schemas, schema, document->err));
        if (single) out->schema_id = schema.id;
        if (schema.id == out->schema_id) out->definition.columns = schema.columns;
    }
    return out->definition.columns.count > 0 ||
           DAMAGED(document->err, "the current schema is missing or empty");
}

// Version 1 may have just the fields of one "partition-spec".
static bool read_specs(const Document *document, const Node *root, LakeVersion *out) {
    bool is_single = !node_member(root, "partition-specs");
    const Node *list = &(Node){.count = 1, .items = root};
    if (!is_single) TRY(document_array(document, root, "partition-specs", REQUIRED, &list));
    if (!is_single) TRY(document_int(document, root, "default-spec-id", REQUIRED, &out->spec_id));
    bool has_default = false;
    for (uint32_t i = 0; i < list->count; i++) {
        LakeSpec spec = {0};
        const Node *node = &list->items[i];
        const Node *fields;
        TRY(document_int(document, node, "spec-id", is_single ? OPTIONAL : REQUIRED, &spec.id));
        TRY(document_array(document, node, is_single ? "partition-spec" : "fields", REQUIRED,
                           &fields));
        TRY(spec_read(document, fields, &spec.fields));
        TRY(ARRAY_PUSH(document->arena, &out->specs, spec, document->err));
        if (spec.id != out->spec_id) continue;
        out->definition.partitioning = spec.fields;
        has_default = true;
    }
    return has_default || DAMAGED(document->err, "the default partition spec is missing");
}

// Rows that are sorted by a transform are not sorted by the fields after it.
static bool read_sort_fields(const Document *document, const Node *order, SortFields *out) {
    const Node *fields;
    TRY(document_array(document, order, "fields", REQUIRED, &fields));
    for (uint32_t i = 0; i < fields->count; i++) {
        const Node *node = &fields->items[i];
        if (!node_is_text(node_member(node, "transform"), "identity")) break;
        SortField field = {.is_descending = node_is_text(node_member(node, "direction"), "desc"),
                           .nulls_last =
                               node_is_text(node_member(node, "null-order"), "nulls-last")};
        TRY(document_int(document, node, "source-id", REQUIRED, &field.source_id));
        TRY(ARRAY_PUSH(document->arena, out, field, document->err));
    }
    return true;
}

static bool read_order(const Document *document, const Node *root, LakeVersion *out) {
    const Node *orders;
    TRY(document_array(document, root, "sort-orders", OPTIONAL, &orders));
    TRY(document_int(document, root, "default-sort-order-id", OPTIONAL, &out->order_id));
    for (uint32_t i = 0; i < orders->count; i++) {
        int32_t id = 0;
        TRY(document_int(document, &orders->items[i], "order-id", REQUIRED, &id));
        if (id == out->order_id)
            return read_sort_fields(document, &orders->items[i], &out->definition.order);
    }
    return true;
}

static bool read_manifest_paths(const Document *document, const Node *node,
                                const LakeVersion *version, LakeSnapshot *out) {
    if (version->format_version > 1 || node_member(node, "manifest-list") ||
        !node_member(node, "manifests")) {
        TRY(document_text(document, node, "manifest-list", REQUIRED, &out->manifest_list));
        out->manifest_list = path_relative_to(version->written_root, out->manifest_list);
        return true;
    }
    const Node *list;
    out->manifest_list = "";
    TRY(document_array(document, node, "manifests", REQUIRED, &list));
    for (uint32_t i = 0; i < list->count; i++) {
        const Node *item = &list->items[i];
        const char *path;
        if (item->kind != JSON_STRING) return DAMAGED(document->err, "a path is not a JSON string");
        TRY(document_unquote(document, item->text, &path));
        TRY(ARRAY_PUSH(document->arena, &out->manifests, path, document->err));
    }
    return true;
}

static bool read_snapshot(const Document *document, const Node *node, const LakeVersion *version,
                          LakeSnapshot *out) {
    *out = (LakeSnapshot){.schema_id = version->schema_id, .operation = ""};
    TRY(document_long(document, node, "snapshot-id", REQUIRED, &out->id));
    TRY(document_long(document, node, "parent-snapshot-id", OPTIONAL, &out->parent_id));
    TRY(document_long(document, node, "sequence-number", OPTIONAL, &out->sequence));
    TRY(document_long(document, node, "timestamp-ms", REQUIRED, &out->time_ms));
    TRY(document_int(document, node, "schema-id", OPTIONAL, &out->schema_id));
    TRY(read_manifest_paths(document, node, version, out));
    out->is_encrypted = node_member(node, "key-id") != NULL;
    const Node *summary = node_member(node, "summary");
    for (size_t i = 0; i < COUNT_OF(summary_counts); i++) {
        int64_t count;
        if (node_integer(node_member(summary, summary_counts[i].key), &count) && count >= 0)
            memcpy((char *)out + summary_counts[i].offset, &count, sizeof count);
    }
    return document_text(document, summary, "operation", OPTIONAL, &out->operation);
}

static bool read_snapshots(const Document *document, const Node *root, LakeVersion *out) {
    const Node *list;
    TRY(document_array(document, root, "snapshots", OPTIONAL, &list));
    LakeSnapshot *items = arena_array(document->arena, list->count, sizeof *items, document->err);
    TRY(out->snapshots.items = items);
    out->snapshots.count = out->snapshots.capacity = list->count;
    for (uint32_t i = 0; i < list->count; i++)
        TRY(read_snapshot(document, &list->items[i], out, &items[i]));
    int64_t current = NO_SNAPSHOT;
    TRY(document_long(document, root, "current-snapshot-id", OPTIONAL, &current));
    out->current = lake_snapshot_by_id(out, current);
    // Only other engines keep snapshots while there is no current one, for other branches.
    bool may_lack = current == NO_SNAPSHOT && (list->count == 0 || !out->written_root);
    return out->current || may_lack || DAMAGED(document->err, "the current snapshot is missing");
}

static bool read_history(const Document *document, const Node *root, LakeVersion *out) {
    const Node *refs = node_member(root, "refs");
    for (uint32_t i = 0; refs && refs->kind == JSON_OBJECT && i < refs->count; i++) {
        const Node *node = &refs->items[i];
        LakeReference reference = {.is_tag = node_is_text(node_member(node, "type"), "tag")};
        TRY(document_unquote(document, node->key, &reference.name));
        TRY(document_long(document, node, "snapshot-id", REQUIRED, &reference.snapshot_id));
        TRY(ARRAY_PUSH(document->arena, &out->references, reference, document->err));
    }
    const Node *log;
    TRY(document_array(document, root, "snapshot-log", OPTIONAL, &log));
    for (uint32_t i = 0; i < log->count; i++) {
        LakeLogEntry entry;
        TRY(document_long(document, &log->items[i], "snapshot-id", REQUIRED, &entry.snapshot_id));
        TRY(document_long(document, &log->items[i], "timestamp-ms", REQUIRED, &entry.time_ms));
        TRY(ARRAY_PUSH(document->arena, &out->log, entry, document->err));
    }
    return true;
}

bool metadata_parse(const char *text, size_t length, Arena *scratch, Arena *arena, LakeVersion *out,
                    Error *err) {
    const Document *document = &(Document){arena, err};
    Node root;
    *out = (LakeVersion){.uuid = "", .location = ""};
    TRY(document_parse(text, length, scratch, &root, err));
    TRY(document_int(document, &root, "format-version", REQUIRED, &out->format_version));
    if (out->format_version < 1 || out->format_version > NEWEST_FORMAT_VERSION)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "Iceberg format version %d is not supported", out->format_version);
    Presence since_v2 = out->format_version >= 2 ? REQUIRED : OPTIONAL;
    TRY(document_text(document, &root, "table-uuid", since_v2, &out->uuid));
    TRY(document_text(document, &root, "location", OPTIONAL, &out->location));
    TRY(document_long(document, &root, "last-sequence-number", since_v2, &out->last_sequence));
    TRY(document_long(document, &root, "last-updated-ms", REQUIRED, &out->updated_ms));
    TRY(document_int(document, &root, "last-column-id", REQUIRED, &out->definition.last_field_id));
    return read_properties(document, node_member(&root, "properties"), out) &&
           read_schemas(document, &root, out) && read_specs(document, &root, out) &&
           read_order(document, &root, out) && read_snapshots(document, &root, out) &&
           read_history(document, &root, out) && verify_checksum(text, length, err);
}

// ---- Writing

static void write_path(const LakePlace *place, const char *path, Buffer *out) {
    buffer_append_char(out, '"');
    if (path[0] != '/') {
        json_escape(cursor_over(place->root), out);
        buffer_append_char(out, '/');
    }
    json_escape(cursor_over(path), out);
    buffer_append_char(out, '"');
}

static void write_property(const char *key, const char *value, Buffer *out) {
    document_separate(out);
    document_quote(key, out);
    buffer_append_char(out, ':');
    document_quote(value, out);
}

static bool is_in_earlier_schema(const LakeVersion *version, uint32_t schema, int32_t field_id) {
    for (uint32_t i = 0; i < schema; i++) {
        LakeDefinition earlier = {.columns = version->schemas.items[i].columns};
        if (lake_column_position(&earlier, field_id) != LAKE_NO_COLUMN) return true;
    }
    return false;
}

static void write_properties(const LakePlace *place, const LakeVersion *version, Buffer *out) {
    const LakeDefinition *definition = &version->definition;
    buffer_append_text(out, ",\n\"properties\":{");
    write_property(ROOT_KEY, place->root, out);
    if (definition->comment) write_property(COMMENT_PROPERTY, definition->comment, out);
    for (uint32_t i = 0; i < definition->properties.count; i++)
        write_property(definition->properties.items[i].key, definition->properties.items[i].value,
                       out);
    for (uint32_t schema = 0; schema < version->schemas.count; schema++) {
        LakeColumns columns = version->schemas.items[schema].columns;
        for (const LakeColumn *at = columns.items; at < columns.items + columns.count; at++) {
            if (is_in_earlier_schema(version, schema, at->id.id)) continue;
            schema_write_type_properties(at->type, &at->id, out);
            if (schema > 0 || !at->default_text) continue;
            buffer_format(out, ",\"" DEFAULT_PROPERTY "%d\":", at->id.id);
            document_quote(at->default_text, out);
        }
    }
    buffer_append_char(out, '}');
}

static void write_definition(const LakeVersion *version, Buffer *out) {
    const LakeDefinition *definition = &version->definition;
    buffer_format(out, ",\n\"last-column-id\":%d,\"current-schema-id\":%d,\"schemas\":[",
                  definition->last_field_id, version->schema_id);
    for (uint32_t i = 0; i < version->schemas.count; i++) {
        document_separate(out);
        schema_write(&version->schemas.items[i], out);
    }
    buffer_format(out,
                  "],\n\"last-partition-id\":%u,\"default-spec-id\":%d,"
                  "\"partition-specs\":[{\"spec-id\":%d,\"fields\":",
                  FIRST_PARTITION_FIELD_ID - 1 + definition->partitioning.count, version->spec_id,
                  version->spec_id);
    spec_write(definition->partitioning, out);
    buffer_format(out, "}],\n\"default-sort-order-id\":%d,\"sort-orders\":[", version->order_id);
    // Files that are not sorted refer to order 0.
    if (version->order_id != 0) buffer_append_text(out, "{\"order-id\":0,\"fields\":[]},");
    buffer_format(out, "{\"order-id\":%d,\"fields\":[", version->order_id);
    for (uint32_t i = 0; i < definition->order.count; i++) {
        SortField field = definition->order.items[i];
        document_separate(out);
        buffer_format(out,
                      "{\"source-id\":%d,\"transform\":\"identity\",\"direction\":\"%s\","
                      "\"null-order\":\"nulls-%s\"}",
                      field.source_id, field.is_descending ? "desc" : "asc",
                      field.nulls_last ? "last" : "first");
    }
    buffer_append_text(out, "]}]");
}

static void write_snapshot(const LakePlace *place, const LakeSnapshot *snapshot, Buffer *out) {
    document_separate(out);
    buffer_format(out,
                  "\n{\"snapshot-id\":%" PRId64 ",\"sequence-number\":%" PRId64
                  ",\"timestamp-ms\":%" PRId64 ",\"schema-id\":%d,",
                  snapshot->id, snapshot->sequence, snapshot->time_ms, snapshot->schema_id);
    if (snapshot->parent_id != 0)
        buffer_format(out, "\"parent-snapshot-id\":%" PRId64 ",", snapshot->parent_id);
    buffer_append_text(out, "\"manifest-list\":");
    write_path(place, snapshot->manifest_list, out);
    buffer_append_text(out, ",\"summary\":{");
    write_property("operation", snapshot->operation, out);
    for (size_t i = 0; i < COUNT_OF(summary_counts); i++) {
        uint64_t count = load_u64((const char *)snapshot + summary_counts[i].offset);
        if (count > 0 || text_starts_with(summary_counts[i].key, "total"))
            buffer_format(out, ",\"%s\":\"%" PRIu64 "\"", summary_counts[i].key, count);
    }
    buffer_append_text(out, "}}");
}

static void write_snapshots(const LakePlace *place, const LakeVersion *version, Buffer *out) {
    if (version->current)
        buffer_format(out,
                      ",\n\"current-snapshot-id\":%" PRId64
                      ",\"refs\":{\"main\":{\"snapshot-id\":%" PRId64 ",\"type\":\"branch\"}}",
                      version->current->id, version->current->id);
    buffer_append_text(out, ",\n\"snapshots\":[");
    for (uint32_t i = 0; i < version->snapshots.count; i++)
        write_snapshot(place, &version->snapshots.items[i], out);
    buffer_append_text(out, "],\n\"snapshot-log\":[");
    for (uint32_t i = 0; i < version->snapshots.count; i++) {
        const LakeSnapshot *snapshot = &version->snapshots.items[i];
        document_separate(out);
        buffer_format(out, "{\"snapshot-id\":%" PRId64 ",\"timestamp-ms\":%" PRId64 "}",
                      snapshot->id, snapshot->time_ms);
    }
    buffer_append_char(out, ']');
}

void metadata_write(const LakePlace *place, const LakeVersion *version, Buffer *out) {
    buffer_append_text(out, "{\"format-version\":2,\"table-uuid\":");
    document_quote(version->uuid, out);
    buffer_append_text(out, ",\"location\":");
    write_path(place, place->folder, out);
    buffer_format(out, ",\n\"last-sequence-number\":%" PRId64 ",\"last-updated-ms\":%" PRId64,
                  version->last_sequence, version->updated_ms);
    write_definition(version, out);
    write_properties(place, version, out);
    write_snapshots(place, version, out);
    buffer_append_text(out, ending_for(out->data, out->length).text);
}
