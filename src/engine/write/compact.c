// Writes each chosen group of files again. A sorted group that would not fit in memory is cut into
// slices by its first key, at values that a sample gives, and each slice is sorted by itself.
#include "engine/write/compact.h"

#include "catalog/log/log.h"
#include "catalog/relation.h"
#include "engine/transaction.h"
#include "engine/write/stored.h"
#include "lake/iceberg/write/compaction.h"

enum {
    BACKGROUND_MIN_FILES = 100,
    SORTS_IN_BUDGET = 4,
    SAMPLES_PER_SLICE = 256,
    // A guess at what sorting takes besides the columns' fixed widths.
    SORT_BYTES_PER_ROW = 32,
    SORT_BYTES_PER_FILE_BYTE = 3,
};

typedef struct Compaction {
    Job job;
    ARRAY(StoredWrite) tables;
    uint32_t next_table;

    StoredWrite *write; // The table in hand, or NULL.
    FileGroups groups;
    uint32_t next_group;

    Rewrite rewrite;     // Of the group in hand.
    ARRAY(Value) limits; // Between its slices.
    uint64_t sampled_rows;
    uint32_t next_slice;
} Compaction;

static bool next_group(Job *job, Error *err);

// ---- One group

static bool next_slice(Job *job, Error *err) {
    Compaction *compaction = (Compaction *)job;
    uint32_t slice = compaction->next_slice++;
    bool is_last = slice == compaction->limits.count;
    Rewrite rewrite = compaction->rewrite;
    rewrite.from = slice > 0 ? &compaction->limits.items[slice - 1] : NULL;
    rewrite.until = is_last ? NULL : &compaction->limits.items[slice];
    return job_rewrite(job, &rewrite, &compaction->write->target, is_last ? next_group : next_slice,
                       err);
}

static bool take_sample(Job *job, const Batch *keys, Error *err) {
    Compaction *compaction = (Compaction *)job;
    Arena *arena = job->statement->arena;
    for (uint32_t row = 0; row < keys->row_count; row++) {
        if (++compaction->sampled_rows % SAMPLES_PER_SLICE != 0) continue;
        Value limit = vector_get(keys->columns, row);
        if (limit.is_null) continue;
        if (type_storage(limit.type) == STORAGE_STRING)
            TRY(string_keep(&limit.as.string, arena, err));
        TRY(ARRAY_PUSH(arena, &compaction->limits, limit, err));
    }
    return true;
}

// 0 if all can be sorted at once.
static uint64_t choose_sample_step(const LakeDefinition *definition, DataFiles files,
                                   size_t budget) {
    uint64_t row_bytes = SORT_BYTES_PER_ROW, rows = 0, bytes = 0;
    for (uint32_t i = 0; i < definition->columns.count; i++)
        row_bytes += type_width(definition->columns.items[i].type);
    for (uint32_t i = 0; i < files.count; i++) {
        rows += files.items[i]->rows;
        bytes +=
            files.items[i]->rows * row_bytes + files.items[i]->bytes * SORT_BYTES_PER_FILE_BYTE;
    }
    uint64_t slices = divide_up(bytes, budget / SORTS_IN_BUDGET);
    return slices > 1 ? divide_up(rows, slices * SAMPLES_PER_SLICE) : 0;
}

static bool start_group(Compaction *compaction, DataFiles files, Error *err) {
    Statement *statement = compaction->job.statement;
    StoredWrite *write = compaction->write;
    const LakeDefinition *definition = write->table.definition;
    for (uint32_t i = 0; i < files.count; i++)
        TRY(ARRAY_PUSH(statement->arena, &write->removed, files.items[i], err));
    Rewrite *rewrite = &compaction->rewrite;
    *rewrite = (Rewrite){0};
    TRY(stored_write_scan(write, statement, files, &rewrite->rows, err));
    for (uint32_t i = 0; i < definition->order.count; i++) {
        SortField field = definition->order.items[i];
        SortKey key = {.column = lake_column_position(definition, field.source_id),
                       .descending = field.is_descending,
                       .nulls_first = !field.nulls_last};
        TRY(ARRAY_PUSH(statement->arena, &rewrite->order, key, err));
    }
    compaction->limits.count = compaction->next_slice = 0;
    compaction->sampled_rows = 0;

    Rewrite sample = *rewrite;
    size_t budget = pool_budget(statement->arena->account->pool);
    if (rewrite->order.count > 0)
        sample.sample_step = choose_sample_step(definition, files, budget);
    return sample.sample_step > 0 ? job_rewrite(&compaction->job, &sample, NULL, next_slice, err)
                                  : next_slice(&compaction->job, err);
}

