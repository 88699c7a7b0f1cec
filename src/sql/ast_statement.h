// The syntax tree of a whole statement. The rules of ast.h hold here too.
#pragma once

#include "sql/ast.h"

// An option of EXPLAIN, or a transaction's mode under the name of its setting:
// transaction_isolation ("read committed"), transaction_read_only and transaction_deferrable
// ("on" or "off").
typedef struct AstOption {
    AstName name;
    const char *value; // NULL if none is given.
} AstOption;

typedef ARRAY(AstOption) AstOptionList;

typedef enum AstStatementKind {
    AST_STATEMENT_QUERY,   // `query`
    AST_STATEMENT_EXPLAIN, // `query`, `options`. A bare ANALYZE or VERBOSE is an option too.
    AST_STATEMENT_SET,     // `setting`, `value`, `local`
    AST_STATEMENT_RESET,   // `setting`
    AST_STATEMENT_SHOW,    // `setting`
    AST_STATEMENT_BEGIN,   // `options`, `start_transaction`
    AST_STATEMENT_COMMIT,
    AST_STATEMENT_ROLLBACK,
} AstStatementKind;

typedef struct AstStatement {
    AstStatementKind kind;
    int32_t position;
    AstQuery *query;
    AstOptionList options;
    AstName setting;   // Dotted parts are joined. TIME ZONE is "timezone". No name means ALL.
    const char *value; // A list is joined with ", ". NULL means DEFAULT.
    bool local;
    bool start_transaction; // Spelt START TRANSACTION, which is then its command tag.
} AstStatement;

typedef ARRAY(AstStatement *) AstStatementList;
