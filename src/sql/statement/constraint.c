// The constraints of a table or a column, other than NOT NULL.
#include "sql/statement/statement.h"

bool skip_constraint_name(Parser *p) {
    AstName name;
    return !take(p, "constraint") || parse_name(p, WORD_COLUMN, &name);
}

bool parser_at_column_constraint(const Parser *p) {
    static const char *const words[] = {"primary", "unique", "check", "references", NULL};
    return token_is_any(peek(p, 0), words);
}

bool parser_at_table_constraint(const Parser *p) {
    static const char *const words[] = {"constraint", "primary", "unique",
                                        "check",      "foreign", NULL};
    return token_is_any(peek(p, 0), words) || at_both(p, "exclude", "using") ||
           at_both(p, "exclude", "(");
}

// An action such as CASCADE changes rows, so a key that has one cannot be ignored.
static bool parse_references(Parser *p) {
    AstTable *table;
    AstNameList columns = {0};
    TRY(expect(p, "references") && parse_table_name(p, &table));
    if (at(p, "(")) TRY(parse_name_list(p, &columns));
    if (take(p, "match")) TRY(take(p, "full") || expect(p, "simple"));
    while (take_both(p, "on", "delete") || take_both(p, "on", "update"))
        if (!take_both(p, "no", "action") && !take(p, "restrict"))
            return unsupported(p, "a FOREIGN KEY that changes rows");
    return true;
}

static bool parse_timing(Parser *p) {
    if (!take(p, "deferrable")) take_both(p, "not", "deferrable");
    return !take(p, "initially") || take(p, "deferred") || expect(p, "immediate");
}

bool parse_constraint(Parser *p, const AstName *column) {
    if (!column) TRY(skip_constraint_name(p));
    if (at(p, "check")) return unsupported(p, "CHECK");
    if (at(p, "exclude")) return unsupported(p, "an EXCLUDE constraint");
    AstKey key = {.position = here(p)};
    key.is_primary = take_both(p, "primary", "key");
    bool is_foreign = !key.is_primary && !take(p, "unique");
    key.kind = key.is_primary ? "PRIMARY KEY" : is_foreign ? "FOREIGN KEY" : "UNIQUE";
    if (is_foreign && !column) TRY(expect(p, "foreign") && expect(p, "key"));
    TRY(column ? ARRAY_PUSH(p->arena, &key.columns, *column, p->err)
               : parse_name_list(p, &key.columns));
    if (is_foreign) TRY(parse_references(p));
    return parse_timing(p) && ARRAY_PUSH(p->arena, &p->statement->keys, key, p->err);
}
