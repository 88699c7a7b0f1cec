// Offers a version of a Delta table as a listing of files, and as delta_scan.
#include <inttypes.h>

#include "io/carry.h"
#include "lake/delta/commit_times.h"
#include "lake/delta/deletion_vectors.h"
#include "lake/delta/delta.h"
#include "lake/delta/paths.h"
#include "lake/delta/snapshot_cache.h"
#include "lake/delta/statistics.h"
#include "lake/listed/travel.h"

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

static const ListingOps delta_ops = {.locate = locate,
                                     .stats = narrow_stats,
                                     .find_deletes = find_deletes,
                                     .carry = delta_listing_carry};

// ---- In another process, which gets each file's deletion vector but not its statistics

static bool carry_vector(Crate *crate, void *item) {
    VectorDescriptor *vector = item;
    ALL_FIELDS(VectorDescriptor, vector->storage, vector->text, vector->offset, vector->bytes,
               vector->deleted_rows);
    return CRATE_RAW(crate, vector->storage) && crate_text(crate, &vector->text) &&
           (vector->storage != 'p' || crate_note_path(crate, vector->text)) &&
           CRATE_SIGNED(crate, vector->offset) && CRATE_UP_TO(crate, vector->bytes, INT32_MAX) &&
           CRATE_SIGNED(crate, vector->deleted_rows);
}

bool delta_listing_carry(Crate *crate, const Listing *whole, Listing *share, const Table **out) {
    static const ListingOps ops = {
        .locate = locate, .find_deletes = find_deletes, .carry = delta_listing_carry};
    DeltaListing *delta = (DeltaListing *)whole;
    TRY(CRATE_ALLOCATE(crate, delta, 1));
    TRY(crate_text(crate, &delta->root) && crate_note_path(crate, delta->root));
    for (uint32_t i = 0; i < share->files.count; i++) {
        ListedFile *file = &share->files.items[i];
        if (file->deleted_rows == 0) continue;
        FileAction *action = (FileAction *)file->details;
        TRY(CRATE_ALLOCATE(crate, action, 1));
        TRY(CRATE_ITEMS(crate, action->vector, 1, carry_vector));
        file->details = action;
    }
    if (whole) return true;
    delta->access = listing_access(crate, share);
    delta->listing = *share;
    delta->listing.ops = &ops;
    return listed_table(&delta->listing, crate->arena, out, crate->err);
}

// ---- Opening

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
                               .is_guarded = access->may_refuse,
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
