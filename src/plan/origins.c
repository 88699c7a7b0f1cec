#include "plan/origins.h"

#include "plan/sides.h"

#include <strings.h>

typedef struct Tracer {
    const Planner *planner;
    ARRAY(PlanNode *) shares; // Those that have been passed.
} Tracer;

// What is known of one of a node's outputs.
typedef struct Traced {
    const Origin *origin;
    bool has_twin;
    ColumnId twin; // It has been added to the node's outputs. Pruning removes it if it is not used.
} Traced;

static bool trace(Tracer *tracer, PlanNode *node, ColumnId column, Traced *out);

static Type column_type(const Tracer *tracer, ColumnId column) {
    return tracer->planner->plan->columns.items[column].type;
}

// Nodes may share the array of a list, so it is never added to in place.
static bool add_column(const Tracer *tracer, ColumnList *list, ColumnId column) {
    list->capacity = list->count;
    return PLAN_PUSH(tracer->planner, list, column);
}

static bool allow_null(const Tracer *tracer, Traced *traced) {
    if (!traced->origin || !traced->origin->is_required) return true;
    Origin *copy =
        arena_copy(tracer->planner->arena, traced->origin, sizeof *copy, tracer->planner->err);
    TRY(traced->origin = copy);
    copy->is_required = false;
    return true;
}

static bool is_twin_of(const TableColumn *twin, const TableColumn *column) {
    size_t prefix = strlen(TWIN_PREFIX);
    return twin->is_twin && strncmp(twin->name, TWIN_PREFIX, prefix) == 0 &&
           strcmp(twin->name + prefix, column->name) == 0;
}

static bool trace_scan(const Tracer *tracer, PlanNode *node, ColumnId column, Traced *out) {
    ScanPlan *scan = &node->scan;
    const Table *table = scan->table;
    uint32_t at = column_list_find(scan->columns, column);
    const TableColumn *source = &table->columns[scan->positions.items[at]];
    out->origin = source->origin;
    if (!origin_has_twin(source->type, source->origin)) return true;
    uint32_t position = 0;
    while (position < table->column_count && !is_twin_of(&table->columns[position], source))
        position++;
    if (position == table->column_count) return true;

    out->has_twin = true;
    for (uint32_t i = 0; i < scan->positions.count; i++) {
        out->twin = scan->columns.items[i];
        if (scan->positions.items[i] == position) return true;
    }
    return column_new(tracer->planner, source->name, table->columns[position].type, &out->twin) &&
           add_column(tracer, &scan->columns, out->twin) &&
           PLAN_PUSH(tracer->planner, &scan->positions, position) &&
           add_column(tracer, &node->outputs, out->twin) &&
           scan_keep_columns(tracer->planner, node, NULL);
}

static bool trace_definition(Tracer *tracer, PlanNode *node, ColumnId column, Traced *out) {
    const Planner *planner = tracer->planner;
    const Expr *expr = node_definition(node, column);
    if (!expr || expr->kind != EXPR_COLUMN) return true;
    TRY(trace(tracer, node_input(node), expr->column, out));
    if (node->kind == PLAN_AGGREGATE) out->has_twin = false; // It would split the groups.
    if (!out->has_twin) return true;
    const Expr *twin = column_expr(planner, out->twin, 0);
    node->outputs.capacity = node->outputs.count;
    return column_like(planner, out->twin, &out->twin) &&
           project_column(planner, node, out->twin, twin);
}

// For a node that hands its inputs' columns on under their own ids.
static bool trace_through(Tracer *tracer, PlanNode *node, ColumnId column, Traced *out) {
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        PlanNode *input = node->inputs.items[i];
        if (!node_has_output(input, column)) continue;
        TRY(trace(tracer, input, column, out));
        if (out->has_twin && !node_has_output(node, out->twin))
            TRY(add_column(tracer, &node->outputs, out->twin));
        bool is_padded = node->kind == PLAN_JOIN && join_supplies_nulls(node->join.kind, (Side)i);
        return !is_padded || allow_null(tracer, out);
    }
    return true;
}

