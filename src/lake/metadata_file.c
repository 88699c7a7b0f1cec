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
    TRY(path && file_find(place->io, path, arena, &load->file, err));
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
