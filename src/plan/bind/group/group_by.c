// Binds a GROUP BY clause into keys and grouping sets, and binds calls of GROUPING.
#include "plan/bind/binder.h"

// PostgreSQL's limits.
enum { MAX_GROUPING_SETS = 4096, MAX_CUBE_ELEMENTS = 12, MAX_GROUPING_ARGUMENTS = 31 };

// Counts each key of each set. Thousands of sets of thousands of keys would never run.
enum { MAX_SET_CELLS = 1000 * 1000 };

typedef ARRAY(uint32_t) KeyList; // Numbers of keys, perhaps repeated.
typedef ARRAY(KeyList) SetList;

typedef struct GroupBy {
    const Clause *clause;
    NamedColumns *list;
    Grouping *grouping;
    bool has_sets;
} GroupBy;

static bool makes_sets(const AstExpr *ast) {
    return ast->kind == AST_ROLLUP || ast->kind == AST_CUBE || ast->kind == AST_GROUPING_SETS;
}

static bool fail_too_many_sets(Error *err) {
    return FAIL(err, SQLSTATE_STATEMENT_TOO_COMPLEX, "too many grouping sets present (maximum %d)",
                MAX_GROUPING_SETS);
}

static bool add_set(const Planner *planner, SetList *sets, KeyList keys) {
    if (sets->count == MAX_GROUPING_SETS) return fail_too_many_sets(planner->err);
    return PLAN_PUSH(planner, sets, keys);
}

static bool append_keys(const Planner *planner, KeyList *to, KeyList keys) {
    for (uint32_t i = 0; i < keys.count; i++)
        TRY(PLAN_PUSH(planner, to, keys.items[i]));
    return true;
}

// One key, or a list of them in parentheses.
static bool bind_keys(const GroupBy *by, const AstExpr *ast, KeyList *out) {
    if (ast->kind == AST_ROW) {
        for (uint32_t i = 0; i < ast->args.count; i++)
            TRY(bind_keys(by, ast->args.items[i], out));
        return true;
    }
    const Planner *planner = by->clause->binder->planner;
    const Expr *key = NULL;
    uint32_t number = 0;
    TRY(bind_group_item(by->clause, ast, by->list, by->has_sets, &key));
    TRY(grouping_add_key(planner, by->grouping, key, &number));
    return PLAN_PUSH(planner, out, number);
}

// Each set is a prefix of the one list, so none of them may grow.
static bool bind_rollup(const GroupBy *by, const AstExpr *ast, SetList *out) {
    const Planner *planner = by->clause->binder->planner;
    KeyList keys = {0}, ends = {0};
    for (uint32_t i = 0; i < ast->args.count; i++) {
        TRY(PLAN_PUSH(planner, &ends, keys.count));
        TRY(bind_keys(by, ast->args.items[i], &keys));
    }
    TRY(add_set(planner, out, keys));
    for (uint32_t i = ends.count; i-- > 0;)
        TRY(add_set(planner, out, (KeyList){.items = keys.items, .count = ends.items[i]}));
    return true;
}

static bool bind_cube(const GroupBy *by, const AstExpr *ast, SetList *out) {
    const Planner *planner = by->clause->binder->planner;
    uint32_t count = ast->args.count;
    if (count > MAX_CUBE_ELEMENTS)
        return FAIL_AT(planner->err, ast->position, SQLSTATE_TOO_MANY_COLUMNS,
                       "CUBE is limited to %d elements", MAX_CUBE_ELEMENTS);
    KeyList elements[MAX_CUBE_ELEMENTS] = {0};
    for (uint32_t i = 0; i < count; i++)
        TRY(bind_keys(by, ast->args.items[i], &elements[i]));
    for (uint32_t absent = 0; absent < 1u << count; absent++) {
        KeyList keys = {0};
        for (uint32_t i = 0; i < count; i++)
            if (!(absent >> (count - 1 - i) & 1)) TRY(append_keys(planner, &keys, elements[i]));
        TRY(add_set(planner, out, keys));
    }
    return true;
}

// Adds the sets that one item stands for.
static bool bind_item(const GroupBy *by, const AstExpr *ast, SetList *out) {
    if (ast->kind == AST_ROLLUP) return bind_rollup(by, ast, out);
    if (ast->kind == AST_CUBE) return bind_cube(by, ast, out);
    if (ast->kind == AST_GROUPING_SETS) {
        for (uint32_t i = 0; i < ast->args.count; i++)
            TRY(bind_item(by, ast->args.items[i], out));
        return true;
    }
    KeyList keys = {0};
    return bind_keys(by, ast, &keys) && add_set(by->clause->binder->planner, out, keys);
}

static bool has_set(const Grouping *grouping, const bool *set) {
    for (uint32_t i = 0; i < grouping->sets.count; i++)
        if (memcmp(grouping->sets.items[i], set, grouping->plan.keys.count * sizeof *set) == 0)
            return true;
    return false;
}

