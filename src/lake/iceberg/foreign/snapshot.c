// A snapshot of another engine's table as a listing. Where manifests can be ruled out by their
// partitions, they are read only once a scan's filters are known.
#include "lake/iceberg/deletes/index.h"
#include "lake/iceberg/file_stats.h"
#include "lake/iceberg/foreign/table.h"
#include "lake/iceberg/listing.h"
#include "lake/listed/pruning.h"
#include "lake/place.h"

// So few are read at once, since the bounds of every column help the planner more.
enum { MAX_MANIFESTS_READ_EARLY = 4 };

typedef struct Snapshot {
    LakeListing lake;
    LakeVersion version; // Its definition has the listing's columns.
    Manifests manifests;
} Snapshot;

// ---- Listing

typedef struct Summarized {
    const LakeVersion *version;
    const Manifest *manifest;
} Summarized;

static void summary_stats(const void *context, const ListedColumn *column, Arena *scratch,
                          ChunkStats *out) {
    const Summarized *of = context;
    manifest_stats(of->version, of->manifest, column->details, scratch, out);
}

static bool summary_lacks(const void *context, const ListedColumn *column, const Value *value,
                          Arena *scratch) {
    const Summarized *of = context;
    return manifest_lacks(of->version, of->manifest, column->details, value, scratch);
}

// A manifest list has the newest first, and rows read best in the order that they were added.
static bool list_files(const Listing *listing, const ListingFilter *filter, Workers workers,
                       Arena *arena, ListedFiles *out, Error *err) {
    const Snapshot *snapshot = (const Snapshot *)listing;
    Manifests all = snapshot->manifests;
    Manifests chosen = {0};
    bool is_newest_first = !snapshot->version.written_root;
    for (uint32_t i = 0; i < all.count; i++) {
        Summarized of = {&snapshot->version, &all.items[is_newest_first ? all.count - 1 - i : i]};
        if (!filter ||
            listing_filter_admits(filter, (FileGroup){summary_stats, summary_lacks, &of}))
            TRY(ARRAY_PUSH(arena, &chosen, *of.manifest, err));
    }
    DataFiles files = {0};
    TRY(manifests_read(&snapshot->lake.place, &snapshot->version, chosen, workers, arena, &files,
                       err));
    DataFiles data = {.items = files.items};
    DataFiles deletes = {0};
    for (uint32_t i = 0; i < files.count; i++) {
        if (files.items[i]->deletes)
            TRY(ARRAY_PUSH(arena, &deletes, files.items[i], err));
        else
            data.items[data.count++] = files.items[i];
    }
    const DeleteIndex *index = NULL;
    if (deletes.count > 0) TRY(delete_index_new(&snapshot->version, deletes, arena, &index, err));
    return lake_listing_describe(listing, data, index, arena, out, err);
}

static void overall_stats(const Listing *listing, const ListedColumn *column, Arena *scratch,
                          ChunkStats *out) {
    const Snapshot *snapshot = (const Snapshot *)listing;
    bool is_first = true;
    for (uint32_t i = 0; i < snapshot->manifests.count; i++) {
        if (snapshot->manifests.items[i].has_deletes) continue;
        ChunkStats one;
        manifest_stats(&snapshot->version, &snapshot->manifests.items[i], column->details, scratch,
                       &one);
        if (is_first) *out = one;
        is_first = false;
        out->may_have_nulls |= one.may_have_nulls;
        out->may_have_nans |= one.may_have_nans;
        out->has_min &= one.has_min;
        out->has_max &= one.has_max;
        if (out->has_min && value_compare(&one.min, &out->min) < 0) out->min = one.min;
        if (out->has_max && value_compare(&one.max, &out->max) > 0) out->max = one.max;
    }
}

static const ListingOps late_ops = {.locate = lake_listing_locate,
                                    .stats = lake_listing_stats,
                                    .lacks = lake_listing_lacks,
                                    .find_deletes = lake_listing_find_deletes,
                                    .carry = lake_listing_carry,
                                    .list = list_files,
                                    .overall_stats = overall_stats};

