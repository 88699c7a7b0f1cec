// Options that have a name and a word for a value, as EXPLAIN, VACUUM and WITH take them.
#include "sql/statement/statement.h"

bool parser_add_option(Parser *p, AstName name, const char *value, AstStatement *statement) {
    AstOption option = {.name = name, .value = value};
    return ARRAY_PUSH(p->arena, &statement->options, option, p->err);
}

bool parse_option_word(Parser *p, const char **out) {
    const Token *token = peek(p, 0);
    if (token->kind == TOKEN_STRING || token_is_name(token, WORD_COLUMN) ||
        token_is_name(token, WORD_FUNCTION) || at(p, "true") || at(p, "false") || at(p, "on")) {
        *out = take_text(p);
        return true;
    }
    return parse_signed_number(p, out);
}

bool parse_word_options(Parser *p, AstStatement *statement) {
    do {
        AstName name = fixed_name("analyze", here(p));
        const char *value = NULL;
        if (!take_analyze(p)) TRY(parse_name(p, WORD_RESERVED, &name));
        if (!at(p, ",") && !at(p, ")")) TRY(parse_option_word(p, &value));
        TRY(parser_add_option(p, name, value, statement));
    } while (take(p, ","));
    return expect(p, ")");
}
