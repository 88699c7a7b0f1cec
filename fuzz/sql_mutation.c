// Terms are found by their looks alone, and rely on the seeds' habit of keywords in capitals.
#include "sql_mutation.h"

#include <ctype.h>
#include <stdio.h>

#include "base/base.h"

typedef enum TermKind {
    TERM_OPERAND, // A name, a literal, a call or anything in brackets.
    TERM_FUNCTION,
    TERM_TYPE,
    TERM_KEYWORD,
    TERM_OPERATOR,
    TERM_CLAUSE, // From a keyword to the bracket or the end that closes its query.
} TermKind;

typedef struct Term {
    TermKind kind;
    size_t start, end;
} Term;

enum { MAX_TERMS = 1024, MAX_TERM_BYTES = 1024 };

typedef struct Terms {
    Term items[MAX_TERMS];
    size_t count;
} Terms;

// clang-format off
static const char *const extremes[] = {
    "NULL", "0", "(-1)", "1", "64", "2049", "32767::int2", "2147483647", "(-2147483648)",
    "4294967296", "9223372036854775807", "(-9223372036854775807 - 1)", "18446744073709551615",
    "99999999999999999999999999999999999999", "0.00000000000000000000000000000000000001",
    "1e308::float8", "5e-324::float8", "'NaN'", "'infinity'", "'-infinity'", "''", "'é𝄞'",
    "'longer than twelve bytes'", "true", "[]", "[NULL]", "[[1], []]", "ROW()", "{'a': NULL}", "*",
    "date '5874897-12-31'", "timestamp '294246-12-31 23:59'", "timestamptz '4713-01-01 BC'",
    "time '24:00'", "interval '-178000000 years'", "interval '2147483647 days 2562047788 hours'",
    "$1", "count(*)", "row_number() OVER ()", "generate_series(1, 3)", "random()",
};

static const char *const wrappers[][2] = {
    {"(SELECT ", ")"}, {"[", "]"}, {"{'a': ", "}"}, {"(", ", 1)"}, {"(-", ")"}, {"max(", ")"},
    {"min(", ") OVER ()"}, {"unnest([", ", NULL])"}, {"CASE WHEN random() < 2 THEN ", " END"},
    {"(SELECT ", " FROM range(2) GROUP BY 1)"}, {"EXISTS (SELECT ", ")"}, {"", "::text"},
    {"", "::int2"}, {"", "::bigint"}, {"", "::ubigint"}, {"", "::numeric(38, 20)"},
    {"", "::float4"}, {"", "::jsonb"}, {"", "::char(3)"}, {"", "::timestamptz"},
};
// clang-format on

static bool is_word_byte(char byte) {
    return isalnum((uint8_t)byte) || byte == '_' || byte == '.' || (uint8_t)byte > 127;
}

static bool is_operator_byte(char byte) {
    return byte && strchr("+-*/<>=~!@#%^&|?", byte);
}

static size_t token_end(const char *sql, size_t length, size_t at) {
    char first = sql[at++];
    if (first == '\'' || first == '"') {
        const char *quote = memchr(sql + at, first, length - at);
        return quote ? (size_t)(quote - sql) + 1 : length;
    }
    while (at < length && ((is_word_byte(first) && is_word_byte(sql[at])) ||
                           (is_operator_byte(first) && is_operator_byte(sql[at]))))
        at++;
    return at;
}

// The first closing bracket that has no opening one, or the statement's end.
static size_t closing(const char *sql, size_t length, size_t at) {
    for (size_t depth = 0; at < length && sql[at]; at = token_end(sql, length, at)) {
        if (strchr("([{", sql[at])) depth++;
        if (strchr(")]}", sql[at]) && depth-- == 0) break;
    }
    return at;
}

static size_t group_end(const char *sql, size_t length, size_t opening) {
    return MIN(closing(sql, length, opening + 1) + 1, length);
}

static void add(Terms *terms, TermKind kind, size_t start, size_t end) {
    if (terms->count < MAX_TERMS) terms->items[terms->count++] = (Term){kind, start, end};
}

static void find_terms(const char *sql, size_t length, Terms *out) {
    out->count = 0;
    for (size_t at = 0, end; at < length; at = end) {
        end = token_end(sql, length, at);
        char first = sql[at];
        bool has_arguments = is_word_byte(first) && end < length && sql[end] == '(';
        size_t whole_end = has_arguments ? group_end(sql, length, end) : end;
        if (is_operator_byte(first)) {
            add(out, TERM_OPERATOR, at, end);
        } else if (first == '(' || first == '[' || first == '{') {
            add(out, TERM_OPERAND, at, group_end(sql, length, at));
        } else if (at > 1 && sql[at - 1] == ':' && sql[at - 2] == ':') {
            add(out, TERM_TYPE, at, whole_end);
        } else if (isupper((uint8_t)first) && !has_arguments) {
            add(out, TERM_KEYWORD, at, end);
            add(out, TERM_CLAUSE, at, closing(sql, length, at));
        } else if (is_word_byte(first) || first == '\'' || first == '"') {
            add(out, TERM_OPERAND, at, whole_end);
            if (has_arguments) add(out, TERM_FUNCTION, at, end);
        }
    }
}

// NULL if there is none.
static const Term *pick_of_kind(const Terms *terms, TermKind kind, unsigned *seed) {
    const Term *picked = NULL;
    for (size_t i = 0, seen = 0; i < terms->count; i++)
        if (terms->items[i].kind == kind && pick(seed, ++seen) == 0) picked = &terms->items[i];
    return picked;
}

// `text` may lie within `sql`.
static size_t replace(char *sql, size_t length, size_t capacity, const Term *term, const char *text,
                      size_t text_length) {
    size_t new_length = length - (term->end - term->start) + text_length;
    if (new_length > capacity || text_length > MAX_TERM_BYTES) return length;
    char copy[MAX_TERM_BYTES];
    memcpy(copy, text, text_length);
    memmove(sql + term->start + text_length, sql + term->end, length - term->end);
    memcpy(sql + term->start, copy, text_length);
    return new_length;
}

size_t sql_cross(char *sql, size_t length, size_t capacity, const char *other, size_t other_length,
                 unsigned *seed) {
    Terms terms, others;
    find_terms(sql, length, &terms);
    find_terms(other, other_length, &others);
    if (terms.count == 0) return length;
    const Term *term = &terms.items[pick(seed, terms.count)];
    const Term *donor = pick_of_kind(&others, term->kind, seed);
    if (!donor) return length;
    return replace(sql, length, capacity, term, other + donor->start, donor->end - donor->start);
}

size_t sql_mutate(char *sql, size_t length, size_t capacity, unsigned *seed) {
    Terms terms;
    find_terms(sql, length, &terms);
    const Term *term = pick_of_kind(&terms, TERM_OPERAND, seed);
    if (!term || pick(seed, 4) == 0) return sql_cross(sql, length, capacity, sql, length, seed);
    if (pick(seed, 2) == 0) {
        const char *extreme = extremes[pick(seed, COUNT_OF(extremes))];
        return replace(sql, length, capacity, term, extreme, strlen(extreme));
    }
    const char *const *wrapper = wrappers[pick(seed, COUNT_OF(wrappers))];
    char wrapped[MAX_TERM_BYTES];
    (void)snprintf(wrapped, sizeof wrapped, "%s%.*s%s", wrapper[0], (int)(term->end - term->start),
                   sql + term->start, wrapper[1]);
    return replace(sql, length, capacity, term, wrapped, strlen(wrapped));
}
