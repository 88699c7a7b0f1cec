#include "engine/write/modify.h"

#include "catalog/inventory/oid.h"
#include "catalog/relation.h"
#include "engine/access/access.h"
#include "engine/cluster/cluster.h"
#include "engine/query.h"
#include "engine/temporary.h"
#include "engine/transaction.h"
#include "engine/write/insert_buffer.h"

// So few new rows wait to follow the old ones, and make no row group of their own.
#define MAX_HELD_BYTES (8 * MIB)

static bool changes_old_rows(const AstStatement *ast) {
    return ast->kind != AST_STATEMENT_INSERT && ast->kind != AST_STATEMENT_COPY_FROM;
}

// ---- The table

static bool describe_subject(const CatalogRelation *relation, Arena *arena, ChangeSubject *out,
                             Error *err) {
    LakeColumns columns = relation->definition->columns;
    AstColumn *definitions = arena_array(arena, columns.count, sizeof *definitions, err);
    *out = (ChangeSubject){.datastore = relation->schema.datastore,
                           .schema = relation->schema.name,
                           .name = relation->name,
                           .columns = arena_array(arena, columns.count, sizeof(TargetColumn), err),
                           .column_count = columns.count};
    TRY(definitions && out->columns);
    for (uint32_t i = 0; i < columns.count; i++) {
        TRY(relation_column(relation, i, arena, &definitions[i], err));
        const MemoryRows *rows = relation->temp ? relation->temp->rows : NULL;
        out->columns[i] =
            (TargetColumn){.name = columns.items[i].name,
                           .type = rows ? rows->columns[i].type : columns.items[i].type,
                           .definition = &definitions[i]};
    }
    return true;
}

static bool open_temp_rows(Modification *modification, Arena *arena, Error *err) {
    const MemoryRows *rows = modification->temp->rows;
    RowMarks *marks = modification->changes.marks = row_marks_new(rows->parts.count, arena, err);
    TRY(marks);
    for (uint32_t i = 0; i < rows->parts.count; i++)
        marks->files[i].rows = rows->parts.items[i].row_count;
    AddressedTable *out = &modification->subject.rows;
    out->file_column = rows->column_count;
    out->position_column = rows->column_count + 1;
    return memory_addressed_table(rows, modification->subject.name, arena, &out->table, err);
}

static bool open_stored_rows(Modification *modification, Arena *arena, Error *err) {
    DataFiles *files = &modification->files;
    TRY(stored_table_files(&modification->stored.table, arena, files, err));
    RowMarks *marks = modification->changes.marks = row_marks_new(files->count, arena, err);
    TRY(marks);
    for (uint32_t i = 0; i < files->count; i++)
        marks->files[i].rows = files->items[i]->rows;
    return stored_write_scan(&modification->stored, modification->job.statement, *files,
                             &modification->subject.rows, err);
}

bool modification_open(Statement *statement, Modification **out, Error *err) {
    const AstStatement *ast = statement->ast;
    Arena *arena = statement->arena;
    CatalogRelation relation;
    TRY(catalog_use_relation(&statement->catalog, &ast->target->names, privileges_for_change(ast),
                             arena, &relation, err));
    TRY(relation_check_writable(&statement->catalog, &relation, ast->target->position, err));
    bool will_write = !statement->is_described && !statement->is_only_planned;
    if (!relation.temp && will_write) TRY(check_may_write(statement, err));

    Modification *modification = *out = arena_alloc(arena, sizeof *modification, err);
    TRY(modification && describe_subject(&relation, arena, &modification->subject, err));
    modification->subject.oid = relation_oid(statement->catalog.catalog, &relation);
    modification->job = (Job){.statement = statement, .subject = &modification->subject};
    modification->temp = relation.temp;
    modification->stored =
        (StoredWrite){.transaction = relation.schema.transaction, .table = relation.stored};
    statement->job = &modification->job;
    if (!changes_old_rows(ast)) return true;
    return relation.temp ? open_temp_rows(modification, arena, err)
                         : open_stored_rows(modification, arena, err);
}

// ---- Finding the changes

static bool new_row_writer(const Modification *modification, MemoryWriter **out, Error *err) {
    const Statement *statement = modification->job.statement;
    TRY(subject_row_writer(&modification->subject, statement->arena, out, err));
    memory_writer_allow_spilling(*out, statement->catalog.spill_space);
    return true;
}

static bool declare_returning(Statement *statement, uint32_t count, MemoryWriter **out,
                              Error *err) {
    TableColumn *columns = arena_array(statement->arena, count, sizeof *columns, err);
    TRY(columns && statement_declare_results(statement, count, err));
    for (uint32_t i = 0; i < count; i++)
        columns[i] =
            (TableColumn){.name = statement->columns[i].name, .type = statement->columns[i].type};
    TRY(memory_writer_new(columns, count, statement->arena, out, err));
    memory_writer_allow_spilling(*out, statement->catalog.spill_space);
    return true;
}

static bool open_stored_target(Modification *modification, Error *err) {
    Statement *statement = modification->job.statement;
    ChangeTarget *changes = &modification->changes;
    if (insert_buffer_takes(statement->ast, modification->stored.table.object))
        return insert_buffer_open(statement->connection, &modification->stored, changes->subject,
                                  &changes->held, err);
    changes->files = &modification->stored.target;
    changes->max_held_bytes = MAX_HELD_BYTES;
    return stored_write_begin(&modification->stored, &statement->session, statement->arena, err);
}

