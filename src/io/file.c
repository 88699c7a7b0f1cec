// A local file is read with pread, because a mapped file that shrinks kills the process.
#include "io/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "io/file_parts.h"
#include "io/paths.h"
#include "io/remote/remote.h"
#include "io/remote/remote_file.h"
#include "io/remote/url.h"
#include "io/remote_reads.h"
#include "io/system.h"

struct File {
    const char *path;     // For people.
    const char *location; // For the system. NULL if it has only a descriptor.
    uint64_t size;
    FileIdentity identity;
    int64_t modified_ms;
    RemoteReads *reads; // These two are NULL for a local file.
    RemoteFile *remote;
    FileBuffer buffer;

    pthread_mutex_t lock;
    size_t holders;
    int descriptor; // Valid while there are holders.
};

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static FileIdentity identity_of(const struct stat *status) {
    return (FileIdentity){{status->st_dev, status->st_ino, (uint64_t)status->st_size,
                           nanoseconds(status->st_mtim), nanoseconds(status->st_ctim)}};
}

static bool check_unchanged(const File *file, Error *err) {
    struct stat status;
    if (fstat(file->descriptor, &status) != 0) return io_fail("read file", file->path, err);
    FileIdentity now = identity_of(&status);
    return memcmp(&now, &file->identity, sizeof now) == 0 ||
           object_fail_as_changed(file->path, err);
}

static File *file_new(const struct stat *status, const char *path, Arena *arena, Error *err) {
    File file = {.path = path,
                 .size = (uint64_t)status->st_size,
                 .identity = identity_of(status),
                 .modified_ms = status->st_mtim.tv_sec * 1000 + status->st_mtim.tv_nsec / NS_PER_MS,
                 .lock = PTHREAD_MUTEX_INITIALIZER};
    return arena_copy(arena, &file, sizeof file, err);
}

bool file_find(const IoContext *io, const char *path, Arena *arena, File **out, Error *err) {
    if (path_is_url(path)) {
        ObjectInfo info;
        return object_stat(io, path, arena, &info, err) &&
               file_find_known(io, path, info, arena, out, err);
    }
    const char *location = path_in_context(io, path, arena, err);
    TRY(location);
    struct stat status;
    if (stat(location, &status) != 0) return io_fail("open file", location, err);
    if (!S_ISREG(status.st_mode))
        return FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE, "cannot read \"%s\": it is %s", path,
                    S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    const char *kept = arena_text(arena, path, strlen(path), err);
    TRY(kept && (*out = file_new(&status, kept, arena, err)));
    (*out)->location = location == path ? kept : location;
    return true;
}

bool file_find_known(const IoContext *io, const char *path, ObjectInfo known, Arena *arena,
                     File **out, Error *err) {
    if (!path_is_url(path)) return file_find(io, path, arena, out, err);
    const char *name = url_shown(path, arena, err);
    TRY(name && remote_check(io, err) && arena_keep_text(arena, &name, err));
    if (known.is_sequential) return remote_file_download(io, path, name, arena, out, err);
    File *file = *out = arena_alloc(arena, sizeof *file, err);
    TRY(file);
    *file = (File){.path = name,
                   .size = known.size,
                   .modified_ms = known.modified_s * 1000,
                   .reads = arena_alloc(arena, sizeof *file->reads, err)};
    TRY(file->reads);
    remote_reads_init(file->reads, io, !known.etag || known.etag[0], arena->account);
    return remote_file_new(&file->reads->io, path, known, arena, &file->remote, &file->identity,
                           err);
}

bool file_from_descriptor(int descriptor, const char *name, Arena *arena, File **out, Error *err) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) return io_fail("read file", name, err);
    TRY(*out = file_new(&status, name, arena, err));
    (*out)->descriptor = descriptor;
    (*out)->holders = 1;
    return true;
}

void file_rename(File *file, const char *name) {
    file->path = name;
}

bool file_is_same(const File *a, const File *b) {
    const uint64_t *left = a->identity.words;
    const uint64_t *right = b->identity.words;
    return left[0] == right[0] && left[1] == right[1]; // The device and the inode.
}

const char *file_path(const File *file) {
    return file->path;
}

uint64_t file_size(const File *file) {
    return file->size;
}

int64_t file_modified_ms(const File *file) {
    return file->modified_ms;
}

FileIdentity file_identity(const File *file) {
    return file->identity;
}

const char *file_location(const File *file) {
    return file->location;
}

RemoteFile *file_remote_half(const File *file) {
    return file->remote;
}

static bool open_descriptor(File *file, Error *err) {
    // Without O_NONBLOCK, a FIFO that has taken the file's place would wait for a writer.
    file->descriptor = open(file->location, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file->descriptor < 0) return io_fail("open file", file->path, err);
    if (check_unchanged(file, err)) return true;
    close(file->descriptor);
    return false;
}

static void drop_holder(void *context) {
    File *file = context;
    pthread_mutex_lock(&file->lock);
    if (--file->holders == 0) close(file->descriptor);
    pthread_mutex_unlock(&file->lock);
}

bool file_open(File *file, Arena *holder, Error *err) {
    if (file->reads) return true;
    pthread_mutex_lock(&file->lock);
    bool is_open = file->holders > 0 || open_descriptor(file, err);
    file->holders += is_open;
    pthread_mutex_unlock(&file->lock);
    return is_open && arena_defer(holder, drop_holder, file, err);
}

bool file_read(const File *file, uint64_t offset, size_t bytes, void *out, Error *err) {
    assert(offset <= file->size && bytes <= file->size - offset);
    if (file->buffer.read) return file->buffer.read(file->buffer.context, offset, bytes, out, err);
    if (file->reads) return remote_read(file, offset, bytes, bytes, out, &bytes, err);
    size_t length;
    if (!descriptor_read_at(file->descriptor, offset, bytes, out, &length))
        return io_fail("read file", file->path, err);
    if (length < bytes) return object_fail_as_changed(file->path, err);
    // A write stamps the file before it changes the bytes, so checking afterwards catches it.
    return check_unchanged(file, err);
}

bool file_read_some(const File *file, uint64_t offset, size_t needed, size_t capacity, void *out,
                    size_t *length, Error *err) {
    if (file->reads && !file->buffer.read)
        return remote_read(file, offset, needed, capacity, out, length, err);
    *length = capacity;
    return file_read(file, offset, capacity, out, err);
}

// ---- Remote files

bool file_is_remote(const File *file) {
    return file->reads != NULL;
}

RemoteReads *file_remote_reads(const File *file) {
    return file->reads;
}

File *file_read_through(const File *file, FileBuffer buffer, Arena *arena, Error *err) {
    File *buffered = arena_copy(arena, file, sizeof *file, err);
    if (buffered) buffered->buffer = buffer;
    return buffered;
}

FileBuffer file_buffer(const File *file) {
    return file->buffer;
}

bool file_start_read(const File *file, uint64_t offset, size_t bytes, void *into, IoNotice notice,
                     Arena *arena, ObjectCall **out, Error *err) {
    return remote_file_start_read(file->remote, offset, bytes, into, notice, arena, out, err);
}

bool file_finish_read(const File *file, ObjectCall *call, Error *err) {
    return remote_file_finish_read(file->remote, file->path, call, err);
}
