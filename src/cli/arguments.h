// The command line.
#pragma once

#include "engine/database.h"

enum { EXIT_USAGE = 2 };

typedef enum Command {
    COMMAND_SQL,
    COMMAND_SERVER,
    COMMAND_BACKUP,
    COMMAND_HELP,
    COMMAND_VERSION
} Command;
typedef enum OutputFormat { FORMAT_TABLE, FORMAT_CSV } OutputFormat;

// The strings are those of `argv`.
typedef struct Arguments {
    Command command;
    const char *config_file;
    bool only_checks;
    const char *location, *destination;
    OutputFormat format;
    size_t memory_bytes, spill_limit_bytes;
    const char *spill_directory;
    uint32_t workers;
    const char **scripts;
    uint32_t script_count;
} Arguments;

extern const char usage_text[];

// `scripts` is the caller's room for up to `argc` of them.
MUST_USE bool arguments_parse(int argc, char **argv, const char **scripts, Arguments *out,
                              Error *err);
