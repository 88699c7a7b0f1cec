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
typedef struct AstType AstType;

typedef struct AstName {
    const char *text;     // In lower case unless it was quoted. NULL if there is no name.
    const char *spelling; // In the case that was written, without quotes.
    bool quoted;
    int32_t position;
} AstName;

typedef ARRAY(AstName) AstNameList;
typedef ARRAY(AstExpr *) AstExprList;
typedef ARRAY(AstType *) AstTypeList;
typedef ARRAY(AstQuery *) AstQueryList;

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
//
// `t[]`, `t[3]` and `t ARRAY` arrive as "[]" with the member t, once for each pair of brackets.
// STRUCT(a int, ...) is "struct" with members and their names, and MAP(k, v) is "map" with two.
struct AstType {
    const char *name;
    AstTypeList members;
    AstNameList member_names;
    int32_t modifiers[2]; // numeric(15, 2), varchar(10), timestamp(3). A bare `char` has (1).
    uint32_t modifier_count;
    AstIntervalField first_field, last_field; // DAY TO SECOND. Equal if only one is given.
    int32_t position;
    uint16_t height;
};

// ---- Expressions

typedef enum AstNulls { AST_NULLS_DEFAULT, AST_NULLS_FIRST, AST_NULLS_LAST } AstNulls;

typedef struct AstSortKey {
    AstExpr *expr;
    bool descending;
    AstNulls nulls;
} AstSortKey;

typedef ARRAY(AstSortKey) AstSortList; // USING < arrives as ASC, and USING > as DESC.

typedef enum AstFrameUnit {
    AST_FRAME_DEFAULT, // No frame is written. Its bounds are filled in, as those of a RANGE.
    AST_FRAME_ROWS,
    AST_FRAME_RANGE,
    AST_FRAME_GROUPS,
} AstFrameUnit;

typedef enum AstBoundKind {
    AST_BOUND_UNBOUNDED_PRECEDING,
    AST_BOUND_PRECEDING,
    AST_BOUND_CURRENT_ROW,
    AST_BOUND_FOLLOWING,
    AST_BOUND_UNBOUNDED_FOLLOWING,
} AstBoundKind;

typedef struct AstFrameBound {
    AstBoundKind kind;
    AstExpr *offset; // Of AST_BOUND_PRECEDING and AST_BOUND_FOLLOWING.
} AstFrameBound;

typedef enum AstFrameExclusion {
    AST_EXCLUDE_NO_OTHERS,
    AST_EXCLUDE_CURRENT_ROW,
    AST_EXCLUDE_GROUP,
    AST_EXCLUDE_TIES,
} AstFrameExclusion;

// The parser refuses a frame whose kinds of bound are in the wrong order, with 42P20.
typedef struct AstFrame {
    AstFrameUnit unit;
    AstFrameBound start, end;
    AstFrameExclusion exclusion;
} AstFrame;

typedef struct AstWindow {
    AstName name;      // In a WINDOW clause.
    AstName base;      // OVER base, or (base ORDER BY ...).
    bool is_reference; // OVER base, with no parentheses: it takes the frame of `base` too.
    AstExprList partition_by;
    AstSortList order_by;
    AstFrame frame;
    int32_t position;
} AstWindow;

typedef ARRAY(AstWindow *) AstWindowList;

typedef struct AstReplacement {
    AstExpr *expr;
    AstName column;
} AstReplacement;

typedef struct AstRenaming {
    AstExpr *column; // An AST_COLUMN.
    AstName name;
} AstRenaming;

// What follows a `*` in a select list.
typedef struct AstStarOptions {
    AstExprList exclude; // Each is an AST_COLUMN.
    ARRAY(AstReplacement) replace;
    ARRAY(AstRenaming) rename;
} AstStarOptions;

