// The rules for statements that define, change and describe tables.
#pragma once

#include "sql/ast_statement.h"
#include "sql/grammar.h"

static inline bool at_statement_end(const Parser *p) {
    return at(p, ";") || at_kind(p, TOKEN_END);
}

// ---- parser.c

// Fails with 0A000, naming the feature by `prefix` and the current word.
bool unsupported_word(Parser *p, const char *prefix);

// ---- parse_definition.c. These read what follows the keyword.

MUST_USE bool parse_create(Parser *p, AstStatement *statement);
MUST_USE bool parse_drop(Parser *p, AstStatement *statement);
MUST_USE bool parse_truncate(Parser *p, AstStatement *statement);
MUST_USE bool parse_analyze(Parser *p, AstStatement *statement);

// Makes the statement a CREATE TABLE AS. `query` is the SELECT that has the INTO.
MUST_USE bool parse_select_into(Parser *p, const AstQuery *query);

// ---- parse_column.c

MUST_USE bool parse_table_elements(Parser *p, AstStatement *statement); // (a integer NOT NULL, ...)

// ---- parse_change.c. These read what follows the keyword.

MUST_USE bool parse_insert(Parser *p, AstStatement *statement);
MUST_USE bool parse_update(Parser *p, AstStatement *statement);
MUST_USE bool parse_delete(Parser *p, AstStatement *statement);

// ---- parse_copy.c. This reads what follows the keyword.

MUST_USE bool parse_copy(Parser *p, AstStatement *statement);

// ---- parse_description.c

// DESCRIBE, SUMMARIZE and SHOW TABLES are queries over the table functions tarn_describe(subquery),
// tarn_summarize(subquery) and tarn_tables().
bool parser_at_description(const Parser *p);
MUST_USE bool parse_description(Parser *p, AstQuery **out);

// SELECT * FROM table
MUST_USE bool parser_select_from(Parser *p, AstTable *table, AstQuery **out);
