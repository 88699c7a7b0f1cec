#include "catalog/inventory/relation_files.h"

#include "base/cancel.h"
#include "catalog/datastore.h"
#include "catalog/foreign/relation.h"
#include "parquet/footer.h"

static uint32_t column_count(const CatalogRelation *relation) {
    return relation->table ? relation->table->column_count : relation_column_count(relation);
}

// Only Iceberg's field ids are those of the definition, and adopted files may have none.
static uint32_t place_of(const CatalogRelation *relation, const RelationFile *file,
                         const ParquetColumn *column) {
    if (relation->definition && !file->listed && column->field_id >= 0)
        return lake_column_position(relation->definition, column->field_id);
    for (uint32_t i = 0; i < column_count(relation); i++) {
        const char *name =
            relation->table ? relation->table->columns[i].name : relation_column_name(relation, i);
        if (strcmp(name, column->name) == 0) return i;
    }
    return LAKE_NO_COLUMN;
}

static Sizes measure_column(const Footer *footer, const ParquetColumn *column) {
    Sizes sizes = {0};
    for (uint32_t group = 0; group < footer->group_count; group++) {
        const RowGroup *chunks = &footer->groups[group];
        uint32_t end = MIN(column->leaf + column->leaf_count, chunks->chunk_count);
        for (uint32_t leaf = column->leaf; leaf < end; leaf++) {
            sizes.bytes += (uint64_t)MAX(chunks->chunks[leaf].stored_bytes, 0);
            sizes.uncompressed_bytes += (uint64_t)MAX(chunks->chunks[leaf].body_bytes, 0);
        }
    }
    return sizes;
}

static void add_sizes(Sizes *total, Sizes more) {
    total->bytes += more.bytes;
    total->uncompressed_bytes += more.uncompressed_bytes;
}

static bool measure_file(const IoContext *io, const CatalogRelation *relation, RelationFile *entry,
                         Arena *scratch, RelationFiles *all, Error *err) {
    File *file;
    const Footer *footer;
    TRY(file_find(io, entry->path, scratch, &file, err) && file_open(file, scratch, err));
    TRY(footer_read(file, (SchemaOptions){0}, scratch, &footer, err));
    entry->sizes.bytes = file_size(file);
    for (uint32_t i = 0; i < footer->group_count; i++)
        entry->rows += (uint64_t)footer->groups[i].rows;
    for (uint32_t i = 0; i < footer->schema.column_count; i++) {
        Sizes sizes = measure_column(footer, &footer->schema.columns[i]);
        entry->sizes.uncompressed_bytes += sizes.uncompressed_bytes;
        uint32_t position = place_of(relation, entry, &footer->schema.columns[i]);
        if (position != LAKE_NO_COLUMN) add_sizes(&all->columns[position], sizes);
    }
    return true;
}

bool relation_files_add(RelationFiles *all, const LakePlace *place, DataFiles files, Arena *arena,
                        Error *err) {
    for (uint32_t i = 0; i < files.count; i++) {
        RelationFile file = {.described = files.items[i]};
        TRY(file.path = lake_full_path(place, file.described->path, arena, err));
        TRY(ARRAY_PUSH(arena, &all->files, file, err));
    }
    return true;
}

static bool list_files(const CatalogRelation *relation, Arena *arena, RelationFiles *out,
                       Error *err) {
    if (relation->foreign) return foreign_list_files(relation, arena, out, err);
    for (uint32_t i = 0; relation->files && i < relation->files->matches.count; i++) {
        RelationFile file = {.path = relation->files->matches.items[i].path};
        TRY(ARRAY_PUSH(arena, &out->files, file, err));
    }
    DataFiles stored = {0};
    if (relation->object) TRY(stored_table_files(&relation->stored, arena, &stored, err));
    return relation_files_add(out, &relation->stored.place, stored, arena, err);
}

bool relation_measure_files(const CatalogSession *session, const CatalogRelation *relation,
                            bool reads_footers, Arena *arena, RelationFiles *out, Error *err) {
    const IoContext *io = relation->foreign ? foreign_facts(relation).io : session->io;
    *out =
        (RelationFiles){.columns = arena_array(arena, column_count(relation), sizeof(Sizes), err)};
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(out->columns && scratch && list_files(relation, arena, out, err));
    for (uint32_t i = 0; i < out->files.count; i++) {
        TRY(cancel_check(session->workers.cancelled, err));
        RelationFile *file = &out->files.items[i];
        if (reads_footers || !file->described || file->described->rows == ROWS_UNKNOWN) {
            TRY(measure_file(io, relation, file, scratch, out, err));
        } else {
            file->rows = file->described->rows;
            file->sizes.bytes = file->described->bytes;
        }
        out->rows += file->rows;
        add_sizes(&out->sizes, file->sizes);
        arena_reset(scratch);
    }
    return true;
}
