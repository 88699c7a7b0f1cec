#include "cli/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/output/display.h"
#include "cli/output/terminal.h"
#include "io/system.h"

Destination destination_new(int descriptor, Arena *arena) {
    return (Destination){.descriptor = descriptor,
                         .is_terminal = isatty(descriptor),
                         .text = buffer_new(arena),
                         .escaped = buffer_new(arena)};
}

bool destination_open(const char *path, Arena *arena, Destination *out, Error *err) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666);
    if (descriptor < 0)
        return FAIL(err, SQLSTATE_IO_ERROR, "could not create \"%s\": %s", path, strerror(errno));
    TRY(descriptor_close_with(descriptor, arena, err));
    *out = destination_new(descriptor, arena);
    return true;
}

static bool write_out(Destination *destination, Buffer *text, Error *err) {
    TRY(buffer_check(text, err));
    size_t length = text->length;
    text->length = 0;
    destination->has_written |= length > 0;
    if (length > 0 && destination->is_terminal) terminal_clear_status();
    for (size_t written = 0; written < length;) {
        ssize_t count = write(destination->descriptor, text->data + written, length - written);
        if (count >= 0)
            written += (size_t)count;
        else if (errno == EAGAIN) // Whoever started us left the descriptor non-blocking.
            poll(&(struct pollfd){.fd = destination->descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return FAIL(err, errno == EPIPE ? SQLSTATE_CONNECTION_FAILURE : SQLSTATE_IO_ERROR,
                        "could not write the result: %s", strerror(errno));
    }
    return true;
}

bool destination_flush(Destination *destination, Error *err) {
    Buffer *text = &destination->text;
    if (!destination->is_terminal && !destination->is_paged)
        return write_out(destination, text, err);
    TRY(buffer_check(text, err));
    display_escape(text->data, text->length, WHITESPACE_KEPT, &destination->escaped);
    text->length = 0;
    return write_out(destination, &destination->escaped, err);
}

bool destination_flush_styled(Destination *destination, Error *err) {
    return write_out(destination, &destination->text, err);
}

bool destination_check_open(const Destination *destination, Error *err) {
    struct pollfd output = {.fd = destination->descriptor};
    return poll(&output, 1, 0) <= 0 || !(output.revents & POLLERR) ||
           FAIL(err, SQLSTATE_CONNECTION_FAILURE, "the output was closed");
}

void destination_discard(Destination *destination) {
    buffer_clear(&destination->text);
    buffer_clear(&destination->escaped);
}

bool destination_admit_binary(const Destination *destination, Error *err) {
    if (!destination->is_terminal && !destination->is_paged) return true;
    error_set(err, 0, SQLSTATE_WRONG_OBJECT_TYPE, "cannot write binary data to a terminal");
    error_hint(err, "Redirect the output, or copy to a file.");
    return false;
}

bool destination_is_pipe(const Destination *destination) {
    struct stat status;
    return fstat(destination->descriptor, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}
