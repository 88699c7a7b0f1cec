#include "lake/iceberg/definition.h"

#include "lake/iceberg/stored_type.h"
#include "lake/iceberg/transform.h"
#include "lake/path_set.h"

enum { MAX_COLUMNS = INT16_MAX }; // As many as a result can have.

#define COPY_ARRAY(arena, array, err)                                                              \
    ((array)->capacity = (array)->count,                                                           \
     (array)->count == 0 ||                                                                        \
         ((array)->items =                                                                         \
              arena_copy(arena, (array)->items, (array)->count * sizeof *(array)->items, err)))

bool lake_definition_copy(const LakeDefinition *definition, Arena *arena, LakeDefinition *out,
                          Error *err) {
    *out = *definition;
    return COPY_ARRAY(arena, &out->columns, err) && COPY_ARRAY(arena, &out->partitioning, err) &&
           COPY_ARRAY(arena, &out->order, err) && COPY_ARRAY(arena, &out->properties, err);
}

static bool keep_ids(Type type, FieldId *id, Arena *arena, Error *err) {
    if (!id->children) return true;
    Fields members = lake_members(type);
    FieldId *children = arena_copy(arena, id->children, members.count * sizeof *children, err);
    TRY(id->children = children);
    for (uint32_t i = 0; i < members.count; i++)
        TRY(keep_ids(members.items[i].type, &children[i], arena, err));
    return true;
}

bool lake_definition_keep_texts(LakeDefinition *definition, Arena *arena, Error *err) {
    for (uint32_t i = 0; i < definition->columns.count; i++) {
        LakeColumn *column = &definition->columns.items[i];
        TRY(arena_keep_text(arena, &column->name, err));
        TRY(arena_keep_text(arena, &column->comment, err));
        TRY(arena_keep_text(arena, &column->default_text, err));
    }
    for (uint32_t i = 0; i < definition->partitioning.count; i++)
        TRY(arena_keep_text(arena, &definition->partitioning.items[i].name, err));
    for (uint32_t i = 0; i < definition->properties.count; i++) {
        LakeProperty *property = &definition->properties.items[i];
        TRY(arena_keep_text(arena, &property->key, err));
        TRY(arena_keep_text(arena, &property->value, err));
    }
    return arena_keep_text(arena, &definition->comment, err);
}

bool lake_definition_clone(const LakeDefinition *definition, Arena *arena, LakeDefinition *out,
                           Error *err) {
    TRY(lake_definition_copy(definition, arena, out, err));
    for (uint32_t i = 0; i < out->columns.count; i++) {
        LakeColumn *column = &out->columns.items[i];
        TRY(type_keep(&column->type, arena, err));
        TRY(keep_ids(column->type, &column->id, arena, err));
    }
    return lake_definition_keep_texts(out, arena, err);
}

uint32_t lake_column_position(const LakeDefinition *definition, int32_t field_id) {
    for (uint32_t i = 0; i < definition->columns.count; i++)
        if (definition->columns.items[i].id.id == field_id) return i;
    return LAKE_NO_COLUMN;
}

LakeColumn lake_member(const LakeColumn *column, uint32_t index) {
    const Field *member = &lake_members(column->type).items[index];
    return (LakeColumn){member->name, member->type, column->id.children[index],
                        .notes = column->notes};
}

bool lake_find_field(LakeColumns columns, int32_t field_id, LakeColumn *out) {
    for (const LakeColumn *at = columns.items; at < columns.items + columns.count; at++) {
        *out = *at;
        if (at->id.id == field_id) return true;
        for (uint32_t i = 0; at->type.id == TYPE_STRUCT && i < at->type.child_count; i++) {
            LakeColumn member = lake_member(at, i);
            if (lake_find_field((LakeColumns){&member, 1}, field_id, out)) return true;
        }
    }
    return false;
}

FieldNote lake_note(const LakeColumn *column) {
    for (const FieldNote *note = column->notes; note; note = note->next)
        if (note->field_id == column->id.id) return *note;
    return (FieldNote){0};
}

