// Offers a version of a Delta table as a listing of files, and as delta_scan.
#include <inttypes.h>

#include "lake/delta/commit_times.h"
#include "lake/delta/deletion_vectors.h"
#include "lake/delta/delta.h"
#include "lake/delta/paths.h"
#include "lake/delta/snapshot_cache.h"
#include "lake/delta/statistics.h"

#define NO_INSTANT (INT64_MIN + 1) // Neither a timestamp nor an infinity.

typedef struct DeltaListing {
    Listing listing;
    LakeAccess access;
    const char *root;
} DeltaListing;

static bool locate(const Listing *listing, const ListedFile *file, Arena *arena, const char **out,
                   Error *err) {
    const DeltaListing *delta = (const DeltaListing *)listing;
    const char *path = delta_path_full(delta->root, file->path, arena, err);
    return path && lake_admit(&delta->access, path, arena, out, err);
}

static void narrow_stats(const Listing *listing, const ListedFile *file, const ListedColumn *column,
                         Arena *scratch, ChunkStats *out) {
    UNUSED(listing);
    const FileAction *action = file->details;
    delta_narrow_stats(action->stats, file->rows, column, scratch, out);
}

static bool find_deletes(const Listing *listing, FileDeletes *files, uint32_t count,
                         Workers workers, Arena *arena, Error *err) {
    const DeltaListing *delta = (const DeltaListing *)listing;
    LakeAccess access = delta->access;
    access.workers = workers;
    return delta_find_deletes(&access, delta->root, files, count, arena, err);
}

static const ListingOps delta_ops = {
    .locate = locate, .stats = narrow_stats, .find_deletes = find_deletes};

static bool open_version(DeltaLog *log, int64_t version, DeltaTable *out, Error *err) {
    const LakeAccess *access = log->access;
    const DeltaSnapshot *snapshot;
    TRY(delta_snapshot_fetch(log, version, &version, &snapshot, err));
    const DeltaSchema *schema = &snapshot->schema;
    DeltaListing *delta = arena_alloc(log->arena, sizeof *delta, err);
    const char *label = arena_format(log->arena, err, "%s version %" PRId64, log->name, version);
    TRY(delta && label);
    *delta = (DeltaListing){.access = *access, .root = log->root};
    delta->listing = (Listing){.ops = &delta_ops,
                               .label = label,
                               .columns = schema->columns,
                               .column_count = schema->definition.columns.count,
                               .files = snapshot->files,
                               .has_costly_stats = true,
                               .io = access->io,
                               .cache = access->cache,
                               .workers = access->workers};
    *out = (DeltaTable){version, schema->id, &schema->definition, &delta->listing};
    return true;
}

bool delta_open(const LakeAccess *access, const char *folder, const char *name, int64_t version,
                Arena *arena, DeltaTable *out, Error *err) {
    DeltaLog log;
    return delta_log_new(access, folder, name, arena, &log, err) &&
           open_version(&log, version, out, err);
}

bool delta_scan(const LakeCall *call, Arena *arena, const Table **out, Error *err) {
    int64_t version = DELTA_NEWEST;
    int64_t instant = NO_INSTANT;
    TRY(option_integer(call->options, "version", 0, DELTA_MAX_VERSION, &version));
    TRY(option_instant(call->options, "timestamp", call->zone, &instant));
    TRY(options_check_used(call->options, "delta_scan"));
    if (version != DELTA_NEWEST && instant != NO_INSTANT)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "delta_scan takes a version or a timestamp, but not both");
    DeltaLog log;
    DeltaTable table;
    TRY(delta_log_new(&call->access, call->location, call->name, arena, &log, err));
    if (instant != NO_INSTANT) TRY(delta_version_at(&log, instant, call->zone, &version, err));
    return open_version(&log, version, &table, err) && listed_table(table.listing, arena, out, err);
}
