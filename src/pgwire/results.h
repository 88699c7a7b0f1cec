// The sink through which a statement's notices, rows and tag reach the client.
// Ownership: the client. Threads: the client's.
#pragma once

#include "engine/script.h"
#include "pgwire/wire.h"

typedef struct Results {
    ResultSink sink;
    Wire *wire;
    const Portal *portal; // The one that is being executed, or NULL during a Query.
    uint32_t max_rows;    // Of that Execute.
    bool has_begun;       // Some statement has.
    struct TupleWriter *writer;
} Results;

// Readies it for one Query or Execute.
ResultSink *results_expect(Results *results, const Portal *portal, uint32_t max_rows);

void results_init(Results *results, Wire *wire);
