// Finds and replaces the relation that a statement is about.
#include "engine/change.h"

bool check_may_define(const Statement *statement, Error *err) {
    if (!settings_number(&statement->connection->settings, SETTING_TRANSACTION_READ_ONLY))
        return true;
    return FAIL(err, SQLSTATE_READ_ONLY_TRANSACTION, "cannot execute %s in a read-only transaction",
                statement->command);
}

bool find_target(const Statement *statement, const AstTable *name, const TempRelation **out,
                 Error *err) {
    *out = temp_schema_resolve(statement->catalog.temp, NULL, &name->names);
    if (*out) return true;
    const Table *table;
    TRY(catalog_open_table(&statement->catalog, &name->names, statement->arena, &table, err));
    error_set(err, name->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
              "changing table \"%s\" of a datastore is not supported yet", table->label);
    error_hint(err, "Copy it with CREATE TEMP TABLE ... AS, and change the copy.");
    return false;
}

bool check_kind(const TempRelation *relation, bool wants_view, Error *err) {
    return temp_is_view(relation) == wants_view ||
           FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is not a %s", relation->name,
                wants_view ? "view" : "table");
}

const TempRelation *find_dependent(const TempSchema *schema, const char *name) {
    for (uint32_t i = 0; schema && i < schema->relations.count; i++)
        if (temp_uses_find(&schema->relations.items[i].uses, name))
            return &schema->relations.items[i];
    return NULL;
}

bool statement_store(Statement *statement, const char *name, const TempRelation *relation,
                     Error *err) {
    Arena holder;
    arena_init(&holder, statement->arena->account);
    const TempSchema *schema = statement->connection->temp;
    bool is_made = temp_schema_set(&schema, name, relation, &holder, err);
    if (is_made) connection_set_temp(statement->connection, schema);
    arena_release(&holder);
    return is_made;
}
