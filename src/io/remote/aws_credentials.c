// S3's keys, region and endpoint. Each comes from the secret, or else from the environment, or else
// from a profile in AWS's shared files.
#include "base/c_string.h"
#include "io/remote/credentials.h"
#include "io/remote/environment.h"
#include "io/remote/flat_document.h"
#include "io/remote/http.h"
#include "io/remote/url.h"
#include "io/store/store.h"

#define METADATA_ROLES "/latest/meta-data/iam/security-credentials/"

// ---- Profiles

typedef struct Profile {
    const char *name, *config_section;
    bool is_named;
    FlatDocument keys, config;
} Profile;

// A service's account often has a home that it may not enter.
static bool read_settings(CredentialFile file, Arena *arena, FlatDocument *out, Error *err) {
    const char *path;
    StoredBytes bytes;
    TRY(credential_file_path(file, arena, &path, err));
    if (!path) return true;
    if (store_read(NULL, path, arena, &bytes, err))
        return flat_document_read_ini(bytes.data, arena, out, err);
    return error_is(err, SQLSTATE_UNDEFINED_FILE) || error_is(err, SQLSTATE_INSUFFICIENT_PRIVILEGE);
}

static bool read_profile(const BucketSecret *secret, Arena *arena, Profile *out, Error *err) {
    const char *name = text_or(secret->profile, environment_text("AWS_PROFILE"));
    *out = (Profile){.name = text_or(name, "default")};
    out->is_named = strcmp(out->name, "default") != 0;
    TRY(out->config_section = arena_format(arena, err, "profile %s", out->name));
    return read_settings(AWS_KEYS_FILE, arena, &out->keys, err) &&
           read_settings(AWS_CONFIG_FILE, arena, &out->config, err);
}

static const char *profile_find(const Profile *profile, const char *name) {
    const char *text = text_or(flat_document_find(profile->keys, profile->name, name),
                               flat_document_find(profile->config, profile->config_section, name));
    return text || profile->is_named ? text : flat_document_find(profile->config, "default", name);
}

// Going on without keys would hide the cause behind a refusal.
static bool take_profile_keys(const Profile *profile, Arena *arena, Credentials *out, Error *err) {
    static const char *const unsupported[] = {"role_arn", "sso_session", "sso_start_url",
                                              "credential_process"};
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        if (!profile_find(profile, unsupported[i])) continue;
        error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED,
                  "AWS profile \"%s\" uses \"%s\", which is not supported", profile->name,
                  unsupported[i]);
        error_hint(
            err,
            "Set the variables that \"aws configure export-credentials --format env\" prints.");
        return false;
    }
    out->access_key_id = profile_find(profile, "aws_access_key_id");
    out->secret_access_key = profile_find(profile, "aws_secret_access_key");
    out->session_token = profile_find(profile, "aws_session_token");
    if (!out->access_key_id && profile->is_named) {
        error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE,
                  "AWS profile \"%s\" has no keys or does not exist", profile->name);
        error_hint(err, "Check AWS_PROFILE, or \"profile\" in the secret.");
        return false;
    }
    out->source = arena_format(arena, err, "AWS profile \"%s\"", profile->name);
    return out->source != NULL;
}

// ---- Keys that are fetched

static bool fetch(const IoContext *io, const HttpRequest *request, Arena *arena, HttpResponse *out,
                  Error *err) {
    TRY(http_send(io, request, arena, out, err));
    return out->status == HTTP_OK ||
           FAIL(err,
                out->status < HTTP_INTERNAL_ERROR ? SQLSTATE_INVALID_AUTHORIZATION
                                                  : SQLSTATE_IO_ERROR,
                "could not get keys from %s: HTTP status %d", request->label, out->status);
}

static bool take_fetched_keys(FlatDocument reply, const char *parent, const char *token_name,
                              Credentials *out, Error *err) {
    out->access_key_id = flat_document_find(reply, parent, "AccessKeyId");
    out->secret_access_key = flat_document_find(reply, parent, "SecretAccessKey");
    out->session_token = flat_document_find(reply, parent, token_name);
    out->expires_s = flat_document_time(flat_document_find(reply, parent, "Expiration"));
    return out->access_key_id || FAIL(err, SQLSTATE_IO_ERROR, "%s gave no keys", out->source);
}

// Version 2 of the service: a token first, then the role's name, and then its keys.
static bool ask_instance(const IoContext *io, const char *endpoint, Arena *arena, Credentials *out,
                         Error *err) {
    out->source = "the instance's role";
    HttpRequest request = {
        .method = HTTP_PUT, .label = "the instance-metadata service", .avoids_proxy = true};
    HttpResponse token, role, keys;
    TRY(request.url = arena_format(arena, err, "%s/latest/api/token", endpoint));
    TRY(http_add_header(&request.headers, "X-aws-ec2-metadata-token-ttl-seconds", "300", arena,
                        err));
    TRY(fetch(io, &request, arena, &token, err));

    request.method = HTTP_GET;
    request.headers = (HttpHeaders){0};
    TRY(http_add_header(&request.headers, "X-aws-ec2-metadata-token", token.body, arena, err));
    TRY(request.url = arena_format(arena, err, "%s" METADATA_ROLES, endpoint));
    TRY(fetch(io, &request, arena, &role, err));

    TRY(request.url = arena_format(arena, err, "%s" METADATA_ROLES "%.*s", endpoint,
                                   (int)strcspn(role.body, "\r\n"), role.body));
    FlatDocument reply;
    return fetch(io, &request, arena, &keys, err) &&
           flat_document_read_json(keys.body, keys.body_bytes, arena, &reply, err) &&
           take_fetched_keys(reply, "", "Token", out, err);
}

