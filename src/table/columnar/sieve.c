// Steps that test an integer column against a range come first: they cannot fail, run on the
// compact form, and narrow a bit mask of the span's rows that are not deleted. The mask then
// becomes a list of rows, which the key filters of joins narrow, and then the other steps through
// the evaluator, in the order that table/columnar/step_order.h finds.
#include "table/columnar/sieve.h"

#include <stdlib.h>

#include "base/cancel.h"
#include "base/clock.h"
#include "expr/evaluator/evaluator.h"
#include "kernel/row_mask.h"
#include "table/columnar/entry_filter.h"
#include "table/columnar/step_order.h"
#include "table/key_filter.h"
#include "table/prune.h"

typedef struct SieveStep {
    const Expr *condition;
    ColumnList columns;
    uint32_t *slots;    // Of `columns`.
    IntegerRange range; // Of a range step.
    bool covers_next;   // The range has been cut to the next step's, which is on the same column.
} SieveStep;

typedef struct ColumnSlot {
    ColumnId column;
    uint32_t slot;
} ColumnSlot;

struct SievePlan {
    const ScanRequest *request;
    ColumnSlot *column_slots; // Sorted by column.
    SieveStep *steps;
    uint32_t step_count, range_step_count;
};

// A key filter only spares the join work, so one that rejects too little is rested for a while.
typedef struct KeyStep {
    const KeyFilter *filter;
    KeyFilterMemo *memo;
    uint32_t slot;
    uint32_t spans_to_rest;
    double passing_share; // Of the last span that it saw.
} KeyStep;

#define MAX_PASSING_SHARE 0.6
enum { SPANS_TO_REST = 30 };

struct Sieve {
    const SievePlan *plan;
    SlotFetch *fetch;
    void *context;
    Arena *scratch;
    Filter **filters;            // By step.
    EntryFilter **entry_filters; // By step. NULL for one that cannot have any.
    bool *proven;                // By step.
    StepOrder order;             // Of the steps that are not ranges.
    KeyStep *key_steps;          // The most selective first.
    SegmentSlice *slices;        // By slot.
    uint64_t *mask;
    uint32_t *passing; // Of one batch.
    uint32_t span_rows;
    Arena *arena;

    // The survivors are the first `count` of `rows` if they are listed, and else the whole span.
    uint32_t *rows;
    bool listed;
    uint32_t count, handed_out;
};

static int compare_columns(const void *a, const void *b) {
    ColumnId left = ((const ColumnSlot *)a)->column;
    ColumnId right = ((const ColumnSlot *)b)->column;
    return (left > right) - (left < right);
}

uint32_t sieve_plan_slot(const SievePlan *plan, ColumnId column) {
    const ColumnSlot *found = bsearch(&(ColumnSlot){.column = column}, plan->column_slots,
                                      plan->request->columns.count, sizeof *found, compare_columns);
    assert(found);
    return found->slot;
}

static bool match_range(const Expr *condition, IntegerRange *out) {
    Comparison comparison;
    if (!prune_match_comparison(condition, &comparison) || comparison.constant->is_null)
        return false;
    Bounds all = bounds_of_type(comparison.constant->type);
    if (!all.has_range || type_width(comparison.constant->type) > sizeof(uint64_t)) return false;
    Int128 constant = value_as_integer(comparison.constant);
    switch (comparison.op) {
    case COMPARE_EQUAL:
    case COMPARE_NOT_DISTINCT: *out = (IntegerRange){constant, constant, false}; return true;
    case COMPARE_NOT_EQUAL: *out = (IntegerRange){constant, constant, true}; return true;
    case COMPARE_LESS: *out = (IntegerRange){all.min, constant - 1, false}; return true;
    case COMPARE_LESS_EQUAL: *out = (IntegerRange){all.min, constant, false}; return true;
    case COMPARE_GREATER: *out = (IntegerRange){constant + 1, all.max, false}; return true;
    case COMPARE_GREATER_EQUAL: *out = (IntegerRange){constant, all.max, false}; return true;
    default: return false;
    }
}

