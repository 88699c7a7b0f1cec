// A script is SQL text with any number of statements. Running it parses them all, then runs one
// after another until one fails. Outside BEGIN and COMMIT they are one implicit transaction.
// A change that is a transaction by itself is run again after a conflict.
// Threads: the caller needs THREAD_STACK_BYTES of stack.
#pragma once

#include "engine/statement.h"

// Where a front end takes the results. It embeds this as the first member of its own struct. A
// function that fails stops the script.
typedef struct ResultSink {
    bool (*begin)(struct ResultSink *sink, const Statement *statement, Error *err);
    bool (*rows)(struct ResultSink *sink, const Batch *batch, Error *err);
    bool (*end)(struct ResultSink *sink, const Statement *statement, Error *err);

    // Called some twenty times a second while the script runs, to see to the client.
    bool (*watch)(struct ResultSink *sink, Error *err);
} ResultSink;

// Forgets any cancellation from before the call. All the script's memory is free on return.
MUST_USE bool script_run(Connection *connection, const char *sql, size_t length, ResultSink *sink,
                         Error *err);

// The value in `row` of one of a result's vectors, for text_format; NULL for a NULL.
static inline const void *result_cell(const Vector *vector, size_t width, uint32_t row) {
    size_t position = vector->encoding == ENCODING_CONSTANT ? 0 : row;
    if (!validity_get(vector->validity, position)) return NULL;
    return (const char *)vector->values + position * width;
}
