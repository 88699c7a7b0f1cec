#include "engine/temporary.h"

bool statement_hold_temp(Statement *statement, Error *err) {
    const TempSchema *temp = statement->catalog.temp = statement->connection->temp;
    return !temp || shared_hold(temp->shared, statement->arena, err);
}

bool statement_store(Statement *statement, const char *name, const TempRelation *relation,
                     Error *err) {
    Arena holder;
    arena_init(&holder, statement->arena->account);
    const TempSchema *schema = statement->connection->temp;
    bool is_made = temp_schema_set(&schema, name, relation, &holder, err);
    if (is_made) connection_set_temp(statement->connection, schema);
    arena_release(&holder);
    return is_made && statement_hold_temp(statement, err);
}
