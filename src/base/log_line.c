#include "base/log_line.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "base/utf8.h"

// No field starts, and no text goes on, within this much of the end: room for a name and a number.
enum { END_MARGIN_BYTES = 128 };

const char *const log_level_names[] = {"off", "error", "warn", "info", "debug", "trace"};

static bool is_full(const LogLine *line) {
    return line->length >= LOG_LINE_BYTES - END_MARGIN_BYTES;
}

static void append(LogLine *line, const char *text) {
    size_t length = strlen(text);
    assert(line->length + length <= LOG_LINE_BYTES);
    memcpy(line->text + line->length, text, length);
    line->length += length;
}

static void append_byte(LogLine *line, char byte) {
    static const char special[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    char spelling[8] = {byte};
    const char *found = strchr(special, byte);
    if (found)
        (void)snprintf(spelling, sizeof spelling, "\\%c", letters[found - special]);
    else if ((uint8_t)byte < ' ' || byte == 0x7F)
        (void)snprintf(spelling, sizeof spelling, "\\u%04x", (unsigned)byte);
    append(line, spelling);
}

// Both formats take JSON's strings.
static void append_quoted(LogLine *line, const char *text) {
    append(line, "\"");
    const char *end = text + strlen(text);
    while (text < end && !is_full(line)) {
        const char *valid_end = text + utf8_valid_prefix(text, (size_t)(end - text));
        while (text < valid_end && (!is_full(line) || utf8_is_continuation(*text)))
            append_byte(line, *text++);
        if (text == end || is_full(line)) break;
        append(line, "\\ufffd");
        text++;
    }
    append(line, text < end ? "...\"" : "\"");
}

static bool is_plain_word(const char *text) {
    size_t length =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:/");
    return length > 0 && length < END_MARGIN_BYTES / 2 && !text[length];
}

static void append_field(LogLine *line, LogField field) {
    if ((!field.text && !field.is_number) || is_full(line)) return;
    bool is_json = line->format == LOG_FORMAT_JSON;
    if (is_json)
        append(line, line->length ? ",\"" : "{\"");
    else if (line->length)
        append(line, " ");
    append(line, field.name);
    append(line, is_json ? "\":" : "=");
    if (field.is_number) {
        char digits[24];
        (void)snprintf(digits, sizeof digits, "%" PRId64, field.number);
        append(line, digits);
    } else if (!is_json && is_plain_word(field.text)) {
        append(line, field.text);
    } else {
        append_quoted(line, field.text);
    }
}

static void append_time(LogLine *line) {
    int64_t now_ms = clock_unix_ms();
    time_t seconds = now_ms / 1000;
    struct tm parts;
    char text[40];
    size_t length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    (void)snprintf(text + length, sizeof text - length, ".%03dZ", (int)(now_ms % 1000));
    append_field(line, LOG_TEXT("time", text));
}

void log_line_make(LogFormat format, LogLevel level, const char *module, const char *message,
                   const LogField *fields, LogLine *out) {
    out->format = format;
    out->length = 0;
    append_time(out);
    append_field(out, LOG_TEXT("level", log_level_names[level]));
    append_field(out, LOG_TEXT("module", module));
    append_field(out, LOG_TEXT("msg", message));
    for (; fields->name; fields++)
        append_field(out, *fields);
    append(out, format == LOG_FORMAT_JSON ? "}\n" : "\n");
}