// Each way to take one set from every item makes a grouping set.
static bool multiply(const Planner *planner, const SetList *items, uint32_t item_count,
                     bool distinct, Grouping *grouping) {
    uint64_t count = 1;
    for (uint32_t i = 0; i < item_count && count <= MAX_GROUPING_SETS; i++)
        count *= items[i].count;
    uint32_t key_count = grouping->plan.keys.count;
    if (count > MAX_GROUPING_SETS) return fail_too_many_sets(planner->err);
    if (count * MAX(key_count, item_count) > MAX_SET_CELLS)
        return FAIL(planner->err, SQLSTATE_STATEMENT_TOO_COMPLEX,
                    "the grouping sets have too many keys");
    for (uint64_t way = 0; way < count; way++) {
        bool *set = arena_array(planner->arena, key_count, sizeof *set, planner->err);
        TRY(set);
        uint64_t choices = way;
        for (uint32_t i = item_count; i-- > 0; choices /= items[i].count) {
            KeyList keys = items[i].items[choices % items[i].count];
            for (uint32_t k = 0; k < keys.count; k++)
                set[keys.items[k]] = true;
        }
        if (!distinct || !has_set(grouping, set)) TRY(PLAN_PUSH(planner, &grouping->sets, set));
    }
    if (grouping->sets.count == 1) grouping->sets.count = 0;
    return true;
}

// The keys of GROUP BY ALL are the columns that vary from row to row.
static bool group_by_all(const GroupBy *by) {
    for (uint32_t i = 0; i < by->list->columns.count; i++) {
        NamedColumn *column = &by->list->columns.items[i];
        TRY(column_check_readable(column, 0, by->clause->binder->err));
        const Expr *key = column->expr;
        if (expr_find_column(key, by->grouping->first_output) ||
            find_deferred(key, DEFERRED_WINDOW))
            continue;
        if (!expr_find_column(key, 0) && !find_deferred(key, DEFERRED_SET)) continue;
        uint32_t number = 0;
        TRY(reuse_list_column(by->clause, column, key->position, &key));
        TRY(grouping_add_key(by->clause->binder->planner, by->grouping, key, &number));
    }
    return true;
}

bool bind_group_by(const Clause *clause, const AstSelect *ast, NamedColumns *list,
                   Grouping *grouping) {
    const Planner *planner = clause->binder->planner;
    GroupBy by = {.clause = clause, .list = list, .grouping = grouping};
    if (ast->group_by_all) return group_by_all(&by);
    uint32_t count = ast->group_by.count;
    if (count == 0) return true;
    for (uint32_t i = 0; i < count; i++)
        by.has_sets |= makes_sets(ast->group_by.items[i]);
    SetList *items = arena_array(planner->arena, count, sizeof *items, planner->err);
    TRY(items);
    for (uint32_t i = 0; i < count; i++)
        TRY(bind_item(&by, ast->group_by.items[i], &items[i]));
    return !by.has_sets || multiply(planner, items, count, ast->group_distinct, grouping);
}

static bool add_grouping_call(const Planner *planner, Grouping *grouping, GroupingCall *call) {
    for (uint32_t i = 0; i < grouping->calls.count; i++) {
        if (!expr_lists_equal(grouping->calls.items[i].args, call->args)) continue;
        call->output = grouping->calls.items[i].output;
        return true;
    }
    TRY(column_new(planner, "grouping", type_of(TYPE_INT32), &call->output));
    return PLAN_PUSH(planner, &grouping->calls, *call);
}

bool bind_grouping_call(const Clause *clause, const AstExpr *ast, const Expr **out) {
    Binder *binder = clause->binder;
    if (ast->args.count > MAX_GROUPING_ARGUMENTS)
        return FAIL_AT(binder->err, ast->position, SQLSTATE_TOO_MANY_ARGUMENTS,
                       "GROUPING must have fewer than %d arguments", MAX_GROUPING_ARGUMENTS + 1);
    Clause inner = {.binder = binder, .scope = clause->scope, .allows_sets = true};
    GroupingCall call = {0};
    TRY(bind_exprs(&inner, &ast->args, &call.args));

    PlanAggregate as_aggregate = {.call = {.args = call.args.items, .arg_count = call.args.count}};
    clause = aggregate_owner(clause, &as_aggregate);
    if (!clause->grouping)
        return FAIL_AT(binder->err, ast->position, SQLSTATE_GROUPING_ERROR,
                       "grouping operations are not allowed in %s",
                       clause->name ? clause->name : "the arguments of an aggregate");
    TRY(add_grouping_call(binder->planner, clause->grouping, &call));
    *out = column_expr(binder->planner, call.output, ast->position);
    return *out != NULL;
}
