// Settings come in layers. Keys are taken whole from the first layer that has any, and go to that
// layer's endpoint if it names one. Without keys, the configuration's secrets or the process's own
// identity would sign, so then only the user can name an endpoint.
#include "catalog/foreign/rest_storage.h"

#include <stdlib.h>
#include <strings.h>

#include "base/c_string.h"
#include "base/clock.h"
#include "io/remote/url.h"

// By falling precedence.
enum { LAYER_CREDENTIAL, LAYER_TABLE, LAYER_OVERRIDES, LAYER_USER, LAYER_DEFAULTS, LAYER_COUNT };

typedef struct Settings {
    const Document *document;
    LakeProperties layers[LAYER_COUNT];
    KeptTable *table;
} Settings;

typedef struct ServiceKeys {
    const char *key, *expiry, *endpoint;
} ServiceKeys;

static const ServiceKeys service_keys[] = {
    [SERVICE_S3] = {"s3.access-key-id", "s3.session-token-expires-at-ms", "s3.endpoint"},
    [SERVICE_GCS] = {"gcs.oauth2.token", "gcs.oauth2.token-expires-at", "gcs.service.host"},
};

// LAYER_COUNT if none has it.
static int layer_with(const Settings *settings, const char *key) {
    int layer = 0;
    while (layer < LAYER_COUNT && !lake_property(settings->layers[layer], key))
        layer++;
    return layer;
}

// A setting that goes with the keys of `layer`.
static const char *setting(const Settings *settings, int layer, const char *key) {
    if (layer == LAYER_COUNT) return lake_property(settings->layers[LAYER_USER], key);
    if (!lake_property(settings->layers[layer], key)) layer = layer_with(settings, key);
    return layer == LAYER_COUNT ? NULL : lake_property(settings->layers[layer], key);
}

static bool setting_is(const Settings *settings, int layer, const char *key, const char *word) {
    const char *value = setting(settings, layer, key);
    return value && strcasecmp(value, word) == 0;
}

static void read_s3(const Settings *settings, int layer, LakeProperties keys,
                    BucketSecret *secret) {
    secret->access_key_id = lake_property(keys, "s3.access-key-id");
    secret->secret_access_key = lake_property(keys, "s3.secret-access-key");
    secret->session_token = lake_property(keys, "s3.session-token");
    secret->region = setting(settings, layer, "s3.region");
    if (!secret->region) secret->region = setting(settings, layer, "client.region");
    secret->is_virtual_hosted = setting_is(settings, layer, "s3.path-style-access", "false") ||
                                setting_is(settings, layer, "s3.force-virtual-addressing", "true");
}

// A query that starts with the keys should have half of their remaining life to run in.
static void note_expiry(KeptTable *table, const char *expiry) {
    if (!expiry) return;
    int64_t now_ms = clock_unix_ms(), expires_ms = MAX(strtoll(expiry, NULL, 10), now_ms);
    table->good_until_ms = MIN(table->good_until_ms, now_ms + (expires_ms - now_ms) / 2);
}

static bool is_covered(const KeptTable *table, const char *url) {
    for (uint32_t i = 0; i < table->secrets.count; i++) {
        const char *scope = table->secrets.items[i].scope;
        if (scope && url_is_within(url, scope)) return true;
    }
    return false;
}

static bool add_secret(const Settings *settings, const char *scope) {
    const Document *document = settings->document;
    StoreService service;
    if (!url_service(scope, &service, &(Error){0}) || service == SERVICE_WEB) return true;
    const ServiceKeys *names = &service_keys[service];
    int layer = layer_with(settings, names->key);
    LakeProperties keys = layer < LAYER_COUNT ? settings->layers[layer] : (LakeProperties){0};
    bool is_users = layer == LAYER_USER || layer == LAYER_COUNT;
    BucketSecret secret = {.name = is_users ? "properties" : "vended by the catalog",
                           .service = service,
                           .scope = is_users ? NULL : scope,
                           .endpoint = setting(settings, layer, names->endpoint)};
    if (layer == LAYER_COUNT && !secret.endpoint) return true;
    if (service == SERVICE_S3)
        read_s3(settings, layer, keys, &secret);
    else
        secret.token = lake_property(keys, names->key);
    if (secret.access_key_id && !secret.secret_access_key)
        return FAIL(document->err, SQLSTATE_SYSTEM_ERROR,
                    "\"s3.access-key-id\" comes without \"s3.secret-access-key\"");
    note_expiry(settings->table, lake_property(keys, names->expiry));
    return ARRAY_PUSH(document->arena, &settings->table->secrets, secret, document->err);
}

// A prefix that names no bucket, such as "s3", stands for the table's location.
static bool add_credential(Settings *settings, const Node *credential) {
    const char *prefix, *folder = settings->table->folder;
    TRY(document_text(settings->document, credential, "prefix", REQUIRED, &prefix));
    TRY(rest_read_properties(settings->document, node_member(credential, "config"),
                             &settings->layers[LAYER_CREDENTIAL]));
    const char *scheme_end = strstr(prefix, "://");
    if (scheme_end && scheme_end[strlen("://")]) return add_secret(settings, prefix);
    return !text_starts_with(folder, prefix) || add_secret(settings, folder);
}

bool rest_read_storage(const Document *document, const RestSetup *setup, const Node *reply,
                       KeptTable *table) {
    Settings settings = {document,
                         {[LAYER_OVERRIDES] = setup->overrides,
                          [LAYER_USER] = setup->given,
                          [LAYER_DEFAULTS] = setup->defaults},
                         table};
    const Node *credentials;
    table->good_until_ms = INT64_MAX;
    TRY(rest_read_properties(document, node_member(reply, "config"),
                             &settings.layers[LAYER_TABLE]));
    TRY(document_array(document, reply, "storage-credentials", OPTIONAL, &credentials));
    for (uint32_t i = 0; i < credentials->count; i++)
        TRY(add_credential(&settings, &credentials->items[i]));
    settings.layers[LAYER_CREDENTIAL] = (LakeProperties){0};

    // A table may keep its data or its metadata apart from its folder.
    const Node *properties = node_member(node_member(reply, "metadata"), "properties");
    const char *places[] = {table->folder, NULL, NULL};
    TRY(document_text(document, properties, "write.data.path", OPTIONAL, &places[1]));
    TRY(document_text(document, properties, "write.metadata.path", OPTIONAL, &places[2]));
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (places[i] && !is_covered(table, places[i])) TRY(add_secret(&settings, places[i]));
    return true;
}
