#include "io/remote/credentials.h"

#include <time.h>

#include "base/c_string.h"
#include "base/clock.h"
#include "io/remote/environment.h"
#include "io/remote/remote.h"
#include "io/remote/url.h"

enum {
    REREAD_S = 60,       // Other tools rewrite the files.
    RENEW_EARLY_S = 240, // AWS has new keys ready five minutes before the old ones expire.
};

typedef struct Identity {
    BucketSecret secret;
    pthread_mutex_t lock; // Held while they are fetched, so that only one thread asks.
    Arena arena;
    Credentials credentials;
    int64_t renew_s;
} Identity;

struct Identities {
    BucketSecrets secrets;
    Identity *items; // One for each secret, and then the process's own for S3 and for GCS.
    uint32_t count;
};

static void drop(void *context) {
    Identities *identities = context;
    for (uint32_t i = 0; i < identities->count; i++)
        arena_release(&identities->items[i].arena);
}

bool identities_new(BucketSecrets secrets, Arena *arena, Identities **out, Error *err) {
    Identities *identities = *out = arena_alloc(arena, sizeof *identities, err);
    TRY(identities);
    identities->secrets = secrets;
    identities->count = secrets.count + SERVICE_WEB;
    TRY(identities->items = arena_array(arena, identities->count, sizeof(Identity), err));
    for (uint32_t i = 0; i < identities->count; i++) {
        Identity *identity = &identities->items[i];
        *identity = (Identity){.lock = PTHREAD_MUTEX_INITIALIZER};
        if (i < secrets.count)
            identity->secret = secrets.items[i];
        else
            identity->secret.service = (StoreService)(i - secrets.count);
        arena_init(&identity->arena, arena->account);
    }
    return arena_defer(arena, drop, identities, err);
}

// The one with the longest scope that covers the URL, or NULL.
static const BucketSecret *choose_secret(BucketSecrets secrets, StoreService service,
                                         const char *url) {
    const BucketSecret *best = NULL;
    for (uint32_t i = 0; i < secrets.count; i++) {
        const BucketSecret *secret = &secrets.items[i];
        if (secret->service != service || (secret->scope && !url_is_within(url, secret->scope)))
            continue;
        bool is_narrower =
            best && secret->scope && (!best->scope || url_is_within(secret->scope, best->scope));
        if (!best || is_narrower) best = secret;
    }
    return best;
}

static bool keep_texts(Credentials *credentials, Arena *arena, Error *err) {
    const char **texts[] = {
        &credentials->source,        &credentials->access_key_id, &credentials->secret_access_key,
        &credentials->session_token, &credentials->token,         &credentials->billed_project,
        &credentials->endpoint,      &credentials->region,        &credentials->region_setting};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        TRY(arena_keep_text(arena, texts[i], err));
    return true;
}

static bool load(const IoContext *io, const BucketSecret *secret, Arena *arena, Credentials *out,
                 Error *err) {
    *out = (Credentials){0};
    if (secret->name) TRY(out->source = arena_format(arena, err, "secret \"%s\"", secret->name));
    return secret->service == SERVICE_S3 ? aws_credentials_load(io, secret, arena, out, err)
                                         : google_credentials_load(io, secret, arena, out, err);
}

static bool renew(const IoContext *io, Identity *identity, Error *err) {
    Arena fresh;
    arena_init(&fresh, identity->arena.account);
    Credentials loaded;
    if (!load(io, &identity->secret, &fresh, &loaded, err) || !keep_texts(&loaded, &fresh, err)) {
        arena_release(&fresh);
        return false;
    }
    arena_release(&identity->arena);
    identity->arena = fresh;
    loaded.generation = identity->credentials.generation + 1;
    identity->credentials = loaded;
    int64_t now_s = clock_unix_ms() / 1000;
    int64_t life_s = loaded.expires_s - now_s;
    identity->renew_s =
        now_s + (loaded.expires_s ? MAX(life_s - RENEW_EARLY_S, life_s / 2) : REREAD_S);
    return true;
}

