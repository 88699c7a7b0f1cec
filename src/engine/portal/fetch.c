#include "engine/portal/fetch.h"

#include "engine/notices.h"
#include "engine/transaction.h"

#define ALL_ROWS ((uint64_t)AST_FETCH_ALL)

struct Fetch {
    Statement *statement;
    Portal *portal; // NULL once it has ended.
    bool is_backward;
    uint64_t rows_left;
    Arena *scratch;
};

static bool check_ready(const Portal *portal, Error *err) {
    return portal->state == PORTAL_READY || FAIL(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                                                 "portal \"%s\" cannot be run", portal->name);
}

static void leave_portal(Fetch *fetch) {
    portal_release(fetch->portal);
    fetch->portal = NULL;
}

static void abandon_if_unfinished(void *context) {
    Fetch *fetch = context;
    if (!fetch->portal) return;
    portal_spend(fetch->portal);
    leave_portal(fetch);
}

static bool begin_fetch(Statement *statement, Portal *portal, Fetch **out, Error *err) {
    Arena *arena = statement->arena;
    TRY(check_ready(portal, err));
    Fetch *fetch = *out = statement->fetch = arena_alloc(arena, sizeof *fetch, err);
    TRY(fetch && (fetch->scratch = arena_child(arena, NULL, err)));
    fetch->statement = statement;
    fetch->portal = portal;
    portal_retain(portal);
    portal->state = PORTAL_FETCHING;
    TRY(arena_defer(arena, abandon_if_unfinished, fetch, err));
    if (portal->is_held) return true;
    if (!portal->statement)
        TRY(portal_start(portal, false, &portal->statement_arena, &portal->statement, err));
    return statement_take_notices(statement, portal->statement, err);
}

static void describe_result(Statement *statement, const Portal *portal) {
    statement->returns_rows = true;
    statement->columns = portal->columns;
    statement->sources = portal->sources;
    statement->column_count = portal->column_count;
}

// ---- Moving

static bool check_may_go_back(const Portal *portal, Error *err) {
    if (portal->modes.scrolling != AST_SCROLL_NEVER && !portal->rows.has_forgotten) return true;
    error_set(err, 0, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "cursor can only scan forward");
    error_hint(err, "Declare it with SCROLL option to enable backward scan.");
    return false;
}

static bool is_on_row(const Portal *portal) {
    return portal->position > 0 && portal->position <= portal->rows.count;
}

static bool read_to(const Fetch *fetch, uint64_t row, Error *err) {
    return portal_read_to(fetch->portal, row, fetch->statement->deadline_ns, err);
}

// Says in `*passed` on how many rows it has been on its way.
static bool move(const Fetch *fetch, bool is_backward, uint64_t count, uint64_t *passed,
                 Error *err) {
    Portal *portal = fetch->portal;
    uint64_t from = portal->position;
    if (is_backward) {
        TRY(check_may_go_back(portal, err));
        portal->position = from - MIN(count, from);
        *passed = from == 0 ? 0 : MIN(count, from - 1);
        return true;
    }
    TRY(read_to(fetch, from + count, err));
    uint64_t last = portal->rows.count;
    portal->position = MIN(from + count, last + 1);
    *passed = from > last ? 0 : MIN(count, last - from);
    return true;
}

static bool move_to(const Fetch *fetch, uint64_t position, Error *err) {
    uint64_t from = fetch->portal->position, passed;
    if (position < from) return move(fetch, true, from - position, &passed, err);
    return move(fetch, false, position - from, &passed, err);
}

// Any direction comes down to a move, and then some rows forward or backward.
static bool aim(Fetch *fetch, const AstCursor *cursor, Error *err) {
    Portal *portal = fetch->portal;
    bool is_negative = cursor->count < 0;
    uint64_t count = is_negative ? -(uint64_t)cursor->count : (uint64_t)cursor->count, passed;
    if (count == 0 && cursor->direction == AST_FETCH_ABSOLUTE) return move_to(fetch, 0, err);
    if (count == 0) { // The current row again.
        fetch->is_backward = cursor->direction == AST_FETCH_BACKWARD && !is_on_row(portal);
        if (!is_on_row(portal)) return true;
        fetch->statement->row_count = cursor->only_moves;
        fetch->rows_left = !cursor->only_moves;
        return cursor->only_moves || move_to(fetch, portal->position - 1, err);
    }
    fetch->is_backward = is_negative != (cursor->direction == AST_FETCH_BACKWARD);
    fetch->rows_left = 1;
    switch (cursor->direction) {
    case AST_FETCH_FORWARD:
    case AST_FETCH_BACKWARD: fetch->rows_left = count; return true;
    case AST_FETCH_ABSOLUTE:
        if (!is_negative) return move_to(fetch, count - 1, err);
        TRY(move(fetch, false, ALL_ROWS, &passed, err));
        break;
    case AST_FETCH_RELATIVE: break;
    }
    return move(fetch, is_negative, count - 1, &passed, err);
}

