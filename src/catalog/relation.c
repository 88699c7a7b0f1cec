// Loads a relation's definition, and opens its rows.
#include "catalog/relation.h"

#include <inttypes.h>

#include "catalog/datastore.h"
#include "catalog/foreign/refusal.h"
#include "catalog/foreign/relation.h"
#include "catalog/log/statistics.h"
#include "catalog/system/system.h"
#include "lake/iceberg/scan.h"
#include "sql/parser.h"
#include "vector/time/calendar.h"

CatalogRelation relation_of_temp(const TempRelation *temp) {
    return (CatalogRelation){.kind = temp_is_view(temp) ? RELATION_VIEW : RELATION_TABLE,
                             .schema = temporary_schema,
                             .name = temp->name,
                             .id = temp->id,
                             .temp = temp};
}

CatalogRelation relation_of_object(const CatalogSchema *schema, const StoredObject *object) {
    return (CatalogRelation){.kind = object->kind == OBJECT_VIEW ? RELATION_VIEW : RELATION_TABLE,
                             .schema = *schema,
                             .name = object->name,
                             .id = object->id,
                             .object = object};
}

// ---- Loading

static bool load_view(CatalogRelation *relation, Arena *arena, Error *err) {
    View *view = arena_alloc(arena, sizeof *view, err);
    relation->view = view;
    const char *text = relation->temp ? relation->temp->view_text : relation->object->text;
    return view && view_read(text, relation->name, arena, view, err);
}

static bool load_temp_table(CatalogRelation *relation, Arena *arena, Error *err) {
    LakeDefinition *definition = arena_alloc(arena, sizeof *definition, err);
    TRY(definition && lake_definition_copy(&relation->temp->definition, arena, definition, err));
    for (uint32_t i = 0; i < definition->columns.count; i++)
        definition->columns.items[i].type = relation->temp->rows->columns[i].type;
    relation->definition = definition;
    return true;
}

static bool load_files(const CatalogSession *session, CatalogRelation *relation, Arena *arena,
                       Error *err) {
    if (!relation->files) {
        CatalogRelation listed = *relation;
        AstName name = name_quoted(listed.name);
        TRY(schema_find_relation(session, &listed.schema, &name, arena, relation, err));
        if (!relation->name || !relation->files)
            return FAIL(err, SQLSTATE_UNDEFINED_TABLE, "relation \"%s\" does not exist", name.text);
    }
    FileRequest request = {.format = format_default(), .options = {.arena = arena, .err = err}};
    return catalog_read_files(session, &request, *relation->files, arena, &relation->table, err);
}

bool relation_load(const CatalogSession *session, CatalogRelation *relation, Arena *arena,
                   Error *err) {
    if (relation->kind == RELATION_VIEW) return load_view(relation, arena, err);
    if (relation->kind == RELATION_FILES) return load_files(session, relation, arena, err);
    if (relation->kind == RELATION_FOREIGN) return foreign_load(session, relation, arena, err);
    if (relation->kind == RELATION_SYSTEM)
        return catalog_open_system_table(session, relation->schema.name, relation->name, arena,
                                         &relation->table, err);
    if (relation->temp) return load_temp_table(relation, arena, err);
    TRY(transaction_open_table(relation->schema.transaction, relation->object, session->cache,
                               arena, &relation->stored, err));
    relation->definition = relation->stored.definition;
    return true;
}

bool relation_check_writable(const CatalogSession *session, const CatalogRelation *relation,
                             int32_t position, Error *err) {
    if (relation->kind == RELATION_TABLE) return true;
    if (relation->kind == RELATION_FOREIGN)
        return foreign_refuse_table(session, relation, position, err);
    if (relation->kind == RELATION_VIEW)
        return FAIL_AT(err, position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "changing the rows of a view is not supported yet");
    if (relation->kind == RELATION_SYSTEM)
        return FAIL_AT(err, position, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                       "permission denied: \"%s\" is a system table", relation->name);
    error_set(err, position, SQLSTATE_FEATURE_NOT_SUPPORTED,
              "cannot change table \"%s\", which is made of files that tarn did not write",
              relation->name);
    error_hint(err, "Copy it with CREATE TABLE ... AS, and change the copy.");
    return false;
}

// ---- Columns

static const char *declared_type_key(const LakeColumn *column, Arena *arena, Error *err) {
    return arena_format(arena, err, "tarn.declared-type.%d", column->id.id);
}

