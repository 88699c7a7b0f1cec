// ANALYZE, VACUUM and COMPACT.
#include "sql/statement/statement.h"

// All columns have their statistics gathered, whichever are named.
static bool parse_maintained(Parser *p, AstStatement *statement) {
    if (at_statement_end(p)) return true;
    do {
        AstTable *table;
        TRY(parse_table_name(p, &table));
        if (at(p, "(")) TRY(parse_name_list(p, &table->column_aliases));
        TRY(ARRAY_PUSH(p->arena, &statement->targets, table, p->err));
    } while (take(p, ","));
    return true;
}

bool parse_analyze(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_ANALYZE;
    if (take(p, "(")) TRY(parse_word_options(p, statement));
    take(p, "verbose");
    return parse_maintained(p, statement);
}

static bool at_retention(const Parser *p) {
    return at(p, "retain") && peek(p, 1)->kind == TOKEN_INTEGER;
}

static bool parse_retention(Parser *p, AstStatement *statement) {
    AstName name, unit;
    TRY(parse_name(p, WORD_COLUMN, &name));
    const char *count = take_text(p);
    TRY(parse_name(p, WORD_COLUMN, &unit));
    const char *value = arena_format(p->arena, p->err, "%s %s", count, unit.text);
    return value && parser_add_option(p, name, value, statement);
}

bool parse_vacuum(Parser *p, AstStatement *statement) {
    static const char *const words[] = {"full", "freeze", "verbose", "analyze", NULL};
    statement->kind = AST_STATEMENT_VACUUM;
    if (take(p, "(")) TRY(parse_word_options(p, statement));
    while (token_is_any(peek(p, 0), words)) {
        AstName name;
        TRY(parse_name(p, WORD_RESERVED, &name) && parser_add_option(p, name, NULL, statement));
    }
    if (!at_retention(p)) TRY(parse_maintained(p, statement));
    return !at_retention(p) || parse_retention(p, statement);
}

bool parse_compact(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_COMPACT;
    take(p, "table");
    if (!at_statement_end(p)) TRY(parse_targets(p, statement));
    statement->final = take(p, "final");
    return true;
}