// Adds a step for each condition that is a range, or for each that is not.
static bool add_steps(SievePlan *plan, bool ranges, Arena *arena, Error *err) {
    ExprList filters = plan->request->filters;
    for (uint32_t i = 0; i < filters.count; i++) {
        SieveStep step = {.condition = filters.items[i]};
        if (match_range(step.condition, &step.range) != ranges) continue;
        TRY(expr_collect_columns(step.condition, arena, &step.columns, err));
        TRY(step.slots = arena_array(arena, step.columns.count, sizeof *step.slots, err));
        for (uint32_t j = 0; j < step.columns.count; j++)
            step.slots[j] = sieve_plan_slot(plan, step.columns.items[j]);
        plan->steps[plan->step_count++] = step;
    }
    return true;
}

// Lets one pass over a column test both ends of a BETWEEN.
static void merge_ranges(SievePlan *plan) {
    for (uint32_t i = plan->range_step_count; i > 1; i--) {
        SieveStep *step = &plan->steps[i - 2], *next = step + 1;
        if (step->slots[0] != next->slots[0] || step->range.outside || next->range.outside)
            continue;
        step->range.low = MAX(step->range.low, next->range.low);
        step->range.high = MIN(step->range.high, next->range.high);
        step->covers_next = true;
    }
}

bool sieve_plan(const ScanRequest *request, Arena *arena, const SievePlan **out, Error *err) {
    SievePlan *plan = arena_alloc(arena, sizeof *plan, err);
    TRY(plan);
    plan->request = request;
    uint32_t slot_count = request->columns.count;
    TRY(plan->column_slots = arena_array(arena, slot_count, sizeof(ColumnSlot), err));
    for (uint32_t slot = 0; slot < slot_count; slot++)
        plan->column_slots[slot] = (ColumnSlot){request->columns.items[slot], slot};
    qsort(plan->column_slots, slot_count, sizeof(ColumnSlot), compare_columns);

    TRY(plan->steps = arena_array(arena, request->filters.count, sizeof(SieveStep), err));
    TRY(add_steps(plan, true, arena, err));
    plan->range_step_count = plan->step_count;
    merge_ranges(plan);
    TRY(add_steps(plan, false, arena, err));
    *out = plan;
    return true;
}

typedef struct StatsSource {
    const SievePlan *plan;
    SlotStats *stats;
    const void *context;
} StatsSource;

static void column_stats(const void *context, ColumnId column, ChunkStats *out) {
    const StatsSource *source = context;
    source->stats(source->context, sieve_plan_slot(source->plan, column), out);
}

static Verdict judge_step(const SievePlan *plan, uint32_t step, SlotStats *stats,
                          const void *context) {
    if (plan->request->skip_pruning) return VERDICT_UNKNOWN;
    StatsSource source = {.plan = plan, .stats = stats, .context = context};
    return prune_judge(plan->steps[step].condition, column_stats, &source);
}

bool sieve_plan_admits(const SievePlan *plan, SlotStats *stats, const void *context) {
    for (uint32_t step = 0; step < plan->step_count; step++)
        if (judge_step(plan, step, stats, context) == VERDICT_NO_ROW) return false;
    return true;
}

void sieve_assume(Sieve *sieve, SlotStats *stats, const void *context) {
    for (uint32_t step = 0; step < sieve->plan->step_count; step++)
        sieve->proven[step] = judge_step(sieve->plan, step, stats, context) == VERDICT_EVERY_ROW;
}

static bool prepare_mask(Sieve *sieve, Error *err) {
    TRY(sieve->rows = arena_buffer(sieve->arena, sieve->span_rows, sizeof(uint32_t), err));
    sieve->mask = arena_buffer(sieve->arena, bitmap_words(sieve->span_rows), sizeof(uint64_t), err);
    return sieve->mask != NULL;
}

