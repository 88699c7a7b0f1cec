#include "library/instance.h"

#include <stdlib.h>

#include "base/thread.h"
#include "engine/local.h"
#include "library/parcel.h"

// ---- Options

static bool read_option(const char *name, const char *value, DatabaseOptions *out, Error *err) {
    if (!value)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "option \"%s\" has no value", name);
    const LocalOption *option = local_option_find(name);
    if (!option) return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "unknown option \"%s\"", name);
    Error cause = {0};
    return option->read(value, out, &cause) ||
           FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "option \"%s\": %s", name, cause.message);
}

// ---- Opening and closing, on a thread of their own since the caller's stack may be small

typedef struct Opening {
    const char *location;
    DatabaseOptions options;
    Database *database; // NULL after a failure.
    Error *err;
} Opening;

static void *open_database(void *context) {
    Opening *opening = context;
    if (!local_database_open(opening->location, opening->options, &opening->database, opening->err))
        opening->database = NULL;
    return NULL;
}

static void *close_database(void *database) {
    database_close(database);
    return NULL;
}

static bool run_on_thread(void *(*run)(void *), void *context, Error *err) {
    pthread_t thread;
    TRY(quiet_thread_start(run, context, &thread, err));
    pthread_join(thread, NULL);
    return true;
}

static void destroy(Handle *handle) {
    Instance *instance = (Instance *)handle;
    Error ignored;
    if (instance->database && !run_on_thread(close_database, instance->database, &ignored))
        database_close(instance->database);
    parcels_free_spares();
    free(instance->spill_directory);
    free(instance);
}

static bool fill(Instance *instance, Opening *opening, Error *err) {
    const char **spill_directory = &opening->options.spill_directory;
    if (*spill_directory) {
        *spill_directory = instance->spill_directory = strdup(*spill_directory);
        TRY(*spill_directory || fail_out_of_memory(err));
    }
    TRY(run_on_thread(open_database, opening, err));
    instance->database = opening->database;
    return instance->database != NULL;
}

bool instance_open(const char *location, const char *const *options, uint64_t *id, Error *err) {
    Opening opening = {.location = location && *location ? location : NULL, .err = err};
    for (; options && options[0]; options += 2)
        TRY(read_option(options[0], options[1], &opening.options, err));
    Instance *instance = malloc(sizeof *instance);
    if (!instance) return fail_out_of_memory(err);
    *instance = (Instance){.handle = {HANDLE_DATABASE, destroy}};
    if (!fill(instance, &opening, err)) {
        destroy(&instance->handle);
        return false;
    }
    *id = handle_open(&instance->handle);
    return true;
}
