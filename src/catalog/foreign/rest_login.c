#include "catalog/foreign/rest_login.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/transient.h"
#include "io/remote/url.h"
#include "lake/document.h"

// A token is renewed this long before its end, or a tenth of its life before if that is less.
enum { RENEWAL_MARGIN_MS = 5 * 60 * 1000, MS_PER_SECOND = 1000 };

struct RestLogin {
    const RestOptions *options;
    const char *token_url;

    pthread_mutex_t lock; // Guards the rest, and is not held during a request.
    Arena *token_arena;
    const char *token; // NULL until one is issued.
    uint64_t renew_at_ms;
};

bool rest_login_new(const RestOptions *options, const char *base_uri, Arena *arena, RestLogin **out,
                    Error *err) {
    RestLogin *login = *out = arena_alloc(arena, sizeof *login, err);
    TRY(login);
    *login = (RestLogin){.options = options, .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(login->token_arena = arena_child(arena, NULL, err));
    // Only the user says where the credential goes, and never the catalog's configuration.
    login->token_url = lake_property(options->properties, "oauth2-server-uri");
    if (!login->token_url)
        login->token_url = arena_format(arena, err, "%s/v1/oauth/tokens", base_uri);
    return login->token_url != NULL;
}

const char *rest_describe_failure(const HttpResponse *response, const char *secret, Arena *arena,
                                  Error *err) {
    Document document = {arena, err};
    Node body;
    const Node *said = NULL;
    if (document_parse(response->body, response->body_bytes, arena, &body, err)) {
        said = node_member(node_member(&body, "error"), "message");
        if (!said) said = node_member(&body, "error_description");
        if (!said) said = node_member(&body, "message");
        if (!said) said = node_member(&body, "error");
    } else if (error_is_transient(err)) {
        return NULL;
    }
    if (!said || said->kind != JSON_STRING)
        return arena_format(arena, err, "HTTP %d", response->status);
    const char *text;
    if (!document_unquote(&document, said->text, &text)) return NULL;
    if (secret && *secret && strstr(text, secret))
        return arena_format(arena, err, "HTTP %d", response->status);
    int first_line = (int)MIN(strcspn(text, "\r\n"), sizeof err->message);
    return arena_format(arena, err, "HTTP %d: %.*s", response->status, first_line, text);
}

// ---- Asking for a token

static bool add_field(Buffer *form, const char *name, const char *value, Error *err) {
    if (!value) return true;
    TRY(value = url_encode(value, "", form->arena, err));
    buffer_format(form, "&%s=%s", name, value);
    return true;
}

// A credential without a colon is the secret alone.
static const char *client_secret(LakeProperties properties) {
    const char *credential = lake_property(properties, "credential");
    const char *colon = strchr(credential, ':');
    return colon ? colon + 1 : credential;
}

static bool write_form(LakeProperties properties, Buffer *form, Error *err) {
    const char *credential = lake_property(properties, "credential");
    const char *colon = strchr(credential, ':'), *id = NULL;
    const char *scope = lake_property(properties, "scope");
    if (colon) TRY(id = arena_text(form->arena, credential, (size_t)(colon - credential), err));
    buffer_append_text(form, "grant_type=client_credentials");
    return add_field(form, "client_id", id, err) &&
           add_field(form, "client_secret", client_secret(properties), err) &&
           add_field(form, "scope", scope ? scope : "catalog", err) &&
           add_field(form, "audience", lake_property(properties, "audience"), err) &&
           add_field(form, "resource", lake_property(properties, "resource"), err) &&
           buffer_check(form, err);
}

static bool fail_to_log_in(const RestLogin *login, const HttpResponse *response, Arena *arena,
                           Error *err) {
    const char *reason =
        rest_describe_failure(response, client_secret(login->options->properties), arena, err);
    TRY(reason);
    int status = response->status;
    bool is_refusal =
        status == HTTP_BAD_REQUEST || status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN;
    error_set(err, 0, is_refusal ? SQLSTATE_INVALID_AUTHORIZATION : SQLSTATE_IO_ERROR,
              "could not get a token from \"%s\": %s", login->token_url, reason);
    error_hint(err, "Check the %s of %s.", is_refusal ? "credential and scope" : "OAuth2 server",
               login->options->login_setting);
    return false;
}

static bool read_token(const HttpResponse *response, Arena *arena, const char **token,
                       uint64_t *lifetime_ms, Error *err) {
    Document document = {arena, err};
    Node body;
    TRY(document_parse(response->body, response->body_bytes, arena, &body, err));
    TRY(document_text(&document, &body, "access_token", REQUIRED, token));
    int64_t seconds;
    if (!node_integer(node_member(&body, "expires_in"), &seconds)) seconds = INT32_MAX;
    *lifetime_ms = (uint64_t)MIN(MAX(seconds, 0), INT32_MAX) * MS_PER_SECOND;
    return rest_check_header_text(*token, "the token", err);
}

static bool request_token(const RestLogin *login, const IoContext *io, Arena *arena,
                          const char **token, uint64_t *lifetime_ms, Error *err) {
    Buffer form = buffer_new(arena);
    TRY(write_form(login->options->properties, &form, err));
    HttpRequest request = {
        .method = HTTP_POST, .url = login->token_url, .body = form.data, .body_bytes = form.length};
    HttpResponse response;
    TRY(http_add_header(&request.headers, "Content-Type", HTTP_FORM_TYPE, arena, err));
    TRY(http_send(io, &request, arena, &response, err));
    if (response.status != HTTP_OK) return fail_to_log_in(login, &response, arena, err);
    if (read_token(&response, arena, token, lifetime_ms, err)) return true;
    error_context(err, "the reply from \"%s\"", login->token_url);
    return false;
}

// ---- Keeping it

static bool copy_kept(RestLogin *login, const char *rejected, Arena *arena, const char **out,
                      Error *err) {
    pthread_mutex_lock(&login->lock);
    bool is_good = login->token && clock_now_ms() < login->renew_at_ms &&
                   (!rejected || strcmp(rejected, login->token) != 0);
    *out = is_good ? login->token : NULL;
    bool is_copied = arena_keep_text(arena, out, err);
    pthread_mutex_unlock(&login->lock);
    return is_copied;
}

static bool keep(RestLogin *login, const char *token, uint64_t renew_at_ms, Error *err) {
    pthread_mutex_lock(&login->lock);
    arena_reset(login->token_arena);
    login->token = arena_text(login->token_arena, token, strlen(token), err);
    login->renew_at_ms = renew_at_ms;
    bool is_kept = login->token != NULL;
    pthread_mutex_unlock(&login->lock);
    return is_kept;
}

bool rest_login_token(RestLogin *login, const IoContext *io, const char *rejected, Arena *arena,
                      const char **out, Error *err) {
    *out = lake_property(login->options->properties, "token");
    if (!lake_property(login->options->properties, "credential")) return true;
    TRY(copy_kept(login, rejected, arena, out, err));
    if (*out) return true;
    uint64_t asked_at_ms = clock_now_ms(), lifetime_ms;
    TRY(request_token(login, io, arena, out, &lifetime_ms, err));
    uint64_t margin_ms = MIN(lifetime_ms / 10, RENEWAL_MARGIN_MS);
    return keep(login, *out, asked_at_ms + lifetime_ms - margin_ms, err);
}
