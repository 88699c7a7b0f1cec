// Takes in the caller's Arrow data, as rows that the engine holds within its budget. The caller's
// callbacks run on the caller's thread and with no lock held, so they may use the library too.
#pragma once

#include "library/schema.h"
#include "library/session.h"
#include "table/memory/memory.h"

// A schema with one batch, or with a stream. It is zeroed when it holds nothing.
typedef struct ArrowInput {
    ArrowSchema schema;
    ArrowArray batch;
    ArrowArrayStream stream;
} ArrowInput;

// These move what they are given into `out`, or release it if they fail.
MUST_USE bool arrow_input_of_batch(ArrowArray *batch, ArrowSchema *schema, ArrowInput *out,
                                   Error *err);
MUST_USE bool arrow_input_of_stream(ArrowArrayStream *stream, ArrowInput *out, Error *err);

static inline bool arrow_input_is_set(const ArrowInput *input) {
    return input->schema.release != NULL;
}

void arrow_input_release(ArrowInput *input);

// Reads the input to its end. A column of Arrow's null type has TYPE_UNKNOWN.
MUST_USE bool intake_read(Caller caller, ArrowInput *input, Arena *arena, const MemoryRows **out,
                          Error *err);
