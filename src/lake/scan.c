// The table starts out knowing only the manifests. Once a scan's filters are known, the planner
// has it open the files that they leave, which are then scanned as plain files are.
#include "lake/scan.h"

#include <inttypes.h>
#include <strings.h>

#include "lake/file_pruning.h"
#include "lake/open_files.h"
#include "parquet/bytes.h"
#include "table/columnar_scan.h"
#include "table/encoder.h"
#include "table/field_column.h"

// A struct's field that is offered as a column of its own.
typedef struct FieldColumn {
    uint32_t parent, field;
} FieldColumn;

// Its columns are the definition's, the hidden ones, and then the fields.
typedef struct LakeTable {
    Table table;
    LakePlace place;
    DataFiles files;
    Workers workers;
    NameMapping mapping;
    uint32_t defined_count;
    ARRAY(TableColumn) shown;
    LakeColumns columns;
    ARRAY(FieldColumn) fields;
} LakeTable;

static uint32_t first_field_column(const LakeTable *lake) {
    return lake->defined_count + LAKE_HIDDEN_COLUMNS;
}

static Bounds lake_bounds(const Table *table, uint32_t position) {
    const LakeTable *lake = (const LakeTable *)table;
    const LakeColumn *column = &lake->columns.items[position];
    Bounds bounds = bounds_of_type(column->type);
    bool has_values = false;
    bool has_nulls = false;
    for (uint32_t i = 0; i < lake->files.count; i++) {
        ChunkStats stats;
        data_file_stats(lake->files.items[i], column, &stats);
        has_nulls |= stats.may_have_nulls;
        if (!stats.may_have_values) continue;
        Bounds file = chunk_bounds(column->type, &stats);
        if (file.min > file.max) file = bounds_of_type(column->type);
        bounds = has_values ? bounds_union(bounds, file) : file;
        has_values = true;
    }
    bounds.may_be_null = has_nulls;
    return bounds;
}

// ---- Opening files

static bool find_field_column(const LakeTable *lake, FieldColumn wanted, const FileSource *file,
                              const uint32_t *positions, Arena *arena, uint32_t *out, Error *err) {
    *out = NO_MATCH;
    if (positions[wanted.parent] == NO_MATCH) return true;
    const TableColumn *parent = &file->columns[positions[wanted.parent]];
    if (parent->unsupported) *out = positions[wanted.parent]; // Which fails when it is read.
    if (parent->type.id != TYPE_STRUCT) return true;
    NameList ours, theirs;
    uint32_t *places;
    TRY(names_of_fields(lake->columns.items[wanted.parent].type, arena, &ours, err));
    TRY(names_of_fields(parent->type, arena, &theirs, err));
    TRY(names_match(ours, theirs, arena, &places, err));
    if (places[wanted.field] == NO_MATCH) return true;
    const char *name = field_column_name(parent, theirs.items[places[wanted.field]], arena, err);
    TRY(name);
    for (uint32_t i = 0; i < file->column_count; i++)
        if (file->columns[i].is_twin && strcmp(file->columns[i].name, name) == 0) *out = i;
    return true;
}

static bool match_columns(const LakeTable *lake, TableFile *file, Arena *scratch, Arena *arena,
                          Error *err) {
    const FileSource *source = &file->source;
    uint32_t *positions = arena_array(arena, lake->columns.count, sizeof *positions, err);
    TRY(file->positions = positions);
    uint32_t guess = 0;
    for (uint32_t i = 0; i < lake->defined_count; i++) {
        const LakeColumn *column = &lake->columns.items[i];
        positions[i] = lake_find_column(source, lake->mapping, column->id.id, guess);
        if (positions[i] == NO_MATCH) continue;
        guess = positions[i] + 1;
        const TableColumn *found = &source->columns[positions[i]];
        if (!found->unsupported && !lake_type_fits(found->type, column->type, FIT_AS_WRITTEN))
            return DAMAGED(err, "column \"%s\" is %s in the table, but %s in the file",
                           column->name, type_name(column->type).text, type_name(found->type).text);
    }
    for (uint32_t i = 0; i < lake->fields.count; i++)
        TRY(find_field_column(lake, lake->fields.items[i], source, positions, scratch,
                              &positions[first_field_column(lake) + i], err));
    return true;
}