bool modification_plan(Modification *modification, Error *err) {
    Statement *statement = modification->job.statement;
    ChangeTarget *changes = &modification->changes;
    TRY(statement_plan(statement, statement->ast, err));
    changes->kind = statement->ast->kind;
    changes->subject = &modification->subject;
    if (changes->subject->returned_count > 0)
        TRY(declare_returning(statement, changes->subject->returned_count, &changes->returned,
                              err));
    if (modification->temp || changes->marks)
        TRY(new_row_writer(modification, &changes->held, err));
    if (!modification->temp) {
        TRY(open_stored_target(modification, err));
    } else if (!changes->marks) {
        TRY(memory_writer_keep(changes->held, modification->temp->rows, err));
    }
    modification->target = change_row_target(changes);
    return true;
}

// ---- Making them

// The rows of RETURNING are counted as the client takes them.
static bool report(Modification *modification, Error *err) {
    const ChangeTarget *changes = &modification->changes;
    if (changes->returned)
        return memory_writer_finish(changes->returned, &modification->job.returned, err);
    modification->job.statement->row_count = changes->changed_rows;
    return true;
}

static bool finish_temp(Modification *modification, Error *err) {
    const ChangeTarget *changes = &modification->changes;
    TempRelation changed = *modification->temp;
    TRY(memory_writer_finish(changes->held, &changed.rows, err));
    if (changes->marks) {
        MemoryWriter *whole;
        TRY(new_row_writer(modification, &whole, err));
        TRY(memory_writer_keep_unmarked(whole, modification->temp->rows, changes->marks, err));
        TRY(memory_writer_keep(whole, changed.rows, err));
        TRY(memory_writer_finish(whole, &changed.rows, err));
    }
    return statement_store(modification->job.statement, changed.name, &changed, err);
}

static bool finish_stored(Job *job, Error *err) {
    Modification *modification = (Modification *)job;
    return stored_write_finish(&modification->stored, false, err) && report(modification, err);
}

// Removes the files that have a marked row, and leaves the marks of those that also have others.
static bool find_partly_changed(Modification *modification, DataFiles *out, Error *err) {
    Arena *arena = modification->job.statement->arena;
    RowMarks *marks = modification->changes.marks;
    for (uint32_t i = 0; i < marks->file_count; i++) {
        const DataFile *file = modification->files.items[i];
        if (marks->files[i].marked_rows == 0) continue;
        TRY(ARRAY_PUSH(arena, &modification->stored.removed, file, err));
        if (marks->files[i].marked_rows == file->rows) continue;
        marks->files[out->count] = marks->files[i];
        TRY(ARRAY_PUSH(arena, out, file, err));
    }
    marks->file_count = out->count;
    return true;
}

static bool rewrite_files(Modification *modification, Error *err) {
    Job *job = &modification->job;
    DataFiles partly_changed = {0};
    const MemoryRows *held;
    TRY(find_partly_changed(modification, &partly_changed, err));
    TRY(memory_writer_finish(modification->changes.held, &held, err));
    if (partly_changed.count == 0 && held->parts.count == 0) return finish_stored(job, err);

    Rewrite rewrite = {.dropped = modification->changes.marks};
    TRY(stored_write_scan(&modification->stored, job->statement, partly_changed, &rewrite.rows,
                          err));
    if (held->parts.count > 0)
        TRY(memory_table(held, "new rows", job->statement->arena, &rewrite.appended, err));
    return job_rewrite(job, &rewrite, &modification->stored.target, finish_stored, err);
}

bool modification_finish(Job *job, Error *err) {
    Modification *modification = (Modification *)job;
    if (modification->changes.changed_rows == 0) return true;
    if (modification->temp) return finish_temp(modification, err) && report(modification, err);
    if (!modification->changes.files) return report(modification, err); // Its rows wait.
    return modification->changes.marks ? rewrite_files(modification, err) : finish_stored(job, err);
}

static const char *command_of(AstStatementKind kind) {
    switch (kind) {
    case AST_STATEMENT_INSERT: return "INSERT 0";
    case AST_STATEMENT_UPDATE: return "UPDATE";
    case AST_STATEMENT_DELETE: return "DELETE";
    default: return "MERGE";
    }
}

bool start_change(Statement *statement, Error *err) {
    if (statement->is_only_planned) return describe_change(statement, err);
    statement->command = command_of(statement->ast->kind);
    statement->tag_has_count = true;
    Modification *modification;
    TRY(modification_open(statement, &modification, err) && modification_plan(modification, err));
    if (cluster_takes(statement))
        return cluster_insert(modification, err) && modification_finish(&modification->job, err);
    return job_run(&modification->job, &modification->target, modification_finish, err);
}

bool describe_change(Statement *statement, Error *err) {
    Modification *modification;
    TRY(modification_open(statement, &modification, err));
    TRY(statement_plan(statement, statement->ast, err));
    uint32_t count = modification->subject.returned_count;
    return count == 0 || statement_declare_results(statement, count, err);
}
