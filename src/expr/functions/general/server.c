// PostgreSQL's functions for looking after a server.
#include "expr/functions/arguments.h"
#include "expr/session/server_control.h"
#include "vector/text/text_format.h"

enum { CLIENT_END, SERVER_END };

static bool backend_pid_row(const Call *call, size_t row) {
    const ServerControl *control;
    TRY(session_find_server(call->expr->session, &control, call->err));
    CALL_RESULT(int32_t, call, row) = control->pid;
    return true;
}
ROW_KERNEL(backend_pid)

static bool start_time_row(const Call *call, size_t row) {
    const ServerControl *control;
    TRY(session_find_server(call->expr->session, &control, call->err));
    CALL_RESULT(int64_t, call, row) = control->started_at;
    return true;
}
ROW_KERNEL(start_time)

static bool transaction_id_row(const Call *call, size_t row) {
    const ServerControl *control;
    TRY(session_find_server(call->expr->session, &control, call->err));
    CALL_RESULT(int64_t, call, row) = control->transaction_id;
    return true;
}
ROW_KERNEL(transaction_id)

// The address or the port, whichever the result's type asks for.
static bool endpoint_row(const Call *call, size_t row) {
    const ServerControl *control;
    TRY(session_find_server(call->expr->session, &control, call->err));
    const Endpoint *end = call_variant(call) == CLIENT_END ? control->client : control->server;
    if (end->port == 0) return call_put(call, row, NULL);
    Type type = call->result->type;
    if (type.id == TYPE_INT32) return call_put(call, row, &(int32_t){end->port});
    Datum address;
    return text_parse(type, end->host, strlen(end->host), NULL, call->scratch, &address,
                      call->err) &&
           call_put(call, row, &address);
}
ROW_KERNEL(endpoint)

static bool signal_backend(const Call *call, size_t row, bool terminates) {
    const ServerControl *control;
    return session_find_server(call->expr->session, &control, call->err) &&
           control->signal(control->context, CALL_ARG(int32_t, call, 0, row), terminates,
                           &CALL_RESULT(bool, call, row), call->err);
}

static bool cancel_backend_row(const Call *call, size_t row) {
    return signal_backend(call, row, false);
}
ROW_KERNEL(cancel_backend)

static bool terminate_backend_row(const Call *call, size_t row) {
    return signal_backend(call, row, true);
}
ROW_KERNEL(terminate_backend)

static bool reload_row(const Call *call, size_t row) {
    const ServerControl *control;
    return session_find_server(call->expr->session, &control, call->err) &&
           control->reload(control->context, &CALL_RESULT(bool, call, row), call->err);
}
ROW_KERNEL(reload)

#define ENDPOINT(end) .kernel = endpoint, .variant = (end), .flags = FUNCTION_MAY_BE_NULL

// clang-format off
const Function server_functions[] = {
    {.name = "pg_backend_pid", .signature = "() -> integer", .kernel = backend_pid,
     .doc = "The number of this connection, which is its `pid` in `pg_stat_activity`.",
     .example = "pg_backend_pid() > 0", .result = "t"},
    {.name = "pg_postmaster_start_time", .signature = "() -> timestamptz", .kernel = start_time,
     .doc = "When the server started.",
     .example = "pg_postmaster_start_time() <= now()", .result = "t"},
    {.name = "txid_current", .signature = "() -> bigint", .kernel = transaction_id,
     .doc = "A number for this transaction. One that starts later has a higher one.",
     .example = "txid_current() > 0", .result = "t"},
    {.name = "inet_client_addr", .signature = "() -> inet", ENDPOINT(CLIENT_END),
     .doc = "Where the client has connected from. NULL without a server.",
     .example = "coalesce(inet_client_addr(), '127.0.0.1')", .result = "127.0.0.1"},
    {.name = "inet_client_port", .signature = "() -> integer", ENDPOINT(CLIENT_END),
     .doc = "Its port.", .example = "coalesce(inet_client_port(), 1) > 0", .result = "t"},
    {.name = "inet_server_addr", .signature = "() -> inet", ENDPOINT(SERVER_END),
     .doc = "Where it has connected to.",
     .example = "coalesce(inet_server_addr(), '127.0.0.1')", .result = "127.0.0.1"},
    {.name = "inet_server_port", .signature = "() -> integer", ENDPOINT(SERVER_END),
     .doc = "That port.", .example = "coalesce(inet_server_port(), 1) > 0", .result = "t"},
    {.name = "pg_cancel_backend", .signature = "(pid integer) -> boolean", .kernel = cancel_backend,
     .flags = FUNCTION_VOLATILE | FUNCTION_CAN_FAIL,
     .doc = "Cancels a connection's query. False if there is no such connection.",
     .example = "pg_cancel_backend(0)", .result = "f"},
    {.name = "pg_terminate_backend", .signature = "(pid integer) -> boolean",
     .kernel = terminate_backend, .flags = FUNCTION_VOLATILE | FUNCTION_CAN_FAIL,
     .doc = "Ends a connection. False if there is no such one.",
     .example = "pg_terminate_backend(0)", .result = "f"},
    {.name = "pg_reload_conf", .signature = "() -> boolean", .kernel = reload,
     .flags = FUNCTION_VOLATILE | FUNCTION_CAN_FAIL,
     .doc = "Has the server read its configuration again, as SIGHUP does.",
     .example = "pg_reload_conf() IS NULL", .result = "f"},
    {0},
};
// clang-format on
