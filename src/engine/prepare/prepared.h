// A prepared statement is parsed and described once, and then run any number of times with values
// for its parameters. Each run plans afresh, with the values as constants. A connection has one
// namespace of them, for SQL and the protocol alike, and transactions do not affect it.
// Ownership: the connection, and any arena that holds one. Threads: the connection's.
#pragma once

#include "engine/statement.h"

// Drivers know this error by its words, and prepare the statement again.
#define PREPARED_STALE_MESSAGE "cached plan must not change result type"

enum { PREPARED_MAX_PARAMETERS = 65535 };

typedef struct Prepared {
    const char *name; // Empty for the unnamed statement.
    const char *text;
    const AstStatement *ast;     // NULL if the text holds no statement.
    const Type *parameter_types; // None is TYPE_UNKNOWN. A numeric has no precision.
    uint32_t parameter_count;

    // What each run gives. Only a numeric's digits may differ from one run to another.
    bool returns_rows;
    const Field *columns;
    const ColumnSource *sources; // One for each column, or NULL if none comes from a relation.
    uint32_t column_count;
    // As with read_parquet($1), only a run can tell them. They are then given as none.
    bool columns_need_values;
} Prepared;

// Parses and describes `sql`, without running it. `types` are those of the first parameters, with
// TYPE_UNKNOWN for any that the statement is to decide. A new unnamed statement replaces the last;
// any other name that is taken fails with 42P05. It may begin a transaction, as a statement does.
MUST_USE bool prepared_create(Connection *connection, const char *name, const char *sql,
                              size_t length, const Type *types, uint32_t type_count,
                              const Prepared **out, Error *err);

// Fails with 26000 if there is none.
MUST_USE bool prepared_find(const Connection *connection, const char *name, const Prepared **out,
                            Error *err);

// Does nothing if there is none.
void prepared_close(Connection *connection, const char *name);

// Keeps it alive, even if it is closed, until `arena` is released.
MUST_USE bool prepared_hold(const Prepared *prepared, Arena *arena, Error *err);

// Reads the value of a parameter, counted from 0, from its text format. It copies the text.
MUST_USE bool prepared_read_text(Connection *connection, const Prepared *prepared, uint32_t index,
                                 const char *text, size_t length, Arena *arena, Value *out,
                                 Error *err);

// As statement_start, for a statement that is not empty. `values` has one for each parameter, of
// its type, and outlives `arena`; a numeric brings its own digits, and an array its own dimensions.
// Fails with 0A000 if the result's columns are no longer those described.
MUST_USE bool prepared_start(Connection *connection, const Prepared *prepared, const Value *values,
                             bool in_script, Arena *arena, Statement **out, Error *err);
