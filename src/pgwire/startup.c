// The start of a connection: encryption requests, cancel requests, the user and the parameters.
#include <ctype.h>

#include "base/big_endian.h"
#include "base/logger.h"
#include "base/utf8.h"
#include "pgwire/gate.h"
#include "pgwire/roster.h"

enum {
    MAX_PACKET_BYTES = 10000, // As in PostgreSQL.
    CANCEL_REQUEST = 80877102,
    SSL_REQUEST = 80877103,
    GSSENC_REQUEST = 80877104,
};

typedef struct Packet {
    uint32_t code; // A request, or the protocol's version.
    const char *body;
    size_t length;
} Packet;

typedef struct Parameter {
    const char *name, *value;
} Parameter;

typedef struct Greeting {
    const char *user, *database;
    int64_t user_id; // Once the client has proved who it is.
    char *options;
    ARRAY(Parameter) settings;
    ARRAY(const char *) extensions; // Of the protocol; tarn knows none.
} Greeting;

#define VIOLATION(err, ...) FAIL(err, SQLSTATE_PROTOCOL_VIOLATION, __VA_ARGS__)

static bool read_packet(Wire *wire, Packet *out, Error *err) {
    const char *bytes;
    TRY(wire_borrow(wire, 4, &bytes, err));
    uint32_t length = load_be32(bytes);
    if (length < 8 || length > MAX_PACKET_BYTES)
        return VIOLATION(err, "invalid length of startup packet");
    TRY(wire_borrow(wire, length - 4, &bytes, err));
    *out = (Packet){.code = load_be32(bytes), .body = bytes + 4, .length = length - 8};
    return true;
}

// A client may ask once for each kind of encryption, and goes on in clear text when declined.
static bool negotiate_encryption(Client *client, Packet *out, Error *err) {
    Wire *wire = &client->wire;
    bool asked_ssl = false;
    bool asked_gssenc = false;
    for (;;) {
        TRY(read_packet(wire, out, err));
        if (out->code != SSL_REQUEST && out->code != GSSENC_REQUEST) return true;
        bool *asked = out->code == SSL_REQUEST ? &asked_ssl : &asked_gssenc;
        if (*asked || wire->tls || out->length > 0)
            return VIOLATION(err, "invalid encryption request");
        *asked = true;
        if (out->code == SSL_REQUEST) {
            TRY(gate_offer_tls(client->gate, wire, err));
        } else {
            buffer_append_char(&wire->output, 'N');
            TRY(wire_flush(wire, err));
        }
    }
}

static bool add_parameter(Greeting *greeting, const char *name, char *value, Arena *arena,
                          Error *err) {
    if (strcmp(name, "user") == 0) {
        greeting->user = value;
    } else if (strcmp(name, "database") == 0) {
        greeting->database = value;
    } else if (strcmp(name, "options") == 0) {
        greeting->options = value;
    } else if (strcmp(name, "replication") == 0) {
        bool wanted;
        if (!boolean_parse(value, &wanted) || wanted)
            return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "replication is not supported");
    } else if (strncmp(name, "_pq_.", strlen("_pq_.")) == 0) {
        return ARRAY_PUSH(arena, &greeting->extensions, name, err);
    } else {
        return ARRAY_PUSH(arena, &greeting->settings, ((Parameter){name, value}), err);
    }
    return true;
}

// The body is pairs of strings, and then an empty string.
static bool parse_greeting(const Packet *packet, Arena *arena, Greeting *out, Error *err) {
    char *at = arena_text(arena, packet->body, packet->length, err);
    TRY(at);
    const char *end = at + packet->length;
    while (at < end && *at) {
        char *name = at;
        char *value = name + strlen(name) + 1;
        if (value >= end) break;
        at = value + strlen(value) + 1;
        if (!utf8_is_valid(name, strlen(name)) || !utf8_is_valid(value, strlen(value)))
            return FAIL(err, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                        "startup parameter \"%s\" is not valid UTF-8", name);
        TRY(add_parameter(out, name, value, arena, err));
    }
    if (at != end - 1 || *at) return VIOLATION(err, "invalid startup packet layout");
    if (!out->user || !*out->user)
        return FAIL(err, SQLSTATE_INVALID_AUTHORIZATION, "no user name in the startup packet");
    if (!out->database || !*out->database) out->database = out->user;
    return true;
}