static bool check_rows(const TableFile *file, const DataFile *listed, Error *err) {
    if (lake_file_rows(file) == listed->rows) return true;
    return DAMAGED(err, "it has %" PRIu64 " rows, but its manifest says %" PRIu64,
                   lake_file_rows(file), listed->rows);
}

static bool supply_columns(const LakeTable *lake, FileNumbers numbers, Arena *arena, FileSet *set,
                           Error *err) {
    ColumnSupply *supplies = arena_array(arena, lake->shown.count, sizeof *supplies, err);
    Value *paths = arena_array(arena, numbers.count, sizeof *paths, err);
    Value *places = arena_array(arena, numbers.count, sizeof *places, err);
    TRY(supplies && paths && places);
    for (uint32_t i = 0; i < numbers.count; i++) {
        const char *path = file_path(set->files[i].file);
        paths[i] = value_string(type_of(TYPE_TEXT), path, strlen(path));
        places[i] = value_integer(type_of(TYPE_INT32), numbers.items[i]);
    }
    ColumnSupply *hidden = &supplies[lake->defined_count];
    hidden[LAKE_COLUMN_FILE] = (ColumnSupply){.role = ROLE_PATH, .values = paths};
    hidden[LAKE_COLUMN_POSITION] = (ColumnSupply){.role = ROLE_ROW_NUMBER};
    hidden[LAKE_COLUMN_FILE_NUMBER] = (ColumnSupply){.role = ROLE_PATH, .values = places};
    set->columns.items = lake->shown.items;
    set->supplies.items = supplies;
    set->columns.count = set->supplies.count = lake->shown.count;
    return true;
}

static bool open_files(const LakeTable *lake, FileNumbers numbers, Workers workers, Arena *arena,
                       const Table **out, Error *err) {
    FileSet *set = arena_alloc(arena, sizeof *set, err);
    const char **paths = (const char **)arena_array(arena, numbers.count, sizeof(char *), err);
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(set && paths && scratch);
    *set = (FileSet){.label = lake->table.label,
                     .file_count = numbers.count,
                     .by_name = true,
                     .account = arena->account};
    if (numbers.count < lake->files.count)
        TRY(set->label = arena_format(arena, err, "%s (%u of %u files)", set->label, numbers.count,
                                      lake->files.count));
    for (uint32_t i = 0; i < numbers.count; i++)
        paths[i] = lake->files.items[numbers.items[i]]->path;
    TRY(lake_open_files(&lake->place, paths, numbers.count, workers, arena, &set->files, err));
    for (uint32_t i = 0; i < numbers.count; i++) {
        TableFile *file = &set->files[i];
        arena_reset(scratch);
        if (check_rows(file, lake->files.items[numbers.items[i]], err) &&
            match_columns(lake, file, scratch, arena, err))
            continue;
        error_context(err, "file \"%s\"", file_path(file->file));
        return false;
    }
    TRY(supply_columns(lake, numbers, arena, set, err));
    TRY(file_set_columnar_table(set, arena, out, err));
    ((Table *)*out)->distinct_counts = lake->table.distinct_counts; // It has just been made.
    return true;
}

static bool lake_open(const Table *table, const ScanRequest *request, Arena *arena,
                      const Table **out, Error *err) {
    const LakeTable *lake = (const LakeTable *)table;
    FileNumbers numbers;
    return lake_prune_files(lake->files, lake->columns.items, request, arena, &numbers, err) &&
           open_files(lake, numbers, lake->workers, arena, out, err);
}

