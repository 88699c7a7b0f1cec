// A portal is a statement with its parameters' values, and a place in its rows. Bind makes one, and
// so does DECLARE, whose portals are called cursors; they share one namespace. A query is planned,
// and so gets its snapshot, as its portal opens, and starts to run when its first row is wanted.
// Ownership: the connection. A portal ends with its transaction, unless it is a cursor WITH HOLD.
// Threads: the connection's.
#pragma once

#include "engine/portal/rows.h"
#include "engine/prepare/prepared.h"

typedef enum PortalState {
    PORTAL_READY,
    PORTAL_FETCHING,
    PORTAL_SPENT, // It has failed, or has run a statement without rows. It cannot run again.
} PortalState;

typedef struct Portal {
    const char *name; // Empty for the unnamed portal.
    const char *text;
    const AstStatement *ast; // NULL if the text holds no statement.
    bool returns_rows;
    const Field *columns;
    const ColumnSource *sources; // As in Prepared.
    uint32_t column_count;

    // The front end fills these two in, from `arena`.
    Value *values;         // One for each parameter.
    const bool *is_binary; // For each column, or NULL if all are wanted as text.

    Connection *connection;
    Arena arena;
    struct Portal *next;
    const Prepared *prepared; // NULL for a cursor.
    AstCursorModes modes;
    int64_t creation_time; // A timestamptz.
    uint64_t number;       // Counts the connection's portals.
    PortalState state;
    uint32_t users; // Its name counts as one.
    bool is_held;   // It has outlived its transaction, and has all its rows.

    Arena statement_arena;
    Statement *statement; // NULL before it starts, and once it is held or spent.
    atomic_bool stopped;  // What its workers heed in place of the connection's cancellation.
    PortalRows rows;
    uint64_t position; // The number of the row that it is on: 0 before the first, and one more than
                       // their count after the last.
} Portal;

// ---- Opening and closing

// A new unnamed portal replaces the last; any other name that is taken fails with 42P03.
MUST_USE bool portal_create(Connection *connection, const char *name, Portal **out, Error *err);

// The same, for a prepared statement. Set the values, and then call script_bind.
MUST_USE bool portal_create_for(Connection *connection, const char *name, const Prepared *prepared,
                                Portal **out, Error *err);

// NULL if there is none.
Portal *portal_named(const Connection *connection, const char *name);

// Fails with 34000, calling what is missing a `noun`.
MUST_USE bool portal_find(const Connection *connection, const char *noun, const char *name,
                          Portal **out, Error *err);

// Frees the name at once, and the portal when nothing holds it. Does nothing if there is none.
void portal_close(Connection *connection, const char *name);

// Spares the portal whose statement is asking for this.
void portals_close_all(Connection *connection);

// Between these it stays alive, even if it is closed.
void portal_retain(Portal *portal);
void portal_release(Portal *portal);

// For one that still has its name.
static inline bool portal_is_running(const Portal *portal) {
    return portal->users > 1;
}

// Copies the description of a result into the portal.
MUST_USE bool portal_describe_as(Portal *portal, const Field *columns, const ColumnSource *sources,
                                 uint32_t count, Error *err);

// ---- Its statement

// Fails with 0A000 if it has rows whose columns only a run can tell.
MUST_USE bool check_describable(const Prepared *prepared, Error *err);

// For a portal of a prepared statement: as statement_start.
MUST_USE bool portal_start(const Portal *portal, bool in_script, Arena *arena, Statement **out,
                           Error *err);

// The same for one that is a query, as its own statement.
MUST_USE bool portal_plan(Portal *portal, Error *err);

// Reads until it has had `row`, or the last row. `deadline_ns` is as in Statement.
MUST_USE bool portal_read_to(Portal *portal, uint64_t row, uint64_t deadline_ns, Error *err);

// Comes before reading only some of its rows, after which other statements may run.
MUST_USE bool portal_prepare_to_suspend(Portal *portal, uint64_t deadline_ns, Error *err);

// These two stop the statement and drop its rows. The second lets it start afresh.
void portal_spend(Portal *portal);
void portal_restart(Portal *portal);

// ---- Transactions. `first` is the number of the oldest portal that is meant, unless it is held.

// Reads the cursors WITH HOLD to their ends, and closes the other portals.
MUST_USE bool portals_prepare_commit(Connection *connection, Error *err);
void portals_note_commit(Connection *connection);
void portals_spend_from(Connection *connection, uint64_t first);
void portals_close_from(Connection *connection, uint64_t first);

// Whether any depends on the transaction.
bool portals_are_open(const Connection *connection);
