#include "cli/program.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static bool fail_to_run(const char *line, int number, Error *err) {
    return FAIL(err, SQLSTATE_SYSTEM_ERROR, "could not run \"%s\": %s", line, strerror(number));
}

bool program_start(const char *line, const char *argument, int input, pid_t *out, Error *err) {
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int failure =
        input == STDIN_FILENO ? 0 : posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    const char *words[] = {"sh", "-c", line, "sh", argument, NULL};
    if (!failure)
        failure = posix_spawn(out, "/bin/sh", &actions, &attributes, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return !failure || fail_to_run(line, failure, err);
}

bool program_finish(const char *line, pid_t child, Error *err) {
    int status = 0;
    if (waitpid(child, &status, 0) < 0) return fail_to_run(line, errno, err);
    if (WIFSIGNALED(status))
        return FAIL(err, SQLSTATE_SYSTEM_ERROR, "\"%s\" was ended by signal %d", line,
                    WTERMSIG(status));
    return WEXITSTATUS(status) == 0 ||
           FAIL(err, SQLSTATE_SYSTEM_ERROR, "\"%s\" failed with exit code %d", line,
                WEXITSTATUS(status));
}

const char *environment_or(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}
