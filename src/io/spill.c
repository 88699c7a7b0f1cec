#include "io/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/size.h"
#include "base/thread.h"
#include "io/fault.h"
#include "io/system.h"

struct SpillFile {
    SpillSpace *space;
    _Atomic uint64_t *counter;
    const char *folder;
    int descriptor;
    uint64_t size, discarded_bytes, limit_bytes;
};

// /tmp is often memory, which is what a spill is short of.
static const char *choose_folder(const SpillFolder *chosen) {
    if (chosen->path) return chosen->path;
    const char *folder = secure_getenv("TMPDIR");
    if (folder && *folder) return folder;
    return access("/var/tmp", W_OK | X_OK) == 0 ? "/var/tmp" : "/tmp";
}

static bool fail_in_folder(const SpillFile *file, const char *action, Error *err) {
    int code = errno;
    bool is_full = code == ENOSPC || code == EDQUOT || code == EFBIG;
    error_set(err, 0, is_full ? SQLSTATE_DISK_FULL : SQLSTATE_IO_ERROR,
              "could not %s a spill file in \"%.300s\": %s", action, file->folder,
              errno_text(code).text);
    error_hint(err, "Set \"spill_directory\" to a writable folder with room, or raise \"memory\".");
    return false;
}

// The folder, or the nearest one above it that exists, has to be writable.
static bool is_usable(const char *folder) {
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    TRY(snprintf(path, sizeof path, "%s%s/", *folder == '/' ? "" : "./", folder) < PATH_MAX);
    while (access(path, W_OK | X_OK) != 0) {
        char *slash = memrchr(path, '/', strlen(path) - 1);
        TRY(errno == ENOENT && slash);
        slash[1] = '\0';
    }
    return true;
}

bool spill_folder_check(const SpillFolder *folder, Error *err) {
    return !folder->path || is_usable(folder->path) ||
           FAIL(err, SQLSTATE_IO_ERROR, "cannot write in the spill directory \"%.300s\": %s",
                folder->path, errno_text(errno).text);
}

// Makes it and those above it, for this user alone.
static bool make_folder(const char *folder) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/", folder);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        TRY(mkdir(path, S_IRWXU) == 0 || errno == EEXIST);
        *slash = '/';
    }
    return true;
}

static int create_unnamed(const char *folder) {
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor >= 0 || (errno != EOPNOTSUPP && errno != EISDIR)) return descriptor;
    // Where the file system cannot do that, the file has a name for a moment.
    char name[PATH_MAX];
    (void)snprintf(name, sizeof name, "%s/tarn-spill-XXXXXX", folder);
    descriptor = mkostemp(name, O_CLOEXEC);
    if (descriptor >= 0) unlink(name);
    return descriptor;
}

// Leaves a tenth of the free space to others, since the tables may be on the same disk.
static uint64_t default_limit(const SpillFile *file) {
    struct statvfs disk;
    if (fstatvfs(file->descriptor, &disk) != 0 || disk.f_blocks == 0) return UINT64_MAX;
    uint64_t room = file->space->folder->used_bytes + (uint64_t)disk.f_bavail * disk.f_frsize;
    return room - room / 10;
}

static bool create(SpillFile *file, Error *err) {
    const SpillFolder *folder = file->space->folder;
    file->folder = choose_folder(folder);
    if (fault_allows(IO_CREATE)) file->descriptor = create_unnamed(file->folder);
    if (file->descriptor < 0 && errno == ENOENT && folder->path && make_folder(folder->path))
        file->descriptor = create_unnamed(file->folder);
    if (file->descriptor < 0) return fail_in_folder(file, "create", err);
    file->limit_bytes = folder->limit_bytes ? folder->limit_bytes : default_limit(file);
    return true;
}

