// The tokens in quotes: strings of every kind, and quoted names. Their contents gather in the
// lexer's scratch buffer.
#include <strings.h>

#include "base/code_point.h"
#include "base/utf8.h"
#include "sql/lexer/scan.h"

enum { LAST_CODE = 0x10FFFF };

// ---- Escapes

// Reads at most `limit` digits and returns how many there were.
static int read_digits(const char **next, const char *end, int base, int limit, uint32_t *value) {
    int count = 0;
    for (*value = 0; count < limit && *next < end; count++, (*next)++) {
        int digit = ascii_digit_value(**next);
        if (digit >= base) break;
        *value = *value * (uint32_t)base + (uint32_t)digit;
    }
    return count;
}

static void append_code_point(Buffer *out, uint32_t code) {
    char bytes[CODE_POINT_MAX_BYTES];
    buffer_append(out, bytes, code_point_write(code, bytes));
}

// How a kind of string writes a code point: \uXXXX and \UXXXXXXXX, or \XXXX and \+XXXXXX.
typedef struct UnicodeSyntax {
    char escape;
    char short_mark; // NUL if the digits follow the escape directly.
    char long_mark;
    int long_digits;
    const char *malformed_sqlstate;
} UnicodeSyntax;

static bool read_code(const char **next, const char *end, const UnicodeSyntax *syntax,
                      uint32_t *code) {
    if (end - *next < 2 || **next != syntax->escape) return false;
    char mark = *++*next;
    int digits = mark == syntax->long_mark ? syntax->long_digits : 4;
    if (mark == syntax->long_mark || mark == syntax->short_mark) {
        (*next)++;
    } else if (syntax->short_mark) {
        return false;
    }
    return read_digits(next, end, 16, digits, code) == digits;
}

// Takes one escape, or the two of a surrogate pair.
static bool take_unicode_escape(Lexer *lexer, const char **next, const char *end,
                                const UnicodeSyntax *syntax) {
    Error *err = &lexer->error;
    uint32_t code, low;
    if (!read_code(next, end, syntax, &code))
        return FAIL_AT(err, lexer->position, syntax->malformed_sqlstate, "invalid Unicode escape");
    if (is_high_surrogate(code) && read_code(next, end, syntax, &low) && is_low_surrogate(low))
        code = code_point_of_pair(code, low);
    if (is_surrogate(code))
        return FAIL_AT(err, lexer->position, SQLSTATE_SYNTAX_ERROR,
                       "invalid Unicode surrogate pair");
    if (code == 0 || code > LAST_CODE)
        return FAIL_AT(err, lexer->position, SQLSTATE_SYNTAX_ERROR, "invalid Unicode escape value");
    append_code_point(&lexer->scratch, code);
    return true;
}

static char escaped_character(char c) {
    switch (c) {
    case 'b': return '\b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    default: return c;
    }
}

static bool take_backslash_escape(Lexer *lexer) {
    static const UnicodeSyntax syntax = {'\\', 'u', 'U', 8, SQLSTATE_INVALID_ESCAPE_SEQUENCE};
    char mark = scan_peek(lexer, 1);
    if (ascii_lower(mark) == 'u')
        return take_unicode_escape(lexer, &lexer->next, lexer->end, &syntax);
    lexer->next++;
    uint32_t byte;
    if (read_digits(&lexer->next, lexer->end, 8, 3, &byte) == 0) {
        lexer->next++;
        if (mark != 'x' || read_digits(&lexer->next, lexer->end, 16, 2, &byte) == 0)
            byte = (uint8_t)escaped_character(mark);
    }
    buffer_append_char(&lexer->scratch, (char)byte);
    return true;
}

// ---- Quotes

// Moves the scratch buffer's contents to the token.
static bool keep_contents(Lexer *lexer, Token *token) {
    Buffer *contents = &lexer->scratch;
    const char *text = buffer_text(contents, &lexer->error);
    TRY(text);
    TRY(utf8_check_text(text, contents->length, &lexer->error)); // Escapes can spell any byte.
    token->text = token->spelling = arena_text(lexer->arena, text, contents->length, &lexer->error);
    contents->length = 0;
    return token->text != NULL;
}

// Two strings are one if only white space with a line break lies between them.
static bool take_continuation(Lexer *lexer) {
    const char *after_quote = lexer->next;
    bool line_break = false;
    for (;;) {
        scan_skip_line_comment(lexer);
        char c = scan_peek(lexer, 0);
        if (!scan_is_space(c)) break;
        line_break = line_break || c == '\n' || c == '\r';
        lexer->next++;
    }
    bool continues = line_break && scan_peek(lexer, 0) == '\'';
    lexer->next = continues ? lexer->next + 1 : after_quote;
    return continues;
}

