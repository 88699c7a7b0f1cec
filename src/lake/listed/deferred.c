// Answers the planner's questions about files that will be opened only by the scan: counts from the
// listing, and samples from a few of the files.
#include "lake/listed/layout.h"
#include "lake/listed/travel.h"
#include "table/columnar/sample.h"
#include "table/columnar/summary.h"

enum { SAMPLED_FILES = 4 };

typedef struct DeferredTable {
    Table table;
    const Layout *layout;
    ChosenFiles files;
} DeferredTable;

static bool sample(const Table *table, const ScanRequest *request, Arena *arena, TableSample *out,
                   Error *err) {
    const DeferredTable *deferred = (const DeferredTable *)table;
    ChosenFiles few = {0};
    uint32_t count = MIN(deferred->files.count, SAMPLED_FILES);
    for (uint32_t i = 0; i < count; i++)
        TRY(ARRAY_PUSH(arena, &few,
                       deferred->files.items[sample_pick(i, count, deferred->files.count)], err));
    const Layout *layout = deferred->layout;
    Table *opened;
    TRY(layout_open_files(layout, few, table->label, layout->listing->workers, arena, &opened,
                          err));
    double scale = (double)table->row_count / (double)MAX(opened->row_count, 1);
    opened->row_count = table->row_count; // Distinct values are estimated for this many rows.
    TRY(opened->ops->sample(opened, request, arena, out, err));
    out->scanned_rows *= scale;
    return true;
}

// ---- Summaries take each file for a part

typedef struct FileParts {
    const DeferredTable *table;
    Arena *scratch;
} FileParts;

static const ListedFile *file_of_part(const FileParts *parts, uint32_t part) {
    return parts->table->files.items[part].listed;
}

static uint64_t part_rows(const void *context, uint32_t part) {
    return file_of_part(context, part)->rows;
}

static uint64_t count_deleted(const void *context, uint32_t part) {
    const ListedFile *file = file_of_part(context, part);
    bool is_known = file->rows != ROWS_UNKNOWN && file->deleted_rows <= file->rows;
    return is_known ? file->deleted_rows : ROWS_UNKNOWN;
}

static void chunk_stats(const void *context, uint32_t part, uint32_t column, ChunkStats *out) {
    const FileParts *parts = context;
    arena_reset(parts->scratch); // Only tight bounds are kept, and those are the listing's.
    layout_file_stats(parts->table->layout, file_of_part(parts, part), column, parts->scratch, out);
}

static bool summarize(const Table *table, const ScanRequest *request, Arena *arena,
                      TableSummary *out, Error *err) {
    static const ColumnarOps ops = {
        .part_rows = part_rows, .chunk_stats = chunk_stats, .count_deleted = count_deleted};
    const DeferredTable *whole = (const DeferredTable *)table;
    FileParts parts = {whole, arena_child(arena, NULL, err)};
    ColumnarSource source = {.ops = &ops,
                             .source = &parts,
                             .columns = table->columns,
                             .column_count = table->column_count,
                             .part_count = whole->files.count};
    uint64_t *answered = arena_array(arena, bitmap_words(source.part_count), sizeof(uint64_t), err);
    TRY(parts.scratch && answered);
    summarize_parts(&source, request, out, answered);
    ChosenFiles left = {0};
    for (uint32_t i = 0; i < whole->files.count; i++)
        if (!bitmap_get(answered, i)) TRY(ARRAY_PUSH(arena, &left, whole->files.items[i], err));
    return layout_defer_files(whole->layout, left, table->label, arena, (Table **)&out->rest, err);
}

static bool begin_scan(const Table *table, const ScanRequest *request, Arena *arena, void **scan,
                       uint64_t *morsel_count, Error *err) {
    const DeferredTable *deferred = (const DeferredTable *)table;
    return deferred_begin_scan(deferred->layout, &deferred->files, request, arena, scan,
                               morsel_count, err);
}

// Operators size arrays by bounds, and no scan checks values against those of a listing.
static Bounds bounds(const Table *table, uint32_t position) {
    if (position == ROW_ID_POSITION) return (Bounds){.has_range = true, .max = INT64_MAX};
    return table_type_bounds(table, position);
}

static const TableOps deferred_ops = {.bounds = bounds,
                                      .sample = sample,
                                      .summarize = summarize,
                                      .begin_scan = begin_scan,
                                      .open_cursor = deferred_open_cursor,
                                      .seek = deferred_seek,
                                      .next = deferred_next,
                                      .describe_scan = deferred_describe_scan};

bool layout_defer_files(const Layout *layout, ChosenFiles files, const char *label, Arena *arena,
                        Table **out, Error *err) {
    DeferredTable *deferred = arena_alloc(arena, sizeof *deferred, err);
    TRY(deferred);
    *deferred = (DeferredTable){{.ops = &deferred_ops,
                                 .label = label,
                                 .columns = layout->shown.items,
                                 .column_count = layout->shown.count,
                                 .travel = layout_travel(layout, &deferred_listing_travel)},
                                layout,
                                files};
    bool ids_fit = true;
    for (uint32_t i = 0; i < files.count; i++) {
        const ChosenFile *file = &files.items[i];
        deferred->table.row_count += listed_file_live_rows(file->listed);
        ids_fit &=
            file->number >> (63 - ROW_ID_LOW_BITS) == 0 &&
            (file->listed->rows == ROWS_UNKNOWN || file->listed->rows >> ROW_ID_LOW_BITS == 0);
    }
    deferred->table.has_row_ids = ids_fit;
    *out = &deferred->table;
    return true;
}

ListedChoice deferred_table_choice(const Table *table) {
    const DeferredTable *deferred = (const DeferredTable *)table;
    return (ListedChoice){deferred->layout, deferred->files};
}
