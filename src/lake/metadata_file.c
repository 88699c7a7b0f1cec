#include "lake/metadata_file.h"

#include <xxhash.h>

#include "io/file.h"
#include "io/remote/url.h"
#include "table/cache.h"

enum { KEY_LAKE_METADATA = 0x4C414B45 };
#define FETCH_AHEAD_BYTES (16 * MIB)

typedef struct Load {
    const LakePlace *place;
    MetadataRequest request;
    const char *path; // In full. NULL until the key is found.
    ChunkKey key;
    StoredBytes fetched; // If that was done ahead.
} Load;

static ChunkKey make_key(const char *kind, uint64_t context_hash, FileIdentity identity) {
    ChunkKey key = {{KEY_LAKE_METADATA, hash_bytes(kind, strlen(kind), 0), context_hash}};
    memcpy(&key.words[COUNT_OF(key.words) - COUNT_OF(identity.words)], &identity, sizeof identity);
    return key;
}

static FileIdentity identity_of_name(const char *url) {
    XXH128_hash_t hash = XXH3_128bits(url, strlen(url));
    return (FileIdentity){{hash.low64, hash.high64}};
}

// ---- Bytes that were offered

static ChunkKey key_of_offer(const char *url) {
    return make_key("bytes", 0, identity_of_name(url));
}

static bool load_offer(void *context, Arena *arena, const void **out, Error *err) {
    StoredBytes *bytes = arena_copy(arena, context, sizeof *bytes, err);
    *out = bytes;
    return bytes && (bytes->data = arena_text(arena, bytes->data, bytes->length, err));
}

void metadata_file_offer(ColumnCache *cache, const StoredFile *file) {
    if (!cache || !path_is_url(file->path)) return;
    ChunkKey key = key_of_offer(file->path);
    StoredBytes bytes = file->bytes;
    CacheEntry *entry;
    Error ignored;
    if (cache_pin(cache, &key, load_offer, &bytes, NULL, &entry, &ignored)) cache_unpin(entry);
}

static bool read_bytes(const Load *load, Arena *arena, StoredBytes *out, Error *err) {
    ColumnCache *cache = load->place->cache;
    ChunkKey key = key_of_offer(load->path);
    CacheEntry *offer = cache && path_is_url(load->path) ? cache_try_pin(cache, &key) : NULL;
    // The file may gain a second name meanwhile, which file_read would take for a change.
    if (!offer) return store_read(load->place->io, load->path, arena, out, err);
    *out = *(const StoredBytes *)cache_entry_contents(offer);
    out->data = arena_text(arena, out->data, out->length, err);
    cache_unpin(offer);
    cache_discard(cache, &key);
    return out->data != NULL;
}

// ---- One file

bool metadata_keep_contents(const void *context, Bytes contents, Arena *scratch, Arena *arena,
                            const void **out, Error *err) {
    UNUSED(context);
    UNUSED(scratch);
    Bytes *kept = arena_alloc(arena, sizeof *kept, err);
    TRY(kept && (kept->at = arena_copy(arena, contents.at, bytes_left(contents), err)));
    kept->end = kept->at + bytes_left(contents);
    *out = kept;
    return true;
}

static bool read_and_parse(const Load *load, Arena *scratch, Arena *arena, const void **out,
                           Error *err) {
    StoredBytes stored = load->fetched;
    if (!stored.data) TRY(read_bytes(load, scratch, &stored, err));
    uint8_t *bytes = (uint8_t *)stored.data;
    Bytes contents = {bytes, bytes + stored.length};
    if (load->request.parse(load->request.context, contents, scratch, arena, out, err)) return true;
    const char *name = url_shown(load->path, scratch, err);
    if (name) error_context(err, "%s \"%s\"", load->request.kind, name);
    return false;
}

static bool load_file(void *context, Arena *arena, const void **out, Error *err) {
    Arena scratch;
    arena_init(&scratch, arena->account);
    bool was_loaded = read_and_parse(context, &scratch, arena, out, err);
    arena_release(&scratch);
    return was_loaded;
}

