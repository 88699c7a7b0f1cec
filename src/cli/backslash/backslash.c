#include "cli/backslash/backslash.h"

#include "cli/loop.h"
#include "io/paths.h"
#include "vector/text/text_cursor.h"

// ---- The commands that need no file of their own

static bool quit(BackslashCall *call, Error *err) {
    UNUSED(err);
    call->shell->is_done = true;
    return true;
}

static bool echo(BackslashCall *call, Error *err) {
    Destination *out = &call->shell->standard_output;
    for (uint32_t i = 0; i < call->arguments.count; i++)
        buffer_format(&out->text, "%s%s", i > 0 ? " " : "", call->arguments.items[i]);
    buffer_append_char(&out->text, '\n');
    return destination_flush(out, err);
}

static bool include(BackslashCall *call, Error *err) {
    const char *path = backslash_argument(call, 0), *script = call->shell->input->name;
    if (!path) return FAIL(err, SQLSTATE_SYNTAX_ERROR, "\\%s needs a file", call->name);
    if (strcmp(call->name, "ir") == 0 && script && *path != '/') {
        const char *folder = path_parent(script, call->arena, err);
        TRY(folder && (path = path_join(folder, path, call->arena, err)));
    }
    return loop_run_file(call->shell, path, err);
}

static bool list_variables(Shell *shell, Error *err) {
    for (uint32_t i = 0; i < shell->variables.list.count; i++) {
        const char *name = shell->variables.list.items[i].name;
        const char *value = variables_get(&shell->variables, name);
        if (value) buffer_format(&shell->standard_output.text, "%s = '%s'\n", name, value);
    }
    return destination_flush(&shell->standard_output, err);
}

// As in psql, several words are joined with nothing between them.
static bool set_variable(BackslashCall *call, Error *err) {
    if (call->arguments.count == 0) return list_variables(call->shell, err);
    Buffer joined = buffer_new(call->arena);
    for (uint32_t i = 1; i < call->arguments.count; i++)
        buffer_append_text(&joined, call->arguments.items[i]);
    const char *value = buffer_text(&joined, err);
    return value && variables_set(&call->shell->variables, backslash_argument(call, 0), value, err);
}

static bool unset_variable(BackslashCall *call, Error *err) {
    if (call->arguments.count == 0) return FAIL(err, SQLSTATE_SYNTAX_ERROR, "\\unset needs a name");
    return variables_set(&call->shell->variables, backslash_argument(call, 0), NULL, err);
}

const Backslash backslashes[] = {
    {"d", NULL, describe_relations, OPERAND_RELATION, 0, "[NAME | 'FILE']",
     "List relations, or show the columns of one"},
    {"dt", NULL, list_tables, OPERAND_RELATION, 0, "[PATTERN]",
     "List tables; \\dt+ adds rows and sizes"},
    {"dv", NULL, list_views, OPERAND_RELATION, 0, "[PATTERN]", "List views"},
    {"sv", NULL, show_view, OPERAND_RELATION, 0, "VIEW", "Show a view's query"},
    {"dn", NULL, list_schemas, OPERAND_TEXT, 0, "[PATTERN]", "List schemas"},
    {"df", NULL, list_functions, OPERAND_FUNCTION, 0, "[PATTERN]",
     "List functions; \\df+ explains them"},
    {"l", "list", list_datastores, OPERAND_WORDS, 0, "", "List datastores"},
    {"format", NULL, set_format, OPERAND_FORMAT, 1, "[FORMAT]",
     "table csv tsv json jsonl markdown arrow plain"},
    {"x", NULL, set_expanded, OPERAND_WORDS, 1, "[on | off | auto]",
     "Show each value whole, on its own line"},
    {"pset", NULL, set_print_option, OPERAND_WORDS, 2, "[NAME [VALUE]]",
     "Set format, expanded, maxrows, null or pager"},
    {"timing", NULL, set_timing, OPERAND_WORDS, 1, "[on | off]", "Show how long statements take"},
    {"o", "out", set_output, OPERAND_FILE, 1, "[FILE]",
     "Send results to a file, or back to the screen"},
    {"i", "include", include, OPERAND_FILE, 1, "FILE", "Run a script"},
    {"ir", NULL, include, OPERAND_FILE, 1, "FILE", "Run a script that lies beside this one"},
    {"copy", NULL, copy_with_file, OPERAND_SQL, 0, "...", "COPY from or to a file, as in psql"},
    {"set", NULL, set_variable, OPERAND_WORDS, UINT32_MAX, "[NAME [VALUE]]",
     "Set a variable, for :NAME or :'NAME' in SQL"},
    {"unset", NULL, unset_variable, OPERAND_WORDS, 1, "NAME", "Remove a variable"},
    {"echo", NULL, echo, OPERAND_WORDS, UINT32_MAX, "[TEXT]", "Print a line"},
    {"e", "edit", edit_statement, OPERAND_FILE, 1, "[FILE]",
     "Edit this statement, the last or a file; run it"},
    {"g", NULL, run_typed, OPERAND_WORDS, 0, "", "Run this statement, or the last one again"},
    {"gx", NULL, run_typed, OPERAND_WORDS, 0, "", "The same, as with \\x"},
    {"watch", NULL, watch_typed, OPERAND_WORDS, 1, "[SECONDS]",
     "Run it every 2 seconds, until Ctrl-C"},
    {"p", "print", print_typed, OPERAND_WORDS, 0, "", "Show this statement, or the last"},
    {"r", "reset", drop_typed, OPERAND_WORDS, 0, "", "Drop this statement"},
    {"!", NULL, run_program, OPERAND_TEXT, 0, "COMMAND", "Run a command of the system"},
    {"h", "help", show_syntax, OPERAND_TOPIC, 0, "[NAME]", "Explain a statement or a function"},
    {"?", NULL, show_commands, OPERAND_WORDS, 0, "", "Show this list"},
    {"q", "quit", quit, OPERAND_WORDS, 0, "", "Leave"},
    {0},
};

