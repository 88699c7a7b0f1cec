#include "engine/activity/server_control.h"

#include "catalog/users/privileges.h"
#include "expr/session/server_control.h"

static bool send_signal(const void *context, int32_t pid, bool terminates, bool *found,
                        Error *err) {
    const Statement *statement = context;
    const char *only_user = session_is_admin(&statement->catalog) ? NULL : statement->catalog.user;
    return activity_signal(&statement->connection->database->activity, pid, only_user, terminates,
                           found, err);
}

static bool reload(const void *context, bool *requested, Error *err) {
    const Statement *statement = context;
    if (!session_is_admin(&statement->catalog))
        return FAIL(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                    "permission denied for function pg_reload_conf");
    void (*request)(void) = statement->connection->database->activity.request_reload;
    if (request) request();
    *requested = request != NULL;
    return true;
}

bool statement_offer_server(Statement *statement, Error *err) {
    const Connection *connection = statement->connection;
    ServerControl control = {.pid = activity_pid(connection),
                             .started_at = connection->database->activity.started_at,
                             .transaction_id = connection->transaction_id,
                             .client = &connection->activity.record.peer.client,
                             .server = &connection->activity.record.peer.server,
                             .signal = send_signal,
                             .reload = reload,
                             .context = statement};
    statement->session.server_control = arena_copy(statement->arena, &control, sizeof control, err);
    return statement->session.server_control != NULL;
}
