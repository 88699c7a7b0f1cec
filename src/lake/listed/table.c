// The table starts out knowing only the listing. Once a scan's filters are known, the planner has
// it open the files that they leave, unless those are so many that the scan had better do it.
#include <inttypes.h>

#include "lake/listed/layout.h"
#include "lake/listed/travel.h"
#include "table/columnar/encoder.h"

// Footers give the planner certain bounds, and let it fetch columns late. They are
// not worth a wait of seconds, and a scan of no column is most likely a count, which needs none.
enum { MAX_OPENED_FILES = 2048, MAX_OPENED_FILES_WITHOUT_COLUMNS = 64 };

typedef struct KnownBounds {
    bool is_known;
    Bounds bounds;
} KnownBounds;

typedef struct ListedTable {
    Table table;
    Layout layout;
    KnownBounds *known_bounds; // By position. Only the planning thread uses these two.
    Arena *scratch;
} ListedTable;

static uint64_t count_files(const Listing *listing) {
    return listing->ops->list ? listing->file_count : listing->files.count;
}

static Bounds bounds_of_stats(Type type, const ChunkStats *stats) {
    Bounds bounds = chunk_bounds(type, stats);
    return bounds.min > bounds.max ? bounds_of_type(type) : bounds;
}

static Bounds bounds_of_files(const ListedTable *listed, uint32_t position) {
    ListedFiles files = listed->layout.listing->files;
    Type type = listed->table.columns[position].type;
    Bounds bounds = bounds_of_type(type);
    bool has_values = false;
    bool has_nulls = false;
    for (uint32_t i = 0; i < files.count; i++) {
        ChunkStats stats;
        arena_reset(listed->scratch);
        layout_file_stats(&listed->layout, &files.items[i], position, listed->scratch, &stats);
        has_nulls |= stats.may_have_nulls;
        if (!stats.may_have_values) continue;
        Bounds file = bounds_of_stats(type, &stats);
        bounds = has_values ? bounds_union(bounds, file) : file;
        has_values = true;
    }
    bounds.may_be_null = has_nulls;
    return bounds;
}

static Bounds find_bounds(const ListedTable *listed, uint32_t position) {
    const Listing *listing = listed->layout.listing;
    const ListedColumn *column = listed->layout.places.items[position].column;
    Type type = listed->table.columns[position].type;
    if (!column) return bounds_of_type(type);
    if (listing->ops->list) {
        ChunkStats stats = stats_of_anything(type);
        listing->ops->overall_stats(listing, column, listed->scratch, &stats);
        return bounds_of_stats(type, &stats);
    }
    bool is_costly = listing->has_costly_stats && !column->is_partition &&
                     listing->files.count > MAX_OPENED_FILES;
    return is_costly ? bounds_of_type(type) : bounds_of_files(listed, position);
}

static Bounds listed_bounds(const Table *table, uint32_t position) {
    const ListedTable *listed = (const ListedTable *)table;
    KnownBounds *known = &listed->known_bounds[position];
    if (!known->is_known) *known = (KnownBounds){true, find_bounds(listed, position)};
    return known->bounds;
}

static bool listed_open(const Table *table, const ScanRequest *request, Arena *arena,
                        const Table **out, Error *err) {
    const Layout *layout = listed_table_layout(table);
    Workers workers = layout->listing->workers;
    ChosenFiles files;
    TRY(layout_choose_files(layout, NULL, request, workers, arena, &files, err));
    const char *label = table->label;
    if (files.count < count_files(layout->listing))
        TRY(label = arena_format(arena, err, "%s (%u of %" PRIu64 " files)", label, files.count,
                                 count_files(layout->listing)));
    bool reads_columns = request->columns.count > 0 || request->skip_pruning;
    Table *opened;
    if (files.count > (reads_columns ? MAX_OPENED_FILES : MAX_OPENED_FILES_WITHOUT_COLUMNS))
        TRY(layout_defer_files(layout, files, label, arena, &opened, err));
    else
        TRY(layout_open_files(layout, files, label, workers, arena, &opened, err));
    opened->distinct_counts = table->distinct_counts;
    *out = opened;
    return true;
}

// For a scan that no planner has prepared.
static bool listed_begin_scan(const Table *table, const ScanRequest *request, Arena *arena,
                              void **scan, uint64_t *morsel_count, Error *err) {
    const Layout *layout = listed_table_layout(table);
    return deferred_begin_scan(layout, NULL, request, arena, scan, morsel_count, err);
}

static const TableOps listed_ops = {.bounds = listed_bounds,
                                    .open = listed_open,
                                    .begin_scan = listed_begin_scan,
                                    .open_cursor = deferred_open_cursor,
                                    .seek = deferred_seek,
                                    .next = deferred_next,
                                    .describe_scan = deferred_describe_scan};

bool listed_table(const Listing *listing, Arena *arena, const Table **out, Error *err) {
    ListedTable *listed = arena_alloc(arena, sizeof *listed, err);
    TRY(listed && layout_init(&listed->layout, listing, arena, err));
    uint32_t column_count = listed->layout.shown.count;
    TRY(listed->known_bounds = arena_array(arena, column_count, sizeof(KnownBounds), err));
    TRY(listed->scratch = arena_child(arena, NULL, err));
    listed->table = (Table){.ops = &listed_ops,
                            .label = listing->label,
                            .columns = listed->layout.shown.items,
                            .column_count = column_count,
                            .row_count = listing->ops->list ? listing->row_count : 0,
                            .travel = layout_travel(&listed->layout, &unopened_listing_travel)};
    for (uint32_t i = 0; i < listing->files.count; i++)
        listed->table.row_count += listed_file_live_rows(&listing->files.items[i]);
    *out = &listed->table;
    return true;
}

const Layout *listed_table_layout(const Table *table) {
    return &((const ListedTable *)table)->layout;
}

uint32_t listed_table_position(const Table *table, int32_t field_id) {
    const Layout *layout = listed_table_layout(table);
    for (uint32_t i = 0; i < layout->places.count; i++) {
        const ListedColumn *column = layout->places.items[i].column;
        if (column && column->field_id == field_id) return column->unsupported ? NO_MATCH : i;
    }
    return NO_MATCH;
}
