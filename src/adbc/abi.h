// The structs and numbers of ADBC 1.1, whose layouts its specification fixes. The driver's table
// has the specification's members in their order, under this project's kind of names.
#pragma once

#include <tarn.h>

enum { ADBC_VERSION_1_0 = 1000000, ADBC_VERSION_1_1 = 1001000 };

typedef uint8_t AdbcStatus;
enum {
    ADBC_OK,
    ADBC_UNKNOWN,
    ADBC_NOT_IMPLEMENTED,
    ADBC_NOT_FOUND,
    ADBC_ALREADY_EXISTS,
    ADBC_INVALID_ARGUMENT,
    ADBC_INVALID_STATE,
    ADBC_INVALID_DATA,
    ADBC_INTEGRITY,
    ADBC_INTERNAL,
    ADBC_IO,
    ADBC_CANCELLED,
    ADBC_TIMEOUT,
    ADBC_UNAUTHENTICATED,
    ADBC_UNAUTHORIZED,
};

// A caller puts this in `vendor_code` to say that its error has the last two members.
#define ADBC_ERROR_HAS_DETAILS INT32_MIN

typedef struct AdbcError {
    char *message;
    int32_t vendor_code;
    char sqlstate[5];
    void (*release)(struct AdbcError *);
    void *private_data;
    struct AdbcDriver *private_driver;
} AdbcError;

typedef struct AdbcErrorDetail {
    const char *key;
    const uint8_t *value;
    size_t value_length;
} AdbcErrorDetail;

// A database, a connection and a statement all have this layout.
typedef struct AdbcObject {
    void *private_data;
    struct AdbcDriver *private_driver;
} AdbcObject;

typedef struct ArrowArray ArrowArray;
typedef struct ArrowSchema ArrowSchema;
typedef struct ArrowArrayStream ArrowArrayStream;

// ---- The kinds of function

typedef AdbcStatus AdbcAction(AdbcObject *self, AdbcError *error);
typedef AdbcStatus AdbcLink(AdbcObject *connection, AdbcObject *other, AdbcError *error);
typedef AdbcStatus AdbcWithStream(AdbcObject *self, ArrowArrayStream *stream, AdbcError *error);
typedef AdbcStatus AdbcGetSchema(AdbcObject *self, ArrowSchema *out, AdbcError *error);

typedef AdbcStatus AdbcSetText(AdbcObject *self, const char *key, const char *value,
                               AdbcError *error);
typedef AdbcStatus AdbcGetText(AdbcObject *self, const char *key, char *value, size_t *length,
                               AdbcError *error);

typedef struct AdbcGetters {
    AdbcGetText *text;
    AdbcStatus (*bytes)(AdbcObject *, const char *key, uint8_t *, size_t *, AdbcError *);
    AdbcStatus (*real)(AdbcObject *, const char *key, double *, AdbcError *);
    AdbcStatus (*integer)(AdbcObject *, const char *key, int64_t *, AdbcError *);
} AdbcGetters;

typedef struct AdbcSetters {
    AdbcStatus (*bytes)(AdbcObject *, const char *key, const uint8_t *, size_t, AdbcError *);
    AdbcStatus (*real)(AdbcObject *, const char *key, double, AdbcError *);
    AdbcStatus (*integer)(AdbcObject *, const char *key, int64_t, AdbcError *);
} AdbcSetters;

typedef AdbcStatus AdbcGetInfo(AdbcObject *connection, const uint32_t *codes, size_t code_count,
                               ArrowArrayStream *out, AdbcError *error);
typedef AdbcStatus AdbcGetObjects(AdbcObject *connection, int depth, const char *catalog,
                                  const char *schema, const char *table, const char **table_types,
                                  const char *column, ArrowArrayStream *out, AdbcError *error);
typedef AdbcStatus AdbcGetTableSchema(AdbcObject *connection, const char *catalog,
                                      const char *schema, const char *table, ArrowSchema *out,
                                      AdbcError *error);
typedef AdbcStatus AdbcBind(AdbcObject *statement, ArrowArray *values, ArrowSchema *schema,
                            AdbcError *error);
typedef AdbcStatus AdbcExecute(AdbcObject *statement, ArrowArrayStream *out, int64_t *row_count,
                               AdbcError *error);
typedef AdbcStatus AdbcSetSql(AdbcObject *statement, const char *sql, AdbcError *error);

typedef struct AdbcDriver {
    void *private_data, *private_manager;
    AdbcStatus (*release)(struct AdbcDriver *, AdbcError *);

    AdbcAction *database_init, *database_new;
    AdbcSetText *database_set_option;
    AdbcAction *database_release;

    AdbcAction *connection_commit;
    AdbcGetInfo *connection_get_info;
    AdbcGetObjects *connection_get_objects;
    AdbcGetTableSchema *connection_get_table_schema;
    AdbcWithStream *connection_get_table_types;
    AdbcLink *connection_init;
    AdbcAction *connection_new;
    AdbcSetText *connection_set_option;
    AdbcStatus (*connection_read_partition)(AdbcObject *, const uint8_t *, size_t,
                                            ArrowArrayStream *, AdbcError *);
    AdbcAction *connection_release, *connection_rollback;

    AdbcBind *statement_bind;
    AdbcWithStream *statement_bind_stream;
    AdbcExecute *statement_execute_query;
    AdbcStatus (*statement_execute_partitions)(AdbcObject *, ArrowSchema *, void *, int64_t *,
                                               AdbcError *);
    AdbcGetSchema *statement_get_parameter_schema;
    AdbcLink *statement_new;
    AdbcAction *statement_prepare, *statement_release;
    AdbcSetText *statement_set_option;
    AdbcSetSql *statement_set_sql_query;
    AdbcStatus (*statement_set_substrait_plan)(AdbcObject *, const uint8_t *, size_t, AdbcError *);

    // Version 1.0 ends here.
    int (*error_get_detail_count)(const AdbcError *);
    AdbcErrorDetail (*error_get_detail)(const AdbcError *, int index);
    const AdbcError *(*error_from_array_stream)(ArrowArrayStream *, AdbcStatus *);

    AdbcGetters database_get;
    AdbcSetters database_set;

    AdbcAction *connection_cancel;
    AdbcGetters connection_get;
    AdbcStatus (*connection_get_statistics)(AdbcObject *, const char *, const char *, const char *,
                                            char, ArrowArrayStream *, AdbcError *);
    AdbcWithStream *connection_get_statistic_names;
    AdbcSetters connection_set;

    AdbcAction *statement_cancel;
    AdbcGetSchema *statement_execute_schema;
    AdbcGetters statement_get;
    AdbcSetters statement_set;
} AdbcDriver;
