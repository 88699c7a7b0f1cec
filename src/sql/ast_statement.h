// The syntax tree of a whole statement. The rules of ast.h hold here too.
#pragma once

#include "sql/ast.h"

// An option of EXPLAIN, VACUUM or a table, or a transaction's mode under the name of its setting:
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
    const char *type_text; // As it was written.
    bool not_null;
    AstExpr *default_value;
    const char *default_text; // As it was written.
    AstTable *like;           // If set, this stands for the columns of that table.
    bool like_defaults, like_comments;
} AstColumn;

typedef ARRAY(AstColumn) AstColumnList;

// PRIMARY KEY, UNIQUE or FOREIGN KEY. None is ever enforced or stored.
typedef struct AstKey {
    const char *kind;
    bool is_primary;
    AstNameList columns;
    int32_t position;
} AstKey;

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

// A term of PARTITIONED BY: c, day(c), bucket(16, c).
typedef struct AstPartitionTerm {
    AstName column;
    AstName transform; // No name for a bare column.
    int32_t argument;
    bool has_argument;
} AstPartitionTerm;

// How a table's files are arranged. Pivot's `partition_by` and `sort_by` options arrive here too.
typedef struct AstLayout {
    ARRAY(AstPartitionTerm) partition_by;
    AstSortList sort_by; // Each is an AST_COLUMN with one name.
} AstLayout;

typedef enum AstObjectKind {
    AST_OBJECT_TABLE,
    AST_OBJECT_VIEW,
    AST_OBJECT_SCHEMA,
    AST_OBJECT_INDEX,
    AST_OBJECT_COLUMN,
} AstObjectKind;

typedef enum AstAlterationKind {
    AST_ALTER_RENAME,          // `new_name`
    AST_ALTER_SET_SCHEMA,      // `new_name`
    AST_ALTER_OWNER,           // `new_name`
    AST_ALTER_NOTHING,         // SET LOGGED and SET UNLOGGED.
    AST_ALTER_ADD_COLUMN,      // `column`, `if_needed`
    AST_ALTER_DROP_COLUMN,     // `if_needed`, `cascade`. From here on, `column` has the name.
    AST_ALTER_RENAME_COLUMN,   // `new_name`
    AST_ALTER_COLUMN_NOT_NULL, // `column.not_null`
    AST_ALTER_COLUMN_DEFAULT,  // The default of `column`, if it has one.
    AST_ALTER_COLUMN_TYPE,     // The type of `column`, `conversion`
} AstAlterationKind;

typedef struct AstAlteration {
    AstAlterationKind kind;
    AstColumn column;
    AstName new_name;
    AstExpr *conversion; // USING
    bool if_needed, cascade;
} AstAlteration;

typedef enum AstMergeMatch {
    AST_MERGE_MATCHED,
    AST_MERGE_NOT_MATCHED, // BY TARGET
    AST_MERGE_NOT_MATCHED_BY_SOURCE,
} AstMergeMatch;

typedef enum AstMergeAction {
    AST_MERGE_NOTHING,
    AST_MERGE_INSERT, // `names`, if any, and `values`, which are none for DEFAULT VALUES.
    AST_MERGE_UPDATE, // `names`, as many `values`
    AST_MERGE_DELETE,
} AstMergeAction;

// The parser refuses an action that does not suit the match, and a clause that cannot be reached.
typedef struct AstMergeClause {
    AstMergeMatch match;
    AstExpr *condition;
    AstMergeAction action;
    AstNameList names;
    AstExprList values; // NULL stands for DEFAULT.
    int32_t position;
} AstMergeClause;

typedef enum AstDiscarded {
    AST_DISCARD_ALL,
    AST_DISCARD_PLANS,
    AST_DISCARD_SEQUENCES,
    AST_DISCARD_TEMP,
} AstDiscarded;

typedef enum AstScrolling { AST_SCROLL_DEFAULT, AST_SCROLL_ALWAYS, AST_SCROLL_NEVER } AstScrolling;

typedef struct AstCursorModes {
    AstScrolling scrolling;
    bool is_binary, holds;
} AstCursorModes;

// NEXT, PRIOR, FIRST and LAST arrive as these, with a count.
typedef enum AstFetchDirection {
    AST_FETCH_FORWARD,
    AST_FETCH_BACKWARD,
    AST_FETCH_ABSOLUTE,
    AST_FETCH_RELATIVE,
} AstFetchDirection;

#define AST_FETCH_ALL INT64_MAX

typedef struct AstCursor {
    AstName name;         // None for CLOSE ALL.
    AstCursorModes modes; // Of DECLARE. The rest is of FETCH.
    AstFetchDirection direction;
    int64_t count;
    bool only_moves; // MOVE
} AstCursor;

