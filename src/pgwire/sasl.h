// The server's side of SCRAM-SHA-256 (RFC 5802), and over TLS of SCRAM-SHA-256-PLUS.
#pragma once

#include "catalog/users/verifier.h"
#include "pgwire/wire.h"

// Fails only if the client breaks the protocol. If its proof is wrong, nothing has told it so yet.
MUST_USE bool sasl_exchange(Wire *wire, const Verifier *verifier, Arena *scratch, bool *is_right,
                            Error *err);
