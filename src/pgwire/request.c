#include "pgwire/request.h"

static NumberList take_numbers(Body *body, size_t bytes_each) {
    uint16_t count = body_take_u16(body);
    return (NumberList){.bytes = body_take_bytes(body, count * bytes_each), .count = count};
}

static bool decode_parse(Body *body, Request *request, Error *err) {
    request->statement = body_take_string(body);
    request->sql = body_take_string(body);
    request->type_oids = take_numbers(body, sizeof(uint32_t));
    return body_end(body, "Parse", err);
}

static bool decode_bind(Body *body, Request *request, Error *err) {
    request->portal = body_take_string(body);
    request->statement = body_take_string(body);
    request->parameter_formats = take_numbers(body, sizeof(uint16_t));
    request->parameter_count = body_take_u16(body);
    request->parameters = *body;
    for (uint16_t i = 0; i < request->parameter_count; i++) {
        uint32_t length = body_take_u32(body);
        if (length != UINT32_MAX) body_take_bytes(body, length);
    }
    request->result_formats = take_numbers(body, sizeof(uint16_t));
    return body_end(body, "Bind", err);
}

static bool decode_execute(Body *body, Request *request, Error *err) {
    request->portal = body_take_string(body);
    uint32_t max_rows = body_take_u32(body);
    request->max_rows = max_rows > INT32_MAX ? 0 : max_rows; // A negative limit is none.
    return body_end(body, "Execute", err);
}

static bool decode_target(Body *body, const char *message, Request *request, Error *err) {
    char kind = body_take_byte(body);
    *(kind == 'S' ? &request->statement : &request->portal) = body_take_string(body);
    TRY(body_end(body, message, err));
    return kind == 'S' || kind == 'P' ||
           WIRE_FAIL_OUT_OF_STEP(body->wire, err, "invalid %s message subtype %d", message,
                                 (uint8_t)kind);
}

bool request_decode(char type, Body *body, Request *out, Error *err) {
    *out = (Request){.type = type};
    switch (type) {
    case 'P': return decode_parse(body, out, err);
    case 'B': return decode_bind(body, out, err);
    case 'E': return decode_execute(body, out, err);
    default: return decode_target(body, type == 'D' ? "Describe" : "Close", out, err);
    }
}
