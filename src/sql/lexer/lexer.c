// The lexer's loop, and the tokens that are not in quotes: words, numbers and symbols.
#include "base/utf8.h"
#include "sql/lexer/scan.h"

enum { OPERATOR_MAX_BYTES = 63 };

static const char operator_characters[] = "+-*/<>=~!@#%^&|`?";

// Counts on from the last call, so that all the calls together read the text once.
static int32_t position_of(Lexer *lexer, const char *place) {
    assert(place >= lexer->counted);
    size_t bytes = (size_t)(place - lexer->counted);
    lexer->position += (int32_t)utf8_count_characters(lexer->counted, bytes);
    lexer->counted = place;
    return lexer->position;
}

bool scan_fail(Lexer *lexer, const char *start, const char *problem) {
    int shown = (int)MIN(lexer->next - start, QUOTED_IN_ERROR_BYTES);
    return FAIL_AT(&lexer->error, position_of(lexer, start), SQLSTATE_SYNTAX_ERROR,
                   "%s at or near \"%.*s\"", problem, shown, start);
}

static bool at_pair(const Lexer *lexer, const char *pair) {
    return scan_peek(lexer, 0) == pair[0] && scan_peek(lexer, 1) == pair[1];
}

void scan_skip_line_comment(Lexer *lexer) {
    if (!at_pair(lexer, "--")) return;
    while (lexer->next < lexer->end && *lexer->next != '\n' && *lexer->next != '\r')
        lexer->next++;
}

static bool skip_block_comment(Lexer *lexer) {
    const char *start = lexer->next;
    size_t depth = 0;
    do {
        if (lexer->next == lexer->end) return scan_fail(lexer, start, "unterminated /* comment");
        if (at_pair(lexer, "/*")) {
            depth++;
            lexer->next += 2;
        } else if (at_pair(lexer, "*/")) {
            depth--;
            lexer->next += 2;
        } else {
            lexer->next++;
        }
    } while (depth > 0);
    return true;
}

bool scan_skip_blanks(Lexer *lexer) {
    for (;;) {
        scan_skip_line_comment(lexer);
        if (scan_is_space(scan_peek(lexer, 0))) {
            lexer->next++;
        } else if (at_pair(lexer, "/*")) {
            TRY(skip_block_comment(lexer));
        } else {
            return true;
        }
    }
}

static char *copy_since(Lexer *lexer, const char *start) {
    return arena_text(lexer->arena, start, (size_t)(lexer->next - start), &lexer->error);
}

static void skip_digits(Lexer *lexer) {
    while (ascii_is_digit(scan_peek(lexer, 0)))
        lexer->next++;
}

static void skip_word(Lexer *lexer) {
    while (lexer->next < lexer->end &&
           (scan_is_letter(*lexer->next) || ascii_is_digit(*lexer->next) || *lexer->next == '$'))
        lexer->next++;
}

static bool scan_word(Lexer *lexer, Token *token) {
    skip_word(lexer);
    char *folded = copy_since(lexer, token->start);
    TRY(folded);
    for (char *c = folded; *c; c++)
        *c = ascii_lower(*c);
    bool changed = memcmp(folded, token->start, (size_t)(lexer->next - token->start)) != 0;
    token->kind = TOKEN_WORD;
    token->text = folded;
    token->word_class = keyword_class(folded);
    token->spelling = changed ? copy_since(lexer, token->start) : folded;
    return token->spelling != NULL;
}

// N'text' is short for NCHAR 'text'.
static bool scan_national_prefix(Lexer *lexer, Token *token) {
    lexer->next++;
    token->kind = TOKEN_WORD;
    token->text = token->spelling = "nchar";
    token->word_class = WORD_COLUMN;
    return true;
}

static bool refuse_junk(Lexer *lexer, const Token *token, const char *problem) {
    if (!scan_is_letter(scan_peek(lexer, 0))) return true;
    skip_word(lexer);
    return scan_fail(lexer, token->start, problem);
}

// An underscore may stand between two digits.
static void skip_digit_groups(Lexer *lexer) {
    const char *start = lexer->next;
    skip_digits(lexer);
    while (lexer->next > start && scan_peek(lexer, 0) == '_' &&
           ascii_is_digit(scan_peek(lexer, 1))) {
        lexer->next++;
        skip_digits(lexer);
    }
}

static char *copy_number(Lexer *lexer, const char *start) {
    char *text = copy_since(lexer, start), *end = text;
    if (!text) return NULL;
    for (const char *next = text; *next; next++)
        if (*next != '_') *end++ = *next;
    *end = '\0';
    return text;
}