static bool skip_rows(Fetch *fetch, Error *err) {
    uint64_t count = fetch->rows_left;
    fetch->rows_left = 0;
    // A rewind that has nothing to do needs no SCROLL.
    bool is_rewound = fetch->is_backward && count == ALL_ROWS && fetch->portal->position == 0;
    return count == 0 || is_rewound ||
           move(fetch, fetch->is_backward, count, &fetch->statement->row_count, err);
}

// ---- The statements

bool start_fetch(Statement *statement, Error *err) {
    const AstCursor *cursor = &statement->ast->cursor;
    statement->command = cursor->only_moves ? "MOVE" : "FETCH";
    statement->tag_has_count = true;
    Portal *portal;
    Fetch *fetch;
    TRY(portal_find(statement->connection, "cursor", cursor->name.text, &portal, err));
    if (!portal->returns_rows)
        return FAIL(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                    "portal \"%s\" has no rows to fetch", portal->name);
    TRY(begin_fetch(statement, portal, &fetch, err));
    TRY(portal_prepare_to_suspend(portal, statement->deadline_ns, err) && aim(fetch, cursor, err));
    if (cursor->only_moves) return skip_rows(fetch, err);
    describe_result(statement, portal);
    statement->is_binary = portal->modes.is_binary;
    return !fetch->is_backward || check_may_go_back(portal, err);
}

void describe_fetch(Statement *statement) {
    const AstCursor *cursor = &statement->ast->cursor;
    const Portal *portal = portal_named(statement->connection, cursor->name.text);
    if (portal && portal->returns_rows && !cursor->only_moves) describe_result(statement, portal);
}

bool start_execute(Portal *portal, uint64_t max_rows, bool in_script, Arena *arena, Statement **out,
                   Error *err) {
    // What was bound before a failure is lost with it, even a ROLLBACK.
    TRY(check_not_failed(portal->connection, portal->state == PORTAL_READY ? portal->ast : NULL,
                         err));
    if (!portal->returns_rows) {
        TRY(check_ready(portal, err));
        portal->state = PORTAL_SPENT;
        return portal_start(portal, in_script, arena, out, err);
    }
    Fetch *fetch;
    TRY(statement_new(portal->connection, portal->ast, NULL, arena, out, err));
    Statement *statement = *out;
    TRY(begin_fetch(statement, portal, &fetch, err));
    const Statement *source = portal->statement;
    if (source) statement->ast = source->ast;
    statement->command = source ? source->command : "SELECT";
    statement->tag_has_count = !source || source->tag_has_count;
    describe_result(statement, portal);
    fetch->rows_left = max_rows ? max_rows : ALL_ROWS;
    return max_rows == 0 || portal_prepare_to_suspend(portal, statement->deadline_ns, err);
}

bool fetch_next(Fetch *fetch, Batch *out, QueryStep *step, Error *err) {
    Portal *portal = fetch->portal;
    *step = QUERY_END;
    if (!portal) return true;
    uint64_t is_on_next = 0;
    if (fetch->rows_left > 0) TRY(move(fetch, fetch->is_backward, 1, &is_on_next, err));
    if (!is_on_next) {
        portal->state = PORTAL_READY;
        leave_portal(fetch);
        return true;
    }
    arena_reset(fetch->scratch);
    TRY(portal_rows_get(&portal->rows, portal->position, fetch->is_backward ? 1 : fetch->rows_left,
                        fetch->scratch, out, err));
    portal->position += out->row_count - 1;
    fetch->rows_left -= out->row_count;
    *step = QUERY_BATCH;
    return true;
}
