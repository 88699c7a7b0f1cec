// The gate decides who gets in. It holds the server's certificate, and gives the database its
// users. Ownership: the server; the database outlives it. Threads: any.
#pragma once

#include "engine/config/config.h"
#include "pgwire/wire.h"

typedef struct Gate Gate;

// Fails where gate_open would for the certificate, and changes nothing.
MUST_USE bool gate_check(const Config *config, Error *err);

MUST_USE bool gate_open(const Config *config, Database *database, Gate **out, Error *err);
void gate_close(Gate *gate); // Takes NULL.

// Takes the users and the certificate from a configuration that it does not keep: both, or neither.
MUST_USE bool gate_reload(Gate *gate, const Config *config, Error *err);

// Answers an SSLRequest, and if the answer is yes, shakes hands.
MUST_USE bool gate_offer_tls(Gate *gate, Wire *wire, Error *err);

// Has the client prove that it is the named user, and gives that user's id.
MUST_USE bool gate_authenticate(Gate *gate, Wire *wire, const char *name, Arena *scratch,
                                int64_t *user_id, Error *err);
