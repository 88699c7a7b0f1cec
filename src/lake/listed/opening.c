// Opens some of a listing's files, which are then scanned as plain files are.
#include <inttypes.h>

#include "io/carry.h"
#include "lake/iceberg/open_files.h"
#include "lake/listed/layout.h"
#include "lake/listed/travel.h"
#include "parquet/bytes.h"
#include "table/columnar/fetch.h"

static bool find_files(const Listing *listing, ChosenFiles chosen, Workers workers, Arena *arena,
                       File ***out, Error *err) {
    File **files = *out = (File **)arena_array(arena, chosen.count, sizeof(File *), err);
    TRY(files);
    for (uint32_t i = 0; i < chosen.count; i++) {
        const char *path;
        TRY(workers_check(&workers, err));
        TRY(listing->ops->locate(listing, chosen.items[i].listed, arena, &path, err));
        ObjectInfo known = {.size = chosen.items[i].listed->bytes};
        TRY(file_find_known(listing->io, path, known, arena, &files[i], err));
    }
    return true;
}

static bool check_rows(const TableFile *file, const ListedFile *listed, Error *err) {
    if (listed->rows == ROWS_UNKNOWN || lake_file_rows(file) == listed->rows) return true;
    return DAMAGED(err, "it has %" PRIu64 " rows, but the table's metadata says %" PRIu64,
                   lake_file_rows(file), listed->rows);
}

static bool match_files(const Layout *layout, ChosenFiles chosen, TableFile *files, Arena *arena,
                        Error *err) {
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(scratch);
    for (uint32_t i = 0; i < chosen.count; i++) {
        arena_reset(scratch);
        if (check_rows(&files[i], chosen.items[i].listed, err) &&
            layout_match_columns(layout, chosen.items[i].listed, &files[i], scratch, arena, err))
            continue;
        error_context(err, "file \"%s\"", file_path(files[i].file));
        return false;
    }
    return true;
}

static bool find_deletes(const Listing *listing, ChosenFiles chosen, TableFile *files,
                         Workers workers, Arena *arena, Error *err) {
    ARRAY(FileDeletes) list = {0};
    for (uint32_t i = 0; i < chosen.count; i++) {
        if (chosen.items[i].listed->deleted_rows == 0) continue;
        FileDeletes deletes = {chosen.items[i].listed, lake_file_rows(&files[i])};
        TRY(deletes.bitmap = arena_array(arena, bitmap_words(deletes.rows), sizeof(uint64_t), err));
        TRY(ARRAY_PUSH(arena, &list, deletes, err));
    }
    if (list.count == 0) return true;
    TRY(listing->ops->find_deletes(listing, list.items, list.count, workers, arena, err));
    const FileDeletes *next = list.items;
    for (uint32_t i = 0; i < chosen.count; i++) {
        if (chosen.items[i].listed->deleted_rows == 0) continue;
        files[i].deleted = next->bitmap;
        files[i].deleted_keys = next++->keys;
    }
    return true;
}

static bool supply_columns(const Layout *layout, ChosenFiles chosen, Arena *arena, FileSet *set,
                           Error *err) {
    const Listing *listing = layout->listing;
    ColumnSupply *supplies = arena_array(arena, layout->shown.count, sizeof *supplies, err);
    Value *paths = arena_array(arena, chosen.count, sizeof *paths, err);
    Value *numbers = arena_array(arena, chosen.count, sizeof *numbers, err);
    Value *first_ids = arena_array(arena, chosen.count, sizeof *first_ids, err);
    TRY(supplies && paths && numbers && first_ids);
    for (uint32_t i = 0; i < chosen.count; i++) {
        const char *path = file_path(set->files[i].file);
        paths[i] = value_string(type_of(TYPE_TEXT), path, strlen(path));
        numbers[i] = value_integer(type_of(TYPE_INT32), chosen.items[i].number);
        first_ids[i] =
            value_integer(type_of(TYPE_INT64), (int64_t)row_id_of(chosen.items[i].number, 0));
    }
    ColumnSupply *hidden = &supplies[listing->column_count];
    hidden[LAKE_COLUMN_FILE] = (ColumnSupply){.role = ROLE_PATH, .values = paths};
    hidden[LAKE_COLUMN_POSITION] = (ColumnSupply){.role = ROLE_ROW_NUMBER};
    hidden[LAKE_COLUMN_FILE_NUMBER] = (ColumnSupply){.role = ROLE_PATH, .values = numbers};
    hidden[LAKE_COLUMN_ROW_ID] = (ColumnSupply){.role = ROLE_ROW_NUMBER, .values = first_ids};
    set->columns.items = layout->shown.items;
    set->supplies.items = supplies;
    set->columns.count = set->supplies.count = layout->shown.count;
    return true;
}

bool layout_open_found(const Layout *layout, ChosenFiles files, File *const *found,
                       const char *label, Workers workers, Arena *arena, const FileSet **out,
                       Error *err) {
    const Listing *listing = layout->listing;
    FileSet *set = arena_alloc(arena, sizeof *set, err);
    const ListedChoice *choice =
        arena_copy(arena, &(ListedChoice){layout, files}, sizeof *choice, err);
    TRY(set && choice);
    *set = (FileSet){.label = label,
                     .file_count = files.count,
                     .by_name = true,
                     .account = arena->account,
                     .travel = layout_travel(layout, &opened_listing_travel),
                     .recipe = choice};
    for (uint32_t i = 0; i < files.count; i++)
        if (!file_can_travel(found[i])) set->travel = NULL;
    *out = set;
    TRY(lake_read_footers(found, files.count, listing->cache, workers, arena, &set->files, err));
    TRY(match_files(layout, files, set->files, arena, err));
    TRY(find_deletes(listing, files, set->files, workers, arena, err));
    return supply_columns(layout, files, arena, set, err);
}

bool layout_open_files(const Layout *layout, ChosenFiles files, const char *label, Workers workers,
                       Arena *arena, Table **out, Error *err) {
    File **found;
    const FileSet *set;
    return find_files(layout->listing, files, workers, arena, &found, err) &&
           layout_open_found(layout, files, found, label, workers, arena, &set, err) &&
           file_set_columnar_table(set, arena, (const Table **)out, err);
}
