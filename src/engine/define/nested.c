// A definition that has to read or write rows does so with ordinary statements.
#include "engine/define/parts.h"
#include "engine/temporary.h"
#include "sql/identifier.h"

void append_relation(Buffer *sql, const CatalogRelation *relation) {
    const char *qualifiers[] = {relation->schema.datastore, relation->schema.name};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
        if (!qualifiers[i]) continue;
        sql_quote_name(qualifiers[i], sql);
        buffer_append_text(sql, ".");
    }
    sql_quote_name(relation->name, sql);
}

bool parse_nested(const Statement *statement, Buffer *sql, AstStatement **out, Error *err) {
    const char *text = buffer_text(sql, err);
    AstStatementList parsed;
    TRY(text && sql_parse(text, strlen(text), statement->arena, &parsed, err));
    *out = parsed.items[0];
    return true;
}

typedef struct Nested {
    const AstStatement *ast;
    BatchVisitor *visit;
    void *context;
    uint64_t row_count;
} Nested;

static bool run_in(Statement *outer, Nested *nested, Arena *arena, Error *err) {
    Statement *inner;
    TRY(statement_new_within(outer, nested->ast, arena, &inner, err));
    TRY(statement_dispatch(inner, true, err));
    uint32_t repeated_notices = inner->notices.count; // The outer one has bound the same query.
    TRY(statement_drain(inner, nested->visit, nested->context, err));
    for (uint32_t i = repeated_notices; i < inner->notices.count; i++)
        TRY(ARRAY_PUSH(outer->arena, &outer->notices, inner->notices.items[i], err));
    nested->row_count = inner->row_count;
    return true;
}

static bool run_to_end(Statement *statement, Nested *nested, Error *err) {
    Arena *arena = arena_child(statement->arena, NULL, err);
    TRY(arena);
    if (!run_in(statement, nested, arena, err)) {
        err->position = 0; // It may be one in text that the user did not write.
        return false;
    }
    if (!statement->recording) arena_release(arena); // A recording borrows the plan.
    return statement_hold_temp(statement, err);
}

bool run_nested(Statement *statement, const AstStatement *ast, BatchVisitor *visit, void *context,
                Error *err) {
    return run_to_end(statement, &(Nested){.ast = ast, .visit = visit, .context = context}, err);
}

bool count_nested(Statement *statement, const AstStatement *ast, uint64_t *rows, Error *err) {
    Nested nested = {.ast = ast};
    TRY(run_to_end(statement, &nested, err));
    *rows = nested.row_count;
    return true;
}