static bool trace_reuse(Tracer *tracer, PlanNode *node, ColumnId column, Traced *out) {
    ColumnId source = node->reuse.sources.items[column_list_find(node->outputs, column)];
    for (uint32_t i = 0; i < tracer->shares.count; i++) {
        const PlanNode *share = tracer->shares.items[i];
        if (share->share.id != node->reuse.id) continue;
        TRY(trace(tracer, share->inputs.items[1], source, out));
        return !out->has_twin || (add_column(tracer, &node->reuse.sources, out->twin) &&
                                  column_like(tracer->planner, out->twin, &out->twin) &&
                                  add_column(tracer, &node->outputs, out->twin));
    }
    return true;
}

static bool trace_union(Tracer *tracer, PlanNode *node, ColumnId column, Traced *out) {
    const Planner *planner = tracer->planner;
    ColumnList *sources = node->union_all.sources.items;
    uint32_t at = column_list_find(node->outputs, column);
    ColumnList twins = {0};
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        Traced branch;
        TRY(trace(tracer, node->inputs.items[i], sources[i].items[at], &branch));
        if (i == 0) *out = branch;
        TRY(origin_merge(column_type(tracer, column), out->origin, branch.origin, planner->arena,
                         &out->origin, planner->err));
        out->has_twin =
            out->has_twin && branch.has_twin &&
            type_equal(column_type(tracer, out->twin), column_type(tracer, branch.twin));
        TRY(PLAN_PUSH(planner, &twins, branch.twin));
    }
    if (!out->has_twin) return true;
    for (uint32_t i = 0; i < twins.count; i++)
        TRY(add_column(tracer, &sources[i], twins.items[i]));
    return column_like(planner, out->twin, &out->twin) &&
           add_column(tracer, &node->outputs, out->twin);
}

static bool trace(Tracer *tracer, PlanNode *node, ColumnId column, Traced *out) {
    *out = (Traced){0};
    switch (node->kind) {
    case PLAN_SCAN: return trace_scan(tracer, node, column, out);
    case PLAN_PROJECT:
    case PLAN_AGGREGATE: return trace_definition(tracer, node, column, out);
    case PLAN_UNION: return trace_union(tracer, node, column, out);
    case PLAN_REUSE: return trace_reuse(tracer, node, column, out);
    case PLAN_SHARE:
        return PLAN_PUSH(tracer->planner, &tracer->shares, node) &&
               trace_through(tracer, node, column, out);
    case PLAN_VALUES:
    case PLAN_RECURSION: return true;
    default: return trace_through(tracer, node, column, out);
    }
}

// Whether the origin still says what the twin's numbers mean, which a merged one may not.
static bool explains_twin(const OriginSearch *search, const Origin *origin, Type type, Type twin) {
    if (!type_is_nested(type)) {
        if (type.id == twin.id) return true;
        return origin && origin_is_finer_than_sql(origin) &&
               (search->wants_int96 || origin->form != STORED_AS_INT96);
    }
    for (uint32_t i = 0; i < type.child_count; i++)
        if (!explains_twin(search, origin_child(origin, i), type.children[i].type,
                           twin.children[i].type))
            return false;
    return true;
}

static bool is_kept(const OriginSearch *search, const char *name) {
    for (uint32_t i = 0; i < search->kept_names.count; i++)
        if (strcasecmp(search->kept_names.items[i], name) == 0) return true;
    return false;
}

bool trace_origins(const Planner *planner, OriginSearch *search) {
    Plan *plan = planner->plan;
    Tracer tracer = {.planner = planner};
    ColumnList results = plan->root->outputs;
    TRY(search->origins = (const Origin **)arena_array(planner->arena, results.count,
                                                       sizeof(Origin *), planner->err));
    TRY(results.items = arena_copy(planner->arena, results.items, results.count * sizeof(ColumnId),
                                   planner->err));
    PlanNode *chosen = node_new(planner, PLAN_PROJECT, plan->root);
    TRY(chosen);
    for (uint32_t i = 0; i < results.count; i++) {
        ColumnId column = results.items[i];
        Traced traced;
        tracer.shares.count = 0;
        TRY(trace(&tracer, plan->root, column, &traced));
        search->origins[i] = traced.origin;
        if (traced.has_twin && !is_kept(search, plan->result_names[i]) &&
            explains_twin(search, traced.origin, column_type(&tracer, column),
                          column_type(&tracer, traced.twin)))
            column = traced.twin;
        ColumnId output;
        TRY(column_like(planner, column, &output));
        TRY(project_column(planner, chosen, output, column_expr(planner, column, 0)));
    }
    plan->root = chosen;
    return true;
}
