// Computes the columns of SEARCH and CYCLE. With `key` as the row of the clause's columns:
//
//                    start         step
//     DEPTH FIRST    [key]         path || key
//     BREADTH FIRST  (0, key...)   (depth + 1, key...)
//     CYCLE, mark    default       whether key is in the path
//     CYCLE, path    [key]         path || key
#include "plan/bind/with/search.h"

#include "expr/functions/nested/build.h"

enum { MAX_ADDED = 3 };

static uint32_t added_names(const AstCte *ast, AstName *names) {
    uint32_t count = 0;
    if (ast->search) names[count++] = ast->search->column;
    if (ast->cycle) names[count++] = ast->cycle->mark;
    if (ast->cycle) names[count++] = ast->cycle->path;
    return count;
}

uint32_t search_column_count(const AstCte *ast) {
    AstName names[MAX_ADDED];
    return added_names(ast, names);
}

// The added columns of one branch of a term.
typedef struct Tracker {
    Binder *binder;
    ExprBuilder builder;
    const NamedColumns *names; // Of the query's columns.
    ExprList row;
} Tracker;

// Makes a row of `first`, unless that is NULL, and the named columns.
static bool build_key(const Tracker *tracker, const char *clause, AstNameList by, const Expr *first,
                      const Expr **out) {
    const Planner *planner = tracker->binder->planner;
    ExprList fields = {0};
    if (first) TRY(PLAN_PUSH(planner, &fields, first));
    for (uint32_t i = 0; i < by.count; i++) {
        const NamedColumn *column = named_columns_match(tracker->names, &by.items[i]).column;
        if (!column)
            return FAIL_AT(planner->err, by.items[i].position, SQLSTATE_SYNTAX_ERROR,
                           "%s column \"%s\" not in WITH query column list", clause,
                           by.items[i].text);
        TRY(PLAN_PUSH(planner, &fields,
                      tracker->row.items[column - tracker->names->columns.items]));
    }
    *out = build_struct(&tracker->builder, NULL, fields.items, fields.count);
    return *out != NULL;
}

// In this and the next two, a column holds its value in the row before, or is NULL in the start.
static bool extend_path(const Tracker *tracker, const Expr *key, const Expr **path) {
    *path = *path ? build_call(&tracker->builder, "array_append", (const Expr *[]){*path, key}, 2)
                  : build_list(&tracker->builder, &key, 1);
    return *path != NULL;
}

static bool track_search(const Tracker *tracker, const AstSearch *ast, const Expr **order) {
    const ExprBuilder *builder = &tracker->builder;
    const Expr *key = NULL;
    if (ast->depth_first)
        return build_key(tracker, "search", ast->by, NULL, &key) &&
               extend_path(tracker, key, order);
    const Expr *depth = build_constant(builder, value_integer(type_of(TYPE_INT64), *order ? 1 : 0));
    TRY(depth);
    if (*order) {
        const Expr *terms[] = {build_field_at(builder, *order, 0), depth};
        TRY(terms[0] && (depth = build_call(builder, "+", terms, 2)));
    }
    return build_key(tracker, "search", ast->by, depth, order);
}

static bool track_cycle(const Tracker *tracker, const AstCycle *ast, const Expr **mark,
                        const Expr **path) {
    const ExprBuilder *builder = &tracker->builder;
    Scope no_columns = {0};
    Clause clause = {.binder = tracker->binder, .scope = &no_columns, .name = "CYCLE"};
    const Expr *key = NULL, *choice[3];
    TRY(build_key(tracker, "cycle", ast->by, NULL, &key));
    TRY(bind_expr(&clause, ast->value, &choice[1]) &&
        bind_expr(&clause, ast->otherwise, &choice[2]));
    TRY(build_common_type(builder, &choice[1], 2, "CYCLE"));
    *mark = choice[2];
    if (*path) {
        TRY(choice[0] = build_call(builder, "list_contains", (const Expr *[]){*path, key}, 2));
        TRY(*mark = build_case(builder, choice, COUNT_OF(choice)));
    }
    return extend_path(tracker, key, path);
}

// The last of each branch's expressions are the added columns.
static bool track(Binder *binder, const AstCte *ast, const NamedColumns *names, SetOperand *term) {
    for (uint32_t i = 0; i < term->branches.count; i++) {
        Tracker tracker = {.binder = binder,
                           .builder = builder_at(binder, ast->name.position),
                           .names = names,
                           .row = term->branches.items[i].exprs};
        const Expr **added = tracker.row.items + tracker.row.count - search_column_count(ast);
        if (ast->search) TRY(track_search(&tracker, ast->search, added++));
        if (ast->cycle) TRY(track_cycle(&tracker, ast->cycle, &added[0], &added[1]));
    }
    return true;
}

