// Reads the tokens of a JSON file. Unlike vector/json/scan.h it does not trust the text, and it
// takes NaN and Infinity, which Python writes. A NUL follows the text, and then BUFFER_SLACK_BYTES
// that may be read, so no loop tests for the end.
//
// A function takes the position of a token's first byte and returns the position after it, or NULL.
#pragma once

#include "text/input/input.h"
#include "text/spelling/number.h"
#include "vector/json/scan.h"

typedef struct Scanner {
    const char *end;
    TextEncoding encoding;
    Arena *scratch;
    Error *err;
    bool has_met_non_finite;

    // After a failure: where it was, if the text is at fault. For bad syntax, which must be cheap
    // to find, `expected` is set instead of the error.
    const char *fault_at;
    const char *expected;
} Scanner;

static inline const char *scan_expected(Scanner *scanner, const char *at, const char *expected) {
    scanner->fault_at = at;
    scanner->expected = expected;
    return NULL;
}

// Fills the error for the last failure, with the file and the place. `text` lies at `offset`.
bool scanner_report(const Scanner *scanner, Input *input, const char *text, uint64_t offset);

static inline ALWAYS_INLINE const char *scan_spaces(const char *at) {
    while ((uint8_t)*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

// ---- Strings

// Goes on from a backslash or a control character.
const char *scan_escaped_string(Scanner *scanner, const char *at);

static inline ALWAYS_INLINE const char *scan_string(Scanner *scanner, const char *at,
                                                    bool *has_escapes) {
    at = json_find_special(at + 1, scanner->end + sizeof(uint64_t));
    *has_escapes = *at != '"';
    return *has_escapes ? scan_escaped_string(scanner, at) : at + 1;
}

// Makes UTF-8 of a part of the file.
MUST_USE bool scanner_widen(const Scanner *scanner, TextCursor *text);

// Turns what lies between a string's quotes into the text that it stands for.
MUST_USE bool scanner_unescape(Scanner *scanner, TextCursor *text);

// The text is borrowed from the file's, or lies in the scratch arena.
static inline ALWAYS_INLINE const char *scan_text(Scanner *scanner, const char *at,
                                                  TextCursor *out) {
    bool has_escapes;
    const char *end = scan_string(scanner, at, &has_escapes);
    if (!end) return NULL;
    *out = (TextCursor){at + 1, end - 1};
    if (LIKELY(!has_escapes && scanner->encoding <= ENCODING_UTF8)) return end;
    return scanner_unescape(scanner, out) ? end : NULL;
}

// ---- Numbers and words

typedef struct ScannedNumber {
    uint64_t digits; // Without the point. It wraps if there are more than 19.
    size_t whole_count, fraction_count;
    bool is_negative;
    bool is_scientific; // It has an exponent, or is NaN or infinite.
} ScannedNumber;

static inline ALWAYS_INLINE const char *scan_digits(const Scanner *scanner, const char *at,
                                                    uint64_t *digits) {
    TextCursor rest = {at, scanner->end};
    plain_take_digits(&rest, digits);
    return rest.at;
}

const char *scan_exponent(Scanner *scanner, const char *at);
const char *scan_non_finite(Scanner *scanner, const char *at);

// Whatever begins no other kind of value comes here.
static inline ALWAYS_INLINE const char *scan_number(Scanner *scanner, const char *at,
                                                    ScannedNumber *out) {
    *out = (ScannedNumber){.is_negative = *at == '-'};
    const char *whole = at + out->is_negative;
    const char *end = scan_digits(scanner, whole, &out->digits);
    out->whole_count = (size_t)(end - whole);
    if (UNLIKELY(end == whole)) {
        out->is_scientific = true;
        return scan_non_finite(scanner, at);
    }
    if (UNLIKELY(*whole == '0' && out->whole_count > 1))
        return scan_expected(scanner, at, "a number without leading zeros");
    if (*end == '.') {
        const char *fraction = end + 1;
        end = scan_digits(scanner, fraction, &out->digits);
        out->fraction_count = (size_t)(end - fraction);
        if (end == fraction) return scan_expected(scanner, end, "a digit");
    }
    out->is_scientific = (*end | ' ') == 'e';
    return out->is_scientific ? scan_exponent(scanner, end) : end;
}

static inline bool number_is_integer(const ScannedNumber *number) {
    return number->fraction_count == 0 && !number->is_scientific;
}

// Of an integer.
static inline bool number_fits_int64(const ScannedNumber *number) {
    return number->whole_count <= 19 && number->digits <= (uint64_t)INT64_MAX + number->is_negative;
}

static inline ALWAYS_INLINE const char *scan_word(Scanner *scanner, const char *at,
                                                  const char *word) {
    if (memcmp(at, word, strlen(word)) == 0) return at + strlen(word);
    return scan_expected(scanner, at, "a value");
}

// ---- Arrays and objects
//
//     for (at = scan_open(at, ']', &more); at && more; at = scan_next(scanner, at, ']', &more))
//         at = ...the item at `at`...;

static inline ALWAYS_INLINE const char *scan_open(const char *at, char closer, bool *has_more) {
    at = scan_spaces(at + 1);
    *has_more = *at != closer;
    return *has_more ? at : at + 1;
}

// Passes on a NULL.
static inline ALWAYS_INLINE const char *scan_next(Scanner *scanner, const char *at, char closer,
                                                  bool *has_more) {
    if (!at) return NULL;
    at = scan_spaces(at);
    *has_more = *at == ',';
    if (*has_more) return scan_spaces(at + 1);
    if (*at == closer) return at + 1;
    return scan_expected(scanner, at, closer == ']' ? "\",\" or \"]\"" : "\",\" or \"}\"");
}

// From the end of a key to its value. Passes on a NULL.
static inline ALWAYS_INLINE const char *scan_colon(Scanner *scanner, const char *at) {
    if (!at) return NULL;
    at = scan_spaces(at);
    return *at == ':' ? scan_spaces(at + 1) : scan_expected(scanner, at, "\":\"");
}

// From a key to its value.
const char *scan_key(Scanner *scanner, const char *at, TextCursor *out);

// Checks any value, which lies within `depth` others.
const char *scan_value(Scanner *scanner, const char *at, uint32_t depth);

// ---- Lines, for leaving out bad records

// Whether the value at `at` is well-formed and is the last on its line. `*end` is set if it is.
bool scan_whole_line(Scanner *scanner, const char *at, const char **end);

// The start of the next line that is not indented, or the end of the text.
const char *scan_past_bad_record(const Scanner *scanner, const char *at);
