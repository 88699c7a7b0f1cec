// The conversation after start-up. A function here fails only when the connection has to end; an
// error in a statement is sent to the client and is no failure.
#include "pgwire/extended.h"
#include "pgwire/roster.h"

static bool report_settings(Client *client, Error *err) {
    const Settings *settings = &client->connection->settings;
    Settings *reported = &client->connection->reported;
    if (reported->version == settings->version) return true;
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        if (!setting_table[id].reported) continue;
        const char *value = settings_text(settings, id);
        if (reported->version && strcmp(value, settings_text(reported, id)) == 0) continue;
        TRY(send_parameter_status(&client->wire, setting_table[id].name, value, err));
    }
    settings_copy(reported, settings);
    return true;
}

static bool become_ready(Client *client, Error *err) {
    TRY(report_settings(client, err));
    activity_publish(client->connection);
    TRY(send_ready(&client->wire, client->connection->status, err));
    client->is_idle = true;
    return wire_flush(&client->wire, err);
}

// ---- Failures

// Sends the error in `err`, unless it is one that ends the connection.
static bool recover(Client *client, Error *err) {
    client->wire.patience = (Patience){0}; // Its statement has gone.
    if (client->wire.is_out_of_step || error_is(err, SQLSTATE_CONNECTION_FAILURE) ||
        error_is(err, SQLSTATE_ADMIN_SHUTDOWN))
        return false;
    Error report = *err;
    // Shutdown cancels queries, and the client should hear the real reason.
    if (error_is(&report, SQLSTATE_QUERY_CANCELED)) TRY(wire_check(&client->wire, err));
    script_note_failure(client->connection);
    client->has_failed = true;
    return send_report(&client->wire, SEVERITY_ERROR, &report, err);
}

// ---- Messages

static bool run_query(Client *client, size_t length, Arena *scratch, Error *err) {
    Body body;
    TRY(read_body(&client->wire, length, scratch, &body, err));
    const char *sql = body_take_string(&body);
    TRY(body_end(&body, "Query", err));
    prepared_close(client->connection, "");
    ResultSink *sink = results_expect(&client->results, NULL, 0);
    TRY(script_run(client->connection, sql, length - 1, sink, err));
    return client->results.has_begun || send_signal(&client->wire, SIGNAL_EMPTY_QUERY, err);
}

static bool refuse_function_call(Client *client, size_t length, Error *err) {
    TRY(wire_read(&client->wire, length, NULL, err));
    return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "FunctionCall messages are not supported");
}

// After the last message of an exchange, which went well or has failed with `err`.
static bool conclude(Client *client, bool ok, Error *err) {
    TRY((ok || recover(client, err)) && become_ready(client, err));
    // Only now, as the client has its answer.
    if (!client->has_failed) database_add_headroom(client->database, client->mark);
    client->has_failed = false;
    return true;
}

static bool answer_extended(Client *client, MessageHeader header, Arena *scratch, Error *err) {
    Body body;
    Request request;
    if (!read_body(&client->wire, header.length, scratch, &body, err) ||
        !request_decode(header.type, &body, &request, err) ||
        !answer_request(client, &request, scratch, err))
        TRY(recover(client, err));
    // An error goes at once, since the Flush that the client counts on will be dropped.
    return !client->has_failed || wire_flush(&client->wire, err);
}

static bool answer(Client *client, MessageHeader header, Arena *scratch, Error *err) {
    Wire *wire = &client->wire;
    if (client->has_failed && header.type != 'S') return wire_read(wire, header.length, NULL, err);
    switch (header.type) {
    case 'Q': return conclude(client, run_query(client, header.length, scratch, err), err);
    case 'F': return conclude(client, refuse_function_call(client, header.length, err), err);
    case 'S':
        return conclude(client, script_sync(client->connection, &client->results.sink, err), err);
    case 'H': return wire_flush(wire, err);
    case 'd': // These three may trail a COPY that failed, and the protocol says to ignore them.
    case 'c':
    case 'f': return wire_read(wire, header.length, NULL, err);
    default: return answer_extended(client, header, scratch, err);
    }
}

// ---- The conversation

bool client_look_ahead(Client *client, char *type, Error *err) {
    TRY(copy_link_catch_up(&client->copy_link, err));
    if (!client->ahead.type) TRY(read_header(&client->wire, &client->ahead, err));
    *type = client->ahead.type;
    return true;
}

static bool answer_next(Client *client, Error *err) {
    MessageHeader header = client->ahead;
    client->ahead.type = 0;
    if (client->is_idle && !strchr("Hdcf", header.type)) {
        client->is_idle = false;
        client->mark = database_mark(client->database);
    }
    Arena scratch;
    arena_init(&scratch, &client->account);
    bool ok = answer(client, header, &scratch, err);
    arena_release(&scratch);
    return ok;
}

static bool converse(Client *client, Error *err) {
    TRY(client_start_up(client, err));
    if (!client->connection) return true;
    client->copy_link = copy_link_new(&client->wire);
    client->connection->copy_channel = &client->copy_link.channel;
    TRY(report_settings(client, err));
    TRY(send_cancel_key(&client->wire, client->key, err) && become_ready(client, err));
    for (char type;;) {
        if (client->is_idle && !client->ahead.type) TRY(client_await_request(client, err));
        TRY(client_look_ahead(client, &type, err));
        if (type == 'X') return true;
        TRY(answer_next(client, err));
    }
}

void client_serve(Client *client) {
    results_init(&client->results, &client->wire);
    arena_init(&client->arena, &client->account);
    Error err = {0};
    bool ended_well = converse(client, &err);
    roster_dismiss(client->roster, client, ended_well ? NULL : &err);
    arena_release(&client->arena);
    bool has_gone = error_is(&err, SQLSTATE_CONNECTION_FAILURE);
    client_close(client, ended_well || has_gone ? NULL : &err);
}

void client_close(Client *client, const Error *reason) {
    Error ignored;
    bool told = reason && send_report(&client->wire, SEVERITY_FATAL, reason, &ignored);
    UNUSED(told); // The connection ends either way.
    wire_close(&client->wire);
}