// Cuts the next word out of `*text`, or returns NULL. A backslash protects the next character.
static char *next_word(char **text) {
    char *from = *text;
    while (isspace((unsigned char)*from))
        from++;
    if (!*from) return NULL;
    char *word = from;
    char *to = from;
    while (*from && !isspace((unsigned char)*from)) {
        if (*from == '\\' && from[1]) from++;
        *to++ = *from++;
    }
    *text = *from ? from + 1 : from;
    *to = '\0';
    return word;
}

// `options` holds words of the forms `-c name=value`, `-cname=value` and `--name=value`.
static bool apply_options(Connection *connection, char *options, Error *err) {
    for (char *word = next_word(&options); word; word = next_word(&options)) {
        char *name = NULL;
        if (strcmp(word, "-c") == 0)
            name = next_word(&options);
        else if (word[0] == '-' && (word[1] == 'c' || word[1] == '-'))
            name = word + 2;
        char *equals = name ? strchr(name, '=') : NULL;
        if (!equals)
            return FAIL(err, SQLSTATE_SYNTAX_ERROR,
                        "invalid connection option \"%s\": expected -c name=value",
                        name ? name : word);
        *equals = '\0';
        for (char *dash = strchr(name, '-'); dash; dash = strchr(dash, '-'))
            *dash = '_';
        TRY(connection_set_default(connection, name, equals + 1, err));
    }
    return true;
}

// psql hangs up to ask for the password, which is no failure worth a line.
static bool authenticate(Client *client, Greeting *greeting, Error *err) {
    Arena scratch;
    arena_init(&scratch, &client->account);
    bool ok = gate_authenticate(client->gate, &client->wire, greeting->user, &scratch,
                                &greeting->user_id, err);
    arena_release(&scratch);
    if (!ok && !error_is(err, SQLSTATE_CONNECTION_FAILURE))
        log_event(LOG_WARN, "auth", "login failed", LOG_TEXT("user", greeting->user),
                  LOG_TEXT("reason", err->message));
    return ok;
}

static bool open_connection(Client *client, const Greeting *greeting, Error *err) {
    ConnectionOptions options = {.user = greeting->user,
                                 .user_id = greeting->user_id,
                                 .database_name = greeting->database,
                                 .file_access = FILE_ACCESS_CONFINED};
    Connection *connection;
    TRY(connection_open(client->database, &options, &client->arena, &connection, err));
    TRY(connection_set_default(connection, "role", NO_ROLE, err)); // Which sets is_superuser.
    if (greeting->options) TRY(apply_options(connection, greeting->options, err));
    for (uint32_t i = 0; i < greeting->settings.count; i++) {
        const Parameter *setting = &greeting->settings.items[i];
        TRY(connection_set_default(connection, setting->name, setting->value, err));
    }
    Peer *peer = &client->peer;
    if (client->wire.tls)
        tls_describe(client->wire.tls, &peer->tls_version, &peer->cipher, &peer->cipher_bits);
    return roster_admit(client->roster, client, connection, err);
}

static bool greet(Client *client, const Packet *packet, Error *err) {
    if (packet->code >> 16 != PROTOCOL_VERSION >> 16)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "unsupported frontend protocol %u.%u: server supports 3.0", packet->code >> 16,
                    packet->code & 0xFFFF);
    Greeting greeting = {0};
    TRY(parse_greeting(packet, &client->arena, &greeting, err));
    if (packet->code != PROTOCOL_VERSION || greeting.extensions.count > 0)
        TRY(send_protocol_version(&client->wire, greeting.extensions.items,
                                  greeting.extensions.count, err));
    return authenticate(client, &greeting, err) && open_connection(client, &greeting, err);
}

bool client_start_up(Client *client, Error *err) {
    wire_set_timeout(&client->wire, client->config->startup_timeout_ms);
    Packet packet;
    TRY(negotiate_encryption(client, &packet, err));
    if (packet.code != CANCEL_REQUEST) {
        TRY(greet(client, &packet, err));
    } else if (packet.length == sizeof(CancelKey)) {
        CancelKey key = {load_be32(packet.body), load_be32(packet.body + 4)};
        roster_cancel(client->roster, key);
    }
    wire_set_timeout(&client->wire, 0);
    return true;
}