// A step that may move ahead of its guards may also see entries that no row uses.
static bool prepare_entry_filters(Sieve *sieve, Arena *arena, Error *err) {
    const SievePlan *plan = sieve->plan;
    TRY(sieve->entry_filters = arena_array(arena, plan->step_count, sizeof(EntryFilter *), err));
    for (uint32_t i = 0; i < sieve->order.count; i++) {
        const OrderedStep *ordered = &sieve->order.items[i];
        const SieveStep *step = &plan->steps[ordered->number];
        if (ordered->may_move && step->columns.count == 1)
            TRY(entry_filter_new(step->condition, step->columns, arena,
                                 &sieve->entry_filters[ordered->number], err));
    }
    return true;
}

static bool prepare_steps(Sieve *sieve, Arena *arena, Error *err) {
    const SievePlan *plan = sieve->plan;
    const ScanRequest *request = plan->request;
    TRY(sieve->scratch = arena_child(arena, NULL, err));
    TRY(sieve->proven = arena_array(arena, plan->step_count, sizeof(bool), err));
    TRY(sieve->slices = arena_array(arena, request->columns.count, sizeof(SegmentSlice), err));
    TRY(prepare_mask(sieve, err));
    TRY(sieve->passing = arena_buffer(arena, request->batch_rows, sizeof(uint32_t), err));
    TRY(sieve->filters = arena_array(arena, plan->step_count, sizeof(Filter *), err));
    for (uint32_t i = plan->range_step_count; i < plan->step_count; i++) {
        const SieveStep *step = &plan->steps[i];
        TRY(filter_new(&step->condition, 1, step->columns, arena, &sieve->filters[i], err));
        TRY(step_order_add(&sieve->order, i, step->condition, !request->skip_pruning, arena, err));
    }
    TRY(prepare_entry_filters(sieve, arena, err));
    TRY(sieve->key_steps = arena_array(arena, request->key_filters.count, sizeof(KeyStep), err));
    for (uint32_t i = 0; i < request->key_filters.count; i++) {
        ColumnKeyFilter key = request->key_filters.items[i];
        KeyFilterMemo *memo = arena_alloc(arena, sizeof *memo, err);
        TRY(memo && region_init(&memo->mask, arena, err));
        sieve->key_steps[i] = (KeyStep){
            .filter = key.filter, .memo = memo, .slot = sieve_plan_slot(plan, key.column)};
    }
    return true;
}

bool sieve_new(const SievePlan *plan, uint32_t span_rows, SlotFetch *fetch, void *context,
               Arena *arena, Sieve **out, Error *err) {
    Sieve *sieve = arena_alloc(arena, sizeof *sieve, err);
    TRY(sieve);
    *sieve = (Sieve){
        .plan = plan, .fetch = fetch, .context = context, .span_rows = span_rows, .arena = arena};
    *out = sieve;
    bool has_steps = plan->step_count > 0 || plan->request->key_filters.count > 0;
    return !has_steps || prepare_steps(sieve, arena, err);
}

static void segment_stats(const void *context, uint32_t slot, ChunkStats *out) {
    const Sieve *sieve = context;
    *out = sieve->slices[slot].segment->stats;
}

// Fetches the step's columns and sets `*needed` if their statistics leave its outcome open.
static bool enter_step(Sieve *sieve, uint32_t index, bool *needed, Error *err) {
    *needed = false;
    if (sieve->proven[index]) return true;
    const SieveStep *step = &sieve->plan->steps[index];
    for (uint32_t i = 0; i < step->columns.count; i++)
        TRY(sieve->fetch(sieve->context, step->slots[i], &sieve->slices[step->slots[i]], err));
    Verdict verdict = judge_step(sieve->plan, index, segment_stats, sieve);
    if (verdict == VERDICT_NO_ROW) sieve->count = 0;
    *needed = verdict == VERDICT_UNKNOWN;
    return true;
}

static bool mask_live_rows(Sieve *sieve, uint32_t rows, DeletedSpan deleted, Error *err) {
    if (!sieve->mask) TRY(prepare_mask(sieve, err));
    if (!deleted.bitmap) {
        mask_fill(sieve->mask, rows);
        return true;
    }
    size_t words = bitmap_words(rows);
    bitmap_copy(deleted.bitmap, deleted.first, rows, sieve->mask);
    for (size_t i = 0; i < words; i++)
        sieve->mask[i] = ~sieve->mask[i];
    if (rows % 64) sieve->mask[words - 1] &= ((uint64_t)1 << (rows % 64)) - 1;
    sieve->count = (uint32_t)row_mask_kernels()->count(sieve->mask, words);
    return true;
}

