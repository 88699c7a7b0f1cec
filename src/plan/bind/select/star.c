// Expands `*`, `table.*` and `struct.*` in a select list, and applies EXCLUDE, REPLACE and RENAME.
#include "base/transient.h"
#include "expr/functions/nested/build.h"
#include "plan/bind/binder.h"
#include "plan/subquery.h"

// The protocol counts a row's columns in 16 signed bits.
enum { MAX_SELECT_COLUMNS = INT16_MAX };

typedef struct StarColumn {
    NamedColumn source, result;
    bool is_excluded, is_changed;
} StarColumn;

typedef struct Star {
    const Clause *clause;
    int32_t position;
    ARRAY(StarColumn) columns;
    HashIndex names; // Of the columns, if there are options.
} Star;

bool select_list_add(const Binder *binder, NamedColumn column, int32_t position,
                     NamedColumns *list) {
    if (list->columns.count == MAX_SELECT_COLUMNS)
        return FAIL_AT(binder->err, position, SQLSTATE_TOO_MANY_COLUMNS,
                       "target lists can have at most %d entries", MAX_SELECT_COLUMNS);
    return named_columns_add(binder->planner, list, column);
}

static bool add_column(Star *star, NamedColumn column) {
    StarColumn entry = {.source = column, .result = column};
    return PLAN_PUSH(star->clause->binder->planner, &star->columns, entry);
}

static bool add_relation(Star *star, const Relation *relation) {
    for (uint32_t i = 0; i < relation->columns.columns.count; i++) {
        const NamedColumn *source = &relation->columns.columns.items[i];
        if (source->hidden) continue;
        NamedColumn column = {
            .name = source->name, .unsupported = source->unsupported, .source = source->source};
        if (source->expr)
            TRY(column.expr = column_expr(star->clause->binder->planner, source->expr->column,
                                          star->position));
        TRY(add_column(star, column));
    }
    return true;
}

static bool add_fields(Star *star, const Expr *value, Spread spread) {
    const Binder *binder = star->clause->binder;
    Type type = value->type;
    if (type.id != TYPE_STRUCT)
        return FAIL_AT(binder->err, star->position, SQLSTATE_WRONG_OBJECT_TYPE,
                       "type %s is not composite", type_id_name(type.id));
    if (expr_is_volatile(value) || expr_has_subquery(value))
        TRY(defer_once(binder->planner, "row", &value));
    ExprBuilder builder = builder_at(binder, star->position);
    for (uint32_t i = 0; i < type.child_count; i++) {
        NamedColumn field = {.name = type.children[i].name,
                             .expr = build_field_at(&builder, value, i)};
        TRY(field.expr);
        bool goes_deeper = spread == SPREAD_LEAVES && field.expr->type.id == TYPE_STRUCT;
        TRY(goes_deeper ? add_fields(star, field.expr, spread) : add_column(star, field));
    }
    return true;
}

static bool add_qualified(Star *star, const AstExpr *ast) {
    const Clause *clause = star->clause;
    Error *err = clause->binder->err;
    const Relation *relation = NULL;
    if (scope_find_relation(clause->scope, ast->names.items, ast->names.count,
                            clause->binder->catalog->database, &relation, err))
        return add_relation(star, relation);

    Error no_table = *err;
    AstExpr reference = {.kind = AST_COLUMN, .position = ast->position, .names = ast->names};
    NamedColumn value;
    if (resolve_reference(clause, &reference, &value) && value.expr->type.id == TYPE_STRUCT)
        return add_fields(star, value.expr, SPREAD_FIELDS);
    if (error_is_transient(err)) return false;
    *err = no_table;
    scope_suggest_relation(clause->scope, &ast->names.items[ast->names.count - 1], err);
    return false;
}

static bool find_columns(Star *star, const AstExpr *ast) {
    const Scope *scope = star->clause->scope;
    if (ast->kind == AST_ALL_FIELDS) {
        const Expr *value = NULL;
        TRY(bind_value(star->clause, ast->args.items[0], &value));
        return add_fields(star, value, SPREAD_FIELDS);
    }
    if (ast->names.count > 0) return add_qualified(star, ast);
    if (scope->relations.count == 0)
        return FAIL_AT(star->clause->binder->err, ast->position, SQLSTATE_SYNTAX_ERROR,
                       "SELECT * with no tables specified is not valid");
    for (uint32_t i = 0; i < scope->relations.count; i++)
        if (!scope->relations.items[i].hides_columns)
            TRY(add_relation(star, &scope->relations.items[i]));
    return true;
}

// The columns that one entry of EXCLUDE, REPLACE or RENAME is about.
typedef ARRAY(StarColumn *) Targets;

