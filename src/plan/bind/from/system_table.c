// Most of these tables are text that is known while binding, so they become VALUES.
#include "plan/bind/from/system_table.h"

#include "catalog/relation.h"
#include "expr/reference.h"

// `names` ends with NULL.
static bool begin_table(const Planner *planner, const char *const *names, Source *source) {
    TRY(source->node = node_new(planner, PLAN_VALUES, NULL));
    for (; *names; names++)
        TRY(source_add_output(planner, source, *names, type_of(TYPE_TEXT)));
    return true;
}

static bool add_row(const Planner *planner, const char *const *texts, size_t count,
                    Source *source) {
    assert(count == source->columns.count);
    ExprBuilder builder = planner_builder(planner, 0);
    for (size_t i = 0; i < count; i++) {
        const Expr *cell =
            texts[i] ? build_text(&builder, texts[i]) : build_null(&builder, type_of(TYPE_TEXT));
        TRY(cell && PLAN_PUSH(planner, &source->node->values.cells, cell));
    }
    source->node->values.row_count++;
    return true;
}

static bool list_tables(const Binder *binder, Source *source) {
    TableNames tables;
    TRY(catalog_list_tables(binder->catalog, binder->planner->arena, &tables, binder->err));
    TRY(begin_table(binder->planner, (const char *[]){"name", NULL}, source));
    for (uint32_t i = 0; i < tables.count; i++)
        TRY(add_row(binder->planner, &tables.items[i], 1, source));
    return true;
}

static bool list_functions(const Binder *binder, Source *source) {
    static const char *const names[] = {"topic", "name",    "aliases", "signature",
                                        "doc",   "example", "result",  NULL};
    Reference reference;
    TRY(reference_list(binder->planner->arena, &reference, binder->err));
    TRY(begin_table(binder->planner, names, source));
    for (uint32_t i = 0; i < reference.count; i++) {
        const ReferenceEntry *entry = &reference.items[i];
        const char *row[] = {entry->topic, entry->name,    entry->aliases, entry->signature,
                             entry->doc,   entry->example, entry->result};
        TRY(add_row(binder->planner, row, COUNT_OF(row), source));
    }
    return true;
}

bool bind_from_query(Binder *binder, const AstQuery *query, const Scope *outer, BoundQuery *out) {
    Scope scope = *outer;
    scope.first_visible = outer->relations.count;
    Clause clause = {.binder = binder, .scope = &scope, .name = "FROM"};
    return bind_nested_query(&clause, query, out);
}

// Finds the relation of which the query is SELECT *. Otherwise `out` stays zeroed.
static bool find_whole_table(const Binder *binder, const AstQuery *query, const Scope *outer,
                             CatalogRelation *out) {
    if (query->kind != AST_QUERY_SELECT || query->with.count > 0) return true;
    const AstSelect *select = &query->select;
    if (select->items.count != 1 || select->from.count != 1) return true;
    const AstExpr *item = select->items.items[0].expr;
    const AstTable *table = select->from.items[0];
    if (item->kind != AST_STAR || item->star_options || table->kind != AST_TABLE_NAMED) return true;
    if (table->as_of || binder->catalog->open_view ||
        with_match(outer, &table->names.items[0]).with)
        return true;
    return catalog_find_relation(binder->catalog, &table->names, binder->planner->arena, out,
                                 binder->err) ||
           error_is(binder->err, SQLSTATE_UNDEFINED_TABLE); // It is a file.
}

static bool describe(Binder *binder, const AstQuery *query, const Scope *outer, Source *source) {
    static const char *const names[] = {"column_name", "column_type", "null", "key",
                                        "default",     "extra",       NULL};
    BoundQuery bound;
    TRY(bind_from_query(binder, query, outer, &bound));
    NamedColumns list = bound.columns;
    TRY(begin_table(binder->planner, names, source));
    CatalogRelation table = {0};
    TRY(find_whole_table(binder, query, outer, &table));
    for (uint32_t i = 0; i < list.columns.count; i++) {
        const NamedColumn *column = &list.columns.items[i];
        const LakeColumn *definition =
            table.definition ? &table.definition->columns.items[i] : NULL;
        TypeName type = column->expr ? type_name(column->expr->type) : (TypeName){"unsupported"};
        const char *row[] = {column->name,
                             type.text,
                             definition && definition->is_required ? "NO" : "YES",
                             NULL,
                             definition ? definition->default_text : NULL,
                             column->unsupported};
        TRY(add_row(binder->planner, row, COUNT_OF(row), source));
    }
    return true;
}

static bool is_call_of(const AstTable *ast, const char *name, uint32_t query_count) {
    const AstExpr *call = ast->function;
    return strcmp(call->call->name.text, name) == 0 && call->args.count == query_count &&
           (query_count == 0 || call->args.items[0]->kind == AST_SUBQUERY);
}

bool is_system_table(const AstTable *ast) {
    return ast->kind == AST_TABLE_FUNCTION &&
           (is_call_of(ast, "tarn_tables", 0) || is_call_of(ast, "tarn_functions", 0) ||
            is_call_of(ast, "tarn_describe", 1) || is_call_of(ast, "tarn_summarize", 1));
}

bool bind_system_table(Binder *binder, const AstTable *ast, const Scope *outer, Source *source) {
    TRY(check_call_schema(binder, ast->function) && check_plain_call(binder, ast->function));
    if (ast->with_ordinality)
        return fail_unsupported(binder, ast->position, "WITH ORDINALITY on this function");
    source->name = ast->function->call->name.text;
    if (is_call_of(ast, "tarn_tables", 0)) return list_tables(binder, source);
    if (is_call_of(ast, "tarn_functions", 0)) return list_functions(binder, source);
    AstQuery *query = ast->function->args.items[0]->query;
    return is_call_of(ast, "tarn_describe", 1) ? describe(binder, query, outer, source)
                                               : bind_summary(binder, query, outer, source);
}