bool search_extend_start(Binder *binder, const AstCte *ast, SetOperand *start) {
    const Planner *planner = binder->planner;
    TRY(check_cte_columns(binder, ast, operand_width(start)));
    NamedColumns names = {0};
    for (uint32_t i = 0; i < operand_width(start); i++) {
        NamedColumn column = start->names.columns.items[i];
        if (i < ast->columns.count) column.name = ast->columns.items[i].text;
        TRY(named_columns_add(planner, &names, column));
    }
    AstName added[MAX_ADDED];
    uint32_t count = added_names(ast, added);
    for (uint32_t b = 0; b < start->branches.count; b++)
        for (uint32_t i = 0; i < count; i++)
            TRY(PLAN_PUSH(planner, &start->branches.items[b].exprs, NULL));
    TRY(track(binder, ast, &names, start));
    for (uint32_t i = 0; i < count; i++) {
        if (named_columns_match(&names, &added[i]).quality == MATCH_FOLDED)
            return FAIL_AT(binder->err, added[i].position, SQLSTATE_SYNTAX_ERROR,
                           "column name \"%s\" already used in WITH query column list",
                           added[i].text);
        TRY(named_columns_add(planner, &names, (NamedColumn){.name = added[i].text}));
    }
    start->names = names;
    return true;
}

bool search_advance_step(Binder *binder, const AstCte *ast, const SetOperand *start,
                         SetOperand *step) {
    ExprBuilder builder = builder_at(binder, ast->name.position);
    TRY(check_operand_widths(&builder, "UNION", operand_width(start), operand_width(step)));
    return track(binder, ast, &start->names, step);
}

// ---- The step's text

// What the item of FROM calls the query, or NULL if it does not name it.
static const AstName *find_own_name(const AstCte *ast, const AstTable *table) {
    if (table->kind == AST_TABLE_JOIN) {
        const AstName *name = find_own_name(ast, table->join.left);
        return name ? name : find_own_name(ast, table->join.right);
    }
    if (table->kind != AST_TABLE_NAMED || table->names.count != 1 ||
        strcmp(table->names.items[0].text, ast->name.text) != 0)
        return NULL;
    return table->alias.text ? &table->alias : table->names.items;
}

static AstExpr *new_column(const Planner *planner, AstName table, AstName name) {
    AstExpr column = {.kind = AST_COLUMN, .position = name.position};
    if (!PLAN_PUSH(planner, &column.names, table) || !PLAN_PUSH(planner, &column.names, name))
        return NULL;
    return arena_copy(planner->arena, &column, sizeof column, planner->err);
}

// Puts `node`, with the arguments `*left` and `right`, in the place of `*left`.
static bool join_operands(const Planner *planner, AstExpr node, AstExpr **left, AstExpr *right) {
    TRY(PLAN_PUSH(planner, &node.args, *left) && PLAN_PUSH(planner, &node.args, right));
    return (*left = arena_copy(planner->arena, &node, sizeof node, planner->err)) != NULL;
}

static bool stop_at_cycle(const Planner *planner, const AstCycle *ast, AstName table,
                          AstSelect *step) {
    AstExpr *condition = new_column(planner, table, ast->mark);
    TRY(condition);
    TRY(join_operands(planner, (AstExpr){.kind = AST_OPERATOR, .text = "<>"}, &condition,
                      ast->value));
    if (step->where)
        TRY(join_operands(planner, (AstExpr){.kind = AST_AND}, &condition, step->where));
    step->where = condition;
    return true;
}

bool search_carry_columns(const Binder *binder, const AstCte *ast, const AstQuery **step) {
    const Planner *planner = binder->planner;
    AstQuery *copy = arena_copy(planner->arena, *step, sizeof *copy, planner->err);
    TRY(copy);
    AstSelect *select = &copy->select;
    const AstName *table = NULL;
    for (uint32_t i = 0; copy->kind == AST_QUERY_SELECT && i < select->from.count && !table; i++)
        table = find_own_name(ast, select->from.items[i]);
    if (!table)
        return FAIL_AT(binder->err, copy->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "with a SEARCH or CYCLE clause, the recursive reference to WITH query "
                       "\"%s\" must be at the top level of its right-hand SELECT",
                       ast->name.text);
    select->items = (AstSelectList){0};
    for (uint32_t i = 0; i < (*step)->select.items.count; i++)
        TRY(PLAN_PUSH(planner, &select->items, (*step)->select.items.items[i]));
    AstName added[MAX_ADDED];
    for (uint32_t i = 0, count = added_names(ast, added); i < count; i++) {
        AstSelectItem item = {.expr = new_column(planner, *table, added[i])};
        TRY(item.expr && PLAN_PUSH(planner, &select->items, item));
    }
    *step = copy;
    return !ast->cycle || stop_at_cycle(planner, ast->cycle, *table, select);
}
