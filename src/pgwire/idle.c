// A client's wait for its next request: the idle timeouts, the drain, and giving memory back.
#include "base/clock.h"
#include "base/thread.h"
#include "pgwire/roster.h"

// Taking the pages again costs some tens of microseconds, which is nothing beside this.
enum { RELEASE_AFTER_MS = 200 };

static bool fail_timed_out(const Client *client, Error *err) {
    if (client->connection->status == TRANSACTION_IDLE)
        return FAIL(err, SQLSTATE_IDLE_SESSION_TIMEOUT,
                    "terminating connection due to idle-session timeout");
    return FAIL(err, SQLSTATE_IDLE_IN_TRANSACTION_TIMEOUT,
                "terminating connection due to idle-in-transaction timeout");
}

static bool wait_until(Wire *wire, uint64_t deadline_ms, size_t *ready_bytes, Error *err) {
    for (uint64_t now = clock_now_ms(); *ready_bytes == 0 && now < deadline_ms;
         now = clock_now_ms())
        TRY(wire_await_input(wire, (uint32_t)MIN(deadline_ms - now, INT32_MAX), ready_bytes, err));
    return true;
}

static bool wait_within(Client *client, uint64_t timeout_ms, Error *err) {
    uint64_t start_ms = clock_now_ms();
    // One more, because the clock is rounded down.
    uint64_t deadline_ms = timeout_ms ? start_ms + timeout_ms + 1 : UINT64_MAX;
    size_t ready_bytes = 0;
    TRY(wait_until(&client->wire, MIN(deadline_ms, start_ms + RELEASE_AFTER_MS), &ready_bytes,
                   err));
    if (ready_bytes > 0) return true;
    wire_release_buffers(&client->wire);
    thread_release_stack();
    TRY(wait_until(&client->wire, deadline_ms, &ready_bytes, err));
    return ready_bytes > 0 || fail_timed_out(client, err);
}

bool client_await_request(Client *client, Error *err) {
    const Connection *connection = client->connection;
    bool in_transaction = connection->status != TRANSACTION_IDLE;
    SettingId timeout =
        in_transaction ? SETTING_IDLE_IN_TRANSACTION_SESSION_TIMEOUT : SETTING_IDLE_SESSION_TIMEOUT;
    // Announce first and look afterwards, so that a drain which begins in between sees the client.
    client->is_at_rest = !in_transaction;
    if (!in_transaction && client->roster->is_draining) return wire_fail_stopped(err);
    bool ok = wait_within(client, settings_number(&connection->settings, timeout), err);
    client->is_at_rest = false;
    return ok;
}
