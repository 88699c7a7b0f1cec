// Binds a FROM clause's joins. Each item adds its relations to the end of the scope, so the two
// sides of a join are two neighbouring ranges of them.
#include "plan/bind/expression/whole_row.h"
#include "plan/bind/from/asof.h"
#include "plan/bind/from/sample.h"
#include "plan/bind/from/table_function.h"
#include "plan/sides.h"

enum { MAX_JOIN_COLUMNS = INT16_MAX }; // As in PostgreSQL.

typedef struct Join {
    Binder *binder;
    Scope *scope;
    uint32_t first_left, first_right; // Among the scope's relations.
    PlanNode *node;
    bool is_asof;
} Join;

// The columns that USING or NATURAL makes one.
typedef struct Merge {
    NamedColumns sides[2];
    bool *is_merged[2]; // For each column of `sides`.
    NamedColumns columns;
} Merge;

static JoinKind join_kind(AstJoinKind kind) {
    switch (kind) {
    case AST_JOIN_LEFT: return JOIN_LEFT;
    case AST_JOIN_RIGHT: return JOIN_RIGHT;
    case AST_JOIN_FULL: return JOIN_FULL;
    case AST_JOIN_SEMI: return JOIN_SEMI;
    case AST_JOIN_ANTI: return JOIN_ANTI;
    default: return JOIN_INNER;
    }
}

static bool only_filters(const AstJoin *ast) {
    return ast->kind == AST_JOIN_SEMI || ast->kind == AST_JOIN_ANTI;
}

// Joins `join->node`, the left side so far, with `right`.
static bool add_right_side(Join *join, JoinKind kind, const AstTable *right) {
    Scope *scope = join->scope;
    join->first_right = scope->relations.count;
    for (uint32_t i = join->first_left; i < join->first_right; i++)
        scope->relations.items[i].bars_lateral =
            join->is_asof || (kind != JOIN_INNER && kind != JOIN_LEFT);
    PlanNode *right_node = NULL;
    TRY(bind_from_item(join->binder, right, scope, &right_node));
    for (uint32_t i = join->first_left; i < join->first_right; i++)
        scope->relations.items[i].bars_lateral = false;
    TRY(scope_check_names(scope, join->first_left, join->first_right, join->binder->err));
    if (join->is_asof && join_keeps_unmatched(kind, SIDE_RIGHT)) // That side will be shared.
        TRY(add_row_marks_early(join->binder->planner, scope, join->first_right, right_node));
    TRY(stack_join(join->binder->planner, (JoinPlan){.kind = kind}, right_node, &join->node));
    for (uint32_t i = join->first_left; i < scope->relations.count; i++) {
        Side side = i < join->first_right ? SIDE_LEFT : SIDE_RIGHT;
        if (join_supplies_nulls(kind, side))
            TRY(mark_optional(join->binder->planner, join->node, side, &scope->relations.items[i]));
    }
    return true;
}

static bool bind_on(Join *join, const AstExpr *on) {
    Scope sides = *join->scope;
    sides.first_visible = join->first_left;
    Clause clause = {.binder = join->binder, .scope = &sides, .name = "JOIN conditions"};
    const Expr *condition = NULL;
    TRY(bind_condition(&clause, on, "JOIN/ON", &condition));
    return PLAN_PUSH(join->binder->planner, &join->node->join.conditions, condition);
}

// Gathers the columns that the side offers without a qualifier.
static bool list_side(const Join *join, Side side, Merge *merge) {
    const Planner *planner = join->binder->planner;
    uint32_t first = side == SIDE_LEFT ? join->first_left : join->first_right;
    uint32_t end = side == SIDE_LEFT ? join->first_right : join->scope->relations.count;
    for (uint32_t r = first; r < end; r++) {
        const Relation *relation = &join->scope->relations.items[r];
        if (relation->hides_columns) continue;
        for (uint32_t i = 0; i < relation->columns.columns.count; i++)
            TRY(named_columns_add(planner, &merge->sides[side],
                                  relation->columns.columns.items[i]));
    }
    uint32_t count = merge->sides[side].columns.count;
    merge->is_merged[side] = arena_array(planner->arena, count, sizeof(bool), planner->err);
    return merge->is_merged[side] != NULL;
}

static bool take_column(Merge *merge, Side side, const AstName *name, const NamedColumn **out,
                        Error *err) {
    const char *table = side == SIDE_LEFT ? "left" : "right";
    ColumnMatch match = named_columns_match(&merge->sides[side], name);
    if (!match.column)
        return FAIL(err, SQLSTATE_UNDEFINED_COLUMN,
                    "column \"%s\" specified in USING clause does not exist in %s table",
                    name->text, table);
    if (match.ambiguous)
        return FAIL(err, SQLSTATE_AMBIGUOUS_COLUMN,
                    "common column name \"%s\" appears more than once in %s table", name->text,
                    table);
    bool *is_merged = &merge->is_merged[side][match.column - merge->sides[side].columns.items];
    if (*is_merged)
        return FAIL(err, SQLSTATE_DUPLICATE_COLUMN,
                    "column name \"%s\" appears more than once in USING clause", name->text);
    *is_merged = true;
    *out = match.column;
    return column_check_readable(match.column, name->position, err);
}

