#include "lake/delta/snapshot_cache.h"

#include <xxhash.h>

#include "base/hash.h"
#include "lake/delta/delta.h"
#include "table/cache.h"

enum { KEY_DELTA_SNAPSHOT = 0x44454C54 };

typedef struct Load {
    const DeltaLog *log;
    LogSegment segment;
    File **checkpoint, **commits;
    ChunkKey *keys;            // Of the versions after none, one, two and so on of the commits.
    const DeltaSnapshot *base; // An earlier version, or NULL,
    uint32_t base_commits;     // and how many of the commits it has seen.
    bool checkpoint_is_unusable;
} Load;

static ChunkKey extend_key(ChunkKey key, const File *file) {
    struct {
        uint64_t before[2];
        FileIdentity identity;
    } chain = {{key.words[1], key.words[2]}, file_identity(file)};
    XXH128_hash_t hash = XXH3_128bits_withSeed(&chain, sizeof chain, hash_process_seed);
    return (ChunkKey){{KEY_DELTA_SNAPSHOT, hash.low64, hash.high64}};
}

static bool find_files(Load *load, Arena *scratch, Error *err) {
    LogSegment segment = load->segment;
    TRY(delta_log_find_files(load->log, segment.checkpoint, scratch, &load->checkpoint, err));
    TRY(delta_log_find_files(load->log, segment.commits, scratch, &load->commits, err));
    TRY(load->keys = arena_array(scratch, segment.commits.count + 1, sizeof *load->keys, err));
    load->keys[0].words[0] = KEY_DELTA_SNAPSHOT;
    for (uint32_t i = 0; i < segment.checkpoint.count; i++)
        load->keys[0] = extend_key(load->keys[0], load->checkpoint[i]);
    for (uint32_t i = 0; i < segment.commits.count; i++)
        load->keys[i + 1] = extend_key(load->keys[i], load->commits[i]);
    return true;
}

static bool find_base(Load *load, ColumnCache *cache, Arena *scratch, Error *err) {
    uint32_t count = load->segment.commits.count;
    if (!cache || cache_contains(cache, &load->keys[count])) return true;
    while (count-- > 0) {
        CacheEntry *entry = cache_try_pin(cache, &load->keys[count]);
        if (!entry) continue;
        load->base = cache_entry_contents(entry);
        load->base_commits = count;
        return cache_unpin_with(scratch, entry, err);
    }
    return true;
}

static bool has_schema(ActionRuns runs) {
    bool has_protocol = false, has_metadata = false;
    for (uint32_t i = 0; i < runs.count; i++) {
        has_protocol |= !cursor_done(&runs.items[i].protocol);
        has_metadata |= !cursor_done(&runs.items[i].metadata);
    }
    return has_protocol && has_metadata;
}

static bool read_start(Load *load, Arena *scratch, ActionRuns *out, Error *err) {
    if (load->base) return ARRAY_PUSH(scratch, out, load->base->actions, err);
    LogFiles parts = load->segment.checkpoint;
    if (parts.count == 0) return true;
    if (delta_read_checkpoint(load->log, parts, load->checkpoint, scratch, out, err)) {
        if (has_schema(*out)) return true;
        error_set(err, 0, SQLSTATE_DATA_CORRUPTED,
                  "checkpoint \"%s\" lacks the protocol or the metaData action",
                  file_path(load->checkpoint[0]));
    }
    load->checkpoint_is_unusable =
        error_is(err, SQLSTATE_DATA_CORRUPTED) || error_is(err, SQLSTATE_UNDEFINED_FILE);
    return false;
}

static bool replay(Load *load, Arena *scratch, Arena *arena, const DeltaSnapshot **out,
                   Error *err) {
    const DeltaLog *log = load->log;
    ActionRuns runs = {.texts = arena_child(arena, NULL, err)};
    TRY(runs.texts && read_start(load, scratch, &runs, err));
    TRY(delta_read_commits(log, load->commits + load->base_commits,
                           load->segment.commits.count - load->base_commits, scratch, &runs, err));
    if (delta_snapshot_make(runs, load->base != NULL, log->access->workers.cancelled, scratch,
                            arena, out, err))
        return true;
    if (!error_is(err, SQLSTATE_QUERY_CANCELED))
        error_context(err, "Delta table \"%s\"", log->name);
    return false;
}

static bool load_snapshot(void *context, Arena *arena, const void **out, Error *err) {
    Load *load = context;
    Arena scratch;
    arena_init(&scratch, load->log->arena->account);
    const DeltaSnapshot *snapshot = NULL;
    bool was_loaded = replay(load, &scratch, arena, &snapshot, err);
    arena_release(&scratch);
    *out = snapshot;
    return was_loaded;
}

static bool fetch(Load *load, bool is_newest, Arena *scratch, const DeltaSnapshot **out,
                  Error *err) {
    ColumnCache *cache = load->log->access->cache;
    const void *contents;
    TRY(find_files(load, scratch, err) && find_base(load, cache, scratch, err));
    TRY(cache_fetch(cache, &load->keys[load->segment.commits.count], load_snapshot, load,
                    load->log->arena, &contents, err));
    // Otherwise a table that is being written would fill the cache with its past.
    if (load->base && is_newest) cache_discard(cache, &load->keys[load->base_commits]);
    *out = contents;
    return true;
}

bool delta_snapshot_fetch(DeltaLog *log, int64_t version, int64_t *found_version,
                          const DeltaSnapshot **out, Error *err) {
    LogSegment segment;
    Arena *scratch = arena_child(log->arena, NULL, err);
    TRY(scratch && delta_log_segment(log, version, &segment, err));
    *found_version = segment.version;
    // A checkpoint only repeats the commits, so one that is damaged or half written is passed over.
    for (bool has_other_start = true; has_other_start;) {
        Load load = {.log = log, .segment = segment};
        bool was_fetched = fetch(&load, version == DELTA_NEWEST, scratch, out, err);
        arena_release(scratch);
        if (was_fetched || !load.checkpoint_is_unusable) return was_fetched;
        Error damage = *err;
        TRY(delta_log_extend_back(log, &segment, &has_other_start, err));
        *err = damage;
    }
    return false;
}
