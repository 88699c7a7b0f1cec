#include "lake/iceberg/metadata/name_mapping.h"

#include "lake/document.h"
#include "lake/iceberg/stored_type.h"
#include "parquet/bytes.h"

#define MAPPING_PROPERTY "schema.name-mapping.default"

static bool read_entry(const Document *document, const Node *entry, NameMapping *out) {
    MappedName mapped = {.field_id = NO_FIELD_ID};
    const Node *names;
    TRY(document_int(document, entry, "field-id", OPTIONAL, &mapped.field_id));
    TRY(document_array(document, entry, "names", REQUIRED, &names));
    for (uint32_t i = 0; i < names->count; i++) {
        if (names->items[i].kind != JSON_STRING)
            return DAMAGED(document->err, "a name is not a JSON string");
        TRY(document_unquote(document, names->items[i].text, &mapped.name));
        TRY(ARRAY_PUSH(document->arena, out, mapped, document->err));
    }
    const Node *members = node_member(entry, "fields");
    for (uint32_t i = 0; members && i < members->count; i++)
        TRY(read_entry(document, &members->items[i], out));
    return true;
}

bool name_mapping_read(const LakeDefinition *definition, Arena *arena, NameMapping *out,
                       Error *err) {
    *out = (NameMapping){0};
    const char *text = lake_property(definition->properties, MAPPING_PROPERTY);
    if (!text) return true;
    Node list;
    bool is_sound = document_parse(text, strlen(text), arena, &list, err);
    for (uint32_t i = 0; is_sound && i < list.count; i++)
        is_sound = read_entry(&(Document){arena, err}, &list.items[i], out);
    if (!is_sound) error_context(err, "table property \"" MAPPING_PROPERTY "\"");
    return is_sound;
}

int32_t name_mapping_find(NameMapping mapping, const char *name) {
    for (uint32_t i = 0; i < mapping.count; i++)
        if (strcmp(mapping.items[i].name, name) == 0) return mapping.items[i].field_id;
    return NO_FIELD_ID;
}

static void write_members(Type type, const FieldId *id, Buffer *out) {
    Fields members = lake_members(type);
    if (members.count == 0) return;
    buffer_append_text(out, ",\"fields\":[");
    for (uint32_t i = 0; i < members.count; i++) {
        const char *name = members.items[i].name;
        if (type.id == TYPE_LIST) name = "element";
        if (type.id == TYPE_MAP) name = i == 0 ? "key" : "value";
        document_separate(out);
        buffer_format(out, "{\"field-id\":%d,\"names\":[", id->children[i].id);
        document_quote(name, out);
        buffer_append_char(out, ']');
        write_members(members.items[i].type, &id->children[i], out);
        buffer_append_char(out, '}');
    }
    buffer_append_char(out, ']');
}

static void write_names(NameMapping mapping, int32_t field_id, Buffer *out) {
    buffer_append_text(out, "\"names\":[");
    for (uint32_t i = 0; i < mapping.count; i++) {
        if (mapping.items[i].field_id != field_id) continue;
        document_separate(out);
        document_quote(mapping.items[i].name, out);
    }
    buffer_append_char(out, ']');
}

bool name_mapping_write(NameMapping mapping, LakeColumns columns, Arena *arena,
                        LakeDefinition *definition, Error *err) {
    Buffer out = buffer_new(arena);
    buffer_append_char(&out, '[');
    for (uint32_t i = 0; i < columns.count; i++) {
        const LakeColumn *column = &columns.items[i];
        document_separate(&out);
        buffer_format(&out, "{\"field-id\":%d,", column->id.id);
        write_names(mapping, column->id.id, &out);
        write_members(column->type, &column->id, &out);
        buffer_append_char(&out, '}');
    }
    buffer_append_char(&out, ']');
    return buffer_text(&out, err) &&
           lake_property_set(&definition->properties, MAPPING_PROPERTY, out.data, arena, err);
}
