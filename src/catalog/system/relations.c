#include "catalog/system/relations.h"

#include <inttypes.h>

#include "base/transient.h"
#include "catalog/datastore.h"
#include "catalog/foreign/relation.h"
#include "catalog/inventory/relation_files.h"
#include "catalog/log/log.h"
#include "catalog/system/system.h"
#include "catalog/users/privileges.h"
#include "lake/document.h"
#include "lake/iceberg/file_stats.h"
#include "lake/iceberg/transform.h"
#include "table/columnar/columnar.h"
#include "vector/json/json.h"
#include "vector/json/value.h"
#include "vector/text/text_format.h"
#include "vector/time/calendar.h"

// One relation, while its rows are added to a system table.
typedef struct Entry {
    CatalogRelation relation;
    const char *id;
    bool is_loaded, is_measured;
    RelationFiles files;
    Arena *arena;
    SystemRows *rows;
    Error *err;
} Entry;

typedef struct Listing {
    bool (*add_rows)(const Entry *entry);
    const char *name_column; // The one that has the relation's name.
    bool measures;
} Listing;

static Value datastore_of(const Entry *entry) {
    const CatalogSchema *schema = &entry->relation.schema;
    if (schema->datastore) return system_text(schema->datastore);
    return system_text(schema->is_temporary ? "temp" : "system");
}

static Value measured(const Entry *entry, uint64_t value) {
    return entry->is_measured ? system_number(value) : value_null(type_of(TYPE_INT64));
}

// ---- system.tables

static const char table_columns[] =
    "datastore text, schema text, name text, id text, sorting_keys text, partition_key text, "
    "total_rows bigint, bytes bigint, bytes_uncompressed bigint, kind text, comment text, "
    "location text, definition text";

static const char *key_name(const LakeDefinition *definition, int32_t field_id) {
    uint32_t position = lake_column_position(definition, field_id);
    return position == LAKE_NO_COLUMN ? "" : definition->columns.items[position].name;
}

static bool join_keys(const Entry *entry, const char **sorting, const char **partitioning) {
    const LakeDefinition *definition = entry->relation.definition;
    Buffer order = buffer_new(entry->arena), fields = buffer_new(entry->arena);
    for (uint32_t i = 0; definition && i < definition->order.count; i++)
        buffer_format(&order, "%s%s", i ? "," : "",
                      key_name(definition, definition->order.items[i].source_id));
    for (uint32_t i = 0; definition && i < definition->partitioning.count; i++)
        buffer_format(&fields, "%s%s", i ? "," : "", definition->partitioning.items[i].name);
    *sorting = buffer_text(&order, entry->err);
    *partitioning = buffer_text(&fields, entry->err);
    return *sorting && *partitioning;
}

static Value count_rows(const Entry *entry) {
    const TempRelation *temp = entry->relation.temp;
    if (!temp || !temp->rows) return measured(entry, entry->files.rows);
    uint64_t rows = 0;
    for (uint32_t i = 0; i < temp->rows->parts.count; i++)
        rows += temp->rows->parts.items[i].row_count;
    return system_number(rows);
}

static bool add_table(const Entry *entry) {
    static const char *const kinds[] = {[RELATION_TABLE] = "table",
                                        [RELATION_VIEW] = "view",
                                        [RELATION_FILES] = "files",
                                        [RELATION_FOREIGN] = "foreign",
                                        [RELATION_SYSTEM] = "system"};
    const CatalogRelation *relation = &entry->relation;
    const char *sorting, *partitioning, *location = NULL, *comment = NULL;
    TRY(join_keys(entry, &sorting, &partitioning));
    if (relation->definition) comment = relation->definition->comment;
    if (relation->view) comment = relation->view->comment;
    const LakePlace *place = &relation->stored.place;
    if (place->root) TRY(location = lake_full_path(place, place->folder, entry->arena, entry->err));
    if (relation->foreign) location = foreign_facts(relation).folder;
    Value cells[] = {datastore_of(entry),
                     system_text(relation->schema.name),
                     system_text(relation->name),
                     system_text(entry->id),
                     system_text(sorting),
                     system_text(partitioning),
                     count_rows(entry),
                     measured(entry, entry->files.sizes.bytes),
                     measured(entry, entry->files.sizes.uncompressed_bytes),
                     system_text(kinds[relation->kind]),
                     system_text(comment),
                     system_text(location),
                     system_text(relation->view ? relation->view->statement : NULL)};
    return system_rows_add(entry->rows, cells, entry->err);
}

