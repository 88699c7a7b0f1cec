#include "expr/functions/text/regex/syntax.h"

#include <ctype.h>

#include "expr/functions/text/characters.h"

enum { MAX_REPEATS = 255, MAX_DEPTH = 200 };
enum { NEWLINE_OPTIONS = REGEX_STOPS_AT_NEWLINE | REGEX_ANCHORS_LINES };

#define NO_CHARACTER UINT32_MAX

typedef enum Last { LAST_NOTHING, LAST_ATOM, LAST_GROUP } Last; // What a quantifier would repeat.

typedef struct Group {
    char kind;           // '(' if it captures, ':' or '='.
    bool may_set_choice; // Nothing before it had a preference.
    const char *start;
    size_t written_before;
    unsigned groups_before;
} Group;

typedef struct Translator {
    const char *at, *end;
    RegexTranslation *result;
    Buffer *out;
    Error *err;
    Last last;
    unsigned depth, lookaround_depth, group_count;
    Group opened[MAX_DEPTH];   // After the open ones lies the last that was closed.
    RegexChoice preference;    // Of the first quantifier or alternation.
    bool backtracking_differs; // The first match that is found may not be the preferred one.
    bool has_backreference;
    const char *lazy_until; // The quantifiers before this place repeat as seldom as they can.
} Translator;

bool regex_fail_invalid(Error *err, const char *reason) {
    return FAIL(err, SQLSTATE_INVALID_REGULAR_EXPRESSION, "invalid regular expression: %s", reason);
}

// ---- Options

static bool apply_flag(char flag, unsigned *options) {
    static const struct {
        char flag;
        unsigned cleared, set;
    } flags[] = {
        {'c', REGEX_IGNORES_CASE, 0},
        {'i', 0, REGEX_IGNORES_CASE},
        {'m', 0, NEWLINE_OPTIONS},
        {'n', 0, NEWLINE_OPTIONS},
        {'p', NEWLINE_OPTIONS, REGEX_STOPS_AT_NEWLINE},
        {'w', NEWLINE_OPTIONS, REGEX_ANCHORS_LINES},
        {'s', NEWLINE_OPTIONS, 0},
        {'q', 0, REGEX_LITERAL},
        {'t', REGEX_EXPANDED, 0},
        {'x', 0, REGEX_EXPANDED},
    };
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (flags[i].flag != flag) continue;
        *options = (*options & ~flags[i].cleared) | flags[i].set;
        return true;
    }
    return false;
}

static bool refuse_old_syntax(char flag, Error *err) {
    if (flag != 'b' && flag != 'e') return true;
    return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                "the regular expression option \"%c\" is not supported", flag);
}

bool regex_read_flags(const String *flags, unsigned *options, Error *err) {
    for (const char *at = string_text(flags), *end = text_end(flags); at < end; at++) {
        TRY(refuse_old_syntax(*at, err));
        if (*at == 'g')
            *options |= REGEX_GLOBAL;
        else if (!apply_flag(*at, options))
            return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                        "invalid regular expression option: \"%.*s\"",
                        (int)(skip_characters(at, end, 1) - at), at);
    }
    return true;
}

static bool take(Translator *t, const char *text) {
    size_t length = strlen(text);
    if ((size_t)(t->end - t->at) < length || memcmp(t->at, text, length) != 0) return false;
    t->at += length;
    return true;
}

static uint8_t peek(const Translator *t, size_t ahead) {
    return (size_t)(t->end - t->at) > ahead ? (uint8_t)t->at[ahead] : 0;
}

static bool read_own_options(Translator *t) {
    unsigned *options = &t->result->options;
    if (take(t, "***=")) *options |= REGEX_LITERAL;
    if (*options & REGEX_LITERAL) return true;
    (void)take(t, "***:");
    if (!isalpha(peek(t, 2)) || peek(t, 3) == '<' || !take(t, "(?")) return true;
    for (; !take(t, ")"); t->at++) {
        TRY(refuse_old_syntax((char)peek(t, 0), t->err));
        if (!apply_flag((char)peek(t, 0), options))
            return regex_fail_invalid(t->err, "invalid embedded option");
    }
    return true;
}

// ---- Characters

static void write_literal(Translator *t, uint32_t character) {
    if (character < 0x80 && !isalnum((int)character))
        buffer_format(t->out, "\\x{%x}", character);
    else
        append_character(t->out, character);
}

