#include "lake/listed/travel.h"

#include "io/carry.h"
#include "lake/delta/delta.h"
#include "lake/iceberg/listing.h"
#include "lake/iceberg/stored_type.h"
#include "lake/listed/layout.h"
#include "table/files/travel.h"

// ---- Listings

static bool carry_member(Crate *crate, void *item);

static bool carry_field(Crate *crate, ListedColumn *column) {
    ALL_FIELDS(ListedColumn, column->name, column->type, column->field_id, column->stored_names,
               column->ignores_case, column->members, column->fill, column->details,
               column->unsupported, column->is_partition, column->is_internal);
    return crate_text(crate, &column->name) && crate_type(crate, &column->type) &&
           CRATE_SIGNED(crate, column->field_id) &&
           CRATE_LIST(crate, column->stored_names, crate_text_item) &&
           crate_bool(crate, &column->ignores_case) &&
           CRATE_SHARED(crate, column->fill, 1, crate_value_item) &&
           CRATE_CHECK(crate, !column->fill || type_equal(column->fill->type, column->type),
                       "a default");
}

static bool carry_members(Crate *crate, ListedColumn *column) {
    Fields fields = lake_members(column->type);
    TRY(CRATE_ITEMS(crate, column->members, fields.count, carry_member));
    for (uint32_t i = 0; i < fields.count; i++)
        TRY(CRATE_CHECK(crate, type_equal(column->members[i].type, fields.items[i].type),
                        "a member"));
    return true;
}

static bool carry_member(Crate *crate, void *item) {
    return carry_field(crate, item) && carry_members(crate, item);
}

static bool carry_column(Crate *crate, void *item) {
    ListedColumn *column = item;
    return carry_field(crate, column) && crate_text_or_null(crate, &column->unsupported) &&
           crate_bool(crate, &column->is_partition) && crate_bool(crate, &column->is_internal) &&
           (column->unsupported || carry_members(crate, column));
}

// ROWS_UNKNOWN wraps round to 0, which takes one byte.
static bool carry_rows(Crate *crate, uint64_t *rows) {
    uint64_t next = *rows + 1;
    TRY(CRATE_NUMBER(crate, next));
    *rows = next - 1;
    return true;
}

static bool carry_file(Crate *crate, const Listing *share, ListedFile *file) {
    ALL_FIELDS(ListedFile, file->path, file->bytes, file->rows, file->deleted_rows, file->constants,
               file->constant_count, file->details);
    TRY(crate_text(crate, &file->path) && CRATE_NUMBER(crate, file->bytes));
    TRY(carry_rows(crate, &file->rows) && carry_rows(crate, &file->deleted_rows));
    TRY(CRATE_NUMBER(crate, file->constant_count));
    TRY(CRATE_ALLOCATE(crate, file->constants, file->constant_count));
    for (uint32_t i = 0; i < file->constant_count; i++) {
        FileConstant *constant = (FileConstant *)&file->constants[i];
        TRY(CRATE_BELOW(crate, constant->column, share->column_count));
        TRY(crate_value_of(crate, share->columns[constant->column].type, &constant->value));
    }
    return true;
}

// The reader's context, with the table's own keys.
static bool carry_io(Crate *crate, Listing *share) {
    const IoContext *model = crate_is_reading(crate) ? crate->site->io : share->io;
    IoContext io = model ? *model : (IoContext){0};
    TRY(crate_vended_secrets(crate, &io));
    return !crate_is_reading(crate) ||
           (share->io = arena_copy(crate->arena, &io, sizeof io, crate->err)) != NULL;
}

static bool carry_format(Crate *crate, const Listing *whole, ListingCarrier **out) {
    static ListingCarrier *const formats[] = {lake_listing_carry, delta_listing_carry};
    uint32_t index = 0;
    while (whole && index < COUNT_OF(formats) && formats[index] != whole->ops->carry)
        index++;
    TRY(CRATE_BELOW(crate, index, COUNT_OF(formats)));
    *out = formats[index];
    return true;
}

