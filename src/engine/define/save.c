// Records relations, in the connection's temporary schema or in a datastore's transaction.
#include "engine/access/access.h"
#include "engine/define/parts.h"
#include "engine/temporary.h"
#include "sql/identifier.h"

bool edit_table(const Statement *statement, CatalogRelation *table, LakeDefinition **out,
                Error *err) {
    *out = arena_alloc(statement->arena, sizeof **out, err);
    TRY(*out && lake_definition_copy(table->definition, statement->arena, *out, err));
    table->definition = *out;
    return true;
}

// A loaded view is the statement's own, and so are its arrays.
bool edit_view(const Statement *statement, CatalogRelation *view, View **out, Error *err) {
    view->view = *out = arena_copy(statement->arena, view->view, sizeof **out, err);
    return *out != NULL;
}

bool complete_definition(const Statement *statement, const CatalogSchema *schema,
                         LakeDefinition *definition, Error *err) {
    if (!schema->is_temporary) return lake_definition_complete(definition, statement->arena, err);
    for (uint32_t i = 0; i < definition->columns.count; i++) {
        FieldId *id = &definition->columns.items[i].id;
        if (id->id == 0) id->id = ++definition->last_field_id;
    }
    return true;
}

// ---- Temporary relations

// Moves rows from one set of columns to another.
typedef struct Reshaping {
    const LakeDefinition *before, *after;
    MemoryWriter *writer;
    Batch batch;
    Value *nulls;
} Reshaping;

static bool reshape_batch(void *context, const Batch *batch, Error *err) {
    Reshaping *reshaping = context;
    for (uint32_t i = 0; i < reshaping->after->columns.count; i++) {
        const LakeColumn *column = &reshaping->after->columns.items[i];
        uint32_t from = lake_column_position(reshaping->before, column->id.id);
        reshaping->nulls[i] = value_null(column->type);
        reshaping->batch.columns[i] =
            from == LAKE_NO_COLUMN ? vector_constant(&reshaping->nulls[i]) : batch->columns[from];
    }
    reshaping->batch.row_count = batch->row_count;
    return memory_writer_add(reshaping->writer, &reshaping->batch, err);
}

// `source` has the rows to start with, and may be NULL.
static bool make_rows(Statement *statement, const LakeDefinition *definition,
                      const TempRelation *source, const MemoryRows **out, Error *err) {
    Arena *arena = statement->arena;
    uint32_t count = definition->columns.count;
    TableColumn *columns = arena_array(arena, count, sizeof *columns, err);
    Reshaping reshaping = {.after = definition,
                           .nulls = arena_array(arena, count, sizeof(Value), err)};
    TRY(columns && reshaping.nulls && batch_alloc(count, 0, arena, &reshaping.batch, err));
    for (uint32_t i = 0; i < count; i++) {
        const LakeColumn *column = &definition->columns.items[i];
        columns[i] = (TableColumn){.name = column->name, .type = column->type};
    }
    TRY(memory_writer_new(columns, count, arena, &reshaping.writer, err));
    memory_writer_allow_spilling(reshaping.writer, statement->catalog.spill_space);
    if (source) {
        reshaping.before = &source->definition;
        Buffer sql = buffer_new(arena);
        buffer_append_text(&sql, "TABLE pg_temp.");
        sql_quote_name(source->name, &sql);
        AstStatement *scan;
        TRY(parse_nested(statement, &sql, &scan, err));
        TRY(run_nested(statement, scan, reshape_batch, &reshaping, err));
    }
    return memory_writer_finish(reshaping.writer, out, err);
}

static bool has_same_columns(const LakeDefinition *a, const LakeDefinition *b) {
    if (a->columns.count != b->columns.count) return false;
    for (uint32_t i = 0; i < a->columns.count; i++)
        if (a->columns.items[i].id.id != b->columns.items[i].id.id ||
            strcmp(a->columns.items[i].name, b->columns.items[i].name) != 0)
            return false;
    return true;
}

static bool save_temporary(Statement *statement, CatalogRelation *relation, const char *view_text,
                           Error *err) {
    const TempRelation *old = temp_schema_find_id(statement->catalog.temp, relation->id);
    TempRelation temp = {.id = relation->id, .name = relation->name, .view_text = view_text};
    if (!view_text) {
        temp.definition = *relation->definition;
        if (old && has_same_columns(&old->definition, &temp.definition))
            temp.rows = old->rows;
        else
            TRY(make_rows(statement, &temp.definition, old, &temp.rows, err));
    }
    TRY(temp_relation_keep(&temp, statement->arena, err));
    TRY(statement_store(statement, old ? old->name : temp.name, &temp, err));
    *relation = relation_of_temp(temp_schema_find_id(statement->catalog.temp, temp.id));
    return true;
}

// ---- Any relation

static bool save_stored(const Statement *statement, CatalogRelation *relation,
                        const char *view_text, Error *err) {
    Transaction *transaction = relation->schema.transaction;
    StoredObject object = {.kind = view_text ? OBJECT_VIEW : OBJECT_TABLE};
    if (relation->id != 0) object = *transaction_find_id(transaction, relation->id);
    object.schema_id = relation->schema.object->id;
    object.name = relation->name;
    object.text = view_text;
    const StoredObject *saved = NULL;
    if (relation->id == 0) {
        TRY(set_first_access(statement, &relation->schema, &object, err));
        TRY(transaction_create(transaction, &object, relation->definition, &saved, err));
    } else {
        TRY(transaction_alter(transaction, &object, relation->definition, err));
        saved = transaction_find_id(transaction, relation->id);
    }
    *relation = relation_of_object(&relation->schema, saved);
    return true;
}

bool save_relation(Statement *statement, CatalogRelation *relation, Error *err) {
    const char *view_text = NULL;
    if (relation->view) TRY(view_write(relation->view, statement->arena, &view_text, err));
    TRY(relation->schema.is_temporary ? save_temporary(statement, relation, view_text, err)
                                      : save_stored(statement, relation, view_text, err));
    return relation_load(&statement->catalog, relation, statement->arena, err);
}

bool remove_relation(Statement *statement, const CatalogRelation *relation, Error *err) {
    return relation->temp ? statement_store(statement, relation->name, NULL, err)
                          : transaction_drop(relation->schema.transaction, relation->object, err);
}

bool remove_rows(Statement *statement, const CatalogRelation *table, Error *err) {
    if (table->temp) {
        TempRelation emptied = *table->temp;
        return make_rows(statement, table->definition, NULL, &emptied.rows, err) &&
               statement_store(statement, table->name, &emptied, err);
    }
    DataFiles files = {0};
    TRY(stored_table_files(&table->stored, statement->arena, &files, err));
    return files.count == 0 || transaction_change_files(table->schema.transaction, table->object,
                                                        (DataFiles){0}, files, false, err);
}
