#include "catalog/files/file_writers.h"

#include <strings.h>

#include "catalog/datastore.h"
#include "catalog/foreign/refusal.h"
#include "catalog/log/log.h"
#include "catalog/transaction/transactions.h"
#include "ipc/ipc.h"
#include "parquet/write/writer.h"
#include "text/write/text_writer.h"
#include "xlsx/write/writer.h"

// Each name serves for the option FORMAT and as an ending.
static const struct {
    const char *name;
    const FileWriter *writer;
} formats[] = {
    {"csv", &csv_writer}, // The default.
    {"tsv", &tsv_writer},
    {"text", &postgres_text_writer},
    {"binary", &postgres_binary_writer},
    {"json", &json_writer},
    {"jsonl", &json_writer},
    {"ndjson", &json_writer},
    {"arrow", &arrow_file_writer},
    {"feather", &arrow_file_writer},
    {"ipc", &arrow_file_writer},
    {"arrows", &arrow_stream_writer},
    {"parquet", &parquet_writer},
    {"xlsx", &xlsx_writer},
};

bool catalog_find_writer(const char *path, FileOptions *options, const FileWriter **out) {
    const char *names[COUNT_OF(formats) + 1] = {0};
    size_t length = path ? strlen(path) : 0;
    if (path && !path_take_ending(path, &length, "gz")) path_take_ending(path, &length, "zst");
    int choice = 0;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        size_t stem = length;
        names[i] = formats[i].name;
        if (path ? path_take_ending(path, &stem, names[i])
                 : formats[i].writer == &postgres_text_writer)
            choice = (int)i;
    }
    TRY(option_choice(options, "format", names, &choice));
    *out = formats[choice].writer;
    if (!path && *out == &arrow_file_writer) *out = &arrow_stream_writer;
    return true;
}

// A datastore's plain files are tables too, so writing one changes it.
static bool check_datastores(const CatalogSession *session, const char *location, const char *path,
                             Arena *arena, Error *err) {
    TRY(path_resolve(path, arena, &path, err));
    for (uint32_t i = 0; path && i < session->catalog->datastores.count; i++) {
        const Datastore *datastore = &session->catalog->datastores.items[i];
        if (!datastore->log) continue;
        const char *root, *store;
        TRY(path_resolve(datastore->folder, arena, &root, err));
        if (!datastore->is_scratch && root && path_is_within(path, root))
            TRY(transactions_check_may_change(session->transactions, err));
        TRY(path_resolve(datastore->log->claim_place.folder, arena, &store, err));
        if (store && path_is_within(path, store))
            return FAIL(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                        "permission denied for \"%s\": tables are stored there", location);
    }
    return true;
}

bool catalog_admit_output(const CatalogSession *session, const char *location, Arena *arena,
                          const char **out, Error *err) {
    PathKind kind = PATH_FILE;
    TRY(catalog_admit_path(session, location, arena, out, err));
    if (!path_is_url(*out)) TRY(path_kind(NULL, *out, &kind, err));
    TRY(check_datastores(session, location, *out, arena, err));
    TRY(foreign_check_output(session, *out, arena, err));
    bool is_ordinary = kind == PATH_MISSING || kind == PATH_FILE || kind == PATH_FOLDER;
    return is_ordinary || session->file_access == FILE_ACCESS_UNRESTRICTED ||
           FAIL(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                "permission denied for \"%s\": it is not a regular file", location);
}

// Publishing may replace whatever lies in a folder named key=value.
bool catalog_admit_partitions(const CatalogSession *session, const char *folder, Arena *arena,
                              Error *err) {
    if (session->file_access == FILE_ACCESS_UNRESTRICTED) return true;
    for (const ProtectedFile *kept = session->catalog->protected_files; kept; kept = kept->next) {
        const char *names[] = {kept->path, NULL}; // It may be a link, and so have two.
        TRY(path_resolve(names[0], arena, &names[1], err));
        for (size_t n = 0; n < COUNT_OF(names); n++)
            if (names[n] && path_is_within(names[n], folder) &&
                strchr(names[n] + strlen(folder), '='))
                return FAIL(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                            "permission denied for folder \"%s\"", folder);
    }
    return true;
}
