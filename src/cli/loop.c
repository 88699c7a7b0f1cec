#include "cli/loop.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/backslash/backslash.h"
#include "cli/input/editor.h"
#include "cli/interrupt.h"
#include "cli/program.h"
#include "io/paths.h"
#include "vector/text/text_cursor.h"

enum { MAX_DEPTH = 32 };

// One input that is being read. An \i begins another.
typedef struct Reader {
    Shell *shell;
    Input *input;
    Splitter splitter;
    Arena *scratch; // For one piece.
} Reader;

// ---- Pieces

// Whether the text is that word, with or without a semicolon.
static bool says(TextCursor text, const char *word) {
    text = cursor_trim(text);
    if (!cursor_done(&text) && text.end[-1] == ';') text.end--;
    return cursor_is_word(cursor_trim(text), word);
}

static bool says_goodbye(TextCursor text) {
    return says(text, "quit") || says(text, "exit");
}

static bool run_statement(Shell *shell, TextCursor text, Arena *scratch, Error *err) {
    if (says_goodbye(text)) {
        shell->is_done = true;
        return true;
    }
    const char *sql = arena_text(scratch, text.at, cursor_left(&text), err);
    TRY(sql);
    if (!says(text, "")) {
        buffer_clear(&shell->last_statement);
        buffer_append_text(&shell->last_statement, sql);
    }
    return shell_run(shell, sql, err);
}

static bool run_piece(Reader *reader, Piece piece, Error *err) {
    Shell *shell = reader->shell;
    shell->place = (Place){.file = reader->input->name, .line = piece.line};
    arena_reset(reader->scratch);
    if (piece.kind == PIECE_COMMAND) return backslash_run(shell, piece.text, reader->scratch, err);
    return run_statement(shell, piece.text, reader->scratch, err);
}

static bool run_line(Reader *reader, TextCursor line, Error *err) {
    Shell *shell = reader->shell;
    shell->place = (Place){.file = reader->input->name, .line = reader->input->line};
    TRY(splitter_add_line(&reader->splitter, line, reader->input->line, err));
    while (!shell->is_done) {
        Piece piece;
        TRY(splitter_next(&reader->splitter, &piece, err));
        if (piece.kind == PIECE_NONE) break;
        TRY(run_piece(reader, piece, err));
    }
    return true;
}

typedef bool ReadAll(Reader *reader, Arena *arena, Error *err);

static bool read_with(Shell *shell, Input *input, ReadAll *read_all, Arena *arena, Error *err) {
    Reader reader = {shell, input, .scratch = arena_child(arena, NULL, err)};
    TRY(reader.scratch && splitter_init(&reader.splitter, arena, err));
    Input *outer_input = shell->input;
    Splitter *outer_splitter = shell->splitter;
    Place outer_place = shell->place;
    shell->input = input;
    shell->splitter = &reader.splitter;
    shell->depth++;
    bool ok = read_all(&reader, arena, err) || shell_report(shell, NULL, err);
    shell->depth--;
    shell->input = outer_input;
    shell->splitter = outer_splitter;
    shell->place = outer_place;
    return ok;
}

// ---- Scripts

static bool read_script(Reader *reader, Arena *arena, Error *err) {
    UNUSED(arena);
    while (!reader->shell->is_done) {
        TextCursor line;
        TRY(input_next_line(reader->input, "", &line, err));
        if (cursor_done(&line)) {
            Piece last = splitter_unfinished(&reader->splitter);
            return last.kind == PIECE_NONE || run_piece(reader, last, err);
        }
        TRY(run_line(reader, line, err));
    }
    return true;
}

bool loop_run_file(Shell *shell, const char *path, Error *err) {
    if (shell->depth == MAX_DEPTH)
        return FAIL(err, SQLSTATE_STATEMENT_TOO_COMPLEX,
                    "scripts include each other more than %d deep", MAX_DEPTH);
    Arena arena;
    arena_init(&arena, shell->arena->account);
    Input file, *input = strcmp(path, "-") == 0 ? &shell->standard_input : &file;
    bool ok = (input != &file || input_of_file(path, &arena, &file, err)) &&
              read_with(shell, input, read_script, &arena, err);
    arena_release(&arena);
    return ok;
}

