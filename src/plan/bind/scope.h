// What names mean at one place in a query. A name first matches as PostgreSQL would match it, and
// only failing that in another case, so no query that PostgreSQL accepts changes its meaning.
#pragma once

#include "plan/column_source.h"
#include "plan/hash_index.h"
#include "plan/node.h"
#include "sql/ast.h"

enum { MAX_QUALIFIERS = 3 }; // Datastore, schema and table.

// A column of a relation or of a select list.
typedef struct NamedColumn {
    const char *name;
    const Expr *expr;        // NULL if the column is unsupported.
    const char *unsupported; // Why it cannot be read. A `*` may carry it as long as nothing does.
    const Expr *merged_from; // What USING computes it from, if it is no input's own column.
    const Expr *literal;     // In a select list: the value without a type that `expr` has as text.
    ColumnSource source;
    bool hidden;   // It has to be named: `*` leaves it out.
    bool is_alias; // AS names it, so the rest of its SELECT can use it.
} NamedColumn;

// A zeroed set is empty.
typedef struct NamedColumns {
    ARRAY(NamedColumn) columns;
    HashIndex index;
} NamedColumns;

// One item of a FROM clause. A join is one only if it has an alias or merges columns.
typedef struct Relation {
    const char *name;     // NULL for a subquery with no alias.
    AstNameList path;     // The full name, for a table with no alias.
    NamedColumns columns; // Each is a bare column of the plan.
    bool name_may_repeat; // It comes from a file or function, so only using it is ambiguous.
    bool hides_name;      // The alias of a join around it has taken its place.
    bool hides_columns;   // They need its name before them, and a bare `*` leaves them out.
    bool bars_lateral;    // It is on the left of the RIGHT or FULL join that is being bound.
    struct RowMark *mark; // NULL unless an outer join may give NULLs in place of its row.
} Relation;

// The names of one query. Its ON clauses and the subqueries in its FROM clause see a copy that has
// the relations so far, so scopes cannot be told apart by their addresses.
typedef struct Scope {
    const struct Scope *parent; // Searched when this scope has no match.
    ARRAY(Relation) relations;
    uint32_t first_visible; // The relations before this one cannot be referred to from here.
    struct With *with;      // NULL if the query has no WITH clause.
    NamedColumns *list; // The select list so far, whose aliases serve if nothing else has a name.
    ColumnId first_output;            // In those, the columns from this one on are aggregates.
    struct ColumnsLoop *columns_loop; // NULL where COLUMNS(...) is not allowed.
} Scope;

// From the best match to the worst.
typedef enum NameMatch { MATCH_FOLDED, MATCH_SPELLING, MATCH_ANY_CASE, MATCH_NONE } NameMatch;

typedef struct ColumnMatch {
    NameMatch quality;
    const NamedColumn *column; // NULL with MATCH_NONE.
    const Relation *relation;  // The one that has the column, in a match from a scope.
    bool ambiguous;
} ColumnMatch;

MUST_USE bool named_columns_add(const Planner *planner, NamedColumns *set, NamedColumn column);

ColumnMatch named_columns_match(const NamedColumns *set, const AstName *name);

// Looks a name up in a select list, where columns with equal expressions count as one.
ColumnMatch select_list_match(const NamedColumns *list, const AstName *name);

// The last column that has the name as its alias, or NULL.
NamedColumn *select_list_alias(NamedColumns *list, const AstName *name);

// Looks an unqualified name up in this scope alone.
ColumnMatch scope_match(const Scope *scope, const AstName *name);

// Finds the relation that the first `count` of `names` mean.
MUST_USE bool scope_find_relation(const Scope *scope, const AstName *names, uint32_t count,
                                  const char *database, const Relation **out, Error *err);

// Fails if a relation from `second` on has the name of one from `first` up to there.
MUST_USE bool scope_check_names(const Scope *scope, uint32_t first, uint32_t second, Error *err);

// Finds the column that the first `count` of `names` mean, which may be unsupported.
MUST_USE bool scope_find_named(const Scope *scope, const AstName *names, uint32_t count,
                               const char *database, const NamedColumn **out, Error *err);

// Adds a hint to the error of that search, if it was for a name close to one here.
void scope_suggest(const Scope *scope, const AstName *names, uint32_t count, Error *err);
void scope_suggest_relation(const Scope *scope, const AstName *name, Error *err);

// The same for all names that could match each other.
uint64_t hash_name(const char *name);

// How well a name that was written matches one that exists.
NameMatch match_name(const char *stored, const AstName *name);

// Fails with 0A000 if the column is unsupported.
MUST_USE bool column_check_readable(const NamedColumn *column, int32_t position, Error *err);
