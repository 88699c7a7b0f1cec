// Scans files that have not been opened. A morsel is a few neighbouring files: its task opens them
// together, so that their footers are fetched at once, and scans them as a table of their own.

#include "base/arena_lock.h"
#include "base/machine.h"
#include "base/stable_sort.h"
#include "lake/listed/layout.h"
#include "table/threshold.h"

enum { MAX_MORSEL_FILES = 32, MAX_MORSEL_BYTES = 128 * MIB, MIN_MORSELS_PER_CPU = 4 };

typedef struct DeferredScan {
    const Layout *layout;
    const ScanRequest *request; // Its row id is the layout's column.
    ChosenFiles files;
    ARRAY(uint32_t) starts; // Of each morsel in `files`, and then their count.
    atomic_uint opened_files;
    pthread_mutex_t lock;
    Facts totals; // Of the morsels that have ended.
} DeferredScan;

typedef struct Cursor {
    DeferredScan *scan;
    Arena *arena; // For the morsel's table, scan and cursor.
    const TableOps *ops;
    void *own_scan, *own;
    uint64_t own_morsel, own_morsel_count;
} Cursor;

// It may be on a worker, which must not wait for others.
static Workers alone(const ScanRequest *request) {
    return (Workers){.count = 1, .cancelled = request->cancelled};
}

static bool place_row_id(DeferredScan *scan, Arena *arena, Error *err) {
    const ScanRequest *given = scan->request;
    if (given->columns.count == 0 || given->positions[0] != ROW_ID_POSITION) return true;
    ScanRequest *request = arena_copy(arena, given, sizeof *given, err);
    uint32_t *positions =
        arena_copy(arena, given->positions, given->columns.count * sizeof *positions, err);
    TRY(request && positions);
    positions[0] = scan->layout->listing->column_count + LAKE_COLUMN_ROW_ID;
    request->positions = positions;
    scan->request = request;
    return true;
}

typedef struct RankedFile {
    ChosenFile file;
    Value best;
    bool descending;
} RankedFile;

// Files of which nothing is known come first, as they have to be read anyway.
static int compare_ranked_files(const void *a, const void *b) {
    const RankedFile *left = a, *right = b;
    int order = right->best.is_null - left->best.is_null;
    if (!left->best.is_null && !right->best.is_null)
        order = value_compare(&left->best, &right->best) * (left->descending ? -1 : 1);
    return order != 0 ? order : (left->file.number > right->file.number ? 1 : -1);
}

// The sooner the best rows come, the more files the threshold rules out.
static bool put_best_files_first(DeferredScan *scan, Arena *arena, Error *err) {
    const ScanRequest *request = scan->request;
    const ThresholdUse *use = request->threshold;
    uint32_t slot = 0;
    while (request->columns.items[slot] != use->column->column)
        slot++;
    Arena *scratch = arena_child(arena, NULL, err);
    RankedFile *ranked =
        scratch ? arena_array(scratch, scan->files.count, sizeof *ranked, err) : NULL;
    TRY(ranked);
    for (uint32_t i = 0; i < scan->files.count; i++) {
        ChosenFile file = scan->files.items[i];
        ChunkStats stats;
        layout_file_stats(scan->layout, file.listed, request->positions[slot], scratch, &stats);
        ranked[i] = (RankedFile){file, threshold_best_value(use, &stats), use->descending};
    }
    stable_sort(ranked, scan->files.count, sizeof *ranked, compare_ranked_files);
    for (uint32_t i = 0; i < scan->files.count; i++)
        scan->files.items[i] = ranked[i].file;
    arena_release(scratch);
    return true;
}

