#include "pgwire/copy_link.h"

#include "pgwire/framing.h"
#include "pgwire/incoming.h"

static bool begin(CopyChannel *channel, CopyLayout layout, Error *err) {
    Wire *wire = ((CopyLink *)channel)->wire;
    if (layout.column_count > INT16_MAX)
        return FAIL(err, SQLSTATE_TOO_MANY_COLUMNS, "cannot copy more than %d columns", INT16_MAX);
    Buffer *out = &wire->output;
    size_t start = begin_message(out, layout.direction == COPY_IN ? 'G' : 'H');
    buffer_append_char(out, (char)layout.is_binary);
    buffer_append_be16(out, (uint16_t)layout.column_count);
    for (uint32_t i = 0; i < layout.column_count; i++)
        buffer_append_be16(out, layout.is_binary);
    return end_message(wire, start, err) && (layout.direction == COPY_OUT || wire_flush(wire, err));
}

// ---- In

static bool take_failure(Wire *wire, size_t length, Error *err) {
    const char *reason;
    TRY(wire_borrow(wire, length, &reason, err));
    if (length == 0 || strnlen(reason, length) != length - 1)
        return WIRE_FAIL_OUT_OF_STEP(wire, err, "invalid string in a CopyFail message");
    return FAIL(err, SQLSTATE_QUERY_CANCELED, "COPY from stdin failed: %s", reason);
}

static bool take_message(CopyLink *link, bool *has_ended, Error *err) {
    MessageHeader header;
    TRY(read_header(link->wire, &header, err));
    switch (header.type) {
    case 'd': link->unread_bytes = header.length; return true;
    case 'f': return take_failure(link->wire, header.length, err);
    case 'c': *has_ended = true; break;
    case 'H': // A client may have sent these two before it knew that the statement was a COPY.
    case 'S': break;
    case 'X': return FAIL(err, SQLSTATE_CONNECTION_FAILURE, "the client left during COPY");
    default:
        return WIRE_FAIL_OUT_OF_STEP(
            link->wire, err, "unexpected message type 0x%02X during COPY from stdin", header.type);
    }
    return wire_read(link->wire, header.length, NULL, err);
}

static bool read_data(CopyChannel *channel, char *out, size_t bytes, uint32_t wait_ms,
                      size_t *length, bool *has_ended, Error *err) {
    CopyLink *link = (CopyLink *)channel;
    size_t ready;
    *length = 0;
    TRY(wire_await_input(link->wire, wait_ms, &ready, err));
    if (ready == 0) return true;
    if (link->unread_bytes == 0) return take_message(link, has_ended, err);
    *length = MIN(MIN(bytes, ready), link->unread_bytes);
    link->unread_bytes -= *length;
    return wire_read(link->wire, *length, out, err);
}

bool copy_link_catch_up(CopyLink *link, Error *err) {
    size_t bytes = link->unread_bytes;
    link->unread_bytes = 0;
    return wire_read(link->wire, bytes, NULL, err);
}

// ---- Out

static bool write_data(CopyChannel *channel, CopyRuns runs, Error *err) {
    Wire *wire = ((CopyLink *)channel)->wire;
    size_t at = 0;
    for (uint32_t i = 0; i < runs.count; at = runs.ends[i++]) {
        size_t start = begin_message(&wire->output, 'd');
        buffer_append(&wire->output, runs.data + at, runs.ends[i] - at);
        TRY(end_message(wire, start, err));
    }
    return true;
}

static bool end_writing(CopyChannel *channel, Error *err) {
    Wire *wire = ((CopyLink *)channel)->wire;
    return end_message(wire, begin_message(&wire->output, 'c'), err);
}

CopyLink copy_link_new(Wire *wire) {
    return (CopyLink){.channel = {begin, read_data, write_data, end_writing}, .wire = wire};
}
