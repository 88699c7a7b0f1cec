#include "lake/iceberg/listing.h"

#include "lake/iceberg/deletes/deletes.h"
#include "lake/iceberg/deletes/index.h"
#include "lake/iceberg/file_stats.h"
#include "lake/iceberg/metadata/name_mapping.h"
#include "lake/iceberg/stored_type.h"
#include "lake/place.h"

typedef struct Describing {
    NameMapping mapping;
    bool members_ignore_case; // As they did when tarn adopted the files.
    Arena *arena;
    Error *err;
} Describing;

static bool describe_column(const Describing *describing, const LakeColumn *column,
                            ListedColumn *out) {
    Arena *arena = describing->arena;
    Error *err = describing->err;
    uint32_t member_count = lake_members(column->type).count;
    ListedColumn *members = arena_array(arena, member_count, sizeof *members, err);
    *out = (ListedColumn){.name = column->name,
                          .type = column->type,
                          .field_id = column->id.id,
                          .members = members,
                          .fill = lake_note(column).initial,
                          .details = arena_copy(arena, column, sizeof *column, err),
                          .unsupported = column->unsupported};
    TRY(members && out->details);
    NameMapping mapping = describing->mapping;
    for (uint32_t i = 0; i < mapping.count; i++)
        if (mapping.items[i].field_id == column->id.id)
            TRY(ARRAY_PUSH(arena, &out->stored_names, mapping.items[i].name, err));
    for (uint32_t i = 0; i < member_count; i++) {
        LakeColumn member = lake_member(column, i);
        TRY(describe_column(describing, &member, &members[i]));
        members[i].ignores_case = describing->members_ignore_case;
    }
    return true;
}

bool lake_listing_init(LakeListing *lake, const LakePlace *place, const LakeDefinition *definition,
                       Workers workers, Arena *arena, Error *err) {
    Describing describing = {.members_ignore_case = !place->foreign, .arena = arena, .err = err};
    TRY(name_mapping_read(definition, arena, &describing.mapping, err));
    uint32_t count = definition->columns.count;
    ListedColumn *columns = arena_array(arena, count, sizeof *columns, err);
    TRY(columns);
    for (uint32_t i = 0; i < count; i++)
        TRY(describe_column(&describing, &definition->columns.items[i], &columns[i]));
    *lake = (LakeListing){{.columns = columns,
                           .column_count = count,
                           .is_guarded = place->foreign && place->foreign->access.may_refuse,
                           .io = place->io,
                           .cache = place->cache,
                           .workers = workers},
                          *place};
    return true;
}

// A table that was migrated from Hive has the values of its partition columns nowhere else.
static bool add_constants(const Listing *listing, const DataFile *file, Arena *arena,
                          ListedFile *out, Error *err) {
    FileConstant *constants = NULL;
    for (uint32_t i = 0; i < file->partition_count; i++) {
        if (file->partitioning[i].transform.kind != TRANSFORM_IDENTITY) continue;
        uint32_t column = 0;
        while (column < listing->column_count &&
               listing->columns[column].field_id != file->partitioning[i].source_id)
            column++;
        if (column == listing->column_count ||
            !type_equal(listing->columns[column].type, file->partition[i].type))
            continue;
        if (!constants)
            TRY(out->constants = constants =
                    arena_array(arena, file->partition_count - i, sizeof *constants, err));
        constants[out->constant_count++] = (FileConstant){column, file->partition[i]};
    }
    return true;
}

bool lake_listing_describe(const Listing *listing, DataFiles files, const DeleteIndex *deletes,
                           Arena *arena, ListedFiles *out, Error *err) {
    *out = (ListedFiles){.count = files.count, .capacity = files.count};
    LakeFile *details = arena_array(arena, files.count, sizeof *details, err);
    TRY(details && (out->items = arena_array(arena, files.count, sizeof *out->items, err)));
    for (uint32_t i = 0; i < files.count; i++) {
        const DataFile *file = files.items[i];
        details[i] = (LakeFile){file, deletes};
        out->items[i] =
            (ListedFile){.path = file->path,
                         .bytes = file->bytes,
                         .rows = file->rows,
                         .deleted_rows = deletes ? delete_index_count(deletes, file) : 0,
                         .details = &details[i]};
        if (((const LakeListing *)listing)->place.foreign)
            TRY(add_constants(listing, file, arena, &out->items[i], err));
    }
    return true;
}

bool lake_listing_locate(const Listing *listing, const ListedFile *file, Arena *arena,
                         const char **out, Error *err) {
    *out = lake_full_path(&((const LakeListing *)listing)->place, file->path, arena, err);
    return *out != NULL;
}

void lake_listing_stats(const Listing *listing, const ListedFile *file, const ListedColumn *column,
                        Arena *scratch, ChunkStats *out) {
    UNUSED(listing);
    data_file_stats(lake_file_of(file)->data, column->details, out);
    data_file_add_partition_stats(lake_file_of(file)->data, column->details, scratch, out);
}

bool lake_listing_lacks(const Listing *listing, const ListedFile *file, const ListedColumn *column,
                        const Value *value, Arena *scratch) {
    UNUSED(listing);
    return data_file_lacks(lake_file_of(file)->data, column->details, value, scratch);
}

bool lake_listing_find_deletes(const Listing *listing, FileDeletes *files, uint32_t count,
                               Workers workers, Arena *arena, Error *err) {
    const LakeListing *lake = (const LakeListing *)listing;
    Arena *scratch = arena_child(arena, NULL, err);
    DeleteSearch search = {lake, lake->table, files, count, workers, arena, scratch, err};
    TRY(scratch && deletes_read_vectors(&search) && deletes_read_positions(&search) &&
        deletes_read_equalities(&search));
    arena_release(scratch);
    return true;
}

const ListingOps lake_listing_ops = {.locate = lake_listing_locate,
                                     .stats = lake_listing_stats,
                                     .lacks = lake_listing_lacks,
                                     .find_deletes = lake_listing_find_deletes,
                                     .carry = lake_listing_carry};