// The files keep their numbers, which row ids and `_file_number` are made of.
static bool carry_files(Crate *crate, Listing *share, ChosenFiles *chosen) {
    Arena *arena = crate->arena;
    uint32_t count = chosen->count;
    TRY(CRATE_ALLOCATE(crate, chosen->items, count));
    share->files = (ListedFiles){arena_array(arena, count, sizeof(ListedFile), crate->err), count};
    TRY(share->files.items);
    for (uint32_t i = 0; i < count; i++) {
        ListedFile *file = &share->files.items[i];
        if (crate_is_reading(crate))
            chosen->items[i].listed = file;
        else
            *file = *chosen->items[i].listed;
        TRY(CRATE_UP_TO(crate, chosen->items[i].number, INT32_MAX));
        TRY(carry_file(crate, share, file));
    }
    return true;
}

// Both sides know the count of files. The reader has no layout yet.
static bool carry_choice(Crate *crate, ListedChoice *choice) {
    const Listing *whole = choice->layout ? choice->layout->listing : NULL;
    const TableSite *site = crate->site;
    Listing share = whole ? *whole : (Listing){.cache = site->cache, .workers = site->workers};
    ALL_FIELDS(Listing, share.ops, share.label, share.columns, share.column_count, share.files,
               share.file_count, share.row_count, share.has_costly_stats, share.needs_all_columns,
               share.is_guarded, share.io, share.cache, share.workers);
    TRY(crate_text(crate, &share.label) && CRATE_NUMBER(crate, share.column_count));
    TRY(CRATE_ITEMS(crate, share.columns, share.column_count, carry_column));
    TRY(crate_bool(crate, &share.needs_all_columns) && carry_io(crate, &share));
    TRY(carry_files(crate, &share, &choice->files));
    ListingCarrier *carry_own;
    const Table *table;
    TRY(carry_format(crate, whole, &carry_own) && carry_own(crate, whole, &share, &table));
    if (!whole) choice->layout = listed_table_layout(table);
    return true;
}

LakeAccess listing_access(const Crate *crate, const Listing *share) {
    LakeAccess access = *crate->site->lake;
    access.io = share->io;
    return access;
}

// ---- Tables of opened files

static bool carry_opened_set(Crate *crate, FileChoice *files) {
    Arena *arena = crate->arena;
    Error *err = crate->err;
    const FileSet *whole = files->set;
    ListedChoice choice = {.files.count = files->count};
    File **found = (File **)arena_array(arena, files->count, sizeof(File *), err);
    TRY(found);
    if (whole) {
        const ListedChoice *all = whole->recipe;
        choice = (ListedChoice){all->layout};
        for (uint32_t i = 0; i < files->count; i++) {
            TRY(ARRAY_PUSH(arena, &choice.files, all->files.items[files->files[i]], err));
            found[i] = whole->files[files->files[i]].file;
        }
    }
    const char *label = whole ? whole->label : NULL;
    TRY(crate_text(crate, &label) && carry_choice(crate, &choice));
    const Listing *listing = choice.layout->listing;
    for (uint32_t i = 0; i < files->count; i++)
        TRY(crate_file(crate, listing->io, &found[i]));
    return whole || layout_open_found(choice.layout, choice.files, found, label, listing->workers,
                                      arena, &files->set, err);
}

static bool carry_opened(Crate *crate, const Table **table) {
    return columnar_files_carry(crate, carry_opened_set, table);
}

const TableTravel opened_listing_travel = {"opened listing", columnar_files_split, carry_opened};

// ---- Deferred tables

