// What passes between stages. Each output of a task is one Arrow IPC stream, whose columns hold the
// values as tarn stores them.
#pragma once

#include "base/error.h"

// It is read in place, best if it is aligned to 16 bytes.
typedef struct ExchangeStream {
    const void *data;
    size_t bytes;
} ExchangeStream;

// One stream from each task that sends, in the order of those tasks.
typedef struct ExchangeInput {
    const ExchangeStream *streams;
    uint32_t stream_count;
} ExchangeInput;

// Takes the next bytes of one of a task's outputs. It is called from any thread, one at a time.
typedef struct ExchangeWriter {
    bool (*write)(void *context, uint32_t output, const void *data, size_t bytes, Error *err);
    void *context;
} ExchangeWriter;
