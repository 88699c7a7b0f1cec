// Inlines, copies or shares the queries of WITH clauses.
#include "plan/bind/with/cte.h"

#include "plan/bind/with/recursion.h"
#include "plan/copy.h"
#include "plan/share.h"
#include "plan/visit.h"

enum {
    MAX_SHARED_QUERIES = 1000,
    // Copies of copies grow exponentially. A size counts columns and expression nodes, and a plan
    // node as many of those, since it may be one more table for the join order.
    MAX_COPIED_SIZE = 200 * 1000,
    NODE_SIZE = 100,
};

typedef struct CteUse {
    PlanNode *node;
    uint32_t depth;
} CteUse;

struct Cte {
    const AstCte *ast;
    PlanNode *plan;
    uint32_t share_id;
    uint64_t size;
    bool is_costly; // It does more than filter and project one table.
    bool is_volatile;
    bool is_correlated; // It reads columns of an enclosing query, or a working table.
    bool is_copied;
    ARRAY(CteUse) uses;
};

typedef struct Survey {
    const Planner *planner;
    const CteSet *set;
    Cte *cte;
    HashIndex own_columns; // An id serves as its own hash, so a match is exact.
} Survey;

static bool fail_too_complex(Error *err) {
    return FAIL(err, SQLSTATE_STATEMENT_TOO_COMPLEX,
                "WITH queries expand to a statement that is too complex");
}

// The query that the node is a use of, or NULL.
static Cte *used_cte(const CteSet *set, const PlanNode *node) {
    if (node->kind != PLAN_REUSE) return NULL;
    uint32_t item = hash_index_first(&set->share_ids, node->reuse.id);
    return item == NO_ITEM ? NULL : set->ctes.items[item];
}

const SelfReference *cte_self_reference(const CteSet *set, const PlanNode *node) {
    for (uint32_t i = 0; node->kind == PLAN_REUSE && i < set->recursions.count; i++)
        if (set->recursions.items[i]->id == node->reuse.id) return set->recursions.items[i];
    return NULL;
}

static bool reads_outside(const Survey *survey, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN)
        return hash_index_first(&survey->own_columns, expr->column) == NO_ITEM;
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (reads_outside(survey, expr->args[i])) return true;
    return false;
}

static bool survey_expr(void *context, const Expr **expr) {
    const Survey *survey = context;
    survey->cte->size += 1 + (*expr)->descendants;
    survey->cte->is_volatile |= expr_is_volatile(*expr);
    survey->cte->is_correlated |= reads_outside(survey, *expr);
    return true;
}

static bool is_costly(const CteSet *set, const PlanNode *node) {
    const Cte *used = used_cte(set, node);
    if (used) return used->is_costly;
    return node->kind != PLAN_SCAN && node->kind != PLAN_VALUES && node->kind != PLAN_FILTER &&
           node->kind != PLAN_PROJECT;
}

static bool survey_node(Survey *survey, PlanNode *node, uint32_t depth) {
    const Planner *planner = survey->planner;
    if (depth > MAX_PLAN_DEPTH) return fail_too_complex(planner->err);
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(survey_node(survey, node->inputs.items[i], depth + 1));
    survey->cte->size += NODE_SIZE + node->outputs.count;
    survey->cte->is_costly |= is_costly(survey->set, node);
    survey->cte->is_correlated |= cte_self_reference(survey->set, node) != NULL;
    TRY(node_visit_exprs(planner, node, survey_expr, survey));
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        ColumnId column = node->outputs.items[i];
        if (hash_index_first(&survey->own_columns, column) == NO_ITEM)
            TRY(hash_index_add(&survey->own_columns, column, planner->arena, planner->err));
    }
    return true;
}

bool cte_define(const Planner *planner, CteSet *set, const AstCte *ast, PlanNode *plan, Cte **out) {
    Cte *cte = arena_alloc(planner->arena, sizeof *cte, planner->err);
    TRY(*out = cte);
    *cte = (Cte){.ast = ast, .plan = plan, .share_id = share_new_id(planner)};
    Survey survey = {.planner = planner, .set = set, .cte = cte};
    TRY(survey_node(&survey, plan, 0));
    TRY(PLAN_PUSH(planner, &set->ctes, cte));
    return hash_index_add(&set->share_ids, cte->share_id, planner->arena, planner->err);
}

