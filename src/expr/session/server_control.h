// What SQL functions can ask of the server, which lies in a layer above them.
// Threads: any.
#pragma once

#include "base/error.h"
#include "expr/session/session.h"

typedef struct Endpoint {
    char host[48];
    uint16_t port; // 0 if the connection is not over a network.
} Endpoint;

typedef struct ServerControl {
    int32_t pid;        // Of the connection that asks.
    int64_t started_at; // A timestamptz.
    int64_t transaction_id;
    const Endpoint *client, *server;
    bool (*signal)(const void *context, int32_t pid, bool terminates, bool *found, Error *err);
    bool (*reload)(const void *context, bool *requested, Error *err);
    const void *context;
} ServerControl;

// `session` may be NULL.
MUST_USE static inline bool session_find_server(const ExprSession *session,
                                                const ServerControl **out, Error *err) {
    *out = session ? session->server_control : NULL;
    return *out || FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "there is no connection here");
}
