// Binds the step of a recursive query, and checks it as PostgreSQL does.
// The working table has the types of the start, but a numeric's precision and scale are part of its
// type here. So a step that widens one is bound again, until the types have settled.
#include "plan/bind/with/recursion.h"

#include "plan/bind/with/search.h"
#include "plan/share.h"
#include "plan/sides.h"

enum {
    // For a scale that grows with every step, as in `x * 1.05`. It is that of a quotient.
    ENDLESS_SCALE = 16,
    // Recursions within recursions multiply the attempts.
    MAX_REBOUND_STEPS = 1000,
};

static bool fail_misplaced(const Binder *binder, const SelfReference *self, const char *relation,
                           const char *place) {
    return FAIL_AT(binder->err, self->position, SQLSTATE_INVALID_RECURSION,
                   "recursive reference to query \"%s\" must not appear %s %s",
                   self->ast->name.text, relation, place);
}

bool bind_self_reference(Binder *binder, SelfReference *self, int32_t position, Source *out) {
    const Planner *planner = binder->planner;
    const AstQuery *query = self->ast->query;
    if (query->kind != AST_QUERY_SET || query->set.kind != AST_UNION || query->set.by_name)
        return FAIL_AT(binder->err, self->ast->name.position, SQLSTATE_INVALID_RECURSION,
                       "recursive query \"%s\" does not have the form non-recursive-term UNION "
                       "[ALL] recursive-term",
                       self->ast->name.text);
    self->position = position;
    if (!self->is_in_step) return fail_misplaced(binder, self, "within", "its non-recursive term");
    if (self->is_used) return fail_misplaced(binder, self, "more than", "once");
    self->is_used = true;
    self->is_in_inner_with = binder->ctes.open_count > self->with_depth;

    TRY(out->node = reuse_new(planner, self->id, self->columns));
    for (uint32_t i = 0; i < self->columns.count; i++) {
        ColumnId output = out->node->outputs.items[i];
        NamedColumn column = {.name = planner->plan->columns.items[output].name,
                              .hidden = i + search_column_count(self->ast) >= self->columns.count};
        TRY(column.expr = column_expr(planner, output, 0));
        TRY(PLAN_PUSH(planner, &out->columns, column));
    }
    return true;
}

// ---- Where the reference may stand

bool forbid_self_reference(const Binder *binder, const PlanNode *node, const char *place) {
    if (binder->ctes.recursions.count == 0) return true;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(forbid_self_reference(binder, node->inputs.items[i], place));
    const SelfReference *self = cte_self_reference(&binder->ctes, node);
    return !self || self->is_in_inner_with || fail_misplaced(binder, self, "within", place);
}

// Sets `*found` if the reference is in the node's tree, which its subqueries are not yet.
// `is_aggregated` holds from an aggregate down to the projection that tops the next query.
static bool check_place(const Binder *binder, const SelfReference *self, const PlanNode *node,
                        bool is_aggregated, bool *found) {
    *found = node->kind == PLAN_REUSE && node->reuse.id == self->id;
    if (*found && is_aggregated)
        return FAIL_AT(binder->err, self->position, SQLSTATE_INVALID_RECURSION,
                       "aggregate functions are not allowed in a recursive query's recursive term");
    if (node->kind == PLAN_PROJECT) is_aggregated = false;
    if (node->kind == PLAN_AGGREGATE) is_aggregated |= node->aggregate.aggregates.count > 0;
    for (uint32_t i = 0; i < node->inputs.count && !*found; i++) {
        TRY(check_place(binder, self, node->inputs.items[i], is_aggregated, found));
        if (*found && node->kind == PLAN_JOIN && join_supplies_nulls(node->join.kind, (Side)i))
            return fail_misplaced(binder, self, "within", "an outer join");
    }
    return true;
}

static bool check_step(const Binder *binder, const SelfReference *self, const SetOperand *step) {
    const AstQuery *query = self->ast->query;
    if (query->order_by.count > 0)
        return fail_unsupported(binder, ast_start(query->order_by.items[0].expr),
                                "ORDER BY in a recursive query");
    if (query->limit || query->offset)
        return fail_unsupported(binder, ast_start(query->limit ? query->limit : query->offset),
                                "LIMIT or OFFSET in a recursive query");
    if (self->is_in_inner_with) return true;
    bool found = false;
    TRY(check_place(binder, self, step->branches.items[0].node, false, &found));
    return found || fail_misplaced(binder, self, "within", "a subquery");
}

// ---- Types

typedef struct WorkingType {
    Type type;
    bool has_grown; // Its scale has, or for other types the type itself.
} WorkingType;

// The type for the next attempt, given the one that holds this attempt's step too.
static Type widen(WorkingType *working, Type common) {
    Type type = working->type;
    bool grows = common.id != TYPE_NUMERIC || common.scale > type.scale;
    bool grows_again = grows && working->has_grown;
    working->has_grown |= grows;
    if (common.id != TYPE_NUMERIC) return grows_again ? type : common;
    return type_numeric(NUMERIC_MAX_DIGITS,
                        grows_again ? MAX(type.scale, ENDLESS_SCALE) : common.scale);
}

