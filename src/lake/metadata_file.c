#include "lake/metadata_file.h"

#include "io/file.h"
#include "io/store.h"
#include "table/cache.h"

enum { KEY_LAKE_METADATA = 0x4C414B45 };

typedef struct Load {
    MetadataRequest request;
    File *file;
    const IoContext *io;
} Load;

static bool read_and_parse(const Load *load, Arena *scratch, Arena *arena, const void **out,
                           Error *err) {
    // The file may gain a second name meanwhile, which file_read would take for a change.
    StoredBytes stored;
    TRY(store_read(load->io, file_path(load->file), scratch, &stored, err));
    uint8_t *bytes = (uint8_t *)stored.data;
    Bytes contents = {bytes, bytes + stored.length};
    if (load->request.parse(load->request.context, contents, scratch, arena, out, err)) return true;
    error_context(err, "%s \"%s\"", load->request.kind, file_path(load->file));
    return false;
}

static bool load_file(void *context, Arena *arena, const void **out, Error *err) {
    Arena scratch;
    arena_init(&scratch, arena->account);
    bool was_loaded = read_and_parse(context, &scratch, arena, out, err);
    arena_release(&scratch);
    return was_loaded;
}

static bool find_key(const LakePlace *place, Load *load, Arena *arena, ChunkKey *key, Error *err) {
    MetadataRequest request = load->request;
    const char *path = lake_full_path(place, request.path, arena, err);
    TRY(path);
    TRY(request.bytes > 0
            ? file_find_known(place->io, path, (ObjectInfo){request.bytes}, arena, &load->file, err)
            : file_find(place->io, path, arena, &load->file, err));
    FileIdentity identity = file_identity(load->file);
    *key = (ChunkKey){{KEY_LAKE_METADATA, hash_bytes(request.kind, strlen(request.kind), 0),
                       request.context_hash}};
    memcpy(&key->words[COUNT_OF(key->words) - COUNT_OF(identity.words)], &identity,
           sizeof identity);
    return true;
}

bool metadata_file_load(const LakePlace *place, MetadataRequest request, Arena *arena,
                        const void **out, Error *err) {
    Load load = {request, .io = place->io};
    ChunkKey key;
    return find_key(place, &load, arena, &key, err) &&
           cache_fetch(place->cache, &key, load_file, &load, arena, out, err);
}

typedef struct Loads {
    const LakePlace *place;
    const MetadataRequest *requests;
    const void **results;
    Arena **arenas; // One for each worker.
} Loads;

static bool load_one(void *context, uint32_t member, uint64_t index, Error *err) {
    const Loads *loads = context;
    return metadata_file_load(loads->place, loads->requests[index], loads->arenas[member],
                              &loads->results[index], err);
}

bool metadata_files_load(const LakePlace *place, const MetadataRequest *requests, uint32_t count,
                         Workers workers, Arena *arena, const void ***out, Error *err) {
    Loads loads = {place, requests};
    TRY(*out = loads.results = (const void **)arena_array(arena, count, sizeof(void *), err));
    TRY(loads.arenas = (Arena **)arena_array(arena, workers.count, sizeof(Arena *), err));
    for (uint32_t i = 0; i < workers.count; i++)
        TRY(loads.arenas[i] = arena_child(arena, NULL, err));
    return parallel_for(&workers, count, load_one, &loads, arena, err);
}

void metadata_file_forget(const LakePlace *place, MetadataRequest request, Arena *scratch) {
    ChunkKey key;
    Error ignored;
    if (place->cache && find_key(place, &(Load){request}, scratch, &key, &ignored))
        cache_discard(place->cache, &key);
}

const char *path_relative_to(const char *root, const char *path) {
    size_t length = root ? strlen(root) : 0;
    bool is_within = length > 0 && strncmp(path, root, length) == 0 && path[length] == '/';
    return is_within ? path + length + 1 : path;
}
