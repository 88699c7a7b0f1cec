// Errors and warnings on standard error.
#pragma once

#include "base/error.h"

// For a fault outside SQL: "tarn: message".
void report_failure(const Error *err);

// "ERROR:  42703: message", as psql's verbose mode has it, and then the line of `sql` with a caret
// under the error's position, if it has one.
void report_sql(const char *severity, const Error *err, const char *sql);