static bool copy_current(const IoContext *io, Identity *identity, uint64_t refused, Arena *arena,
                         Credentials *out, Error *err) {
    TRY(io_lock(io, &identity->lock, err));
    bool is_stale =
        identity->credentials.generation == refused || clock_unix_ms() / 1000 >= identity->renew_s;
    bool ok = !is_stale || renew(io, identity, err);
    *out = identity->credentials;
    ok = ok && keep_texts(out, arena, err);
    pthread_mutex_unlock(&identity->lock);
    return ok;
}

static bool settles_identity(const BucketSecret *vended) {
    return vended->access_key_id || vended->token || vended->is_anonymous;
}

// What a catalog leaves unsaid is as the configuration has it.
static bool apply_vended(const BucketSecret *vended, Arena *arena, Credentials *out, Error *err) {
    const char *source =
        arena_format(arena, err, "the credentials of \"%s\"", text_or(vended->name, "the catalog"));
    TRY(source);
    if (settles_identity(vended)) {
        out->source = source;
        out->access_key_id = vended->secret_access_key ? vended->access_key_id : NULL;
        out->secret_access_key = vended->secret_access_key;
        out->session_token = vended->session_token;
        out->token = vended->token;
    }
    if (vended->region) {
        out->region = vended->region;
        out->region_setting = NULL;
    }
    if (vended->endpoint) {
        out->endpoint = vended->endpoint;
        out->is_virtual_hosted = vended->is_virtual_hosted;
    }
    return true;
}

static const Identities *identities_for(const IoContext *io, StoreService service,
                                        const char *url) {
    bool is_lent = io->lent && choose_secret(io->lent->secrets, service, url);
    return is_lent ? io->lent : io->remote->identities;
}

const BucketSecret *credentials_configured(const IoContext *io, StoreService service,
                                           const char *url) {
    return choose_secret(identities_for(io, service, url)->secrets, service, url);
}

bool credentials_find(const IoContext *io, StoreService service, const char *url, uint64_t refused,
                      Arena *arena, Credentials *out, Error *err) {
    *out = (Credentials){0};
    if (service == SERVICE_WEB) return true;
    const Identities *identities = identities_for(io, service, url);
    const BucketSecret *own = choose_secret(identities->secrets, service, url);
    const BucketSecret *vended = choose_secret(io->vended, service, url);
    size_t index =
        own ? (size_t)(own - identities->secrets.items) : identities->secrets.count + service;
    Identity *identity = &identities->items[index];
    if (vended && settles_identity(vended)) {
        BucketSecret place = identity->secret; // Its own keys are not needed, and may not be had.
        place.is_anonymous = true;
        TRY(load(io, &place, arena, out, err));
    } else {
        TRY(copy_current(io, identity, refused, arena, out, err));
    }
    return !vended || apply_vended(vended, arena, out, err);
}

// ---- The standard files

bool credential_file_path(CredentialFile file, Arena *arena, const char **out, Error *err) {
    static const struct {
        const char *variable, *beneath_home, *name;
    } places[CREDENTIAL_FILE_COUNT] = {
        [AWS_KEYS_FILE] = {"AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"},
        [AWS_CONFIG_FILE] = {"AWS_CONFIG_FILE", ".aws/config"},
        [AWS_IDENTITY_TOKEN_FILE] = {"AWS_WEB_IDENTITY_TOKEN_FILE"},
        [GOOGLE_NAMED_FILE] = {"GOOGLE_APPLICATION_CREDENTIALS"},
        [GOOGLE_DEFAULT_FILE] = {"CLOUDSDK_CONFIG", ".config/gcloud",
                                 "application_default_credentials.json"},
    };
    const char *home = environment_text("HOME");
    *out = environment_text(places[file].variable);
    if (!*out && home && places[file].beneath_home)
        TRY(*out = path_join(home, places[file].beneath_home, arena, err));
    if (*out && places[file].name) TRY(*out = path_join(*out, places[file].name, arena, err));
    return true;
}

bool credentials_list_files(Arena *arena, PathList *out, Error *err) {
    for (CredentialFile file = 0; file < CREDENTIAL_FILE_COUNT; file++) {
        const char *path;
        TRY(credential_file_path(file, arena, &path, err));
        if (path) TRY(ARRAY_PUSH(arena, out, path, err));
    }
    return true;
}