typedef enum AstStatementKind {
    AST_STATEMENT_QUERY,   // `query`
    AST_STATEMENT_EXPLAIN, // `body`; `options`, with any bare ANALYZE.
    AST_STATEMENT_SET,     // `setting`, `value`, `local`
    AST_STATEMENT_RESET,   // `setting`
    AST_STATEMENT_SHOW,    // `setting`

    AST_STATEMENT_BEGIN,           // `options`, `start_transaction`
    AST_STATEMENT_SET_TRANSACTION, // `options`; `local` unless they are the session's defaults.
    AST_STATEMENT_COMMIT,          // `chain`
    AST_STATEMENT_ROLLBACK,        // `chain`
    AST_STATEMENT_SAVEPOINT,       // `savepoint`
    AST_STATEMENT_RELEASE,         // `savepoint`
    AST_STATEMENT_ROLLBACK_TO,     // `savepoint`

    AST_STATEMENT_PREPARE, // `prepared`, `parameter_types`, `body`, `text`
    // `executed`, `values`. EXPLAIN and CREATE TABLE may have these two in place of `query`.
    AST_STATEMENT_EXECUTE,
    AST_STATEMENT_DEALLOCATE, // `prepared`. No name means ALL.
    AST_STATEMENT_DISCARD,    // `discarded`

    AST_STATEMENT_DECLARE, // `cursor`, `query`, `text`
    AST_STATEMENT_FETCH,   // `cursor`
    AST_STATEMENT_CLOSE,   // `cursor`

    // These two have `target` and `text`, and may be `temporary`, `or_replace` and `if_needed`.
    // A table has `columns`, or `names`, `query` and `no_data`; and `layout`, `options` and
    // `unlogged`. SELECT INTO is one too.
    AST_STATEMENT_CREATE_TABLE,
    AST_STATEMENT_CREATE_VIEW,   // `names`, `query`. RECURSIVE arrives as WITH RECURSIVE.
    AST_STATEMENT_CREATE_SCHEMA, // `target`, `if_needed`; its owner, if any, is the one of `names`.
    AST_STATEMENT_CREATE_INDEX,  // `target`, the table; `values`, the keys.
    AST_STATEMENT_ALTER,         // `object`, `target`, `if_needed`, `alterations`
    AST_STATEMENT_COMMENT,       // `object`, `target`, `value`. A column is the one of `names`.

    // These five have `targets`, which may be none for the last three.
    AST_STATEMENT_DROP, // `object`, `if_needed`, `cascade`
    AST_STATEMENT_TRUNCATE,
    AST_STATEMENT_ANALYZE,
    AST_STATEMENT_VACUUM,  // `options`. RETAIN 2 HOURS is `retain`, with the value "2 hours".
    AST_STATEMENT_COMPACT, // `final`

    // These four have `target`, and may have `with`, `recursive` and `returning`. In `rows` and
    // `values`, NULL stands for DEFAULT. SET (a, b) = ... arrives as one value for each name.
    AST_STATEMENT_INSERT, // `names` or `by_name`; `query` or `rows`. DEFAULT VALUES is an empty
                          // row.
    AST_STATEMENT_UPDATE, // `names`, as many `values`, `from`, `where`
    AST_STATEMENT_DELETE, // `from` (USING), `where`
    AST_STATEMENT_MERGE,  // `from` (the one source), `where` (ON), `merge_clauses`

    AST_STATEMENT_USER,  // `user_change`, `if_needed`, `cascade`
    AST_STATEMENT_GRANT, // `grant`, `targets`

    // These two have `copy_options` and `path`, which is NULL for STDIN or STDOUT.
    AST_STATEMENT_COPY_TO,   // `query`, as which a table arrives, or a change in `body`.
    AST_STATEMENT_COPY_FROM, // `target`, `names`, `where`

    AST_STATEMENT_LOCK,  // `targets`
    AST_STATEMENT_NO_OP, // `value`, its tag. It concerns something that tarn does not have.
} AstStatementKind;

typedef struct AstStatement {
    AstStatementKind kind;
    int32_t position;
    AstQuery *query;
    AstOptionList options;
    AstName setting;   // Dotted parts are joined. TIME ZONE is "timezone". No name means ALL.
    const char *value; // A list is joined with ", ". NULL means DEFAULT, or no comment.
    bool local;
    bool start_transaction; // Spelt START TRANSACTION, which is then its command tag.
    bool chain;
    AstName savepoint;
    AstCursor cursor;

    bool holds_query;         // Anywhere within it.
    uint32_t parameter_count; // The highest n of any $n.
    AstName prepared, executed;
    AstTypeList parameter_types;
    struct AstStatement *body;
    AstDiscarded discarded;

    const char *text; // The whole statement.
    AstObjectKind object;
    AstTable *target; // An AST_TABLE_NAMED, even for a schema, as is each of `targets`.
    AstTableList targets;
    AstNameList names; // Of columns.
    AstColumnList columns;
    ARRAY(AstKey) keys; // Of CREATE TABLE and ALTER TABLE.
    AstLayout layout;
    ARRAY(AstAlteration) alterations;
    bool temporary, unlogged, or_replace, no_data, cascade, final;
    bool if_needed; // IF EXISTS or IF NOT EXISTS.

    AstCteList with;
    bool recursive, by_name;
    AstExprList rows, values;
    AstTableList from;
    AstExpr *where;
    ARRAY(AstMergeClause) merge_clauses;
    AstSelectList returning;

    struct AstUserChange *user_change;
    struct AstGrant *grant;

    const char *path;
    AstExpr *path_parameter; // Of COPY TO $n, whose `path` is then only "$n".
    AstCopyOptionList copy_options;
} AstStatement;

typedef ARRAY(AstStatement *) AstStatementList;

static inline bool ast_changes_rows(const AstStatement *ast) {
    return ast->kind == AST_STATEMENT_INSERT || ast->kind == AST_STATEMENT_UPDATE ||
           ast->kind == AST_STATEMENT_DELETE || ast->kind == AST_STATEMENT_MERGE;
}

// An INSERT that reads no table.
static inline bool ast_inserts_values(const AstStatement *ast) {
    return ast->kind == AST_STATEMENT_INSERT && !ast->holds_query;
}

// What is kept as text, such as a view or a default, can have none.
static inline bool ast_takes_parameters(const AstStatement *ast) {
    return ast_changes_rows(ast) || ast->executed.text || ast->kind == AST_STATEMENT_EXPLAIN ||
           (ast->query && ast->kind != AST_STATEMENT_CREATE_VIEW);
}
