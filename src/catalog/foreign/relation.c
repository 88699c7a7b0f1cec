#include "catalog/foreign/relation.h"

#include <inttypes.h>

#include "catalog/foreign/readings.h"
#include "lake/delta/commit_times.h"
#include "lake/delta/delta.h"
#include "lake/iceberg/foreign/table.h"

typedef struct ForeignRelation {
    const KeptTable *kept;
    IoContext io; // With the table's own keys.
    LakeAccess access;
    ForeignTable iceberg; // One of these two is zeroed.
    DeltaTable delta;
} ForeignRelation;

// ---- Loading

// Pivot's tables name their files by full URLs, which go stale when a location is moved.
static bool load_iceberg(CatalogRelation *relation, ForeignRelation *foreign, Arena *arena,
                         Error *err) {
    const KeptTable *kept = foreign->kept;
    const char *text = kept->metadata_text;
    TRY(text ? foreign_table_parse(&foreign->access, text, strlen(text), NULL, arena,
                                   &foreign->iceberg, err)
             : foreign_table_load(&foreign->access, kept->metadata_path, kept->folder, arena,
                                  &foreign->iceberg, err));
    relation->definition = &foreign->iceberg.version->definition;
    return true;
}

// Delta has no sort order, so Pivot keeps its columns' names in a property.
static bool read_sort_keys(LakeDefinition *definition, Arena *arena, Error *err) {
    const char *rest = lake_property(definition->properties, "pivot.sortBy");
    while (rest && *rest) {
        size_t length = strcspn(rest, ",");
        for (uint32_t i = 0; i < definition->columns.count; i++) {
            const LakeColumn *column = &definition->columns.items[i];
            if (strlen(column->name) == length && strncmp(column->name, rest, length) == 0)
                TRY(ARRAY_PUSH(arena, &definition->order, (SortField){column->id.id}, err));
        }
        rest += length + (rest[length] == ',');
    }
    return true;
}

static bool load_delta(CatalogRelation *relation, ForeignRelation *foreign, Arena *arena,
                       Error *err) {
    const KeptTable *kept = foreign->kept;
    LakeDefinition *definition = arena_alloc(arena, sizeof *definition, err);
    TRY(definition && delta_open(&foreign->access, kept->folder, relation->name, kept->version,
                                 arena, &foreign->delta, err));
    TRY(lake_definition_copy(foreign->delta.definition, arena, definition, err));
    // Pivot declares columns as not nullable that do hold NULLs.
    for (uint32_t i = 0; i < definition->columns.count; i++)
        definition->columns.items[i].is_required = false;
    relation->definition = definition;
    return read_sort_keys(definition, arena, err);
}

// No path is guarded: whoever configured the datastore vouches for what its tables name.
bool foreign_load(const CatalogSession *session, CatalogRelation *relation, Arena *arena,
                  Error *err) {
    ForeignRelation *foreign = arena_alloc(arena, sizeof *foreign, err);
    TRY(foreign && readings_table(relation->schema.readings, session, relation->kept, arena,
                                  &foreign->kept, err));
    foreign->io = *session->io;
    foreign->io.vended = foreign->kept->secrets;
    foreign->access = (LakeAccess){&foreign->io, session->cache, session->workers};
    relation->foreign = foreign;
    return (foreign->kept->format == TABLE_FORMAT_DELTA ? load_delta : load_iceberg)(
        relation, foreign, arena, err);
}

// Pivot knows a table by the id in its manifest, which differs from the one in a Delta log.
ForeignFacts foreign_facts(const CatalogRelation *relation) {
    const ForeignRelation *foreign = relation->foreign;
    const LakeVersion *version = foreign->iceberg.version;
    ForeignFacts facts = {relation->kept->key, foreign->kept->folder, version, &foreign->io};
    if (foreign->kept->metadata_text) {
        facts.current_metadata = foreign->kept->metadata_path;
        if (version && version->uuid) facts.id = version->uuid;
    }
    return facts;
}

// ---- Rows