// ---- system.columns

static const char column_columns[] =
    "datastore text, table_id text, name text, type text, position bigint, bytes bigint, "
    "bytes_uncompressed bigint, is_partition_key boolean, is_sort_key boolean, schema text, "
    "table_name text, is_nullable boolean, column_default text, comment text";

static bool add_column(const Entry *entry, uint32_t position, const LakeColumn *column,
                       const char *type) {
    const LakeDefinition *definition = entry->relation.definition;
    bool partitions = false, sorts = false;
    for (uint32_t i = 0; definition && i < definition->partitioning.count; i++)
        partitions |= definition->partitioning.items[i].source_id == column->id.id;
    for (uint32_t i = 0; definition && i < definition->order.count; i++)
        sorts |= definition->order.items[i].source_id == column->id.id;
    Sizes sizes = entry->is_measured ? entry->files.columns[position] : (Sizes){0};
    Value cells[] = {datastore_of(entry),
                     system_text(entry->id),
                     system_text(column->name),
                     system_text(type),
                     system_number(position),
                     measured(entry, sizes.bytes),
                     measured(entry, sizes.uncompressed_bytes),
                     value_bool(partitions),
                     value_bool(sorts),
                     system_text(entry->relation.schema.name),
                     system_text(entry->relation.name),
                     value_bool(!column->is_required),
                     system_text(column->default_text),
                     system_text(column->comment)};
    return system_rows_add(entry->rows, cells, entry->err);
}

static bool add_columns(const Entry *entry) {
    const CatalogRelation *relation = &entry->relation;
    for (uint32_t i = 0; relation->definition && i < relation->definition->columns.count; i++) {
        const LakeColumn *column = &relation->definition->columns.items[i];
        TypeName type = column->unsupported ? (TypeName){"unsupported"} : type_name(column->type);
        TRY(add_column(entry, i, column, type.text));
    }
    for (uint32_t i = 0; relation->view && i < relation->view->columns.count; i++) {
        const ViewColumn *column = &relation->view->columns.items[i];
        LakeColumn labels = {.name = column->name, .comment = column->comment};
        TRY(add_column(entry, i, &labels, column->type));
    }
    for (uint32_t i = 0; relation->table && i < relation->table->column_count; i++) {
        const TableColumn *column = &relation->table->columns[i];
        if (column->is_hidden || column->is_twin) continue;
        TypeName type = column->unsupported ? (TypeName){"unsupported"} : type_name(column->type);
        TRY(add_column(entry, i, &(LakeColumn){.name = column->name}, type.text));
    }
    return true;
}

// ---- system.table_files

static const char file_columns[] =
    "table_id text, path text, partition text, bytes bigint, bytes_uncompressed bigint, "
    "min_max_stats variant, table_name text, row_count bigint";

// Iceberg counts times from 1970, and spells them so in paths.
static void write_partition_value(TransformKind transform, const Value *value, Buffer *out) {
    enum { MONTHS = 12, HOURS = 24 };
    int32_t count = value->as.i32;
    if (value->is_null) {
        buffer_append_text(out, "null");
    } else if (transform == TRANSFORM_YEAR) {
        buffer_format(out, "%04" PRId64, (int64_t)EPOCH_YEAR + count);
    } else if (transform == TRANSFORM_MONTH) {
        buffer_format(out, "%04" PRId64 "-%02" PRId64, EPOCH_YEAR + floor_divide(count, MONTHS),
                      floor_remainder(count, MONTHS) + 1);
    } else if (transform == TRANSFORM_HOUR) {
        Value day = value_integer(type_of(TYPE_DATE), floor_divide(count, HOURS));
        text_format(day.type, &day.as, NULL, out);
        buffer_format(out, "-%02" PRId64, floor_remainder(count, HOURS));
    } else {
        text_format(value->type, &value->as, NULL, out);
    }
}

static const char *describe_partition(const Entry *entry, const DataFile *file) {
    Buffer text = buffer_new(entry->arena);
    PartitionFields fields = file ? entry->relation.definition->partitioning : (PartitionFields){0};
    const LakeVersion *version =
        entry->relation.foreign ? relation_version(&entry->relation) : NULL;
    const LakeSpec *spec = version && file ? lake_spec_by_id(version, file->spec_id) : NULL;
    if (spec) fields = spec->fields; // Another engine may have changed them since.
    for (uint32_t i = 0; i < fields.count && i < file->partition_count; i++) {
        buffer_format(&text, "%s%s=", i ? "/" : "", fields.items[i].name);
        write_partition_value(fields.items[i].transform.kind, &file->partition[i], &text);
    }
    return buffer_text(&text, entry->err);
}