const char *lake_property(LakeProperties properties, const char *key) {
    for (uint32_t i = 0; i < properties.count; i++)
        if (strcmp(properties.items[i].key, key) == 0) return properties.items[i].value;
    return NULL;
}

bool lake_property_set(LakeProperties *properties, const char *key, const char *value, Arena *arena,
                       Error *err) {
    for (uint32_t i = 0; i < properties->count; i++) {
        if (strcmp(properties->items[i].key, key) != 0) continue;
        properties->items[i].value = value;
        return true;
    }
    return ARRAY_PUSH(arena, properties, ((LakeProperty){key, value}), err);
}

// ---- Columns

static bool check_fields(const char *column, Type record, Error *err) {
    if (record.child_count == 0)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "cannot store column \"%s\": it has a struct without fields", column);
    for (uint32_t i = 0; i < record.child_count; i++)
        for (uint32_t other = 0; other < i; other++)
            if (strcmp(record.children[i].name, record.children[other].name) == 0)
                return FAIL(err, SQLSTATE_DUPLICATE_COLUMN,
                            "cannot store column \"%s\": it has two fields named \"%s\"", column,
                            record.children[i].name);
    return true;
}

// What has no type yet becomes text, as in PostgreSQL.
static bool settle_type(const char *column, Type *type, Arena *arena, Error *err) {
    if (type->id == TYPE_UNKNOWN) *type = type_of(TYPE_TEXT);
    if (!type_is_nested(*type)) return true;
    if (type->id == TYPE_STRUCT) TRY(check_fields(column, *type, err));
    Field *children = arena_copy(arena, type->children, type->child_count * sizeof(Field), err);
    TRY(type->children = children);
    for (uint32_t i = 0; i < type->child_count; i++)
        TRY(settle_type(column, &children[i].type, arena, err));
    return true;
}

static bool number_members(Type type, FieldId *id, int32_t *last_id, Arena *arena, Error *err) {
    Fields members = lake_members(type);
    if (members.count == 0) return true;
    FieldId *ids = arena_array(arena, members.count, sizeof *ids, err);
    TRY(id->children = ids);
    for (uint32_t i = 0; i < members.count; i++)
        ids[i].id = ++*last_id;
    for (uint32_t i = 0; i < members.count; i++)
        TRY(number_members(members.items[i].type, &ids[i], last_id, arena, err));
    return true;
}

bool lake_number_column(LakeDefinition *definition, LakeColumn *column, Arena *arena, Error *err) {
    column->id.id = ++definition->last_field_id;
    return number_members(column->type, &column->id, &definition->last_field_id, arena, err);
}

static uint32_t find_column(const LakeDefinition *definition, const char *name) {
    for (uint32_t i = 0; i < definition->columns.count; i++)
        if (strcmp(definition->columns.items[i].name, name) == 0) return i;
    return LAKE_NO_COLUMN;
}

bool lake_check_columns(LakeColumns columns, Arena *arena, Error *err) {
    if (columns.count > MAX_COLUMNS)
        return FAIL(err, SQLSTATE_TOO_MANY_COLUMNS, "tables can have at most %d columns",
                    MAX_COLUMNS);
    PathSet names = {0};
    for (uint32_t i = 0; i < columns.count; i++) {
        const char *name = columns.items[i].name;
        if (path_set_has(&names, name))
            return FAIL(err, SQLSTATE_DUPLICATE_COLUMN, "column \"%s\" specified more than once",
                        name);
        TRY(path_set_add(&names, name, arena, err));
    }
    return true;
}

