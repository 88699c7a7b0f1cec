#include "engine/portal/portal.h"

#include "base/clock.h"
#include "catalog/inventory/inventory.h"
#include "engine/result_columns.h"
#include "engine/transaction.h"
#include "vector/pg_type.h"

// ---- Its statement

static void stop_statement(Portal *portal) {
    atomic_store(&portal->stopped, true);
    arena_release(&portal->statement_arena);
    atomic_store(&portal->stopped, false);
    portal->statement = NULL;
}

void portal_restart(Portal *portal) {
    stop_statement(portal);
    portal_rows_clear(&portal->rows);
    portal->position = 0;
    portal->state = PORTAL_READY;
}

void portal_spend(Portal *portal) {
    portal_restart(portal);
    portal->state = PORTAL_SPENT;
}

static bool has_columns_of(const Portal *portal, const Statement *statement) {
    TRY(portal->returns_rows == statement->returns_rows);
    TRY(portal->column_count == statement->column_count);
    for (uint32_t i = 0; i < portal->column_count; i++)
        TRY(pg_type_of(portal->columns[i].type).oid == pg_type_of(statement->columns[i].type).oid);
    return true;
}

bool check_describable(const Prepared *prepared, Error *err) {
    const AstStatement *ast = prepared->ast;
    if (!prepared->columns_need_values) return true;
    bool has_rows = ast->kind == AST_STATEMENT_QUERY || ast->kind == AST_STATEMENT_EXECUTE ||
                    ast->returning.count > 0;
    if (!has_rows) return true;
    error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED,
              "the statement's columns depend on the value of a parameter");
    error_hint(err,
               "Write that value into the SQL, or use a driver that binds before it asks for the "
               "columns, such as psycopg.");
    return false;
}

bool portal_start(const Portal *portal, bool in_script, Arena *arena, Statement **out, Error *err) {
    TRY(prepared_start(portal->connection, portal->prepared, portal->values, in_script, arena, out,
                       err));
    // What a FETCH or an EXECUTE names may have been replaced since the client heard of it.
    if (portal->ast->kind == AST_STATEMENT_QUERY || has_columns_of(portal, *out)) return true;
    TRY(check_describable(portal->prepared, err));
    return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, PREPARED_STALE_MESSAGE);
}

bool portal_plan(Portal *portal, Error *err) {
    TRY(portal_start(portal, false, &portal->statement_arena, &portal->statement, err));
    const Statement *query = portal->statement;
    return !portal->prepared->columns_need_values ||
           portal_describe_as(portal, query->columns, query->sources, query->column_count, err);
}

bool portal_read_to(Portal *portal, uint64_t row, uint64_t deadline_ns, Error *err) {
    Statement *statement = portal->statement;
    PortalRows *rows = &portal->rows;
    while (rows->count < row && !rows->is_complete) {
        Batch batch;
        QueryStep step;
        if (!statement->query) {
            statement->catalog.workers.deadline_ns = deadline_ns;
            statement->session.deadline_ns = 0; // The workers outlast any one fetch.
        }
        statement->deadline_ns = deadline_ns;
        TRY(statement_next(statement, STATEMENT_WAIT_MS, &batch, &step, err));
        if (step == QUERY_BATCH) TRY(portal_rows_add(rows, &batch, err));
        if (step == QUERY_END) portal_rows_end(rows);
    }
    return true;
}

static bool read_rest(Portal *portal, uint64_t deadline_ns, Error *err) {
    return portal_rows_keep_rest(&portal->rows, err) &&
           portal_read_to(portal, UINT64_MAX, deadline_ns, err);
}

// Workers read ahead while other statements run, so they may use nothing that those change. That
// holds only for a query that leaves the catalogs alone, and any other statement runs to its end.
bool portal_prepare_to_suspend(Portal *portal, uint64_t deadline_ns, Error *err) {
    Statement *statement = portal->statement;
    if (portal->rows.count > 0 || portal->rows.is_complete) return true;
    if (statement->ast->kind != AST_STATEMENT_QUERY || inventory_is_listed(&statement->catalog))
        return read_rest(portal, deadline_ns, err);
    statement->session.cancelled = &portal->stopped;
    statement->may_idle = true;
    return true;
}

// ---- Opening and closing

void portal_retain(Portal *portal) {
    portal->users++;
}

void portal_release(Portal *portal) {
    if (--portal->users > 0) return;
    portal_spend(portal);
    Arena arena = portal->arena; // The portal lies within it.
    arena_release(&arena);
}

static void unlink_portal(Portal **link) {
    Portal *portal = *link;
    *link = portal->next;
    portal_release(portal);
}

Portal *portal_named(const Connection *connection, const char *name) {
    Portal *portal = connection->portals;
    while (portal && strcmp(portal->name, name) != 0)
        portal = portal->next;
    return portal;
}

