// A wire is one client's socket with a buffer each way. The buffers are part of it, so that an
// error or a cancel request gets through when the memory budget is used up.
// Any wait ends with 57P01 once `stop_event` is readable, and with 08006 at the deadline or if the
// client has gone. Threads: one.
#pragma once

#include "base/buffer.h"
#include "pgwire/tls.h"

#define WIRE_INPUT_BYTES (16 * KIB)
#define WIRE_FLUSH_BYTES (60 * KIB)

// Lets a wait for a client that has stopped reading be given up. The output is kept for later.
typedef struct Patience {
    bool (*check)(const void *context, uint32_t *wait_ms, Error *err); // NULL for no end to it.
    const void *context;
} Patience;

typedef struct Wire {
    int socket, stop_event;
    TlsSession *tls;      // NULL for clear text.
    uint64_t deadline_ns; // 0 for none.
    Patience patience;
    bool is_out_of_step; // The client has broken the protocol, so nothing more of it can be read.
    bool is_brisk;       // The client's last message came as soon as it was awaited.
    size_t input_start, input_end;
    Buffer output; // In `output_room`, or in `overflow` while it holds a long message.
    size_t sent_bytes;
    Arena overflow;
    char input[WIRE_INPUT_BYTES];
    char output_room[WIRE_FLUSH_BYTES + 4 * KIB];
} Wire;

// `socket` is non-blocking, and the wire now owns it.
void wire_open(Wire *wire, int socket, int stop_event, Account *account);

// Gives a client that is still there a moment to take the rest of the output.
void wire_close(Wire *wire);

// Sends the output, and then shakes hands. The wire now owns the session.
MUST_USE bool wire_encrypt(Wire *wire, TlsSession *session, Error *err);

// From now; 0 for no deadline.
void wire_set_timeout(Wire *wire, uint64_t milliseconds);

// The next `bytes`, at most WIRE_INPUT_BYTES, borrowed until the next read.
MUST_USE bool wire_borrow(Wire *wire, size_t bytes, const char **out, Error *err);

// Copies the next `bytes` to `target`, or drops them if it is NULL.
MUST_USE bool wire_read(Wire *wire, size_t bytes, char *target, Error *err);

// How many bytes can be read at once. If there are none, it first waits at most `wait_ms` for some.
MUST_USE bool wire_await_input(Wire *wire, uint32_t wait_ms, size_t *ready_bytes, Error *err);

MUST_USE bool wire_flush(Wire *wire, Error *err);

MUST_USE static inline bool wire_flush_if_full(Wire *wire, Error *err) {
    return wire->output.length < WIRE_FLUSH_BYTES || wire_flush(wire, err);
}

// Fails as a wait would, without waiting.
MUST_USE bool wire_check(Wire *wire, Error *err);

// Returns the buffers' memory to the system. Both must be empty.
void wire_release_buffers(Wire *wire);

// Fails with 08P01, after which the connection has to end.
#define WIRE_FAIL_OUT_OF_STEP(wire, err, ...)                                                      \
    ((wire)->is_out_of_step = true, FAIL(err, SQLSTATE_PROTOCOL_VIOLATION, __VA_ARGS__))

// Fails as a wait does once `stop_event` is readable.
MUST_USE bool wire_fail_stopped(Error *err);
