// The shell's own commands, which start with a backslash and take the rest of their line.
#pragma once

#include "cli/shell.h"
#include "table/file_options.h"

typedef struct BackslashCall {
    Shell *shell;
    const char *name;   // Without the backslash or a plus sign.
    bool is_verbose;    // It has the plus sign.
    const char *rest;   // Of the line, trimmed.
    TextList arguments; // The words of `rest`, unless the command reads that for itself.
    Arena *arena;
} BackslashCall;

typedef bool Action(BackslashCall *call, Error *err);

// What a command takes, which is also what Tab offers after it.
typedef enum Operand {
    OPERAND_WORDS,
    OPERAND_FILE,
    OPERAND_FORMAT,
    // A command reads those from here on for itself.
    OPERAND_TEXT,
    OPERAND_SQL,
    OPERAND_TOPIC,
    OPERAND_RELATION,
    OPERAND_FUNCTION,
} Operand;

typedef struct Backslash {
    const char *name, *alias;
    Action *action;
    Operand operand;
    uint32_t max_arguments;
    const char *usage, *summary; // For \?.
} Backslash;

// Ends with one that has no name.
extern const Backslash backslashes[];

// NULL if there is none.
const Backslash *backslash_find(const char *name);

// `line` starts with the backslash, or with the dot of DuckDB's name for the command.
// `arena` is for the call.
MUST_USE bool backslash_run(Shell *shell, TextCursor line, Arena *arena, Error *err);

// NULL if it has not been given.
static inline const char *backslash_argument(const BackslashCall *call, uint32_t index) {
    return index < call->arguments.count ? call->arguments.items[index] : NULL;
}

// The statement that is being typed, or else the last that was run.
TextCursor current_statement(const Shell *shell);

// These are in the other files of this folder.
Action set_timing, set_expanded, set_format, set_print_option, set_output;
Action describe_relations, list_tables, list_views, list_schemas, list_functions, list_datastores,
    show_view;
Action run_typed, watch_typed, print_typed, drop_typed;
Action copy_with_file;
Action edit_statement, run_program;
Action show_commands, show_syntax;

typedef struct Syntax {
    const char *name, *text;
} Syntax;

// Of each kind of statement. Ends with one that has no name.
extern const Syntax syntaxes[];