const Backslash *backslash_find(const char *name) {
    for (const Backslash *command = backslashes; command->name; command++)
        if (strcmp(name, command->name) == 0 ||
            (command->alias && strcmp(name, command->alias) == 0))
            return command;
    return NULL;
}

// The commands of DuckDB's and SQLite's shells, which start with a dot.
static const Backslash *find_dotted(const char *name) {
    static const char *const synonyms[][2] = {
        {"databases", "l"}, {"exit", "q"},     {"help", "?"},   {"mode", "format"},
        {"output", "o"},    {"print", "echo"}, {"quit", "q"},   {"read", "i"},
        {"schema", "d"},    {"shell", "!"},    {"tables", "d"}, {"timer", "timing"}};
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (strcmp(name, synonyms[i][0]) == 0) return backslash_find(synonyms[i][1]);
    return NULL;
}

// ---- Reading a call

// Single quotes keep spaces in a word. Within them, two stand for one.
static bool take_word(TextCursor *text, Buffer *word, Error *err) {
    bool is_quoted = false;
    while (!cursor_done(text) && (is_quoted || !ascii_is_space(*text->at))) {
        char character = *text->at++;
        if (character != '\'' || (is_quoted && cursor_accept(text, '\'')))
            buffer_append_char(word, character);
        else
            is_quoted = !is_quoted;
    }
    return !is_quoted || FAIL(err, SQLSTATE_SYNTAX_ERROR, "unterminated quoted string");
}

// Leaves `*out` alone unless the word, as it was typed, names a variable.
static bool expand_word(const BackslashCall *call, TextCursor word, const char **out, Error *err) {
    const char *typed = arena_text(call->arena, word.at, cursor_left(&word), err);
    const char *expanded = typed;
    TRY(typed && variables_expand(&call->shell->variables, &expanded, call->arena, err));
    if (strcmp(expanded, typed) != 0) *out = expanded;
    return true;
}

static bool read_arguments(BackslashCall *call, const Backslash *command, Error *err) {
    for (TextCursor text = cursor_over(call->rest); !cursor_done(&text);
         cursor_skip_spaces(&text)) {
        if (call->arguments.count == command->max_arguments)
            return FAIL(err, SQLSTATE_SYNTAX_ERROR, "\\%s does not take \"%.*s\"", call->name,
                        QUOTED(text));
        Buffer word = buffer_new(call->arena);
        const char *start = text.at;
        TRY(take_word(&text, &word, err));
        const char *argument = buffer_text(&word, err);
        TRY(argument);
        if (*start == ':') TRY(expand_word(call, (TextCursor){start, text.at}, &argument, err));
        if (command->operand == OPERAND_FILE) TRY(path_expand_home(&argument, call->arena, err));
        TRY(ARRAY_PUSH(call->arena, &call->arguments, argument, err));
    }
    return true;
}

static bool is_name_character(char character) {
    return !ascii_is_space(character) && character != '+' && character != ';';
}

bool backslash_run(Shell *shell, TextCursor line, Arena *arena, Error *err) {
    char mark = *line.at++;
    TextCursor name =
        cursor_accept(&line, '!') ? cursor_over("!") : cursor_take(&line, is_name_character);
    BackslashCall call = {shell, .is_verbose = cursor_accept(&line, '+'), .arena = arena};
    TRY(call.name = arena_text(arena, name.at, cursor_left(&name), err));
    const Backslash *command = (mark == '.' ? find_dotted : backslash_find)(call.name);
    if (!command) {
        error_set(err, 0, SQLSTATE_SYNTAX_ERROR, "unknown command %c%s", mark, call.name);
        error_hint(err, "Type \\? for the commands.");
        return false;
    }
    // Habit ends a command with a semicolon.
    line = cursor_trim(line);
    bool keeps_semicolon = command->action == echo || command->action == run_program;
    while (!keeps_semicolon && !cursor_done(&line) &&
           (line.end[-1] == ';' || ascii_is_space(line.end[-1])))
        line.end--;
    TRY(call.rest = arena_text(arena, line.at, cursor_left(&line), err));
    TRY(command->operand >= OPERAND_TEXT || read_arguments(&call, command, err));
    return command->action(&call, err);
}
