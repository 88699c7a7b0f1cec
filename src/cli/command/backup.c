// tarn backup: copies a datastore that may be in use.
#include <stdlib.h>

#include "catalog/backup.h"
#include "cli/command/commands.h"
#include "cli/report.h"
#include "engine/database.h"

static bool back_up(const Arguments *arguments, Error *err) {
    Datastore datastore = {.name = "default", .location = arguments->location};
    DatabaseOptions options = {.workers = 1, .datastores = &datastore, .datastore_count = 1};
    Database *database;
    TRY(database_open(&options, &database, err));
    Arena arena;
    arena_init(&arena, &database->account);
    CatalogLog *log = catalog_default_log(database->catalog).log;
    bool ok = catalog_back_up(log, arguments->destination, &arena, err);
    arena_release(&arena);
    database_close(database);
    return ok;
}

int command_backup(const Arguments *arguments) {
    Error err = {0};
    if (back_up(arguments, &err)) return EXIT_SUCCESS;
    report_failure(&err);
    return EXIT_FAILURE;
}
