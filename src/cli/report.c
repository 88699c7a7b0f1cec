#include "cli/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/utf8.h"
#include "cli/output/display.h"
#include "cli/output/terminal.h"

// How much of a long line is shown on each side of the caret, and what the label and dots take.
enum { CONTEXT_BYTES = 60, MARGIN_COLUMNS = 20 };

// Messages quote names and file contents, so control characters become spaces. Gives the width.
static size_t print_clean(const char *text, size_t length) {
    char clean[sizeof(Error)];
    size_t used = 0;
    length = MIN(length, sizeof clean);
    for (size_t at = 0; at < length;) {
        Character character = display_character(text + at, length - at);
        size_t bytes = character.is_harmless ? character.bytes : 1;
        memcpy(clean + used, character.is_harmless ? text + at : " ", bytes);
        used += bytes;
        at += character.bytes;
    }
    (void)fwrite(clean, 1, used, stderr);
    return display_width(clean, used);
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

// A line that wrapped would leave the caret under the wrong place.
static size_t room_for_line(void) {
    size_t room = 2 * (size_t)CONTEXT_BYTES;
    if (!isatty(STDERR_FILENO)) return room;
    size_t width = MAX(terminal_width(STDERR_FILENO), 2 * (size_t)MARGIN_COLUMNS);
    return MIN(room, width - MARGIN_COLUMNS);
}

static void print_caret(Place place, int32_t position, Styles styles) {
    const char *fault = find_character(place.sql, position);
    const char *line = place.sql;
    uint64_t line_number = place.file ? place.line : 1;
    for (const char *at = place.sql; at < fault; at++) {
        if (*at != '\n') continue;
        line = at + 1;
        line_number++;
    }
    size_t room = room_for_line(), rest = strcspn(fault, "\r\n");
    size_t before = MIN((size_t)(fault - line), room - MIN(rest, room / 2));
    const char *first = fault - before, *end = fault + MIN(rest, room - before);
    while (first < fault && utf8_is_continuation(*first))
        first++;
    while (end > fault && utf8_is_continuation(*end))
        end--;

    int indent = fprintf(stderr, "LINE %" PRIu64 ": %s", line_number, first > line ? "..." : "");
    indent += (int)print_clean(first, (size_t)(fault - first));
    print_clean(fault, (size_t)(end - fault));
    (void)fprintf(stderr, "%s\n%*s%s^%s\n", end < fault + rest ? "..." : "", indent, "", styles.red,
                  styles.plain);
}

void report_failure(const Error *err) {
    print_line("tarn: ", err->message);
    if (*err->hint) print_line("hint: ", err->hint);
}

void report_sql(const char *severity, const Error *err, Place place) {
    terminal_clear_status();
    if (place.file) {
        print_clean(place.file, strlen(place.file));
        (void)fprintf(stderr, ":%" PRIu64 ": ", place.line);
    }
    Styles styles = terminal_styles(STDERR_FILENO);
    const char *style = strcmp(severity, "ERROR") == 0 ? styles.red : styles.bold;
    (void)fprintf(stderr, "%s%s:%s  %s", style, severity, styles.plain, err->sqlstate);
    print_line(": ", err->message);
    if (err->position > 0 && place.sql) print_caret(place, err->position, styles);
    if (*err->hint) print_line("HINT:  ", err->hint);
}
