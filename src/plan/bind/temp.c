// A temporary table is scanned like any other. A view's query is bound anew at each use.
#include "plan/bind/temp.h"

#include "plan/bind/table_function.h"

// The total height of the views within one another, which adds to the depth of the binder's stack.
enum { MAX_VIEW_HEIGHT = SQL_MAX_DEPTH / 2 };

// Views that each read the one before twice double the plan, so a use counts as this many nodes.
enum { VIEW_USE_NODES = 400 };

typedef struct OpenView {
    const struct OpenView *parent;
    const TempRelation *view;
    uint32_t total_height;
} OpenView;

const TempRelation *find_temp_relation(const Binder *binder, const AstNameList *name) {
    const OpenView *open = binder->catalog->open_view;
    return temp_schema_resolve(binder->catalog->temp, open ? &open->view->uses : NULL, name);
}

static bool check_may_open(Binder *binder, const OpenView *open) {
    for (const OpenView *outer = open->parent; outer; outer = outer->parent)
        if (outer->view == open->view)
            return FAIL(binder->err, SQLSTATE_INVALID_OBJECT_DEFINITION,
                        "infinite recursion detected in view \"%s\"", open->view->name);
    if (open->total_height > MAX_VIEW_HEIGHT)
        return FAIL(binder->err, SQLSTATE_STATEMENT_TOO_COMPLEX,
                    "views are nested more than %d levels deep", MAX_VIEW_HEIGHT);
    return count_repeated_nodes(binder, VIEW_USE_NODES, 0);
}

static bool bind_view(Binder *binder, const TempRelation *view, Source *source) {
    const CatalogSession *outside = binder->catalog;
    const AstQuery *query = view->definition->query;
    OpenView open = {.parent = outside->open_view, .view = view, .total_height = query->height};
    if (open.parent) open.total_height += open.parent->total_height;
    TRY(check_may_open(binder, &open));

    CatalogSession inside = *outside;
    inside.open_view = &open;
    binder->catalog = &inside;
    BoundQuery bound;
    bool is_bound = bind_query(binder, query, NULL, &bound);
    binder->catalog = outside;
    TRY(is_bound);

    // A `*` over a file shows what the file holds now.
    const MemoryRows *declared = view->rows;
    uint32_t named_count = view->definition->names.count;
    bool is_same = bound.columns.columns.count == declared->column_count;
    for (uint32_t i = 0; is_same && i < declared->column_count; i++) {
        NamedColumn column = bound.columns.columns.items[i];
        is_same = i < named_count || strcmp(column.name, declared->columns[i].name) == 0;
        column.name = declared->columns[i].name;
        TRY(PLAN_PUSH(binder->planner, &source->columns, column));
    }
    source->node = bound.node;
    return is_same || FAIL(binder->err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                           "the columns of view \"%s\" have changed since it was made", view->name);
}

// A view goes on seeing only the columns that the relation had when the view was made.
static bool note_use(const Binder *binder, const TempRelation *relation, Source *source) {
    const CatalogSession *catalog = binder->catalog;
    if (catalog->open_view) {
        const TempUse *use = temp_uses_find(&catalog->open_view->view->uses, relation->name);
        source->columns.count = MIN(source->columns.count, use->column_count);
        return true;
    }
    TempUse use = {.name = relation->name, .column_count = source->columns.count};
    return temp_uses_find(catalog->temp_uses, use.name) ||
           PLAN_PUSH(binder->planner, catalog->temp_uses, use);
}

bool bind_temp_relation(Binder *binder, const TempRelation *relation, int32_t position,
                        Source *source) {
    if (!temp_is_view(relation)) {
        const Table *table = NULL;
        TRY(memory_table(relation->rows, relation->name, binder->planner->arena, &table,
                         binder->err));
        TRY(source_scan_table(binder->planner, table, source));
    } else if (!bind_view(binder, relation, source)) {
        binder->err->position = position; // The view's own text is not the statement's.
        return false;
    }
    return note_use(binder, relation, source);
}