// Turns a use into a projection that renames the outputs of `plan`.
static bool put_inline(const Planner *planner, PlanNode *use, PlanNode *plan) {
    *use = (PlanNode){.kind = PLAN_PROJECT, .outputs = use->outputs};
    TRY(column_exprs(planner, plan->outputs, &use->project.exprs));
    return PLAN_PUSH(planner, &use->inputs, plan);
}

static bool reserve_copies(CteSet *set, const Cte *cte, uint32_t count) {
    if (set->copied_size + cte->size * count > MAX_COPIED_SIZE) return false;
    set->copied_size += cte->size * count;
    return true;
}

bool cte_use(const Planner *planner, CteSet *set, Cte *cte, int32_t position, PlanNode **out) {
    TRY(*out = reuse_new(planner, cte->share_id, cte->plan->outputs));
    if (!cte->is_correlated) return true;

    // Its rows differ with the outer row, so each use needs a copy for decorrelation to work on.
    if (cte->is_volatile && cte->is_copied)
        return FAIL_AT(planner->err, position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "a second use of the volatile, correlated WITH query \"%s\" is not "
                       "supported yet",
                       cte->ast->name.text);
    cte->is_copied = true;
    if (!reserve_copies(set, cte, 1)) return fail_too_complex(planner->err);
    PlanNode *copy = NULL;
    return plan_copy(planner, cte->plan, &copy) && put_inline(planner, *out, copy);
}

static bool find_uses(const Planner *planner, const CteSet *set, PlanNode *node, uint32_t depth) {
    if (depth > MAX_PLAN_DEPTH) return fail_too_complex(planner->err);
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(find_uses(planner, set, node->inputs.items[i], depth + 1));
    Cte *cte = used_cte(set, node);
    CteUse use = {.node = node, .depth = depth};
    return !cte || PLAN_PUSH(planner, &cte->uses, use);
}

// A cheap query is worth running again for each use, whose filters then reach its scan.
static bool wants_inlining(const Cte *cte) {
    if (cte->ast->materialize == AST_MATERIALIZE_ALWAYS) return false;
    if (cte->uses.count == 1) return true;
    return !cte->is_volatile && (!cte->is_costly || cte->ast->materialize == AST_MATERIALIZE_NEVER);
}

static bool inline_uses(const Planner *planner, const CteSet *set, const Cte *cte) {
    for (uint32_t i = 0; i < cte->uses.count; i++) {
        CteUse use = cte->uses.items[i];
        PlanNode *plan = cte->plan;
        if (i > 0) TRY(plan_copy(planner, cte->plan, &plan));
        TRY(put_inline(planner, use.node, plan));
        TRY(find_uses(planner, set, plan, use.depth + 1));
    }
    return true;
}

static bool share_uses(const Planner *planner, const CteSet *set, const Cte *cte, PlanNode **root) {
    uint32_t depth = 0;
    for (uint32_t i = 0; i < cte->uses.count; i++)
        depth = MAX(depth, cte->uses.items[i].depth);
    TRY(find_uses(planner, set, cte->plan, depth + 1));
    return share_wrap(planner, cte->share_id, cte->plan, root);
}

bool ctes_resolve(const Planner *planner, CteSet *set, PlanNode **root) {
    if (set->ctes.count == 0) return true;
    TRY(find_uses(planner, set, *root, 0));
    uint32_t shared_count = 0;
    // Last to first, so that all uses of a query are known, and below its share, by its turn.
    for (uint32_t i = set->ctes.count; i-- > 0;) {
        const Cte *cte = set->ctes.items[i];
        if (cte->uses.count == 0) continue;
        if (wants_inlining(cte) && reserve_copies(set, cte, cte->uses.count - 1)) {
            TRY(inline_uses(planner, set, cte));
            continue;
        }
        if (++shared_count > MAX_SHARED_QUERIES)
            return FAIL(planner->err, SQLSTATE_STATEMENT_TOO_COMPLEX,
                        "a statement can have at most %d materialized WITH queries",
                        MAX_SHARED_QUERIES);
        TRY(share_uses(planner, set, cte, root));
    }
    return true;
}
