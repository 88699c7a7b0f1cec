// Finds the columns that COLUMNS(...) picks: by a star, a pattern, a list of names or a lambda.
#include "plan/bind/select/columns.h"

#include "expr/simplify/simplify.h"
#include "vector/packed.h"

// Makes list_filter(['a', 'b', ...], lambda) over the names of `all`.
static bool filter_names(const Clause *clause, const NamedColumns *all, AstExpr *lambda,
                         const Expr **out) {
    const Planner *planner = clause->binder->planner;
    AstExpr names = {.kind = AST_ARRAY, .position = lambda->position};
    AstExpr *texts = arena_array(planner->arena, all->columns.count, sizeof *texts, planner->err);
    TRY(texts);
    for (uint32_t i = 0; i < all->columns.count; i++) {
        texts[i] = (AstExpr){.kind = AST_STRING, .text = all->columns.items[i].name};
        TRY(PLAN_PUSH(planner, &names.args, &texts[i]));
    }
    AstCall call = {.name = {.text = "list_filter", .spelling = "list_filter"}};
    AstExpr filter = {.kind = AST_CALL,
                      .position = lambda->position,
                      .call = &call,
                      .args = {.items = (AstExpr *[]){&names, lambda}, .count = 2}};
    return bind_expr(clause, &filter, out);
}

// In `c -> c LIKE 'a%'` the arrow is the first operand of what follows it.
static bool is_lambda(const AstExpr *ast) {
    if (ast->kind == AST_LAMBDA) return true;
    if (ast->kind == AST_OPERATOR && strcmp(ast->text, "->") == 0) return true;
    return ast->args.count > 0 && is_lambda(ast->args.items[0]);
}

// Gives a pattern or a list of names.
static bool bind_selector(Binder *binder, const NamedColumns *all, AstExpr *ast, Value *out) {
    Scope no_columns = {0};
    Clause clause = {.binder = binder, .scope = &no_columns, .name = "COLUMNS"};
    const Expr *expr = NULL;
    TRY(is_lambda(ast) ? filter_names(&clause, all, ast, &expr) : bind_value(&clause, ast, &expr));
    ExprBuilder builder = builder_at(binder, ast->position);
    TRY(check_has_value(&builder, expr));
    TRY(expr_evaluate_constant(expr, binder->planner->arena, out, binder->err));
    Type type = out->type;
    if (!out->is_null && type_is_text(type.id == TYPE_LIST ? type_element(type) : type))
        return true;
    return FAIL_AT(binder->err, ast_start(ast), SQLSTATE_DATATYPE_MISMATCH,
                   "argument of COLUMNS must be a star, a pattern, a list of names or a lambda");
}

static bool match_pattern(const ExprBuilder *builder, const NamedColumns *all, const Expr *pattern,
                          bool *is_picked) {
    for (uint32_t i = 0; i < all->columns.count; i++) {
        const Expr *args[] = {build_text(builder, all->columns.items[i].name), pattern};
        TRY(args[0]);
        const Expr *test = build_call(builder, "regexp_like", args, COUNT_OF(args));
        Value matches;
        TRY(test && expr_evaluate_constant(test, builder->arena, &matches, builder->err));
        is_picked[i] = matches.as.boolean;
    }
    return true;
}

static bool match_names(const ExprBuilder *builder, const NamedColumns *all, Value names,
                        bool *is_picked) {
    PackedList list = packed_list(&names.as.string, 0);
    for (uint32_t i = 0; i < list.count; i++) {
        if (packed_list_is_null(&list, i)) continue;
        String name = packed_list_string(&list, i);
        const char *text =
            arena_text(builder->arena, string_text(&name), name.length, builder->err);
        TRY(text);
        AstName wanted = {.text = text, .spelling = text};
        NameMatch best = named_columns_match(all, &wanted).quality;
        if (best == MATCH_NONE)
            return FAIL_AT(builder->err, builder->position, SQLSTATE_UNDEFINED_COLUMN,
                           "column \"%s\" does not exist", text);
        for (uint32_t k = 0; k < all->columns.count; k++)
            is_picked[k] |= match_name(all->columns.items[k].name, &wanted) == best;
    }
    return true;
}

static bool pick_columns(const Clause *clause, const AstExpr *ast, ColumnsLoop *loop) {
    NamedColumns *out = &loop->columns;
    Binder *binder = clause->binder;
    // The parser adds a second one for `* LIKE`.
    bool has_star = ast->args.count > 0 && ast->args.items[0]->kind == AST_STAR;
    if (ast->args.count != 1 && !(has_star && ast->args.count == 2))
        return FAIL_AT(binder->err, ast->position, SQLSTATE_SYNTAX_ERROR,
                       "COLUMNS takes one argument");
    AstExpr *arg = ast->args.items[ast->args.count - 1];
    if (arg->kind == AST_STAR) return expand_star(clause, arg, out);

    AstExpr star = {.kind = AST_STAR, .position = ast->position};
    NamedColumns all = {0};
    Value selector;
    TRY(expand_star(clause, has_star ? ast->args.items[0] : &star, &all) &&
        bind_selector(binder, &all, arg, &selector));
    ExprBuilder builder = builder_at(binder, ast_start(arg));
    bool *is_picked = arena_array(builder.arena, all.columns.count, sizeof(bool), binder->err);
    TRY(is_picked);
    if (selector.type.id != TYPE_LIST) TRY(loop->pattern = build_constant(&builder, selector));
    TRY(loop->pattern ? match_pattern(&builder, &all, loop->pattern, is_picked)
                      : match_names(&builder, &all, selector, is_picked));
    for (uint32_t i = 0; i < all.columns.count; i++)
        if (is_picked[i]) TRY(named_columns_add(binder->planner, out, all.columns.items[i]));
    return true;
}

