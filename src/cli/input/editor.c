#include "cli/input/editor.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/utf8.h"
#include "cli/input/complete.h"
#include "cli/input/history.h"
#include "cli/interrupt.h"
#include "cli/output/display.h"
#include "cli/output/terminal.h"

// While this mode is on, a terminal puts marks around what is pasted.
#define PASTE_MODE_ON "\033[?2004h"
#define PASTE_MODE_OFF "\033[?2004l"
#define PASTE_END "\033[201~"

enum { MAX_LISTED = 120, LIST_GAP_COLUMNS = 2 };

struct Editor {
    EditLine *line;
    FILE *screen;
    ShellHistory history;
    Shell *shell;
    const char *prompt;
    Arena *scratch;
};

static atomic_bool was_resized, must_suspend;

static Editor *editor_of(EditLine *line) {
    Editor *editor;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *prompt_of(EditLine *line) {
    return editor_of(line)->prompt;
}

// ---- The terminal and its signals

static void on_signal(int number) {
    *(number == SIGWINCH ? &was_resized : &must_suspend) = true;
    interrupt_wake();
}

static void set_editing(const Editor *editor, bool is_on) {
    struct sigaction action = {.sa_handler = is_on ? on_signal : SIG_DFL, .sa_flags = SA_RESTART};
    sigaction(SIGWINCH, &action, NULL);
    sigaction(SIGTSTP, &action, NULL);
    // libedit would leave this until after the prompt, and what came between would be echoed twice.
    el_set(editor->line, EL_PREP_TERM, is_on);
    if (terminal_is_capable(fileno(editor->screen)))
        (void)fputs(is_on ? PASTE_MODE_ON : PASTE_MODE_OFF, editor->screen);
    (void)fflush(editor->screen);
}

static void suspend(const Editor *editor) {
    set_editing(editor, false);
    (void)raise(SIGTSTP);
    set_editing(editor, true);
    el_set(editor->line, EL_REFRESH);
}

// A byte at a time, so that what is typed ahead stays with the terminal. False at the end or after
// Ctrl-C.
static bool read_byte(const Editor *editor, char *out) {
    while (!interrupt_is_pending()) {
        if (atomic_exchange(&was_resized, false)) el_resize(editor->line);
        if (atomic_exchange(&must_suspend, false)) suspend(editor);
        if (!interrupt_wait(STDIN_FILENO)) continue;
        ssize_t count = read(STDIN_FILENO, out, 1);
        if (count >= 0 || (errno != EINTR && errno != EAGAIN)) return count > 0;
    }
    return false;
}

// Ctrl-C reads as Enter, which takes the cursor below the text. editor_read then drops the line.
static int read_character(EditLine *line, wchar_t *out) {
    mbstate_t state = {0};
    for (char byte; read_byte(editor_of(line), &byte);) {
        size_t bytes = mbrtowc(out, &byte, 1, &state);
        if (bytes <= 1) return 1;
        if (bytes == (size_t)-1) state = (mbstate_t){0};
    }
    *out = L'\n';
    return interrupt_is_pending();
}

// ---- Pasting

static bool ends_with(const Buffer *text, const char *ending) {
    size_t length = strlen(ending);
    return text->length >= length &&
           memcmp(text->data + text->length - length, ending, length) == 0;
}

// All of it goes into the line as it is, tabs and line breaks too, and waits there for Enter.
static unsigned char paste(EditLine *line, int key) {
    UNUSED(key);
    const Editor *editor = editor_of(line);
    arena_reset(editor->scratch);
    Buffer text = buffer_new(editor->scratch);
    char byte, first_of_pair = '\0'; // The terminal's driver may have swapped CR and LF.
    while (!text.failed && !ends_with(&text, PASTE_END)) {
        if (!read_byte(editor, &byte)) return CC_ERROR;
        bool is_break = byte == '\r' || byte == '\n';
        bool ends_pair = is_break && first_of_pair && byte != first_of_pair;
        first_of_pair = (char)(is_break && !ends_pair ? byte : '\0');
        if (!ends_pair) buffer_append_char(&text, (char)(is_break ? '\n' : byte));
    }
    if (text.failed) return CC_FATAL;
    text.data[text.length - strlen(PASTE_END)] = '\0';
    return el_insertstr(line, text.data) == 0 ? CC_REFRESH : CC_ERROR;
}

// ---- Completing

static bool list_choices(const Editor *editor, const Completion *completion, Error *err) {
    uint32_t count = MIN(completion->choices.count, MAX_LISTED);
    const char *names[MAX_LISTED];
    size_t width = 0;
    for (uint32_t i = 0; i < count; i++) {
        const char *name = completion->choices.items[i];
        Buffer escaped = buffer_new(editor->scratch);
        display_escape(name, strlen(name), WHITESPACE_SPELT_OUT, &escaped);
        TRY(names[i] = buffer_text(&escaped, err));
        width = MAX(width, display_width(escaped.data, escaped.length));
    }
    size_t pitch = width + LIST_GAP_COLUMNS;
    size_t rows = divide_up(count, MAX(terminal_width(fileno(editor->screen)) / pitch, 1));
    for (size_t row = 0; row < rows; row++) {
        (void)fputc('\n', editor->screen);
        for (size_t i = row; i < count; i += rows) {
            size_t padding =
                i + rows < count ? pitch - display_width(names[i], strlen(names[i])) : 0;
            (void)fprintf(editor->screen, "%s%*s", names[i], (int)padding, "");
        }
    }
    if (count < completion->choices.count)
        (void)fprintf(editor->screen, "\nand %u more", completion->choices.count - count);
    (void)fputc('\n', editor->screen);
    return true;
}

// A tab is text where it indents, or where more input follows at once, as in an unmarked paste.
static bool tab_is_text(const LineInfo *info) {
    const char *at = info->cursor;
    while (at > info->buffer && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    return at == info->buffer || at[-1] == '\n' ||
           poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) > 0;
}

static unsigned char complete(EditLine *line, int key) {
    UNUSED(key);
    const Editor *editor = editor_of(line);
    const LineInfo *info = el_line(line);
    if (tab_is_text(info) || editor->shell->copy.is_reading)
        return el_insertstr(line, "\t") == 0 ? CC_REFRESH : CC_ERROR;

    arena_reset(editor->scratch);
    Completion completion;
    Error ignored;
    if (!complete_line(editor->shell, (TextCursor){info->buffer, info->lastchar}, info->cursor,
                       editor->scratch, &completion, &ignored) ||
        completion.choices.count == 0)
        return CC_ERROR;
    if (!completion.replacement)
        return list_choices(editor, &completion, &ignored) ? CC_REDISPLAY : CC_ERROR;
    size_t bytes = completion.replaced_bytes;
    el_deletestr(line, (int)utf8_count_characters(info->cursor - bytes, bytes));
    el_insertstr(line, completion.replacement);
    return CC_REFRESH;
}

// ---- The editor

static void bind_keys(EditLine *line) {
    static const char *const bindings[][2] = {
        {"^I", "tarn-complete"},      {"\\e[200~", "tarn-paste"},
        {"^R", "em-inc-search-prev"}, {"^W", "ed-delete-prev-word"},
        {"^U", "vi-kill-line-prev"},  {"\\e[3~", "ed-delete-next-char"},
        {"\\e[1~", "ed-move-to-beg"}, {"\\e[4~", "ed-move-to-end"},
        {"\\e[1;5D", "ed-prev-word"}, {"\\e[1;5C", "em-next-word"},
    };
    for (size_t i = 0; i < COUNT_OF(bindings); i++)
        el_set(line, EL_BIND, bindings[i][0], bindings[i][1], NULL);
}

static void close_line(void *line) {
    el_end(line);
}

static void restore_locale(void *locale) {
    uselocale(LC_GLOBAL_LOCALE);
    freelocale(locale);
}

// SQL is UTF-8 whatever the user's locale says.
static bool use_utf8(Arena *arena, Error *err) {
    locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!locale) locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    if (!locale) return true;
    uselocale(locale);
    return arena_defer(arena, restore_locale, locale, err);
}