// The cursor is on the opening quote.
static bool scan_delimited(Lexer *lexer, bool backslashes, Token *token) {
    char quote = *lexer->next++;
    bool is_name = quote == '"';
    for (;;) {
        char c = scan_peek(lexer, 0), following = scan_peek(lexer, 1);
        if (c == '\0')
            return scan_fail(lexer, token->start,
                             is_name ? "unterminated quoted identifier"
                                     : "unterminated quoted string");
        if (backslashes && c == '\\' && following != '\0') {
            TRY(take_backslash_escape(lexer));
        } else if (c != quote || following == quote) {
            buffer_append_char(&lexer->scratch, c);
            lexer->next += c == quote ? 2 : 1;
        } else {
            lexer->next++;
            if (is_name || !take_continuation(lexer)) break;
        }
    }
    TRY(keep_contents(lexer, token));
    if (is_name && token->text[0] == '\0')
        return scan_fail(lexer, token->start, "zero-length delimited identifier");
    token->kind = is_name ? TOKEN_QUOTED_NAME : TOKEN_STRING;
    return true;
}

static bool at_uescape(const Lexer *lexer) {
    size_t length = strlen("uescape");
    char after = scan_peek(lexer, length);
    return (size_t)(lexer->end - lexer->next) >= length &&
           strncasecmp(lexer->next, "uescape", length) == 0 && !scan_is_letter(after) &&
           !ascii_is_digit(after);
}

// Reads UESCAPE 'c', if it follows.
static bool scan_escape_character(Lexer *lexer, char *escape) {
    const char *after_quote = lexer->next;
    TRY(scan_skip_blanks(lexer));
    if (!at_uescape(lexer)) {
        lexer->next = after_quote;
        return true;
    }
    const char *keyword = lexer->next;
    lexer->next += strlen("uescape");
    TRY(scan_skip_blanks(lexer));
    if (scan_peek(lexer, 0) != '\'')
        return scan_fail(lexer, keyword, "UESCAPE must be followed by a simple string literal");
    Token string = {.text = "", .start = lexer->next};
    TRY(scan_delimited(lexer, false, &string));
    *escape = string.text[0];
    if (strlen(string.text) != 1 || ascii_digit_value(*escape) != NOT_A_DIGIT ||
        scan_is_space(*escape) || scan_is_one_of(*escape, "+'\""))
        return scan_fail(lexer, string.start, "invalid Unicode escape character");
    return true;
}

// U&'...' or U&"...". The escape character is known only after the closing quote.
static bool scan_unicode(Lexer *lexer, Token *token) {
    UnicodeSyntax syntax = {'\\', '\0', '+', 6, SQLSTATE_SYNTAX_ERROR};
    lexer->next += 2;
    TRY(scan_delimited(lexer, false, token));
    TRY(scan_escape_character(lexer, &syntax.escape));
    const char *next = token->text, *end = next + strlen(next);
    while (next < end) {
        if (next[0] == syntax.escape && next[1] != syntax.escape) {
            TRY(take_unicode_escape(lexer, &next, end, &syntax));
        } else {
            buffer_append_char(&lexer->scratch, *next);
            next += *next == syntax.escape ? 2 : 1;
        }
    }
    return keep_contents(lexer, token);
}

// The length of the $tag$ at the cursor, or zero.
static size_t dollar_tag_length(const Lexer *lexer) {
    if (scan_peek(lexer, 0) != '$' || ascii_is_digit(scan_peek(lexer, 1))) return 0;
    size_t length = 1;
    while (scan_is_letter(scan_peek(lexer, length)) || ascii_is_digit(scan_peek(lexer, length)))
        length++;
    return scan_peek(lexer, length) == '$' ? length + 1 : 0;
}

static bool scan_dollar_quoted(Lexer *lexer, Token *token) {
    size_t tag_length = dollar_tag_length(lexer);
    const char *body = lexer->next + tag_length;
    const char *closing = memmem(body, (size_t)(lexer->end - body), lexer->next, tag_length);
    lexer->next = closing ? closing + tag_length : lexer->end;
    if (!closing) return scan_fail(lexer, token->start, "unterminated dollar-quoted string");
    token->kind = TOKEN_STRING;
    token->text = arena_text(lexer->arena, body, (size_t)(closing - body), &lexer->error);
    return token->text != NULL;
}

bool scan_at_quoted(const Lexer *lexer) {
    switch (ascii_lower(scan_peek(lexer, 0))) {
    case '\'':
    case '"': return true;
    case 'b':
    case 'e':
    case 'x': return scan_peek(lexer, 1) == '\'';
    case 'u': return scan_peek(lexer, 1) == '&' && scan_is_one_of(scan_peek(lexer, 2), "'\"");
    default: return dollar_tag_length(lexer) > 0;
    }
}

bool scan_quoted(Lexer *lexer, Token *token) {
    switch (ascii_lower(*lexer->next)) {
    case '$': return scan_dollar_quoted(lexer, token);
    case 'u': return scan_unicode(lexer, token);
    case 'e': lexer->next++; return scan_delimited(lexer, true, token);
    case 'b':
    case 'x':
        lexer->next++;
        TRY(scan_delimited(lexer, false, token));
        token->kind = TOKEN_BIT_STRING;
        return true;
    default: return scan_delimited(lexer, false, token);
    }
}
