#include "ipc/metadata_write.h"

// Gives the link to the message's header.
static size_t begin_message(IpcHeader kind, int64_t body_bytes, Buffer *out) {
    int64_t values[] = {IPC_VERSION_5, kind, 0, body_bytes};
    size_t table = flat_put_table(out, flat_begin(out), values, COUNT_OF(values), 0);
    return flat_field_link(table, MESSAGE_HEADER);
}

void ipc_describe_schema(const ArrowField *fields, uint32_t count, Buffer *out) {
    ipc_schema_write(fields, count, begin_message(IPC_SCHEMA, 0, out), out);
}

void ipc_describe_records(const IpcRecords *records, Buffer *out) {
    IpcCodec codec = records->codec;
    int64_t values[RECORDS_COMPRESSION + 1] = {[RECORDS_ROWS] = records->rows};
    size_t link = begin_message(IPC_RECORD_BATCH, records->body_bytes, out);
    size_t table = flat_put_table(out, link, values, COUNT_OF(values),
                                  codec == IPC_NO_CODEC ? 1 << RECORDS_COMPRESSION : 0);
    flat_put_vector(out, flat_field_link(table, RECORDS_NODES), records->nodes.items,
                    records->nodes.count, sizeof(IpcNode));
    flat_put_vector(out, flat_field_link(table, RECORDS_BUFFERS), records->ranges.items,
                    records->ranges.count, sizeof(IpcRange));
    if (codec != IPC_NO_CODEC)
        flat_put_table(out, flat_field_link(table, RECORDS_COMPRESSION), (int64_t[]){codec}, 1, 0);
    flat_align(out);
}
