// An AdbcStatement: SQL text or a table to load, and the data that is bound to it. Each execution
// uses that data up.
#include <stdlib.h>

#include "adbc/driver.h"
#include "library/describe.h"
#include "library/ingest.h"
#include "library/result.h"

#define INGEST_PREFIX "adbc.ingest."
#define MODE_OPTION INGEST_PREFIX "mode"
#define TEMPORARY_OPTION INGEST_PREFIX "temporary"
#define BY_NAME_OPTION "adbc.statement.bind_by_name"

static const char *const mode_names[] = {[INGEST_CREATE] = MODE_OPTION ".create",
                                         [INGEST_APPEND] = MODE_OPTION ".append",
                                         [INGEST_REPLACE] = MODE_OPTION ".replace",
                                         [INGEST_CREATE_APPEND] = MODE_OPTION ".create_append"};

typedef struct StatementState {
    uint64_t session_id;
    char *sql, *table; // At most one is set.
    char *catalog, *schema;
    bool is_temporary;
    IngestMode mode;
    ArrowInput bound;
} StatementState;

AdbcStatus adbc_statement_new(AdbcObject *connection, AdbcObject *other, AdbcError *error) {
    uint64_t session_id = adbc_session_id(connection);
    if (!session_id) return adbc_fail_not_open(error, "connection");
    AdbcStatus status = adbc_new_state(other, sizeof(StatementState), error);
    if (status == ADBC_OK) ((StatementState *)other->private_data)->session_id = session_id;
    return status;
}

AdbcStatus adbc_statement_release(AdbcObject *self, AdbcError *error) {
    StatementState *state = adbc_state(self);
    if (!state) return adbc_fail_not_open(error, "statement");
    arrow_input_release(&state->bound);
    free(state->sql);
    free(state->table);
    free(state->catalog);
    free(state->schema);
    free(state);
    self->private_data = NULL;
    return ADBC_OK;
}

AdbcStatus adbc_statement_cancel(AdbcObject *self, AdbcError *error) {
    const StatementState *state = adbc_state(self);
    if (!state) return adbc_fail_not_open(error, "statement");
    session_cancel(state->session_id);
    return ADBC_OK;
}

// ---- What it is to do

AdbcStatus adbc_statement_set_sql(AdbcObject *statement, const char *sql, AdbcError *error) {
    StatementState *state = adbc_state(statement);
    if (!state) return adbc_fail_not_open(error, "statement");
    if (!sql) return adbc_fail_missing(error, "SQL text");
    adbc_keep_text(&state->table, NULL, error);
    return adbc_keep_text(&state->sql, sql, error);
}

static char **find_name_option(StatementState *state, const char *key) {
    if (strcmp(key, INGEST_PREFIX "target_table") == 0) return &state->table;
    if (strcmp(key, INGEST_PREFIX "target_db_schema") == 0) return &state->schema;
    return strcmp(key, INGEST_PREFIX "target_catalog") == 0 ? &state->catalog : NULL;
}

static AdbcStatus set_mode(StatementState *state, const char *name, AdbcError *error) {
    for (size_t mode = 0; name && mode < COUNT_OF(mode_names); mode++) {
        if (strcmp(name, mode_names[mode]) != 0) continue;
        state->mode = (IngestMode)mode;
        return ADBC_OK;
    }
    return adbc_fail(error, ADBC_INVALID_ARGUMENT, "unknown ingest mode \"%s\"", name ? name : "");
}

static AdbcStatus check_by_position(const char *value, AdbcError *error) {
    bool is_by_name = false;
    AdbcStatus status = adbc_read_flag(BY_NAME_OPTION, value, &is_by_name, error);
    if (!is_by_name) return status;
    return adbc_fail(error, ADBC_NOT_IMPLEMENTED,
                     "parameters have no names; they are $1, $2 and so on, by position");
}

AdbcStatus adbc_statement_set_option(AdbcObject *self, const char *key, const char *value,
                                     AdbcError *error) {
    StatementState *state = adbc_state(self);
    if (!state) return adbc_fail_not_open(error, "statement");
    if (!key) return adbc_fail_missing(error, "key");
    if (strcmp(key, MODE_OPTION) == 0) return set_mode(state, value, error);
    if (strcmp(key, BY_NAME_OPTION) == 0) return check_by_position(value, error);
    if (strcmp(key, TEMPORARY_OPTION) == 0)
        return adbc_read_flag(key, value, &state->is_temporary, error);
    char **name = find_name_option(state, key);
    if (!name) return adbc_fail_unknown_option(key, error);
    if (name == &state->table) adbc_keep_text(&state->sql, NULL, error);
    return adbc_keep_text(name, value, error);
}

