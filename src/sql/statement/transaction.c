// The statements that begin, mark and end transactions.
#include "sql/statement/statement.h"

static bool parse_isolation_level(Parser *p, const char **out) {
    TRY(expect(p, "level"));
    if (take(p, "repeatable")) {
        *out = "repeatable read";
        return expect(p, "read");
    }
    if (take(p, "read")) {
        *out = at(p, "committed") ? "read committed" : "read uncommitted";
        return take(p, "committed") || expect(p, "uncommitted");
    }
    *out = "serializable";
    return expect(p, "serializable");
}

static bool parse_transaction_mode(Parser *p, AstStatement *statement) {
    int32_t position = here(p);
    const char *setting, *value;
    if (take(p, "isolation")) {
        setting = "transaction_isolation";
        TRY(parse_isolation_level(p, &value));
    } else if (take(p, "read")) {
        setting = "transaction_read_only";
        value = at(p, "only") ? "on" : "off";
        TRY(take(p, "only") || expect(p, "write"));
    } else {
        setting = "transaction_deferrable";
        value = take(p, "not") ? "off" : "on";
        TRY(expect(p, "deferrable"));
    }
    return parser_add_option(p, fixed_name(setting, position), value, statement);
}

static bool parse_transaction_modes(Parser *p, AstStatement *statement) {
    do {
        TRY(parse_transaction_mode(p, statement));
    } while (take(p, ",") || !at_statement_end(p));
    return true;
}

bool parse_set_transaction(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_SET_TRANSACTION;
    statement->local = !take_both(p, "characteristics", "as");
    TRY(expect(p, "transaction"));
    if (at(p, "snapshot")) return unsupported(p, "SET TRANSACTION SNAPSHOT");
    TRY(parse_transaction_modes(p, statement));
    for (uint32_t i = 0; !statement->local && i < statement->options.count; i++) {
        AstName *name = &statement->options.items[i].name;
        TRY(name->text = name->spelling = arena_format(p->arena, p->err, "default_%s", name->text));
    }
    return true;
}

static bool parse_begin(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_BEGIN;
    statement->start_transaction = at(p, "start");
    advance(p);
    if (statement->start_transaction) {
        TRY(expect(p, "transaction"));
    } else if (!take(p, "work")) {
        take(p, "transaction");
    }
    return at_statement_end(p) || parse_transaction_modes(p, statement);
}

// A savepoint may be named "savepoint".
static bool parse_savepoint_use(Parser *p, AstStatementKind kind, AstStatement *statement) {
    statement->kind = kind;
    if (token_is_name(peek(p, 1), WORD_COLUMN)) TRY(expect(p, "savepoint"));
    return parse_name(p, WORD_COLUMN, &statement->savepoint);
}

static bool parse_transaction_end(Parser *p, AstStatement *statement) {
    bool may_name_savepoint = at(p, "rollback");
    statement->kind =
        at(p, "commit") || at(p, "end") ? AST_STATEMENT_COMMIT : AST_STATEMENT_ROLLBACK;
    advance(p);
    if (at(p, "prepared")) return unsupported(p, "two-phase commit");
    if (!take(p, "work")) take(p, "transaction");
    if (may_name_savepoint && take(p, "to"))
        return parse_savepoint_use(p, AST_STATEMENT_ROLLBACK_TO, statement);
    if (!take(p, "and")) return true;
    statement->chain = !take(p, "no");
    return expect(p, "chain");
}

bool parser_at_transaction(const Parser *p) {
    static const char *const verbs[] = {"begin", "start",     "commit",  "end", "rollback",
                                        "abort", "savepoint", "release", NULL};
    return token_is_any(peek(p, 0), verbs);
}

bool parse_transaction(Parser *p, AstStatement *statement) {
    if (at(p, "begin") || at(p, "start")) return parse_begin(p, statement);
    if (take(p, "release")) return parse_savepoint_use(p, AST_STATEMENT_RELEASE, statement);
    if (!take(p, "savepoint")) return parse_transaction_end(p, statement);
    statement->kind = AST_STATEMENT_SAVEPOINT;
    return parse_name(p, WORD_COLUMN, &statement->savepoint);
}
