// The commands that act on the statement that is being typed, or else on the last that was run.
#include <stdlib.h>

#include "cli/backslash/backslash.h"
#include "cli/interrupt.h"

enum { DEFAULT_WATCH_SECONDS = 2, LONGEST_WATCH_SECONDS = 24 * 60 * 60 };

TextCursor current_statement(const Shell *shell) {
    Piece typed = splitter_unfinished(shell->splitter);
    if (typed.kind != PIECE_NONE) return typed.text;
    const Buffer *last = &shell->last_statement;
    return last->length > 0 ? (TextCursor){last->data, last->data + last->length} : cursor_over("");
}

bool drop_typed(BackslashCall *call, Error *err) {
    UNUSED(err);
    splitter_clear(call->shell->splitter);
    return true;
}

bool print_typed(BackslashCall *call, Error *err) {
    Destination *out = &call->shell->standard_output;
    TextCursor text = cursor_trim(current_statement(call->shell));
    buffer_format(&out->text, "%.*s\n", (int)cursor_left(&text), text.at);
    return destination_flush(out, err);
}

// Makes it the last statement, and gives its text.
static const char *finish_typing(Shell *shell, Error *err) {
    Piece typed = splitter_unfinished(shell->splitter);
    if (typed.kind != PIECE_NONE) {
        shell->place.line = typed.line;
        buffer_clear(&shell->last_statement);
        buffer_append(&shell->last_statement, typed.text.at, cursor_left(&typed.text));
        splitter_clear(shell->splitter);
    }
    return buffer_text(&shell->last_statement, err);
}

bool run_typed(BackslashCall *call, Error *err) {
    Shell *shell = call->shell;
    const char *sql = finish_typing(shell, err);
    Expansion usual = shell->print.expansion;
    if (strcmp(call->name, "gx") == 0) shell->print.expansion = EXPANSION_ON;
    bool ok = sql && shell_run(shell, sql, err);
    shell->print.expansion = usual;
    return ok;
}

static bool read_seconds(const char *text, double *out, Error *err) {
    char *end;
    *out = strtod(text, &end);
    return (!*end && *out > 0 && *out <= LONGEST_WATCH_SECONDS) ||
           FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                "expected seconds, above 0 and up to a day, not \"%s\"", text);
}

bool watch_typed(BackslashCall *call, Error *err) {
    double seconds = DEFAULT_WATCH_SECONDS;
    if (call->arguments.count > 0) TRY(read_seconds(backslash_argument(call, 0), &seconds, err));
    const char *sql = finish_typing(call->shell, err);
    TRY(sql && (*sql || FAIL(err, SQLSTATE_SYNTAX_ERROR, "\\watch needs a statement")));
    bool uses_pager = call->shell->uses_pager, ok;
    call->shell->uses_pager = false;
    do {
        ok = shell_run(call->shell, sql, err);
    } while (ok && interrupt_sleep((uint32_t)(seconds * 1000)));
    call->shell->uses_pager = uses_pager;
    return ok;
}