// `pair` has been cast to its common type.
static const Expr *merged_value(const ExprBuilder *builder, JoinKind kind, const Expr **pair) {
    if (kind == JOIN_FULL) return build_coalesce(builder, pair, 2);
    bool spares_cast =
        pair[SIDE_LEFT]->kind != EXPR_COLUMN && pair[SIDE_RIGHT]->kind == EXPR_COLUMN;
    return pair[kind == JOIN_RIGHT || (kind == JOIN_INNER && spares_cast) ? SIDE_RIGHT : SIDE_LEFT];
}

static bool merge_column(const Join *join, const AstName *name, CompareOp op, Merge *merge) {
    const Planner *planner = join->binder->planner;
    const NamedColumn *left = NULL, *right = NULL;
    TRY(take_column(merge, SIDE_LEFT, name, &left, planner->err));
    TRY(take_column(merge, SIDE_RIGHT, name, &right, planner->err));

    ExprBuilder builder = builder_at(join->binder, name->position);
    const Expr *pair[] = {left->expr, right->expr};
    TRY(build_common_type(&builder, pair, 2, "JOIN/USING"));
    const Expr *condition = build_compare(&builder, op, left->expr, right->expr);
    TRY(condition);
    TRY(PLAN_PUSH(planner, &join->node->join.conditions, condition));

    NamedColumn merged = {.name = left->name};
    TRY(merged.expr = merged_value(&builder, join->node->join.kind, pair));
    return named_columns_add(planner, &merge->columns, merged);
}

// Only names that are spelt alike are common, since no query that PostgreSQL accepts may change.
static bool merge_common_columns(const Join *join, int32_t position, Merge *merge) {
    for (uint32_t i = 0; i < merge->sides[SIDE_LEFT].columns.count; i++) {
        const NamedColumn *column = &merge->sides[SIDE_LEFT].columns.items[i];
        AstName name = {.text = column->name, .spelling = column->name, .position = position};
        ColumnMatch match = named_columns_match(&merge->sides[SIDE_RIGHT], &name);
        if (match.quality == MATCH_FOLDED && !column->hidden && !match.column->hidden)
            TRY(merge_column(join, &name, COMPARE_EQUAL, merge));
    }
    return true;
}

// Gives each merged column that is not simply one of the inputs a column of the plan.
static bool compute_merged(Join *join, NamedColumns *merged) {
    const Planner *planner = join->binder->planner;
    bool has_projection = false;
    for (uint32_t i = 0; i < merged->columns.count; i++) {
        NamedColumn *column = &merged->columns.items[i];
        if (column->expr->kind == EXPR_COLUMN) continue;
        if (!has_projection) TRY(add_pass_through(planner, &join->node));
        has_projection = true;
        column->merged_from = column->expr;
        TRY(add_computed(planner, join->node, column->name, &column->expr));
    }
    return true;
}

// The merged columns come first, then the rest of each side.
static bool list_result(const Planner *planner, const Merge *merge, Source *out) {
    for (uint32_t i = 0; i < merge->columns.columns.count; i++)
        TRY(PLAN_PUSH(planner, &out->columns, merge->columns.columns.items[i]));
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        for (uint32_t i = 0; i < merge->sides[side].columns.count; i++)
            if (!merge->is_merged[side][i])
                TRY(PLAN_PUSH(planner, &out->columns, merge->sides[side].columns.items[i]));
    if (out->columns.count <= MAX_JOIN_COLUMNS) return true;
    return FAIL(planner->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "joins can have at most %d columns",
                MAX_JOIN_COLUMNS);
}

static bool add_using_alias(const Join *join, const AstName *alias, const Merge *merge) {
    Scope *scope = join->scope;
    Relation relation = {.name = alias->text, .columns = merge->columns, .hides_columns = true};
    TRY(PLAN_PUSH(join->binder->planner, &scope->relations, relation));
    return scope_check_names(scope, join->first_left, scope->relations.count - 1,
                             join->binder->err);
}

static bool merge_using_columns(const Join *join, AstNameList names, Merge *merge) {
    for (uint32_t i = 0; i < names.count; i++) {
        bool is_ordered = join->is_asof && i + 1 == names.count;
        TRY(merge_column(join, &names.items[i], is_ordered ? COMPARE_GREATER_EQUAL : COMPARE_EQUAL,
                         merge));
    }
    return true;
}