static bool complete_columns(LakeDefinition *definition, Arena *arena, Error *err) {
    LakeColumns columns = definition->columns;
    if (columns.count == 0)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "a table needs at least one column");
    TRY(lake_check_columns(columns, arena, err));
    for (uint32_t i = 0; i < columns.count; i++) {
        LakeColumn *column = &columns.items[i];
        if (column->id.id != 0) continue;
        TRY(settle_type(column->name, &column->type, arena, err));
        column->id.id = ++definition->last_field_id;
    }
    for (LakeColumn *column = columns.items; column < columns.items + columns.count; column++)
        if (!column->id.children)
            TRY(number_members(column->type, &column->id, &definition->last_field_id, arena, err));
    return true;
}

// ---- Partitioning and order

static bool find_source(const LakeDefinition *definition, int32_t id, const char *use,
                        const LakeColumn **out, Error *err) {
    uint32_t position = lake_column_position(definition, id);
    if (position == LAKE_NO_COLUMN)
        return FAIL(err, SQLSTATE_INVALID_TABLE_DEFINITION,
                    "cannot drop a column that the table is %s by", use);
    *out = &definition->columns.items[position];
    if (!type_is_nested((*out)->type)) return true;
    return FAIL(err, SQLSTATE_INVALID_TABLE_DEFINITION,
                "a table cannot be %s by column \"%s\" of type %s", use, (*out)->name,
                type_name((*out)->type).text);
}

static const char *partition_field_name(const LakeColumn *source, TransformKind kind, Arena *arena,
                                        Error *err) {
    if (kind == TRANSFORM_IDENTITY) return source->name;
    const char *suffix = kind == TRANSFORM_TRUNCATE ? "trunc" : transform_kind_name(kind);
    return arena_format(arena, err, "%s_%s", source->name, suffix);
}

static bool check_transform(Transform transform, const LakeColumn *source, Error *err) {
    const char *name = transform_kind_name(transform.kind);
    if (transform_has_size(transform.kind) && transform.size < 1)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "the first argument of %s must be positive", name);
    // Equal values of these types can differ as text, and so would lie in different partitions.
    bool is_comparable = source->type.id != TYPE_INTERVAL && source->type.id != TYPE_OPAQUE &&
                         !type_is_json(source->type);
    if (is_comparable && transform_accepts(transform, lake_stored_leaf(source->type))) return true;
    return FAIL(err, SQLSTATE_DATATYPE_MISMATCH,
                "cannot partition by %s of column \"%s\" of type %s",
                transform.kind == TRANSFORM_IDENTITY ? "the value" : name, source->name,
                type_name(source->type).text);
}

static bool complete_partition_field(LakeDefinition *definition, uint32_t number, Arena *arena,
                                     Error *err) {
    PartitionField *fields = definition->partitioning.items;
    PartitionField *field = &fields[number];
    const LakeColumn *source;
    TRY(find_source(definition, field->source_id, "partitioned", &source, err));
    TRY(check_transform(field->transform, source, err));
    if (field->id == 0) field->id = FIRST_PARTITION_FIELD_ID + (int32_t)number;
    TRY(field->name = partition_field_name(source, field->transform.kind, arena, err));
    for (uint32_t other = 0; other < number; other++)
        if (strcmp(fields[other].name, field->name) == 0)
            return FAIL(err, SQLSTATE_DUPLICATE_COLUMN,
                        "partition field \"%s\" specified more than once", field->name);
    if (field->transform.kind == TRANSFORM_IDENTITY ||
        find_column(definition, field->name) == LAKE_NO_COLUMN)
        return true;
    return FAIL(err, SQLSTATE_DUPLICATE_COLUMN,
                "column \"%s\" has the name of one of the table's partition fields", field->name);
}

bool lake_definition_complete(LakeDefinition *definition, Arena *arena, Error *err) {
    TRY(complete_columns(definition, arena, err));
    for (uint32_t i = 0; i < definition->partitioning.count; i++)
        TRY(complete_partition_field(definition, i, arena, err));
    for (uint32_t i = 0; i < definition->order.count; i++) {
        const LakeColumn *source;
        TRY(find_source(definition, definition->order.items[i].source_id, "sorted", &source, err));
    }
    return true;
}
