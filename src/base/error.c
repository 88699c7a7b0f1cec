#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/c_string.h"
#include "base/error_mute.h"
#include "base/utf8.h"

static _Thread_local const Error *muted;

const Error *error_mute(const Error *err) {
    const Error *before = muted;
    muted = err;
    return before;
}

// Messages quote file contents and get cut short, and clients refuse text that is not UTF-8.
static void repair_text(char *text) {
    size_t length = strlen(text);
    size_t at = utf8_valid_prefix(text, length);
    while (at < length) {
        text[at] = '?';
        at += utf8_valid_prefix(text + at, length - at);
    }
}

PRINTF_LIKE(3, 0)
static void format_text(char *out, size_t capacity, const char *format, va_list arguments) {
    (void)vsnprintf(out, capacity, format, arguments);
    repair_text(out);
}

void error_set(Error *err, int32_t position, const char *sqlstate, const char *format, ...) {
    if (err == muted && sqlstate[0] == '2' && sqlstate[1] == '2') {
        memmove(err->sqlstate, sqlstate, sizeof err->sqlstate);
        err->message[0] = '\0';
        return;
    }
    Error fresh = {.position = position}; // The arguments may point into `err`.
    memcpy(fresh.sqlstate, sqlstate, sizeof fresh.sqlstate - 1);
    va_list arguments;
    va_start(arguments, format);
    format_text(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *err = fresh;
}

void error_hint(Error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_text(err->hint, sizeof err->hint, format, arguments);
    va_end(arguments);
}

void error_context(Error *err, const char *format, ...) {
    // A claim that no budget could meet has the same SQLSTATE, but is the fault of its place.
    static const char ran_out[] = "out of memory";
    if (text_starts_with(err->message, ran_out)) return;
    char context[sizeof err->message / 2];
    va_list arguments;
    va_start(arguments, format);
    format_text(context, sizeof context, format, arguments);
    va_end(arguments);

    Error combined;
    error_set(&combined, 0, err->sqlstate, "%s: %s", context, err->message);
    memcpy(err->message, combined.message, sizeof err->message);
}

bool error_is(const Error *err, const char *sqlstate) {
    return strcmp(err->sqlstate, sqlstate) == 0;
}
