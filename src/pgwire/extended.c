#include "pgwire/extended.h"

#include "base/utf8.h"
#include "engine/transaction.h"
#include "vector/binary/binary_format.h"
#include "vector/pg_type.h"

enum { FORMAT_TEXT, FORMAT_BINARY };

static bool check_name(const char *name, Error *err) {
    return !name || utf8_check_text(name, strlen(name), err);
}

static bool answer_parse(Client *client, const Request *request, Arena *scratch, Error *err) {
    NumberList oids = request->type_oids;
    Type *types = arena_array(scratch, oids.count, sizeof *types, err);
    TRY(types);
    for (size_t i = 0; i < oids.count; i++)
        TRY(pg_type_to_type(load_be32(oids.bytes + i * sizeof(uint32_t)), -1, scratch, &types[i],
                            err));
    TRY(script_prepare(client->connection, request->statement, request->sql, strlen(request->sql),
                       types, oids.count, &client->results.sink, err));
    return send_signal(&client->wire, SIGNAL_PARSE_COMPLETE, err);
}

// ---- Bind

// No code means text, and a single code is for all.
static bool read_format(NumberList formats, size_t index, bool *is_binary, Error *err) {
    int16_t code = FORMAT_TEXT;
    if (formats.count == 1) index = 0;
    if (formats.count > 0) code = (int16_t)load_be16(formats.bytes + index * sizeof code);
    *is_binary = code == FORMAT_BINARY;
    return code == FORMAT_TEXT || code == FORMAT_BINARY ||
           FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "unsupported format code: %d", code);
}

static bool check_parameter_counts(const Request *request, const Prepared *prepared, Error *err) {
    uint16_t format_count = request->parameter_formats.count;
    if (format_count > 1 && format_count != request->parameter_count)
        return FAIL(err, SQLSTATE_PROTOCOL_VIOLATION,
                    "bind message has %u parameter formats but %u parameters", format_count,
                    request->parameter_count);
    return request->parameter_count == prepared->parameter_count ||
           FAIL(err, SQLSTATE_PROTOCOL_VIOLATION,
                "bind message supplies %u parameters, but prepared statement \"%s\" requires %u",
                request->parameter_count, prepared->name, prepared->parameter_count);
}

static bool read_parameter(Portal *portal, uint32_t index, bool is_binary, Body *body, Error *err) {
    Connection *connection = portal->connection;
    Type type = portal->prepared->parameter_types[index];
    Value *value = &portal->values[index];
    uint32_t length = body_take_u32(body);
    if (length == BINARY_NULL_LENGTH) {
        *value = value_null(type);
        return true;
    }
    const char *bytes = body_take_bytes(body, length);
    if (!is_binary)
        return prepared_read_text(connection, portal->prepared, index, bytes, length,
                                  &portal->arena, value, err);
    TRY(bytes = arena_text(&portal->arena, bytes, length, err));
    if (binary_parse_value(type, (TextCursor){bytes, bytes + length},
                           settings_zone(&connection->settings), &portal->arena, value, err))
        return true;
    error_context(err, "parameter $%u", index + 1);
    return false;
}

static bool read_parameters(Portal *portal, const Request *request, Error *err) {
    Body body = request->parameters;
    for (uint32_t i = 0; i < request->parameter_count; i++) {
        bool is_binary;
        TRY(read_format(request->parameter_formats, i, &is_binary, err));
        TRY(read_parameter(portal, i, is_binary, &body, err));
    }
    return true;
}

static bool read_result_formats(Portal *portal, NumberList formats, Error *err) {
    if (!portal->returns_rows || formats.count == 0) return true;
    if (formats.count > 1 && formats.count != portal->column_count)
        return FAIL(err, SQLSTATE_PROTOCOL_VIOLATION,
                    "bind message has %u result formats but query has %u columns", formats.count,
                    portal->column_count);
    bool *is_binary = arena_array(&portal->arena, portal->column_count, sizeof *is_binary, err);
    TRY(portal->is_binary = is_binary);
    for (uint32_t i = 0; i < portal->column_count; i++)
        TRY(read_format(formats, i, &is_binary[i], err));
    return true;
}

static bool answer_bind(Client *client, const Request *request, Error *err) {
    const Prepared *prepared;
    TRY(prepared_find(client->connection, request->statement, &prepared, err));
    TRY(check_parameter_counts(request, prepared, err));
    Portal *portal;
    TRY(portal_create_for(client->connection, request->portal, prepared, &portal, err));
    TRY(read_parameters(portal, request, err) && script_bind(portal, &client->results.sink, err));
    TRY(read_result_formats(portal, request->result_formats, err));
    return send_signal(&client->wire, SIGNAL_BIND_COMPLETE, err);
}

// ---- Describe, Execute and Close

static bool describe_statement(Client *client, const char *name, Error *err) {
    Wire *wire = &client->wire;
    const Prepared *prepared;
    TRY(prepared_find(client->connection, name, &prepared, err));
    TRY(check_describable(prepared, err));
    if (prepared->returns_rows) TRY(check_not_failed(client->connection, NULL, err));
    TRY(send_parameter_description(wire, prepared->parameter_types, prepared->parameter_count,
                                   err));
    if (!prepared->returns_rows) return send_signal(wire, SIGNAL_NO_DATA, err);
    return send_row_description(wire, prepared->columns, prepared->sources, NULL,
                                prepared->column_count, err);
}

static bool describe_portal(Client *client, const char *name, Error *err) {
    Portal *portal;
    TRY(portal_find(client->connection, "portal", name, &portal, err));
    if (!portal->returns_rows) return send_signal(&client->wire, SIGNAL_NO_DATA, err);
    TRY(check_not_failed(client->connection, NULL, err));
    return send_row_description(&client->wire, portal->columns, portal->sources, portal->is_binary,
                                portal->column_count, err);
}

static bool answer_execute(Client *client, const Request *request, Error *err) {
    Portal *portal;
    TRY(portal_find(client->connection, "portal", request->portal, &portal, err));
    if (!portal->ast) return send_signal(&client->wire, SIGNAL_EMPTY_QUERY, err);
    // Waiting for the next message delays nothing: no answer is owed before a Flush or a Sync.
    char next_type = 0;
    if (script_may_retry(portal)) TRY(client_look_ahead(client, &next_type, err));
    ResultSink *sink = results_expect(&client->results, portal, request->max_rows);
    return script_execute(portal, request->max_rows, next_type == 'S', sink, err);
}

static bool answer_close(Client *client, const Request *request, Error *err) {
    if (request->statement)
        prepared_close(client->connection, request->statement);
    else
        portal_close(client->connection, request->portal);
    return send_signal(&client->wire, SIGNAL_CLOSE_COMPLETE, err);
}

bool answer_request(Client *client, const Request *request, Arena *scratch, Error *err) {
    TRY(check_name(request->statement, err) && check_name(request->portal, err));
    switch (request->type) {
    case 'P': return answer_parse(client, request, scratch, err);
    case 'B': return answer_bind(client, request, err);
    case 'E': return answer_execute(client, request, err);
    case 'C': return answer_close(client, request, err);
    default:
        return request->statement ? describe_statement(client, request->statement, err)
                                  : describe_portal(client, request->portal, err);
    }
}
