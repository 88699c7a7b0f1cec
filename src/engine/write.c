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

bool write_batch(Statement *statement, const Batch *batch, Error *err) {
    statement->row_count += batch->row_count;
    return memory_writer_add(statement->write->writer, batch, err);
}

bool write_finish(Statement *statement, Error *err) {
    TempRelation *relation = &statement->write->relation;
    TRY(memory_writer_finish(statement->write->writer, &relation->rows, err));
    return statement_store(statement, relation->name, relation, err);
}
