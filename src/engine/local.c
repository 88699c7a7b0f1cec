#include "engine/local.h"

#include <errno.h>
#include <sys/stat.h>

#include "engine/config/value.h"

// ---- Options

static bool read_memory(const char *value, DatabaseOptions *out, Error *err) {
    return config_parse_memory(value, &out->memory_bytes, err);
}

static bool read_workers(const char *value, DatabaseOptions *out, Error *err) {
    return config_parse_count(value, 1, MAX_WORKERS, &out->workers, err);
}

static bool read_spill_directory(const char *value, DatabaseOptions *out, Error *err) {
    out->spill_directory = value;
    return *value || FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "the value is empty");
}

static bool read_spill_limit(const char *value, DatabaseOptions *out, Error *err) {
    return config_parse_size(value, &out->spill_limit_bytes, err);
}

static bool read_read_only(const char *value, DatabaseOptions *out, Error *err) {
    return boolean_parse(value, &out->is_read_only) ||
           FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "\"%s\" is neither true nor false", value);
}

const LocalOption local_options[LOCAL_OPTION_COUNT] = {
    {"memory", read_memory},
    {"workers", read_workers},
    {"spill_directory", read_spill_directory},
    {"spill_limit", read_spill_limit},
    {"read_only", read_read_only},
};

const LocalOption *local_option_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(local_options); i++)
        if (strcmp(local_options[i].name, name) == 0) return &local_options[i];
    return NULL;
}

// ---- Opening

// A folder that is missing is made when something is first stored in it.
static bool check_location(const char *location, Error *err) {
    if (strstr(location, "://")) return true;
    struct stat status;
    if (stat(location, &status) != 0)
        return errno == ENOENT || FAIL(err, SQLSTATE_UNDEFINED_FILE, "could not open \"%s\": %s",
                                       location, strerror(errno));
    if (S_ISDIR(status.st_mode)) return true;
    error_set(err, 0, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is not a folder", location);
    error_hint(err, "To query one file, name it in the SQL: SELECT * FROM '%s'.", location);
    return false;
}

bool local_database_open(const char *location, DatabaseOptions options, Database **out,
                         Error *err) {
    Datastore datastore = {.name = "default",
                           .location = location ? location : ".",
                           .is_default = true,
                           .is_scratch = !location};
    options.datastores = &datastore;
    options.datastore_count = 1;
    return check_location(datastore.location, err) && database_open(&options, out, err);
}

bool local_catalog_open(const struct RestOptions *rest, DatabaseOptions options, Database **out,
                        Error *err) {
    Datastore datastore = {.name = "default", .is_default = true, .rest = rest};
    options.datastores = &datastore;
    options.datastore_count = 1;
    return database_open(&options, out, err);
}

bool local_connection_open(Database *database, Arena *arena, Connection **out, Error *err) {
    ConnectionOptions options = {
        .user = "tarn", .database_name = "tarn", .file_access = FILE_ACCESS_UNRESTRICTED};
    return connection_open(database, &options, arena, out, err);
}
