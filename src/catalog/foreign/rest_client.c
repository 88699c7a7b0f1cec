#include "catalog/foreign/rest_client.h"

#include <pthread.h>
#include <strings.h>

#include "base/c_string.h"
#include "base/transient.h"
#include "catalog/foreign/rest_login.h"
#include "io/remote/url.h"

#define DELEGATION_HEADER "X-Iceberg-Access-Delegation"

enum { STATUS_TOKEN_EXPIRED = 419 }; // Iceberg's own.

struct RestClient {
    const RestOptions *options;
    const char *base_uri; // With no slash at its end.
    RestLogin *login;

    pthread_mutex_t lock; // For making the setup, and is not held during a request.
    Arena *setup_arena;
    _Atomic(const RestSetup *) setup; // NULL until the catalog has answered.
};

static const char *without_end_slashes(const char *text, Arena *arena, Error *err) {
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == '/')
        length--;
    return arena_text(arena, text, length, err);
}

bool rest_client_new(const RestOptions *options, Arena *arena, RestClient **out, Error *err) {
    RestClient *client = *out = arena_alloc(arena, sizeof *client, err);
    TRY(client);
    *client = (RestClient){.options = options, .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(client->setup_arena = arena_child(arena, NULL, err));
    TRY(client->base_uri = without_end_slashes(options->uri, arena, err));
    return rest_login_new(options, client->base_uri, arena, &client->login, err);
}

// ---- Properties

const char *rest_property(const RestSetup *setup, const char *key) {
    const char *value = lake_property(setup->overrides, key);
    if (!value) value = lake_property(setup->given, key);
    return value ? value : lake_property(setup->defaults, key);
}

bool rest_read_properties(const Document *document, const Node *object, LakeProperties *out) {
    *out = (LakeProperties){0};
    for (uint32_t i = 0; object && object->kind == JSON_OBJECT && i < object->count; i++) {
        const Node *member = &object->items[i];
        if (member->kind == JSON_NULL || !json_is_scalar(member->text)) continue;
        LakeProperty property;
        TRY(document_unquote(document, member->key, &property.key));
        if (member->kind == JSON_STRING)
            TRY(document_unquote(document, member->text, &property.value));
        else
            TRY(property.value = arena_text(document->arena, member->text.at,
                                            cursor_left(&member->text), document->err));
        TRY(ARRAY_PUSH(document->arena, out, property, document->err));
    }
    return true;
}

// ---- One request

typedef struct Exchange {
    RestClient *client;
    const RestSetup *setup; // For /v1/config, it has only the user's properties.
    const IoContext *io;
    const char *url, *action;
    Arena *arena;
    Error *err;
} Exchange;

// The first with a name wins.
static bool add_header(const Exchange *exchange, HttpHeaders *headers, const char *name,
                       const char *value) {
    return http_find_header(*headers, name) ||
           (rest_check_header_text(name, "a header", exchange->err) &&
            rest_check_header_text(value, "a header", exchange->err) &&
            http_add_header(headers, name, value, exchange->arena, exchange->err));
}

static bool add_property_headers(const Exchange *exchange, LakeProperties properties,
                                 HttpHeaders *headers) {
    for (uint32_t i = 0; i < properties.count; i++) {
        const LakeProperty *property = &properties.items[i];
        if (text_starts_with(property->key, HEADER_PREFIX))
            TRY(add_header(exchange, headers, property->key + strlen(HEADER_PREFIX),
                           property->value));
    }
    return true;
}

// A redirect is not followed, since it might lead to another host.
static bool send_once(const Exchange *exchange, const char *token, HttpResponse *out) {
    HttpRequest request = {.method = HTTP_GET, .url = exchange->url};
    HttpHeaders *headers = &request.headers;
    if (token) {
        const char *bearer = arena_format(exchange->arena, exchange->err, "Bearer %s", token);
        TRY(bearer && add_header(exchange, headers, "Authorization", bearer));
    }
    TRY(add_property_headers(exchange, exchange->setup->overrides, headers) &&
        add_property_headers(exchange, exchange->setup->given, headers) &&
        add_property_headers(exchange, exchange->setup->defaults, headers));
    TRY(add_header(exchange, headers, "Accept", "application/json") &&
        add_header(exchange, headers, DELEGATION_HEADER, "vended-credentials"));
    if (http_send(exchange->io, &request, exchange->arena, out, exchange->err)) return true;
    if (error_is(exchange->err, SQLSTATE_IO_ERROR))
        error_hint(exchange->err, "Check %s, and that the catalog is running.",
                   exchange->client->options->uri_setting);
    return false;
}

static bool rejects_token(const HttpResponse *response) {
    return response->status == HTTP_UNAUTHORIZED || response->status == STATUS_TOKEN_EXPIRED;
}

// `*token` is the last that was sent, or NULL.
static bool send_with_login(const Exchange *exchange, const char **token, HttpResponse *out) {
    RestLogin *login = exchange->client->login;
    TRY(rest_login_token(login, exchange->io, NULL, exchange->arena, token, exchange->err));
    TRY(send_once(exchange, *token, out));
    if (!*token || !rejects_token(out)) return true;
    const char *rejected = *token;
    TRY(rest_login_token(login, exchange->io, rejected, exchange->arena, token, exchange->err));
    return strcmp(rejected, *token) == 0 || send_once(exchange, *token, out);
}

static const char *sqlstate_of(const Exchange *exchange, const HttpResponse *response) {
    if (rejects_token(response)) return SQLSTATE_INVALID_AUTHORIZATION;
    if (response->status == HTTP_FORBIDDEN) return SQLSTATE_INSUFFICIENT_PRIVILEGE;
    if (response->status == HTTP_NOT_FOUND && exchange->setup->base_url)
        return SQLSTATE_UNDEFINED_TABLE;
    return SQLSTATE_SYSTEM_ERROR;
}

static bool fail_with_reply(const Exchange *exchange, const char *token,
                            const HttpResponse *response) {
    const RestOptions *options = exchange->client->options;
    Error *err = exchange->err;
    const char *reason = rest_describe_failure(response, token, exchange->arena, err);
    TRY(reason);
    int status = response->status;
    error_set(err, 0, sqlstate_of(exchange, response), "could not %s at \"%s\": %s",
              exchange->action, exchange->client->base_uri, reason);
    if (rejects_token(response))
        error_hint(err, "The login is missing, wrong or expired. Check %s.",
                   options->login_setting);
    else if (status == HTTP_FORBIDDEN)
        error_hint(err, "Check what the catalog grants to the login in %s.",
                   options->login_setting);
    else if (status >= HTTP_MOVED && status < HTTP_BAD_REQUEST)
        error_hint(err, "The catalog has moved. Change %s.", options->uri_setting);
    else if (status < HTTP_INTERNAL_ERROR && !exchange->setup->base_url)
        error_hint(err, "Check %s, and %s, which ends before /v1.", options->warehouse_setting,
                   options->uri_setting);
    return false;
}

static bool exchange_json(const Exchange *exchange, RestReply *out) {
    HttpResponse response;
    *out = (RestReply){0};
    const char *token;
    TRY(send_with_login(exchange, &token, &response));
    out->status = response.status;
    if (response.status != HTTP_OK) return fail_with_reply(exchange, token, &response);
    bool is_json = document_parse(response.body, response.body_bytes, exchange->arena, &out->body,
                                  exchange->err);
    if (is_json && out->body.kind == JSON_OBJECT) return true;
    TRY(is_json || !error_is_transient(exchange->err));
    error_set(exchange->err, 0, SQLSTATE_SYSTEM_ERROR,
              "could not %s at \"%s\": the reply is not a JSON object", exchange->action,
              exchange->client->base_uri);
    error_hint(exchange->err, "Check that %s is that of an Iceberg REST catalog.",
               exchange->client->options->uri_setting);
    return false;
}

// ---- The catalog's configuration

// The catalog may move its clients to another path, but their tokens are not for another host.
static const char *choose_uri(const RestClient *client, const RestSetup *setup) {
    const char *own = client->base_uri, *other = lake_property(setup->overrides, "uri");
    return other && rest_check_uri(other, &(Error){0}) && url_has_same_origin(own, other) ? other
                                                                                          : own;
}

static bool make_setup(const RestClient *client, const Node *reply, RestSetup *setup, Error *err) {
    Arena *arena = client->setup_arena;
    Document document = {arena, err};
    setup->given = client->options->properties;
    TRY(rest_read_properties(&document, node_member(reply, "overrides"), &setup->overrides));
    TRY(rest_read_properties(&document, node_member(reply, "defaults"), &setup->defaults));
    const char *separator = rest_property(setup, "namespace-separator");
    const char *prefix = rest_property(setup, "prefix");
    const char *uri = without_end_slashes(choose_uri(client, setup), arena, err);
    // Catalogs send these two percent-encoded already, and a prefix may have several parts.
    TRY(uri && (setup->separator =
                    url_encode(separator && *separator ? separator : "%1F", "%", arena, err)));
    TRY(prefix = url_encode(prefix ? prefix + strspn(prefix, "/") : "", "%/:@", arena, err));
    const char *url = arena_format(arena, err, "%s/v1/%s", uri, prefix);
    return url && (setup->base_url = without_end_slashes(url, arena, err));
}

static bool keep_setup(RestClient *client, const Node *reply, Error *err) {
    if (client->setup) return true; // Another thread was first.
    arena_reset(client->setup_arena);
    RestSetup *setup = arena_alloc(client->setup_arena, sizeof *setup, err);
    TRY(setup && make_setup(client, reply, setup, err));
    client->setup = setup;
    return true;
}

bool rest_setup(RestClient *client, const IoContext *io, Arena *scratch, const RestSetup **out,
                Error *err) {
    *out = client->setup;
    if (*out) return true;
    RestSetup own = {.given = client->options->properties};
    const char *warehouse = lake_property(own.given, "warehouse");
    if (warehouse) TRY(warehouse = url_encode(warehouse, "", scratch, err));
    const char *url = arena_format(scratch, err, "%s/v1/config%s%s", client->base_uri,
                                   warehouse ? "?warehouse=" : "", warehouse ? warehouse : "");
    Exchange exchange = {client, &own, io, url, "open the catalog", scratch, err};
    RestReply reply;
    TRY(url && exchange_json(&exchange, &reply));
    pthread_mutex_lock(&client->lock);
    bool is_kept = keep_setup(client, &reply.body, err);
    pthread_mutex_unlock(&client->lock);
    *out = client->setup;
    return is_kept;
}

bool rest_get(RestClient *client, const IoContext *io, const char *path, const char *action,
              Arena *arena, RestReply *out, Error *err) {
    Exchange exchange = {.client = client, .io = io, .action = action, .arena = arena, .err = err};
    *out = (RestReply){0};
    TRY(rest_setup(client, io, arena, &exchange.setup, err));
    TRY(exchange.url = arena_format(arena, err, "%s%s", exchange.setup->base_url, path));
    return exchange_json(&exchange, out);
}
