// Turns SQL text into syntax trees, by PostgreSQL's grammar.
// Ownership: `arena` holds the trees, which do not refer to the text. Threads: any.
#pragma once

#include "base/buffer.h"
#include "sql/ast_statement.h"

// Parses every statement of `text`, leaving out empty ones. Fails with 42601 for bad syntax, 22021
// for text that is not UTF-8, 54001 for nesting beyond SQL_MAX_DEPTH, and 0A000 for PostgreSQL
// syntax that tarn does not support.
MUST_USE bool sql_parse(const char *text, size_t length, Arena *arena, AstStatementList *out,
                        Error *err);

// A text that holds only a name, which may be qualified.
MUST_USE bool sql_parse_name(const char *text, Arena *arena, AstNameList *out, Error *err);

// A text that holds only an expression, or only a type.
MUST_USE bool sql_parse_expr(const char *text, Arena *arena, AstExpr **out, Error *err);
MUST_USE bool sql_parse_type(const char *text, Arena *arena, AstType **out, Error *err);
