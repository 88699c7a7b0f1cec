// The syntax tree: what a statement says, before any name or type is resolved.
//
// A `position` is a character of the SQL text, counted from 1, where PostgreSQL would point: the
// operator of an operation, the start of anything else. A `height` is the number of nodes on the
// longest way down from a node, through expressions, tables and queries alike. The parser keeps it
// within SQL_MAX_DEPTH, so a pass over the tree may recurse.
// Ownership: the arena given to the parser. Nothing points into the SQL text. A part that the
// statement leaves out is zero.
#pragma once

#include "base/array.h"

enum { SQL_MAX_DEPTH = 1000 };

typedef struct AstExpr AstExpr;
typedef struct AstTable AstTable;
typedef struct AstQuery AstQuery;

typedef struct AstName {
    const char *text;     // In lower case unless it was quoted. NULL if there is no name.
    const char *spelling; // In the case that was written, without quotes.
    bool quoted;
    int32_t position;
} AstName;

typedef ARRAY(AstName) AstNameList;
typedef ARRAY(AstExpr *) AstExprList;

// ---- Types

typedef enum AstIntervalField {
    AST_FIELD_NONE,
    AST_FIELD_YEAR,
    AST_FIELD_MONTH,
    AST_FIELD_DAY,
    AST_FIELD_HOUR,
    AST_FIELD_MINUTE,
    AST_FIELD_SECOND,
} AstIntervalField;

// A spelling that belongs to the grammar arrives under PostgreSQL's internal name: int2, int4,
// int8, float4, float8, numeric, bool, varchar, bpchar, bit, varbit, time, timetz, timestamp,
// timestamptz, interval. Any other name arrives as written, less a `pg_catalog.` before it.
typedef struct AstType {
    const char *name;
    int32_t modifiers[2]; // numeric(15, 2), varchar(10), timestamp(3). A bare `char` has (1).
    uint32_t modifier_count;
    AstIntervalField first_field, last_field; // DAY TO SECOND. Equal if only one is given.
    int32_t position;
} AstType;

// ---- Expressions

typedef enum AstNulls { AST_NULLS_DEFAULT, AST_NULLS_FIRST, AST_NULLS_LAST } AstNulls;

typedef struct AstSortKey {
    AstExpr *expr;
    bool descending;
    AstNulls nulls;
} AstSortKey;

typedef ARRAY(AstSortKey) AstSortList;

typedef enum AstExprKind {
    AST_NULL,
    AST_BOOLEAN,   // `boolean`
    AST_INTEGER,   // `text` is digits, any number of them, perhaps after a minus sign.
    AST_DECIMAL,   // `text` has a point or an exponent, and perhaps a minus sign.
    AST_STRING,    // `text`, with its escapes resolved.
    AST_PARAMETER, // $`parameter`
    AST_COLUMN,    // `names`: the qualifiers, then the column.
    AST_STAR,      // `names`: the qualifiers, if any.

    // `text` is the symbol, with one argument (prefix) or two. `!=` arrives as `<>`, LIKE as `~~`,
    // ILIKE as `~~*`, and their negations as `!~~` and `!~~*`. With ESCAPE, the pattern is a call
    // of like_escape(pattern, escape).
    AST_OPERATOR,
    AST_AND, // Two arguments or more.
    AST_OR,  // Two arguments or more.
    AST_NOT,

    // These six may be `negated`.
    AST_IS_NULL,
    AST_IS_TRUE,
    AST_IS_FALSE,
    AST_IS_UNKNOWN,
    AST_IS_DISTINCT,
    AST_BETWEEN, // The value, the low end, the high end. May be `symmetric`.

    AST_IN_LIST,  // The value, then the list. May be `negated`.
    AST_CASE,     // [operand if `has_operand`,] when, then, ..., else. No ELSE is an AST_NULL.
    AST_CAST,     // One argument, to `type`. A typed literal is a cast of an AST_STRING.
    AST_CALL,     // `call`. COALESCE, NULLIF, GREATEST and LEAST are calls too.
    AST_ROW,      // (a, b) or ROW(...). Also a row of VALUES.
    AST_SUBQUERY, // `query`, as a value.
    AST_EXISTS,   // `query`

    // One argument, the operator in `text`, and `query`. IN (query) is `= ANY`, and NOT IN is an
    // AST_NOT around that.
    AST_ANY,
    AST_ALL,
} AstExprKind;

