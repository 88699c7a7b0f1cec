// The command line.
#pragma once

#include "cli/output/printer.h"

enum { EXIT_USAGE = 2, MAX_ASSIGNMENTS = 64 };

typedef enum Command {
    COMMAND_SQL,
    COMMAND_SERVER,
    COMMAND_BACKUP,
    COMMAND_HELP,
    COMMAND_VERSION
} Command;

// What a -c or a -f gives.
typedef struct ScriptArgument {
    const char *value;
    bool is_file;
} ScriptArgument;

// What a repeated flag gives. Each is KEY=VALUE.
typedef struct Assignments {
    const char *items[MAX_ASSIGNMENTS];
    uint32_t count;
} Assignments;

// The strings are those of `argv`.
typedef struct Arguments {
    Command command;
    const char *config_file;
    bool only_checks;
    const char *location, *destination;
    bool is_catalog; // The location is that of an Iceberg REST catalog.
    const char *warehouse;
    Assignments properties, variables;
    PrintOptions print;
    DatabaseOptions database;
    ScriptArgument *scripts;
    uint32_t script_count;
} Arguments;

extern const char usage_text[];

// `scripts` is the caller's room for up to `argc` of them.
MUST_USE bool arguments_parse(int argc, char **argv, ScriptArgument *scripts, Arguments *out,
                              Error *err);
