#include "io/carry.h"

#include <pthread.h>

#include "base/c_string.h"
#include "base/hash.h"
#include "base/proc_line.h"
#include "io/file_parts.h"
#include "io/remote/credentials.h"
#include "io/remote/url.h"

// ---- Secrets

bool crate_note_path(Crate *crate, const char *path) {
    UsedSecrets *used = crate->secrets;
    StoreService service;
    Error ignored; // The reader will say so, if it ever needs the URL.
    if (crate_is_reading(crate) || !path || !path_is_url(path) || !used->io || !used->io->remote ||
        !url_service(path, &service, &ignored))
        return true;
    const BucketSecret *secret = credentials_configured(used->io, service, path);
    for (uint32_t i = 0; i < used->list.count; i++)
        if (used->list.items[i] == secret) return true;
    return !secret || ARRAY_PUSH(crate->arena, &used->list, secret, crate->err);
}

static bool carry_secret(Crate *crate, void *item) {
    BucketSecret *secret = item;
    ALL_FIELDS(BucketSecret, secret->name, secret->service, secret->scope, secret->endpoint,
               secret->is_anonymous, secret->metadata_endpoint, secret->region, secret->profile,
               secret->access_key_id, secret->secret_access_key, secret->session_token,
               secret->is_virtual_hosted, secret->credentials_file, secret->token);
    const char **texts[] = {&secret->name,          &secret->scope,
                            &secret->endpoint,      &secret->metadata_endpoint,
                            &secret->region,        &secret->profile,
                            &secret->access_key_id, &secret->secret_access_key,
                            &secret->session_token, &secret->credentials_file,
                            &secret->token};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        TRY(crate_text_or_null(crate, texts[i]));
    return CRATE_UP_TO(crate, secret->service, SERVICE_GCS) &&
           crate_bool(crate, &secret->is_anonymous) &&
           crate_bool(crate, &secret->is_virtual_hosted);
}

bool crate_vended_secrets(Crate *crate, IoContext *io) {
    return CRATE_LIST(crate, io->vended, carry_secret);
}

bool crate_io(Crate *crate, const UsedSecrets *used, IoContext *io) {
    Arena *arena = crate->arena;
    Error *err = crate->err;
    BucketSecrets secrets = {0};
    const char *folder = NULL;
    if (!crate_is_reading(crate)) {
        for (uint32_t i = 0; i < used->list.count; i++)
            TRY(ARRAY_PUSH(arena, &secrets, *used->list.items[i], err));
        Error ignored; // Without a working directory, no relative path can have been found.
        folder = used->io && used->io->working_folder ? used->io->working_folder
                                                      : path_absolute("", arena, &ignored);
    }
    TRY(crate_text_or_null(crate, &folder) && CRATE_LIST(crate, secrets, carry_secret));
    if (!crate_is_reading(crate)) return true;
    Identities *lent = NULL;
    if (secrets.count > 0) TRY(identities_new(secrets, arena, &lent, err));
    io->working_folder = folder;
    io->lent = lent;
    return true;
}

// ---- Files

bool file_can_travel(const File *file) {
    static const char *const private_paths[] = {"/dev/stdin", "/dev/fd/", "/proc/"};
    const char *location = file_location(file);
    for (size_t i = 0; location && i < COUNT_OF(private_paths); i++)
        if (text_starts_with(location, private_paths[i])) return false;
    return location || file_is_remote(file);
}

static bool carry_remote(Crate *crate, const IoContext *io, File **file) {
    bool is_reading = crate_is_reading(crate);
    RemoteVersion version = {0};
    if (!is_reading) version = remote_file_version(file_remote_half(*file));
    TRY(crate_text(crate, &version.url) && crate_note_path(crate, version.url));
    TRY(CRATE_CHECK(crate, path_is_url(version.url), "a URL"));
    TRY(CRATE_BELOW(crate, version.info.size, INT64_MAX));
    TRY(crate_text_or_null(crate, &version.info.etag));
    if (!version.info.etag) TRY(CRATE_NUMBER(crate, version.first_read));
    if (!is_reading) return true;
    TRY(file_find_known(io, version.url, version.info, crate->arena, file, crate->err));
    remote_file_expect(file_remote_half(*file), version.first_read);
    return true;
}

static uint64_t machine_id; // 0 if it is not known.

static void find_machine_id(void) {
    Line boot = proc_line("/proc/sys/kernel/random", "boot_id", 0);
    if (boot.text[0]) machine_id = hash_bytes(boot.text, strlen(boot.text), 0) | 1;
}

typedef struct LocalVersion {
    uint64_t size, modified_ns;
    uint64_t disk; // Stands for the machine and the device. 0 if it is not known.
    uint64_t rest; // Stands for all that the file system tells apart.
} LocalVersion;

static LocalVersion local_version(const File *file) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_machine_id);
    FileIdentity identity = file_identity(file);
    uint64_t device = identity.words[0], modified_ns = identity.words[3];
    return (LocalVersion){file_size(file), modified_ns,
                          machine_id ? hash_word(machine_id ^ device) | 1 : 0,
                          hash_bytes(&identity, sizeof identity, 0)};
}

static bool check_same_version(const File *file, LocalVersion sent, Error *err) {
    LocalVersion found = local_version(file);
    bool is_same_disk = sent.disk != 0 && sent.disk == found.disk;
    if (sent.size == found.size && sent.modified_ns == found.modified_ns &&
        (!is_same_disk || sent.rest == found.rest))
        return true;
    error_set(err, 0, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
              "file \"%s\" is not the version that the query was planned on", file_location(file));
    error_hint(err, "If it has changed, run the query again. A copy on another machine must have "
                    "the same size and modification time.");
    return false;
}

static bool carry_local(Crate *crate, const IoContext *io, File **file) {
    bool is_reading = crate_is_reading(crate);
    const char *location = is_reading ? NULL : file_location(*file);
    LocalVersion version = is_reading ? (LocalVersion){0} : local_version(*file);
    TRY(crate_text(crate, &location) && CRATE_CHECK(crate, !path_is_url(location), "a path"));
    TRY(CRATE_RAW(crate, version));
    return !is_reading || (file_find(io, location, crate->arena, file, crate->err) &&
                           check_same_version(*file, version, crate->err));
}

// NULL if finding the file gives it the same name.
static const char *other_name(const File *file) {
    const char *found = file_is_remote(file) ? remote_file_version(file_remote_half(file)).url
                                             : file_location(file);
    return strcmp(found, file_path(file)) == 0 ? NULL : file_path(file);
}

bool crate_file(Crate *crate, const IoContext *io, File **file) {
    bool is_reading = crate_is_reading(crate);
    bool is_remote = !is_reading && file_is_remote(*file);
    const char *name = is_reading ? NULL : other_name(*file);
    TRY(crate_bool(crate, &is_remote) && crate_text_or_null(crate, &name));
    TRY(is_remote ? carry_remote(crate, io, file) : carry_local(crate, io, file));
    if (is_reading && name) file_rename(*file, name);
    return true;
}
