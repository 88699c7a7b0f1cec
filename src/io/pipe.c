// Makes a file of what comes through a pipe, because readers pass over their input more than once.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/file.h"

enum { COPY_BYTES = 65536, CANCEL_CHECK_MS = 50 };

static void close_descriptor(void *context) {
    const int *descriptor = context;
    if (*descriptor >= 0) close(*descriptor);
}

static bool fail_to_spool(const char *name, Error *err) {
    char reason[128];
    return FAIL(err, SQLSTATE_IO_ERROR, "could not copy \"%s\" to a temporary file: %s", name,
                strerror_r(errno, reason, sizeof reason));
}

static bool write_all(int descriptor, const char *data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t written = write(descriptor, data + done, bytes - done);
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) done += (size_t)written;
    }
    return true;
}

bool file_from_stream(ByteStream stream, const char *name, Arena *arena, File **out, Error *err) {
    const char *folder = secure_getenv("TMPDIR");
    char *path = arena_format(arena, err, "%s/tarn-XXXXXX", folder && *folder ? folder : "/tmp");
    char *buffer = arena_bytes(arena, COPY_BYTES, err);
    int *spool = arena_alloc(arena, sizeof *spool, err);
    TRY(path && buffer && spool);
    *spool = -1;
    TRY(arena_defer(arena, close_descriptor, spool, err));
    *spool = mkostemp(path, O_CLOEXEC);
    if (*spool < 0 || unlink(path) != 0) return fail_to_spool(name, err);
    for (size_t length = 1; length > 0;) {
        TRY(stream.read(stream.context, buffer, COPY_BYTES, &length, err));
        if (!write_all(*spool, buffer, length)) return fail_to_spool(name, err);
    }
    return file_from_descriptor(*spool, name, arena, out, err);
}

typedef struct Pipe {
    const char *path;
    const atomic_bool *cancelled;
    int descriptor;
} Pipe;

static bool read_pipe(void *context, char *out, size_t bytes, size_t *length, Error *err) {
    const Pipe *source = context;
    for (;;) {
        if (source->cancelled && atomic_load(source->cancelled))
            return FAIL(err, SQLSTATE_QUERY_CANCELED, "canceling statement due to user request");
        struct pollfd input = {.fd = source->descriptor, .events = POLLIN};
        if (poll(&input, 1, CANCEL_CHECK_MS) <= 0) continue;
        ssize_t got = read(source->descriptor, out, bytes);
        *length = (size_t)got;
        if (got >= 0) return true;
        if (errno != EINTR && errno != EAGAIN) return fail_to_spool(source->path, err);
    }
}

bool file_from_pipe(const char *path, const atomic_bool *cancelled, Arena *arena, File **out,
                    Error *err) {
    Pipe source = {path, cancelled, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (source.descriptor < 0) return fail_to_spool(path, err);
    bool is_copied = file_from_stream((ByteStream){read_pipe, &source}, path, arena, out, err);
    close(source.descriptor);
    if (!is_copied || file_size(*out) > 0) return is_copied;
    error_set(err, 0, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "nothing came through pipe \"%s\"",
              path);
    error_hint(err,
               "A pipe can be read once. To use its rows again, put them in a temporary table.");
    return false;
}
