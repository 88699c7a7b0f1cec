// The statements that take a list of relations: DROP, TRUNCATE and ANALYZE.
#include "engine/change.h"

typedef ARRAY(const char *) NameList;

static bool add_name(const Statement *statement, NameList *names, const char *name, Error *err) {
    for (uint32_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0) return true;
    return ARRAY_PUSH(statement->arena, names, name, err);
}

static bool add_dropped(Statement *statement, const AstTable *name, NameList *dropped, Error *err) {
    bool wants_view = statement->ast->object == AST_OBJECT_VIEW;
    const TempRelation *relation;
    if (find_target(statement, name, &relation, err))
        return check_kind(relation, wants_view, err) &&
               add_name(statement, dropped, relation->name, err);
    TRY(error_is(err, SQLSTATE_UNDEFINED_TABLE) && statement->ast->if_needed);
    error_set(err, 0, SQLSTATE_SUCCESSFUL_COMPLETION, "%s \"%s\" does not exist, skipping",
              wants_view ? "view" : "table", name->names.items[name->names.count - 1].text);
    return statement_notify(statement, err, err);
}

static bool add_dependent(Statement *statement, const char *name, const char *view,
                          NameList *dropped, Error *err) {
    uint32_t count = dropped->count;
    TRY(add_name(statement, dropped, view, err));
    if (dropped->count == count) return true;
    if (statement->ast->cascade) {
        error_set(err, 0, SQLSTATE_SUCCESSFUL_COMPLETION, "drop cascades to view %s", view);
        return statement_notify(statement, err, err);
    }
    error_set(err, 0, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
              "cannot drop \"%s\" because view \"%s\" depends on it", name, view);
    error_hint(err, "Add CASCADE to drop the views too.");
    return false;
}

bool run_drop(Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    statement->command = ast->object == AST_OBJECT_VIEW ? "DROP VIEW" : "DROP TABLE";
    TRY(check_may_define(statement, err));
    NameList dropped = {0};
    for (uint32_t i = 0; i < ast->targets.count; i++)
        TRY(add_dropped(statement, ast->targets.items[i], &dropped, err));
    const TempSchema *schema = statement->catalog.temp;
    for (uint32_t i = 0; i < dropped.count; i++) {
        for (uint32_t j = 0; j < schema->relations.count; j++) {
            const TempRelation *view = &schema->relations.items[j];
            if (temp_uses_find(&view->uses, dropped.items[i]))
                TRY(add_dependent(statement, dropped.items[i], view->name, &dropped, err));
        }
        TRY(statement_store(statement, dropped.items[i], NULL, err));
    }
    return true;
}

bool run_truncate(Statement *statement, Error *err) {
    statement->command = "TRUNCATE TABLE";
    TRY(check_may_define(statement, err));
    for (uint32_t i = 0; i < statement->ast->targets.count; i++) {
        const TempRelation *table;
        TRY(find_target(statement, statement->ast->targets.items[i], &table, err));
        TRY(check_kind(table, false, err));
        TempRelation emptied = *table;
        MemoryWriter *writer;
        TRY(memory_writer_new(table->rows->columns, table->rows->column_count, statement->arena,
                              &writer, err));
        TRY(memory_writer_finish(writer, &emptied.rows, err));
        TRY(statement_store(statement, table->name, &emptied, err));
    }
    return true;
}

// Statistics are always current, so only the names are checked.
bool run_analyze(Statement *statement, Error *err) {
    statement->command = "ANALYZE";
    for (uint32_t i = 0; i < statement->ast->targets.count; i++) {
        const AstNameList *name = &statement->ast->targets.items[i]->names;
        const Table *table;
        TRY(temp_schema_resolve(statement->catalog.temp, NULL, name) ||
            catalog_open_table(&statement->catalog, name, statement->arena, &table, err));
    }
    return true;
}