static bool scan_number(Lexer *lexer, Token *token) {
    const char *junk = "trailing junk after numeric literal";
    token->kind = TOKEN_INTEGER;
    skip_digit_groups(lexer);
    if (scan_peek(lexer, 0) == '.' && scan_peek(lexer, 1) != '.') {
        token->kind = TOKEN_DECIMAL;
        lexer->next++;
        skip_digit_groups(lexer);
    }
    if (ascii_lower(scan_peek(lexer, 0)) == 'e') {
        bool has_sign = scan_is_one_of(scan_peek(lexer, 1), "+-");
        if (has_sign || ascii_is_digit(scan_peek(lexer, 1))) {
            token->kind = TOKEN_DECIMAL;
            lexer->next += has_sign ? 2 : 1;
            if (!ascii_is_digit(scan_peek(lexer, 0))) return scan_fail(lexer, token->start, junk);
            skip_digit_groups(lexer);
        }
    }
    TRY(refuse_junk(lexer, token, junk));
    token->text = copy_number(lexer, token->start);
    return token->text != NULL;
}

static bool scan_parameter(Lexer *lexer, Token *token) {
    lexer->next++;
    skip_digits(lexer);
    TRY(refuse_junk(lexer, token, "trailing junk after parameter"));
    token->kind = TOKEN_PARAMETER;
    token->text = copy_since(lexer, token->start + 1);
    return token->text != NULL;
}

// An operator ends in + or - only if it holds a character that standard SQL's operators lack, so
// that `a<-1` compares with a negative number.
static void skip_operator(Lexer *lexer) {
    const char *start = lexer->next;
    if (start < lexer->signs_end) {
        lexer->next++;
        return;
    }
    bool standard = true;
    while (scan_is_one_of(scan_peek(lexer, 0), operator_characters) && !at_pair(lexer, "--") &&
           !at_pair(lexer, "/*")) {
        standard = standard && scan_is_one_of(*lexer->next, "+-*/<>=");
        lexer->next++;
    }
    lexer->signs_end = lexer->next;
    while (standard && lexer->next - start > 1 && scan_is_one_of(lexer->next[-1], "+-"))
        lexer->next--;
}

static bool scan_operator(Lexer *lexer, Token *token) {
    skip_operator(lexer);
    if (lexer->next - token->start > OPERATOR_MAX_BYTES)
        return scan_fail(lexer, token->start, "operator too long");
    token->text = copy_since(lexer, token->start);
    TRY(token->text);
    if (strcmp(token->text, "!=") == 0) token->text = "<>";
    token->kind = strcmp(token->text, "=>") == 0 ? TOKEN_PUNCTUATION : TOKEN_OPERATOR;
    return true;
}

// Also takes any stray character, which the parser then refuses.
static bool scan_punctuation(Lexer *lexer, Token *token) {
    lexer->next += at_pair(lexer, "::") || at_pair(lexer, ":=") || at_pair(lexer, "..") ? 2 : 1;
    token->kind = TOKEN_PUNCTUATION;
    token->text = copy_since(lexer, token->start);
    return token->text != NULL;
}

static bool scan_token(Lexer *lexer, Token *token) {
    TRY(scan_skip_blanks(lexer));
    token->start = lexer->next;
    token->position = position_of(lexer, lexer->next);
    if (lexer->next == lexer->end) return true;

    char first = scan_peek(lexer, 0), second = scan_peek(lexer, 1);
    if (scan_at_quoted(lexer)) return scan_quoted(lexer, token);
    if (ascii_lower(first) == 'n' && second == '\'') return scan_national_prefix(lexer, token);
    if (scan_is_letter(first)) return scan_word(lexer, token);
    if (ascii_is_digit(first) || (first == '.' && ascii_is_digit(second)))
        return scan_number(lexer, token);
    if (first == '$' && ascii_is_digit(second)) return scan_parameter(lexer, token);
    if (scan_is_one_of(first, operator_characters)) return scan_operator(lexer, token);
    return scan_punctuation(lexer, token);
}

bool lexer_init(Lexer *lexer, const char *text, size_t length, Arena *arena, Error *err) {
    if (length >= INT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "the SQL text is longer than 2 GiB");
    TRY(utf8_check_text(text, length, err));
    *lexer = (Lexer){.next = text,
                     .end = text + length,
                     .counted = text,
                     .position = 1,
                     .signs_end = text,
                     .arena = arena,
                     .scratch = buffer_new(arena)};
    return true;
}

Token lexer_next(Lexer *lexer) {
    Token token = {.kind = TOKEN_END, .text = ""};
    lexer->failed = lexer->failed || !scan_token(lexer, &token);
    if (lexer->failed) return (Token){.kind = TOKEN_ERROR, .text = ""};
    token.end = lexer->next;
    return token;
}