typedef enum AstExprKind {
    AST_NULL,
    AST_BOOLEAN,   // `boolean`
    AST_INTEGER,   // `text` is digits, any number of them, perhaps after a minus sign.
    AST_DECIMAL,   // `text` has a point or an exponent, and perhaps a minus sign.
    AST_STRING,    // `text`, with its escapes resolved.
    AST_PARAMETER, // $`parameter`
    AST_COLUMN,    // `names`: the qualifiers, then the column.
    AST_STAR,      // `names`: the qualifiers, if any. May have `star_options`.

    // `text` is the symbol, with one argument (prefix) or two. `!=` arrives as `<>`, LIKE as `~~`,
    // ILIKE as `~~*`, and their negations as `!~~` and `!~~*`. With ESCAPE, the pattern is a call
    // of like_escape(pattern, escape). SIMILAR TO is `~` or `!~` with a call of
    // similar_to_escape(pattern[, escape]). `==` arrives as `=`, `**` as `^`, and `//` as itself.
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
    AST_CAST,     // One argument, to `type`. May be `try_cast`. A typed literal casts a string.
    AST_CALL,     // `call`. COALESCE, NULLIF, GREATEST and LEAST are calls too.
    AST_ROW,      // (a, b) or ROW(...). Also a row of VALUES.
    AST_SUBQUERY, // `query`, as a value.
    AST_EXISTS,   // `query`

    // One argument, the operator in `text`, and `query`. IN (query) is `= ANY`, and NOT IN is an
    // AST_NOT around that.
    AST_ANY,
    AST_ALL,

    // The value and an array, with the operator in `text`: x = ANY (array).
    AST_ANY_ELEMENT,
    AST_ALL_ELEMENTS,

    AST_ARRAY,       // ARRAY[...], or [...] if `bare_brackets`. Inner brackets are AST_ARRAYs too.
    AST_ARRAY_QUERY, // ARRAY(`query`)
    AST_STRUCT,      // {'a': 1}: the values, and as many `names`.
    AST_MAP,         // MAP {'k': 1}: key, value, key, value, ...
    AST_SUBSCRIPT,   // The value and the index. x[1][2] is a subscript of a subscript.
    AST_SLICE,       // The value, then the low end if `has_low`, then the high end if `has_high`.
    AST_FIELD,       // (x).name: one argument, and one of `names`.
    AST_ALL_FIELDS,  // (x).*: one argument.
    AST_LAMBDA,      // lambda `names`: the one argument. Only as an argument of a call.
    AST_COLLATE,     // One argument, and the collation in `text`.
    AST_GROUPING,    // GROUPING(...)

    // These three are only in GROUP BY. An AST_ROW among their arguments is a list of keys, which
    // may be empty in GROUPING SETS. Only GROUPING SETS may hold any of the three.
    AST_ROLLUP,
    AST_CUBE,
    AST_GROUPING_SETS,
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
//     SUBSTRING(s SIMILAR p ESCAPE e)      substring(s, p, e)
//     (a, b) OVERLAPS (c, d)               overlaps(a, b, c, d)
//     x IS NFD NORMALIZED                  is_normalized(x, 'NFD')
//     NORMALIZE(x, NFD)                    normalize(x, 'NFD')
//     [e FOR x IN l IF c]                  list_transform(list_filter(l, lambda x: c), lambda x: e)
//     count()                              count(*)
//     (x).f(y)                             f(x, y)
//     COLUMNS(* EXCLUDE a)                 columns(an AST_STAR)
typedef struct AstCall {
    AstName schema, name;
    AstNameList argument_names; // Of the last arguments: `name => value`, `name := value`.
    bool star, distinct;        // count(*) has no arguments.
    bool variadic;              // The last argument is an array that follows VARIADIC.
    bool within_group;          // `order_by` comes from WITHIN GROUP (ORDER BY ...).
    bool ignore_nulls, respect_nulls;
    AstSortList order_by;
    AstExpr *filter;
    AstWindow *over;
} AstCall;

struct AstExpr {
    AstExprKind kind;
    int32_t position;
    uint16_t height;
    bool negated, symmetric, has_operand, boolean;
    bool try_cast, bare_brackets, has_low, has_high;
    bool parenthesised; // It matters to subscripts: (a[1:2])[1] is not a[1:2][1].
    AstExprList args;
    const char *text;
    AstStarOptions *star_options;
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
    AST_TABLE_NAMED,     // `names`: the qualifiers, then the table.
    AST_TABLE_FILE,      // FROM '`path`'
    AST_TABLE_FUNCTION,  // `function`, an AST_CALL. Here `name = value` names an argument too.
    AST_TABLE_SUBQUERY,  // `query`
    AST_TABLE_JOIN,      // `join`
    AST_TABLE_ROWS_FROM, // `functions`, each an AST_TABLE_FUNCTION with no alias.
    AST_TABLE_PIVOT,   // `pivot`. The statement PIVOT t ... arrives as SELECT * FROM one of these.
    AST_TABLE_UNPIVOT, // `unpivot`, likewise.
} AstTableKind;

typedef enum AstJoinKind {
    AST_JOIN_CROSS,
    AST_JOIN_INNER,
    AST_JOIN_LEFT,
    AST_JOIN_RIGHT,
    AST_JOIN_FULL,
    AST_JOIN_SEMI,
    AST_JOIN_ANTI,
} AstJoinKind;

typedef struct AstJoin {
    AstJoinKind kind;
    bool natural, asof;
    AstTable *left, *right;
    AstExpr *on;
    AstNameList using_columns;
    AstName using_alias; // USING (...) AS alias
} AstJoin;

typedef struct AstSelectItem {
    AstExpr *expr;
    AstName alias;
} AstSelectItem;

typedef ARRAY(AstSelectItem) AstSelectList;

// FOR key IN (...). With neither `values` nor `query`, the values are those that the key has.
typedef struct AstPivotKey {
    AstExpr *expr;        // An AST_ROW if there are several, and then so is each value.
    AstSelectList values; // A bare name arrives as a string.
    AstQuery *query;
} AstPivotKey;

typedef struct AstPivot {
    AstTable *input;
    ARRAY(AstPivotKey) keys;
    AstSelectList aggregates; // If there are keys, none arrives as count(*).
    AstExprList group_by;
} AstPivot;

typedef struct AstUnpivot {
    AstTable *input;
    AstSelectList items; // Each is an AST_ROW if there are several `values`. A string is a column.
    AstName name;        // The new columns.
    AstNameList values;
    bool includes_nulls;
} AstUnpivot;

typedef struct AstSample {
    AstExpr *size, *seed;
    bool counts_rows; // Otherwise `size` is a percentage.
    bool by_blocks;   // SYSTEM, which may keep or drop neighbouring rows together.
} AstSample;

// AT (VERSION => value) or FOR VERSION AS OF value, and likewise with a time.
typedef struct AstAsOf {
    AstExpr *value;
    bool is_time;
} AstAsOf;

typedef ARRAY(AstTable *) AstTableList;

struct AstTable {
    AstTableKind kind;
    int32_t position;
    uint16_t height;
    bool lateral, with_ordinality;
    AstName alias;
    AstNameList column_aliases;
    AstTypeList column_types; // f() AS t(a int, b text): none, or one for each column alias.
    AstSample *sample;        // TABLESAMPLE
    AstAsOf *as_of;           // Only of an AST_TABLE_NAMED.
    AstSample *from_sample;   // On the last item of FROM: USING SAMPLE, which is of them all.
    union {
        AstNameList names;
        const char *path;
        AstExpr *function;
        AstQuery *query;
        AstJoin join;
        AstTableList functions;
        AstPivot *pivot;
        AstUnpivot *unpivot;
    };
};

// ---- Queries

typedef struct AstSelect {
    bool distinct; // Also set with DISTINCT ON.
    AstExprList distinct_on;
    AstSelectList items; // May be empty. FROM t, with no SELECT, arrives as SELECT * FROM t.
    AstTableList from;   // Each comma counts towards the height, as a join would.
    AstExpr *where;
    bool grouped;         // There is a GROUP BY, if only `GROUP BY ()`.
    AstExprList group_by; // `GROUP BY (a, b)` arrives as `GROUP BY a, b`.
    bool group_by_all;    // GROUP BY ALL, with no list.
    bool group_distinct;  // GROUP BY DISTINCT
    AstExpr *having;
    AstWindowList windows;
    AstExpr *qualify;
} AstSelect;

typedef enum AstSetKind { AST_UNION, AST_INTERSECT, AST_EXCEPT } AstSetKind;

// A chain of one operation is one node, however long: a UNION b UNION c has three operands, and
// means (a UNION b) UNION c.
typedef struct AstSetOperation {
    AstSetKind kind;
    bool all, by_name;
    AstQueryList operands; // Two or more.
} AstSetOperation;

typedef enum AstMaterialize {
    AST_MATERIALIZE_DEFAULT,
    AST_MATERIALIZE_ALWAYS,
    AST_MATERIALIZE_NEVER,
} AstMaterialize;

// SEARCH {DEPTH | BREADTH} FIRST BY `by` SET `column`
typedef struct AstSearch {
    bool depth_first;
    AstNameList by;
    AstName column;
} AstSearch;

// CYCLE `by` SET `mark` [TO `value` DEFAULT `otherwise`] USING `path`. They default to booleans.
typedef struct AstCycle {
    AstNameList by;
    AstName mark, path;
    AstExpr *value, *otherwise;
} AstCycle;

typedef struct AstCte {
    AstName name;
    AstNameList columns;
    AstMaterialize materialize;
    AstQuery *query;
    AstSearch *search;
    AstCycle *cycle;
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
    AstSortList order_by; // ORDER BY ALL is one key, whose `expr` is an AST_STAR.
    bool order_by_all;
    AstExpr *limit, *offset; // LIMIT ALL is an AST_NULL. FETCH FIRST is a limit.
    bool with_ties;
};
