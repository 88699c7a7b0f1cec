#include "cli/output/display.h"

#include <utf8proc.h>

enum { TAB_COLUMNS = 8, LONGEST_CHARACTER_BYTES = 4, MALFORMED = -1 };

static size_t decode(const char *text, size_t length, int32_t *code) {
    *code = (uint8_t)text[0];
    if (*code < 0x80) return 1;
    utf8proc_ssize_t bytes = utf8proc_iterate(
        (const uint8_t *)text, (utf8proc_ssize_t)MIN(length, LONGEST_CHARACTER_BYTES), code);
    if (bytes > 0) return (size_t)bytes;
    *code = MALFORMED;
    return 1;
}

static bool is_harmless(int32_t code) {
    bool is_control = code < ' ' || (code >= 0x7F && code < 0xA0);
    bool breaks_or_reorders =
        (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return !is_control && !breaks_or_reorders;
}

Character display_character(const char *text, size_t length) {
    int32_t code;
    size_t bytes = decode(text, length, &code);
    return (Character){bytes, is_harmless(code)};
}

// ---- Widths

static size_t width_of(int32_t code) {
    if (code < 0x80) return 1;
    const utf8proc_property_t *property = utf8proc_get_property(code);
    // Terminals give a spacing mark a column, and draw a Hangul syllable's parts as one.
    if (property->category == UTF8PROC_CATEGORY_MC) return 1;
    if (property->boundclass == UTF8PROC_BOUNDCLASS_V ||
        property->boundclass == UTF8PROC_BOUNDCLASS_T)
        return 0;
    return property->charwidth;
}

size_t display_width(const char *text, size_t length) {
    size_t width = 0;
    for (size_t at = 0; at < length;) {
        int32_t code;
        at += decode(text + at, length - at, &code);
        width += width_of(code);
    }
    return width;
}

size_t display_fit(const char *text, size_t length, size_t width) {
    size_t at = 0;
    while (at < length) {
        int32_t code;
        size_t bytes = decode(text + at, length - at, &code);
        if (width_of(code) > width) break;
        width -= width_of(code);
        at += bytes;
    }
    return at;
}

void display_repeat(const char *text, size_t count, Buffer *out) {
    size_t length = strlen(text);
    for (size_t i = 0; i < count; i++)
        buffer_append(out, text, length);
}

// ---- Escapes

static void spell_out(int32_t code, char first_byte, Buffer *out) {
    if (code == '\t' || code == '\n' || code == '\r')
        buffer_append_text(out, code == '\t' ? "\\t" : code == '\n' ? "\\n" : "\\r");
    else if (code < 0x80)
        buffer_format(out, "\\x%02X", (uint8_t)first_byte);
    else
        buffer_format(out, "\\u%04X", (unsigned)code);
}

void display_escape(const char *text, size_t length, Whitespace whitespace, Buffer *out) {
    size_t tab_stop = out->length; // The latest place in `out` that is known to be one.
    for (size_t at = 0, bytes; at < length && !out->failed; at += bytes) {
        int32_t code;
        bytes = decode(text + at, length - at, &code);
        bool is_break = code == '\t' || code == '\n';
        if (code == '\t' && whitespace == WHITESPACE_TABS_EXPANDED) {
            size_t since = out->length - tab_stop;
            size_t width = since > 0 ? display_width(out->data + tab_stop, since) : 0;
            display_repeat(" ", TAB_COLUMNS - width % TAB_COLUMNS, out);
        } else if (is_break ? whitespace != WHITESPACE_SPELT_OUT : is_harmless(code)) {
            buffer_append(out, text + at, bytes);
        } else {
            spell_out(code, text[at], out);
        }
        if (is_break) tab_stop = out->length;
    }
}
