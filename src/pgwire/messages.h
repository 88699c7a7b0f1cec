// The messages that the server sends. Each goes whole into the wire's buffer or not at all, and the
// buffer is flushed when it fills.
#pragma once

#include "engine/statement.h"
#include "pgwire/wire.h"
#include "text/copy/tuples.h"

enum { PROTOCOL_VERSION = 3 << 16 };

// What a client quotes to cancel its query.
typedef struct CancelKey {
    uint32_t id, secret;
} CancelKey;

// `names` is `count` names of protocol options that tarn does not know.
MUST_USE bool send_protocol_version(Wire *wire, const char *const *names, uint32_t count,
                                    Error *err);

typedef enum AuthenticationCode {
    AUTHENTICATION_OK = 0,
    AUTHENTICATION_SASL = 10,
    AUTHENTICATION_SASL_CONTINUE = 11,
    AUTHENTICATION_SASL_FINAL = 12,
} AuthenticationCode;

MUST_USE bool send_authentication(Wire *wire, AuthenticationCode code, const char *data,
                                  size_t bytes, Error *err);
MUST_USE bool send_parameter_status(Wire *wire, const char *name, const char *value, Error *err);
MUST_USE bool send_cancel_key(Wire *wire, CancelKey key, Error *err);
MUST_USE bool send_ready(Wire *wire, TransactionStatus status, Error *err);

MUST_USE bool send_parameter_description(Wire *wire, const Type *types, uint32_t count, Error *err);

// `sources` and `is_binary` have one entry for each column, or are NULL.
MUST_USE bool send_row_description(Wire *wire, const Field *columns, const ColumnSource *sources,
                                   const bool *is_binary, uint32_t count, Error *err);

// A DataRow for each row of the batch.
MUST_USE bool send_rows(Wire *wire, TupleWriter *writer, const Batch *batch, Error *err);
MUST_USE bool send_command_complete(Wire *wire, const char *tag, Error *err);

// The messages that have no body, by their letters.
typedef enum Signal {
    SIGNAL_PARSE_COMPLETE = '1',
    SIGNAL_BIND_COMPLETE = '2',
    SIGNAL_CLOSE_COMPLETE = '3',
    SIGNAL_EMPTY_QUERY = 'I',
    SIGNAL_NO_DATA = 'n',
    SIGNAL_PORTAL_SUSPENDED = 's',
} Signal;

MUST_USE bool send_signal(Wire *wire, Signal signal, Error *err);

typedef enum Severity {
    SEVERITY_INFO,
    SEVERITY_NOTICE,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
    SEVERITY_FATAL
} Severity;

MUST_USE bool send_report(Wire *wire, Severity severity, const Error *report, Error *err);
