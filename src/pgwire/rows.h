// Sends rows as DataRow messages.
#pragma once

#include "pgwire/wire.h"
#include "text/copy/tuples.h"

// Sends `count` rows of the batch, from `first` on. A row goes whole or not at all.
MUST_USE bool send_rows(Wire *wire, TupleWriter *writer, const Batch *batch, uint32_t first,
                        uint32_t count, Error *err);
