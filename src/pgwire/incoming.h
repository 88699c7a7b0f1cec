// The messages that a client sends after start-up: their headers, bodies and fields. Whatever
// fails here with 08P01 ends the connection.
#pragma once

#include "pgwire/wire.h"

typedef struct MessageHeader {
    char type;
    size_t length; // Of the body, which has not been read yet.
} MessageHeader;

MUST_USE bool read_header(Wire *wire, MessageHeader *out, Error *err);

// What is left of a body. Taking more than it has gives zeros, and body_end then fails.
typedef struct Body {
    Wire *wire;
    const char *next, *end;
    bool is_short;
} Body;

// A body that there is no memory for is still read, to stay in step with the client.
MUST_USE bool read_body(Wire *wire, size_t length, Arena *arena, Body *out, Error *err);

// NULL if the body is too short.
const char *body_take_bytes(Body *body, size_t count);
char body_take_byte(Body *body);
uint16_t body_take_u16(Body *body);
uint32_t body_take_u32(Body *body);
const char *body_take_string(Body *body);

// Fails unless the fields have taken up the body exactly. `name` is that of the message.
MUST_USE bool body_end(const Body *body, const char *name, Error *err);