// ---- Tables

// Somebody who asks for compaction need not wait for a hundred files.
static CompactionRules rules_for(const Statement *statement, const Transaction *transaction) {
    const StoreOptions *options = transaction_options(transaction);
    CompactionRules rules = {.file_bytes = stored_file_bytes(transaction),
                             .min_files = options->compact_min_files,
                             .merge_bytes = options->compact_merge_bytes,
                             .is_final = statement->ast->final};
    if (rules.merge_bytes == 0) rules.merge_bytes = rules.file_bytes / 10 * 13;
    if (rules.min_files == 0) rules.min_files = BACKGROUND_MIN_FILES;
    if (!statement->connection->options.is_background) rules.min_files = 2;
    return rules;
}

static bool start_table(Compaction *compaction, StoredWrite *write, Error *err) {
    Statement *statement = compaction->job.statement;
    const StoredTable *table = &write->table;
    DataFiles files = {0};
    compaction->groups.count = compaction->next_group = 0;
    TRY(stored_table_files(table, statement->arena, &files, err));
    TRY(compaction_choose(table->definition, table->version, files,
                          rules_for(statement, write->transaction), statement->arena,
                          &compaction->groups, err));
    compaction->write = compaction->groups.count > 0 ? write : NULL;
    return !compaction->write ||
           stored_write_begin(write, &statement->session, statement->arena, err);
}

static bool next_group(Job *job, Error *err) {
    Compaction *compaction = (Compaction *)job;
    while (!compaction->write || compaction->next_group == compaction->groups.count) {
        if (compaction->write) TRY(stored_write_finish(compaction->write, true, err));
        if (compaction->next_table == compaction->tables.count) return true;
        TRY(start_table(compaction, &compaction->tables.items[compaction->next_table++], err));
    }
    return stored_write_end_files(compaction->write, err) &&
           start_group(compaction, compaction->groups.items[compaction->next_group++], err);
}

// A temporary table has no files.
static bool add_table(Compaction *compaction, const AstTable *name, Error *err) {
    const Statement *statement = compaction->job.statement;
    CatalogRelation relation;
    TRY(catalog_use_relation(&statement->catalog, &name->names, PRIVILEGE_OWN, statement->arena,
                             &relation, err));
    TRY(relation_check_writable(&statement->catalog, &relation, name->position, err));
    if (relation.temp) return true;
    StoredWrite write = {.transaction = relation.schema.transaction, .table = relation.stored};
    for (uint32_t i = 0; i < compaction->tables.count; i++) {
        const StoredWrite *other = &compaction->tables.items[i];
        if (other->transaction == write.transaction &&
            other->table.object->id == write.table.object->id)
            return true;
    }
    return ARRAY_PUSH(statement->arena, &compaction->tables, write, err);
}

bool start_compact(Statement *statement, Error *err) {
    AstTableList names = statement->ast->targets;
    statement->command = "COMPACT";
    TRY(check_may_write(statement, err));
    if (names.count == 0)
        return FAIL_AT(err, statement->ast->position, SQLSTATE_SYNTAX_ERROR,
                       "COMPACT needs the name of a table");
    Compaction *compaction = arena_alloc(statement->arena, sizeof *compaction, err);
    TRY(compaction);
    compaction->job = (Job){.statement = statement, .take = take_sample};
    statement->job = &compaction->job;
    for (uint32_t i = 0; i < names.count; i++)
        TRY(add_table(compaction, names.items[i], err));
    return next_group(&compaction->job, err);
}
