#include "pgwire/incoming.h"

#include "base/big_endian.h"

#define MAX_LARGE_MESSAGE_BYTES (256 * MIB) // For those that carry SQL or data.
#define MAX_SMALL_MESSAGE_BYTES 10000

bool read_header(Wire *wire, MessageHeader *out, Error *err) {
    const char *header;
    TRY(wire_borrow(wire, 5, &header, err));
    char type = header[0];
    bool is_large = type && strchr("QPBFd", type);
    if (!is_large && !(type && strchr("DECHSXcf", type)))
        return WIRE_FAIL_OUT_OF_STEP(wire, err, "invalid frontend message type %d", (uint8_t)type);
    size_t length = load_be32(header + 1);
    size_t limit = is_large ? MAX_LARGE_MESSAGE_BYTES : MAX_SMALL_MESSAGE_BYTES;
    if (type == 'S' || type == 'H') limit = sizeof(uint32_t);
    if (length < 4 || length > limit)
        return WIRE_FAIL_OUT_OF_STEP(
            wire, err, "invalid message length %zu: a message of type '%c' has 4 to %zu bytes",
            length, type, limit);
    *out = (MessageHeader){.type = type, .length = length - 4};
    return true;
}

bool read_body(Wire *wire, size_t length, Arena *arena, Body *out, Error *err) {
    *out = (Body){.wire = wire};
    if (length == 0) return true;
    char *bytes = arena_bytes(arena, length, err);
    TRY(wire_read(wire, length, bytes, err) && bytes);
    *out = (Body){.wire = wire, .next = bytes, .end = bytes + length};
    return true;
}

const char *body_take_bytes(Body *body, size_t count) {
    body->is_short |= !body->next || count > (size_t)(body->end - body->next);
    if (body->is_short) return NULL;
    body->next += count;
    return body->next - count;
}

char body_take_byte(Body *body) {
    const char *byte = body_take_bytes(body, 1);
    if (!byte) return 0;
    return *byte;
}

uint16_t body_take_u16(Body *body) {
    const char *bytes = body_take_bytes(body, 2);
    return bytes ? load_be16(bytes) : 0;
}

uint32_t body_take_u32(Body *body) {
    const char *bytes = body_take_bytes(body, 4);
    return bytes ? load_be32(bytes) : 0;
}

const char *body_take_string(Body *body) {
    size_t length = body->next ? strnlen(body->next, (size_t)(body->end - body->next)) : 0;
    const char *text = body_take_bytes(body, length + 1);
    return text ? text : "";
}

bool body_end(const Body *body, const char *name, Error *err) {
    if (!body->is_short && body->next == body->end) return true;
    return WIRE_FAIL_OUT_OF_STEP(body->wire, err, "invalid %s message: it %s", name,
                                 body->is_short ? "ends before its last field"
                                                : "goes on after its last field");
}
