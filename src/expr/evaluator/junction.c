// Runs AND and OR. Each term decides some rows and leaves the rest to the terms after it. The
// undecided rows are kept as a mask, and later terms run on all rows, until a term can fail or
// until gathering the undecided rows is cheaper.
#include <stdlib.h>

#include "base/clock.h"
#include "expr/evaluator/program.h"
#include "kernel/mask.h"

// Sampling runs every free term on every row, so it is rare: at runs 2, 4, 8... and then steadily.
enum { SAMPLE_PERIOD_RUNS = 256, MIN_SAMPLE_ROWS = 64 };
// In a junction with more terms than this, each term's intermediates are dropped when it is done.
enum { MAX_TERMS_SHARING_SCRATCH = 32 };
// An estimate of what it costs to gather one value.
#define GATHER_ROW_NS 0.5F

typedef struct Progress {
    const Scope *base;
    bool is_or;
    Scope scope;     // The rows on which the next term runs.
    uint8_t *mask;   // Those of them that are undecided, if `count` says that not all are.
    uint32_t count;  // Of undecided rows.
    bool sees_nulls; // If not, a NULL term counts as false.
    uint8_t *nulls;  // The rows of `base` at which some term was NULL. Absent if there are none.
} Progress;

static RowSet undecided_rows(const Progress *progress) {
    const Scope *scope = &progress->scope;
    return (RowSet){.selection = scope->parent == progress->base ? scope->selection : NULL,
                    .mask = progress->count < scope->rows ? progress->mask : NULL,
                    .length = progress->count > 0 ? scope->rows : 0};
}

static bool narrow(Progress *progress) {
    RowSet rows = undecided_rows(progress);
    uint32_t *selection = scope_buffer(&progress->scope, sizeof *selection);
    TRY(selection && row_set_select(&rows, &progress->scope, selection, &progress->count));
    progress->scope = scope_narrow(progress->base, selection, progress->count);
    return true;
}

static bool note_nulls(Progress *progress, const uint8_t *nulls) {
    const Scope *base = progress->base;
    if (!progress->nulls) {
        TRY(progress->nulls = scope_buffer(base, 1));
        memset(progress->nulls, 0, base->rows);
    }
    const uint32_t *selection = undecided_rows(progress).selection;
    if (!selection) mask_kernels()->either(progress->nulls, nulls, base->rows, progress->nulls);
    for (uint32_t i = 0; selection && i < progress->scope.rows; i++)
        progress->nulls[selection[i]] |= nulls[i];
    return true;
}

// The term's values as a mask, with each NULL turned into the value that decides nothing.
static bool term_values(Progress *progress, Node *term, const Scope *scope, const uint8_t **out) {
    if (!progress->sees_nulls) return node_truth(term, scope, out);
    Vector value;
    TRY(node_evaluate(term, scope, &value));
    TRY(vector_flatten(&value, scope->rows, scope->scratch, &value, scope->err));
    *out = value.values;
    if (!value.validity) return true;
    uint8_t *mask = scope_buffer(scope, 1);
    TRY(mask);
    mask_kernels()->from_bits(value.validity, true, scope->rows, mask);
    TRY(note_nulls(progress, mask));
    if (progress->is_or)
        mask_kernels()->both(mask, true, value.values, scope->rows, mask);
    else
        mask_kernels()->either(mask, value.values, scope->rows, mask);
    *out = mask;
    return true;
}

static void decide(Progress *progress, const uint8_t *values) {
    const MaskKernels *kernels = mask_kernels();
    uint32_t rows = progress->scope.rows;
    uint8_t *mask = progress->mask;
    if (progress->count == rows)
        progress->count = (uint32_t)kernels->copy(values, progress->is_or, rows, mask);
    else
        progress->count = (uint32_t)kernels->both(values, progress->is_or, mask, rows, mask);
}

// Times the term as it runs. The first run on a dictionary is slow, so a cost rises only gradually.
static bool sample_term(Progress *progress, Term *term, const Scope *scope, bool is_first,
                        const uint8_t **values) {
    uint8_t *ignored = scope_buffer(scope, 1);
    TRY(ignored);
    uint64_t start_ns = clock_now_ns();
    TRY(term_values(progress, term->node, scope, values));
    float row_ns = (float)(clock_now_ns() - start_ns + 1) / (float)scope->rows;
    float undecided = (float)mask_kernels()->copy(*values, progress->is_or, scope->rows, ignored) /
                      (float)scope->rows;
    term->row_ns = is_first ? row_ns : MIN(row_ns, 2 * term->row_ns);
    term->undecided = is_first ? undecided : (undecided + term->undecided) / 2;
    return true;
}

