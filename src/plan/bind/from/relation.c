#include "plan/bind/from/relation.h"

#include "catalog/inventory/oid.h"
#include "catalog/users/privileges.h"
#include "plan/barrier.h"
#include "plan/bind/expression/constant.h"
#include "sql/parser.h"

// The total height of the views within one another, which adds to the depth of the binder's stack.
enum { MAX_VIEW_HEIGHT = SQL_MAX_DEPTH / 2 };

// Views that each read the one before twice double the plan, so a use counts as this many nodes.
enum { VIEW_USE_NODES = 400 };

// ---- Views

static bool check_may_open(Binder *binder, const OpenView *open) {
    const CatalogRelation *view = open->relation;
    for (const OpenView *outer = open->parent; outer; outer = outer->parent)
        if (outer->relation->id == view->id &&
            outer->relation->schema.transaction == view->schema.transaction)
            return FAIL(binder->err, SQLSTATE_INVALID_OBJECT_DEFINITION,
                        "infinite recursion detected in view \"%s\"", view->name);
    if (open->total_height > MAX_VIEW_HEIGHT)
        return FAIL(binder->err, SQLSTATE_STATEMENT_TOO_COMPLEX,
                    "views are nested more than %d levels deep", MAX_VIEW_HEIGHT);
    return count_repeated_nodes(binder, VIEW_USE_NODES, 0);
}

static bool parse_view(const Binder *binder, const CatalogRelation *view, const AstQuery **out) {
    const char *text = view->view->statement;
    AstStatementList parsed;
    TRY(sql_parse(text, strlen(text), binder->planner->arena, &parsed, binder->err));
    if (parsed.count != 1 || parsed.items[0]->kind != AST_STATEMENT_CREATE_VIEW)
        return FAIL(binder->err, SQLSTATE_DATA_CORRUPTED,
                    "the definition of view \"%s\" is damaged", view->name);
    *out = parsed.items[0]->query;
    return true;
}

bool bind_view(Binder *binder, const CatalogRelation *view, Source *source) {
    const CatalogSession *outside = binder->catalog;
    const AstQuery *query = NULL;
    TRY(parse_view(binder, view, &query));
    OpenView open = {.parent = outside->open_view, .relation = view, .total_height = query->height};
    if (open.parent) open.total_height += open.parent->total_height;
    TRY(check_may_open(binder, &open));

    CatalogSession inside = *outside;
    inside.open_view = &open;
    TRY(view_role(outside, view, &inside.role, binder->err));
    binder->catalog = &inside;
    BoundQuery bound;
    bool is_bound = bind_query(binder, query, NULL, &bound);
    binder->catalog = outside;
    TRY(is_bound);
    if (!session_sees_as_much(outside, inside.role)) TRY(add_barrier(binder->planner, &bound.node));

    // A `*` over a file shows what the file holds now.
    bool is_same = bound.columns.columns.count == view->view->columns.count;
    for (uint32_t i = 0; is_same && i < bound.columns.columns.count; i++) {
        const ViewColumn *declared = &view->view->columns.items[i];
        NamedColumn column = bound.columns.columns.items[i];
        is_same = strcmp(column.name, declared->query_name) == 0;
        column.name = declared->name;
        TRY(PLAN_PUSH(binder->planner, &source->columns, column));
    }
    source->node = bound.node;
    return is_same || FAIL(binder->err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                           "the columns of view \"%s\" have changed since it was made", view->name);
}

// ---- What a view remembers of the relations that it reads

static int32_t column_id(const CatalogRelation *relation, uint32_t position) {
    return relation->view ? (int32_t)position + 1
                          : relation->definition->columns.items[position].id.id;
}

static bool note_use(const Binder *binder, const char *key, const CatalogRelation *relation) {
    NamedRelations *named = binder->catalog->named;
    named->has_view |= relation->kind == RELATION_VIEW;
    if (view_uses_find(&named->uses, key)) return true;
    ViewUse use = {.written = key,
                   .datastore = relation->schema.datastore,
                   .id = relation->id,
                   .schema = relation->schema.name,
                   .name = relation->name};
    for (uint32_t i = 0; i < relation_column_count(relation); i++) {
        UsedColumn column = {.name = relation_column_name(relation, i),
                             .id = column_id(relation, i)};
        TRY(PLAN_PUSH(binder->planner, &use.columns, column));
    }
    return PLAN_PUSH(binder->planner, &named->uses, use);
}

