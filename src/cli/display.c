#include "cli/display.h"

#include <locale.h>
#include <wchar.h>

#include "base/utf8.h"

enum { TAB_COLUMNS = 8 };

// Made on first use, because loading it would slow the start of every run. It may be missing.
static locale_t utf8_locale(void) {
    static locale_t locale;
    static bool tried;
    if (!tried) locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    tried = true;
    return locale;
}

static size_t character_bytes(const char *text, size_t length) {
    size_t bytes = 1;
    while (bytes < length && utf8_is_continuation(text[bytes]))
        bytes++;
    return bytes;
}

static size_t character_width(const char *text, size_t bytes) {
    if (bytes == 1 || !utf8_locale()) return 1;
    locale_t previous = uselocale(utf8_locale());
    wchar_t character;
    mbstate_t state = {0};
    int width = mbrtowc(&character, text, bytes, &state) == bytes ? wcwidth(character) : 1;
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

size_t display_width(const char *text, size_t length) {
    size_t width = 0;
    for (size_t at = 0, bytes; at < length; at += bytes) {
        bytes = character_bytes(text + at, length - at);
        width += character_width(text + at, bytes);
    }
    return width;
}

// Appends one character other than a tab.
static void escape_character(const char *text, size_t bytes, Buffer *out) {
    uint8_t first = (uint8_t)text[0];
    if (first == '\r') {
        buffer_append_text(out, "\\r");
    } else if ((first < ' ' && first != '\n') || first == 0x7F ||
               ((bytes > 1 || first >= 0x80) && !utf8_is_valid(text, bytes))) {
        for (size_t i = 0; i < bytes; i++)
            buffer_format(out, "\\x%02X", (uint8_t)text[i]);
    } else if (first == 0xC2 && (uint8_t)text[1] < 0xA0) {
        buffer_format(out, "\\u%04X", (uint8_t)text[1]);
    } else {
        buffer_append(out, text, bytes);
    }
}

void display_escape(const char *text, size_t length, Buffer *out) {
    size_t tab_stop = out->length; // The latest place in `out` that is known to be one.
    for (size_t at = 0, bytes; at < length && !out->failed; at += bytes) {
        bool is_break = text[at] == '\t' || text[at] == '\n';
        bytes = is_break ? 1 : character_bytes(text + at, length - at);
        if (text[at] == '\t') {
            size_t since = out->length - tab_stop;
            size_t width = since > 0 ? display_width(out->data + tab_stop, since) : 0;
            buffer_append(out, "        ", TAB_COLUMNS - width % TAB_COLUMNS);
        } else {
            escape_character(text + at, bytes, out);
        }
        if (is_break) tab_stop = out->length;
    }
}