static bool run_range_steps(Sieve *sieve, uint32_t rows, Error *err) {
    const SievePlan *plan = sieve->plan;
    for (uint32_t i = 0; i < plan->range_step_count && sieve->count > 0; i++) {
        bool needed;
        TRY(enter_step(sieve, i, &needed, err));
        if (!needed) continue;
        const SieveStep *step = &plan->steps[i];
        arena_reset(sieve->scratch);
        TRY(segment_keep_range(sieve->slices[step->slots[0]], rows, step->range, sieve->scratch,
                               sieve->mask, err));
        sieve->count = (uint32_t)row_mask_kernels()->count(sieve->mask, bitmap_words(rows));
        while (plan->steps[i].covers_next)
            i++;
    }
    // Without output columns or further steps, only the number of survivors matters.
    bool rows_matter = plan->request->output_count > 0 || plan->request->key_filters.count > 0 ||
                       plan->step_count > plan->range_step_count;
    sieve->listed = rows_matter && sieve->count > 0 && sieve->count < rows;
    if (sieve->listed) row_mask_kernels()->list(sieve->mask, bitmap_words(rows), sieve->rows);
    return true;
}

// Reads `count` survivors, from the one numbered `first` on.
static bool read_survivors(const Sieve *sieve, SegmentSlice slice, uint32_t first, uint32_t count,
                           Arena *scratch, Vector *out, Error *err) {
    if (sieve->listed) return segment_gather(slice, sieve->rows + first, count, scratch, out, err);
    slice.first += first;
    return segment_read(slice, count, scratch, out, err);
}

// Selects, into `passing`, among `count` survivors from the one numbered `first` on.
typedef bool BatchTest(Sieve *sieve, uint32_t step, uint32_t first, uint32_t count,
                       uint32_t *passed, Error *err);

static bool test_condition(Sieve *sieve, uint32_t index, uint32_t first, uint32_t count,
                           uint32_t *passed, Error *err) {
    const SieveStep *step = &sieve->plan->steps[index];
    Batch batch;
    TRY(batch_alloc(step->columns.count, count, sieve->scratch, &batch, err));
    for (uint32_t i = 0; i < batch.column_count; i++) {
        SegmentSlice slice = sieve->slices[step->slots[i]];
        TRY(read_survivors(sieve, slice, first, count, sieve->scratch, &batch.columns[i], err));
    }
    return filter_select(sieve->filters[index], &batch, sieve->scratch, sieve->passing, passed,
                         err);
}

static bool test_keys(Sieve *sieve, uint32_t index, uint32_t first, uint32_t count,
                      uint32_t *passed, Error *err) {
    const KeyStep *step = &sieve->key_steps[index];
    Vector keys;
    TRY(read_survivors(sieve, sieve->slices[step->slot], first, count, sieve->scratch, &keys, err));
    return key_filter_select(step->filter, step->memo, &keys, count, sieve->scratch, sieve->passing,
                             passed, err);
}

// Tests the survivors batch by batch, and moves those that pass down in the list.
static bool narrow_survivors(Sieve *sieve, BatchTest *test, uint32_t step, Error *err) {
    const ScanRequest *request = sieve->plan->request;
    const uint32_t *passing = sieve->passing;
    bool listed = sieve->listed;
    uint32_t kept = 0;
    for (uint32_t first = 0; first < sieve->count; first += request->batch_rows) {
        TRY(cancel_check(request->cancelled, err));
        arena_reset(sieve->scratch);
        uint32_t passed;
        TRY(test(sieve, step, first, MIN(request->batch_rows, sieve->count - first), &passed, err));
        const uint32_t *tested = sieve->rows + first;
        uint32_t *survivors = sieve->rows + kept;
        for (size_t i = 0, end = passed; i < end; i++)
            survivors[i] = listed ? tested[passing[i]] : first + passing[i];
        kept += passed;
    }
    sieve->listed |= kept < sieve->count;
    sieve->count = kept;
    return true;
}

