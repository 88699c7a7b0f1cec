// The messages that the server sends. Each goes whole into the wire's buffer or not at all, and the
// buffer is flushed when it fills.
#pragma once

#include "engine/statement.h"
#include "pgwire/wire.h"

enum { PROTOCOL_VERSION = 3 << 16 };

// What a client quotes to cancel its query.
typedef struct CancelKey {
    uint32_t id, secret;
} CancelKey;

// `names` is `count` names of protocol options that tarn does not know.
MUST_USE bool send_protocol_version(Wire *wire, const char *const *names, uint32_t count,
                                    Error *err);
MUST_USE bool send_authentication_ok(Wire *wire, Error *err);
MUST_USE bool send_parameter_status(Wire *wire, const char *name, const char *value, Error *err);
MUST_USE bool send_cancel_key(Wire *wire, CancelKey key, Error *err);
MUST_USE bool send_ready(Wire *wire, TransactionStatus status, Error *err);

MUST_USE bool send_row_description(Wire *wire, const Field *columns, uint32_t count, Error *err);

MUST_USE bool send_command_complete(Wire *wire, const char *tag, Error *err);
MUST_USE bool send_empty_query(Wire *wire, Error *err);

typedef enum Severity {
    SEVERITY_NOTICE,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
    SEVERITY_FATAL
} Severity;

MUST_USE bool send_report(Wire *wire, Severity severity, const Error *report, Error *err);
