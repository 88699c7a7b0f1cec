#include "lake/delta/schema.h"

#include <strings.h>

#include "lake/delta/columns.h"
#include "parquet/bytes.h"
#include "table/name_set.h"

enum { MAPPING_READER_VERSION = 2, FEATURES_READER_VERSION = 3 };

// Those of a preview were written by released versions of Spark, and are stored as the final ones.
static const char *const reader_features[] = {
    "columnMapping", "deletionVectors",      "timestampNtz",     "timestampWithoutTimezone",
    "typeWidening",  "typeWidening-preview", "v2Checkpoint",     "vacuumProtocolCheck",
    "variantType",   "variantType-preview",  "variantShredding", "variantShredding-preview",
};

static bool check_feature(const Node *feature, Error *err) {
    for (size_t i = 0; i < COUNT_OF(reader_features); i++)
        if (node_is_text(feature, reader_features[i])) return true;
    return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "reader feature %.*s is not supported",
                QUOTED(feature->text));
}

static bool read_protocol(const Document *document, const Node *protocol, bool *may_map_columns) {
    int32_t version = 0;
    const Node *features;
    TRY(document_int(document, protocol, "minReaderVersion", REQUIRED, &version));
    if (version < 1 || version > FEATURES_READER_VERSION)
        return FAIL(document->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "reader version %d is not supported", version);
    TRY(document_array(document, protocol, "readerFeatures", OPTIONAL, &features));
    *may_map_columns = version == MAPPING_READER_VERSION;
    for (uint32_t i = 0; i < features->count; i++) {
        TRY(check_feature(&features->items[i], document->err));
        *may_map_columns |= node_is_text(&features->items[i], "columnMapping");
    }
    return true;
}

static bool check_format(const Document *document, const Node *metadata) {
    const char *format = "parquet";
    TRY(document_text(document, node_member(metadata, "format"), "provider", OPTIONAL, &format));
    return strcasecmp(format, "parquet") == 0 ||
           FAIL(document->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                "data files in the format \"%s\" are not supported", format);
}

static bool read_properties(const Document *document, const Node *metadata, LakeProperties *out) {
    const Node *object = node_member(metadata, "configuration");
    for (uint32_t i = 0; object && object->kind == JSON_OBJECT && i < object->count; i++) {
        const Node *member = &object->items[i];
        LakeProperty property;
        if (member->kind != JSON_STRING) continue;
        TRY(document_unquote(document, member->key, &property.key));
        TRY(document_unquote(document, member->text, &property.value));
        TRY(ARRAY_PUSH(document->arena, out, property, document->err));
    }
    return true;
}

static bool read_mapping(LakeProperties properties, ColumnMapping *out, Error *err) {
    static const char *const modes[] = {
        [MAPPING_NONE] = "none", [MAPPING_BY_NAME] = "name", [MAPPING_BY_ID] = "id"};
    const char *mode = lake_property(properties, "delta.columnMapping.mode");
    for (*out = 0; *out < COUNT_OF(modes); ++*out)
        if (!mode || strcasecmp(mode, modes[*out]) == 0) return true;
    return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "column mapping mode \"%s\" is not supported",
                mode);
}

static bool define_columns(const Document *document, ListedColumns columns, LakeColumns *out) {
    NameSet names;
    TRY(name_set_init(&names, columns.count, document->arena, document->err));
    for (uint32_t i = 0; i < columns.count; i++) {
        LakeColumn column = {columns.items[i].name, columns.items[i].type, {(int32_t)i + 1}};
        const char **slot = &names.names[name_set_slot(&names, column.name)];
        if (*slot && strcmp(*slot, column.name) == 0)
            return DAMAGED(document->err, "it has two columns named \"%s\"", column.name);
        *slot = column.name;
        TRY(ARRAY_PUSH(document->arena, out, column, document->err));
    }
    return true;
}

static bool read_names(const Document *document, const Node *list, NameList *out) {
    for (uint32_t i = 0; i < list->count; i++) {
        const char *name;
        if (list->items[i].kind != JSON_STRING)
            return DAMAGED(document->err, "the name of a partition column is not a JSON string");
        TRY(document_unquote(document, list->items[i].text, &name));
        TRY(ARRAY_PUSH(document->arena, out, name, document->err));
    }
    return true;
}

static bool read_partitioning(const Document *document, const Node *metadata, ListedColumns columns,
                              DeltaSchema *out) {
    Arena *arena = document->arena;
    Error *err = document->err;
    const Node *list;
    NameList wanted = {0}, all = {0};
    uint32_t *places;
    TRY(document_array(document, metadata, "partitionColumns", OPTIONAL, &list));
    TRY(read_names(document, list, &wanted));
    for (uint32_t i = 0; i < columns.count; i++)
        TRY(ARRAY_PUSH(arena, &all, columns.items[i].name, err));
    TRY(names_match(wanted, all, arena, &places, err));
    for (uint32_t i = 0; i < wanted.count; i++) {
        if (places[i] == NO_MATCH)
            return DAMAGED(err, "partition column \"%s\" is not in its schema", wanted.items[i]);
        ListedColumn *column = &columns.items[places[i]];
        column->is_partition = true;
        if (type_is_nested(column->type) || type_is_json(column->type))
            return DAMAGED(err, "partition column \"%s\" is of type %s", column->name,
                           type_name(column->type).text);
        PartitionField field = {.source_id = (int32_t)places[i] + 1,
                                .id = FIRST_PARTITION_FIELD_ID + (int32_t)i,
                                .name = column->name};
        TRY(ARRAY_PUSH(arena, &out->definition.partitioning, field, err));
    }
    out->partition = places;
    out->partition_count = wanted.count;
    return true;
}

bool delta_schema_read(TextCursor protocol_json, TextCursor metadata_json, Arena *scratch,
                       Arena *arena, DeltaSchema *out, Error *err) {
    Document document = {arena, err};
    Node protocol, metadata, schema;
    bool may_map_columns;
    TRY(document_parse(protocol_json.at, cursor_left(&protocol_json), scratch, &protocol, err));
    TRY(read_protocol(&document, &protocol, &may_map_columns));

    *out = (DeltaSchema){.id = ""};
    LakeDefinition *definition = &out->definition;
    TRY(document_parse(metadata_json.at, cursor_left(&metadata_json), scratch, &metadata, err));
    TRY(check_format(&document, &metadata));
    TRY(document_text(&document, &metadata, "id", OPTIONAL, &out->id));
    TRY(document_text(&document, &metadata, "description", OPTIONAL, &definition->comment));
    TRY(read_properties(&document, &metadata, &definition->properties));

    ColumnMapping mapping = MAPPING_NONE;
    const char *text;
    ListedColumns columns;
    if (may_map_columns) TRY(read_mapping(definition->properties, &mapping, err));
    TRY(document_text(&(Document){scratch, err}, &metadata, "schemaString", REQUIRED, &text));
    TRY(document_parse(text, strlen(text), scratch, &schema, err));
    TRY(delta_read_columns(&document, &schema, mapping, &columns));
    out->columns = columns.items;
    definition->last_field_id = (int32_t)columns.count;
    return define_columns(&document, columns, &definition->columns) &&
           read_partitioning(&document, &metadata, columns, out);
}
