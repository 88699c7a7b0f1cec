// Makes a file of what comes through a pipe, because readers pass over their input more than once.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "io/file.h"
#include "io/spill.h"

#include "base/cancel.h"
#include "io/system.h"

enum { COPY_BYTES = 65536, CANCEL_CHECK_MS = 50 };

bool file_from_stream(ByteStream stream, const char *name, SpillSpace *space, Arena *arena,
                      File **out, Error *err) {
    char *buffer = arena_bytes(arena, COPY_BYTES, err);
    SpillFile *spool;
    TRY(buffer && spill_file_new(space, NULL, arena, &spool, err));
    for (size_t length = 1; length > 0;) {
        TRY(stream.read(stream.context, buffer, COPY_BYTES, &length, err));
        TRY(spill_file_append(spool, buffer, length, err));
    }
    return file_from_descriptor(spill_file_descriptor(spool), name, arena, out, err);
}

typedef struct Pipe {
    const char *path;
    const atomic_bool *cancelled;
    int descriptor;
} Pipe;

static bool read_pipe(void *context, char *out, size_t bytes, size_t *length, Error *err) {
    const Pipe *source = context;
    for (;;) {
        TRY(cancel_check(source->cancelled, err));
        struct pollfd input = {.fd = source->descriptor, .events = POLLIN};
        if (poll(&input, 1, CANCEL_CHECK_MS) <= 0) continue;
        ssize_t got = read(source->descriptor, out, bytes);
        *length = (size_t)got;
        if (got >= 0) return true;
        if (errno != EINTR && errno != EAGAIN) return io_fail("read pipe", source->path, err);
    }
}

bool file_from_pipe(const char *path, const atomic_bool *cancelled, SpillSpace *space, Arena *arena,
                    File **out, Error *err) {
    Pipe source = {path, cancelled, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (source.descriptor < 0) return io_fail("read pipe", path, err);
    bool is_copied =
        file_from_stream((ByteStream){read_pipe, &source}, path, space, arena, out, err);
    close(source.descriptor);
    if (!is_copied || file_size(*out) > 0) return is_copied;
    error_set(err, 0, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "nothing came through pipe \"%s\"",
              path);
    error_hint(err,
               "A pipe can be read once. To use its rows again, put them in a temporary table.");
    return false;
}