static bool describe_bounds(const Entry *entry, const RelationFile *file, Value *out) {
    *out = value_null(type_variant());
    if (!file->described || !system_rows_need(entry->rows, "min_max_stats")) return true;
    Buffer json = buffer_new(entry->arena);
    JsonWriter writer = {.out = &json, .comma = ",", .colon = ":", .err = entry->err};
    LakeColumns columns = entry->relation.definition->columns;
    buffer_append_text(&json, "{");
    for (uint32_t i = 0; i < columns.count; i++) {
        ChunkStats stats = {0};
        if (file->listed)
            foreign_file_stats(&entry->relation, file, i, entry->arena, &stats);
        else
            data_file_stats(file->described, &columns.items[i], &stats);
        if (!stats.has_min || !stats.has_max) continue;
        document_separate(&json);
        document_quote(columns.items[i].name, &json);
        buffer_append_text(&json, ":{\"min\":");
        TRY(json_write(&writer, stats.min.type, &stats.min.as));
        buffer_append_text(&json, ",\"max\":");
        TRY(json_write(&writer, stats.max.type, &stats.max.as));
        buffer_append_text(&json, "}");
    }
    buffer_append_text(&json, "}");
    const char *text = buffer_text(&json, entry->err);
    out->is_null = false;
    return text && jsonb_parse(text, strlen(text), entry->arena, &out->as.string, entry->err);
}

static bool add_files(const Entry *entry) {
    for (uint32_t i = 0; i < entry->files.files.count; i++) {
        const RelationFile *file = &entry->files.files.items[i];
        const char *partition = describe_partition(entry, file->described);
        Value bounds;
        TRY(partition && describe_bounds(entry, file, &bounds));
        Value cells[] = {system_text(entry->id),
                         system_text(file->path),
                         system_text(partition),
                         measured(entry, file->sizes.bytes),
                         measured(entry, file->sizes.uncompressed_bytes),
                         bounds,
                         system_text(entry->relation.name),
                         measured(entry, file->rows)};
        TRY(system_rows_add(entry->rows, cells, entry->err));
    }
    return true;
}

// ---- system.snapshots

static const char snapshot_columns[] =
    "datastore text, schema text, table_name text, table_id text, snapshot_id bigint, "
    "parent_id bigint, version bigint, committed_at timestamptz, operation text, "
    "is_current boolean, added_files bigint, removed_files bigint, total_files bigint, "
    "total_rows bigint, total_bytes bigint";

static bool add_snapshots(const Entry *entry) {
    const LakeVersion *version = entry->is_loaded ? relation_version(&entry->relation) : NULL;
    for (uint32_t i = 0; version && i < version->snapshots.count; i++) {
        const LakeSnapshot *snapshot = &version->snapshots.items[i];
        Value parent = system_number((uint64_t)snapshot->parent_id);
        parent.is_null = snapshot->parent_id == 0;
        Value cells[] = {datastore_of(entry),
                         system_text(entry->relation.schema.name),
                         system_text(entry->relation.name),
                         system_text(entry->id),
                         system_number((uint64_t)snapshot->id),
                         parent,
                         system_number((uint64_t)snapshot->sequence),
                         value_integer(type_of(TYPE_TIMESTAMPTZ), instant_of_snapshot(snapshot)),
                         system_text(snapshot->operation),
                         value_bool(snapshot == version->current),
                         system_number(snapshot->added_files),
                         system_number(snapshot->removed_files),
                         system_number(snapshot->total_files),
                         system_number(snapshot->total_rows),
                         system_number(snapshot->total_bytes)};
        TRY(system_rows_add(entry->rows, cells, entry->err));
    }
    return true;
}

// ---- Any of those

static bool measure(const CatalogSession *session, const Listing *listing, Entry *entry) {
    bool of_columns = listing->add_rows == add_columns;
    bool reads_footers = system_rows_need(entry->rows, "bytes_uncompressed") ||
                         (of_columns && system_rows_need(entry->rows, "bytes"));
    if (of_columns && !reads_footers) return true;
    entry->is_measured = relation_measure_files(session, &entry->relation, reads_footers,
                                                entry->arena, &entry->files, entry->err);
    return entry->is_measured || !error_is_transient(entry->err);
}

