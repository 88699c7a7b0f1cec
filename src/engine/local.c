#include "engine/local.h"

#include <errno.h>
#include <sys/stat.h>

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

bool local_connection_open(Database *database, Arena *arena, Connection **out, Error *err) {
    ConnectionOptions options = {
        .user = "tarn", .database_name = "tarn", .file_access = FILE_ACCESS_UNRESTRICTED};
    return connection_open(database, &options, arena, out, err);
}
