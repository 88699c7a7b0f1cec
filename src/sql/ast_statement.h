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

typedef struct AstColumn {
    AstName name;
    AstType *type;
    bool not_null;
    AstExpr *default_value;
    const char *default_text; // As it was written.
} AstColumn;

typedef ARRAY(AstColumn) AstColumnList;

typedef enum AstCopyValueKind {
    AST_COPY_BARE,    // The option has no value.
    AST_COPY_TEXT,    // `text`: a string, a word as it was spelt, a decimal or `*`.
    AST_COPY_INTEGER, // `text`
    AST_COPY_LIST,    // `members`, each AST_COPY_TEXT: (a, b) or ['a', 'b'].
    AST_COPY_STRUCT,  // `members`, with names: {a: 1}.
} AstCopyValueKind;

typedef ARRAY(struct AstCopyOption) AstCopyOptionList;

// PostgreSQL's old spellings arrive as the new: CSV is `format`, FORCE QUOTE is `force_quote`.
typedef struct AstCopyOption {
    AstName name;
    AstCopyValueKind kind;
    const char *text;
    AstCopyOptionList members;
} AstCopyOption;

typedef enum AstStatementKind {
    AST_STATEMENT_QUERY,   // `query`
    AST_STATEMENT_EXPLAIN, // `query`, `options`. A bare ANALYZE or VERBOSE is an option too.
    AST_STATEMENT_SET,     // `setting`, `value`, `local`
    AST_STATEMENT_RESET,   // `setting`
    AST_STATEMENT_SHOW,    // `setting`
    AST_STATEMENT_BEGIN,   // `options`, `start_transaction`
    AST_STATEMENT_COMMIT,
    AST_STATEMENT_ROLLBACK,

    // These two have `target` and `text`, and may be `temporary`, `or_replace` and `if_needed`.
    AST_STATEMENT_CREATE_TABLE, // `columns`, or `names`, `query` and `no_data`. Also SELECT INTO.
    AST_STATEMENT_CREATE_VIEW,  // `names`, `query`. RECURSIVE arrives as WITH RECURSIVE.

    // These four have `targets`.
    AST_STATEMENT_DROP_TABLE, // `if_needed`, `cascade`
    AST_STATEMENT_DROP_VIEW,  // `if_needed`, `cascade`
    AST_STATEMENT_TRUNCATE,
    AST_STATEMENT_ANALYZE,

    // These three have `target`. In `rows` and `values`, NULL stands for DEFAULT.
    AST_STATEMENT_INSERT, // `names` or `by_name`; `query` or `rows`. DEFAULT VALUES is an empty
                          // row.
    AST_STATEMENT_UPDATE, // `names`, as many `values`, `where`
    AST_STATEMENT_DELETE, // `where`

    // These two have `copy_options` and `path`, which is NULL for STDIN or STDOUT.
    AST_STATEMENT_COPY_TO,   // `query`. A table arrives as a query of its columns.
    AST_STATEMENT_COPY_FROM, // `target`, `names`, `where`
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

    const char *text; // The whole statement.
    AstTable *target; // An AST_TABLE_NAMED, as is each of `targets`.
    AstTableList targets;
    AstNameList names; // Of columns.
    AstColumnList columns;
    AstExprList rows, values;
    AstExpr *where;
    bool temporary, or_replace, no_data, cascade, by_name;
    bool if_needed; // IF EXISTS or IF NOT EXISTS.

    const char *path;
    AstCopyOptionList copy_options;
} AstStatement;

typedef ARRAY(AstStatement *) AstStatementList;
