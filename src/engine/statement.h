// One run of one statement. The caller pulls its rows a batch at a time.
// Ownership: releasing `arena` stops the statement and frees it. The syntax tree must outlive it.
// Threads: one at a time.
#pragma once

#include "catalog/view.h"
#include "engine/admission/admitted_query.h"
#include "engine/connection.h"
#include "plan/column_source.h"
#include "plan/runner.h"
#include "sql/ast_statement.h"

// How long a statement waits for its workers before it sees to its client again.
enum { STATEMENT_WAIT_MS = 50 };

typedef struct CommandTag {
    char text[40];
} CommandTag;

typedef struct Notice {
    bool is_warning;
    Error report;
} Notice;

typedef struct Statement {
    bool returns_rows; // A result may have rows but no columns.
    const Field *columns;
    uint32_t column_count;
    const ColumnSource *sources; // One for each column, or NULL if none comes from a relation.
    bool is_binary;              // Its rows come from a cursor that was declared so.
    bool is_document;            // Its one value is a whole file, such as a web page.
    ARRAY(Notice) notices;       // For the client.
    ExprSession session;         // Results are written in its zone.

    Connection *connection;
    Arena *arena;
    const AstStatement *ast;
    const char *command;
    bool tag_has_count;
    bool is_described;    // It is only bound, and never runs.
    bool is_only_planned; // For EXPLAIN, and never runs either.
    bool may_idle;        // Its portal may be suspended while its query runs.
    bool runs_other_text; // That of a prepared statement, after EXECUTE.
    bool writes_one_file; // It is a COPY to a path that is not a folder's.
    CatalogSession catalog;
    const User *session_user; // Before SET ROLE, which gives the catalog session its role.
    NamedRelations named;
    PlanRunner runner;
    const struct RowTarget *target; // Takes the query's rows in the client's place.
    struct ResultPacking *packing;  // The front end's, or NULL.
    struct Job *job;                // Runs its queries, if it changes a table.
    struct Fetch *fetch;            // Gives its rows, if they come from a portal.
    struct Recording *recording;    // Takes its queries' profiles, under EXPLAIN ANALYZE.
    struct OriginSearch *origins;   // Of COPY, for a format that keeps them.
    const struct TaskRun *task;     // If its plan is a stage's.
    uint64_t deadline_ns;           // 0 for none.
    uint64_t row_count;
    const Plan *plan;
    AdmittedQuery *query;
    // The rows of SHOW and EXPLAIN, column after column.
    String *cells;
    uint32_t text_row_count;
    Vector *text_vectors;
} Statement;

// Plans a query, which statement_next sets going, or carries out any other statement. `in_script`
// says that it is one of several that make up an implicit transaction.
MUST_USE bool statement_start(Connection *connection, const AstStatement *ast, bool in_script,
                              Arena *arena, Statement **out, Error *err);

// The same, with values for its parameters. They may be NULL, and must outlive `arena`.
MUST_USE bool statement_start_with(Connection *connection, const AstStatement *ast,
                                   struct Parameters *parameters, bool in_script, Arena *arena,
                                   Statement **out, Error *err);

// The two halves of statement_start_with.
MUST_USE bool statement_new(Connection *connection, const AstStatement *ast,
                            struct Parameters *parameters, Arena *arena, Statement **out,
                            Error *err);
MUST_USE bool statement_dispatch(Statement *statement, bool in_script, Error *err);
// A part of `outer`, whose parameters, deadline and recording it shares.
MUST_USE bool statement_new_within(const Statement *outer, const AstStatement *ast, Arena *arena,
                                   Statement **out, Error *err);

// What a statement that started now would have, without parameters.
ExprSession statement_session(Connection *connection);

// Whether an error's position may be one in the text of a view, a default or a prepared statement.
static inline bool statement_runs_unseen_text(const Statement *statement) {
    return statement->named.has_view || statement->job || statement->runs_other_text;
}

// Fails with 57014 if it has to stop, and otherwise shortens the wait to end at its deadline.
MUST_USE bool statement_check_wait(const Statement *statement, uint32_t *wait_ms, Error *err);

// As query_next. A statement that returns no rows ends at once.
MUST_USE bool statement_next(Statement *statement, uint32_t wait_ms, Batch *out, QueryStep *step,
                             Error *err);

// Runs a statement that has started to its end. `visit` may be NULL.
MUST_USE bool statement_drain(Statement *statement, BatchVisitor *visit, void *context, Error *err);

// After QUERY_END: what a query took, as a notice. False unless `pivot_stats` asks for one.
bool statement_summarize(const Statement *statement, Error *out);

// After QUERY_END: "SELECT 3", "SET".
CommandTag statement_tag(const Statement *statement);