bool loop_run_text(Shell *shell, const char *text, Error *err) {
    Input input;
    return input_of_text(text, shell->arena, &input, err) &&
           read_with(shell, &input, read_script, shell->arena, err);
}

// ---- The prompt

typedef struct Prompt {
    char text[sizeof "tarn=*> "];
} Prompt;

// As in psql: what is still open, and then the state of the transaction.
static Prompt prompt_for(const Reader *reader) {
    const Splitter *splitter = &reader->splitter;
    TransactionStatus status = reader->shell->connection->status;
    Prompt prompt;
    (void)snprintf(prompt.text, sizeof prompt.text, "tarn%c%s> ",
                   splitter->closer          ? splitter->closer
                   : splitter->has_statement ? '-'
                                             : '=',
                   status == TRANSACTION_OPEN     ? "*"
                   : status == TRANSACTION_FAILED ? "!"
                                                  : "");
    return prompt;
}

static bool is_between_statements(const Reader *reader) {
    return splitter_unfinished(&reader->splitter).kind == PIECE_NONE;
}

static bool take_entered_line(Reader *reader, Buffer *entry, Error *err) {
    TextCursor line;
    if (!input_next_line(reader->input, prompt_for(reader).text, &line, err)) {
        if (interrupt_is_pending()) *err = (Error){0}; // Ctrl-C only clears the line.
        return false;
    }
    if (cursor_done(&line) || (is_between_statements(reader) && says_goodbye(line))) {
        reader->shell->is_done = true;
        return true;
    }
    buffer_append(entry, line.at, cursor_left(&line));
    if (is_between_statements(reader) && says(line, "help")) line = cursor_over("\\?");
    return run_line(reader, line, err);
}

static void remember(Editor *editor, Buffer *entry) {
    while (entry->length > 0 && ascii_is_space(entry->data[entry->length - 1]))
        entry->length--;
    Error ignored;
    const char *text = buffer_text(entry, &ignored);
    if (text) editor_remember(editor, text);
    buffer_clear(entry);
}

static bool read_person(Reader *reader, Arena *arena, Error *err) {
    UNUSED(err);
    Shell *shell = reader->shell;
    Buffer entry = buffer_new(arena); // The lines since the last prompt for a new statement.
    while (!shell->is_done && !interrupt_is_final()) {
        Error failure = {0};
        bool ok =
            take_entered_line(reader, &entry, &failure) || shell_report(shell, NULL, &failure);
        if (!ok || interrupt_is_pending()) {
            splitter_clear(&reader->splitter);
            input_discard(reader->input);
            interrupt_forget();
        }
        if (is_between_statements(reader)) remember(reader->input->editor, &entry);
    }
    return true;
}

static bool greet(Destination *screen, const char *location, Error *err) {
    if (!screen->is_terminal) return true;
    buffer_append_text(&screen->text,
                       "tarn " TARN_VERSION ". Type \\? for help and \\q to leave.\n");
    if (location)
        buffer_format(&screen->text, "Tables are stored in %s.\n", location);
    else
        buffer_append_text(
            &screen->text,
            "New tables last until you leave. To keep them, run \"tarn open FOLDER\".\n");
    return destination_flush(screen, err);
}

// A fault in it is reported, and the prompt still comes.
static void run_startup_file(Shell *shell, Arena *arena) {
    const char *path = environment_or("TARN_RC", "~/.tarnrc");
    Error err = {0};
    if (path_expand_home(&path, arena, &err) && access(path, F_OK) == 0 &&
        !loop_run_file(shell, path, &err))
        shell_report(shell, NULL, &err);
}

bool loop_run_prompt(Shell *shell, const char *location, Error *err) {
    Arena arena;
    arena_init(&arena, shell->arena->account);
    Input *input = &shell->standard_input;
    input->name = NULL;
    run_startup_file(shell, &arena);
    bool ok = greet(&shell->standard_output, location, err) &&
              editor_open(shell, &arena, &input->editor, err) &&
              read_with(shell, input, read_person, &arena, err);
    input->editor = NULL;
    arena_release(&arena);
    return ok;
}