// A dropped column keeps its name, so that the name cannot come to mean another.
static bool show_remembered_columns(const Binder *binder, const ViewUse *use,
                                    const CatalogRelation *relation, Source *source) {
    const NamedColumn *present = source->columns.items;
    uint32_t count = relation_column_count(relation);
    if (use->id == 0) return true;
    Source seen = {0};
    for (uint32_t i = 0; i < use->columns.count; i++) {
        const UsedColumn *used = &use->columns.items[i];
        uint32_t at = i < count && column_id(relation, i) == used->id ? i : 0;
        while (at < count && column_id(relation, at) != used->id)
            at++;
        NamedColumn column = {.unsupported = "it has been dropped"};
        if (at < count) column = present[at];
        column.name = used->name;
        TRY(PLAN_PUSH(binder->planner, &seen.columns, column));
    }
    for (uint32_t i = count; i < source->columns.count; i++) // The hidden ones.
        TRY(PLAN_PUSH(binder->planner, &seen.columns, present[i]));
    source->columns = seen.columns;
    return true;
}

// ---- Tables

static bool open_past(Binder *binder, const AstAsOf *as_of, const CatalogRelation *relation,
                      const Table **out) {
    Value value;
    Clause clause = {.binder = binder, .scope = &(Scope){0}, .name = "AS OF"};
    TRY(bind_constant(&clause, as_of->value, as_of->is_time ? TYPE_TIMESTAMPTZ : TYPE_INT64,
                      &value));
    if (value.is_null && has_placeholders(binder)) // It is described as it is now.
        return relation_open_table(binder->catalog, relation, binder->planner->arena, out,
                                   binder->err);
    if (value.is_null)
        return FAIL_AT(binder->err, ast_start(as_of->value), SQLSTATE_INVALID_PARAMETER_VALUE,
                       "the %s to read a table at cannot be null",
                       as_of->is_time ? "time" : "version");
    return relation_open_past(binder->catalog, relation, as_of->is_time, value.as.i64,
                              binder->planner->arena, out, binder->err);
}

// Columns can be qualified by where the relation was found.
static bool set_path(const Binder *binder, const AstTable *ast, const char *key,
                     const CatalogSchema *schema, Source *source) {
    const char *datastore = schema->datastore, *name = schema->name;
    const OpenView *open = binder->catalog->open_view;
    if (open) {
        const ViewUse *use = view_uses_find(&open->relation->view->uses, key);
        name = use->schema; // As it was called then.
    }
    if (!datastore) return true;
    TRY(PLAN_PUSH(binder->planner, &source->path, name_quoted(datastore)));
    TRY(PLAN_PUSH(binder->planner, &source->path, name_quoted(name)));
    return PLAN_PUSH(binder->planner, &source->path, *name_last(&ast->names));
}

static void number_columns(uint32_t oid, Source *source) {
    int32_t number = 0;
    for (uint32_t i = 0; i < source->columns.count; i++) {
        NamedColumn *column = &source->columns.items[i];
        column->source = column->hidden ? (ColumnSource){0} : column_source(oid, ++number);
    }
}

bool bind_relation(Binder *binder, const AstTable *ast, const CatalogRelation *relation,
                   Source *source) {
    Arena *arena = binder->planner->arena;
    if (relation->kind != RELATION_VIEW || ast->as_of) {
        const Table *table = NULL;
        TRY(ast->as_of
                ? open_past(binder, ast->as_of, relation, &table)
                : relation_open_table(binder->catalog, relation, arena, &table, binder->err));
        TRY(source_scan_table(binder->planner, table, source));
    } else if (!bind_view(binder, relation, source)) {
        binder->err->position = name_last(&ast->names)->position; // Not one in the view's text.
        return false;
    }
    const char *key = view_use_key(&ast->names, arena, binder->err);
    TRY(key && set_path(binder, ast, key, &relation->schema, source));
    const OpenView *open = binder->catalog->open_view;
    if (!open) {
        number_columns(relation_oid(binder->catalog->catalog, relation), source);
        return note_use(binder, key, relation);
    }
    return ast->as_of ||
           show_remembered_columns(binder, view_uses_find(&open->relation->view->uses, key),
                                   relation, source);
}
