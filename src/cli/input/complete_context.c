#include "cli/input/complete_context.h"

#include "sql/lexer/lexer.h"
#include "vector/text/text_cursor.h"

typedef ARRAY(Token) Tokens;

static bool is_one_of(Token token, const char *words) {
    if (token.kind != TOKEN_WORD && token.kind != TOKEN_PUNCTUATION) return false;
    size_t length = strlen(token.text);
    for (const char *at = words; (at = strstr(at, token.text)); at += length)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length])) return true;
    return false;
}

static bool is_name(Token token) {
    return token.kind == TOKEN_QUOTED_NAME ||
           (token.kind == TOKEN_WORD && token.word_class <= WORD_COLUMN);
}

static Token token_at(const Tokens *tokens, int64_t index) {
    return index >= 0 && index < tokens->count ? tokens->items[index]
                                               : (Token){.kind = TOKEN_END, .text = ""};
}

// The tokens of the statement in which the cursor is, up to the end of `sql` or a fault.
static bool read_tokens(TextCursor sql, const char *cursor, Lexer *lexer, Arena *arena, Tokens *out,
                        Error *err) {
    *out = (Tokens){0};
    TRY(lexer_init(lexer, sql.at, cursor_left(&sql), arena, err));
    for (;;) {
        Token token = lexer_next(lexer);
        if (token.kind == TOKEN_END || token.kind == TOKEN_ERROR) return true;
        if (!is_one_of(token, ";"))
            TRY(ARRAY_PUSH(arena, out, token, err));
        else if (token.end <= cursor)
            out->count = 0;
        else
            return true;
    }
}

// Whether a table's name belongs at this index.
static bool expects_relation(const Tokens *tokens, int64_t index) {
    Token before = token_at(tokens, index - 1);
    if (is_one_of(before, "from join into table view")) return true;
    if (index == 1)
        return is_one_of(before, "update describe summarize truncate copy compact vacuum analyze");
    if (!is_one_of(before, ",")) return false;
    // It does after a comma of FROM.
    for (int depth = 0; --index >= 0 && depth >= 0;) {
        Token token = tokens->items[index];
        depth += is_one_of(token, ")") - is_one_of(token, "(");
        if (depth == 0 && is_one_of(token, "from select by set returning values window"))
            return is_one_of(token, "from");
    }
    return false;
}

static bool add_mention(const Tokens *tokens, int64_t index, Arena *arena, CompletionContext *out,
                        Error *err) {
    // For a function such as read_csv, its path stands in.
    bool is_call = is_one_of(token_at(tokens, index + 1), "(") &&
                   token_at(tokens, index + 2).kind == TOKEN_STRING;
    int64_t first = is_call ? index + 2 : index, last = first;
    Token start = tokens->items[first];
    if (start.kind != TOKEN_STRING && !is_name(start)) return true;
    while (is_one_of(token_at(tokens, last + 1), ".") && is_name(token_at(tokens, last + 2)))
        last += 2;
    int64_t alias = last + 1 + is_call;
    alias += is_one_of(token_at(tokens, alias), "as");
    Mention mention = {
        .sql = arena_text(arena, start.start, (size_t)(tokens->items[last].end - start.start), err),
        .name = tokens->items[last].text,
        .alias = is_name(token_at(tokens, alias)) ? tokens->items[alias].text : NULL,
        .is_file = start.kind == TOKEN_STRING};
    return mention.sql && ARRAY_PUSH(arena, &out->mentions, mention, err);
}

// False if the fault is not a plain quote that is still open.
static bool take_open_quote(const Lexer *lexer, CompletionContext *out) {
    const char *opening = lexer->counted;
    if (lexer->next < lexer->end || (*opening != '\'' && *opening != '"')) return false;
    out->quote = *opening;
    out->word.at = opening + 1;
    return true;
}

static Wanted wanted_at(const Tokens *tokens, int64_t index) {
    if (index == 0) return WANT_STATEMENT;
    if (index == 1 && is_one_of(tokens->items[0], "set show reset")) return WANT_SETTING;
    return expects_relation(tokens, index) ? WANT_RELATION : WANT_EXPRESSION;
}

bool completion_context(TextCursor sql, const char *cursor, Arena *arena, CompletionContext *out,
                        Error *err) {
    *out = (CompletionContext){.word = {cursor, cursor}};
    Lexer lexer;
    Tokens tokens;
    TRY(read_tokens((TextCursor){sql.at, cursor}, cursor, &lexer, arena, &tokens, err));
    if (lexer.failed && !take_open_quote(&lexer, out)) return true;
    if (out->quote == '\'') {
        out->wanted = WANT_FILE;
        return true;
    }
    int64_t index = tokens.count;
    Token last = token_at(&tokens, index - 1);
    if (!out->quote && last.end == cursor && last.kind == TOKEN_WORD) {
        out->word.at = last.start;
        index--;
    }
    if (is_one_of(token_at(&tokens, index - 1), ".") && is_name(token_at(&tokens, index - 2))) {
        index -= 2;
        out->qualifier = tokens.items[index].text;
    }
    out->wanted = wanted_at(&tokens, index);

    // FROM often lies after the cursor. An open quote would swallow it, so that is blanked out.
    char *whole = arena_text(arena, sql.at, cursor_left(&sql), err);
    TRY(whole);
    if (out->quote && cursor_peek(&(TextCursor){cursor, sql.end}, 0) != out->quote)
        memset(whole + (out->word.at - 1 - sql.at), ' ', cursor_left(&out->word) + 1);
    TRY(read_tokens(cursor_over(whole), whole + (cursor - sql.at), &lexer, arena, &tokens, err));
    for (index = 1; index < tokens.count; index++)
        if (expects_relation(&tokens, index)) TRY(add_mention(&tokens, index, arena, out, err));
    return true;
}