bool foreign_open_table(const CatalogRelation *relation, Arena *arena, const Table **out,
                        Error *err) {
    const ForeignRelation *foreign = relation->foreign;
    const LakeVersion *version = foreign->iceberg.version;
    if (!version) return listed_table(foreign->delta.listing, arena, out, err);
    return foreign_table_open(&foreign->iceberg, version->current, version->definition.columns,
                              relation->name, arena, out, err);
}

bool foreign_open_snapshot(const CatalogRelation *relation, const LakeSnapshot *snapshot,
                           Arena *arena, const Table **out, Error *err) {
    const ForeignTable *iceberg = &relation->foreign->iceberg;
    LakeColumns columns = lake_snapshot_definition(iceberg->version, snapshot).columns;
    return foreign_table_open(iceberg, snapshot, columns, relation->name, arena, out, err);
}

// What has been committed since the transaction first read the table is not yet its past.
bool foreign_open_version(const CatalogRelation *relation, bool is_time, int64_t value,
                          Arena *arena, const Table **out, Error *err) {
    const ForeignRelation *foreign = relation->foreign;
    const KeptTable *kept = foreign->kept;
    int64_t version = value;
    if (is_time) {
        DeltaLog log;
        TRY(delta_log_new(&foreign->access, kept->folder, relation->name, arena, &log, err));
        TRY(delta_version_at(&log, value, NULL, &version, err));
        version = MIN(version, kept->version);
    }
    if (version < 0 || version > kept->version)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "table \"%s\" has no version %" PRId64,
                    relation->name, version);
    DeltaTable past;
    return delta_open(&foreign->access, kept->folder, relation->name, version, arena, &past, err) &&
           listed_table(past.listing, arena, out, err);
}

// ---- Files

static bool list_iceberg_files(const ForeignTable *table, Arena *arena, RelationFiles *out,
                               Error *err) {
    DataFiles files = {0};
    TRY(foreign_table_files(table, table->version->current, arena, &files, err));
    return relation_files_add(out, &table->place, files, arena, err);
}

// Says what the log does, in the form that a manifest would.
static bool describe_delta_file(const LakeDefinition *definition, const ListedFile *listed,
                                Arena *arena, const DataFile **out, Error *err) {
    PartitionFields fields = definition->partitioning;
    Value *values = arena_array(arena, fields.count, sizeof *values, err);
    TRY(values);
    for (uint32_t i = 0; i < fields.count; i++) {
        uint32_t column = lake_column_position(definition, fields.items[i].source_id);
        values[i].is_null = true;
        for (uint32_t c = 0; c < listed->constant_count; c++)
            if (listed->constants[c].column == column) values[i] = listed->constants[c].value;
    }
    DataFile file = {.path = listed->path,
                     .bytes = listed->bytes,
                     .rows = listed->rows,
                     .partitioning = fields.items,
                     .partition = values,
                     .partition_count = fields.count};
    *out = arena_copy(arena, &file, sizeof file, err);
    return *out != NULL;
}

bool foreign_list_files(const CatalogRelation *relation, Arena *arena, RelationFiles *out,
                        Error *err) {
    const ForeignRelation *foreign = relation->foreign;
    if (foreign->iceberg.version) return list_iceberg_files(&foreign->iceberg, arena, out, err);
    const Listing *listing = foreign->delta.listing;
    for (uint32_t i = 0; i < listing->files.count; i++) {
        RelationFile file = {.listed = &listing->files.items[i]};
        TRY(listing->ops->locate(listing, file.listed, arena, &file.path, err));
        TRY(describe_delta_file(relation->definition, file.listed, arena, &file.described, err));
        TRY(ARRAY_PUSH(arena, &out->files, file, err));
    }
    return true;
}

void foreign_file_stats(const CatalogRelation *relation, const RelationFile *file, uint32_t column,
                        Arena *scratch, ChunkStats *out) {
    const Listing *listing = relation->foreign->delta.listing;
    *out = stats_of_anything(listing->columns[column].type);
    listing->ops->stats(listing, file->listed, &listing->columns[column], scratch, out);
}
