// What follows the columns of CREATE TABLE: how its files are arranged, and its options.
#include "sql/statement/statement.h"

// c, day(c) or bucket(16, c)
static bool parse_partition_term(Parser *p, AstLayout *layout) {
    AstPartitionTerm term = {0};
    if (token_is(peek(p, 1), "(")) {
        TRY(parse_name(p, WORD_RESERVED, &term.transform) && expect(p, "("));
        term.has_argument = at_kind(p, TOKEN_INTEGER);
        if (term.has_argument) TRY(parse_int32(p, &term.argument) && expect(p, ","));
    }
    TRY(parse_name(p, WORD_COLUMN, &term.column));
    TRY(!term.transform.text || expect(p, ")"));
    return ARRAY_PUSH(p->arena, &layout->partition_by, term, p->err);
}

static bool parse_sort_term(Parser *p, AstLayout *layout) {
    AstSortKey key = {0};
    TRY(parser_new_expr(p, AST_COLUMN, here(p), &key.expr));
    TRY(parse_name_onto(p, WORD_COLUMN, &key.expr->names));
    take_sort_direction(p, &key);
    return ARRAY_PUSH(p->arena, &layout->sort_by, key, p->err);
}

static bool parse_terms(Parser *p, bool partitions, AstLayout *layout) {
    if ((partitions ? layout->partition_by.count : layout->sort_by.count) > 0)
        return FAIL_AT(p->err, here(p), SQLSTATE_SYNTAX_ERROR, "the %s is given more than once",
                       partitions ? "partitioning" : "sort order");
    do {
        TRY(partitions ? parse_partition_term(p, layout) : parse_sort_term(p, layout));
    } while (take_comma(p));
    return true;
}

// Pivot's options hold their terms in one string.
static bool parse_quoted_terms(Parser *p, AstName option, const char *text, AstLayout *layout) {
    Parser inner = {.arena = p->arena, .err = p->err};
    bool is_read = parser_start(&inner, text, strlen(text)) &&
                   parse_terms(&inner, strcmp(option.text, "partition_by") == 0, layout) &&
                   (at_kind(&inner, TOKEN_END) || syntax_error(&inner));
    if (!is_read) p->err->position = option.position;
    return is_read;
}

static bool parse_option(Parser *p, AstStatement *statement) {
    AstNameList parts = {0};
    AstName name;
    const char *value = NULL;
    TRY(parse_qualified_name(p, WORD_RESERVED, &parts) && parser_join_names(p, &parts, &name));
    if (take(p, "=")) TRY(parse_option_word(p, &value));
    if (strcmp(name.text, "partition_by") == 0 || strcmp(name.text, "sort_by") == 0)
        return value ? parse_quoted_terms(p, name, value, &statement->layout) : syntax_error(p);
    return parser_add_option(p, name, value, statement);
}

static bool parse_on_commit(Parser *p) {
    if (at(p, "drop") || at(p, "delete")) return unsupported_word(p, "ON COMMIT ");
    return expect(p, "preserve") && expect(p, "rows");
}

bool parse_table_options(Parser *p, AstStatement *statement) {
    static const char *const others[] = {"inherits", "partition",  "using",
                                         "of",       "tablespace", NULL};
    for (;;) {
        bool partitions = at(p, "partitioned");
        if (take_both(p, "partitioned", "by") || take_both(p, "sorted", "by")) {
            TRY(expect(p, "(") && parse_terms(p, partitions, &statement->layout) && expect(p, ")"));
        } else if (take_both(p, "with", "(")) {
            do {
                TRY(parse_option(p, statement));
            } while (take_comma(p));
            TRY(expect(p, ")"));
        } else if (take_both(p, "on", "commit")) {
            TRY(parse_on_commit(p));
        } else if (!take_both(p, "without", "oids")) {
            return !token_is_any(peek(p, 0), others) || unsupported_word(p, "CREATE TABLE ... ");
        }
    }
}