bool definition_declare_type(LakeDefinition *definition, const LakeColumn *column, const char *text,
                             Arena *arena, Error *err) {
    const char *key = declared_type_key(column, arena, err);
    TRY(key);
    if (!text && !lake_property(definition->properties, key)) return true;
    return lake_property_set(&definition->properties, key, text ? text : "", arena, err);
}

bool relation_column(const CatalogRelation *relation, uint32_t position, Arena *arena,
                     AstColumn *out, Error *err) {
    const LakeColumn *column = &relation->definition->columns.items[position];
    const char *key = declared_type_key(column, arena, err);
    TRY(key);
    const char *type_text = lake_property(relation->definition->properties, key);
    *out = (AstColumn){.name = name_quoted(column->name),
                       .type_text = type_text && *type_text ? type_text : NULL,
                       .not_null = column->is_required,
                       .default_text = column->default_text};
    if (out->type_text) TRY(sql_parse_type(out->type_text, arena, &out->type, err));
    return !out->default_text || sql_parse_expr(out->default_text, arena, &out->default_value, err);
}

// ---- Rows

// The table has just been made, and nobody else has seen it.
static bool add_statistics(const CatalogRelation *relation, Table *table, Arena *arena,
                           Error *err) {
    if (!relation->object->statistics) return true;
    double *counts = arena_array(arena, table->column_count, sizeof *counts, err);
    TRY(table->distinct_counts = counts);
    statistics_estimate(relation->object->statistics, relation->definition->columns,
                        table->row_count, counts);
    return true;
}

bool relation_open_table(const CatalogSession *session, const CatalogRelation *relation,
                         Arena *arena, const Table **out, Error *err) {
    if (relation->kind == RELATION_VIEW)
        return FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is not a table", relation->name);
    if (relation->temp) return memory_table(relation->temp->rows, relation->name, arena, out, err);
    if (relation->foreign) return foreign_open_table(relation, arena, out, err);
    *out = relation->table;
    if (*out) return true;
    DataFiles files = {0};
    TRY(stored_table_files(&relation->stored, arena, &files, err));
    return lake_table(&relation->stored.place, relation->definition, files, relation->name,
                      session->workers, arena, out, err) &&
           add_statistics(relation, (Table *)*out, arena, err);
}

const LakeVersion *relation_version(const CatalogRelation *relation) {
    return relation->foreign ? foreign_facts(relation).version : relation->stored.version;
}

int64_t instant_of_snapshot(const LakeSnapshot *snapshot) {
    return (int64_t)((uint64_t)snapshot->time_ms * MICROSECONDS_PER_MILLISECOND);
}

static const LakeSnapshot *find_snapshot(const LakeVersion *version, bool is_time, int64_t value) {
    if (is_time) return lake_snapshot_at(version, value / MICROSECONDS_PER_MILLISECOND);
    const LakeSnapshot *found = lake_snapshot_by_id(version, value);
    for (uint32_t i = 0; !found && i < version->snapshots.count; i++)
        if (version->snapshots.items[i].sequence == value) found = &version->snapshots.items[i];
    return found;
}

static bool fail_no_snapshot(const char *table, bool is_time, int64_t value, Error *err) {
    if (is_time)
        error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE,
                  "table \"%s\" has no snapshot from that time or earlier", table);
    else
        error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE, "table \"%s\" has no snapshot %" PRId64,
                  table, value);
    error_hint(err, "The table system.snapshots lists those that are kept.");
    return false;
}

bool relation_open_past(const CatalogSession *session, const CatalogRelation *relation,
                        bool is_time, int64_t value, Arena *arena, const Table **out, Error *err) {
    const LakeVersion *version = relation_version(relation);
    if (relation->foreign && !version)
        return foreign_open_version(relation, is_time, value, arena, out, err);
    if (!relation->foreign && !relation->stored.object)
        return FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE,
                    "\"%s\" has no history, because it is not a stored table", relation->name);
    const StoredTable *table = &relation->stored;
    const LakeSnapshot *snapshot = version ? find_snapshot(version, is_time, value) : NULL;
    if (!snapshot) return fail_no_snapshot(relation->name, is_time, value, err);
    if (relation->foreign) return foreign_open_snapshot(relation, snapshot, arena, out, err);
    LakeDefinition *definition = arena_alloc(arena, sizeof *definition, err);
    TRY(definition);
    *definition = lake_snapshot_definition(table->version, snapshot);
    DataFiles files = {0};
    TRY(lake_snapshot_files(&table->place, table->version, snapshot, arena, &files, err));
    return lake_table(&table->place, definition, files, relation->name, session->workers, arena,
                      out, err);
}