// Counts the files and rows, and returns whether the summaries are worth waiting for filters.
static bool count_and_judge(Manifests manifests, Listing *listing) {
    bool has_summaries = false;
    for (uint32_t i = 0; i < manifests.count; i++) {
        const Manifest *at = &manifests.items[i];
        if (at->has_deletes) continue;
        listing->file_count +=
            (uint64_t)at->files[ENTRY_EXISTING] + (uint64_t)at->files[ENTRY_ADDED];
        listing->row_count += (uint64_t)at->rows[ENTRY_EXISTING] + (uint64_t)at->rows[ENTRY_ADDED];
        has_summaries |= at->partitions.count > 0;
    }
    return has_summaries && listing->row_count > 0 && manifests.count > MAX_MANIFESTS_READ_EARLY;
}

// ---- Columns

static bool has_all_fields(LakeColumns columns, const LakeColumn *column) {
    LakeColumn found;
    TRY(lake_find_field(columns, column->id.id, &found));
    for (uint32_t i = 0; column->type.id == TYPE_STRUCT && i < column->type.child_count; i++) {
        LakeColumn member = lake_member(column, i);
        TRY(has_all_fields(columns, &member));
    }
    return true;
}

// Deletes may compare fields that have been dropped since, or be partitioned by them. Each comes
// with its whole column, as the last schema that had it.
static bool add_dropped_columns(LakeVersion *version, Arena *arena, Error *err) {
    LakeColumns *columns = &version->definition.columns;
    for (uint32_t schema = version->schemas.count; schema-- > 0;) {
        LakeColumns old = version->schemas.items[schema].columns;
        for (uint32_t i = 0; i < old.count; i++) {
            LakeColumn column = old.items[i];
            if (has_all_fields(*columns, &column)) continue;
            TRY(column.name = arena_format(arena, err, "%s (in schema %d)", column.name,
                                           version->schemas.items[schema].id));
            TRY(ARRAY_PUSH(arena, columns, column, err));
        }
    }
    return true;
}

static bool choose_columns(Snapshot *snapshot, LakeColumns shown, Arena *arena, Error *err) {
    LakeColumns *columns = &snapshot->version.definition.columns;
    *columns = (LakeColumns){0};
    for (uint32_t i = 0; i < shown.count; i++)
        TRY(ARRAY_PUSH(arena, columns, shown.items[i], err));
    for (uint32_t i = 0; i < snapshot->manifests.count; i++)
        if (snapshot->manifests.items[i].has_deletes)
            return add_dropped_columns(&snapshot->version, arena, err);
    return true;
}

bool foreign_table_open(const ForeignTable *table, const LakeSnapshot *wanted, LakeColumns columns,
                        const char *label, Arena *arena, const Table **out, Error *err) {
    Snapshot *snapshot = arena_alloc(arena, sizeof *snapshot, err);
    TRY(snapshot);
    snapshot->version = *table->version;
    Workers workers = table->place.foreign->access.workers;
    if (wanted) TRY(manifest_list_read(&table->place, wanted, arena, &snapshot->manifests, err));
    TRY(choose_columns(snapshot, columns, arena, err));
    TRY(lake_listing_init(&snapshot->lake, &table->place, &snapshot->version.definition, workers,
                          arena, err));
    Listing *listing = &snapshot->lake.listing;
    for (uint32_t i = columns.count; i < listing->column_count; i++)
        ((ListedColumn *)listing->columns)[i].is_internal = true;
    listing->label = label;
    listing->ops = count_and_judge(snapshot->manifests, listing) ? &late_ops : &lake_listing_ops;
    if (!listing->ops->list) TRY(list_files(listing, NULL, workers, arena, &listing->files, err));
    TRY(listed_table(listing, arena, &snapshot->lake.table, err));
    *out = snapshot->lake.table;
    return true;
}