static bool open_entry(const CatalogSession *session, const Listing *listing, Entry *entry) {
    CatalogRelation *relation = &entry->relation, loaded = *relation;
    if (listing->measures || relation->object || relation->kept) {
        entry->is_loaded = relation_load(session, &loaded, entry->arena, entry->err);
        TRY(entry->is_loaded || !error_is_transient(entry->err));
    }
    if (entry->is_loaded) *relation = loaded;
    bool has_files = relation->files || relation->stored.object || relation->foreign;
    if (listing->measures && entry->is_loaded && has_files) TRY(measure(session, listing, entry));
    if (relation->foreign) {
        entry->id = foreign_facts(relation).id;
        return true;
    }
    const char *datastore = relation->schema.datastore;
    entry->id =
        relation->stored.version
            ? relation->stored.version->uuid
            : arena_format(entry->arena, entry->err, "%s%s%s.%s", datastore ? datastore : "",
                           datastore ? "." : "", relation->schema.name, relation->name);
    return entry->id != NULL;
}

// The query's conditions on names are tested before the relation is opened.
static bool may_pass(const Listing *listing, const Entry *entry, bool *out) {
    NamedCell cells[] = {{listing->name_column, system_text(entry->relation.name)},
                         {"datastore", datastore_of(entry)},
                         {"schema", system_text(entry->relation.schema.name)},
                         {0}};
    if (listing->add_rows == add_files) cells[1].column = NULL; // It has only the first.
    return system_rows_may_pass(entry->rows, cells, out, entry->err);
}

static bool list_relations(void *context, const CatalogSession *caller, Arena *scratch,
                           SystemRows *rows, Error *err) {
    const Listing *listing = context;
    const CatalogSession quiet = session_for_worker(caller), *session = &quiet;
    CatalogRelations relations;
    Arena *arena = arena_child(scratch, NULL, err);
    TRY(arena && catalog_list_relations(session, scratch, &relations, err));
    for (uint32_t i = 0; i < relations.count; i++) {
        Entry entry = {.relation = relations.items[i], .arena = arena, .rows = rows, .err = err};
        // Bounds and partitions are values from the table.
        Privileges held = PRIVILEGE_SELECT;
        if (!session_is_admin(session))
            TRY(relation_usable_privileges(session, &entry.relation, &held, err));
        bool is_wanted;
        TRY(may_pass(listing, &entry, &is_wanted));
        if (!is_wanted || !(held & PRIVILEGE_SELECT)) continue;
        TRY(open_entry(session, listing, &entry) && listing->add_rows(&entry));
        arena_reset(arena);
    }
    return true;
}

// ---- system.datastores

static const char datastore_columns[] = "name text, type text, data_path text, is_default boolean";

static bool list_datastores(void *context, const CatalogSession *session, Arena *scratch,
                            SystemRows *rows, Error *err) {
    UNUSED(context);
    UNUSED(scratch);
    const Catalog *catalog = session->catalog;
    for (uint32_t i = 0; i < catalog->datastores.count; i++) {
        const Datastore *datastore = &catalog->datastores.items[i];
        Value cells[] = {system_text(datastore->name),
                         system_text(datastore->log ? "pivotlake" : "iceberg"),
                         system_text(datastore->log ? datastore->log->root : datastore->folder),
                         value_bool(i == catalog->default_index)};
        TRY(system_rows_add(rows, cells, err));
    }
    Value own[] = {system_text("system"), system_text("system"), system_text(NULL),
                   value_bool(false)};
    return system_rows_add(rows, own, err);
}

bool catalog_add_system_relations(Catalog *catalog, Error *err) {
    static const struct {
        SystemTable table;
        Listing listing;
    } all[] = {
        {{"system", "datastores", datastore_columns, list_datastores}, {0}},
        {{"system", "tables", table_columns, list_relations}, {add_table, "name", true}},
        {{"system", "columns", column_columns, list_relations}, {add_columns, "table_name", true}},
        {{"system", "table_files", file_columns, list_relations}, {add_files, "table_name", true}},
        {{"system", "snapshots", snapshot_columns, list_relations},
         {add_snapshots, "table_name", false}},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        TRY(catalog_add_system_table(catalog, &all[i].table, (void *)&all[i].listing, err));
    return true;
}
