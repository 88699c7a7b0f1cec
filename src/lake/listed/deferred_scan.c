// Scans files that have not been opened. A morsel is a few neighbouring files: its task opens them
// together, so that their footers are fetched at once, and scans them as a table of their own.
#include "base/machine.h"
#include "lake/listed/layout.h"
#include "table/threshold.h"

enum { MAX_MORSEL_FILES = 32, MAX_MORSEL_BYTES = 128 * MIB, MIN_MORSELS_PER_CPU = 4 };

typedef struct DeferredScan {
    const Layout *layout;
    const ScanRequest *request;
    ChosenFiles files;
    ARRAY(uint32_t) starts; // Of each morsel in `files`, and then their count.
    atomic_uint opened_files;
} DeferredScan;

typedef struct Cursor {
    DeferredScan *scan;
    Arena *arena; // For the morsel's table, scan and cursor.
    const TableOps *ops;
    void *own;
    uint64_t own_morsel, own_morsel_count;
} Cursor;

// It may be on a worker, which must not wait for others.
static Workers alone(const ScanRequest *request) {
    return (Workers){.count = 1, .cancelled = request->cancelled};
}

bool deferred_begin_scan(const Layout *layout, const ChosenFiles *files, const ScanRequest *request,
                         Arena *arena, void **out, uint64_t *morsel_count, Error *err) {
    DeferredScan *scan = *out = arena_alloc(arena, sizeof *scan, err);
    TRY(scan);
    *scan = (DeferredScan){layout, request};
    // Joins may have added to the filters.
    TRY(layout_choose_files(layout, files, request, alone(request), arena, &scan->files, err));
    uint32_t count = scan->files.count;
    uint64_t most = MIN(count / (MIN_MORSELS_PER_CPU * machine()->cpu_count) + 1, MAX_MORSEL_FILES);
    for (uint32_t next = 0; next < count;) {
        uint32_t start = next;
        TRY(ARRAY_PUSH(arena, &scan->starts, start, err));
        for (uint64_t bytes = 0; next < count && next - start < most && bytes < MAX_MORSEL_BYTES;)
            bytes += scan->files.items[next++]->bytes;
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
    void *own_scan;
    TRY(layout_open_files(scan->layout, files, scan->layout->listing->label, alone(scan->request),
                          arena, &table, err));
    cursor->ops = table->ops;
    cursor->own_morsel = 0;
    TRY(table->ops->begin_scan(table, scan->request, arena, &own_scan, &cursor->own_morsel_count,
                               err));
    return cursor->own_morsel_count == 0 ||
           (table->ops->open_cursor(own_scan, arena, &cursor->own, err) &&
            table->ops->seek(cursor->own, 0, err));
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
    return true;
}

void deferred_describe_scan(const void *context, Facts *out) {
    const DeferredScan *scan = context;
    facts_add_count(out, "Files opened", scan->opened_files);
}