static bool claim_space(SpillFile *file, size_t bytes, Error *err) {
    SpillFolder *folder = file->space->folder;
    if (atomic_fetch_add(&folder->used_bytes, bytes) + bytes <= file->limit_bytes) {
        file->size += bytes;
        return true;
    }
    folder->used_bytes -= bytes;
    error_set(err, 0, SQLSTATE_DISK_FULL,
              "the spill files in \"%.300s\" have reached their limit of %s", file->folder,
              size_text(file->limit_bytes).text);
    error_hint(err, "Raise \"spill_limit\" or \"memory\", or choose another \"spill_directory\".");
    return false;
}

static bool grow(SpillFile *file, size_t bytes, Error *err) {
    if (file->descriptor < 0) TRY(create(file, err));
    return claim_space(file, bytes, err);
}

bool spill_file_write(const SpillFile *file, uint64_t offset, const void *data, size_t bytes,
                      Error *err) {
    if (!fault_allows(IO_WRITE) || !descriptor_write_at(file->descriptor, offset, data, bytes))
        return fail_in_folder(file, "write", err);
    if (file->counter) *file->counter += bytes;
    file->space->written_bytes += bytes;
    file->space->folder->written_bytes += bytes;
    return true;
}

bool spill_file_append(SpillFile *file, const void *data, size_t bytes, Error *err) {
    uint64_t offset = file->size;
    return grow(file, bytes, err) && spill_file_write(file, offset, data, bytes, err);
}

bool spill_file_extend(SpillFile *file, uint64_t bytes, Error *err) {
    TRY(grow(file, bytes, err));
    while (ftruncate(file->descriptor, (off_t)file->size) != 0)
        if (errno != EINTR) return fail_in_folder(file, "write", err);
    return true;
}

bool spill_file_read(const SpillFile *file, uint64_t offset, size_t bytes, void *out, Error *err) {
    size_t length;
    if (descriptor_read_at(file->descriptor, offset, bytes, out, &length)) {
        if (length == bytes) return true;
        errno = EIO;
    }
    return fail_in_folder(file, "read", err);
}

uint64_t spill_file_size(const SpillFile *file) {
    return file->size;
}

void spill_file_discard(SpillFile *file, uint64_t offset, uint64_t bytes) {
    int mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
    if (fallocate(file->descriptor, mode, (off_t)offset, (off_t)bytes) != 0) return;
    file->discarded_bytes += bytes;
    file->space->folder->used_bytes -= bytes;
}

int spill_file_descriptor(const SpillFile *file) {
    return file->descriptor;
}

// Whoever lets go of a file last frees its pages and blocks, at a few gigabytes a second. Neither a
// result nor a cancellation should wait for that, so a mapping holds a large file for another
// thread.
#define LARGE_FILE_BYTES (32 * MIB)

static void *let_go(void *mapping) {
    munmap(mapping, 1);
    return NULL;
}

static void close_quickly(const SpillFile *file) {
    bool is_large = file->size - file->discarded_bytes >= LARGE_FILE_BYTES;
    void *mapping =
        is_large ? mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, file->descriptor, 0) : MAP_FAILED;
    close(file->descriptor);
    if (mapping == MAP_FAILED) return;
    pthread_t thread;
    Error ignored;
    if (quiet_thread_start(let_go, mapping, &thread, &ignored))
        pthread_detach(thread);
    else
        let_go(mapping);
}

void spill_file_clear(SpillFile *file) {
    if (file->descriptor >= 0) close_quickly(file);
    file->descriptor = -1;
    file->space->folder->used_bytes -= file->size - file->discarded_bytes;
    file->size = file->discarded_bytes = 0;
}

static void close_file(void *file) {
    spill_file_clear(file);
}

bool spill_file_new(SpillSpace *space, _Atomic uint64_t *counter, Arena *arena, SpillFile **out,
                    Error *err) {
    SpillFile *file = arena_alloc(arena, sizeof *file, err);
    TRY(file);
    *file = (SpillFile){.space = space, .counter = counter, .descriptor = -1};
    *out = file;
    return arena_defer(arena, close_file, file, err);
}
