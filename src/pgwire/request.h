// Parse, Bind, Describe, Execute and Close, decoded. A request borrows its message's body.
#pragma once

#include "pgwire/incoming.h"

// Big-endian numbers, as they lie in the message.
typedef struct NumberList {
    const char *bytes;
    uint16_t count;
} NumberList;

typedef struct Request {
    char type;
    const char *statement, *portal; // Describe and Close name one of them, and the other is NULL.

    const char *sql; // Of Parse, as is the next.
    NumberList type_oids;

    NumberList parameter_formats, result_formats; // Of Bind, as are the next two.
    uint16_t parameter_count;
    Body parameters; // Each is a length, or -1 for NULL, and that many bytes.

    uint32_t max_rows; // Of Execute. 0 for all.
} Request;

// Fails with 08P01.
MUST_USE bool request_decode(char type, Body *body, Request *out, Error *err);
