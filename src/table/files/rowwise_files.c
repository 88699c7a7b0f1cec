// The scan of files whose format yields whole rows. Each part of a file is a morsel. Files are
// skipped by the conditions on their paths, and the other conditions are tested on every batch.
#include "table/files/rowwise_files.h"

#include "base/cancel.h"
#include "io/remote_reads.h"
#include "table/files/buffered_files.h"
#include "table/files/path_filter.h"
#include "table/files/widen.h"
#include "table/scan_filter.h"

// A file that was not skipped, and has parts.
typedef struct LiveFile {
    FileStretch stretch;
    uint64_t first_morsel;
} LiveFile;

typedef struct Scan {
    const FileSet *set;
    FileStretches stretches;
    const ScanRequest *request;
    ARRAY(LiveFile) files;
    uint32_t pruned_count;
    atomic_uint_fast64_t rows_read;
} Scan;

typedef struct Cursor {
    Scan *scan;
    Filter *filter; // NULL if there are no conditions.
    Arena *part_arena;
    const TableFile *file;
    void *reader;
    Feed *feeds; // By slot, which is a column's place in the request.
} Cursor;

// ---- Skipping files

static bool find_live_files(Scan *scan, Arena *arena, uint64_t *morsel_count, Error *err) {
    const ScanRequest *request = scan->request;
    PathFilter filter;
    TRY(path_filter_init(&filter, scan->set, request, arena, err));
    *morsel_count = 0;
    for (uint32_t i = 0; i < scan->stretches.count; i++) {
        TRY(cancel_check(request->cancelled, err));
        LiveFile live = {.stretch = scan->stretches.items[i], .first_morsel = *morsel_count};
        uint32_t part_count = live.stretch.parts.count;
        if (!request->skip_pruning && path_filter_rules_out(&filter, live.stretch.file)) {
            scan->pruned_count++;
        } else if (part_count > 0) {
            TRY(ARRAY_PUSH(arena, &scan->files, live, err));
            *morsel_count += part_count;
        }
    }
    return true;
}

static bool begin_scan(const Table *table, const ScanRequest *request, Arena *arena, void **out,
                       uint64_t *morsel_count, Error *err) {
    Scan *scan = *out = arena_alloc(arena, sizeof *scan, err);
    TRY(scan);
    scan->set = ((const RowwiseTable *)table)->set;
    scan->stretches = ((const RowwiseTable *)table)->stretches;
    scan->request = request;
    TRY(find_live_files(scan, arena, morsel_count, err));
    if (!scan->set->buffered) return true;
    buffered_files_begin_pass(scan->set->buffered, request->may_stop_early);
    for (uint32_t i = 0; i < scan->files.count; i++)
        buffered_file_expect(scan->files.items[i].stretch.file->file);
    return true;
}

// ---- Reading

static bool open_cursor(void *context, Arena *arena, void **out, Error *err) {
    Scan *scan = context;
    const ScanRequest *request = scan->request;
    Cursor *cursor = *out = arena_alloc(arena, sizeof *cursor, err);
    TRY(cursor);
    cursor->scan = scan;
    TRY(cursor->part_arena = arena_child(arena, NULL, err));
    TRY(cursor->feeds = arena_array(arena, request->columns.count, sizeof(Feed), err));
    return scan_filter_of_all(request, arena, &cursor->filter, err);
}

static const LiveFile *find_file(const Scan *scan, uint64_t morsel) {
    const LiveFile *live = scan->files.items;
    for (uint32_t choices = scan->files.count; choices > 1; choices -= choices / 2)
        if (live[choices / 2].first_morsel <= morsel) live += choices / 2;
    return live;
}

static bool seek(void *context, uint64_t morsel, Error *err) {
    Cursor *cursor = context;
    const Scan *scan = cursor->scan;
    const ScanRequest *request = scan->request;
    const LiveFile *live = find_file(scan, morsel);
    cursor->file = live->stretch.file;
    arena_reset(cursor->part_arena);
    ARRAY(uint32_t) positions = {0};
    for (uint32_t slot = 0; slot < request->columns.count; slot++) {
        Feed feed = file_set_feed(scan->set, cursor->file, request->positions[slot]);
        if (feed_is_read(feed)) TRY(ARRAY_PUSH(cursor->part_arena, &positions, feed.position, err));
        cursor->feeds[slot] = feed;
    }
    const RowwiseSource *source = cursor->file->source.rowwise;
    uint32_t part = live->stretch.parts.first + (uint32_t)(morsel - live->first_morsel);
    return source->ops->open_part(source->source, part, positions.items, positions.count,
                                  cursor->part_arena, &cursor->reader, err);
}