static bool is_same_column(const NamedColumn *a, const NamedColumn *b) {
    return a->expr && b->expr ? expr_equal(a->expr, b->expr) : a->expr == b->expr;
}

// A bare name means the columns of that name in all the tables.
static bool find_targets(const Star *star, const AstName *names, uint32_t count, const char *option,
                         Targets *out) {
    const Binder *binder = star->clause->binder;
    const AstName *name = &names[count - 1];
    const NamedColumn *only = NULL;
    if (count > 1)
        TRY(scope_find_named(star->clause->scope, names, count, binder->catalog->database, &only,
                             binder->err));
    NameMatch best = MATCH_ANY_CASE;
    *out = (Targets){0};
    uint32_t item = hash_index_first(&star->names, hash_name(name->text));
    for (; item < star->columns.count; item = hash_index_next(&star->names, item)) {
        StarColumn *column = &star->columns.items[item];
        NameMatch quality = match_name(column->source.name, name);
        if (quality > best || (only && !is_same_column(only, &column->source))) continue;
        if (quality < best) out->count = 0;
        best = quality;
        TRY(PLAN_PUSH(binder->planner, out, column));
    }
    if (out->count == 0) {
        error_set(binder->err, name->position, SQLSTATE_UNDEFINED_COLUMN,
                  "column \"%s\" in %s is not among those of *", name->text, option);
        scope_suggest(star->clause->scope, names, count, binder->err);
        return false;
    }
    for (uint32_t i = 0; i < out->count; i++) {
        if (out->items[i]->is_changed)
            return FAIL_AT(binder->err, name->position, SQLSTATE_DUPLICATE_COLUMN,
                           "column \"%s\" is named more than once after *", name->text);
        out->items[i]->is_changed = true;
    }
    return true;
}

static bool exclude(const Star *star, AstNameList column) {
    Targets targets;
    TRY(find_targets(star, column.items, column.count, "EXCLUDE", &targets));
    for (uint32_t i = 0; i < targets.count; i++)
        targets.items[i]->is_excluded = true;
    return true;
}

static bool replace(const Star *star, const AstReplacement *ast) {
    Targets targets;
    TRY(find_targets(star, &ast->column, 1, "REPLACE", &targets));
    if (targets.count > 1)
        return FAIL_AT(star->clause->binder->err, ast->column.position, SQLSTATE_AMBIGUOUS_COLUMN,
                       "column reference \"%s\" is ambiguous", ast->column.text);
    NamedColumn *result = &targets.items[0]->result;
    TRY(bind_value(star->clause, ast->expr, &result->expr));
    return check_set_calls(star->clause->binder, ast->expr, result->expr);
}

static bool rename_column(const Star *star, const AstRenaming *ast) {
    Targets targets;
    TRY(find_targets(star, ast->column->names.items, ast->column->names.count, "RENAME", &targets));
    for (uint32_t i = 0; i < targets.count; i++) {
        targets.items[i]->result.name = ast->name.text;
        targets.items[i]->result.is_alias = true;
    }
    return true;
}

static bool apply_options(Star *star, const AstStarOptions *options) {
    const Planner *planner = star->clause->binder->planner;
    for (uint32_t i = 0; i < star->columns.count; i++) {
        uint64_t hash = hash_name(star->columns.items[i].source.name);
        TRY(hash_index_add(&star->names, hash, planner->arena, planner->err));
    }
    for (uint32_t i = 0; i < options->exclude.count; i++)
        TRY(exclude(star, options->exclude.items[i]->names));
    for (uint32_t i = 0; i < options->replace.count; i++)
        TRY(replace(star, &options->replace.items[i]));
    for (uint32_t i = 0; i < options->rename.count; i++)
        TRY(rename_column(star, &options->rename.items[i]));
    return true;
}

static bool add_to_list(const Star *star, NamedColumns *out) {
    for (uint32_t i = 0; i < star->columns.count; i++)
        if (!star->columns.items[i].is_excluded)
            TRY(select_list_add(star->clause->binder, star->columns.items[i].result, star->position,
                                out));
    return true;
}

bool expand_star(const Clause *clause, const AstExpr *ast, NamedColumns *out) {
    Star star = {.clause = clause, .position = ast->position};
    TRY(find_columns(&star, ast));
    if (ast->star_options) TRY(apply_options(&star, ast->star_options));
    return add_to_list(&star, out);
}

bool spread_fields(const Clause *clause, const Expr *value, Spread spread, int32_t position,
                   NamedColumns *out) {
    Star star = {.clause = clause, .position = position};
    return add_fields(&star, value, spread) && add_to_list(&star, out);
}
