// Binds the operands of set operations, and gives their columns common types.
#include "plan/bind/set_operand.h"

#include "plan/aggregate.h"
#include "plan/union.h"

bool bind_set_operand(Binder *binder, const AstQuery *query, const Scope *scope, SetOperand *out) {
    const Planner *planner = binder->planner;
    BoundQuery bound;
    TRY(bind_query_with_literals(binder, query, scope, &bound));
    bool is_distinct = query->kind == AST_QUERY_SELECT && query->select.distinct;
    if (is_distinct) TRY(settle_literals(binder, &bound.columns));
    *out = (SetOperand){.names = bound.columns};
    SetBranch branch = {.node = bound.node};
    for (uint32_t i = 0; i < operand_width(out); i++) {
        const NamedColumn *column = &bound.columns.columns.items[i];
        const Expr *value = column->expr;
        TRY(column_check_readable(column, query->position, binder->err));
        // A bare literal has become text, but here it takes the other operand's type.
        if (column->literal && !is_distinct) value = column->literal;
        TRY(PLAN_PUSH(planner, &branch.exprs, value));
    }
    return PLAN_PUSH(planner, &out->branches, branch);
}

// ---- BY NAME

// NO_ITEM if there is no such column.
static bool find_by_name(const ExprBuilder *builder, const NamedColumns *names, const char *text,
                         uint32_t *out) {
    ColumnMatch match = named_columns_match(names, &(AstName){.text = text, .spelling = text});
    if (match.ambiguous)
        return FAIL_AT(builder->err, builder->position, SQLSTATE_AMBIGUOUS_COLUMN,
                       "column \"%s\" comes twice in an operand of UNION BY NAME", text);
    *out = match.column ? (uint32_t)(match.column - names->columns.items) : NO_ITEM;
    return true;
}

bool operands_align_names(const ExprBuilder *builder, const Planner *planner, SetOperand *left,
                          SetOperand *right) {
    const Expr *null = build_null(builder, type_of(TYPE_UNKNOWN));
    TRY(null);
    uint32_t at = 0;
    for (uint32_t i = 0; i < operand_width(right); i++) {
        TRY(find_by_name(builder, &left->names, right->names.columns.items[i].name, &at));
        if (at != NO_ITEM) continue;
        TRY(named_columns_add(planner, &left->names, right->names.columns.items[i]));
        for (uint32_t branch = 0; branch < left->branches.count; branch++)
            TRY(PLAN_PUSH(planner, &left->branches.items[branch].exprs, null));
    }
    ExprList *exprs = &right->branches.items[0].exprs, aligned = {0};
    for (uint32_t i = 0; i < operand_width(left); i++) {
        const char *name = left->names.columns.items[i].name;
        TRY(find_by_name(builder, &left->names, name, &at) &&
            find_by_name(builder, &right->names, name, &at));
        TRY(PLAN_PUSH(planner, &aligned, at == NO_ITEM ? null : exprs->items[at]));
    }
    *exprs = aligned;
    right->names = left->names;
    return true;
}

// ---- Types

bool check_operand_widths(const ExprBuilder *builder, const char *operation, uint32_t left,
                          uint32_t right) {
    return left == right ||
           FAIL_AT(builder->err, builder->position, SQLSTATE_SYNTAX_ERROR,
                   "each %s query must have the same number of columns", operation);
}

bool operand_common_type(const ExprBuilder *builder, const char *operation, const Expr *left,
                         const SetOperand *right, uint32_t column, Type *out) {
    const Expr *pair[] = {left, right->branches.items[0].exprs.items[column]};
    TRY(build_common_type(builder, pair, COUNT_OF(pair), operation));
    *out = pair[0]->type;
    return true;
}

bool operand_cast(const ExprBuilder *builder, SetOperand *operand, uint32_t column, Type type) {
    if (type_equal(operand_type(operand, column), type)) return true;
    for (uint32_t i = 0; i < operand->branches.count; i++) {
        const Expr **expr = &operand->branches.items[i].exprs.items[column];
        TRY(*expr = build_cast(builder, *expr, type, CAST_EXPLICIT));
    }
    return true;
}

bool operands_unify(const ExprBuilder *builder, const char *operation, SetOperand *left,
                    SetOperand *right) {
    TRY(check_operand_widths(builder, operation, operand_width(left), operand_width(right)));
    for (uint32_t i = 0; i < operand_width(left); i++) {
        // One branch's constant would speak for its own digits, and not for those of the others.
        Type type = operand_type(left, i);
        const Expr *model = type.id == TYPE_UNKNOWN ? left->branches.items[0].exprs.items[i]
                                                    : build_column(builder, 0, type);
        TRY(model && operand_common_type(builder, operation, model, right, i, &type));
        TRY(operand_cast(builder, left, i, type) && operand_cast(builder, right, i, type));
    }
    return true;
}

bool operand_check_comparable(const ExprBuilder *builder, const SetOperand *operand) {
    ExprList exprs = operand->branches.items[0].exprs;
    for (uint32_t i = 0; i < exprs.count; i++)
        TRY(build_check_comparable(builder, exprs.items[i]->type, false));
    return true;
}

// ---- Plans

// A union takes its names from here. A lone branch goes by its expressions in EXPLAIN.
static bool project_branch(const Planner *planner, const SetOperand *operand, SetBranch branch,
                           PlanNode **out) {
    TRY(*out = node_new(planner, PLAN_PROJECT, branch.node));
    for (uint32_t i = 0; i < branch.exprs.count; i++) {
        ColumnId output = 0;
        const char *name =
            operand->branches.count > 1 ? operand->names.columns.items[i].name : UNNAMED_COLUMN;
        TRY(column_new(planner, name, branch.exprs.items[i]->type, &output));
        TRY(project_column(planner, *out, output, branch.exprs.items[i]));
    }
    return true;
}

bool group_by_outputs(const Planner *planner, uint32_t count, PlanNode **node) {
    ColumnList columns = (*node)->outputs;
    TRY(*node = node_new(planner, PLAN_AGGREGATE, *node));
    ExprBuilder builder = planner_builder(planner, 0);
    // Rows without columns need some key too, or no rows would make one.
    for (uint32_t i = 0; i < MAX(count, 1); i++) {
        const Expr *key = count > 0 ? column_expr(planner, columns.items[i], 0)
                                    : build_constant(&builder, value_bool(true));
        TRY(key && aggregate_add_key(planner, *node, key, &key));
    }
    (*node)->outputs.count = count;
    return true;
}

bool operand_to_plan(const Planner *planner, const SetOperand *operand, PlanNode **out) {
    PlanNode *all = node_new(planner, PLAN_UNION, NULL);
    TRY(all);
    for (uint32_t i = 0; i < operand->branches.count; i++) {
        TRY(project_branch(planner, operand, operand->branches.items[i], out));
        if (operand->branches.count == 1) break;
        TRY(union_add_input(planner, all, *out, (*out)->outputs));
        *out = all;
    }
    return !operand->is_distinct || group_by_outputs(planner, operand_width(operand), out);
}

bool operand_set_plan(const Planner *planner, SetOperand *operand, PlanNode *node) {
    SetBranch branch = {.node = node};
    TRY(column_exprs(planner,
                     (ColumnList){.items = node->outputs.items, .count = operand_width(operand)},
                     &branch.exprs));
    *operand = (SetOperand){.names = operand->names};
    return PLAN_PUSH(planner, &operand->branches, branch);
}
