// Makes a file of what comes through a pipe, because readers pass over their input more than once.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/file.h"

enum { COPY_BYTES = 65536, CANCEL_CHECK_MS = 50 };

typedef struct Spool {
    const char *path;
    int input, output;
    size_t bytes;
} Spool;

static void close_spool(void *context) {
    const Spool *spool = context;
    if (spool->input >= 0) close(spool->input);
    if (spool->output >= 0) close(spool->output);
}

static bool fail_to_spool(const Spool *spool, Error *err) {
    char reason[128];
    return FAIL(err, SQLSTATE_IO_ERROR, "could not copy \"%s\" to a temporary file: %s",
                spool->path, strerror_r(errno, reason, sizeof reason));
}

static bool append(Spool *spool, const char *data, size_t bytes, Error *err) {
    for (size_t done = 0; done < bytes;) {
        ssize_t written = write(spool->output, data + done, bytes - done);
        if (written < 0 && errno != EINTR) return fail_to_spool(spool, err);
        if (written > 0) done += (size_t)written;
    }
    spool->bytes += bytes;
    return true;
}

static bool copy_all(Spool *spool, const atomic_bool *cancelled, char *buffer, Error *err) {
    for (;;) {
        if (cancelled && atomic_load(cancelled))
            return FAIL(err, SQLSTATE_QUERY_CANCELED, "canceling statement due to user request");
        struct pollfd input = {.fd = spool->input, .events = POLLIN};
        if (poll(&input, 1, CANCEL_CHECK_MS) <= 0) continue;
        ssize_t got = read(spool->input, buffer, COPY_BYTES);
        if (got == 0) return true;
        if (got < 0 && errno != EINTR && errno != EAGAIN) return fail_to_spool(spool, err);
        if (got > 0) TRY(append(spool, buffer, (size_t)got, err));
    }
}

bool file_from_pipe(const char *path, const atomic_bool *cancelled, Arena *arena, File **out,
                    Error *err) {
    const char *folder = secure_getenv("TMPDIR");
    char *name = arena_format(arena, err, "%s/tarn-XXXXXX", folder && *folder ? folder : "/tmp");
    char *buffer = arena_bytes(arena, COPY_BYTES, err);
    Spool *spool = arena_alloc(arena, sizeof *spool, err);
    TRY(name && buffer && spool);
    *spool = (Spool){.path = path, .input = -1, .output = -1};
    TRY(arena_defer(arena, close_spool, spool, err));
    spool->output = mkostemp(name, O_CLOEXEC);
    if (spool->output < 0 || unlink(name) != 0) return fail_to_spool(spool, err);
    spool->input = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (spool->input < 0) return fail_to_spool(spool, err);
    TRY(copy_all(spool, cancelled, buffer, err));
    if (spool->bytes > 0) return file_from_descriptor(spool->output, path, arena, out, err);
    error_set(err, 0, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "nothing came through pipe \"%s\"",
              path);
    error_hint(err,
               "A pipe can be read once. To use its rows again, put them in a temporary table.");
    return false;
}
