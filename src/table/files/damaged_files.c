// A table of which some files could not be opened. It scans the others, provided that the scan's
// conditions rule those out by their paths. It claims to know nothing about its values, because
// what the sound files record does not hold for the whole table.
#include "table/files/path_filter.h"
#include "table/travel.h"

typedef struct DamagedTable {
    Table table;
    TableOps ops;
    const Table *sound;
    const FileSet *set;
} DamagedTable;

static bool check_ruled_out(const FileSet *set, const ScanRequest *request, Arena *arena,
                            Error *err) {
    PathFilter filter;
    TRY(path_filter_init(&filter, set, request, arena, err));
    for (const TableFile *file = set->files; file < set->files + set->file_count; file++) {
        if (!file->source.failure || path_filter_rules_out(&filter, file)) continue;
        *err = *file->source.failure;
        return false;
    }
    return true;
}

static bool begin_scan(const Table *table, const ScanRequest *request, Arena *arena, void **scan,
                       uint64_t *morsel_count, Error *err) {
    const DamagedTable *damaged = (const DamagedTable *)table;
    return check_ruled_out(damaged->set, request, arena, err) &&
           damaged->sound->ops->begin_scan(damaged->sound, request, arena, scan, morsel_count, err);
}

// Only its shares travel, and those hold sound files.
static bool split(const Table *table, const SplitRequest *request, Arena *arena, TableShares *out,
                  Error *err) {
    const DamagedTable *damaged = (const DamagedTable *)table;
    return check_ruled_out(damaged->set, &request->scan, arena, err) &&
           table_split(damaged->sound, request, arena, out, err);
}

static const TableTravel travel = {.split = split};

static bool has_path_columns(const FileSet *set) {
    for (uint32_t i = 0; i < set->supplies.count; i++)
        if (set->supplies.items[i].role == ROLE_PATH) return true;
    return false;
}

bool file_set_guard_damaged(const FileSet *set, Arena *arena, const Table **table, Error *err) {
    const Error *failure = NULL;
    for (uint32_t i = 0; !failure && i < set->file_count; i++)
        failure = set->files[i].source.failure;
    if (!failure) return true;
    if (!has_path_columns(set)) {
        *err = *failure;
        return false;
    }
    const Table *sound = *table;
    DamagedTable *damaged = arena_alloc(arena, sizeof *damaged, err);
    TRY(damaged);
    *damaged = (DamagedTable){.table = {.ops = &damaged->ops,
                                        .label = sound->label,
                                        .columns = sound->columns,
                                        .column_count = sound->column_count,
                                        .row_count = sound->row_count,
                                        .travel = sound->travel ? &travel : NULL},
                              .ops = {.bounds = table_type_bounds,
                                      .begin_scan = begin_scan,
                                      .open_cursor = sound->ops->open_cursor,
                                      .poll = sound->ops->poll,
                                      .seek = sound->ops->seek,
                                      .next = sound->ops->next,
                                      .describe_scan = sound->ops->describe_scan},
                              .sound = sound,
                              .set = set};
    *table = &damaged->table;
    return true;
}