// For a scan that no planner has prepared. It may be on a worker, which must not wait for others.
static bool lake_begin_scan(const Table *table, const ScanRequest *request, Arena *arena,
                            void **scan, uint64_t *morsel_count, Error *err) {
    const LakeTable *lake = (const LakeTable *)table;
    Workers alone = {.count = 1, .cancelled = request->cancelled};
    FileNumbers numbers;
    const Table *opened;
    return lake_prune_files(lake->files, lake->columns.items, request, arena, &numbers, err) &&
           open_files(lake, numbers, alone, arena, &opened, err) &&
           opened->ops->begin_scan(opened, request, arena, scan, morsel_count, err);
}

static const TableOps lake_ops = {.bounds = lake_bounds,
                                  .open = lake_open,
                                  .begin_scan = lake_begin_scan,
                                  .open_cursor = columnar_open_cursor,
                                  .poll = columnar_poll,
                                  .seek = columnar_seek,
                                  .next = columnar_next,
                                  .describe_scan = columnar_describe_scan};

// ---- Columns

static bool add_column(LakeTable *lake, TableColumn shown, FieldId id, Arena *arena, Error *err) {
    LakeColumn column = {.name = shown.name, .type = shown.type, .id = id};
    return ARRAY_PUSH(arena, &lake->shown, shown, err) &&
           ARRAY_PUSH(arena, &lake->columns, column, err);
}

// One whose name the table uses for a column of its own is out of SQL's sight.
static bool add_hidden(LakeTable *lake, const char *name, TypeId type, Arena *arena, Error *err) {
    TableColumn shown = {.name = name, .type = type_of(type), .is_hidden = true};
    for (uint32_t i = 0; i < lake->defined_count; i++)
        shown.is_twin |= strcasecmp(lake->shown.items[i].name, name) == 0;
    return add_column(lake, shown, (FieldId){0}, arena, err);
}

static bool add_fields(LakeTable *lake, uint32_t parent, Arena *arena, Error *err) {
    LakeColumn record = lake->columns.items[parent];
    for (uint32_t i = 0; record.type.id == TYPE_STRUCT && i < record.type.child_count; i++) {
        const Field *field = &record.type.children[i];
        TableColumn shown = {.type = field->type, .is_twin = true};
        TRY(shown.name = field_column_name(&lake->shown.items[parent], field->name, arena, err));
        TRY(add_column(lake, shown, record.id.children[i], arena, err));
        TRY(ARRAY_PUSH(arena, &lake->fields, ((FieldColumn){parent, i}), err));
    }
    return true;
}

static bool list_columns(LakeTable *lake, LakeColumns defined, Arena *arena, Error *err) {
    for (const LakeColumn *column = defined.items; column < defined.items + defined.count; column++)
        TRY(add_column(lake, (TableColumn){column->name, column->type}, column->id, arena, err));
    lake->defined_count = lake->shown.count;
    TRY(add_hidden(lake, "_file", TYPE_TEXT, arena, err));
    TRY(add_hidden(lake, "_pos", TYPE_INT64, arena, err));
    TRY(add_hidden(lake, "_file_number", TYPE_INT32, arena, err));
    for (uint32_t i = 0; i < lake->columns.count; i++) // It goes on to those that it adds.
        TRY(add_fields(lake, i, arena, err));
    return true;
}

bool lake_table(const LakePlace *place, const LakeDefinition *definition, DataFiles files,
                const char *label, Workers workers, Arena *arena, const Table **out, Error *err) {
    LakeTable *lake = arena_alloc(arena, sizeof *lake, err);
    TRY(lake);
    *lake = (LakeTable){.place = *place, .files = files, .workers = workers};
    TRY(list_columns(lake, definition->columns, arena, err));
    TRY(name_mapping_read(definition, arena, &lake->mapping, err));
    lake->table = (Table){.ops = &lake_ops,
                          .label = label,
                          .columns = lake->shown.items,
                          .column_count = lake->shown.count};
    for (uint32_t i = 0; i < files.count; i++)
        lake->table.row_count += files.items[i]->rows;
    *out = &lake->table;
    return true;
}
