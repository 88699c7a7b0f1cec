#include "lake/listed/pruning.h"

#include "lake/listed/layout.h"
#include "table/columnar/sieve.h"
#include "table/prune.h"

enum { FILES_BETWEEN_CHECKS = 1024 };

struct ListingFilter {
    const Layout *layout;
    const ScanRequest *request;
    const SievePlan *plan; // NULL if it admits everything.
    Arena *scratch;
};

// A file, or else a group.
typedef struct Candidate {
    const ListingFilter *filter;
    const ListedFile *file;
    FileGroup group;
} Candidate;

static void slot_stats(const void *context, uint32_t slot, ChunkStats *out) {
    const Candidate *candidate = context;
    const ListingFilter *filter = candidate->filter;
    uint32_t position = filter->request->positions[slot];
    assert(position != ROW_ID_POSITION); // No condition tests it.
    if (candidate->file) {
        layout_file_stats(filter->layout, candidate->file, position, filter->scratch, out);
        return;
    }
    const ListedColumn *column = filter->layout->places.items[position].column;
    *out = stats_of_anything(filter->layout->shown.items[position].type);
    if (column) candidate->group.stats(candidate->group.context, column, filter->scratch, out);
}

static bool lacks(const Candidate *candidate, ColumnId id, const Value *value) {
    const ListingFilter *filter = candidate->filter;
    const Listing *listing = filter->layout->listing;
    uint32_t position = filter->request->positions[sieve_plan_slot(filter->plan, id)];
    const ListedColumn *column = filter->layout->places.items[position].column;
    TRY(column && !value->is_null);
    if (candidate->file)
        return listing->ops->lacks(listing, candidate->file, column, value, filter->scratch);
    return candidate->group.lacks(candidate->group.context, column, value, filter->scratch);
}

// Whether the condition needs one of a few values, and the candidate lacks them all.
static bool lacks_all(const Candidate *candidate, const Expr *condition) {
    Comparison comparison;
    switch (condition->kind) {
    case EXPR_AND:
        for (uint32_t i = 0; i < condition->arg_count; i++)
            if (lacks_all(candidate, condition->args[i])) return true;
        return false;
    case EXPR_OR:
        for (uint32_t i = 0; i < condition->arg_count; i++)
            TRY(lacks_all(candidate, condition->args[i]));
        return true;
    case EXPR_IN:
        TRY(condition->args[0]->kind == EXPR_COLUMN);
        for (uint32_t i = 1; i < condition->arg_count; i++)
            TRY(lacks(candidate, condition->args[0]->column, &condition->args[i]->value));
        return true;
    default:
        return prune_match_comparison(condition, &comparison) && comparison.op == COMPARE_EQUAL &&
               lacks(candidate, comparison.column, comparison.constant);
    }
}

static bool admits(const Candidate *candidate) {
    const ListingFilter *filter = candidate->filter;
    if (!filter->plan) return true;
    arena_reset(filter->scratch);
    TRY(sieve_plan_admits(filter->plan, slot_stats, candidate));
    bool may_lack = candidate->file ? filter->layout->listing->ops->lacks != NULL
                                    : candidate->group.lacks != NULL;
    ExprList filters = filter->request->filters;
    for (uint32_t i = 0; may_lack && i < filters.count; i++)
        TRY(!lacks_all(candidate, filters.items[i]));
    return true;
}

bool listing_filter_admits(const ListingFilter *filter, FileGroup group) {
    return admits(&(Candidate){filter, .group = group});
}

bool layout_choose_files(const Layout *layout, const ChosenFiles *files, const ScanRequest *request,
                         Workers workers, Arena *arena, ChosenFiles *out, Error *err) {
    const Listing *listing = layout->listing;
    ListingFilter filter = {layout, request, .scratch = arena_child(arena, NULL, err)};
    TRY(filter.scratch);
    if (!request->skip_pruning && request->filters.count > 0)
        TRY(sieve_plan(request, arena, &filter.plan, err));
    ListedFiles all = listing->files;
    if (!files && listing->ops->list)
        TRY(listing->ops->list(listing, &filter, workers, arena, &all, err));
    *out = (ChosenFiles){0};
    for (uint32_t i = 0; i < (files ? files->count : all.count); i++) {
        if (i % FILES_BETWEEN_CHECKS == 0) TRY(workers_check(&workers, err));
        ChosenFile file = files ? files->items[i] : (ChosenFile){&all.items[i], i};
        if (admits(&(Candidate){&filter, file.listed})) TRY(ARRAY_PUSH(arena, out, file, err));
    }
    return true;
}