// tarn never uses a name twice, so a bucket need not be asked about its own files.
static bool find_key(Load *load, Arena *arena, Error *err) {
    const LakePlace *place = load->place;
    MetadataRequest request = load->request;
    if (load->path) return true;
    TRY(load->path = lake_full_path(place, request.path, arena, err));
    File *file = NULL;
    if ((place->foreign && !request.is_named_once) || !path_is_url(load->path))
        TRY(request.bytes > 0 ? file_find_known(place->io, load->path, (ObjectInfo){request.bytes},
                                                arena, &file, err)
                              : file_find(place->io, load->path, arena, &file, err));
    load->key = make_key(request.kind, request.context_hash,
                         file ? file_identity(file) : identity_of_name(load->path));
    return true;
}

static bool run_load(Load *load, Arena *arena, const void **out, Error *err) {
    return find_key(load, arena, err) &&
           cache_fetch(load->place->cache, &load->key, load_file, load, arena, out, err);
}

bool metadata_file_load(const LakePlace *place, MetadataRequest request, Arena *arena,
                        const void **out, Error *err) {
    return run_load(&(Load){place, request}, arena, out, err);
}

void metadata_file_forget(const LakePlace *place, MetadataRequest request, Arena *scratch) {
    Load load = {place, request};
    Error ignored;
    if (place->cache && find_key(&load, scratch, &ignored)) cache_discard(place->cache, &load.key);
}

// ---- Many files, a round at a time

typedef struct Round {
    Load *loads;
    uint32_t count;
    const void **results;
    Arena **arenas; // One for each worker.
} Round;

static bool needs_request(Load *load, Arena *arena, bool *out, Error *err) {
    ColumnCache *cache = load->place->cache;
    const char *path = lake_full_path(load->place, load->request.path, arena, err);
    TRY(path);
    *out = path_is_url(path);
    if (!*out) return true;
    TRY(find_key(load, arena, err));
    ChunkKey offer = key_of_offer(path);
    *out = !cache || !(cache_contains(cache, &load->key) || cache_contains(cache, &offer));
    return true;
}

// Takes up to `most` loads into the round, and fetches together those that lie in a bucket.
static bool fetch_ahead(Round *round, uint32_t most, Arena *scratch, Error *err) {
    StoredFiles files = {0};
    Load *fetchers[STORE_BATCH_FILES];
    uint64_t bytes = 0;
    while (round->count < most && files.count < STORE_BATCH_FILES && bytes < FETCH_AHEAD_BYTES) {
        Load *load = &round->loads[round->count++];
        bool is_fetched;
        TRY(needs_request(load, scratch, &is_fetched, err));
        if (!is_fetched) continue;
        fetchers[files.count] = load;
        bytes += MIN(load->request.bytes, FETCH_AHEAD_BYTES);
        TRY(ARRAY_PUSH(scratch, &files, (StoredFile){load->path}, err));
    }
    TRY(store_read_all(round->loads->place->io, files, scratch, err));
    for (uint32_t i = 0; i < files.count; i++)
        fetchers[i]->fetched = files.items[i].bytes;
    return true;
}

static bool load_one(void *context, uint32_t member, uint64_t index, Error *err) {
    const Round *round = context;
    return run_load(&round->loads[index], round->arenas[member], &round->results[index], err);
}

bool metadata_files_load(const LakePlace *place, const MetadataRequest *requests, uint32_t count,
                         Workers workers, Arena *arena, const void ***out, Error *err) {
    Load *loads = arena_array(arena, count, sizeof *loads, err);
    Arena **arenas = (Arena **)arena_array(arena, workers.count, sizeof(Arena *), err);
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(loads && arenas && scratch);
    TRY(*out = (const void **)arena_array(arena, count, sizeof(void *), err));
    for (uint32_t i = 0; i < workers.count; i++)
        TRY(arenas[i] = arena_child(arena, NULL, err));
    for (uint32_t i = 0; i < count; i++)
        loads[i] = (Load){place, requests[i]};
    for (uint32_t done = 0; done < count; arena_release(scratch)) {
        Round round = {.loads = loads + done, .results = *out + done, .arenas = arenas};
        TRY(fetch_ahead(&round, count - done, scratch, err));
        TRY(parallel_for(&workers, round.count, load_one, &round, scratch, err));
        done += round.count;
    }
    return true;
}
