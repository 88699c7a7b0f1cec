#include "lake/file_pruning.h"

#include "lake/stored_type.h"
#include "lake/transform.h"
#include "table/prune.h"
#include "table/sieve.h"

typedef struct Candidate {
    const DataFile *file;
    const LakeColumn *columns;
    const ScanRequest *request;
    const SievePlan *plan;
    Arena *scratch;
} Candidate;

static const LakeColumn *column_in_slot(const Candidate *candidate, uint32_t slot) {
    return &candidate->columns[candidate->request->positions[slot]];
}

static void slot_stats(const void *context, uint32_t slot, ChunkStats *out) {
    const Candidate *candidate = context;
    data_file_stats(candidate->file, column_in_slot(candidate, slot), out);
}

// Bounds say as much as the other transforms do, because those keep the order of values.
static bool is_in_other_bucket(const Candidate *candidate, ColumnId id, const Value *value) {
    const LakeColumn *column = column_in_slot(candidate, sieve_plan_slot(candidate->plan, id));
    // A char equals values with other padding, which hash elsewhere.
    TRY(!value->is_null && value->type.id != TYPE_CHAR && value->type.id == column->type.id &&
        value->type.scale == column->type.scale);
    const DataFile *file = candidate->file;
    for (uint32_t i = 0; i < file->partition_count; i++) {
        const PartitionField *field = &file->partitioning[i];
        if (field->source_id != column->id.id || field->transform.kind != TRANSFORM_BUCKET)
            continue;
        Vector vector = vector_constant(value);
        Error ignored; // The file is then kept.
        TRY(lake_store_vector(&vector, lake_stored_leaf(value->type), candidate->scratch, &vector,
                              &ignored));
        TRY(transform_vector(field->transform, &vector, candidate->scratch, &vector, &ignored));
        Value bucket = vector_get(&vector, 0);
        if (!value_identical(&bucket, &file->partition[i])) return true;
    }
    return false;
}

static bool buckets_rule_out(const Candidate *candidate, const Expr *condition) {
    Comparison comparison;
    switch (condition->kind) {
    case EXPR_AND:
        for (uint32_t i = 0; i < condition->arg_count; i++)
            if (buckets_rule_out(candidate, condition->args[i])) return true;
        return false;
    case EXPR_OR:
        for (uint32_t i = 0; i < condition->arg_count; i++)
            TRY(buckets_rule_out(candidate, condition->args[i]));
        return true;
    case EXPR_IN:
        TRY(condition->args[0]->kind == EXPR_COLUMN);
        for (uint32_t i = 1; i < condition->arg_count; i++)
            TRY(is_in_other_bucket(candidate, condition->args[0]->column,
                                   &condition->args[i]->value));
        return true;
    default:
        return prune_match_comparison(condition, &comparison) && comparison.op == COMPARE_EQUAL &&
               is_in_other_bucket(candidate, comparison.column, comparison.constant);
    }
}

static bool may_have_rows(const Candidate *candidate) {
    TRY(sieve_plan_admits(candidate->plan, slot_stats, candidate));
    ExprList filters = candidate->request->filters;
    for (uint32_t i = 0; candidate->file->partition_count > 0 && i < filters.count; i++)
        TRY(!buckets_rule_out(candidate, filters.items[i]));
    return true;
}

bool lake_prune_files(DataFiles files, const LakeColumn *columns, const ScanRequest *request,
                      Arena *arena, FileNumbers *out, Error *err) {
    *out = (FileNumbers){0};
    bool prunes = !request->skip_pruning && request->filters.count > 0;
    Candidate candidate = {.columns = columns, .request = request};
    if (prunes) TRY(sieve_plan(request, arena, &candidate.plan, err));
    TRY(candidate.scratch = arena_child(arena, NULL, err));
    for (uint32_t i = 0; i < files.count; i++) {
        candidate.file = files.items[i];
        if (!prunes || may_have_rows(&candidate)) TRY(ARRAY_PUSH(arena, out, i, err));
        arena_reset(candidate.scratch);
    }
    return true;
}
