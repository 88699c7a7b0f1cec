// One file holds the vectors of many data files, so each is read whole and once, and then cached.
#include "lake/delta/deletion_vectors.h"

#include <inttypes.h>

#include "base/big_endian.h"
#include "base/stable_sort.h"
#include "lake/delta/actions.h"
#include "lake/delta/paths.h"
#include "lake/metadata_file.h"
#include "lake/place.h"
#include "lake/roaring.h"
#include "vector/text/binary_text.h"
#include "vector/uuid.h"

enum { Z85_BASE = 85, Z85_DIGITS = 5, Z85_BYTES = 4, UUID_Z85_DIGITS = 20 };
enum { FILE_FORMAT_VERSION = 1 };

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
    char uuid[UUID_TEXT_BYTES];
    uuid_write(uuid, uuid_load(bytes.at));
    *out = arena_format(arena, err, "%.*s%sdeletion_vector_%.*s.bin", folder_length, text,
                        folder_length > 0 ? "/" : "", UUID_TEXT_BYTES, uuid);
    return *out != NULL;
}

static bool request_file(const FileDeletes *deletes, const char *root, Arena *arena,
                         MetadataRequest *out, Error *err) {
    const VectorDescriptor *vector = descriptor_of(deletes);
    const char *path;
    if (!(vector->storage == 'u' ? name_by_uuid(vector->text, arena, &path, err)
                                 : delta_path_read(root, vector->text, arena, &path, err)))
        return fail_in_vector(deletes, err);
    *out = (MetadataRequest){delta_path_full(root, path, arena, err), "deletion vectors",
                             metadata_keep_contents, .is_named_once = true};
    return out->path != NULL;
}

// A data file whose vector lies in a file.
typedef struct User {
    const FileDeletes *deletes;
    uint32_t request; // Its place among the requests.
} User;

static int compare_places(const void *left, const void *right) {
    const VectorDescriptor *a = descriptor_of(((const User *)left)->deletes);
    const VectorDescriptor *b = descriptor_of(((const User *)right)->deletes);
    return a->storage != b->storage ? a->storage - b->storage : strcmp(a->text, b->text);
}

static bool find_deletes(const LakeAccess *access, const char *root, const FileDeletes *deletes,
                         uint32_t count, Arena *scratch, Error *err) {
    ARRAY(User) users = {0};
    for (uint32_t i = 0; i < count; i++) {
        const FileDeletes *file = &deletes[i];
        TRY(descriptor_of(file)->storage == 'i' ? mark_rows(file, NULL, scratch, err)
                                                : ARRAY_PUSH(scratch, &users, (User){file}, err));
    }
    if (users.count == 0) return true;
    stable_sort(users.items, users.count, sizeof(User), compare_places);
    MetadataRequest *requests = arena_array(scratch, users.count, sizeof *requests, err);
    uint32_t request_count = 0;
    TRY(requests);
    for (User *user = users.items; user < users.items + users.count; user++) {
        if (user == users.items || compare_places(user - 1, user) != 0)
            TRY(request_file(user->deletes, root, scratch, &requests[request_count++], err));
        user->request = request_count - 1;
    }
    LakePlace place = {
        .cache = access->cache, .io = access->io, .foreign = &(ForeignPlace){*access}};
    const void **files;
    TRY(metadata_files_load(&place, requests, request_count, access->workers, scratch, &files,
                            err));
    for (const User *user = users.items; user < users.items + users.count; user++) {
        TRY(workers_check(&access->workers, err));
        if (mark_rows(user->deletes, files[user->request], scratch, err)) continue;
        metadata_file_forget(&place, requests[user->request], scratch); // It may be mended.
        return false;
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
