// tarn server: serves in the foreground and logs to standard output.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/size.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "engine/maintenance.h"
#include "pgwire/server.h"

// Each client takes a descriptor, and the usual soft limit is 1,024.
static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

// Called before any thread starts, so that all of them inherit the blocked signals.
static bool catch_stop_signals(int *descriptor, Error *err) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    *descriptor = signalfd(-1, &signals, SFD_CLOEXEC);
    return *descriptor >= 0 ||
           FAIL(err, SQLSTATE_SYSTEM_ERROR, "could not catch signals: %s", strerror(errno));
}

static bool serve(const Config *config, Database *database, int stop_request, Error *err) {
    Server *server;
    TRY(server_open(config, database, &server, err));
    Maintenance *maintenance;
    if (!maintenance_start(database, report_failure, &maintenance, err)) {
        server_close(server);
        return false;
    }
    uint32_t workers = scheduler_worker_count(database->scheduler);
    printf("tarn " TARN_VERSION " with %u worker%s and %s of memory, listening on %s\n", workers,
           workers == 1 ? "" : "s", size_text(pool_stats(database->pool).budget_bytes).text,
           server_address(server));
    (void)fflush(stdout);
    server_run(server, stop_request);
    maintenance_stop(maintenance);
    server_close(server);
    return true;
}

static bool run(const Config *config, Error *err) {
    int stop_request;
    TRY(catch_stop_signals(&stop_request, err));
    Database *database;
    bool ok = database_open(&config->database, &database, err);
    if (ok) {
        ok = serve(config, database, stop_request, err);
        database_close(database);
    }
    close(stop_request);
    return ok;
}

int command_server(const Arguments *arguments) {
    raise_descriptor_limit();
    Error err = {0};
    Config *config;
    bool ok = config_load(arguments->config_file, &config, &err);
    if (ok) {
        ok = run(config, &err);
        config_free(config);
    }
    if (!ok) report_failure(&err);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
