// The scanner's rarer tokens, and its messages.
#include "text/json/scanner.h"

#include "base/code_point.h"
#include "base/utf8.h"
#include "vector/json/json.h"

enum { SHOWN_BYTES = 30 };

static void describe_syntax(const Scanner *scanner) {
    const char *at = scanner->fault_at, *state = SQLSTATE_INVALID_TEXT_REPRESENTATION;
    size_t length = 0;
    while (length < SHOWN_BYTES && (uint8_t)at[length] >= ' ')
        length++;
    length = utf8_valid_prefix(at, length);
    if (at == scanner->end)
        error_set(scanner->err, 0, state, "invalid JSON: expected %s, but the file ends",
                  scanner->expected);
    else if (*at == '\n' || *at == '\r')
        error_set(scanner->err, 0, state, "invalid JSON: expected %s, but the line ends",
                  scanner->expected);
    else if (length == 0)
        error_set(scanner->err, 0, state, "invalid JSON: expected %s, but found byte 0x%02X",
                  scanner->expected, (uint8_t)*at);
    else
        error_set(scanner->err, 0, state, "invalid JSON: expected %s, but found \"%.*s\"",
                  scanner->expected, (int)length, at);
}

bool scanner_report(const Scanner *scanner, Input *input, const char *text, uint64_t offset) {
    if (!scanner->fault_at) return false;
    if (scanner->expected) describe_syntax(scanner);
    return input_fail_at(input, offset + (uint64_t)(scanner->fault_at - text), scanner->scratch,
                         scanner->err);
}

const char *scan_escaped_string(Scanner *scanner, const char *at) {
    while (*at != '"') {
        if (*at != '\\') return scan_expected(scanner, at, "a closing quote");
        TextCursor rest = {at, scanner->end};
        if (json_take_escape(&rest) == JSON_NOT_AN_ESCAPE)
            return scan_expected(scanner, at, "an escape such as \\n or \\u00e9");
        at = json_find_special(rest.at, scanner->end);
    }
    return at + 1;
}

bool scanner_widen(const Scanner *scanner, TextCursor *text) {
    if (scanner->encoding <= ENCODING_UTF8) return true;
    size_t length = cursor_left(text);
    char *wide = arena_bytes(scanner->scratch, length * ENCODING_MAX_GROWTH, scanner->err);
    TRY(wide);
    *text = (TextCursor){wide, wide + encoding_widen(scanner->encoding, text->at, length, wide)};
    return true;
}

bool scanner_unescape(Scanner *scanner, TextCursor *text) {
    const char *quote = text->at - 1;
    TRY(scanner_widen(scanner, text));
    TextCursor rest = *text;
    char *next = arena_buffer(scanner->scratch, cursor_left(&rest), 1, scanner->err);
    TRY(next);
    text->at = next;
    for (;;) {
        const char *escape = json_find_special(rest.at, rest.end);
        next = mempcpy(next, rest.at, (size_t)(escape - rest.at));
        if (escape == rest.end) break;
        rest.at = escape;
        int32_t code_point = json_take_escape(&rest);
        // Text from a file may hold a NUL, as Parquet's may.
        if (code_point != 0 && !json_check_code_point(code_point, scanner->err)) {
            scan_expected(scanner, quote, NULL);
            return false;
        }
        next += code_point_write((uint32_t)code_point, next);
    }
    text->end = next;
    return true;
}

const char *scan_exponent(Scanner *scanner, const char *at) {
    const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
    uint64_t ignored = 0;
    const char *end = scan_digits(scanner, digits, &ignored);
    return end > digits ? end : scan_expected(scanner, end, "a digit");
}

const char *scan_non_finite(Scanner *scanner, const char *at) {
    scanner->has_met_non_finite = true;
    if (*at == 'N') return scan_word(scanner, at, "NaN");
    return *at == '-' ? scan_word(scanner, at, "-Infinity") : scan_word(scanner, at, "Infinity");
}

const char *scan_key(Scanner *scanner, const char *at, TextCursor *out) {
    if (*at != '"') return scan_expected(scanner, at, "a key in double quotes");
    return scan_colon(scanner, scan_text(scanner, at, out));
}

static const char *scan_container(Scanner *scanner, const char *at, uint32_t depth) {
    if (depth >= JSON_MAX_DEPTH)
        return scan_expected(scanner, at, "at most 1000 levels of nesting");
    char closer = *at == '[' ? ']' : '}';
    bool more, has_escapes;
    for (at = scan_open(at, closer, &more); at && more;
         at = scan_next(scanner, at, closer, &more)) {
        if (closer == '}') {
            if (*at != '"') return scan_expected(scanner, at, "a key in double quotes");
            at = scan_colon(scanner, scan_string(scanner, at, &has_escapes));
        }
        if (at) at = scan_value(scanner, at, depth + 1);
    }
    return at;
}

const char *scan_value(Scanner *scanner, const char *at, uint32_t depth) {
    bool has_escapes;
    ScannedNumber number;
    switch (*at) {
    case '"': return scan_string(scanner, at, &has_escapes);
    case '[':
    case '{': return scan_container(scanner, at, depth);
    case 't': return scan_word(scanner, at, "true");
    case 'f': return scan_word(scanner, at, "false");
    case 'n': return scan_word(scanner, at, "null");
    default: return scan_number(scanner, at, &number);
    }
}

bool scan_whole_line(Scanner *scanner, const char *at, const char **end) {
    TRY(*end = scan_value(scanner, at, 0));
    const char *after = *end + strspn(*end, " \t");
    // An object or an array needs nothing to set it apart from the next.
    bool is_followed_by_its_like = (*at == '{' || *at == '[') && *after == *at;
    return after == scanner->end || *after == '\n' || *after == '\r' || is_followed_by_its_like ||
           scan_expected(scanner, after, "the end of the line");
}

const char *scan_past_bad_record(const Scanner *scanner, const char *at) {
    while (at < scanner->end) {
        char passed = *at++;
        if ((passed == '\n' || passed == '\r') && (uint8_t)*at > ' ') break;
    }
    return at;
}
