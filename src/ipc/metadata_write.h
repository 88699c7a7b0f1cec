// Builds the metadata of IPC messages, each in an empty buffer.
#pragma once

#include "ipc/format.h"
#include "ipc/schema.h"

typedef struct IpcRecords {
    int64_t rows, body_bytes;
    IpcCodec codec;
    ARRAY(IpcNode) nodes;
    ARRAY(IpcRange) ranges;
} IpcRecords;

void ipc_describe_schema(const ArrowField *fields, uint32_t count, Buffer *out);
void ipc_describe_records(const IpcRecords *records, Buffer *out);
