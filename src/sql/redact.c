// This goes by words alone, even within comments and strings, so it errs towards hiding.
#include "sql/redact.h"

#include <ctype.h>
#include <strings.h>

enum { MAX_URL_BYTES = 2048 }; // Of each, only so much is searched.

typedef struct Word {
    const char *start, *end;
} Word;

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || !isascii(byte);
}

// Empty at the end of the text.
static Word word_after(const char *at, const char *end) {
    while (at < end && !is_word_byte(*at))
        at++;
    Word word = {at, at};
    while (word.end < end && is_word_byte(*word.end))
        word.end++;
    return word;
}

static bool word_is(Word word, const char *text) {
    size_t length = strlen(text);
    return (size_t)(word.end - word.start) == length && strncasecmp(word.start, text, length) == 0;
}

static bool starts_with(const char *at, const char *end, const char *text) {
    return (size_t)(end - at) >= strlen(text) && strncasecmp(at, text, strlen(text)) == 0;
}

// A string of any kind, or a comment that may stand before one.
static bool is_before_string(const char *at, const char *end) {
    static const char *const openings[] = {"'", "$", "e'", "u&'", "/*", "--"};
    while (at < end && (isspace((unsigned char)*at) || *at == '='))
        at++;
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (starts_with(at, end, openings[i])) return true;
    return false;
}

static const char *find_any(const char *at, const char *end, const char *bytes) {
    while (at < end && !strchr(bytes, *at))
        at++;
    return at;
}

// A user and password before the host, or a query that looks as if it grants access.
static const char *secret_in_url(const char *start, const char *end) {
    static const char *const signs[] = {"sig", "token", "key", "auth", "secret"};
    end = find_any(start, start + MIN(end - start, MAX_URL_BYTES), "' \n");
    if (memchr(start, '@', (size_t)(find_any(start, end, "/?#") - start))) return start;
    const char *query = find_any(start, end, "?");
    for (const char *at = query; at < end; at++)
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            if (starts_with(at, end, signs[i])) return query;
    return NULL;
}

// Where the secret starts if `word` announces one, and otherwise NULL.
static const char *secret_after(Word word, const char *end) {
    if ((word_is(word, "https") || word_is(word, "http")) && starts_with(word.end, end, "://"))
        return secret_in_url(word.end + strlen("://"), end);
    if (word_is(word, "password")) return is_before_string(word.end, end) ? word.end : NULL;
    if (!word_is(word, "create") && !word_is(word, "alter")) return NULL;
    Word kind = word_after(word.end, end);
    if (!word_is(kind, "user") && !word_is(kind, "role") && !word_is(kind, "group") &&
        !word_is(kind, "secret"))
        return NULL;
    Word name = word_after(kind.end, end);
    if (memchr(kind.end, '\'', (size_t)(name.start - kind.end))) return kind.end;
    return word_after(name.end, end).start < end ? name.end : NULL;
}

size_t sql_public_length(const char *text, size_t length) {
    const char *end = text + length;
    for (Word word = word_after(text, end); word.start < end; word = word_after(word.end, end)) {
        const char *secret = secret_after(word, end);
        if (secret) return (size_t)(secret - text);
    }
    return length;
}

void sql_redact_error(const char *text, size_t length, Error *err) {
    char *quotation = strstr(err->message, " at or near \"");
    if (quotation && sql_public_length(text, length) < length) *quotation = '\0';
}