static bool read_digits(Translator *t, unsigned base, size_t fewest, size_t most, uint32_t *out) {
    size_t count = 0;
    for (*out = 0; count < most && isxdigit(peek(t, 0)); count++, t->at++) {
        unsigned digit = isdigit(peek(t, 0)) ? peek(t, 0) - '0' : (peek(t, 0) | 0x20) - 'a' + 10;
        if (digit >= base) break;
        *out = MIN(*out * base + digit, MAX_CODE_POINT + 1);
    }
    return count >= fewest && *out <= MAX_CODE_POINT && !is_surrogate(*out);
}

static bool read_character_escape(Translator *t, uint32_t *out) {
    static const char letters[] = "abBefnrtv";
    static const char meanings[] = "\a\b\\\033\f\n\r\t\v";
    if (t->at == t->end) return false;
    if (isdigit(peek(t, 0))) return read_digits(t, 8, 1, 3, out);
    *out = read_character(&t->at, t->end);
    if (*out >= 0x80 || !isalpha((int)*out)) return true;
    if (*out == 'u') return read_digits(t, 16, 4, 4, out);
    if (*out == 'U') return read_digits(t, 16, 8, 8, out);
    if (*out == 'x') return read_digits(t, 16, 1, SIZE_MAX, out);
    if (*out == 'c' && t->at < t->end) {
        *out = read_character(&t->at, t->end) & 0x1F;
        return true;
    }
    const char *letter = strchr(letters, (int)*out);
    if (letter) *out = (uint8_t)meanings[letter - letters];
    return letter != NULL;
}

static bool fail_escape(const Translator *t) {
    return regex_fail_invalid(t->err, "invalid escape \\ sequence");
}

// DuckDB's \p{L} and \P{L}, which mean nothing to PostgreSQL. PCRE2 checks the name.
static bool write_property(Translator *t) {
    if ((peek(t, 0) != 'p' && peek(t, 0) != 'P') || peek(t, 1) != '{') return false;
    size_t length = 2;
    while (isalpha(peek(t, length)) || peek(t, length) == '_')
        length++;
    if (peek(t, length++) != '}') return false;
    buffer_append_char(t->out, '\\');
    buffer_append(t->out, t->at, length);
    t->at += length;
    t->result->may_be_refused = true;
    return true;
}

// After a backslash: writes a class as it stands within brackets, if one follows.
static bool write_class_escape(Translator *t) {
    static const char *const classes[][2] = {{"d", "0-9"}, {"D", "\\x{0}-/:-\\x{10ffff}"},
                                             {"s", "\\s"}, {"S", "\\S"},
                                             {"w", "\\w"}, {"W", "\\W"}};
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (!take(t, classes[i][0])) continue;
        buffer_append_text(t->out, classes[i][1]);
        return true;
    }
    return write_property(t);
}

// ---- Brackets

static bool write_named_class(Translator *t) {
    static const char *const names[] = {"alnum", "alpha", "ascii", "blank", "cntrl",
                                        "digit", "graph", "lower", "print", "punct",
                                        "space", "upper", "word",  "xdigit"};
    const char *start = t->at;
    for (size_t i = 0; i < COUNT_OF(names); i++, t->at = start) {
        if (!take(t, names[i]) || !take(t, ":]")) continue;
        bool has_case = strcmp(names[i], "lower") == 0 || strcmp(names[i], "upper") == 0;
        if (strcmp(names[i], "digit") == 0)
            buffer_append_text(t->out, "0-9");
        else if (has_case && (t->result->options & REGEX_IGNORES_CASE))
            buffer_append_text(t->out, "[:alpha:]");
        else
            buffer_format(t->out, "[:%s:]", names[i]);
        return true;
    }
    return regex_fail_invalid(t->err, "invalid character class");
}

// Gives the next item's character, or writes its class and gives NO_CHARACTER.
static bool read_bracket_item(Translator *t, uint32_t *out) {
    *out = NO_CHARACTER;
    if (t->at == t->end) return regex_fail_invalid(t->err, "brackets [] not balanced");
    if (take(t, "[:")) return write_named_class(t);
    if (take(t, "\\"))
        return write_class_escape(t) || read_character_escape(t, out) || fail_escape(t);
    const char *closing = take(t, "[.") ? ".]" : NULL;
    if (!closing && take(t, "[=")) closing = "=]";
    if (t->at < t->end) *out = read_character(&t->at, t->end);
    return !closing || take(t, closing) || regex_fail_invalid(t->err, "invalid collating element");
}

static bool starts_range(const Translator *t) {
    return peek(t, 0) == '-' && peek(t, 1) != ']';
}

