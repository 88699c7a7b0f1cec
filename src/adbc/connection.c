// An AdbcConnection: a session, its options and its transactions.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "adbc/driver.h"
#include "library/result.h"
#include "library/run.h"

#define OPTION_PREFIX "adbc.connection."
#define AUTOCOMMIT_OPTION OPTION_PREFIX "autocommit"
#define READ_ONLY_OPTION OPTION_PREFIX "readonly"
#define CATALOG_OPTION OPTION_PREFIX "catalog"
#define SCHEMA_OPTION OPTION_PREFIX "db_schema"
#define ID_OPTION "tarn.connection.id" // Of its TarnConnection.

typedef struct ConnectionState {
    uint64_t id;
    bool opens_transactions; // Autocommit is off.
    bool is_read_only;
} ConnectionState;

uint64_t adbc_session_id(const AdbcObject *connection) {
    const ConnectionState *state = adbc_state(connection);
    return state ? state->id : 0;
}

// ---- Transactions

static bool run_quietly(Session *session, const char *sql, Error *err) {
    Runner runner = runner_new((Caller){session, session->cancel_count});
    return script_run(session->connection, sql, strlen(sql), &runner.sink, err);
}

static bool roll_back(Session *session, void *context, Error *err) {
    UNUSED(context);
    return session->connection->status == TRANSACTION_IDLE || run_quietly(session, "ROLLBACK", err);
}

// SQL's COMMIT would roll a failed transaction back without a word.
static bool commit(Session *session, void *context, Error *err) {
    if (session->connection->status == TRANSACTION_OPEN) return run_quietly(session, "COMMIT", err);
    return session->connection->status == TRANSACTION_IDLE ||
           (roll_back(session, context, err) &&
            FAIL(err, SQLSTATE_IN_FAILED_TRANSACTION,
                 "the transaction had failed, and was rolled back"));
}

static AdbcStatus run_errand(ConnectionState *state, ErrandFunction *run, AdbcError *error) {
    Error err = {0};
    Caller caller;
    if (!caller_enter(state->id, &caller, &err)) return adbc_report(false, &err, error);
    bool ok = caller_run(caller, run, state, &err);
    caller_leave(caller);
    return adbc_report(ok, &err, error);
}

static AdbcStatus end_transaction(AdbcObject *self, ErrandFunction *end, AdbcError *error) {
    ConnectionState *state = adbc_state(self);
    if (!state) return adbc_fail_not_open(error, "connection");
    if (!state->opens_transactions)
        return adbc_fail(error, ADBC_INVALID_STATE,
                         "cannot end a transaction while autocommit is on");
    return run_errand(state, end, error);
}

AdbcStatus adbc_connection_commit(AdbcObject *self, AdbcError *error) {
    return end_transaction(self, commit, error);
}

AdbcStatus adbc_connection_rollback(AdbcObject *self, AdbcError *error) {
    return end_transaction(self, roll_back, error);
}

AdbcStatus adbc_connection_cancel(AdbcObject *self, AdbcError *error) {
    if (!adbc_session_id(self)) return adbc_fail_not_open(error, "connection");
    session_cancel(adbc_session_id(self));
    return ADBC_OK;
}

// ---- Options

static bool apply_autocommit(Session *session, void *context, Error *err) {
    const ConnectionState *state = context;
    bool was_open = session->opens_transactions;
    session->opens_transactions = state->opens_transactions;
    return !was_open || state->opens_transactions || commit(session, context, err);
}

static bool apply_read_only(Session *session, void *context, Error *err) {
    const ConnectionState *state = context;
    return run_quietly(session,
                       state->is_read_only ? "SET default_transaction_read_only = on"
                                           : "SET default_transaction_read_only = off",
                       err);
}

static AdbcStatus set_flag(ConnectionState *state, const char *key, const char *value,
                           AdbcError *error) {
    bool flag, is_autocommit = strcmp(key, AUTOCOMMIT_OPTION) == 0;
    AdbcStatus status = adbc_read_flag(key, value, &flag, error);
    if (status != ADBC_OK) return status;
    if (is_autocommit)
        state->opens_transactions = !flag;
    else
        state->is_read_only = flag;
    if (!state->id) return ADBC_OK;
    return run_errand(state, is_autocommit ? apply_autocommit : apply_read_only, error);
}

