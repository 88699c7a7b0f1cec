// The entry points by which a driver manager loads the library.
#include "adbc/driver.h"

static AdbcStatus release_driver(AdbcDriver *driver, AdbcError *error) {
    UNUSED(driver), UNUSED(error);
    return ADBC_OK;
}

// ---- What tarn does not have

static AdbcStatus refuse(AdbcError *error, const char *what) {
    return adbc_fail(error, ADBC_NOT_IMPLEMENTED, "%s are not supported", what);
}

static AdbcStatus read_partition(AdbcObject *connection, const uint8_t *partition, size_t length,
                                 ArrowArrayStream *out, AdbcError *error) {
    UNUSED(connection), UNUSED(partition), UNUSED(length), UNUSED(out);
    return refuse(error, "partitioned results");
}

static AdbcStatus execute_partitions(AdbcObject *statement, ArrowSchema *schema, void *partitions,
                                     int64_t *row_count, AdbcError *error) {
    UNUSED(statement), UNUSED(schema), UNUSED(partitions), UNUSED(row_count);
    return refuse(error, "partitioned results");
}

static AdbcStatus set_substrait_plan(AdbcObject *statement, const uint8_t *plan, size_t length,
                                     AdbcError *error) {
    UNUSED(statement), UNUSED(plan), UNUSED(length);
    return refuse(error, "Substrait plans");
}

static AdbcStatus get_statistics(AdbcObject *connection, const char *catalog, const char *schema,
                                 const char *table, char approximate, ArrowArrayStream *out,
                                 AdbcError *error) {
    UNUSED(connection), UNUSED(catalog), UNUSED(schema), UNUSED(table), UNUSED(approximate);
    UNUSED(out);
    return refuse(error, "statistics");
}

static AdbcStatus get_statistic_names(AdbcObject *connection, ArrowArrayStream *out,
                                      AdbcError *error) {
    UNUSED(connection), UNUSED(out);
    return refuse(error, "statistics");
}

// ---- The table

static AdbcDriver driver_table(void) {
    return (AdbcDriver){
        .release = release_driver,
        .error_get_detail_count = adbc_error_detail_count,
        .error_get_detail = adbc_error_detail,
        .error_from_array_stream = adbc_stream_error,

        .database_new = adbc_database_new,
        .database_init = adbc_database_init,
        .database_release = adbc_database_release,
        .database_set_option = adbc_database_set_option,
        .database_get = adbc_getters(adbc_database_get_option),
        .database_set = adbc_setters(),

        .connection_new = adbc_connection_new,
        .connection_init = adbc_connection_init,
        .connection_release = adbc_connection_release,
        .connection_set_option = adbc_connection_set_option,
        .connection_get = adbc_getters(adbc_connection_get_option),
        .connection_set = adbc_setters(),
        .connection_commit = adbc_connection_commit,
        .connection_rollback = adbc_connection_rollback,
        .connection_cancel = adbc_connection_cancel,
        .connection_get_info = adbc_get_info,
        .connection_get_objects = adbc_get_objects,
        .connection_get_table_schema = adbc_get_table_schema,
        .connection_get_table_types = adbc_get_table_types,
        .connection_get_statistics = get_statistics,
        .connection_get_statistic_names = get_statistic_names,
        .connection_read_partition = read_partition,

        .statement_new = adbc_statement_new,
        .statement_release = adbc_statement_release,
        .statement_set_option = adbc_statement_set_option,
        .statement_get = adbc_getters(adbc_statement_get_option),
        .statement_set = adbc_setters(),
        .statement_set_sql_query = adbc_statement_set_sql,
        .statement_set_substrait_plan = set_substrait_plan,
        .statement_prepare = adbc_statement_prepare,
        .statement_bind = adbc_statement_bind,
        .statement_bind_stream = adbc_statement_bind_stream,
        .statement_get_parameter_schema = adbc_statement_parameter_schema,
        .statement_execute_schema = adbc_statement_result_schema,
        .statement_execute_query = adbc_statement_execute,
        .statement_execute_partitions = execute_partitions,
        .statement_cancel = adbc_statement_cancel,
    };
}

// The first is the usual name for a driver of this name. Managers fall back on the second.
// NOLINTBEGIN(readability-identifier-naming)
TARN_API AdbcStatus AdbcDriverTarnInit(int version, void *driver, AdbcError *error);
TARN_API AdbcStatus AdbcDriverInit(int version, void *driver, AdbcError *error);

AdbcStatus AdbcDriverTarnInit(int version, void *driver, AdbcError *error) {
    if (version != ADBC_VERSION_1_0 && version != ADBC_VERSION_1_1)
        return adbc_fail(error, ADBC_NOT_IMPLEMENTED, "ADBC version %d is not supported", version);
    if (!driver) return adbc_fail_missing(error, "driver");
    AdbcDriver table = driver_table();
    memcpy(driver, &table,
           version == ADBC_VERSION_1_0 ? offsetof(AdbcDriver, error_get_detail_count)
                                       : sizeof table);
    return ADBC_OK;
}

AdbcStatus AdbcDriverInit(int version, void *driver, AdbcError *error) {
    return AdbcDriverTarnInit(version, driver, error);
}
// NOLINTEND(readability-identifier-naming)
