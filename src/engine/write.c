// Writes a query's rows into a new version of a table, which takes the old one's place only once
// they are all there.
#include "engine/change.h"

bool write_begin(Statement *statement, const TempRelation *relation, uint32_t column_count,
                 AstNameList names, Error *err) {
    const Plan *plan = statement->plan;
    Write *write = statement->write = arena_alloc(statement->arena, sizeof *write, err);
    TableColumn *columns = arena_array(statement->arena, column_count, sizeof *columns, err);
    TRY(write && columns);
    for (uint32_t i = 0; i < column_count; i++) {
        columns[i].name = i < names.count ? names.items[i].text : plan->result_names[i];
        columns[i].type = plan->columns.items[plan->root->outputs.items[i]].type;
    }
    *write = (Write){.relation = *relation, .columns = columns, .column_count = column_count};
    return memory_writer_new(columns, column_count, statement->arena, &write->writer, err);
}

static bool check_not_null(const Write *write, const Batch *batch, Error *err) {
    for (uint32_t i = 0; i < write->column_count; i++) {
        const AstColumn *definition = temp_column_definition(&write->relation, i);
        const Vector *vector = &batch->columns[i];
        if (!definition || !definition->not_null || !vector->validity) continue;
        uint32_t count = vector->encoding == ENCODING_CONSTANT ? 1 : batch->row_count;
        if (bitmap_count(vector->validity, count) < count)
            return FAIL(err, SQLSTATE_NOT_NULL_VIOLATION,
                        "null value in column \"%s\" of relation \"%s\" violates not-null "
                        "constraint",
                        definition->name.text, write->relation.name);
    }
    return true;
}

static uint32_t count_true(const Vector *flags, uint32_t rows) {
    const uint8_t *values = flags->values;
    if (flags->encoding == ENCODING_CONSTANT) return values[0] ? rows : 0;
    uint32_t count = 0;
    for (uint32_t row = 0; row < rows; row++)
        count += values[row];
    return count;
}

bool write_batch(Statement *statement, const Batch *batch, Error *err) {
    const Write *write = statement->write;
    if (statement->ast->kind == AST_STATEMENT_UPDATE)
        statement->row_count += count_true(&batch->columns[write->column_count], batch->row_count);
    else if (statement->ast->kind == AST_STATEMENT_DELETE)
        statement->row_count -= batch->row_count;
    else
        statement->row_count += batch->row_count;
    return check_not_null(write, batch, err) && memory_writer_add(write->writer, batch, err);
}

bool write_finish(Statement *statement, Error *err) {
    TempRelation *relation = &statement->write->relation;
    TRY(memory_writer_finish(statement->write->writer, &relation->rows, err));
    return statement_store(statement, relation->name, relation, err);
}

bool start_change(Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    if (ast->kind == AST_STATEMENT_MERGE || ast->with.count || ast->from.count ||
        ast->returning.count)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "this statement is not supported yet");
    bool is_insert = ast->kind == AST_STATEMENT_INSERT;
    bool is_delete = ast->kind == AST_STATEMENT_DELETE;
    statement->command = is_insert ? "INSERT 0" : is_delete ? "DELETE" : "UPDATE";
    statement->tag_has_count = true;
    const TempRelation *table;
    TRY(find_target(statement, ast->target, &table, err));
    if (temp_is_view(table))
        return FAIL_AT(err, ast->target->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "changing the rows of a view is not supported yet");
    TRY(statement_plan(statement, ast, err));
    TRY(write_begin(statement, table, table->rows->column_count, (AstNameList){0}, err));
    if (is_insert) TRY(memory_writer_keep(statement->write->writer, table->rows, err));
    for (uint32_t i = 0; is_delete && i < table->rows->parts.count; i++)
        statement->row_count += table->rows->parts.items[i].row_count;
    return statement_run(statement, err);
}
