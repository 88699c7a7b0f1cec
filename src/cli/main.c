// The tarn command.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/command/commands.h"
#include "cli/report.h"

static int print(const char *text) {
    return fputs(text, stdout) < 0 || fflush(stdout) != 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(int argc, char **argv, ScriptArgument *scripts) {
    Arguments arguments;
    Error err = {0};
    if (!arguments_parse(argc, argv, scripts, &arguments, &err)) {
        if (!*err.hint) error_hint(&err, "Run \"tarn --help\" for the commands and options.");
        report_failure(&err);
        return EXIT_USAGE;
    }
    switch (arguments.command) {
    case COMMAND_HELP: return print(usage_text);
    case COMMAND_VERSION: return print("tarn " TARN_VERSION "\n");
    case COMMAND_SERVER: return command_server(&arguments);
    case COMMAND_BACKUP: return command_backup(&arguments);
    default: return command_sql(&arguments);
    }
}

// The usual soft limit is 1,024. Each client takes some, and so does each task of an operator that
// spills.
static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

// A file that tarn opened would take a closed stream's number, and messages would be written into
// it. The stand-ins face the wrong way, so that using them still fails.
static void hold_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            (void)open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv) {
    // A closed pipe, and a file at the process's size limit, then fail the write and nothing more.
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    hold_closed_streams();
    raise_descriptor_limit();
    ScriptArgument *scripts = calloc((size_t)argc + 1, sizeof *scripts);
    if (!scripts) return EXIT_FAILURE;
    int exit_code = run(argc, argv, scripts);
    free(scripts);
    return exit_code;
}
