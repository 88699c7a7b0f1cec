#include "engine/portal/cursor.h"

#include "engine/notices.h"
#include "engine/portal/portal.h"
#include "engine/transaction.h"
#include "expr/parameters.h"
#include "sql/parser.h"

// PostgreSQL lets most cursors go back even without SCROLL. Here that holds while their rows are
// few, so that a large result still streams in little memory.
#define MAX_UNASKED_SCROLL_BYTES (4 * MIB)

static size_t max_kept_bytes(AstScrolling scrolling) {
    if (scrolling == AST_SCROLL_ALWAYS) return SIZE_MAX;
    return scrolling == AST_SCROLL_NEVER ? 0 : MAX_UNASKED_SCROLL_BYTES;
}

// The cursor outlives the statement's syntax tree, so it parses one of its own.
static bool parse_own_query(Portal *portal, const AstStatement *declaration, Error *err) {
    size_t length = strlen(declaration->text);
    AstStatementList parsed;
    TRY(portal->text = arena_text(&portal->arena, declaration->text, length, err));
    TRY(sql_parse(portal->text, length, &portal->arena, &parsed, err));
    parsed.items[0]->kind = AST_STATEMENT_QUERY;
    portal->ast = parsed.items[0];
    return true;
}

static bool plan_cursor(Portal *portal, const Statement *statement, Error *err) {
    Parameters *parameters = statement->session.parameters;
    if (parameters) TRY(parameters_copy(parameters, &portal->arena, &parameters, err));
    if (statement_start_with(portal->connection, portal->ast, parameters, true,
                             &portal->statement_arena, &portal->statement, err))
        return true;
    if (err->position > 0) err->position += statement->ast->position - 1;
    return false;
}

bool run_declare(Statement *statement, bool in_script, Error *err) {
    const AstCursor *cursor = &statement->ast->cursor;
    statement->command = "DECLARE CURSOR";
    if (!cursor->modes.holds && !in_script) TRY(check_in_block(statement, "DECLARE CURSOR", err));
    Portal *portal;
    TRY(portal_create(statement->connection, cursor->name.text, &portal, err));
    portal->modes = cursor->modes;
    portal->rows.max_kept_bytes = max_kept_bytes(cursor->modes.scrolling);
    TRY(parse_own_query(portal, statement->ast, err) && plan_cursor(portal, statement, err));
    Statement *query = portal->statement;
    return statement_take_notices(statement, query, err) &&
           portal_describe_as(portal, query->columns, query->sources, query->column_count, err);
}

bool run_close(Statement *statement, Error *err) {
    const char *name = statement->ast->cursor.name.text;
    statement->command = name ? "CLOSE CURSOR" : "CLOSE CURSOR ALL";
    if (!name) {
        portals_close_all(statement->connection);
        return true;
    }
    Portal *portal;
    TRY(portal_find(statement->connection, "cursor", name, &portal, err));
    if (portal_is_running(portal))
        return FAIL(err, SQLSTATE_INVALID_CURSOR_STATE, "cannot drop active portal \"%s\"", name);
    portal_close(statement->connection, name);
    return true;
}
