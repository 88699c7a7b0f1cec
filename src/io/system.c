#include "io/system.h"

#include <errno.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

ErrnoText errno_text(int code) {
    ErrnoText out;
    char room[sizeof out.text];
    (void)snprintf(out.text, sizeof out.text, "%s", strerror_r(code, room, sizeof room));
    return out;
}

static const char *sqlstate_of(int code) {
    switch (code) {
    case ENOENT:
    case ENOTDIR: return SQLSTATE_UNDEFINED_FILE;
    case EACCES:
    case EPERM:
    case EROFS: return SQLSTATE_INSUFFICIENT_PRIVILEGE;
    case EMFILE:
    case ENFILE: return SQLSTATE_INSUFFICIENT_RESOURCES;
    case ENOSPC:
    case EDQUOT:
    case EFBIG: return SQLSTATE_DISK_FULL;
    default: return SQLSTATE_IO_ERROR;
    }
}

bool io_fail(const char *action, const char *path, Error *err) {
    int code = errno;
    return FAIL(err, sqlstate_of(code), "could not %s \"%.350s\": %s", action, path,
                errno_text(code).text);
}

bool random_fill(void *out, size_t bytes, Error *err) {
    return getrandom(out, bytes, 0) == (ssize_t)bytes ||
           FAIL(err, SQLSTATE_SYSTEM_ERROR, "could not get random bytes: %s",
                errno_text(errno).text);
}

static void close_descriptor(void *descriptor) {
    close(*(int *)descriptor);
}

bool descriptor_close_with(int descriptor, Arena *arena, Error *err) {
    int *kept = arena_copy(arena, &descriptor, sizeof descriptor, err);
    if (!kept) close(descriptor);
    return kept && arena_defer(arena, close_descriptor, kept, err);
}

bool descriptor_read_at(int descriptor, uint64_t offset, size_t bytes, void *out, size_t *length) {
    for (*length = 0; *length < bytes;) {
        ssize_t got =
            pread(descriptor, (char *)out + *length, bytes - *length, (off_t)(offset + *length));
        if (got == 0) break;
        if (got < 0 && errno != EINTR) return false;
        if (got > 0) *length += (size_t)got;
    }
    return true;
}

bool descriptor_write_at(int descriptor, uint64_t offset, const void *data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t put =
            pwrite(descriptor, (const char *)data + done, bytes - done, (off_t)(offset + done));
        if (put == 0) errno = EIO;
        if (put <= 0 && errno != EINTR) return false;
        if (put > 0) done += (size_t)put;
    }
    return true;
}
