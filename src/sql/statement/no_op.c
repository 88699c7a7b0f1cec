// Statements that clients send and that leave tarn nothing to do: it has no listeners, no deferred
// constraints and no unwritten pages, and a snapshot already gives what the weak locks do.
#include "sql/statement/statement.h"

// These conflict only with the stronger modes, which nobody can take.
static bool take_weak_mode(Parser *p) {
    return take_both(p, "access", "share") || take_both(p, "row", "share") ||
           take_both(p, "row", "exclusive");
}

static bool parse_lock(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_LOCK;
    take(p, "table");
    TRY(parse_targets(p, statement));
    if (!take(p, "in") || !take_weak_mode(p)) {
        unsupported(p, "a lock that makes others wait");
        error_hint(p->err, "Of two conflicting transactions, the second to commit fails instead.");
        return false;
    }
    TRY(expect(p, "mode"));
    take(p, "nowait");
    return true;
}

static bool parse_set_constraints(Parser *p, AstStatement *statement) {
    statement->value = "SET CONSTRAINTS";
    if (take(p, "all")) return take(p, "deferred") || expect(p, "immediate");
    AstName name;
    TRY(parse_name(p, WORD_COLUMN, &name));
    return FAIL_AT(p->err, name.position, SQLSTATE_UNDEFINED_OBJECT,
                   "constraint \"%s\" does not exist", name.text);
}

// DuckDB's scripts start by loading extensions, whose work tarn does without them.
static bool parse_extension(Parser *p, AstStatement *statement) {
    static const char *const built_in[] = {"aws",     "delta", "excel", "httpfs",
                                           "iceberg", "icu",   "json",  "parquet"};
    statement->value = at(p, "load") ? "LOAD" : "INSTALL";
    advance(p);
    int32_t position = here(p);
    const char *name;
    TRY(parse_option_word(p, &name));
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        if (strcmp(name, built_in[i]) == 0) return true;
    return FAIL_AT(p->err, position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "extension \"%s\" is not supported", name);
}

bool parser_at_no_op(const Parser *p) {
    if (at_both(p, "set", "constraints")) return !token_is(peek(p, 2), ".");
    return at(p, "checkpoint") || at(p, "lock") || at(p, "unlisten") || at(p, "install") ||
           at(p, "load");
}

bool parse_no_op(Parser *p, AstStatement *statement) {
    if (take(p, "lock")) return parse_lock(p, statement);
    statement->kind = AST_STATEMENT_NO_OP;
    if (take_both(p, "set", "constraints")) return parse_set_constraints(p, statement);
    if (at(p, "install") || at(p, "load")) return parse_extension(p, statement);
    if (take(p, "checkpoint")) {
        statement->value = "CHECKPOINT";
        return true;
    }
    statement->value = "UNLISTEN";
    AstName channel;
    return expect(p, "unlisten") && (take(p, "*") || parse_name(p, WORD_COLUMN, &channel));
}
