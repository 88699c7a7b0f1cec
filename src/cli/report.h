// Errors and warnings on standard error.
#pragma once

#include "base/error.h"

// What was being run.
typedef struct Place {
    const char *sql;  // May be NULL.
    const char *file; // NULL unless it comes from a script.
    uint64_t line;    // Of the script, on which `sql` starts.
} Place;

// For a fault outside SQL: "tarn: message".
void report_failure(const Error *err);

// "ERROR:  42703: message", as psql's verbose mode has it, and then the line of the SQL with a
// caret under the error's position, if it has one.
void report_sql(const char *severity, const Error *err, Place place);
