// GCS's bearer token: OAuth 2.0 gives one for a service account's signature or a user's refresh
// token.
#include <inttypes.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include "base/buffer.h"
#include "base/c_string.h"
#include "base/clock.h"
#include "io/remote/credentials.h"
#include "io/remote/environment.h"
#include "io/remote/flat_document.h"
#include "io/remote/http.h"
#include "io/remote/url.h"
#include "io/store/store.h"

#define TOKEN_URL "https://oauth2.googleapis.com/token"
#define SCOPE "https://www.googleapis.com/auth/devstorage.read_write"
enum { ASSERTION_LIFE_S = 3600, MAX_SIGNATURE_BYTES = 1024 };

static bool require(FlatDocument file, const char *name, const char **out, Error *err) {
    *out = flat_document_find(file, "", name);
    return *out || FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "it has no \"%s\"", name);
}

// ---- A service account's assertion, which is a JSON Web Token

static void append_base64url(Buffer *out, const void *data, size_t bytes) {
    char *room = buffer_room(out, divide_up(bytes, 3) * 4 + 1);
    if (!room) return;
    EVP_EncodeBlock((uint8_t *)room, data, (int)bytes);
    for (char *at = room; *at && *at != '='; at++, out->length++) {
        if (*at == '+') *at = '-';
        if (*at == '/') *at = '_';
    }
}

static bool append_signature(Buffer *token, const char *pem, Error *err) {
    TRY(buffer_check(token, err));
    BIO *source = BIO_new_mem_buf(pem, -1);
    // The empty password keeps OpenSSL from asking the terminal for one.
    EVP_PKEY *key = source ? PEM_read_bio_PrivateKey(source, NULL, NULL, (void *)"") : NULL;
    EVP_MD_CTX *signer = EVP_MD_CTX_new();
    uint8_t signature[MAX_SIGNATURE_BYTES];
    size_t bytes = sizeof signature;
    bool ok =
        key && signer && EVP_DigestSignInit(signer, NULL, EVP_sha256(), NULL, key) == 1 &&
        EVP_DigestSign(signer, signature, &bytes, (const uint8_t *)token->data, token->length) == 1;
    EVP_MD_CTX_free(signer);
    EVP_PKEY_free(key);
    BIO_free(source);
    ERR_clear_error();
    if (!ok) return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "its \"private_key\" cannot sign");
    buffer_append_char(token, '.');
    append_base64url(token, signature, bytes);
    return true;
}

static bool write_assertion(FlatDocument file, const char *audience, Buffer *form, Error *err) {
    static const char header[] = "{\"alg\":\"RS256\",\"typ\":\"JWT\"}";
    const char *account, *key;
    TRY(require(file, "client_email", &account, err) && require(file, "private_key", &key, err));
    int64_t now_s = clock_unix_ms() / 1000;
    const char *claims = arena_format(form->arena, err,
                                      "{\"iss\":\"%s\",\"scope\":\"" SCOPE
                                      "\",\"aud\":\"%s\",\"iat\":%" PRId64 ",\"exp\":%" PRId64 "}",
                                      account, audience, now_s, now_s + ASSERTION_LIFE_S);
    TRY(claims);
    Buffer token = buffer_new(form->arena);
    append_base64url(&token, header, strlen(header));
    buffer_append_char(&token, '.');
    append_base64url(&token, claims, strlen(claims));
    TRY(append_signature(&token, key, err) && buffer_check(&token, err));
    buffer_append_text(
        form, "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer&assertion=");
    buffer_append(form, token.data, token.length);
    return true;
}

// ---- Tokens

static bool write_refresh(FlatDocument file, Buffer *form, Error *err) {
    static const char *const names[] = {"client_id", "client_secret", "refresh_token"};
    buffer_append_text(form, "grant_type=refresh_token");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *text;
        TRY(require(file, names[i], &text, err) && (text = url_encode(text, "", form->arena, err)));
        buffer_format(form, "&%s=%s", names[i], text);
    }
    return true;
}