static bool translate_brackets(Translator *t) {
    bool is_negated = take(t, "^");
    buffer_append_text(t->out, is_negated ? "[^" : "[");
    if (is_negated && (t->result->options & REGEX_STOPS_AT_NEWLINE)) write_literal(t, '\n');
    do {
        uint32_t low;
        uint32_t high;
        TRY(read_bracket_item(t, &low));
        if (low != NO_CHARACTER) write_literal(t, low);
        if (!starts_range(t)) continue;
        buffer_append_char(t->out, *t->at++);
        TRY(read_bracket_item(t, &high));
        if (high == NO_CHARACTER || low > high || starts_range(t))
            return regex_fail_invalid(t->err, "invalid character range");
        write_literal(t, high);
    } while (!take(t, "]"));
    buffer_append_char(t->out, ']');
    return true;
}

// ---- Structure

// Writes what matches at a place rather than a character, if that follows.
static bool write_constraint(Translator *t) {
    static const char *const constraints[][2] = {{"\\A", "\\A"},
                                                 {"\\Z", "\\z"},
                                                 {"\\y", "\\b"},
                                                 {"\\Y", "\\B"},
                                                 {"\\m", "\\b(?=\\w)"},
                                                 {"[[:<:]]", "\\b(?=\\w)"},
                                                 {"\\M", "\\b(?<=\\w)"},
                                                 {"[[:>:]]", "\\b(?<=\\w)"},
                                                 {"^", "^"},
                                                 {"$", "$"}};
    for (size_t i = 0; i < COUNT_OF(constraints); i++) {
        if (!take(t, constraints[i][0])) continue;
        buffer_append_text(t->out, constraints[i][1]);
        t->last = LAST_NOTHING;
        return true;
    }
    return false;
}

static bool translate_escape(Translator *t) {
    const char *start = t->at;
    uint32_t number;
    if (peek(t, 0) != '0' && read_digits(t, 10, 1, SIZE_MAX, &number) &&
        (number <= t->group_count || t->at == start + 1)) {
        if (number > t->group_count || t->lookaround_depth > 0)
            return regex_fail_invalid(t->err, "invalid backreference number");
        t->has_backreference = true;
        buffer_format(t->out, "\\g{%u}", number);
        return true;
    }
    t->at = start;
    buffer_append_char(t->out, '[');
    if (!write_class_escape(t)) {
        if (!read_character_escape(t, &number)) return fail_escape(t);
        write_literal(t, number);
    }
    buffer_append_char(t->out, ']');
    return true;
}

// DuckDB's (?P<name>x) is a captured group. Nothing can refer to the name.
static void skip_group_name(Translator *t) {
    const char *start = t->at;
    if (!take(t, "?P<")) return;
    while (isalnum(peek(t, 0)) || peek(t, 0) == '_')
        t->at++;
    if (!take(t, ">")) t->at = start;
}

static bool open_group(Translator *t) {
    if (t->depth == MAX_DEPTH)
        return regex_fail_invalid(t->err, "regular expression is too complex");
    const char *start = t->at - 1;
    Group group = {.may_set_choice = t->preference == REGEX_FIRST,
                   .start = start,
                   .written_before = t->out->length,
                   .groups_before = t->group_count};
    char kind = take(t, "?:") ? ':' : '(';
    if (kind == '(' && (take(t, "?=") || take(t, "?!") || take(t, "?<=") || take(t, "?<!")))
        kind = '=';
    append_between(t->out, start, t->at);
    if (kind == '(') skip_group_name(t);
    if (kind == '(' && t->lookaround_depth > 0) buffer_append_text(t->out, "?:");
    t->group_count += kind == '(' && t->lookaround_depth == 0;
    t->lookaround_depth += kind == '=';
    t->result->may_be_refused |= kind == '=' && start[2] == '<';
    group.kind = kind;
    t->opened[t->depth++] = group;
    t->last = LAST_NOTHING;
    return true;
}

static bool close_group(Translator *t) {
    if (t->depth == 0) return regex_fail_invalid(t->err, "parentheses () not balanced");
    bool was_lookaround = t->opened[--t->depth].kind == '=';
    t->lookaround_depth -= was_lookaround;
    t->last = was_lookaround ? LAST_NOTHING : LAST_GROUP;
    buffer_append_char(t->out, ')');
    return true;
}

static void note_preference(Translator *t, RegexChoice preference) {
    if (t->lookaround_depth > 0) return;
    if (t->preference == REGEX_FIRST) t->preference = preference;
    t->backtracking_differs |= preference != t->preference;
}