static bool fit_types(const ExprBuilder *builder, const SelfReference *self, const SetOperand *step,
                      WorkingType *types, bool *settled) {
    TRY(check_operand_widths(builder, "UNION", self->columns.count, operand_width(step)));
    *settled = true;
    for (uint32_t i = 0; i < self->columns.count; i++) {
        Type type = types[i].type, common;
        const Expr *column = build_column(builder, self->columns.items[i], type);
        TRY(column && operand_common_type(builder, "UNION", column, step, i, &common));
        if (type_equal(common, type)) continue;
        if (common.id != type.id && !(type_is_text(common) && type_is_text(type))) {
            error_set(builder->err, self->ast->query->position, SQLSTATE_DATATYPE_MISMATCH,
                      "recursive query \"%s\" column %u has type %s in non-recursive term but type "
                      "%s overall",
                      self->ast->name.text, i + 1, type_id_name(type.id), type_id_name(common.id));
            error_hint(builder->err,
                       "Cast the output of the non-recursive term to the correct type.");
            return false;
        }
        types[i].type = widen(&types[i], common);
        *settled &= type_equal(types[i].type, type);
    }
    return true;
}

// ---- The plan

static bool bind_step(Binder *binder, SelfReference *self, const Scope *scope,
                      const SetOperand *start, const WorkingType *types, SetOperand *step) {
    const Planner *planner = binder->planner;
    AstNameList aliases = self->ast->columns;
    *self = (SelfReference){.ast = self->ast,
                            .id = share_new_id(planner),
                            .is_in_step = true,
                            .with_depth = binder->ctes.open_count};
    for (uint32_t i = 0; i < operand_width(start); i++) {
        const char *name =
            i < aliases.count ? aliases.items[i].text : start->names.columns.items[i].name;
        ColumnId column = 0;
        TRY(column_new(planner, name, types[i].type, &column));
        TRY(PLAN_PUSH(planner, &self->columns, column));
    }
    AstQueryList operands = self->ast->query->set.operands;
    const AstQuery *query = operands.items[operands.count - 1];
    if (has_search_columns(self->ast)) TRY(search_carry_columns(binder, self->ast, &query));
    TRY(PLAN_PUSH(planner, &binder->ctes.recursions, self));
    TRY(bind_set_operand(binder, query, scope, step));
    binder->ctes.recursions.count--;
    self->is_in_step = false;
    return !has_search_columns(self->ast) || search_advance_step(binder, self->ast, start, step);
}

static bool add_recursion(const ExprBuilder *builder, const Planner *planner,
                          const SelfReference *self, SetOperand *start, SetOperand *step) {
    PlanNode *node = node_new(planner, PLAN_RECURSION, NULL);
    TRY(node && node_set_outputs(planner, node, self->columns));
    RecursionPlan *plan = &node->recursion;
    *plan = (RecursionPlan){
        .id = self->id, .distinct = !self->ast->query->set.all, .columns = self->columns};
    SetOperand *operands[] = {[RECURSION_START] = start, [RECURSION_STEP] = step};
    for (size_t input = 0; input < COUNT_OF(operands); input++) {
        for (uint32_t i = 0; i < plan->columns.count; i++)
            TRY(operand_cast(builder, operands[input], i,
                             planner->plan->columns.items[plan->columns.items[i]].type));
        PlanNode *rows = NULL;
        TRY(operand_to_plan(planner, operands[input], &rows));
        TRY(PLAN_PUSH(planner, &node->inputs, rows));
        TRY(column_list_append(planner, &plan->sources[input], rows->outputs));
    }
    if (plan->distinct) TRY(operand_check_comparable(builder, step));
    return operand_set_plan(planner, start, node);
}

bool bind_recursion(Binder *binder, SelfReference *self, const Scope *scope, SetOperand *start,
                    SetOperand *step) {
    const Planner *planner = binder->planner;
    AstQueryList operands = self->ast->query->set.operands;
    ExprBuilder builder = builder_at(binder, operands.items[operands.count - 1]->position);
    if (has_search_columns(self->ast)) TRY(search_extend_start(binder, self->ast, start));
    WorkingType *types =
        arena_array(planner->arena, operand_width(start), sizeof *types, binder->err);
    TRY(types);
    for (uint32_t i = 0; i < operand_width(start); i++) {
        Type type = operand_type(start, i);
        types[i].type = type.id == TYPE_UNKNOWN ? type_of(TYPE_TEXT) : type;
    }
    for (bool settled = false; !settled;) {
        TRY(bind_step(binder, self, scope, start, types, step));
        if (!self->is_used) return true;
        TRY(check_step(binder, self, step));
        TRY(fit_types(&builder, self, step, types, &settled));
        if (!settled && ++binder->ctes.rebound_steps > MAX_REBOUND_STEPS)
            return FAIL_AT(binder->err, self->position, SQLSTATE_STATEMENT_TOO_COMPLEX,
                           "the types of recursive query \"%s\" take too long to settle",
                           self->ast->name.text);
    }
    return add_recursion(&builder, planner, self, start, step);
}
