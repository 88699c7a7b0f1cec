// Errors as ADBC has them: a status, a message and a SQLSTATE, with the hint and position as
// details.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "adbc/driver.h"
#include "base/c_string.h"

// What an AdbcError's `message` points into.
typedef struct Report {
    Error err;
    char position[12];
    AdbcErrorDetail details[2];
    int detail_count;
} Report;

// The first that the SQLSTATE starts with counts. Drivers for Python choose their exceptions by it.
static const struct {
    const char *prefix;
    AdbcStatus status;
} statuses[] = {
    {SQLSTATE_QUERY_CANCELED, ADBC_CANCELLED},
    {SQLSTATE_UNDEFINED_TABLE, ADBC_NOT_FOUND},
    {SQLSTATE_UNDEFINED_FILE, ADBC_NOT_FOUND},
    {SQLSTATE_INVALID_SCHEMA_NAME, ADBC_NOT_FOUND},
    {SQLSTATE_DUPLICATE_TABLE, ADBC_ALREADY_EXISTS},
    {SQLSTATE_DUPLICATE_SCHEMA, ADBC_ALREADY_EXISTS},
    {SQLSTATE_INSUFFICIENT_PRIVILEGE, ADBC_UNAUTHORIZED},
    {SQLSTATE_DATA_CORRUPTED, ADBC_INVALID_DATA},
    {"0A", ADBC_NOT_IMPLEMENTED},
    {"21", ADBC_INVALID_DATA},
    {"22", ADBC_INVALID_DATA},
    {"23", ADBC_INTEGRITY},
    {"25", ADBC_INVALID_STATE},
    {"55", ADBC_INVALID_STATE},
    {"08", ADBC_IO},
    {"40", ADBC_IO},
    {"53", ADBC_IO},
    {"58", ADBC_IO},
    {"XX", ADBC_INTERNAL},
};

static AdbcStatus status_of(const Error *err) {
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (text_starts_with(err->sqlstate, statuses[i].prefix)) return statuses[i].status;
    return ADBC_INVALID_ARGUMENT;
}

static Report *report_of(const AdbcError *error) {
    return (Report *)(error->message - offsetof(Report, err.message));
}

static void release_error(AdbcError *error) {
    free(report_of(error));
    if (error->vendor_code == ADBC_ERROR_HAS_DETAILS) error->private_data = NULL;
    error->message = NULL;
    error->release = NULL;
}

static void add_detail(Report *report, const char *key, const char *value) {
    report->details[report->detail_count++] =
        (AdbcErrorDetail){key, (const uint8_t *)value, strlen(value)};
}

// Without memory, the caller gets only the status and the SQLSTATE.
static void fill(const Error *err, AdbcError *error) {
    if (!error) return;
    bool takes_details = error->vendor_code == ADBC_ERROR_HAS_DETAILS;
    if (error->release) error->release(error);
    error->vendor_code = takes_details ? ADBC_ERROR_HAS_DETAILS : 0;
    memcpy(error->sqlstate, err->sqlstate, sizeof error->sqlstate);
    Report *report = malloc(sizeof *report);
    if (!report) return;
    *report = (Report){.err = *err};
    (void)snprintf(report->position, sizeof report->position, "%d", err->position);
    if (err->hint[0]) add_detail(report, "hint", report->err.hint);
    if (err->position > 0) add_detail(report, "position", report->position);
    error->message = report->err.message;
    error->release = release_error;
    if (takes_details) error->private_data = report;
}

AdbcStatus adbc_report(bool ok, const Error *err, AdbcError *error) {
    if (ok) return ADBC_OK;
    fill(err, error);
    return status_of(err);
}

AdbcStatus adbc_fail(AdbcError *error, AdbcStatus status, const char *format, ...) {
    const char *sqlstate = SQLSTATE_INVALID_PARAMETER_VALUE;
    if (status == ADBC_INVALID_STATE) sqlstate = SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE;
    if (status == ADBC_NOT_IMPLEMENTED) sqlstate = SQLSTATE_FEATURE_NOT_SUPPORTED;
    Error err;
    char message[sizeof err.message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(&err, 0, sqlstate, "%s", message);
    fill(&err, error);
    return status;
}

AdbcStatus adbc_fail_not_open(AdbcError *error, const char *noun) {
    return adbc_fail(error, ADBC_INVALID_STATE, "the %s is not open", noun);
}

AdbcStatus adbc_fail_missing(AdbcError *error, const char *what) {
    return adbc_fail(error, ADBC_INVALID_ARGUMENT, "the %s is missing", what);
}

int adbc_error_detail_count(const AdbcError *error) {
    return error && error->release == release_error ? report_of(error)->detail_count : 0;
}

AdbcErrorDetail adbc_error_detail(const AdbcError *error, int index) {
    bool exists = index >= 0 && index < adbc_error_detail_count(error);
    return exists ? report_of(error)->details[index] : (AdbcErrorDetail){0};
}