// `among` is as for layout_choose_files.
static bool split_files(const Layout *layout, const ChosenFiles *among, const char *label,
                        const SplitRequest *request, Arena *arena, TableShares *out, Error *err) {
    ChosenFiles files;
    TRY(layout_choose_files(layout, among, &request->scan, layout->listing->workers, arena, &files,
                            err));
    uint64_t *rows = arena_array(arena, files.count, sizeof *rows, err);
    Layout *own = arena_copy(arena, layout, sizeof *layout, err);
    TRY(rows && own);
    if (!own->sent_stats) own->sent_positions = request->late_positions;
    for (uint32_t i = 0; i < files.count; i++)
        rows[i] = listed_file_live_rows(files.items[i].listed) + 1;
    Cuts cuts;
    TRY(cut_evenly(rows, files.count, request->wanted, arena, &cuts, err));
    for (const uint32_t *start = cuts.starts; start < cuts.starts + cuts.share_count; start++) {
        ChosenFiles some = {files.count > 0 ? files.items + *start : NULL, start[1] - *start};
        Table *share;
        TRY(layout_defer_files(own, some, label, arena, &share, err));
        TRY(ARRAY_PUSH(arena, out, share, err));
    }
    return true;
}

static bool split_deferred(const Table *table, const SplitRequest *request, Arena *arena,
                           TableShares *out, Error *err) {
    ListedChoice all = deferred_table_choice(table);
    return split_files(all.layout, &all.files, table->label, request, arena, out, err);
}

static bool split_unopened(const Table *table, const SplitRequest *request, Arena *arena,
                           TableShares *out, Error *err) {
    return split_files(listed_table_layout(table), NULL, table->label, request, arena, out, err);
}

static bool note_paths(Crate *crate, ListedChoice choice) {
    const Listing *listing = choice.layout->listing;
    for (uint32_t i = 0; i < choice.files.count; i++) {
        const char *path;
        TRY(listing->ops->locate(listing, choice.files.items[i].listed, crate->arena, &path,
                                 crate->err));
        TRY(crate_note_path(crate, path));
    }
    return true;
}

static bool carry_stats(Crate *crate, Type type, ChunkStats *stats) {
    return crate_bool(crate, &stats->may_have_nulls) &&
           crate_bool(crate, &stats->may_have_values) && crate_bool(crate, &stats->may_have_nans) &&
           crate_bool(crate, &stats->has_min) && crate_bool(crate, &stats->has_max) &&
           (!stats->has_min || crate_value_of(crate, type, &stats->min)) &&
           (!stats->has_max || crate_value_of(crate, type, &stats->max));
}

// With these the scan can pass over files without opening them, as it would in one process.
static bool carry_late_stats(Crate *crate, ListedChoice *choice) {
    Layout *layout = arena_copy(crate->arena, choice->layout, sizeof *layout, crate->err);
    TRY(layout && CRATE_LIST(crate, layout->sent_positions, crate_u32_item));
    ARRAY(ChunkStats) all = {0};
    for (uint32_t file = 0; file < choice->files.count; file++) {
        for (uint32_t i = 0; i < layout->sent_positions.count; i++) {
            uint32_t position = layout->sent_positions.items[i];
            TRY(CRATE_CHECK(crate, position < layout->shown.count, "a column"));
            ChunkStats stats = {0};
            if (!crate_is_reading(crate))
                layout_file_stats(layout, choice->files.items[file].listed, position, crate->arena,
                                  &stats);
            TRY(carry_stats(crate, layout->shown.items[position].type, &stats));
            if (crate_is_reading(crate)) TRY(ARRAY_PUSH(crate->arena, &all, stats, crate->err));
        }
    }
    layout->sent_stats = all.items;
    choice->layout = layout;
    return true;
}

// A table's files are never written again, so their names pin them, as they do for one process.
static bool carry_deferred(Crate *crate, const Table **table) {
    bool is_reading = crate_is_reading(crate);
    ListedChoice choice = is_reading ? (ListedChoice){0} : deferred_table_choice(*table);
    const char *label = is_reading ? NULL : (*table)->label;
    TRY(crate_text(crate, &label) && CRATE_NUMBER(crate, choice.files.count));
    TRY(carry_choice(crate, &choice) && carry_late_stats(crate, &choice));
    if (!is_reading) return note_paths(crate, choice);
    return layout_defer_files(choice.layout, choice.files, label, crate->arena, (Table **)table,
                              crate->err);
}

const TableTravel deferred_listing_travel = {"deferred listing", split_deferred, carry_deferred};
const TableTravel unopened_listing_travel = {.split = split_unopened};