// Makes the request's columns from those that the file gave.
static bool complete_batch(const Cursor *cursor, const Batch *read, Arena *scratch, Batch *out,
                           Error *err) {
    const FileSet *set = cursor->scan->set;
    const ScanRequest *request = cursor->scan->request;
    TRY(batch_alloc(request->columns.count, read->row_count, scratch, out, err));
    const Vector *stored = read->columns;
    for (uint32_t slot = 0; slot < out->column_count; slot++) {
        const Feed *feed = &cursor->feeds[slot];
        uint32_t column = request->positions[slot];
        if (feed->kind == FEED_UNREADABLE)
            return file_set_fail_unreadable(set, cursor->file, column, err);
        if (feed->kind == FEED_CONSTANT) {
            out->columns[slot] = vector_constant(&feed->constant);
        } else if (!widen_vector(stored++, set->columns.items[column].type, scratch,
                                 &out->columns[slot], err)) {
            file_set_locate_error(set, cursor->file, column, err);
            return false;
        }
    }
    return true;
}

static bool next(void *context, Arena *scratch, Batch *out, bool *ended, Error *err) {
    Cursor *cursor = context;
    const ScanRequest *request = cursor->scan->request;
    Batch read = {0};
    TRY(cursor->file->source.rowwise->ops->read(cursor->reader, request->batch_rows, scratch, &read,
                                                err));
    *ended = read.row_count == 0;
    if (*ended) return true;
    atomic_fetch_add_explicit(&cursor->scan->rows_read, read.row_count, memory_order_relaxed);
    return complete_batch(cursor, &read, scratch, out, err) &&
           scan_filter_apply(cursor->filter, request, scratch, out, err);
}

static void describe_scan(const void *context, Facts *out) {
    const Scan *scan = context;
    facts_add_count(out, "Files", scan->stretches.count);
    facts_add_count(out, "Files pruned", scan->pruned_count);
    facts_add_count(out, "Rows read", scan->rows_read);
    Traffic traffic = {0};
    for (uint32_t i = 0; i < scan->stretches.count; i++)
        traffic_collect(&traffic, scan->stretches.items[i].file->file);
    traffic_describe(&traffic, out);
}

static const TableOps rowwise_ops = {.bounds = table_type_bounds,
                                     .begin_scan = begin_scan,
                                     .open_cursor = open_cursor,
                                     .seek = seek,
                                     .next = next,
                                     .describe_scan = describe_scan};

bool stretches_table(const FileSet *set, FileStretches stretches, Arena *arena, const Table **out,
                     Error *err) {
    RowwiseTable *rowwise = arena_alloc(arena, sizeof *rowwise, err);
    TRY(rowwise);
    *rowwise = (RowwiseTable){.table = {.ops = &rowwise_ops,
                                        .label = set->label,
                                        .columns = set->columns.items,
                                        .column_count = set->columns.count,
                                        .travel = set->travel},
                              .set = set,
                              .stretches = stretches};
    for (uint32_t i = 0; i < stretches.count; i++) {
        const RowwiseSource *source = stretches.items[i].file->source.rowwise;
        UInt128 scaled = (UInt128)source->row_count * stretches.items[i].parts.count;
        rowwise->table.row_count += (uint64_t)(scaled / MAX(source->part_count, 1));
    }
    *out = &rowwise->table;
    return true;
}

bool file_set_rowwise_table(const FileSet *set, Arena *arena, const Table **out, Error *err) {
    FileStretches all = {0};
    for (const TableFile *file = set->files; file < set->files + set->file_count; file++) {
        FileStretch whole = {file, {0, file->source.rowwise->part_count}};
        TRY(ARRAY_PUSH(arena, &all, whole, err));
    }
    return stretches_table(set, all, arena, out, err);
}
