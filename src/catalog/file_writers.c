#include "catalog/file_writers.h"

#include <strings.h>

#include "catalog/datastore.h"
#include "ipc/ipc.h"
#include "text/text_writer.h"

// Each name serves for the option FORMAT and as an ending.
static const struct {
    const char *name;
    const FileWriter *writer;
} formats[] = {
    {"csv", &csv_writer}, // The default.
    {"tsv", &tsv_writer},    {"text", &postgres_text_writer}, {"json", &json_writer},
    {"jsonl", &json_writer}, {"ndjson", &json_writer},
};

static bool take_ending(const char *path, size_t *length, const char *ending) {
    size_t bytes = strlen(ending);
    if (*length <= bytes || path[*length - bytes - 1] != '.') return false;
    if (strncasecmp(path + *length - bytes, ending, bytes) != 0) return false;
    *length -= bytes + 1;
    return true;
}

bool catalog_find_writer(const char *path, FileOptions *options, const FileWriter **out,
                         Error *err) {
    const char *names[COUNT_OF(formats) + 1] = {0};
    size_t length = strlen(path);
    if (!take_ending(path, &length, "gz")) take_ending(path, &length, "zst");
    int choice = 0;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        size_t stem = length;
        names[i] = formats[i].name;
        if (take_ending(path, &stem, names[i])) choice = (int)i;
    }
    TRY(option_choice(options, "format", names, &choice));
    *out = formats[choice].writer;
    return *out || FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "writing %s is not supported yet",
                        names[choice]);
}

bool catalog_writable_path(const CatalogSession *session, const char *location, Arena *arena,
                           const char **out, Error *err) {
    UNUSED(arena);
    TRY(path_from_location(location, out, err));
    return session->file_access == FILE_ACCESS_UNRESTRICTED ||
           FAIL(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "permission denied for file \"%s\"",
                location);
}