// As in DuckDB, an ASOF join's merged columns stand where the left side's stood.
static void merge_in_place(Merge *merge, AstNameList names) {
    NamedColumns *left = &merge->sides[SIDE_LEFT];
    for (uint32_t i = 0; i < merge->columns.columns.count; i++) {
        ptrdiff_t place = named_columns_match(left, &names.items[i]).column - left->columns.items;
        left->columns.items[place] = merge->columns.columns.items[i];
    }
    merge->columns = (NamedColumns){0};
    memset(merge->is_merged[SIDE_LEFT], 0, left->columns.count * sizeof(bool));
}

// Once the join has all its conditions. Only those see the right side of a semi or anti join.
static bool finish_join(Join *join, const AstTable *ast) {
    if (join->is_asof) return bind_asof(join->binder, ast->position, &join->node);
    if (!only_filters(&ast->join)) return true;
    join->scope->relations.count = join->first_right;
    return node_set_outputs(join->binder->planner, join->node, node_input(join->node)->outputs);
}

// Makes the join a relation, whose columns take the place of those of its sides.
// Not inlined, so that its variables stay out of the frames that nested joins stack up.
NO_INLINE static bool add_join_relation(Join *join, const AstTable *ast) {
    Merge merge = {0};
    TRY(list_side(join, SIDE_LEFT, &merge));
    TRY(list_side(join, SIDE_RIGHT, &merge));
    if (ast->join.natural) TRY(merge_common_columns(join, ast->position, &merge));
    TRY(merge_using_columns(join, ast->join.using_columns, &merge) && finish_join(join, ast));
    if (only_filters(&ast->join)) {
        merge = (Merge){0};
        TRY(list_side(join, SIDE_LEFT, &merge));
    }
    if (join->is_asof && !join_keeps_unmatched(join_kind(ast->join.kind), SIDE_RIGHT))
        merge.columns = (NamedColumns){0}; // The left side's stay as they are.
    TRY(compute_merged(join, &merge.columns));
    if (join->is_asof) merge_in_place(&merge, ast->join.using_columns);
    if (ast->join.using_alias.text) TRY(add_using_alias(join, &ast->join.using_alias, &merge));
    // The join's own alias replaces it altogether.
    if (ast->join.using_alias.text && ast->alias.text) join->scope->relations.count--;

    for (uint32_t i = join->first_left; i < join->scope->relations.count; i++) {
        Relation *relation = &join->scope->relations.items[i];
        relation->hides_columns = true;
        relation->hides_name |= ast->alias.text != NULL;
    }
    Source source = {0};
    TRY(list_result(join->binder->planner, &merge, &source));
    return add_source(join->binder, ast, &source, join->scope);
}

// `LEFT JOIN f(...) ON true` needs no join, if the function makes up for the rows that it lacks.
static bool pads_itself(const AstJoin *ast, PlanNode *right) {
    bool is_function =
        ast->right->kind == AST_TABLE_FUNCTION || ast->right->kind == AST_TABLE_ROWS_FROM;
    return ast->kind == AST_JOIN_LEFT && is_function && ast->on && ast->on->kind == AST_BOOLEAN &&
           ast->on->boolean && function_item_keep_empty_rows(right);
}

bool bind_join(Binder *binder, const AstTable *ast, Scope *scope, PlanNode **out) {
    Join join = {.binder = binder,
                 .scope = scope,
                 .first_left = scope->relations.count,
                 .is_asof = ast->join.asof};
    TRY(bind_from_item(binder, ast->join.left, scope, &join.node));
    TRY(add_right_side(&join, join_kind(ast->join.kind), ast->join.right));
    if (pads_itself(&ast->join, join.node->inputs.items[SIDE_RIGHT]))
        join.node->join.kind = JOIN_INNER;
    if (ast->join.on) TRY(bind_on(&join, ast->join.on));
    bool is_relation = ast->join.natural || ast->join.using_columns.count > 0 || ast->alias.text;
    TRY(is_relation ? add_join_relation(&join, ast) : finish_join(&join, ast));
    *out = join.node;
    return true;
}

bool bind_from(Binder *binder, const AstTableList *from, Scope *scope, PlanNode **out) {
    if (from->count == 0) {
        TRY(*out = node_new(binder->planner, PLAN_VALUES, NULL));
        (*out)->values.row_count = 1;
        return true;
    }
    Join join = {.binder = binder, .scope = scope};
    TRY(bind_from_item(binder, from->items[0], scope, &join.node));
    for (uint32_t i = 1; i < from->count; i++)
        TRY(add_right_side(&join, JOIN_INNER, from->items[i]));
    *out = join.node;
    const AstSample *sample = from->items[from->count - 1]->from_sample;
    return !sample || bind_sample(binder, sample, scope, out);
}
