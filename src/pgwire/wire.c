#include "pgwire/wire.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/logger.h"
#include "base/machine.h"
#include "base/pages.h"

enum { CLOSE_TIMEOUT_MS = 1000, PATIENCE_MS = 100 };

static void reset_output(Wire *wire) {
    arena_release(&wire->overflow);
    wire->output = (Buffer){
        .data = wire->output_room, .capacity = sizeof wire->output_room, .arena = &wire->overflow};
    wire->sent_bytes = 0;
}

void wire_open(Wire *wire, int socket, int stop_event, Account *account) {
    wire->socket = socket;
    wire->stop_event = stop_event;
    wire->tls = NULL;
    wire->deadline_ns = 0;
    wire->is_out_of_step = wire->is_brisk = false;
    wire->patience = (Patience){0};
    wire->input_start = wire->input_end = 0;
    arena_init(&wire->overflow, account);
    reset_output(wire);
}

void wire_close(Wire *wire) {
    wire->stop_event = -1;
    wire->patience = (Patience){0};
    wire_set_timeout(wire, CLOSE_TIMEOUT_MS);
    Error ignored;
    if (!wire_flush(wire, &ignored)) reset_output(wire);
    if (wire->tls) tls_session_close(wire->tls);
    close(wire->socket);
}

void wire_set_timeout(Wire *wire, uint64_t milliseconds) {
    uint64_t longest_ms = INT32_MAX; // What poll can wait.
    wire->deadline_ns =
        milliseconds ? clock_now_ns() + MIN(milliseconds, longest_ms) * NS_PER_MS : 0;
}

static bool fail_gone(Error *err) {
    return FAIL(err, SQLSTATE_CONNECTION_FAILURE, "connection to client lost");
}

// Sets `*happened` to the socket's events, which are none if the time ran out.
static bool poll_socket(Wire *wire, short events, int timeout_ms, short *happened, Error *err) {
    struct pollfd watched[] = {{.fd = wire->socket, .events = events},
                               {.fd = wire->stop_event, .events = POLLIN}};
    if (poll(watched, COUNT_OF(watched), timeout_ms) < 0 && errno != EINTR) return fail_gone(err);
    *happened = watched[0].revents;
    return !watched[1].revents || wire_fail_stopped(err);
}

static bool wait_for(Wire *wire, short events, Error *err) {
    int timeout_ms = -1;
    if (wire->deadline_ns) {
        uint64_t now_ns = clock_now_ns();
        if (now_ns >= wire->deadline_ns)
            return FAIL(err, SQLSTATE_CONNECTION_FAILURE, "the client took too long");
        timeout_ms = (int)divide_up(wire->deadline_ns - now_ns, NS_PER_MS);
    }
    short happened;
    return poll_socket(wire, events, timeout_ms, &happened, err);
}

bool wire_check(Wire *wire, Error *err) {
    short happened;
    TRY(poll_socket(wire, POLLRDHUP, 0, &happened, err));
    return !happened || fail_gone(err);
}

// ---- Input

static bool holds_input(const Wire *wire) {
    return wire->tls && tls_has_pending(wire->tls);
}

// Takes what has come, without waiting. `*awaited` is 0 if that was anything, and otherwise the
// event to wait for.
static bool receive(Wire *wire, short *awaited, Error *err) {
    wire->input_end -= wire->input_start;
    memmove(wire->input, wire->input + wire->input_start, wire->input_end);
    wire->input_start = 0;

    char *room = wire->input + wire->input_end;
    size_t room_bytes = sizeof wire->input - wire->input_end;
    ssize_t count;
    if (wire->tls) {
        count = tls_receive(wire->tls, room, room_bytes, awaited);
    } else {
        count = recv(wire->socket, room, room_bytes, 0);
        *awaited = count < 0 && (errno == EAGAIN || errno == EINTR) ? POLLIN : 0;
    }
    if (count > 0) wire->input_end += (size_t)count;
    return count > 0 || *awaited || fail_gone(err);
}

static bool receive_more(Wire *wire, Error *err) {
    short awaited = holds_input(wire) ? 0 : POLLIN;
    do {
        if (awaited) TRY(wait_for(wire, awaited, err));
        TRY(receive(wire, &awaited, err));
    } while (awaited);
    return true;
}

// Putting a thread to sleep and waking it costs more than a small query, so a client whose last
// message came at once is awaited awake for a moment. Half of the CPUs may be used for that.
enum { BRISK_NS = 150000 };

