// ANALYZE counts the distinct values of stored tables' columns, which a sample can only guess.
#include "catalog/log/statistics.h"
#include "catalog/users/privileges.h"
#include "engine/define/define.h"
#include "engine/define/parts.h"
#include "sql/identifier.h"

static bool is_counted(Type type) {
    return !type_is_nested(type) && !type_is_json(type);
}

// The batch has one row: the number of rows, and then a count for each column.
static bool take_counts(void *context, const Batch *batch, Error *err) {
    UNUSED(err);
    int64_t *counts = context;
    for (uint32_t i = 0; batch->row_count > 0 && i < batch->column_count; i++) {
        Value count = vector_get(&batch->columns[i], 0);
        counts[i] = count.is_null ? 0 : (int64_t)value_as_integer(&count);
    }
    return true;
}

static bool analyze_table(Statement *statement, const CatalogRelation *table, Error *err) {
    LakeColumns columns = table->definition->columns;
    Buffer sql = buffer_new(statement->arena);
    buffer_append_text(&sql, "SELECT count(*)");
    for (uint32_t i = 0; i < columns.count; i++) {
        if (!is_counted(columns.items[i].type)) {
            buffer_append_text(&sql, ", 0");
            continue;
        }
        buffer_append_text(&sql, ", approx_count_distinct(");
        sql_quote_name(columns.items[i].name, &sql);
        buffer_append_text(&sql, ")");
    }
    buffer_append_text(&sql, " FROM ");
    append_relation(&sql, table);
    AstStatement *query;
    int64_t *counts = arena_array(statement->arena, columns.count + 1, sizeof *counts, err);
    TRY(counts && parse_nested(statement, &sql, &query, err));
    TRY(run_nested(statement, query, take_counts, counts, err));
    const char *text = statistics_write(columns, counts[0], counts + 1, statement->arena, err);
    TRY(text);
    const char *before = table->object->statistics;
    return (before && strcmp(before, text) == 0) ||
           transaction_set_statistics(table->schema.transaction, table->object, text, err);
}

static bool list_default_datastore(const Statement *statement, CatalogRelations *out, Error *err) {
    const CatalogSession *session = &statement->catalog;
    CatalogSchemas schemas;
    TRY(catalog_list_default_schemas(session, statement->arena, &schemas, err));
    for (uint32_t i = 0; i < schemas.count; i++)
        TRY(schema_list_relations(session, &schemas.items[i], statement->arena, out, err));
    return true;
}

// Other relations have nowhere to keep statistics, and are only sampled.
bool run_analyze(Statement *statement, Error *err) {
    AstTableList targets = statement->ast->targets;
    CatalogRelations relations = {0};
    if (targets.count == 0) TRY(list_default_datastore(statement, &relations, err));
    for (uint32_t i = 0; i < targets.count; i++) {
        CatalogRelation relation;
        TRY(catalog_use_relation(&statement->catalog, &targets.items[i]->names, PRIVILEGE_OWN,
                                 statement->arena, &relation, err));
        AstNameList columns = targets.items[i]->column_aliases;
        for (uint32_t j = 0; relation.id != 0 && j < columns.count; j++)
            TRY(find_column(&relation, &columns.items[j], &(uint32_t){0}, err));
        TRY(ARRAY_PUSH(statement->arena, &relations, relation, err));
    }
    if (statement->connection->database->is_read_only ||
        settings_number(&statement->connection->settings, SETTING_TRANSACTION_READ_ONLY))
        return true;
    for (uint32_t i = 0; i < relations.count; i++) {
        CatalogRelation *table = &relations.items[i];
        if (table->kind != RELATION_TABLE || !table->object) continue;
        Privileges held;
        TRY(relation_privileges(&statement->catalog, statement->catalog.role, table, &held, err));
        if (!(held & PRIVILEGE_OWN)) continue;
        TRY(relation_load(&statement->catalog, table, statement->arena, err));
        TRY(analyze_table(statement, table, err));
    }
    return true;
}
