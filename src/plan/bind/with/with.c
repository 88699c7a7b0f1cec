// Binds WITH clauses and the names that refer to their queries. How those run is up to cte.c.
#include "plan/bind/with/recursion.h"
#include "plan/bind/with/search.h"
#include "plan/decorrelate/decorrelate.h"

// Under RECURSIVE a query may use a later one, which is then bound in the middle of it. This bounds
// the total height of the queries that are waiting so.
enum { MAX_FORWARD_HEIGHT = SQL_MAX_DEPTH / 4 };

typedef struct WithItem {
    const AstCte *ast;
    bool is_started;
    SelfReference self;
    Cte *cte; // NULL until it is bound.
    NamedColumns columns;
    uint32_t *positions; // For each of `columns`, among the outputs of its plan.
} WithItem;

typedef struct With {
    Scope scope;        // What its queries see: each other, and the enclosing queries.
    NamedColumns names; // Of the items that can be referred to so far.
    WithItem *items;
    bool is_recursive;
    WithItem *current; // The innermost that is being bound.
} With;

bool check_cte_columns(const Binder *binder, const AstCte *ast, uint32_t width) {
    if (ast->columns.count <= width) return true;
    return FAIL_AT(binder->err, ast->name.position, SQLSTATE_INVALID_COLUMN_REFERENCE,
                   "WITH query \"%s\" has %u columns available but %u columns specified",
                   ast->name.text, width, ast->columns.count);
}

static bool name_columns(const Binder *binder, WithItem *item, const BoundQuery *query) {
    const Planner *planner = binder->planner;
    AstNameList aliases = item->ast->columns;
    uint32_t width = query->columns.columns.count;
    TRY(check_cte_columns(binder, item->ast, width));
    HashIndex outputs;
    TRY(column_list_index(planner, query->node->outputs, &outputs));

    TRY(item->positions = arena_array(planner->arena, width, sizeof(uint32_t), planner->err));
    for (uint32_t i = 0; i < width; i++) {
        NamedColumn column = query->columns.columns.items[i];
        if (i < aliases.count) column.name = aliases.items[i].text;
        if (column.expr) item->positions[i] = hash_index_first(&outputs, column.expr->column);
        TRY(named_columns_add(planner, &item->columns, column));
    }
    return true;
}

static bool bind_item(Binder *binder, With *with, WithItem *item) {
    WithItem *waiting = with->current;
    with->current = item;
    item->is_started = true;
    item->self.ast = item->ast;
    binder->ctes.open_count++;
    BoundQuery query;
    TRY(bind_query(binder, item->ast->query, &with->scope, &query));
    binder->ctes.open_count--;
    with->current = waiting;
    if (has_search_columns(item->ast) && !item->self.is_used)
        return FAIL_AT(binder->err, item->ast->name.position, SQLSTATE_SYNTAX_ERROR,
                       "WITH query is not recursive");

    TRY(decorrelate(binder->planner, &query.node)); // So that its plan is whole for copying.
    TRY(name_columns(binder, item, &query));
    return cte_define(binder->planner, &binder->ctes, item->ast, query.node, &item->cte);
}

static bool add_name(const Planner *planner, NamedColumns *names, const AstName *name) {
    if (named_columns_match(names, name).quality == MATCH_FOLDED)
        return FAIL_AT(planner->err, name->position, SQLSTATE_DUPLICATE_ALIAS,
                       "WITH query name \"%s\" specified more than once", name->text);
    return named_columns_add(planner, names, (NamedColumn){.name = name->text});
}

bool bind_with(Binder *binder, const AstQuery *query, Scope *scope) {
    const Planner *planner = binder->planner;
    uint32_t count = query->with.count;
    With *with = arena_alloc(planner->arena, sizeof *with, planner->err);
    TRY(with);
    TRY(with->items = arena_array(planner->arena, count, sizeof(WithItem), planner->err));
    scope->with = with;
    with->scope = *scope;
    with->is_recursive = query->recursive;

    NamedColumns all_names = {0};
    for (uint32_t i = 0; i < count; i++) {
        with->items[i].ast = &query->with.items[i];
        TRY(add_name(planner, &all_names, &query->with.items[i].name));
    }
    if (query->recursive) with->names = all_names;
    for (uint32_t i = 0; i < count; i++) {
        WithItem *item = &with->items[i];
        if (!item->is_started) TRY(bind_item(binder, with, item));
        if (!query->recursive) TRY(add_name(planner, &with->names, &item->ast->name));
    }
    return true;
}

WithMatch with_match(const Scope *scope, const AstName *name) {
    WithMatch best = {.quality = MATCH_NONE};
    for (; scope; scope = scope->parent) {
        if (!scope->with) continue;
        ColumnMatch match = named_columns_match(&scope->with->names, name);
        if (match.quality >= best.quality || match.ambiguous) continue;
        best = (WithMatch){.quality = match.quality,
                           .with = scope->with,
                           .index = (uint32_t)(match.column - scope->with->names.columns.items)};
    }
    return best;
}

bool with_list_bound(const Planner *planner, const With *with, AstQuery *query) {
    query->recursive = with->is_recursive;
    for (uint32_t i = 0; i < with->names.columns.count; i++)
        if (with->items[i].cte) TRY(PLAN_PUSH(planner, &query->with, *with->items[i].ast));
    return true;
}

SelfReference *with_self_reference(const Scope *scope, const AstQuery *query) {
    const With *with = scope->parent ? scope->parent->with : NULL;
    if (!with || !with->is_recursive || !with->current || with->current->ast->query != query)
        return NULL;
    return query->set.kind == AST_UNION && !query->set.by_name ? &with->current->self : NULL;
}

static bool bind_forward(Binder *binder, With *with, WithItem *item, int32_t position) {
    if (item->is_started)
        return fail_unsupported(binder, position, "mutual recursion between WITH items");
    binder->forward_height += item->ast->query->height;
    if (binder->forward_height > MAX_FORWARD_HEIGHT)
        return FAIL_AT(binder->err, position, SQLSTATE_STATEMENT_TOO_COMPLEX,
                       "too many WITH queries refer to later ones");
    TRY(bind_item(binder, with, item));
    binder->forward_height -= item->ast->query->height;
    return true;
}

bool bind_with_use(Binder *binder, WithMatch match, int32_t position, Source *out) {
    const Planner *planner = binder->planner;
    WithItem *item = &match.with->items[match.index];
    if (item == match.with->current) return bind_self_reference(binder, &item->self, position, out);
    if (!item->cte) TRY(bind_forward(binder, match.with, item, position));
    TRY(cte_use(planner, &binder->ctes, item->cte, position, &out->node));
    for (uint32_t i = 0; i < item->columns.columns.count; i++) {
        NamedColumn column = item->columns.columns.items[i];
        if (column.expr)
            TRY(column.expr =
                    column_expr(planner, out->node->outputs.items[item->positions[i]], 0));
        TRY(PLAN_PUSH(planner, &out->columns, column));
    }
    return true;
}
