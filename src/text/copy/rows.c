#include "text/copy/rows.h"

#include "base/utf8.h"

// ---- Finding rows

static bool is_escaped(const char *start, const char *at) {
    const char *run = at;
    while (run > start && run[-1] == '\\')
        run--;
    return (at - run) % 2 == 1;
}

static const char *text_row_end(TextCursor text, const char *at) {
    for (; (at = memchr(at, '\n', (size_t)(text.end - at))); at++)
        if (!is_escaped(text.at, at)) return at + 1;
    return NULL;
}

static bool escapes_next(const CopyDialect *dialect, const char *at, const char *end) {
    return *at == dialect->escape && at + 1 < end &&
           (at[1] == dialect->quote || at[1] == dialect->escape);
}

static const char *csv_row_end(const CopyDialect *dialect, TextCursor text, const char *wanted) {
    const char *at = text.at;
    uint8_t is_quoted = 0;
    // A doubled quote closes and opens again, so counting is enough.
    for (char quote = dialect->quote; dialect->escape == quote && at < wanted; at++)
        is_quoted ^= *at == quote;
    for (; at < text.end; at++) {
        if (is_quoted && escapes_next(dialect, at, text.end))
            at++;
        else if (*at == dialect->quote)
            is_quoted ^= 1;
        else if (*at == '\n' && !is_quoted && at >= wanted)
            return at + 1;
    }
    return NULL;
}

const char *copy_row_end(const CopyDialect *dialect, TextCursor text, const char *wanted) {
    if (wanted >= text.end) return NULL;
    return dialect->is_csv ? csv_row_end(dialect, text, wanted) : text_row_end(text, wanted);
}

const char *copy_find_end_mark(const CopyDialect *dialect, TextCursor text, bool is_last) {
    for (const char *at = text.at; (at = memchr(at, '\\', (size_t)(text.end - at))); at++) {
        if (at + 1 == text.end || at[1] != '.') continue;
        bool starts_row = at == text.at || (at[-1] == '\n' && !is_escaped(text.at, at - 1));
        TextCursor rest = {at + 2, text.end};
        cursor_accept(&rest, '\r');
        bool ends_line = cursor_accept(&rest, '\n');
        bool ends_text = is_last && cursor_done(&rest);
        if (starts_row && (ends_text || (ends_line && !dialect->is_csv))) return at;
    }
    return NULL;
}

// ---- Cells

static inline bool ends_cell(const CopyDialect *dialect, char character) {
    return character == dialect->delimiter || character == '\n' || character == '\r';
}

static char take_code(TextCursor *text, int base, int max_digits) {
    int code = 0;
    for (int i = 0; i < max_digits && ascii_digit_value(cursor_peek(text, 0)) < base; i++)
        code = code * base + ascii_digit_value(*text->at++);
    return (char)code;
}

// What follows a backslash.
static char take_escape(TextCursor *text) {
    if (ascii_digit_value(*text->at) < 8) return take_code(text, 8, 3);
    char character = *text->at++;
    switch (character) {
    case 'b': return '\b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'v': return '\v';
    case 'x': return ascii_digit_value(cursor_peek(text, 0)) < 16 ? take_code(text, 16, 2) : 'x';
    default: return character;
    }
}

static bool unescape(TextCursor *cell, Arena *scratch, Error *err) {
    char *start = arena_bytes(scratch, cursor_left(cell) + BUFFER_SLACK_BYTES, err), *out = start;
    TRY(start);
    bool makes_odd_byte = false;
    while (!cursor_done(cell)) {
        if (!cursor_accept(cell, '\\')) {
            *out++ = *cell->at++;
        } else if (!cursor_done(cell)) {
            *out = take_escape(cell);
            makes_odd_byte |= (int8_t)*out++ <= 0;
        }
    }
    *cell = (TextCursor){start, out};
    return !makes_odd_byte || copy_check_utf8(cell, err);
}

static bool take_text_cell(const CopyDialect *dialect, TextCursor *text, Arena *scratch,
                           CopyCell *out, Error *err) {
    const char *at = text->at;
    bool has_escapes = false;
    for (; at < text->end && !ends_cell(dialect, *at); at++) {
        if (*at != '\\') continue;
        has_escapes = true;
        at += at + 1 < text->end;
    }
    out->text = (TextCursor){text->at, at};
    out->is_null = copy_is_null_text(dialect, out->text);
    text->at = at;
    return out->is_null || !has_escapes || unescape(&out->text, scratch, err);
}

static bool unquote(const CopyDialect *dialect, TextCursor *cell, Arena *scratch, Error *err) {
    char *start = arena_bytes(scratch, cursor_left(cell) + BUFFER_SLACK_BYTES, err), *out = start;
    TRY(start);
    bool is_quoted = false;
    for (const char *at = cell->at; at < cell->end; at++) {
        if (is_quoted && escapes_next(dialect, at, cell->end))
            *out++ = *++at;
        else if (*at == dialect->quote)
            is_quoted = !is_quoted;
        else
            *out++ = *at;
    }
    *cell = (TextCursor){start, out};
    return true;
}

// Quotes may open and close anywhere in a cell.
static bool take_csv_cell(const CopyDialect *dialect, TextCursor *text, Arena *scratch,
                          CopyCell *out, Error *err) {
    const char *at = text->at, *end = text->end;
    size_t dropped = 0;
    for (; at < end && !ends_cell(dialect, *at); at++) {
        if (*at != dialect->quote) continue;
        for (at++, dropped += 2; at < end; at++) {
            bool is_escape = escapes_next(dialect, at, end);
            if (!is_escape && *at == dialect->quote) break;
            at += is_escape;
            dropped += is_escape;
        }
        if (at == end)
            return FAIL(err, SQLSTATE_BAD_COPY_FILE_FORMAT, "unterminated CSV quoted field");
    }
    TextCursor cell = {text->at, at};
    text->at = at;
    *out = (CopyCell){.text = cell, .is_null = dropped == 0 && copy_is_null_text(dialect, cell)};
    if (dropped == 0) return true;
    if (dropped > 2 || *cell.at != dialect->quote || cell.end[-1] != dialect->quote)
        return unquote(dialect, &out->text, scratch, err);
    out->text = (TextCursor){cell.at + 1, cell.end - 1};
    return true;
}

bool copy_row_split(const CopyDialect *dialect, TextCursor *text, Arena *scratch, CopyCell *cells,
                    uint32_t max_cells, uint32_t *count, Error *err) {
    *count = 0;
    do {
        CopyCell extra, *cell = *count < max_cells ? &cells[*count] : &extra;
        TRY(dialect->is_csv ? take_csv_cell(dialect, text, scratch, cell, err)
                            : take_text_cell(dialect, text, scratch, cell, err));
        ++*count;
    } while (cursor_accept(text, dialect->delimiter));
    cursor_accept(text, '\r');
    if (cursor_accept(text, '\n') || cursor_done(text)) return true;
    error_set(err, 0, SQLSTATE_BAD_COPY_FILE_FORMAT, "%s carriage return found in data",
              dialect->is_csv ? "unquoted" : "literal");
    error_hint(err, "End lines with a line feed, and %s a carriage return within a value.",
               dialect->is_csv ? "quote" : "write \\r for");
    return false;
}

bool copy_check_utf8(TextCursor *text, Error *err) {
    size_t valid = utf8_valid_prefix(text->at, strnlen(text->at, cursor_left(text)));
    if (valid == cursor_left(text)) return true;
    text->at += valid;
    return utf8_check_text(text->at, cursor_left(text), err);
}