// A group's quantifier, and an alternation in it, override what the group's parts prefer.
static void override_preference(Translator *t, const Group *group) {
    if (t->lookaround_depth == 0 && (!group || group->may_set_choice)) t->preference = REGEX_FIRST;
}

static bool read_bounds(Translator *t, bool *is_fixed) {
    uint32_t fewest;
    bool is_valid = read_digits(t, 10, 1, SIZE_MAX, &fewest);
    uint32_t most = fewest;
    *is_fixed = !take(t, ",");
    if (isdigit(peek(t, 0))) is_valid &= read_digits(t, 10, 1, SIZE_MAX, &most);
    if (is_valid && take(t, "}") && fewest <= most && most <= MAX_REPEATS) return true;
    return regex_fail_invalid(t->err, "invalid repetition count(s)");
}

// `(...){1,1}?` makes a group match as little as it can, but means nothing to PCRE2. So the group
// is translated again, with lazy quantifiers.
static void redo_group_lazily(Translator *t, const char *group_end) {
    const Group *group = &t->opened[t->depth];
    t->lazy_until = group_end;
    t->at = group->start;
    t->out->length = group->written_before;
    t->group_count = group->groups_before;
    if (group->may_set_choice) t->preference = REGEX_FIRST;
}

static bool translate_quantifier(Translator *t) {
    if (t->last == LAST_NOTHING) return regex_fail_invalid(t->err, "quantifier operand invalid");
    const char *start = t->at;
    if (t->last == LAST_GROUP && start > t->lazy_until && take(t, "{1,1}?")) {
        redo_group_lazily(t, start);
        return true;
    }
    t->at++;
    bool is_fixed = false;
    if (*start == '{') TRY(read_bounds(t, &is_fixed));
    bool is_lazy = take(t, "?");
    append_between(t->out, start, t->at);
    if (!is_lazy && start < t->lazy_until) buffer_append_char(t->out, '?');
    // A repeat that is taken greedily can stand in the way of a longer one after it.
    t->backtracking_differs |= !is_fixed && (t->last == LAST_GROUP || t->preference != REGEX_FIRST);
    if (!is_fixed && t->last == LAST_GROUP) override_preference(t, &t->opened[t->depth]);
    if (!is_fixed) note_preference(t, is_lazy ? REGEX_SHORTEST : REGEX_LONGEST);
    t->last = LAST_NOTHING;
    return true;
}

static void skip_past(Translator *t, char closing) {
    const char *found = memchr(t->at, closing, (size_t)(t->end - t->at));
    t->at = found ? found + 1 : t->end;
}

static bool skip_comment(Translator *t) {
    bool is_expanded = t->result->options & REGEX_EXPANDED;
    if (take(t, "(?#"))
        skip_past(t, ')');
    else if (is_expanded && take(t, "#"))
        skip_past(t, '\n');
    else if (is_expanded && isspace(peek(t, 0)))
        t->at++;
    else
        return false;
    return true;
}

static bool translate_next(Translator *t) {
    if (skip_comment(t) || write_constraint(t)) return true;
    if (strchr("*+?", *t->at) || (*t->at == '{' && isdigit(peek(t, 1))))
        return translate_quantifier(t);
    t->last = LAST_ATOM;
    uint32_t character = read_character(&t->at, t->end);
    switch (character) {
    case '(': return open_group(t);
    case ')': return close_group(t);
    case '[': return translate_brackets(t);
    case '\\': return translate_escape(t);
    case '.': buffer_append_char(t->out, '.'); return true;
    case '|':
        override_preference(t, t->depth > 0 ? &t->opened[t->depth - 1] : NULL);
        note_preference(t, REGEX_LONGEST);
        t->backtracking_differs = true;
        t->last = LAST_NOTHING;
        buffer_append_char(t->out, '|');
        return true;
    default: write_literal(t, character); return true;
    }
}

bool regex_translate(const String *source, RegexTranslation *out, Error *err) {
    Translator t = {.at = string_text(source),
                    .end = text_end(source),
                    .lazy_until = string_text(source),
                    .result = out,
                    .out = &out->pattern,
                    .err = err};
    if (!(out->options & REGEX_PERL)) TRY(read_own_options(&t));
    while (t.at < t.end) {
        if (out->options & REGEX_LITERAL)
            write_literal(&t, read_character(&t.at, t.end));
        else if (out->options & REGEX_PERL)
            buffer_append_char(t.out, *t.at++);
        else
            TRY(translate_next(&t));
    }
    out->choice = t.backtracking_differs && !t.has_backreference ? t.preference : REGEX_FIRST;
    return t.depth == 0 || regex_fail_invalid(err, "parentheses () not balanced");
}
