#include "io/remote/remote_file.h"

#include <inttypes.h>

#include "base/c_string.h"
#include "base/hash.h"
#include "io/remote/credentials.h"
#include "io/remote/environment.h"
#include "io/remote/remote.h"
#include "io/remote/url.h"

struct RemoteFile {
    const IoContext *io;
    const char *url;
    ObjectInfo info;
    bool lacks_versions;            // Its server tells none apart.
    _Atomic uint64_t first_version; // The hash of the ETag that the first read met, or 0.
};

static uint64_t hash_text(const char *text, uint64_t seed) {
    return hash_bytes(text, strlen(text), seed);
}

// One URL names different objects at different endpoints.
static bool identify(const RemoteFile *file, Arena *scratch, FileIdentity *out, Error *err) {
    StoreService service;
    Credentials credentials;
    TRY(url_service(file->url, &service, err));
    TRY(credentials_find(file->io, service, file->url, 0, scratch, &credentials, err));
    const char *endpoint = text_or(credentials.endpoint, ""), *etag = text_or(file->info.etag, "");
    *out = (FileIdentity){{hash_text(file->url, hash_text(endpoint, 1)),
                           hash_text(file->url, hash_text(endpoint, 2)), file->info.size,
                           hash_text(etag, 1), hash_text(etag, 2)}};
    return true;
}

bool remote_file_new(const IoContext *io, const char *url, ObjectInfo info, Arena *arena,
                     RemoteFile **out, FileIdentity *identity, Error *err) {
    Arena scratch;
    RemoteFile *file = *out = arena_alloc(arena, sizeof *file, err);
    TRY(file && remote_begin_scratch(io, &scratch, err));
    bool lacks_versions = info.etag && !info.etag[0];
    if (lacks_versions) info.etag = NULL;
    *file = (RemoteFile){.io = io, .url = url, .info = info, .lacks_versions = lacks_versions};
    bool ok = arena_keep_text(arena, &file->url, err) &&
              arena_keep_text(arena, &file->info.etag, err) &&
              identify(file, &scratch, identity, err);
    arena_release(&scratch);
    return ok;
}

RemoteVersion remote_file_version(const RemoteFile *file) {
    RemoteVersion version = {file->url, file->info, file->first_version};
    if (file->lacks_versions) version.info.etag = "";
    return version;
}

void remote_file_expect(RemoteFile *file, uint64_t first_read) {
    file->first_version = first_read;
}

bool remote_file_start_read(RemoteFile *file, uint64_t offset, size_t bytes, void *into,
                            IoNotice notice, Arena *arena, ObjectCall **out, Error *err) {
    ObjectRange range = {.etag = file->info.etag, .offset = offset, .bytes = bytes, .into = into};
    return object_start_read(file->io, file->url, range, notice, arena, out, err);
}

bool remote_file_finish_read(RemoteFile *file, const char *name, ObjectCall *call, Error *err) {
    ObjectResult result;
    TRY(object_finish(call, &result, err));
    uint64_t version = hash_text(result.info.etag, 0) | 1, first = 0;
    if (!atomic_compare_exchange_strong(&file->first_version, &first, version) && first != version)
        return object_fail_as_changed(name, err);
    return result.info.size == file->info.size ||
           FAIL(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                "file \"%s\" has changed: it has %" PRIu64 " bytes instead of %" PRIu64, name,
                result.info.size, file->info.size);
}

// ---- Downloading

static bool write_to_spill(void *context, uint64_t offset, const char *data, size_t bytes,
                           Error *err) {
    if (offset == 0) spill_file_clear(context); // It may be another attempt.
    return spill_file_append(context, data, bytes, err);
}

bool remote_file_download(const IoContext *io, const char *url, const char *name, Arena *arena,
                          File **out, Error *err) {
    SpillFile *copy;
    TRY(spill_file_new(&io->remote->spill_space, NULL, arena, &copy, err));
    TRY(object_download(io, url, (HttpSink){write_to_spill, copy}, arena, err));
    if (spill_file_size(copy) > 0)
        return file_from_descriptor(spill_file_descriptor(copy), name, arena, out, err);
    return file_find_known(io, url, (ObjectInfo){0}, arena, out, err);
}
