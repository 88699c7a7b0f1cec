#include "cli/standard_streams.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

static bool begin(CopyChannel *channel, CopyLayout layout, Error *err) {
    UNUSED(channel);
    bool would_garble = layout.direction == COPY_OUT && layout.is_binary && isatty(STDOUT_FILENO);
    if (!would_garble) return true;
    error_set(err, 0, SQLSTATE_WRONG_OBJECT_TYPE, "cannot write binary data to a terminal");
    error_hint(err, "Redirect the output, or copy to a file.");
    return false;
}

static bool read_input(CopyChannel *channel, char *out, size_t bytes, uint32_t wait_ms,
                       size_t *length, bool *has_ended, Error *err) {
    UNUSED(channel);
    *length = 0;
    if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, (int)wait_ms) <= 0)
        return true;
    ssize_t count = read(STDIN_FILENO, out, bytes);
    if (count < 0)
        return errno == EINTR || errno == EAGAIN ||
               FAIL(err, SQLSTATE_IO_ERROR, "could not read standard input: %s", strerror(errno));
    *length = (size_t)count;
    *has_ended = count == 0;
    return true;
}

static bool write_output(CopyChannel *channel, CopyRuns runs, Error *err) {
    Printer *printer = ((StandardStreams *)channel)->printer;
    buffer_append(&printer->output, runs.data, runs.ends[runs.count - 1]);
    return printer_flush_if_full(printer, err);
}

static bool end_writing(CopyChannel *channel, Error *err) {
    return printer_flush(((StandardStreams *)channel)->printer, err);
}

StandardStreams standard_streams_new(Printer *printer) {
    return (StandardStreams){{begin, read_input, write_output, end_writing}, printer};
}
