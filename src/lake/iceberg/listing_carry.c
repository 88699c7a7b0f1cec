// Iceberg's part of a listing that is sent to another process: where the table lies, and the delete
// files that bear on the share.
#include "io/carry.h"
#include "lake/iceberg/carry.h"
#include "lake/iceberg/deletes/index.h"
#include "lake/iceberg/listing.h"
#include "lake/listed/travel.h"
#include "lake/place.h"

static bool carry_foreign_place(Crate *crate, void *item) {
    ForeignPlace *place = item;
    ALL_FIELDS(ForeignPlace, place->access, place->written_root, place->location, place->folder);
    return crate_text_or_null(crate, &place->written_root) &&
           crate_text_or_null(crate, &place->folder) &&
           (!place->folder || crate_text(crate, &place->location));
}

static bool carry_place(Crate *crate, const Listing *share, LakePlace *place) {
    TRY(CRATE_SHARED(crate, place->foreign, 1, carry_foreign_place));
    if (!place->foreign) TRY(crate_text(crate, &place->root));
    if (!crate_is_reading(crate)) return true;
    place->io = share->io;
    place->cache = share->cache;
    if (!place->foreign) return true;
    // Another listing may have the same one, with other keys.
    ForeignPlace own = *place->foreign;
    own.access = listing_access(crate, share);
    return (place->foreign = arena_copy(crate->arena, &own, sizeof own, crate->err)) != NULL;
}

// ---- Deletes

// What decides which deletes apply to which data.
static bool carry_scope(Crate *crate, DataFile *file) {
    return CRATE_SIGNED(crate, file->sequence) && CRATE_SIGNED(crate, file->spec_id) &&
           crate_string(crate, &file->partition_key);
}

static bool carry_details(Crate *crate, void *item) {
    DeleteDetails *details = item;
    ALL_FIELDS(DeleteDetails, details->kind, details->target, details->offset, details->bytes,
               {details->key_ids.items, 0, 0});
    TRY(CRATE_UP_TO(crate, details->kind, DELETE_BY_EQUALITY));
    TRY(crate_text_or_null(crate, &details->target));
    TRY(CRATE_NUMBER(crate, details->offset) && CRATE_NUMBER(crate, details->bytes));
    TRY(CRATE_LIST(crate, details->key_ids, crate_u32_item));
    return CRATE_CHECK(crate,
                       (details->kind != DELETE_BY_VECTOR || details->target) &&
                           (details->kind != DELETE_BY_EQUALITY || details->key_ids.count > 0),
                       "a delete file");
}

static bool carry_delete_file(Crate *crate, void *item) {
    DataFile **pointer = (DataFile **)item;
    TRY(CRATE_ALLOCATE(crate, *pointer, 1));
    DataFile *file = *pointer;
    return crate_text(crate, &file->path) && CRATE_NUMBER(crate, file->bytes) &&
           CRATE_NUMBER(crate, file->rows) && carry_scope(crate, file) &&
           CRATE_ITEMS(crate, file->deletes, 1, carry_details);
}

static bool carry_delete_files(Crate *crate, const LakePlace *place, DataFiles *files) {
    TRY(CRATE_NUMBER(crate, files->count));
    TRY(crate_items(crate, (void *)&files->items, files->count, sizeof(DataFile *),
                    carry_delete_file));
    for (uint32_t i = 0; !crate_is_reading(crate) && i < files->count; i++) {
        const char *path = lake_full_path(place, files->items[i]->path, crate->arena, crate->err);
        TRY(path && crate_note_path(crate, path));
    }
    return true;
}

static bool select_deletes(ListedFiles files, Arena *arena, DeleteFiles *out, Error *err) {
    uint32_t distinct = 0;
    for (uint32_t i = 0; i < files.count; i++) {
        const LakeFile *file = lake_file_of(&files.items[i]);
        if (files.items[i].deleted_rows != 0)
            TRY(delete_index_select(file->deletes, file->data, arena, out, err));
        // Many data files may have the same ones.
        if (i + 1 < files.count && out->local.count + out->global.count <= 2 * distinct) continue;
        data_files_drop_repeats(&out->local);
        data_files_drop_repeats(&out->global);
        distinct = out->local.count + out->global.count;
    }
    return true;
}

static bool carry_data_file(Crate *crate, const DeleteIndex *index, ListedFile *listed) {
    if (!crate_is_reading(crate)) return carry_scope(crate, (DataFile *)lake_file_of(listed)->data);
    DataFile data = {.path = listed->path, .bytes = listed->bytes, .rows = listed->rows};
    TRY(carry_scope(crate, &data));
    LakeFile file = {arena_copy(crate->arena, &data, sizeof data, crate->err), index};
    return file.data &&
           (listed->details = arena_copy(crate->arena, &file, sizeof file, crate->err)) != NULL;
}

// ---- Columns, in which equality deletes look up their fields

static bool carry_note(Crate *crate, void *item) {
    FieldNote *note = item;
    return CRATE_SIGNED(crate, note->field_id) && CRATE_UP_TO(crate, note->form, FORM_OPAQUE) &&
           CRATE_SHARED(crate, note->next, 1, carry_note);
}

static bool carry_key_columns(Crate *crate, const Listing *share) {
    for (uint32_t i = 0; i < share->column_count; i++) {
        ListedColumn *listed = (ListedColumn *)&share->columns[i];
        LakeColumn *column = (LakeColumn *)listed->details;
        TRY(CRATE_ALLOCATE(crate, column, 1));
        if (crate_is_reading(crate)) {
            *column = (LakeColumn){listed->name, listed->type};
            listed->details = column;
        }
        TRY(crate_field_ids(crate, column->type, &column->id));
        TRY(CRATE_SHARED(crate, column->notes, 1, carry_note));
    }
    return true;
}

static bool carry_deletes(Crate *crate, const LakePlace *place, Listing *share) {
    DeleteFiles deletes = {0};
    const DeleteIndex *index = NULL;
    if (!crate_is_reading(crate))
        TRY(select_deletes(share->files, crate->arena, &deletes, crate->err));
    TRY(carry_delete_files(crate, place, &deletes.local));
    TRY(carry_delete_files(crate, place, &deletes.global));
    for (uint32_t i = 0; i < deletes.global.count; i++)
        TRY(CRATE_CHECK(crate, deletes.global.items[i]->deletes->kind == DELETE_BY_EQUALITY,
                        "a delete file"));
    if (deletes.local.count + deletes.global.count > 0) TRY(carry_key_columns(crate, share));
    if (crate_is_reading(crate)) TRY(delete_index_of(deletes, crate->arena, &index, crate->err));
    for (uint32_t i = 0; i < share->files.count; i++)
        if (share->files.items[i].deleted_rows != 0)
            TRY(carry_data_file(crate, index, &share->files.items[i]));
    return true;
}

bool lake_listing_carry(Crate *crate, const Listing *whole, Listing *share, const Table **out) {
    static const ListingOps ops = {.locate = lake_listing_locate,
                                   .find_deletes = lake_listing_find_deletes,
                                   .carry = lake_listing_carry};
    LakeListing *lake = (LakeListing *)whole;
    TRY(CRATE_ALLOCATE(crate, lake, 1) && carry_place(crate, share, &lake->place));
    TRY(carry_deletes(crate, &lake->place, share));
    if (whole) return true;
    lake->listing = *share;
    lake->listing.ops = &ops;
    TRY(listed_table(&lake->listing, crate->arena, &lake->table, crate->err));
    *out = lake->table;
    return true;
}