static bool find_columns(const Clause *clause, const AstExpr *ast, ColumnsLoop *out) {
    Scope scope = *clause->scope;
    scope.columns_loop = NULL; // For the expressions of REPLACE.
    Clause inner = *clause;
    inner.scope = &scope;
    TRY(pick_columns(&inner, ast, out));
    if (out->columns.columns.count > 0) return true;
    return FAIL_AT(clause->binder->err, ast->position, SQLSTATE_UNDEFINED_COLUMN,
                   "COLUMNS matches no column");
}

bool is_unpacked_columns(const AstExpr *ast) {
    return ast->kind == AST_CALL && strcmp(ast->call->name.text, "*columns") == 0;
}

static bool unpack_columns(const Clause *clause, const AstExpr *ast, ExprList *out) {
    Binder *binder = clause->binder;
    ColumnsLoop found = {0};
    TRY(find_columns(clause, ast, &found));
    for (uint32_t i = 0; i < found.columns.columns.count; i++) {
        const NamedColumn *column = &found.columns.columns.items[i];
        TRY(column_check_readable(column, ast->position, binder->err));
        TRY(PLAN_PUSH(binder->planner, out, column->expr));
    }
    return count_repeated_nodes(binder, found.columns.columns.count, ast->position);
}

bool bind_unpacking(const Clause *clause, const AstExprList *asts, ExprList *out) {
    for (uint32_t i = 0; i < asts->count; i++) {
        AstExprList one = {.items = &asts->items[i], .count = 1};
        TRY(is_unpacked_columns(asts->items[i]) ? unpack_columns(clause, asts->items[i], out)
                                                : bind_exprs(clause, &one, out));
    }
    return true;
}

static bool have_same_names(const NamedColumns *a, const NamedColumns *b) {
    if (a->columns.count != b->columns.count) return false;
    for (uint32_t i = 0; i < a->columns.count; i++)
        if (strcmp(a->columns.items[i].name, b->columns.items[i].name) != 0) return false;
    return true;
}

bool bind_columns(const Clause *clause, const AstExpr *ast, const Expr **out) {
    Binder *binder = clause->binder;
    ColumnsLoop *loop = clause->scope->columns_loop;
    if (is_unpacked_columns(ast))
        return fail_unsupported(binder, ast->position, "*COLUMNS in this place");
    if (!loop) return fail_unsupported(binder, ast->position, "COLUMNS in this place");
    ColumnsLoop own = {0};
    TRY(find_columns(clause, ast, &own));
    NamedColumns picked = own.columns;
    if (loop->columns.columns.count == 0) *loop = own;
    if (!have_same_names(&loop->columns, &picked))
        return FAIL_AT(binder->err, ast->position, SQLSTATE_SYNTAX_ERROR,
                       "the COLUMNS of one expression must match the same columns");
    const NamedColumn *column = &picked.columns.items[loop->index];
    *out = column->expr;
    return column_check_readable(column, ast->position, binder->err) &&
           count_repeated_nodes(binder, picked.columns.count, ast->position);
}

static bool append_group(const ExprBuilder *builder, const ColumnsLoop *loop, int group,
                         Buffer *out) {
    if (!loop->pattern)
        return FAIL_AT(builder->err, builder->position, SQLSTATE_SYNTAX_ERROR,
                       "\\%d in an alias needs COLUMNS with a pattern", group);
    const Expr *args[] = {build_text(builder, loop->columns.columns.items[loop->index].name),
                          loop->pattern,
                          build_constant(builder, value_integer(type_of(TYPE_INT32), group))};
    TRY(args[0] && args[2]);
    const Expr *call = build_call(builder, "regexp_extract", args, COUNT_OF(args));
    Value matched;
    TRY(call && expr_evaluate_constant(call, builder->arena, &matched, builder->err));
    if (!matched.is_null)
        buffer_append(out, string_text(&matched.as.string), matched.as.string.length);
    return true;
}

bool columns_loop_name(const Binder *binder, const ColumnsLoop *loop, const AstName *alias,
                       const char **out) {
    ExprBuilder builder = builder_at(binder, alias->position);
    Buffer name = buffer_new(builder.arena);
    for (const char *at = alias->text ? alias->text : "\\0"; *at; at++) {
        bool is_reference = at[0] == '\\' && at[1] >= '0' && at[1] <= '9';
        if (!is_reference)
            buffer_append_char(&name, *at);
        else if (*++at == '0')
            buffer_append_text(&name, loop->columns.columns.items[loop->index].name);
        else
            TRY(append_group(&builder, loop, *at - '0', &name));
    }
    return (*out = buffer_text(&name, builder.err)) != NULL;
}
