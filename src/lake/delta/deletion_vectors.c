// One file holds the vectors of many data files, so each is read whole and once, and then cached.
#include "lake/delta/deletion_vectors.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/big_endian.h"
#include "base/hash.h"
#include "io/file.h"
#include "lake/deletes/roaring.h"
#include "lake/delta/actions.h"
#include "lake/delta/paths.h"
#include "table/cache.h"
#include "vector/binary_text.h"

enum { KEY_DELTA_VECTORS = 0x44564543 };
enum { Z85_BASE = 85, Z85_DIGITS = 5, Z85_BYTES = 4, UUID_Z85_DIGITS = 20, UUID_CHARACTERS = 36 };
enum { FILE_FORMAT_VERSION = 1, FILES_IN_FLIGHT = 64 };

static const VectorDescriptor *descriptor_of(const FileDeletes *deletes) {
    const FileAction *action = deletes->file->details;
    return action->vector;
}

// ---- Decoding

static bool z85_decode(const char *text, Arena *arena, Bytes *out, Error *err) {
    static const char digits[] =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
    size_t groups = divide_up(strlen(text), Z85_DIGITS);
    TRY(out->at = out->end = arena_buffer(arena, groups, Z85_BYTES, err));
    for (; groups > 0; groups--, out->end += Z85_BYTES) {
        uint64_t number = 0;
        for (int i = 0; i < Z85_DIGITS; i++, text++) {
            const char *digit = memchr(digits, *text, Z85_BASE);
            if (digit) number = number * Z85_BASE + (uint64_t)(digit - digits);
            if (!digit || number > UINT32_MAX) return DAMAGED(err, "it is not valid Z85");
        }
        store_be32((char *)out->end, (uint32_t)number);
    }
    return true;
}

static bool read_inline(const VectorDescriptor *vector, Arena *scratch, RowBits *out, Error *err) {
    Bytes padded, bytes;
    TRY(z85_decode(vector->text, scratch, &padded, err));
    if (!bytes_take(&padded, (uint64_t)vector->bytes, &bytes))
        return DAMAGED(err, "it is shorter than the log says");
    return deletion_vector_read(bytes, out, err);
}

static bool read_stored(const VectorDescriptor *vector, Bytes file, RowBits *out, Error *err) {
    Bytes before, framed;
    // Without an offset, it is the first.
    if (!bytes_take(&file, (uint64_t)MAX(vector->offset, 1), &before) ||
        !bytes_take(&file, (uint64_t)vector->bytes + DELETION_VECTOR_FRAME_BYTES, &framed))
        return DAMAGED(err, "it lies beyond the end of its file");
    if (before.at[0] != FILE_FORMAT_VERSION)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "format version %u is not supported",
                    before.at[0]);
    return deletion_vector_read_framed(framed, out, err);
}

static bool fail_in_vector(const FileDeletes *deletes, Error *err) {
    error_context(err, "deletion vector of file \"%s\"", deletes->file->path);
    return false;
}

// `file` is NULL for an inline vector.
static bool mark_rows(const FileDeletes *deletes, const Bytes *file, Arena *scratch, Error *err) {
    const VectorDescriptor *vector = descriptor_of(deletes);
    RowBits bits = {.bitmap = deletes->bitmap, .rows = deletes->rows};
    if (file ? read_stored(vector, *file, &bits, err) : read_inline(vector, scratch, &bits, err)) {
        if (bits.count == (uint64_t)vector->deleted_rows) return true;
        error_set(err, 0, SQLSTATE_DATA_CORRUPTED,
                  "it deletes %" PRIu64 " rows, but the log says %" PRId64, bits.count,
                  vector->deleted_rows);
    }
    return fail_in_vector(deletes, err);
}

// ---- Files

// The text is a folder, which may be empty, and then a UUID in Z85.
static bool name_by_uuid(const char *text, Arena *arena, const char **out, Error *err) {
    size_t length = strlen(text);
    if (length < UUID_Z85_DIGITS) return DAMAGED(err, "its name is too short");
    int folder_length = (int)(length - UUID_Z85_DIGITS);
    Bytes bytes;
    TRY(z85_decode(text + folder_length, arena, &bytes, err));
    UInt128 number = (UInt128)load_be64(bytes.at) << 64 | load_be64(bytes.at + sizeof(uint64_t));
    char uuid[UUID_CHARACTERS];
    uuid_write(uuid, (Int128)(number ^ (UInt128)1 << 127)); // As TYPE_UUID holds it.
    *out = arena_format(arena, err, "%.*s%sdeletion_vector_%.*s.bin", folder_length, text,
                        folder_length > 0 ? "/" : "", UUID_CHARACTERS, uuid);
    return *out != NULL;
}

// The data files whose vectors lie in one file.
typedef struct VectorFile {
    const LakeAccess *access;
    const FileDeletes *const *users;
    uint32_t user_count;
    const char *path;
    ChunkKey key;
    Arena *arena;
    File *local;      // NULL for a URL.
    ObjectCall *call; // If it is being downloaded.
} VectorFile;

