#include "cli/report.h"

#include <stdio.h>

#include "base/utf8.h"
#include "cli/display.h"

// How much of a long line is shown on each side of the caret.
enum { CONTEXT_BYTES = 60 };

// Messages quote names and file contents, so control characters become spaces.
static void print_clean(const char *text, size_t length) {
    char clean[sizeof(Error)];
    length = MIN(length, sizeof clean);
    for (size_t i = 0; i < length; i++)
        clean[i] = (uint8_t)text[i] < ' ' || text[i] == 0x7F ? ' ' : text[i];
    (void)fwrite(clean, 1, length, stderr);
}

static void print_line(const char *label, const char *text) {
    (void)fputs(label, stderr);
    print_clean(text, strlen(text));
    (void)fputc('\n', stderr);
}

static const char *find_character(const char *text, int32_t position) {
    for (; *text; text++)
        if (!utf8_is_continuation(*text) && --position == 0) break;
    return text;
}

static void print_caret(const char *sql, int32_t position) {
    const char *place = find_character(sql, position);
    const char *line = sql;
    size_t line_number = 1;
    for (const char *at = sql; at < place; at++) {
        if (*at != '\n') continue;
        line = at + 1;
        line_number++;
    }
    const char *line_end = place + strcspn(place, "\r\n");
    const char *first = place - MIN(place - line, CONTEXT_BYTES);
    const char *end = place + MIN(line_end - place, CONTEXT_BYTES);
    while (first < place && utf8_is_continuation(*first))
        first++;
    while (end > place && utf8_is_continuation(*end))
        end--;

    int indent = fprintf(stderr, "LINE %zu: %s", line_number, first > line ? "..." : "");
    print_clean(first, (size_t)(end - first));
    indent += (int)display_width(first, (size_t)(place - first));
    (void)fprintf(stderr, "%s\n%*s^\n", end < line_end ? "..." : "", indent, "");
}

void report_failure(const Error *err) {
    print_line("tarn: ", err->message);
    if (*err->hint) print_line("hint: ", err->hint);
}

void report_sql(const char *severity, const Error *err, const char *sql) {
    (void)fprintf(stderr, "%s:  %s", severity, err->sqlstate);
    print_line(": ", err->message);
    if (err->position > 0) print_caret(sql, err->position);
    if (*err->hint) print_line("HINT:  ", err->hint);
}