// The cost of deciding one row. Terms that are independent are best run in rising order of it.
static float term_rank(const Term *term) {
    return term->row_ns / (1.001F - term->undecided);
}

static int order_by_rank(const void *a, const void *b) {
    return (term_rank(a) > term_rank(b)) - (term_rank(a) < term_rank(b));
}

static bool narrowing_pays(const Progress *progress, float remaining_ns, uint32_t remaining_terms) {
    float kept = (float)progress->count / (float)progress->scope.rows;
    return (1 - kept) * remaining_ns > kept * GATHER_ROW_NS * (float)(remaining_terms + 1);
}

static bool is_time_to_sample(Junction *junction, const Scope *scope) {
    if (junction->free_count < 2 || scope->rows < MIN_SAMPLE_ROWS) return false;
    uint64_t run = ++junction->run_count;
    if (run >= SAMPLE_PERIOD_RUNS) return run % SAMPLE_PERIOD_RUNS == 0;
    return run > 1 && (run & (run - 1)) == 0;
}

// `spare` is NULL, or an arena for what the term leaves behind.
static bool run_term(Progress *progress, Junction *junction, Term *term, bool is_sampled,
                     Arena *spare) {
    Scope scope = progress->scope;
    if (spare) {
        arena_reset(spare);
        scope = scope_narrow(&progress->scope, NULL, scope.rows);
        scope.scratch = spare;
    }
    const uint8_t *values;
    if (is_sampled)
        TRY(sample_term(progress, term, &scope, junction->run_count == 2, &values));
    else
        TRY(term_values(progress, term->node, &scope, &values));
    decide(progress, values);
    return true;
}

static bool run_terms(Progress *progress, Junction *junction, Arena *spare) {
    bool samples = is_time_to_sample(junction, progress->base);
    float remaining_ns = 0;
    for (uint32_t i = 0; i < junction->free_count; i++)
        remaining_ns += junction->terms[i].row_ns;

    for (uint32_t i = 0; i < junction->count; i++) {
        Term *term = &junction->terms[i];
        bool is_free = i < junction->free_count;
        bool is_sampled = samples && is_free;
        if (!is_sampled && progress->count == 0) break;
        if (!is_sampled && progress->count < progress->scope.rows &&
            (!is_free || narrowing_pays(progress, remaining_ns, junction->free_count - i)))
            TRY(narrow(progress));
        remaining_ns -= term->row_ns;
        TRY(run_term(progress, junction, term, is_sampled, spare));
    }
    if (samples) qsort(junction->terms, junction->free_count, sizeof(Term), order_by_rank);
    return true;
}

static bool run_junction(Node *node, const Scope *scope, bool sees_nulls, Progress *out) {
    *out = (Progress){.base = scope,
                      .is_or = node->expr->kind == EXPR_OR,
                      .scope = *scope,
                      .mask = scope_buffer(scope, 1),
                      .count = scope->rows,
                      .sees_nulls = sees_nulls};
    TRY(out->mask);
    if (node->junction.count <= MAX_TERMS_SHARING_SCRATCH)
        return run_terms(out, &node->junction, NULL);
    Arena spare;
    arena_init(&spare, scope->scratch->account);
    bool ok = run_terms(out, &node->junction, &spare);
    arena_release(&spare);
    return ok;
}

bool junction_true_rows(Node *node, const Scope *scope, RowSet *out) {
    Progress progress;
    TRY(run_junction(node, scope, false, &progress));
    *out = undecided_rows(&progress);
    if (!progress.is_or) return true;
    const uint8_t *undecided;
    TRY(row_set_mask(out, scope, &undecided));
    mask_kernels()->copy(undecided, true, scope->rows, progress.mask);
    *out = (RowSet){.mask = progress.mask, .length = scope->rows};
    return true;
}

// A row that no term decided is NULL if some term was NULL there.
bool junction_evaluate(Node *node, const Scope *scope, Vector *out) {
    Progress progress;
    TRY(run_junction(node, scope, true, &progress));
    RowSet rows = undecided_rows(&progress);
    const uint8_t *undecided;
    TRY(row_set_mask(&rows, scope, &undecided));
    TRY(vector_alloc(node->expr->type, scope->rows, scope->scratch, out, scope->err));
    mask_kernels()->copy(undecided, progress.is_or, scope->rows, out->values);
    uint8_t *nulls = progress.nulls;
    if (!nulls || mask_kernels()->both(nulls, false, undecided, scope->rows, nulls) == 0)
        return true;
    TRY(vector_add_validity(out, scope->scratch, scope->err));
    mask_kernels()->to_bits(nulls, true, scope->rows, out->validity);
    return true;
}
