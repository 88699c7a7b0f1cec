// COPY TO STDOUT. The workers run the query, and the statement's own thread encodes its rows and
// hands them to the connection's channel, so a slow reader holds up no worker.
#pragma once

#include "engine/statement.h"
#include "table/write/file_writer.h"

// The statement has been planned. Checks the options, and sets the query going.
// The rows are those of the statement's plan, or if there is a `change` those that it returns.
MUST_USE bool start_copy_out(Statement *statement, Statement *change, const FileWriter *format,
                             const WriteRequest *request, Error *err);