bool portal_find(const Connection *connection, const char *noun, const char *name, Portal **out,
                 Error *err) {
    *out = portal_named(connection, name);
    return *out || FAIL(err, SQLSTATE_INVALID_CURSOR_NAME, "%s \"%s\" does not exist", noun, name);
}

void portal_close(Connection *connection, const char *name) {
    Portal **link = &connection->portals;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    if (*link) unlink_portal(link);
}

typedef bool PortalTest(const Portal *portal);

static void close_where(Connection *connection, uint64_t first, PortalTest *test) {
    for (Portal **link = &connection->portals; *link && (*link)->number >= first;) {
        if (test(*link))
            unlink_portal(link);
        else
            link = &(*link)->next;
    }
}

static bool is_idle(const Portal *portal) {
    return !portal_is_running(portal);
}

void portals_close_all(Connection *connection) {
    close_where(connection, 0, is_idle);
}

bool portal_create(Connection *connection, const char *name, Portal **out, Error *err) {
    if (!*name) portal_close(connection, name);
    if (portal_named(connection, name))
        return FAIL(err, SQLSTATE_DUPLICATE_CURSOR, "cursor \"%s\" already exists", name);
    Arena arena;
    arena_init(&arena, connection->account);
    size_t name_bytes = strlen(name) + 1;
    Portal *portal = *out = arena_alloc(&arena, sizeof *portal + name_bytes, err);
    TRY(portal);
    *portal = (Portal){.name = memcpy(portal + 1, name, name_bytes),
                       .text = "",
                       .connection = connection,
                       .arena = arena,
                       .next = connection->portals,
                       .modes = {.scrolling = AST_SCROLL_NEVER},
                       .creation_time = instant_now(),
                       .number = connection->portal_count++,
                       .users = 1};
    arena_init(&portal->statement_arena, connection->account);
    portal_rows_init(&portal->rows, connection->account, &connection->spill_space);
    connection->portals = portal;
    return true;
}

bool portal_describe_as(Portal *portal, const Field *columns, const ColumnSource *sources,
                        uint32_t count, Error *err) {
    Arena *arena = &portal->arena;
    TRY(portal->columns = result_columns_keep(columns, count, arena, err));
    if (sources) TRY(portal->sources = arena_copy(arena, sources, count * sizeof *sources, err));
    portal->column_count = count;
    portal->returns_rows = true;
    return true;
}

static bool describe_prepared(Portal *portal, Error *err) {
    const Prepared *prepared = portal->prepared;
    if (portal->ast && portal->ast->kind == AST_STATEMENT_FETCH) {
        const Portal *cursor = portal_named(portal->connection, portal->ast->cursor.name.text);
        if (!cursor || !cursor->returns_rows || portal->ast->cursor.only_moves) return true;
        return portal_describe_as(portal, cursor->columns, cursor->sources, cursor->column_count,
                                  err);
    }
    portal->returns_rows = prepared->returns_rows;
    portal->columns = prepared->columns;
    portal->sources = prepared->sources;
    portal->column_count = prepared->column_count;
    return true;
}

bool portal_create_for(Connection *connection, const char *name, const Prepared *prepared,
                       Portal **out, Error *err) {
    TRY(check_not_failed(connection, prepared->ast, err));
    TRY(portal_create(connection, name, out, err));
    Portal *portal = *out;
    TRY(prepared_hold(prepared, &portal->arena, err));
    portal->prepared = prepared;
    portal->text = prepared->text;
    portal->ast = prepared->ast;
    portal->values = arena_array(&portal->arena, prepared->parameter_count, sizeof(Value), err);
    return portal->values && describe_prepared(portal, err);
}

// ---- Transactions

static bool is_transient(const Portal *portal) {
    return !portal->is_held;
}

static bool ends_at_commit(const Portal *portal) {
    return !portal->is_held && (!portal->modes.holds || portal->state == PORTAL_SPENT);
}

static bool detach_from_transaction(Portal *portal, Error *err) {
    TRY(read_rest(portal, connection_deadline_ns(portal->connection), err));
    stop_statement(portal);
    return true;
}

bool portals_prepare_commit(Connection *connection, Error *err) {
    close_where(connection, 0, ends_at_commit);
    for (Portal *portal = connection->portals; portal; portal = portal->next)
        if (!portal->is_held) TRY(detach_from_transaction(portal, err));
    return true;
}

void portals_note_commit(Connection *connection) {
    for (Portal *portal = connection->portals; portal; portal = portal->next)
        portal->is_held = true;
}

void portals_spend_from(Connection *connection, uint64_t first) {
    for (Portal *portal = connection->portals; portal; portal = portal->next)
        if (portal->number >= first && is_transient(portal)) portal_spend(portal);
}

void portals_close_from(Connection *connection, uint64_t first) {
    close_where(connection, first, is_transient);
}

bool portals_are_open(const Connection *connection) {
    // The list starts with the newest, and the held ones are older than the transaction.
    return connection->portals && is_transient(connection->portals);
}