// The forms with a syntax of their own arrive as plain calls:
//
//     EXTRACT(f FROM x)                    extract('f', x)
//     SUBSTRING(s FROM a FOR n)            substring(s, a, n)
//     POSITION(a IN s)                     position(s, a)
//     TRIM(BOTH|LEADING|TRAILING c FROM s) btrim|ltrim|rtrim(s, c)
//     OVERLAY(s PLACING t FROM a FOR n)    overlay(s, t, a, n)
//     x AT TIME ZONE z                     timezone(z, x)
//     CURRENT_DATE, CURRENT_USER, ...      current_date(), current_user(), ...
typedef struct AstCall {
    AstName schema, name;
    AstNameList argument_names; // Of the last arguments: `name => value`, `name := value`.
    bool star, distinct;        // count(*) has no arguments.
    AstSortList order_by;
    AstExpr *filter;
} AstCall;

struct AstExpr {
    AstExprKind kind;
    int32_t position;
    uint16_t height;
    bool negated, symmetric, has_operand, boolean;
    AstExprList args;
    const char *text;
    union {
        uint32_t parameter; // As written, so it may be 0.
        AstNameList names;
        AstType *type;
        AstCall *call;
        AstQuery *query;
    };
};

// ---- FROM

typedef enum AstTableKind {
    AST_TABLE_NAMED,    // `names`: the qualifiers, then the table.
    AST_TABLE_FILE,     // FROM '`path`'
    AST_TABLE_FUNCTION, // `function`, an AST_CALL. Here `name = value` names an argument too.
    AST_TABLE_SUBQUERY, // `query`
    AST_TABLE_JOIN,     // `join`
} AstTableKind;

typedef enum AstJoinKind {
    AST_JOIN_CROSS,
    AST_JOIN_INNER,
    AST_JOIN_LEFT,
    AST_JOIN_RIGHT,
    AST_JOIN_FULL,
} AstJoinKind;

typedef struct AstJoin {
    AstJoinKind kind;
    bool natural;
    AstTable *left, *right;
    AstExpr *on;
    AstNameList using_columns;
    AstName using_alias; // USING (...) AS alias
} AstJoin;

struct AstTable {
    AstTableKind kind;
    int32_t position;
    uint16_t height;
    bool lateral;
    AstName alias;
    AstNameList column_aliases;
    union {
        AstNameList names;
        const char *path;
        AstExpr *function;
        AstQuery *query;
        AstJoin join;
    };
};

typedef ARRAY(AstTable *) AstTableList;

// ---- Queries

typedef struct AstSelectItem {
    AstExpr *expr;
    AstName alias;
} AstSelectItem;

typedef ARRAY(AstSelectItem) AstSelectList;

typedef struct AstSelect {
    bool distinct; // Also set with DISTINCT ON.
    AstExprList distinct_on;
    AstSelectList items; // May be empty.
    AstTableList from;   // Each comma counts towards the height, as a join would.
    AstExpr *where;
    bool grouped;         // There is a GROUP BY, if only `GROUP BY ()`.
    AstExprList group_by; // `GROUP BY (a, b)` arrives as `GROUP BY a, b`.
    AstExpr *having;
} AstSelect;

typedef enum AstSetKind { AST_UNION, AST_INTERSECT, AST_EXCEPT } AstSetKind;

typedef struct AstSetOperation {
    AstSetKind kind;
    bool all;
    AstQuery *left, *right;
} AstSetOperation;

typedef enum AstMaterialize {
    AST_MATERIALIZE_DEFAULT,
    AST_MATERIALIZE_ALWAYS,
    AST_MATERIALIZE_NEVER,
} AstMaterialize;

typedef struct AstCte {
    AstName name;
    AstNameList columns;
    AstMaterialize materialize;
    AstQuery *query;
} AstCte;

typedef ARRAY(AstCte) AstCteList;

typedef enum AstQueryKind {
    AST_QUERY_SELECT, // `select`. TABLE t arrives as SELECT * FROM t.
    AST_QUERY_VALUES, // `rows`, each an AST_ROW. Their lengths may differ.
    AST_QUERY_SET,    // `set`
} AstQueryKind;

// Parentheses leave no node: clauses outside them join those inside, as in PostgreSQL.
struct AstQuery {
    AstQueryKind kind;
    int32_t position;
    uint16_t height;
    bool recursive; // WITH RECURSIVE
    AstCteList with;
    union {
        AstSelect select;
        AstExprList rows;
        AstSetOperation set;
    };
    AstSortList order_by;
    AstExpr *limit, *offset; // LIMIT ALL is an AST_NULL. FETCH FIRST is a limit.
    bool with_ties;
};

// ---- Statements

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
