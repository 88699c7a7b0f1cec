// The commands that change how and where results are shown.
#include "cli/backslash/backslash.h"
#include "engine/config/value.h"
#include "vector/text/text_cursor.h"

typedef struct PrintSetting {
    const char *name;
    bool (*assign)(Shell *shell, const char *value, Error *err);
    void (*show)(const Shell *shell, Buffer *out);
} PrintSetting;

// Without a value it flips.
static bool assign_switch(bool *setting, const char *value, Error *err) {
    static const char *const words[] = {"off", "on", "false", "true", "no", "yes", "0", "1"};
    if (!value) value = words[!*setting];
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (!cursor_is_word(cursor_over(value), words[i])) continue;
        *setting = i % 2 == 1;
        return true;
    }
    return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "expected on or off, not \"%s\"", value);
}

static bool assign_format(Shell *shell, const char *value, Error *err) {
    return !value || format_parse(value, &shell->print.format, err);
}

static void show_format(const Shell *shell, Buffer *out) {
    buffer_format(out, "Output format is %s.\n", format_names[shell->print.format]);
}

static bool assign_expanded(Shell *shell, const char *value, Error *err) {
    if (value && cursor_is_word(cursor_over(value), "auto")) {
        shell->print.expansion = EXPANSION_AUTO;
        return true;
    }
    bool is_on = shell->print.expansion != EXPANSION_OFF;
    TRY(assign_switch(&is_on, value, err));
    shell->print.expansion = is_on ? EXPANSION_ON : EXPANSION_OFF;
    return true;
}

static void show_expanded(const Shell *shell, Buffer *out) {
    static const char *const states[] = {
        [EXPANSION_OFF] = "off", [EXPANSION_ON] = "on", [EXPANSION_AUTO] = "used automatically"};
    buffer_format(out, "Expanded display is %s.\n", states[shell->print.expansion]);
}

static bool assign_pager(Shell *shell, const char *value, Error *err) {
    return assign_switch(&shell->uses_pager, value, err);
}

static void show_pager(const Shell *shell, Buffer *out) {
    buffer_format(out, "Pager usage is %s.\n", shell->uses_pager ? "on" : "off");
}

static bool assign_max_rows(Shell *shell, const char *value, Error *err) {
    return !value || config_parse_count(value, 0, HIGHEST_MAX_ROWS, &shell->print.max_rows, err);
}

static void show_max_rows(const Shell *shell, Buffer *out) {
    if (shell->print.max_rows == 0)
        buffer_append_text(out, "A table shows all its rows.\n");
    else
        buffer_format(out, "A table shows at most %u of its rows.\n", shell->print.max_rows);
}

static bool assign_null(Shell *shell, const char *value, Error *err) {
    if (!value) return true;
    shell->null_text.length = 0;
    buffer_append_text(&shell->null_text, value);
    shell->print.null_text = buffer_text(&shell->null_text, err);
    return shell->print.null_text != NULL;
}

static void show_null(const Shell *shell, Buffer *out) {
    buffer_format(out, "Null display is \"%s\".\n",
                  shell->print.null_text ? shell->print.null_text : "NULL");
}

static bool assign_timing(Shell *shell, const char *value, Error *err) {
    return assign_switch(&shell->shows_time, value, err);
}

static void show_timing(const Shell *shell, Buffer *out) {
    buffer_format(out, "Timing is %s.\n", shell->shows_time ? "on" : "off");
}

static const PrintSetting settings[] = {
    {"format", assign_format, show_format},      {"expanded", assign_expanded, show_expanded},
    {"maxrows", assign_max_rows, show_max_rows}, {"null", assign_null, show_null},
    {"pager", assign_pager, show_pager},         {"timing", assign_timing, show_timing},
};

// Only a person gets a confirmation, so that a script's output is all data.
static bool change(Shell *shell, const char *name, const char *value, Error *err) {
    for (const PrintSetting *setting = settings; setting < settings + COUNT_OF(settings);
         setting++) {
        if (strcmp(setting->name, name) != 0) continue;
        TRY(setting->assign(shell, value, err));
        if (shell->is_interactive && shell->input->editor)
            setting->show(shell, &shell->standard_output.text);
        return destination_flush(&shell->standard_output, err);
    }
    return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                "expected format, expanded, maxrows, null, pager or timing, not \"%s\"", name);
}

bool set_timing(BackslashCall *call, Error *err) {
    return change(call->shell, "timing", backslash_argument(call, 0), err);
}

bool set_expanded(BackslashCall *call, Error *err) {
    return change(call->shell, "expanded", backslash_argument(call, 0), err);
}

bool set_format(BackslashCall *call, Error *err) {
    return change(call->shell, "format", backslash_argument(call, 0), err);
}

bool set_print_option(BackslashCall *call, Error *err) {
    Shell *shell = call->shell;
    if (call->arguments.count > 0)
        return change(shell, backslash_argument(call, 0), backslash_argument(call, 1), err);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        settings[i].show(shell, &shell->standard_output.text);
    return destination_flush(&shell->standard_output, err);
}

bool set_output(BackslashCall *call, Error *err) {
    Shell *shell = call->shell;
    const char *path = backslash_argument(call, 0);
    Destination *destination = &shell->standard_output;
    Arena *arena = NULL;
    if (path && *path == '|')
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "\\o cannot run a program");
    if (path) {
        TRY(arena = arena_child(shell->arena, NULL, err));
        TRY(destination = arena_alloc(arena, sizeof *destination, err));
        TRY(destination_open(path, arena, destination, err));
    }
    if (shell->destination_arena) arena_release(shell->destination_arena);
    shell->destination_arena = arena;
    shell->destination = destination;
    return true;
}
