#include "io/store/batch.h"

#include "base/cancel.h"
#include "base/hash.h"

typedef enum Action { ACTION_READ, ACTION_PUT, ACTION_DELETE } Action;

uint64_t store_tag_of_object(ObjectInfo object) {
    return hash_bytes(object.etag, strlen(object.etag), 0) | 1;
}

static bool start(const IoContext *io, Action action, const StoredFile *file, Arena *arena,
                  ObjectCall **out, Error *err) {
    if (action == ACTION_READ) return object_start_get(io, file->path, arena, out, err);
    if (action == ACTION_DELETE) return object_start_delete(io, file->path, arena, out, err);
    return object_start_put(io, file->path, file->bytes.data, file->bytes.length, arena, out, err);
}

// Every call is waited for even after a failure, so that no write lands after the clean-up.
static bool run_together(const IoContext *io, Action action, StoredFile *files, uint32_t count,
                         Arena *arena, Error *err) {
    ObjectCall *calls[STORE_BATCH_FILES];
    uint32_t started = 0;
    while (started < count && start(io, action, &files[started], arena, &calls[started], err))
        started++;
    bool ok = started == count;
    for (uint32_t i = 0; i < started; i++) {
        ObjectResult result;
        Error later;
        if (!object_finish(calls[i], &result, ok ? err : &later))
            ok = false;
        else if (action == ACTION_READ)
            files[i] = (StoredFile){
                files[i].path, {result.data, result.info.size}, store_tag_of_object(result.info)};
    }
    return ok;
}

static bool change_all(const IoContext *io, Action action, StoredFiles files, Account *account,
                       Error *err) {
    Arena scratch;
    arena_init(&scratch, account);
    bool ok = true;
    for (uint32_t at = 0; ok && at < files.count; at += STORE_BATCH_FILES) {
        uint32_t count = MIN(files.count - at, STORE_BATCH_FILES);
        ok = run_together(io, action, files.items + at, count, &scratch, err);
        arena_release(&scratch);
    }
    return ok;
}

static bool are_in_bucket(StoredFiles files) {
    return files.count > 0 && path_is_url(files.items[0].path);
}

bool store_read_all(const IoContext *io, StoredFiles files, Arena *arena, Error *err) {
    if (!are_in_bucket(files)) {
        for (uint32_t i = 0; i < files.count; i++)
            TRY(store_read(io, files.items[i].path, arena, &files.items[i].bytes, err));
        return true;
    }
    for (uint32_t at = 0; at < files.count; at += STORE_BATCH_FILES) {
        uint32_t count = MIN(files.count - at, STORE_BATCH_FILES);
        TRY(run_together(io, ACTION_READ, files.items + at, count, arena, err));
    }
    return true;
}

bool store_put_all(const IoContext *io, StoredFiles files, Account *account, Error *err) {
    return change_all(io, ACTION_PUT, files, account, err);
}

bool store_delete_all(const IoContext *io, StoredFiles files, Account *account, Error *err) {
    if (are_in_bucket(files)) return change_all(io, ACTION_DELETE, files, account, err);
    for (uint32_t i = 0; i < files.count; i++)
        TRY(cancel_check(io->cancelled, err) && store_delete(io, files.items[i].path, err));
    return true;
}
