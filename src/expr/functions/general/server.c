// PostgreSQL's functions for looking after a server.
#include "expr/function.h"
#include "expr/server_control.h"

static bool find_control(const Call *call, const ServerControl **out) {
    *out = call->expr->session ? call->expr->session->server_control : NULL;
    return *out || FAIL(call->err, SQLSTATE_FEATURE_NOT_SUPPORTED, "there is no connection here");
}

static bool backend_pid_row(const Call *call, size_t row) {
    const ServerControl *control;
    TRY(find_control(call, &control));
    CALL_RESULT(int32_t, call, row) = control->pid;
    return true;
}
ROW_KERNEL(backend_pid)

static bool start_time_row(const Call *call, size_t row) {
    const ServerControl *control;
    TRY(find_control(call, &control));
    CALL_RESULT(int64_t, call, row) = control->started_at;
    return true;
}
ROW_KERNEL(start_time)

static bool signal_backend(const Call *call, size_t row, bool terminates) {
    const ServerControl *control;
    return find_control(call, &control) &&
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
    return find_control(call, &control) &&
           control->reload(control->context, &CALL_RESULT(bool, call, row), call->err);
}
ROW_KERNEL(reload)

// clang-format off
const Function server_functions[] = {
    {.name = "pg_backend_pid", .signature = "() -> integer", .kernel = backend_pid,
     .doc = "The number of this connection, which is its `pid` in `pg_stat_activity`.",
     .example = "pg_backend_pid() > 0", .result = "t"},
    {.name = "pg_postmaster_start_time", .signature = "() -> timestamptz", .kernel = start_time,
     .doc = "When the server started.",
     .example = "pg_postmaster_start_time() <= now()", .result = "t"},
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