static AdbcStatus set_schema(const ConnectionState *state, const char *schema, AdbcError *error) {
    if (!schema) return adbc_fail_missing(error, "schema");
    QueryText query = {"SELECT set_config('search_path', quote_ident($1), false)", &schema, 1};
    Error err = {0};
    int64_t row_count;
    return adbc_report(result_run(state->id, &query, NULL, &row_count, &err), &err, error);
}

AdbcStatus adbc_connection_set_option(AdbcObject *self, const char *key, const char *value,
                                      AdbcError *error) {
    ConnectionState *state = adbc_state(self);
    if (!state) return adbc_fail_not_open(error, "connection");
    if (!key) return adbc_fail_missing(error, "key");
    if (strcmp(key, AUTOCOMMIT_OPTION) == 0 || strcmp(key, READ_ONLY_OPTION) == 0)
        return set_flag(state, key, value, error);
    if (strcmp(key, SCHEMA_OPTION) == 0) return set_schema(state, value, error);
    return adbc_fail_unknown_option(key, error);
}

// Its one value is not NULL, and ends with a NUL.
static AdbcStatus give_query_result(const ConnectionState *state, const char *sql, char *value,
                                    size_t *length, AdbcError *error) {
    Error err = {0};
    ArrowArrayStream stream;
    int64_t row_count;
    if (!result_run(state->id, &(QueryText){sql}, &stream, &row_count, &err))
        return adbc_report(false, &err, error);
    ArrowArray batch;
    AdbcStatus status;
    if (stream.get_next(&stream, &batch) == 0) {
        status = adbc_give_text("", batch.children[0]->buffers[2], value, length, error);
        batch.release(&batch);
    } else {
        status = adbc_report(false, result_failure(&stream), error);
    }
    stream.release(&stream);
    return status;
}

#define TEXT_WITH_NUL(expression)                                                                  \
    "SELECT convert_to(coalesce(" expression ", ''), 'UTF8') || '\\x00'::bytea"

AdbcStatus adbc_connection_get_option(AdbcObject *self, const char *key, char *value,
                                      size_t *length, AdbcError *error) {
    const ConnectionState *state = adbc_state(self);
    if (!state) return adbc_fail_not_open(error, "connection");
    if (!key) return adbc_fail_missing(error, "key");
    if (strcmp(key, CATALOG_OPTION) == 0)
        return give_query_result(state, TEXT_WITH_NUL("current_database()"), value, length, error);
    if (strcmp(key, SCHEMA_OPTION) == 0)
        return give_query_result(state, TEXT_WITH_NUL("current_schema()"), value, length, error);
    char id[sizeof "18446744073709551615"];
    (void)snprintf(id, sizeof id, "%" PRIu64, state->id);
    const char *text = strcmp(key, ID_OPTION) == 0 ? id : NULL;
    if (strcmp(key, AUTOCOMMIT_OPTION) == 0) text = adbc_flag_text(!state->opens_transactions);
    if (strcmp(key, READ_ONLY_OPTION) == 0) text = adbc_flag_text(state->is_read_only);
    return adbc_give_text(key, text, value, length, error);
}

// ---- Opening and closing

AdbcStatus adbc_connection_new(AdbcObject *self, AdbcError *error) {
    return adbc_new_state(self, sizeof(ConnectionState), error);
}

static bool apply_options(Session *session, void *context, Error *err) {
    const ConnectionState *state = context;
    return (!state->is_read_only || apply_read_only(session, context, err)) &&
           apply_autocommit(session, context, err);
}

AdbcStatus adbc_connection_init(AdbcObject *connection, AdbcObject *other, AdbcError *error) {
    ConnectionState *state = adbc_state(connection);
    if (!state) return adbc_fail_not_open(error, "connection");
    if (state->id) return adbc_fail(error, ADBC_INVALID_STATE, "the connection is open already");
    Error err = {0};
    if (!session_open(adbc_database_id(other), &state->id, &err))
        return adbc_report(false, &err, error);
    return run_errand(state, apply_options, error);
}

AdbcStatus adbc_connection_release(AdbcObject *self, AdbcError *error) {
    ConnectionState *state = adbc_state(self);
    if (!state) return adbc_fail_not_open(error, "connection");
    handle_close(HANDLE_CONNECTION, state->id);
    free(state);
    self->private_data = NULL;
    return ADBC_OK;
}
