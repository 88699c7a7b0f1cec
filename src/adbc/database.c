// An AdbcDatabase gathers options, and then opens a database with them.
#include <stdlib.h>

#include "adbc/driver.h"
#include "engine/local.h"
#include "library/instance.h"

typedef struct DatabaseState {
    char *location;
    char *values[LOCAL_OPTION_COUNT];
    uint64_t id;
} DatabaseState;

uint64_t adbc_database_id(const AdbcObject *database) {
    const DatabaseState *state = adbc_state(database);
    return state ? state->id : 0;
}

AdbcStatus adbc_database_new(AdbcObject *self, AdbcError *error) {
    return adbc_new_state(self, sizeof(DatabaseState), error);
}

static char **find_option(DatabaseState *state, const char *key) {
    if (strcmp(key, "uri") == 0 || strcmp(key, "path") == 0) return &state->location;
    const LocalOption *option = local_option_find(key);
    return option ? &state->values[option - local_options] : NULL;
}

AdbcStatus adbc_database_set_option(AdbcObject *self, const char *key, const char *value,
                                    AdbcError *error) {
    DatabaseState *state = adbc_state(self);
    if (!state) return adbc_fail_not_open(error, "database");
    if (!key) return adbc_fail_missing(error, "key");
    char **kept = find_option(state, key);
    if (!kept) return adbc_fail_unknown_option(key, error);
    if (state->id)
        return adbc_fail(error, ADBC_INVALID_STATE,
                         "cannot set option \"%s\" once the database is open", key);
    return adbc_keep_text(kept, value, error);
}

AdbcStatus adbc_database_get_option(AdbcObject *self, const char *key, char *value, size_t *length,
                                    AdbcError *error) {
    DatabaseState *state = adbc_state(self);
    if (!state) return adbc_fail_not_open(error, "database");
    char **kept = key ? find_option(state, key) : NULL;
    return adbc_give_text(key, kept ? *kept : NULL, value, length, error);
}

AdbcStatus adbc_database_init(AdbcObject *self, AdbcError *error) {
    DatabaseState *state = adbc_state(self);
    if (!state) return adbc_fail_not_open(error, "database");
    if (state->id) return adbc_fail(error, ADBC_INVALID_STATE, "the database is open already");
    const char *options[2 * LOCAL_OPTION_COUNT + 1] = {0}, **next = options;
    for (size_t i = 0; i < LOCAL_OPTION_COUNT; i++) {
        if (!state->values[i]) continue;
        *next++ = local_options[i].name;
        *next++ = state->values[i];
    }
    Error err = {0};
    return adbc_report(instance_open(state->location, options, &state->id, &err), &err, error);
}

AdbcStatus adbc_database_release(AdbcObject *self, AdbcError *error) {
    DatabaseState *state = adbc_state(self);
    if (!state) return adbc_fail_not_open(error, "database");
    handle_close(HANDLE_DATABASE, state->id);
    for (size_t i = 0; i < LOCAL_OPTION_COUNT; i++)
        free(state->values[i]);
    free(state->location);
    free(state);
    self->private_data = NULL;
    return ADBC_OK;
}
