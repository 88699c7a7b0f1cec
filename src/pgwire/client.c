// The conversation after start-up. A function here fails only when the connection has to end; an
// error in a statement is sent to the client and is no failure.
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "pgwire/roster.h"

#define MAX_LARGE_MESSAGE_BYTES (256 * MIB) // For those that carry SQL or data.
#define MAX_SMALL_MESSAGE_BYTES 10000

typedef struct Message {
    char type;
    size_t length; // Of the body, which has not been read yet.
} Message;

// ---- Results

static bool begin_result(ResultSink *sink, const Statement *statement, Error *err) {
    Client *client = (Client *)sink;
    client->answered = true;
    for (uint32_t i = 0; i < statement->notices.count; i++) {
        const Notice *notice = &statement->notices.items[i];
        TRY(send_report(&client->wire, notice->is_warning ? SEVERITY_WARNING : SEVERITY_NOTICE,
                        &notice->report, err));
    }
    if (!statement->returns_rows) return true;

    TRY(client->tuples = tuple_writer_new(statement->column_count, NULL, statement->session.zone,
                                          statement->arena, err));
    return send_row_description(&client->wire, statement->columns, statement->column_count, err);
}

static bool take_rows(ResultSink *sink, const Batch *batch, Error *err) {
    Client *client = (Client *)sink;
    return send_rows(&client->wire, client->tuples, batch, 0, batch->row_count, err);
}

static bool end_result(ResultSink *sink, const Statement *statement, Error *err) {
    return send_command_complete(&((Client *)sink)->wire, statement_tag(statement).text, err);
}

// Flushing lets rows that come slowly reach the client as they come.
static bool watch(ResultSink *sink, Error *err) {
    Wire *wire = &((Client *)sink)->wire;
    return wire_check(wire, err) && wire_flush(wire, err);
}

// ---- Messages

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
    TRY(send_ready(&client->wire, client->connection->status, err));
    return wire_flush(&client->wire, err);
}

// Sends the error in `err`, unless it is one that ends the connection.
static bool recover(Client *client, Error *err) {
    if (error_is(err, SQLSTATE_CONNECTION_FAILURE) || error_is(err, SQLSTATE_ADMIN_SHUTDOWN) ||
        error_is(err, SQLSTATE_PROTOCOL_VIOLATION))
        return false;
    Error report = *err;
    // Shutdown cancels queries, and the client should hear the real reason.
    if (error_is(&report, SQLSTATE_QUERY_CANCELED)) TRY(wire_check(&client->wire, err));
    connection_note_failure(client->connection);
    return send_report(&client->wire, SEVERITY_ERROR, &report, err);
}

static bool read_body(Wire *wire, size_t length, Arena *arena, const char **out, Error *err) {
    if (length <= WIRE_INPUT_BYTES) return wire_borrow(wire, length, out, err);
    char *body = arena_bytes(arena, length, err);
    *out = body;
    // A body that there is no memory for is still read, to stay in step with the client.
    return wire_read(wire, length, body, err) && body;
}

static bool run_query(Client *client, size_t length, Arena *arena, Error *err) {
    const char *sql;
    TRY(read_body(&client->wire, length, arena, &sql, err));
    if (length == 0 || strnlen(sql, length) != length - 1)
        return FAIL(err, SQLSTATE_PROTOCOL_VIOLATION, "invalid string in a Query message");
    client->answered = false;
    TRY(script_run(client->connection, sql, length - 1, &client->sink, err));
    return client->answered || send_empty_query(&client->wire, err);
}

// The client cannot be told, so the log is. If nobody reads the log, the line is dropped rather
// than hold up the thread.
static void log_lost_client(const Client *client) {
    struct pollfd log = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&log, 1, 0) <= 0) return;
    (void)fprintf(stderr, "tarn: connection to client lost during a query of user \"%s\"\n",
                  client->connection->options.user);
}

static bool answer_query(Client *client, size_t length, Error *err) {
    Arena arena;
    arena_init(&arena, &client->account);
    Database *database = client->connection->database;
    MemoryMark mark = database_mark(database);
    bool ok = run_query(client, length, &arena, err);
    arena_release(&arena);
    if (!ok && error_is(err, SQLSTATE_CONNECTION_FAILURE)) log_lost_client(client);
    TRY((ok || recover(client, err)) && become_ready(client, err));
    if (ok) database_add_headroom(database, mark); // Only now, as the client has its answer.
    return true;
}

static bool refuse_extended_query(Client *client, Error *err) {
    error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED,
              "the extended query protocol is not supported yet");
    error_hint(err, "Use simple queries, with no parameters or prepared statements: ClientCursor "
                    "in psycopg, preferQueryMode=simple in JDBC.");
    return recover(client, err) && wire_flush(&client->wire, err);
}

static bool refuse_function_call(Client *client, Error *err) {
    error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED, "FunctionCall messages are not supported");
    return recover(client, err) && become_ready(client, err);
}

static bool read_header(Wire *wire, Message *out, Error *err) {
    const char *header;
    TRY(wire_borrow(wire, 5, &header, err));
    char type = header[0];
    bool is_large = type && strchr("QPBFd", type);
    if (!is_large && !(type && strchr("DECHSXcf", type)))
        return FAIL(err, SQLSTATE_PROTOCOL_VIOLATION, "invalid frontend message type %d",
                    (uint8_t)type);
    size_t length = wire_load_u32(header + 1);
    size_t limit = is_large ? MAX_LARGE_MESSAGE_BYTES : MAX_SMALL_MESSAGE_BYTES;
    if (length < 4 || length > limit)
        return FAIL(err, SQLSTATE_PROTOCOL_VIOLATION,
                    "invalid message length %zu: a message of type '%c' has 4 to %zu bytes", length,
                    type, limit);
    *out = (Message){.type = type, .length = length - 4};
    return true;
}

// After an error in the extended protocol, messages are dropped until a Sync.
static bool answer(Client *client, Message message, bool *awaits_sync, Error *err) {
    if (message.type == 'Q' && !*awaits_sync) return answer_query(client, message.length, err);
    TRY(wire_read(&client->wire, message.length, NULL, err));
    if (*awaits_sync && message.type != 'S') return true;
    switch (message.type) {
    case 'S': *awaits_sync = false; return become_ready(client, err);
    case 'F': return refuse_function_call(client, err);
    case 'H': // Flush: no output is ever held back between messages.
    case 'd': // These three may trail a COPY that failed, and the protocol says to ignore them.
    case 'c':
    case 'f': return true;
    default: *awaits_sync = true; return refuse_extended_query(client, err);
    }
}

static bool converse(Client *client, Error *err) {
    TRY(client_start_up(client, err));
    if (!client->connection) return true;
    TRY(report_settings(client, err));
    TRY(send_cancel_key(&client->wire, client->key, err) && become_ready(client, err));
    for (bool awaits_sync = false;;) {
        Message message;
        TRY(read_header(&client->wire, &message, err));
        if (message.type == 'X') return true;
        TRY(answer(client, message, &awaits_sync, err));
    }
}

void client_serve(Client *client) {
    client->sink = (ResultSink){begin_result, take_rows, end_result, watch};
    arena_init(&client->arena, &client->account);
    Error err = {0};
    bool ended_well = converse(client, &err);
    roster_dismiss(client->roster, client);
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
