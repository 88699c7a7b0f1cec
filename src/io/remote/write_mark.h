// A write whose reply may be lost leaves a random mark in the object's metadata, by which it can
// later tell its own object from another's, even one with the same bytes.
#pragma once

#include "io/remote/exchange.h"

// Adds a new mark to a request that makes an object.
MUST_USE bool write_mark_add(Exchange *exchange, const char **mark, Error *err);

// Gives the object's version if it has the mark, and otherwise NULL. Fails if it has no mark at
// all, since the store may have dropped it.
MUST_USE bool write_mark_find(const IoContext *io, const char *url, const char *mark, Arena *arena,
                              const char **etag, Error *err);