bool deferred_begin_scan(const Layout *layout, const ChosenFiles *files, const ScanRequest *request,
                         Arena *arena, void **out, uint64_t *morsel_count, Error *err) {
    DeferredScan *scan = *out = arena_alloc(arena, sizeof *scan, err);
    TRY(scan);
    *scan = (DeferredScan){layout, request, .totals = facts_new(arena_child(arena, NULL, err))};
    TRY(scan->totals.arena && arena_lock_init(arena, &scan->lock, err));
    TRY(place_row_id(scan, arena, err));
    // Joins may have added to the filters.
    TRY(layout_choose_files(layout, files, scan->request, alone(request), arena, &scan->files,
                            err));
    if (request->threshold && request->threshold->in_any_order)
        TRY(put_best_files_first(scan, arena, err));
    uint32_t count = scan->files.count;
    uint64_t most = MIN(count / (MIN_MORSELS_PER_CPU * machine()->cpu_count) + 1, MAX_MORSEL_FILES);
    for (uint32_t next = 0; next < count;) {
        uint32_t start = next;
        TRY(ARRAY_PUSH(arena, &scan->starts, start, err));
        for (uint64_t bytes = 0; next < count && next - start < most && bytes < MAX_MORSEL_BYTES;)
            bytes += scan->files.items[next++].listed->bytes;
    }
    *morsel_count = scan->starts.count;
    return ARRAY_PUSH(arena, &scan->starts, count, err);
}

bool deferred_open_cursor(void *context, Arena *arena, void **out, Error *err) {
    Cursor *cursor = *out = arena_alloc(arena, sizeof *cursor, err);
    TRY(cursor);
    *cursor = (Cursor){context, arena_child(arena, NULL, err)};
    return cursor->arena != NULL;
}

static bool apply_threshold(const DeferredScan *scan, Arena *arena, ChosenFiles *files,
                            Error *err) {
    ScanRequest request = *scan->request;
    const Expr *condition = NULL;
    if (request.threshold) TRY(threshold_condition(request.threshold, arena, &condition, err));
    if (!condition) return true;
    request.filters = (ExprList){.items = &condition, .count = 1};
    ChosenFiles all = *files;
    return layout_choose_files(scan->layout, &all, &request, alone(&request), arena, files, err);
}

bool deferred_seek(void *context, uint64_t morsel, Error *err) {
    Cursor *cursor = context;
    DeferredScan *scan = cursor->scan;
    Arena *arena = cursor->arena;
    arena_reset(arena);
    const uint32_t *start = &scan->starts.items[morsel];
    ChosenFiles files = {.items = scan->files.items + start[0], .count = start[1] - start[0]};
    TRY(apply_threshold(scan, arena, &files, err));
    atomic_fetch_add(&scan->opened_files, files.count);

    Table *table;
    TRY(layout_open_files(scan->layout, files, scan->layout->listing->label, alone(scan->request),
                          arena, &table, err));
    cursor->ops = table->ops;
    cursor->own_morsel = 0;
    TRY(table->ops->begin_scan(table, scan->request, arena, &cursor->own_scan,
                               &cursor->own_morsel_count, err));
    return cursor->own_morsel_count == 0 ||
           (table->ops->open_cursor(cursor->own_scan, arena, &cursor->own, err) &&
            table->ops->seek(cursor->own, 0, err));
}

static bool add_to_totals(const Cursor *cursor, Arena *scratch, Error *err) {
    Facts own = facts_new(scratch);
    cursor->ops->describe_scan(cursor->own_scan, &own);
    Facts *totals = &cursor->scan->totals;
    pthread_mutex_lock(&cursor->scan->lock);
    for (uint32_t i = 0; i < own.list.count; i++) {
        const Fact *fact = &own.list.items[i];
        Fact *total = (Fact *)facts_find(totals, fact->name);
        if (total)
            total->number += fact->number;
        else if (fact->unit == FACT_COUNT || fact->unit == FACT_BYTES ||
                 fact->unit == FACT_NANOSECONDS)
            facts_add(totals, fact->name, fact->unit, fact->number);
    }
    bool was_added = facts_check(totals, err);
    pthread_mutex_unlock(&cursor->scan->lock);
    return was_added && facts_check(&own, err);
}

bool deferred_next(void *context, Arena *scratch, Batch *out, bool *ended, Error *err) {
    Cursor *cursor = context;
    while (cursor->own_morsel < cursor->own_morsel_count) {
        TRY(cursor->ops->next(cursor->own, scratch, out, ended, err));
        if (!*ended) return true;
        if (++cursor->own_morsel < cursor->own_morsel_count)
            TRY(cursor->ops->seek(cursor->own, cursor->own_morsel, err));
    }
    out->row_count = 0;
    *ended = true;
    return add_to_totals(cursor, scratch, err);
}

void deferred_describe_scan(const void *context, Facts *out) {
    const DeferredScan *scan = context;
    facts_add_count(out, "Files opened", scan->opened_files);
    facts_add_all(out, &scan->totals);
}
