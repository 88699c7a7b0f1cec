// The commands that run another program: the user's editor, or any.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/backslash/backslash.h"
#include "cli/interrupt.h"
#include "cli/program.h"
#include "io/system.h"
#include "vector/text/text_cursor.h"

// Runs a line of sh. `argument` is its $1, and may be NULL.
static bool run_line(const char *line, const char *argument, Error *err) {
    pid_t child;
    return program_start(line, argument, STDIN_FILENO, &child, err) &&
           program_finish(line, child, err);
}

bool run_program(BackslashCall *call, Error *err) {
    if (!*call->rest) return FAIL(err, SQLSTATE_SYNTAX_ERROR, "\\! needs a command");
    return run_line(call->rest, NULL, err);
}

// ---- The editor

static void remove_file(void *path) {
    unlink(path);
}

// The file is dated 1970, so that saving it shows however soon that comes.
static bool write_draft(const BackslashCall *call, const char **out, Error *err) {
    char *path =
        arena_format(call->arena, err, "%s/tarn-XXXXXX.sql", environment_or("TMPDIR", "/tmp"));
    TRY(*out = path);
    int descriptor = mkostemps(path, strlen(".sql"), O_CLOEXEC);
    if (descriptor < 0) return io_fail("create", path, err);

    TextCursor text = current_statement(call->shell);
    Destination file = destination_new(descriptor, call->arena);
    buffer_append(&file.text, text.at, cursor_left(&text));
    buffer_append_char(&file.text, '\n');
    bool ok = arena_defer(call->arena, remove_file, path, err) && destination_flush(&file, err);
    futimens(descriptor, (struct timespec[2]){{0}});
    close(descriptor);
    return ok;
}

static struct timespec modified_at(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtim : (struct timespec){0};
}

static bool enter_file(const BackslashCall *call, const char *path, Error *err) {
    Input file;
    TRY(input_of_file(path, call->arena, &file, err));
    Buffer text = buffer_new(call->arena);
    for (TextCursor part = cursor_over("\n"); !cursor_done(&part);) {
        TRY(input_next_bytes(&file, &part, err));
        buffer_append(&text, part.at, cursor_left(&part));
    }
    TRY(buffer_text(&text, err));
    splitter_clear(call->shell->splitter);
    return input_insert(call->shell->input, (TextCursor){text.data, text.data + text.length}, err);
}

bool edit_statement(BackslashCall *call, Error *err) {
    if (!call->shell->input->editor)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "\\e works only at the prompt");
    const char *path = backslash_argument(call, 0);
    TRY(path || write_draft(call, &path, err));
    const char *editor = environment_or("VISUAL", environment_or("EDITOR", "vi"));
    const char *line = arena_format(call->arena, err, "exec %s \"$1\"", editor);
    struct timespec before = modified_at(path);
    TRY(line && run_line(line, path, err));
    interrupt_forget(); // Any Ctrl-C was meant for the editor.
    struct timespec after = modified_at(path);
    bool is_saved = before.tv_sec != after.tv_sec || before.tv_nsec != after.tv_nsec;
    return !is_saved || enter_file(call, path, err);
}