// Kubernetes gives a pod a token, which STS exchanges for a role's keys.
static bool assume_role(const IoContext *io, const char *token_file, const char *role, Arena *arena,
                        Credentials *out, Error *err) {
    out->source = "the role AWS_ROLE_ARN";
    StoredBytes stored;
    if (!store_read(NULL, token_file, arena, &stored, err))
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "could not read AWS_WEB_IDENTITY_TOKEN_FILE, \"%s\"", token_file);
    const char *token = arena_text(arena, stored.data, strcspn(stored.data, "\r\n"), err);
    TRY(token && (token = url_encode(token, "", arena, err)) &&
        (role = url_encode(role, "", arena, err)));
    const char *form = arena_format(arena, err,
                                    "Action=AssumeRoleWithWebIdentity&Version=2011-06-15"
                                    "&RoleSessionName=tarn&RoleArn=%s&WebIdentityToken=%s",
                                    role, token);
    TRY(form);
    HttpRequest request = {.method = HTTP_POST,
                           .label = "STS, for AWS_ROLE_ARN and AWS_WEB_IDENTITY_TOKEN_FILE",
                           .body = form,
                           .body_bytes = strlen(form)};
    request.url =
        text_or(environment_text("AWS_ENDPOINT_URL_STS"),
                text_or(environment_text("AWS_ENDPOINT_URL"), "https://sts.amazonaws.com"));
    TRY(http_add_header(&request.headers, "Content-Type", HTTP_FORM_TYPE, arena, err));
    HttpResponse response;
    FlatDocument reply;
    return fetch(io, &request, arena, &response, err) &&
           flat_document_read_xml(response.body, response.body_bytes, arena, &reply, err) &&
           take_fetched_keys(reply, "Credentials", "SessionToken", out, err);
}

// ---- All of it

static bool find_keys(const IoContext *io, const BucketSecret *secret, const Profile *profile,
                      Arena *arena, Credentials *out, Error *err) {
    if (secret->access_key_id) {
        out->access_key_id = secret->access_key_id;
        out->secret_access_key = secret->secret_access_key;
        out->session_token = secret->session_token;
        return true;
    }
    if (secret->metadata_endpoint)
        return ask_instance(io, secret->metadata_endpoint, arena, out, err);
    if (secret->profile) return take_profile_keys(profile, arena, out, err);
    out->access_key_id = environment_text("AWS_ACCESS_KEY_ID");
    if (out->access_key_id) {
        out->source = "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN";
        out->secret_access_key = environment_text("AWS_SECRET_ACCESS_KEY");
        out->session_token = environment_text("AWS_SESSION_TOKEN");
        return true;
    }
    const char *token_file, *role = environment_text("AWS_ROLE_ARN");
    TRY(credential_file_path(AWS_IDENTITY_TOKEN_FILE, arena, &token_file, err));
    if (token_file && role) return assume_role(io, token_file, role, arena, out, err);
    return take_profile_keys(profile, arena, out, err);
}

// A profile's region is where its user mostly works, which says little about a given bucket.
static bool find_region(const BucketSecret *secret, const Profile *profile, Arena *arena,
                        Credentials *out, Error *err) {
    static const char *const variables[] = {"AWS_REGION", "AWS_DEFAULT_REGION"};
    out->region = secret->region;
    if (out->region) {
        out->region_setting = arena_format(arena, err, "\"region\" in secret \"%s\"", secret->name);
        return out->region_setting != NULL;
    }
    for (size_t i = 0; i < COUNT_OF(variables) && !out->region; i++) {
        out->region = environment_text(variables[i]);
        if (out->region && !secret->name) out->region_setting = variables[i];
    }
    out->region = text_or(out->region, profile_find(profile, "region"));
    return true;
}

bool aws_credentials_load(const IoContext *io, const BucketSecret *secret, Arena *arena,
                          Credentials *out, Error *err) {
    Profile profile;
    TRY(read_profile(secret, arena, &profile, err) &&
        find_region(secret, &profile, arena, out, err));
    const char *endpoints[] = {secret->endpoint, environment_text("AWS_ENDPOINT_URL_S3"),
                               environment_text("AWS_ENDPOINT_URL"),
                               profile_find(&profile, "endpoint_url")};
    for (size_t i = 0; i < COUNT_OF(endpoints) && !out->endpoint; i++)
        out->endpoint = endpoints[i];
    out->is_virtual_hosted = secret->is_virtual_hosted;
    if (secret->is_anonymous) return true;
    TRY(find_keys(io, secret, &profile, arena, out, err));
    return !out->access_key_id || out->secret_access_key ||
           FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                "there is a key's id but no secret key in %s", out->source);
}
