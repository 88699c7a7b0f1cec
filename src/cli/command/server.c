// tarn server: serves in the foreground, logs to standard error, and acts on signals.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/logger.h"
#include "base/size.h"
#include "cli/command/commands.h"
#include "cli/report.h"
#include "engine/write/maintenance.h"
#include "pgwire/gate.h"
#include "pgwire/roster.h"
#include "pgwire/server.h"

// A client has a socket and an event. The rest is for data files and the server itself.
enum { DESCRIPTORS_PER_CLIENT = 2, OTHER_DESCRIPTORS = 256 };

typedef struct Process {
    const char *config_file;
    const Config *config; // As it was at the start.
    int signals;
    Database *database;
    Server *server;
} Process;

static void check_descriptor_limit(const Config *config) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    rlim_t needed =
        (config->max_connections + SPARE_CLIENTS) * DESCRIPTORS_PER_CLIENT + OTHER_DESCRIPTORS;
    if (limit.rlim_max < needed)
        log_event(LOG_WARN, "server", "the limit on open files is too low for max_connections",
                  LOG_NUMBER("limit", limit.rlim_max), LOG_NUMBER("needed", needed));
}

// Called before any thread starts, so that all of them inherit the blocked signals.
static bool catch_signals(int *descriptor, Error *err) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    *descriptor = signalfd(-1, &signals, SFD_CLOEXEC);
    return *descriptor >= 0 ||
           FAIL(err, SQLSTATE_SYSTEM_ERROR, "could not catch signals: %s", strerror(errno));
}

static void request_reload(void) {
    kill(getpid(), SIGHUP);
}

static bool reload(Process *process, Error *err) {
    Config *fresh;
    TRY(config_load(process->config_file, &fresh, err));
    bool ok = server_reload(process->server, fresh, err);
    config_free(fresh);
    return ok;
}

static void reload_and_log(Process *process) {
    Error err = {0};
    if (reload(process, &err))
        log_event(LOG_INFO, "server", "reloaded the configuration");
    else
        log_event(LOG_ERROR, "server", "could not reload the configuration, so the old one stays",
                  LOG_TEXT("error", err.message));
}

static void run_until_stopped(Process *process) {
    bool is_draining = false;
    while (server_run(process->server, process->signals)) {
        struct signalfd_siginfo caught;
        if (read(process->signals, &caught, sizeof caught) != sizeof caught) continue;
        if (caught.ssi_signo == SIGHUP) {
            reload_and_log(process);
            continue;
        }
        if (caught.ssi_signo == SIGINT || is_draining) break;
        is_draining = true;
        server_drain(process->server);
        log_event(LOG_INFO, "server", "draining",
                  LOG_NUMBER("timeout_ms", process->config->drain_timeout_ms));
    }
    log_event(LOG_INFO, "server", "stopping");
}

static void announce(const Process *process) {
    uint32_t workers = scheduler_worker_count(process->database->scheduler);
    printf("tarn " TARN_VERSION " with %u worker%s and %s of memory, listening on %s\n", workers,
           workers == 1 ? "" : "s", size_text(pool_budget(process->database->pool)).text,
           server_address(process->server));
    (void)fflush(stdout);
}

// It is no reason not to start, since only the queries that spill would fail.
static void warn_of_spill_folder(const Database *database) {
    Error problem;
    if (!spill_folder_check(&database->spill_folder, &problem))
        log_event(LOG_WARN, "server", "queries that spill will fail",
                  LOG_TEXT("error", problem.message));
}

static bool serve(Process *process, Error *err) {
    warn_of_spill_folder(process->database);
    process->database->activity.request_reload = request_reload;
    TRY(server_open(process->config, process->database, &process->server, err));
    Maintenance *maintenance;
    bool ok = maintenance_start(process->database, &maintenance, err);
    if (ok) {
        announce(process);
        run_until_stopped(process);
        maintenance_stop(maintenance);
    }
    server_close(process->server);
    return ok;
}

static bool open_and_serve(Process *process, Error *err) {
    check_descriptor_limit(process->config);
    TRY(database_open(&process->config->database, &process->database, err));
    bool ok = serve(process, err);
    database_close(process->database);
    return ok;
}

static bool run(Process *process, Error *err) {
    TRY(catch_signals(&process->signals, err));
    bool ok = logger_start(STDERR_FILENO, &process->config->log, err);
    if (ok) {
        ok = open_and_serve(process, err);
        logger_stop();
    }
    close(process->signals);
    return ok;
}

// Goes as far as it can without taking a port or writing a file, so it works beside a live server.
static bool check(Process *process, Error *err) {
    TRY(gate_check(process->config, err));
    DatabaseOptions options = process->config->database;
    options.disk_cache.folder = NULL; // Opening it would make the folder, or trim it.
    TRY(database_open(&options, &process->database, err));
    bool is_valid = spill_folder_check(&process->database->spill_folder, err);
    database_close(process->database);
    if (is_valid) printf("%s is valid\n", process->config_file);
    return is_valid;
}

int command_server(const Arguments *arguments) {
    Error err = {0};
    Config *config;
    bool ok = config_load(arguments->config_file, &config, &err);
    if (ok) {
        Process process = {.config_file = arguments->config_file, .config = config};
        ok = arguments->only_checks ? check(&process, &err) : run(&process, &err);
        config_free(config);
    }
    if (!ok) report_failure(&err);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
