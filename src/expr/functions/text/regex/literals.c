#include "expr/functions/text/regex/literals.h"

#include "expr/functions/text/probe.h"

// A single byte is in too many texts.
enum { MIN_LITERAL_BYTES = 2, MAX_LITERAL_BYTES = 64 };

typedef struct Finder {
    const RegexToken *tokens;
    bool ignores_case;
} Finder;

static RegexLiterals of_alternatives(const Finder *finder, uint32_t first, uint32_t end);

// Beyond ASCII, and for `s`, PCRE2 knows more forms of a letter than lower() does.
static bool is_searchable(const Finder *finder, const RegexToken *token) {
    if (token->kind != TOKEN_CHARACTER || token->fewest != 1 || token->most != 1) return false;
    return !finder->ignores_case || (token->length == 1 && (token->bytes[0] | 0x20) != 's');
}

// Of the characters from `*at` on, which moves past them.
static RegexLiterals of_characters(const Finder *finder, uint32_t *at, uint32_t end) {
    char text[MAX_LITERAL_BYTES + sizeof finder->tokens->bytes];
    size_t length = 0;
    for (; *at < end && is_searchable(finder, &finder->tokens[*at]) && length < MAX_LITERAL_BYTES;
         ++*at) {
        memcpy(text + length, finder->tokens[*at].bytes, finder->tokens[*at].length);
        length += finder->tokens[*at].length;
    }
    TextProbe probe =
        finder->ignores_case ? probe_ignoring_case(text, length) : probe_for_literal(text, length);
    return (RegexLiterals){.probes = {probe}, .count = probe.length >= MIN_LITERAL_BYTES};
}

static uint32_t worth(const RegexLiterals *literals) {
    uint32_t shortest = literals->count > 0 ? UINT32_MAX : 0;
    for (uint32_t i = 0; i < literals->count; i++)
        shortest = MIN(shortest, literals->probes[i].length);
    return shortest;
}

// The best of a sequence that starts at `*at`, which moves to its end or to the bar that ends it.
static RegexLiterals of_sequence(const Finder *finder, uint32_t *at, uint32_t end) {
    RegexLiterals best = {0};
    while (*at < end && finder->tokens[*at].kind != TOKEN_BAR) {
        const RegexToken *token = &finder->tokens[*at];
        RegexLiterals found = {0};
        if (is_searchable(finder, token)) {
            found = of_characters(finder, at, end);
        } else if (token->kind == TOKEN_OPEN) {
            if (token->fewest > 0) found = of_alternatives(finder, *at + 1, token->partner);
            *at = token->partner + 1;
        } else {
            ++*at;
        }
        if (worth(&found) > worth(&best)) best = found;
    }
    return best;
}

static RegexLiterals of_alternatives(const Finder *finder, uint32_t first, uint32_t end) {
    RegexLiterals all = {0};
    for (uint32_t at = first; at <= end; at++) {
        RegexLiterals branch = of_sequence(finder, &at, end);
        if (branch.count == 0 || all.count + branch.count > REGEX_MAX_LITERALS)
            return (RegexLiterals){0};
        memcpy(all.probes + all.count, branch.probes, branch.count * sizeof *branch.probes);
        all.count += branch.count;
    }
    return all;
}

RegexLiterals regex_find_literals(const RegexTokens *tokens, bool ignores_case) {
    return of_alternatives(&(Finder){tokens->items, ignores_case}, 0, tokens->count);
}

void regex_literals_test(const RegexLiterals *literals, const String *strings, size_t count,
                         uint8_t *out) {
    memset(out, literals->count == 0, count);
    for (uint32_t i = 0; i < literals->count; i++)
        text_kernels()->mark_candidates(&literals->probes[i], strings, count, out);
}