bool editor_open(Shell *shell, Arena *arena, Editor **out, Error *err) {
    Editor *editor = *out = arena_alloc(arena, sizeof *editor, err);
    TRY(editor && use_utf8(arena, err) && shell_history_open(arena, &editor->history, err));
    TRY(editor->scratch = arena_child(arena, NULL, err));
    editor->shell = shell;
    editor->screen = isatty(STDOUT_FILENO) ? stdout : stderr;
    EditLine *line = editor->line = el_init("tarn", stdin, editor->screen, stderr);
    if (!line) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory for line editing");
    TRY(arena_defer(arena, close_line, line, err));
    el_set(line, EL_CLIENTDATA, editor);
    el_set(line, EL_EDITOR, "emacs");
    el_set(line, EL_PROMPT, prompt_of);
    el_set(line, EL_HIST, history, editor->history.entries);
    el_set(line, EL_GETCFN, read_character);
    el_wset(line, EL_ADDFN, L"tarn-complete", L"Complete the word", complete);
    el_wset(line, EL_ADDFN, L"tarn-paste", L"Take pasted text", paste);
    bind_keys(line);
    el_source(line, NULL);
    return true;
}

bool editor_read(Editor *editor, const char *prompt, Buffer *out, bool *has_ended, Error *err) {
    editor->prompt = prompt;
    terminal_clear_status();
    el_resize(editor->line);
    set_editing(editor, true);
    int count;
    const char *text = el_gets(editor->line, &count);
    *has_ended = !interrupt_is_pending() && (!text || count <= 0);
    if (*has_ended) (void)fputc('\n', editor->screen);
    set_editing(editor, false);
    TRY(interrupt_check(err));
    if (text && !*has_ended) buffer_append_text(out, text);
    return buffer_check(out, err);
}

void editor_remember(Editor *editor, const char *entry) {
    shell_history_add(&editor->history, entry);
}
