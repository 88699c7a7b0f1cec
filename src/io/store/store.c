#include "io/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "io/fault.h"
#include "io/paths.h"
#include "io/remote/remote.h"
#include "io/system.h"

enum { NEW_FOLDER_MODE = 0777 };

static bool read_all(int descriptor, const char *path, Arena *arena, StoredBytes *out, Error *err) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) return io_fail("read file", path, err);
    size_t size = (size_t)status.st_size;
    char *data = arena_buffer(arena, size + 1, 1, err);
    TRY(data);
    size_t length;
    if (!descriptor_read_at(descriptor, 0, size, data, &length))
        return io_fail("read file", path, err);
    data[length] = '\0';
    *out = (StoredBytes){data, length};
    return true;
}

bool store_read(const IoContext *io, const char *path, Arena *arena, StoredBytes *out, Error *err) {
    if (path_is_url(path)) {
        ObjectInfo info;
        TRY(object_get(io, path, arena, &out->data, &info, err));
        out->length = info.size;
        return true;
    }
    TRY(path = path_in_context(io, path, arena, err));
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) return io_fail("open file", path, err);
    bool ok = read_all(descriptor, path, arena, out, err);
    close(descriptor);
    return ok;
}

static bool tag_object(const IoContext *io, const char *url, uint64_t *out, Error *err) {
    Arena scratch;
    ObjectInfo info;
    TRY(remote_begin_scratch(io, &scratch, err));
    bool exists = object_stat(io, url, &scratch, &info, err);
    *out = exists ? hash_bytes(info.etag, strlen(info.etag), info.size) | 1 : 0;
    arena_release(&scratch);
    return exists || error_is(err, SQLSTATE_UNDEFINED_FILE);
}

bool store_tag(const IoContext *io, const char *path, uint64_t *out, Error *err) {
    if (path_is_url(path)) return tag_object(io, path, out, err);
    struct stat status;
    *out = 0;
    if (stat(path, &status) != 0) return errno == ENOENT || io_fail("find file", path, err);
    uint64_t words[] = {status.st_ino, (uint64_t)status.st_size, (uint64_t)status.st_mtim.tv_sec,
                        (uint64_t)status.st_mtim.tv_nsec};
    *out = hash_bytes(words, sizeof words, 0) | 1;
    return true;
}

bool store_delete(const IoContext *io, const char *path, Error *err) {
    if (path_is_url(path)) {
        Arena scratch;
        TRY(remote_begin_scratch(io, &scratch, err));
        bool ok = object_delete(io, path, &scratch, err);
        arena_release(&scratch);
        return ok;
    }
    if (fault_allows(IO_DELETE) && unlink(path) == 0) return fault_trace(IO_DELETE, path, NULL);
    return errno == ENOENT || io_fail("remove file", path, err);
}

void store_delete_folder(const char *path) {
    if (path_is_url(path)) return;
    if (fault_allows(IO_DELETE) && rmdir(path) == 0) fault_trace(IO_DELETE, path, NULL);
}

bool store_make_folder(const IoContext *io, const char *path, Arena *arena, PathList *made,
                       Error *err) {
    if (path_is_url(path)) return true;
    PathKind kind;
    TRY(path_kind(io, path, &kind, err));
    if (kind == PATH_FOLDER) return true;
    const char *parent = path_parent(path, arena, err);
    const char *kept = arena_text(arena, path, strlen(path), err);
    TRY(parent && kept && store_make_folder(io, parent, arena, made, err));
    if (!fault_allows(IO_MAKE_FOLDER) || mkdir(path, NEW_FOLDER_MODE) != 0)
        return errno == EEXIST || io_fail("create folder", path, err);
    fault_trace(IO_MAKE_FOLDER, path, NULL);
    return ARRAY_PUSH(arena, made, kept, err);
}

bool store_sync(const char *path, Error *err) {
    if (path_is_url(path)) return true;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return io_fail("sync", path, err);
    // EINVAL comes from a file system whose folders need no syncing.
    bool synced = fault_allows(IO_SYNC) && (fsync(descriptor) == 0 || errno == EINVAL);
    bool ok = synced ? fault_trace(IO_SYNC, path, NULL) : io_fail("sync", path, err);
    close(descriptor);
    return ok;
}

static bool fail_to_name(const char *target, Error *err) {
    if (errno != EEXIST) return io_fail("create file", target, err);
    return FAIL(err, SQLSTATE_DUPLICATE_FILE, "file \"%s\" exists already", target);
}

bool store_link(const char *path, const char *target, Error *err) {
    bool are_local = !path_is_url(path) && !path_is_url(target);
    if (are_local && fault_allows(IO_LINK) && link(path, target) == 0)
        return fault_trace(IO_LINK, path, target);
    if (are_local && errno != EPERM && errno != EXDEV && errno != EOPNOTSUPP && errno != ENOSYS)
        return fail_to_name(target, err);
    return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot make \"%s\" a link", target);
}

bool store_rename(const char *path, const char *target, bool replaces, Error *err) {
    if (fault_allows(IO_RENAME) &&
        renameat2(AT_FDCWD, path, AT_FDCWD, target, replaces ? 0 : RENAME_NOREPLACE) == 0)
        return fault_trace(IO_RENAME, path, target);
    // Some file systems lack RENAME_NOREPLACE.
    if (replaces || (errno != EINVAL && errno != ENOSYS)) return fail_to_name(target, err);
    TRY(store_link(path, target, err));
    (void)unlink(path);
    return true;
}