static bool run_key_steps(Sieve *sieve, Error *err) {
    for (uint32_t i = 0; i < sieve->plan->request->key_filters.count && sieve->count > 0; i++) {
        KeyStep *step = &sieve->key_steps[i];
        if (step->spans_to_rest > 0) {
            step->spans_to_rest--;
            continue;
        }
        uint32_t tested = sieve->count;
        TRY(sieve->fetch(sieve->context, step->slot, &sieve->slices[step->slot], err));
        TRY(narrow_survivors(sieve, test_keys, i, err));
        step->passing_share = (double)sieve->count / tested;
        if (step->passing_share > MAX_PASSING_SHARE) step->spans_to_rest = SPANS_TO_REST;
        if (i > 0 && step->passing_share < step[-1].passing_share) {
            KeyStep better = *step;
            *step = step[-1];
            step[-1] = better;
        }
    }
    return true;
}

static bool run_evaluated_step(Sieve *sieve, uint32_t index, Error *err) {
    EntryFilter *filter = sieve->entry_filters[index];
    if (!filter || sieve->listed) return narrow_survivors(sieve, test_condition, index, err);
    SegmentSlice slice = sieve->slices[sieve->plan->steps[index].slots[0]];
    uint32_t rows = sieve->count;
    if (!entry_filter_pays(filter, slice.segment, rows))
        return narrow_survivors(sieve, test_condition, index, err);
    mask_fill(sieve->mask, rows);
    TRY(entry_filter_apply(filter, slice, rows, sieve->scratch, sieve->mask, err));
    sieve->count = (uint32_t)row_mask_kernels()->list(sieve->mask, bitmap_words(rows), sieve->rows);
    sieve->listed = sieve->count < rows;
    return true;
}

static bool run_evaluated_steps(Sieve *sieve, Error *err) {
    for (uint32_t i = 0; i < sieve->order.count && sieve->count > 0; i++) {
        OrderedStep *step = &sieve->order.items[i];
        bool needed;
        TRY(enter_step(sieve, step->number, &needed, err));
        if (!needed) continue;
        uint32_t tested = sieve->count;
        uint64_t start_ns = clock_now_ns();
        TRY(run_evaluated_step(sieve, step->number, err));
        step_order_note(step, tested, sieve->count, clock_now_ns() - start_ns);
    }
    step_order_revise(&sieve->order);
    return true;
}

bool sieve_start(Sieve *sieve, uint32_t rows, DeletedSpan deleted, Error *err) {
    const SievePlan *plan = sieve->plan;
    sieve->count = rows;
    sieve->handed_out = 0;
    sieve->listed = false;
    if (plan->range_step_count > 0 || deleted.bitmap)
        TRY(mask_live_rows(sieve, rows, deleted, err) && run_range_steps(sieve, rows, err));
    TRY(run_key_steps(sieve, err));
    return run_evaluated_steps(sieve, err);
}

bool sieve_has_rows(const Sieve *sieve) {
    return sieve->handed_out < sieve->count;
}

void sieve_discard(Sieve *sieve) {
    sieve->handed_out = sieve->count;
}

bool sieve_next(Sieve *sieve, Arena *scratch, Batch *out, Error *err) {
    const ScanRequest *request = sieve->plan->request;
    uint32_t first = sieve->handed_out;
    uint32_t count = MIN(request->batch_rows, sieve->count - first);
    sieve->handed_out += count;
    TRY(batch_alloc(request->output_count, count, scratch, out, err));
    for (uint32_t slot = 0; slot < request->output_count && count > 0; slot++) {
        SegmentSlice slice;
        TRY(sieve->fetch(sieve->context, slot, &slice, err));
        TRY(read_survivors(sieve, slice, first, count, scratch, &out->columns[slot], err));
    }
    return true;
}