static bool poll_awake(Wire *wire, short events, uint64_t end_ns, short *happened, Error *err) {
    static atomic_uint awake_count;
    bool ok = true;
    if (atomic_fetch_add(&awake_count, 1) < machine()->cpu_count / 2) {
        do {
            sched_yield(); // The client, or a worker, may be waiting for this CPU.
            ok = poll_socket(wire, events, 0, happened, err);
        } while (ok && !*happened && clock_now_ns() < end_ns);
    }
    awake_count--;
    return ok;
}

static bool poll_input(Wire *wire, short events, uint32_t wait_ms, short *happened, Error *err) {
    uint64_t brisk_end_ns = clock_now_ns() + BRISK_NS;
    if (wire->is_brisk && wait_ms > 0) TRY(poll_awake(wire, events, brisk_end_ns, happened, err));
    if (!*happened) TRY(poll_socket(wire, events, (int)wait_ms, happened, err));
    wire->is_brisk = *happened && clock_now_ns() < brisk_end_ns;
    return true;
}

bool wire_await_input(Wire *wire, uint32_t wait_ms, size_t *ready_bytes, Error *err) {
    if (wire->input_start == wire->input_end) {
        short awaited = POLLIN;
        short happened = 0;
        if (holds_input(wire)) TRY(receive(wire, &awaited, err));
        if (awaited) TRY(poll_input(wire, awaited, wait_ms, &happened, err));
        if (happened) TRY(receive(wire, &awaited, err));
    }
    *ready_bytes = wire->input_end - wire->input_start;
    return true;
}

bool wire_borrow(Wire *wire, size_t bytes, const char **out, Error *err) {
    assert(bytes <= WIRE_INPUT_BYTES);
    while (wire->input_end - wire->input_start < bytes)
        TRY(receive_more(wire, err));
    *out = wire->input + wire->input_start;
    wire->input_start += bytes;
    return true;
}

bool wire_read(Wire *wire, size_t bytes, char *target, Error *err) {
    for (size_t done = 0; done < bytes;) {
        size_t count = MIN(bytes - done, WIRE_INPUT_BYTES);
        const char *piece;
        TRY(wire_borrow(wire, count, &piece, err));
        if (target) memcpy(target + done, piece, count);
        done += count;
    }
    return true;
}

// ---- Output

static ssize_t send_some(const Wire *wire, short *awaited) {
    const char *data = wire->output.data + wire->sent_bytes;
    size_t bytes = wire->output.length - wire->sent_bytes;
    if (wire->tls) return tls_send(wire->tls, data, bytes, awaited);
    ssize_t count = send(wire->socket, data, bytes, MSG_NOSIGNAL);
    *awaited = count < 0 && (errno == EAGAIN || errno == EINTR) ? POLLOUT : 0;
    return count;
}

static bool wait_to_send(Wire *wire, short events, Error *err) {
    Patience patience = wire->patience;
    if (!patience.check) return wait_for(wire, events, err);
    for (short happened = 0; !happened;) {
        uint32_t wait_ms = PATIENCE_MS;
        TRY(patience.check(patience.context, &wait_ms, err));
        TRY(poll_socket(wire, events, (int)wait_ms, &happened, err));
    }
    return true;
}

bool wire_flush(Wire *wire, Error *err) {
    while (wire->sent_bytes < wire->output.length) {
        short awaited;
        ssize_t count = send_some(wire, &awaited);
        if (count > 0)
            wire->sent_bytes += (size_t)count;
        else
            TRY(awaited ? wait_to_send(wire, awaited, err) : fail_gone(err));
    }
    reset_output(wire);
    return true;
}

void wire_release_buffers(Wire *wire) {
    assert(wire->input_start == wire->input_end && wire->output.length == 0);
    pages_release(wire->input, sizeof wire->input);
    pages_release(wire->output_room, sizeof wire->output_room);
}

bool wire_fail_stopped(Error *err) {
    return FAIL(err, SQLSTATE_ADMIN_SHUTDOWN,
                "terminating connection due to administrator command");
}

// ---- TLS

bool wire_encrypt(Wire *wire, TlsSession *session, Error *err) {
    bool has_answered = wire_flush(wire, err);
    wire->tls = session;
    TRY(has_answered);
    for (short awaited; tls_accept(session, &awaited) <= 0;) {
        if (!awaited) {
            log_event(LOG_WARN, "auth", "TLS handshake failed", LOG_TEXT("reason", tls_failure()));
            return fail_gone(err);
        }
        TRY(wait_for(wire, awaited, err));
    }
    // Anyone on the way could have added it, and it would pass for encrypted.
    return wire->input_start == wire->input_end ||
           FAIL(err, SQLSTATE_PROTOCOL_VIOLATION, "received unencrypted data after SSL request");
}