static bool fetch_token(const IoContext *io, const HttpRequest *request, Arena *arena,
                        Credentials *out, Error *err) {
    HttpResponse response;
    FlatDocument reply;
    TRY(http_send(io, request, arena, &response, err));
    if (!flat_document_read_json(response.body, response.body_bytes, arena, &reply, err)) {
        TRY(!error_is(err, SQLSTATE_OUT_OF_MEMORY));
        reply = (FlatDocument){0};
    }
    out->token = flat_document_find(reply, "", "access_token");
    if (response.status != HTTP_OK || !out->token) {
        error_set(err, 0,
                  response.status < HTTP_INTERNAL_ERROR ? SQLSTATE_INVALID_AUTHORIZATION
                                                        : SQLSTATE_IO_ERROR,
                  "could not get an access token: HTTP status %d, %.40s", response.status,
                  text_or(flat_document_find(reply, "", "error"), "with no reason"));
        error_hint(err, "Check that the credentials in %s have not expired or been revoked.",
                   out->source);
        return false;
    }
    const char *life = text_or(flat_document_find(reply, "", "expires_in"), "");
    uint64_t life_s;
    if (http_take_number(&life, '\0', &life_s))
        out->expires_s = clock_unix_ms() / 1000 + (int64_t)life_s;
    return true;
}

static bool log_in(const IoContext *io, StoredBytes bytes, Arena *arena, Credentials *out,
                   Error *err) {
    FlatDocument file;
    const char *type;
    TRY(flat_document_read_json(bytes.data, bytes.length, arena, &file, err) &&
        require(file, "type", &type, err));
    HttpRequest request = {.method = HTTP_POST,
                           .url = text_or(flat_document_find(file, "", "token_uri"), TOKEN_URL)};
    Buffer form = buffer_new(arena);
    if (strcmp(type, "service_account") == 0)
        TRY(write_assertion(file, request.url, &form, err));
    else if (strcmp(type, "authorized_user") == 0)
        TRY(write_refresh(file, &form, err));
    else
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "the type \"%.40s\" is not supported",
                    type);
    TRY(request.body = buffer_text(&form, err));
    request.body_bytes = form.length;
    out->billed_project = flat_document_find(file, "", "quota_project_id");
    return http_add_header(&request.headers, "Content-Type", HTTP_FORM_TYPE, arena, err) &&
           fetch_token(io, &request, arena, out, err);
}

static bool ask_instance(const IoContext *io, const char *endpoint, Arena *arena, Credentials *out,
                         Error *err) {
    out->source = "the instance's service account";
    HttpRequest request = {.label = "the instance-metadata service", .avoids_proxy = true};
    request.url = arena_format(
        arena, err, "%s/computeMetadata/v1/instance/service-accounts/default/token", endpoint);
    return request.url &&
           http_add_header(&request.headers, "Metadata-Flavor", "Google", arena, err) &&
           fetch_token(io, &request, arena, out, err);
}

bool google_credentials_load(const IoContext *io, const BucketSecret *secret, Arena *arena,
                             Credentials *out, Error *err) {
    out->endpoint = text_or(secret->endpoint, environment_text("STORAGE_EMULATOR_HOST"));
    // Credentials are for Google or for the secret's own endpoint, and not for an emulator.
    if (secret->is_anonymous || (out->endpoint && !secret->endpoint)) return true;
    if (secret->metadata_endpoint)
        return ask_instance(io, secret->metadata_endpoint, arena, out, err);

    const char *path = secret->credentials_file;
    if (!path) {
        out->source = "GOOGLE_APPLICATION_CREDENTIALS";
        TRY(credential_file_path(GOOGLE_NAMED_FILE, arena, &path, err));
    }
    bool is_optional = !path;
    if (!path) {
        out->source = "gcloud's application default credentials";
        TRY(credential_file_path(GOOGLE_DEFAULT_FILE, arena, &path, err));
    }
    StoredBytes bytes;
    if (!path) return true;
    if (!store_read(NULL, path, arena, &bytes, err)) {
        TRY(error_is(err, SQLSTATE_UNDEFINED_FILE) ||
            error_is(err, SQLSTATE_INSUFFICIENT_PRIVILEGE));
        // As 58P01, it would pass for the absence of the object that is being looked for.
        Error cause = *err;
        return is_optional ||
               FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "%s: %s", out->source, cause.message);
    }
    if (log_in(io, bytes, arena, out, err)) return true;
    error_context(err, "credentials file \"%s\"", path);
    return false;
}
