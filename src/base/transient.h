// Tells the errors that pass from those that the input causes.
#pragma once

#include "base/error.h"

// A lack of resources, a failing disk or a cancellation says nothing about the input. A caller that
// makes do after other errors must pass these up, or its answer would be wrong.
static inline bool error_is_transient(const Error *err) {
    return error_is(err, SQLSTATE_OUT_OF_MEMORY) || error_is(err, SQLSTATE_DISK_FULL) ||
           error_is(err, SQLSTATE_INSUFFICIENT_RESOURCES) || error_is(err, SQLSTATE_IO_ERROR) ||
           error_is(err, SQLSTATE_QUERY_CANCELED);
}

// Class 22: a value is at fault, and not the statement.
static inline bool error_is_about_data(const Error *err) {
    return err->sqlstate[0] == '2' && err->sqlstate[1] == '2';
}
