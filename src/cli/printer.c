#include "cli/printer.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

bool printer_flush(Printer *printer, Error *err) {
    Buffer *output = &printer->output;
    TRY(buffer_check(output, err));
    size_t length = output->length;
    output->length = 0;
    for (size_t written = 0; written < length;) {
        ssize_t count = write(STDOUT_FILENO, output->data + written, length - written);
        if (count >= 0)
            written += (size_t)count;
        else if (errno == EAGAIN) // Whoever started us left the descriptor non-blocking.
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return FAIL(err, errno == EPIPE ? SQLSTATE_CONNECTION_FAILURE : SQLSTATE_IO_ERROR,
                        "could not write the result: %s", strerror(errno));
    }
    return true;
}