// A remote one is known by its URL alone, which spares a request: the name is never used again.
static bool start_file(VectorFile *file, const char *root, Error *err) {
    const LakeAccess *access = file->access;
    const VectorDescriptor *vector = descriptor_of(file->users[0]);
    const char *path;
    if (!(vector->storage == 'u' ? name_by_uuid(vector->text, file->arena, &path, err)
                                 : delta_path_read(root, vector->text, file->arena, &path, err)))
        return fail_in_vector(file->users[0], err);
    TRY(path = delta_path_full(root, path, file->arena, err));
    TRY(lake_admit(access, path, file->arena, &file->path, err));
    XXH128_hash_t hash = XXH3_128bits_withSeed(file->path, strlen(file->path), hash_process_seed);
    file->key = (ChunkKey){{KEY_DELTA_VECTORS, hash.low64, hash.high64}};
    if (path_is_url(file->path))
        return (access->cache && cache_contains(access->cache, &file->key)) ||
               object_start_get(access->io, file->path, file->arena, &file->call, err);
    TRY(file_find(access->io, file->path, file->arena, &file->local, err));
    FileIdentity identity = file_identity(file->local);
    memcpy(&file->key.words[COUNT_OF(file->key.words) - COUNT_OF(identity.words)], &identity,
           sizeof identity);
    return true;
}

static bool load_file(void *context, Arena *arena, const void **out, Error *err) {
    const VectorFile *file = context;
    ObjectResult got = {0};
    if (file->local)
        got.info.size = file_size(file->local);
    else if (file->call)
        TRY(object_finish(file->call, &got, err));
    else // It has left the cache meanwhile.
        TRY(object_get(file->access->io, file->path, file->arena, &got.data, &got.info, err));
    uint8_t *data = arena_buffer(arena, got.info.size, 1, err);
    TRY(data &&
        (*out = arena_copy(arena, &(Bytes){data, data + got.info.size}, sizeof(Bytes), err)));
    if (file->local)
        return file_open(file->local, file->arena, err) &&
               file_read(file->local, 0, got.info.size, data, err);
    if (got.info.size > 0) memcpy(data, got.data, got.info.size);
    return true;
}

static bool finish_file(VectorFile *file, Error *err) {
    ColumnCache *cache = file->access->cache;
    const void *bytes;
    TRY(cache_fetch(cache, &file->key, load_file, file, file->arena, &bytes, err));
    for (uint32_t i = 0; i < file->user_count; i++) {
        if (mark_rows(file->users[i], bytes, file->arena, err)) continue;
        if (cache) cache_discard(cache, &file->key); // It may be mended.
        return false;
    }
    arena_release(file->arena);
    return true;
}

static int compare_places(const void *left, const void *right) {
    const VectorDescriptor *a = descriptor_of(*(const FileDeletes *const *)left);
    const VectorDescriptor *b = descriptor_of(*(const FileDeletes *const *)right);
    return a->storage != b->storage ? a->storage - b->storage : strcmp(a->text, b->text);
}

typedef ARRAY(const FileDeletes *) Users;
typedef ARRAY(VectorFile) VectorFiles;

static bool group_by_file(const LakeAccess *access, Users users, Arena *scratch, VectorFiles *out,
                          Error *err) {
    if (users.count > 1) qsort((void *)users.items, users.count, sizeof(void *), compare_places);
    for (uint32_t i = 0; i < users.count; i++) {
        const FileDeletes *const *user = &users.items[i];
        if (i == 0 || compare_places((const void *)(user - 1), (const void *)user) != 0) {
            VectorFile file = {access, user, .arena = arena_child(scratch, NULL, err)};
            TRY(file.arena && ARRAY_PUSH(scratch, out, file, err));
        }
        out->items[out->count - 1].user_count++;
    }
    return true;
}

static bool find_deletes(const LakeAccess *access, const char *root, const FileDeletes *deletes,
                         uint32_t count, Arena *scratch, Error *err) {
    Users users = {0};
    for (const FileDeletes *user = deletes; user < deletes + count; user++)
        TRY(descriptor_of(user)->storage == 'i' ? mark_rows(user, NULL, scratch, err)
                                                : ARRAY_PUSH(scratch, &users, user, err));
    VectorFiles files = {0};
    TRY(group_by_file(access, users, scratch, &files, err));
    for (uint32_t started = 0, finished = 0; finished < files.count; finished++) {
        for (; started < MIN(files.count, finished + FILES_IN_FLIGHT); started++)
            TRY(start_file(&files.items[started], root, err));
        TRY(workers_check(&access->workers, err) && finish_file(&files.items[finished], err));
    }
    return true;
}

bool delta_find_deletes(const LakeAccess *access, const char *root, FileDeletes *files,
                        uint32_t count, Arena *arena, Error *err) {
    Arena scratch;
    arena_init(&scratch, arena->account);
    bool were_found = find_deletes(access, root, files, count, &scratch, err);
    arena_release(&scratch);
    return were_found;
}
