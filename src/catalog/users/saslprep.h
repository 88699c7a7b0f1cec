// SASLprep (RFC 4013), by which a client and a server agree on a password's bytes.
#pragma once

#include "base/arena.h"

// As in PostgreSQL and its drivers, a password that the profile refuses is used as it is.
MUST_USE bool saslprep(const char *password, Arena *arena, const char **out, Error *err);