AdbcStatus adbc_statement_get_option(AdbcObject *self, const char *key, char *value, size_t *length,
                                     AdbcError *error) {
    StatementState *state = adbc_state(self);
    if (!state) return adbc_fail_not_open(error, "statement");
    if (!key) return adbc_fail_missing(error, "key");
    char **name = find_name_option(state, key);
    const char *text = name ? *name : NULL;
    if (strcmp(key, MODE_OPTION) == 0) text = mode_names[state->mode];
    if (strcmp(key, TEMPORARY_OPTION) == 0) text = adbc_flag_text(state->is_temporary);
    return adbc_give_text(key, text, value, length, error);
}

static AdbcStatus keep_bound(AdbcObject *statement, ArrowInput *input, AdbcError *error) {
    StatementState *state = adbc_state(statement);
    arrow_input_release(state ? &state->bound : input);
    if (!state) return adbc_fail_not_open(error, "statement");
    state->bound = *input;
    return ADBC_OK;
}

AdbcStatus adbc_statement_bind(AdbcObject *statement, ArrowArray *values, ArrowSchema *schema,
                               AdbcError *error) {
    Error err = {0};
    ArrowInput input;
    if (!arrow_input_of_batch(values, schema, &input, &err)) return adbc_report(false, &err, error);
    return keep_bound(statement, &input, error);
}

AdbcStatus adbc_statement_bind_stream(AdbcObject *self, ArrowArrayStream *stream,
                                      AdbcError *error) {
    Error err = {0};
    ArrowInput input;
    if (!arrow_input_of_stream(stream, &input, &err)) return adbc_report(false, &err, error);
    return keep_bound(self, &input, error);
}

// ---- Describing

static bool check_has_sql(const StatementState *state, Error *err) {
    return (state && state->sql) ||
           FAIL(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "the statement %s",
                state ? "has no SQL text" : "is not open");
}

// Each execution is planned with its values, so there is nothing to keep.
AdbcStatus adbc_statement_prepare(AdbcObject *self, AdbcError *error) {
    const StatementState *state = adbc_state(self);
    Error err = {0};
    bool ok =
        check_has_sql(state, &err) && describe_check_syntax(state->session_id, state->sql, &err);
    return adbc_report(ok, &err, error);
}

AdbcStatus adbc_statement_parameter_schema(AdbcObject *self, ArrowSchema *out, AdbcError *error) {
    const StatementState *state = adbc_state(self);
    if (!out) return adbc_fail_missing(error, "schema to fill in");
    Error err = {0};
    bool ok =
        check_has_sql(state, &err) && describe_parameters(state->session_id, state->sql, out, &err);
    return adbc_report(ok, &err, error);
}

AdbcStatus adbc_statement_result_schema(AdbcObject *self, ArrowSchema *out, AdbcError *error) {
    const StatementState *state = adbc_state(self);
    if (!out) return adbc_fail_missing(error, "schema to fill in");
    Error err = {0};
    if (!check_has_sql(state, &err)) return adbc_report(false, &err, error);
    const ArrowSchema *given = arrow_input_is_set(&state->bound) ? &state->bound.schema : NULL;
    bool ok = describe_result(state->session_id, state->sql, given, out, &err);
    return adbc_report(ok, &err, error);
}

// ---- Executing

static bool run_sql(StatementState *state, ArrowArrayStream *out, int64_t *row_count, Error *err) {
    TRY(check_has_sql(state, err));
    QueryText query = {.sql = state->sql,
                       .parameter_rows = arrow_input_is_set(&state->bound) ? &state->bound : NULL};
    return result_run(state->session_id, &query, out, row_count, err) &&
           (!out || adbc_wrap_stream(out, NULL, err));
}

static const char *ingest_fault(const StatementState *state, const ArrowArrayStream *out) {
    if (!arrow_input_is_set(&state->bound)) return "no data is bound for the ingest";
    if (out) return "an ingest has no result to give";
    bool is_qualified = (state->schema && *state->schema) || (state->catalog && *state->catalog);
    return state->is_temporary && is_qualified ? "a temporary table cannot have a schema or catalog"
                                               : NULL;
}

static bool run_ingest(StatementState *state, const ArrowArrayStream *out, int64_t *row_count,
                       Error *err) {
    const char *fault = ingest_fault(state, out);
    if (fault) return FAIL(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "%s", fault);
    IngestTarget target = {
        {state->catalog, state->schema, state->table}, state->is_temporary, state->mode};
    return ingest(state->session_id, &target, &state->bound, row_count, err);
}

AdbcStatus adbc_statement_execute(AdbcObject *statement, ArrowArrayStream *out, int64_t *row_count,
                                  AdbcError *error) {
    StatementState *state = adbc_state(statement);
    if (!state) return adbc_fail_not_open(error, "statement");
    Error err = {0};
    int64_t count = -1;
    bool ok =
        state->table ? run_ingest(state, out, &count, &err) : run_sql(state, out, &count, &err);
    arrow_input_release(&state->bound);
    if (row_count) *row_count = count;
    return adbc_report(ok, &err, error);
}
