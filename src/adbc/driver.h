// What the parts of the ADBC driver share. It is a thin layer over library/, and keeps only ids, so
// its objects may be released in any order.
// Threads: one at a time for each object, but any may cancel.
#pragma once

#include "adbc/abi.h"
#include "base/error.h"

// ---- error.c

// Gives ADBC_OK if `ok`, and otherwise fills in `error`, which may be NULL.
AdbcStatus adbc_report(bool ok, const Error *err, AdbcError *error);

PRINTF_LIKE(3, 4)
AdbcStatus adbc_fail(AdbcError *error, AdbcStatus status, const char *format, ...);

// For an object that is NULL, released or not yet initialised.
AdbcStatus adbc_fail_not_open(AdbcError *error, const char *noun);
AdbcStatus adbc_fail_missing(AdbcError *error, const char *what);

int adbc_error_detail_count(const AdbcError *error);
AdbcErrorDetail adbc_error_detail(const AdbcError *error, int index);

// ---- stream.c

// Wraps a result's stream in place, or releases it on failure. Fields with a name in `required`,
// which may be NULL and must last for ever, are declared as never NULL.
MUST_USE bool adbc_wrap_stream(ArrowArrayStream *stream, const char *const *required, Error *err);

const AdbcError *adbc_stream_error(ArrowArrayStream *stream, AdbcStatus *status);

// ---- options.c

static inline void *adbc_state(const AdbcObject *object) {
    return object ? object->private_data : NULL;
}

// Gives the object zeroed state.
AdbcStatus adbc_new_state(AdbcObject *object, size_t bytes, AdbcError *error);

// Replaces `*kept` with a copy of `text`, which may be NULL.
AdbcStatus adbc_keep_text(char **kept, const char *text, AdbcError *error);

// Answers a GetOption. A NULL `text` means that there is no such option.
AdbcStatus adbc_give_text(const char *key, const char *text, char *value, size_t *length,
                          AdbcError *error);

AdbcStatus adbc_read_flag(const char *key, const char *value, bool *out, AdbcError *error);
AdbcStatus adbc_fail_unknown_option(const char *key, AdbcError *error);

static inline const char *adbc_flag_text(bool flag) {
    return flag ? "true" : "false";
}

// All options are text, so these refuse every key.
AdbcGetters adbc_getters(AdbcGetText *text);
AdbcSetters adbc_setters(void);

// ---- database.c

AdbcAction adbc_database_new, adbc_database_init, adbc_database_release;
AdbcSetText adbc_database_set_option;
AdbcGetText adbc_database_get_option;

// 0 unless it is open.
uint64_t adbc_database_id(const AdbcObject *database);

// ---- connection.c

AdbcAction adbc_connection_new, adbc_connection_release, adbc_connection_commit,
    adbc_connection_rollback, adbc_connection_cancel;
AdbcLink adbc_connection_init;
AdbcSetText adbc_connection_set_option;
AdbcGetText adbc_connection_get_option;

// 0 unless it is open.
uint64_t adbc_session_id(const AdbcObject *connection);

// ---- statement.c

AdbcLink adbc_statement_new;
AdbcAction adbc_statement_release, adbc_statement_prepare, adbc_statement_cancel;
AdbcSetSql adbc_statement_set_sql;
AdbcSetText adbc_statement_set_option;
AdbcGetText adbc_statement_get_option;
AdbcBind adbc_statement_bind;
AdbcWithStream adbc_statement_bind_stream;
AdbcExecute adbc_statement_execute;
AdbcGetSchema adbc_statement_parameter_schema, adbc_statement_result_schema;

// ---- info.c and objects.c

AdbcGetInfo adbc_get_info;
AdbcGetObjects adbc_get_objects;
AdbcGetTableSchema adbc_get_table_schema;
AdbcWithStream adbc_get_table_types;
