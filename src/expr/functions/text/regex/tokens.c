#include "expr/functions/text/regex/tokens.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/bitmap.h"
#include "base/c_string.h"
#include "expr/functions/text/characters.h"
#include "expr/functions/text/regex/syntax.h"

#define NO_TOKEN UINT32_MAX

typedef struct Reader {
    const char *at, *end; // A NUL follows.
    unsigned options;
    RegexTokens *out;
    uint32_t open_group; // While a group is open, its partner is the one around it.
} Reader;

static bool take(Reader *reader, const char *text) {
    return text_take_prefix(&reader->at, text);
}

static void add_range(CharacterClass *members, uint32_t low, uint32_t high) {
    for (uint32_t character = low; character <= MIN(high, 0x7F); character++)
        bitmap_set(members->ascii, character);
    if (high > 0x7F) members->wide = WIDE_SOME;
}

static void invert(CharacterClass *members) {
    members->ascii[0] = ~members->ascii[0];
    members->ascii[1] = ~members->ascii[1];
    if (members->wide != WIDE_SOME)
        members->wide = members->wide == WIDE_ALL ? WIDE_NONE : WIDE_ALL;
}

static bool take_named_class(Reader *reader, CharacterClass *members) {
    if (take(reader, "\\d")) {
        add_range(members, '0', '9');
    } else if (take(reader, "\\s")) {
        add_range(members, '\t', '\r');
        add_range(members, ' ', ' ');
    } else if (take(reader, "\\w")) {
        add_range(members, '0', '9');
        add_range(members, 'A', 'Z');
        add_range(members, '_', '_');
        add_range(members, 'a', 'z');
    } else {
        return false;
    }
    if (!(reader->options & REGEX_PERL)) members->wide = WIDE_SOME;
    return true;
}

static bool read_one_character(Reader *reader, uint32_t *out) {
    if (take(reader, "\\x{")) {
        char *after;
        *out = (uint32_t)strtoul(reader->at, &after, 16);
        reader->at = after;
        return take(reader, "}") && *out <= 0x7F;
    }
    bool is_escaped = take(reader, "\\");
    if (reader->at == reader->end) return false;
    *out = read_character(&reader->at, reader->end);
    return !is_escaped || (*out <= 0x7F && ispunct((int)*out));
}

static bool read_brackets(Reader *reader, CharacterClass *members) {
    bool is_negated = take(reader, "^");
    do {
        if (take_named_class(reader, members)) continue;
        uint32_t low;
        if (*reader->at == '[' || !read_one_character(reader, &low)) return false;
        uint32_t high = low;
        bool is_range = *reader->at == '-' && reader->at[1] != ']' && take(reader, "-");
        if (is_range && !read_one_character(reader, &high)) return false;
        add_range(members, low, high);
    } while (!take(reader, "]"));
    if (is_negated) invert(members);
    return true;
}

// The translator writes an escaped character as a class of one.
static void simplify_class(RegexToken *token) {
    const CharacterClass *members = &token->members;
    if (members->wide != WIDE_NONE || bitmap_count(members->ascii, 0x80) != 1) return;
    uint8_t member = 0;
    while (!bitmap_get(members->ascii, member))
        member++;
    token->kind = TOKEN_CHARACTER;
    token->bytes[0] = (char)member;
    token->length = 1;
}

static bool read_atom(Reader *reader, RegexToken *token) {
    token->kind = TOKEN_CLASS;
    if (take_named_class(reader, &token->members)) return true;
    if (take(reader, ".")) {
        if (reader->options & REGEX_STOPS_AT_NEWLINE) add_range(&token->members, '\n', '\n');
        invert(&token->members);
        return true;
    }
    if (take(reader, "[")) {
        if (!read_brackets(reader, &token->members)) return false;
        simplify_class(token);
        return true;
    }
    const char *start = reader->at;
    uint32_t character;
    if (strchr("*+?{", *start) || !read_one_character(reader, &character)) return false;
    token->kind = TOKEN_CHARACTER;
    token->length = character <= 0x7F ? 1 : (uint32_t)(reader->at - start);
    memcpy(token->bytes, character <= 0x7F ? &(char){(char)character} : start, token->length);
    return true;
}

static bool read_count(Reader *reader, uint32_t *out) {
    if (!isdigit((uint8_t)*reader->at)) return false;
    char *after;
    *out = (uint32_t)strtoul(reader->at, &after, 10);
    reader->at = after;
    return true;
}

static bool read_repeats(Reader *reader, RegexToken *token) {
    if (take(reader, "?")) {
        token->fewest = 0;
    } else if (*reader->at == '*' || *reader->at == '+') {
        token->fewest = *reader->at++ == '+';
        token->most = REGEX_UNBOUNDED;
    } else if (take(reader, "{")) {
        if (!read_count(reader, &token->fewest)) return false;
        token->most = token->fewest;
        if (take(reader, ",") && !read_count(reader, &token->most)) token->most = REGEX_UNBOUNDED;
        if (!take(reader, "}")) return false;
    } else {
        return true;
    }
    reader->out->has_lazy_repeat |= take(reader, "?");
    return true;
}

static bool close_group(Reader *reader, RegexToken *token) {
    if (reader->open_group == NO_TOKEN || !read_repeats(reader, token)) return false;
    RegexToken *open = &reader->out->items[reader->open_group];
    token->kind = TOKEN_CLOSE;
    token->group = open->group;
    token->partner = reader->open_group;
    reader->open_group = open->partner;
    open->partner = reader->out->count;
    open->fewest = token->fewest;
    open->most = token->most;
    return true;
}

static bool read_token(Reader *reader, RegexToken *token) {
    *token = (RegexToken){.fewest = 1, .most = 1};
    if (take(reader, ")")) return close_group(reader, token);
    if (take(reader, "(")) {
        token->kind = TOKEN_OPEN;
        token->group = take(reader, "?:") ? 0 : ++reader->out->group_count;
        token->partner = reader->open_group;
        reader->open_group = reader->out->count;
    } else if (take(reader, "|")) {
        token->kind = TOKEN_BAR;
    } else if (take(reader, "^") || take(reader, "\\A")) {
        token->kind = TOKEN_START;
    } else if (take(reader, "$") || take(reader, "\\z")) {
        token->kind = TOKEN_END;
    } else if (take(reader, "\\b") || take(reader, "\\B")) {
        token->kind = TOKEN_WORD_EDGE;
    } else {
        return read_atom(reader, token) && read_repeats(reader, token);
    }
    return true;
}

bool regex_tokenize(const char *pattern, size_t length, unsigned options, RegexTokens *out) {
    Reader reader = {pattern, pattern + length, options, out, NO_TOKEN};
    out->count = out->group_count = 0;
    out->has_lazy_repeat = false;
    for (; reader.at < reader.end; out->count++)
        if (out->count == REGEX_MAX_TOKENS || !read_token(&reader, &out->items[out->count]))
            return false;
    return reader.open_group == NO_TOKEN;
}
