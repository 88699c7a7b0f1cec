// The rules for statements, other than those about users and privileges.
#pragma once

#include "sql/ast_statement.h"
#include "sql/grammar.h"

static inline bool at_statement_end(const Parser *p) {
    return token_ends_statement(peek(p, 0));
}

static inline bool take_analyze(Parser *p) {
    return take(p, "analyze") || take(p, "analyse");
}

static inline bool take_cascade(Parser *p) {
    return !take(p, "restrict") && take(p, "cascade");
}

static inline bool take_if_not_exists(Parser *p) {
    return token_is(peek(p, 2), "exists") && take_both(p, "if", "not") && take(p, "exists");
}

// ---- statement.c

MUST_USE bool parse_statement(Parser *p, AstStatement *statement);
// Fails with 0A000, naming the feature by `prefix` and the current word.
bool unsupported_word(Parser *p, const char *prefix);

// ---- setting.c

MUST_USE bool parse_set(Parser *p, AstStatement *statement); // What follows the keyword.
MUST_USE bool parse_show_or_reset(Parser *p, AstStatement *statement);

// ---- options.c

MUST_USE bool parser_add_option(Parser *p, AstName name, const char *value,
                                AstStatement *statement);
MUST_USE bool parse_option_word(Parser *p, const char **out); // Or a string, or a signed number.
MUST_USE bool parse_word_options(Parser *p, AstStatement *statement); // a, b off)

// ---- prepare.c. These read what follows the keyword.

MUST_USE bool parse_body(Parser *p, AstStatement *outer); // A query or a change of rows.
MUST_USE bool parse_prepare(Parser *p, AstStatement *statement);
MUST_USE bool parse_execution(Parser *p, AstStatement *statement); // Leaves its kind alone.
MUST_USE bool parse_deallocate(Parser *p, AstStatement *statement);
MUST_USE bool parse_discard(Parser *p, AstStatement *statement);

// ---- transaction.c

bool parser_at_transaction(const Parser *p);
MUST_USE bool parse_transaction(Parser *p, AstStatement *statement);
MUST_USE bool parse_set_transaction(Parser *p, AstStatement *statement); // What follows SET.

// ---- no_op.c

bool parser_at_no_op(const Parser *p);
MUST_USE bool parse_no_op(Parser *p, AstStatement *statement);

// ---- definition.c. These read what follows the keyword.

MUST_USE bool parse_create(Parser *p, AstStatement *statement);
MUST_USE bool parse_drop(Parser *p, AstStatement *statement);
MUST_USE bool parse_truncate(Parser *p, AstStatement *statement);

MUST_USE bool parse_targets(Parser *p, AstStatement *statement); // a, b.c

// TABLE, VIEW, SCHEMA or INDEX, after `verb`.
MUST_USE bool parse_object_kind(Parser *p, const char *verb, AstObjectKind *out);

// Makes the statement a CREATE TABLE AS. `query` is the SELECT that has the INTO.
MUST_USE bool parse_select_into(Parser *p, const AstQuery *query);

// ---- maintenance.c. These read what follows the keyword.

MUST_USE bool parse_analyze(Parser *p, AstStatement *statement);
MUST_USE bool parse_vacuum(Parser *p, AstStatement *statement);
MUST_USE bool parse_compact(Parser *p, AstStatement *statement);

// ---- column.c

MUST_USE bool parse_table_elements(Parser *p, AstStatement *statement); // (a integer NOT NULL, ...)
MUST_USE bool parse_column_definition(Parser *p, AstColumn *column);
MUST_USE bool parse_column_type(Parser *p, AstColumn *column);
MUST_USE bool parse_column_default(Parser *p, AstColumn *column);

// ---- constraint.c

bool parser_at_table_constraint(const Parser *p);
bool parser_at_column_constraint(const Parser *p); // After any CONSTRAINT name.

// Adds a key to the statement, and fails with 0A000 at any other constraint. `column` is NULL for
// a constraint of the table.
MUST_USE bool parse_constraint(Parser *p, const AstName *column);
MUST_USE bool skip_constraint_name(Parser *p);

// ---- table_options.c

MUST_USE bool parse_table_options(Parser *p, AstStatement *statement);

// ---- alter.c. These read what follows the keyword.

MUST_USE bool parse_alter(Parser *p, AstStatement *statement);
MUST_USE bool parse_comment(Parser *p, AstStatement *statement);

// ---- change.c

bool parser_at_change(const Parser *p); // INSERT, UPDATE, DELETE or MERGE.
MUST_USE bool parse_change(Parser *p, AstStatement *statement);

// ---- sql/query/query.c

// A query or a change that starts with WITH.
MUST_USE bool parse_with_statement(Parser *p, AstStatement *statement);

// ---- copy.c. This reads what follows the keyword.

MUST_USE bool parse_copy(Parser *p, AstStatement *statement);

// ---- cursor.c

bool parser_at_cursor_statement(const Parser *p);
MUST_USE bool parse_cursor_statement(Parser *p, AstStatement *statement);

// ---- description.c

// DESCRIBE, SUMMARIZE and SHOW TABLES are queries over the table functions tarn_describe(subquery),
// tarn_summarize(subquery) and tarn_tables().
bool parser_at_description(const Parser *p);
MUST_USE bool parse_description(Parser *p, AstQuery **out);
