// Resolves the names of columns and relations.
#include "plan/bind/scope.h"

#include <strings.h>

#include "base/hash.h"

enum { MAX_QUALIFIERS = 3 }; // Datastore, schema and table.

// Setting this bit folds the letters' case, and merges little else.
enum { CASE_BIT = 0x20 };

static uint64_t hash_name(const char *name) {
    uint64_t hash = 0;
    for (; *name; name++)
        hash = hash_word(hash + ((unsigned char)*name | CASE_BIT));
    return hash;
}

static NameMatch match_name(const char *stored, const AstName *name) {
    if (strcmp(stored, name->text) == 0) return MATCH_FOLDED;
    if (strcmp(stored, name->spelling) == 0) return MATCH_SPELLING;
    return strcasecmp(stored, name->text) == 0 ? MATCH_ANY_CASE : MATCH_NONE;
}

bool column_set_add(const Planner *planner, ColumnSet *set, NamedColumn column) {
    TRY(PLAN_PUSH(planner, &set->columns, column));
    return hash_index_add(&set->index, hash_name(column.name), planner->arena, planner->err);
}

static bool same_value(const NamedColumn *a, const NamedColumn *b) {
    return a->expr && b->expr && expr_equal(a->expr, b->expr);
}

static void improve_match(const ColumnSet *set, const AstName *name, bool merge_equal,
                          ColumnMatch *best) {
    uint32_t item = hash_index_first(&set->index, hash_name(name->text));
    for (; item != NO_ITEM; item = hash_index_next(&set->index, item)) {
        const NamedColumn *column = &set->columns.items[item];
        NameMatch quality = match_name(column->name, name);
        if (quality < best->quality)
            *best = (ColumnMatch){.quality = quality, .column = column};
        else if (quality == best->quality && best->column)
            best->ambiguous |= !merge_equal || !same_value(column, best->column);
    }
}

ColumnMatch select_list_match(const ColumnSet *list, const AstName *name) {
    ColumnMatch best = {.quality = MATCH_NONE};
    improve_match(list, name, true, &best);
    return best;
}

ColumnMatch scope_match(const Scope *scope, const AstName *name) {
    ColumnMatch best = {.quality = MATCH_NONE};
    for (uint32_t i = 0; i < scope->relations.count; i++)
        improve_match(&scope->relations.items[i].columns, name, false, &best);
    return best;
}

// A schema or datastore before a table's name is a default one, or one that the FROM clause wrote.
static bool qualifier_fits(const Relation *relation, const AstName *name, const char *database) {
    if (relation->path.count == 0) return false;
    for (uint32_t i = 0; i + 1 < relation->path.count; i++)
        if (match_name(relation->path.items[i].text, name) != MATCH_NONE) return true;
    return match_name("public", name) != MATCH_NONE || match_name("main", name) != MATCH_NONE ||
           match_name(database, name) != MATCH_NONE;
}

static const Relation *match_relation(const Scope *scope, const AstName *names, uint32_t count,
                                      const char *database) {
    const Relation *best = NULL;
    NameMatch best_quality = MATCH_NONE;
    for (uint32_t i = 0; i < scope->relations.count; i++) {
        const Relation *relation = &scope->relations.items[i];
        NameMatch quality =
            relation->name ? match_name(relation->name, &names[count - 1]) : MATCH_NONE;
        for (uint32_t k = 0; k + 1 < count; k++)
            if (!qualifier_fits(relation, &names[k], database)) quality = MATCH_NONE;
        if (quality < best_quality) {
            best = relation;
            best_quality = quality;
        }
    }
    return best;
}

bool scope_find_relation(const Scope *scope, const AstName *names, uint32_t count,
                         const char *database, const Relation **out, Error *err) {
    if (count > MAX_QUALIFIERS)
        return FAIL_AT(err, names[0].position, SQLSTATE_SYNTAX_ERROR,
                       "improper qualified name (too many dotted names)");
    for (; scope; scope = scope->parent) {
        *out = match_relation(scope, names, count, database);
        if (*out) return true;
    }
    return FAIL_AT(err, names[0].position, SQLSTATE_UNDEFINED_TABLE,
                   "missing FROM-clause entry for table \"%s\"", names[count - 1].text);
}

static bool match_qualified(const Scope *scope, AstNameList names, const char *database,
                            ColumnMatch *out, Error *err) {
    const AstName *name = &names.items[names.count - 1];
    const Relation *relation = NULL;
    TRY(scope_find_relation(scope, names.items, names.count - 1, database, &relation, err));
    improve_match(&relation->columns, name, false, out);
    if (out->column) return true;
    return FAIL_AT(err, names.items[0].position, SQLSTATE_UNDEFINED_COLUMN,
                   "column %s.%s does not exist", names.items[names.count - 2].text, name->text);
}

static bool match_unqualified(const Scope *scope, const AstName *name, ColumnMatch *out,
                              Error *err) {
    for (const Scope *level = scope; level; level = level->parent) {
        *out = scope_match(level, name);
        if (out->column) return true;
    }
    if (scope && match_relation(scope, name, 1, NULL))
        return FAIL_AT(err, name->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "using the whole row of \"%s\" as a value is not supported yet", name->text);
    return FAIL_AT(err, name->position, SQLSTATE_UNDEFINED_COLUMN, "column \"%s\" does not exist",
                   name->text);
}

bool scope_find_column(const Scope *scope, const AstExpr *reference, const char *database,
                       const NamedColumn **out, Error *err) {
    AstNameList names = reference->names;
    const AstName *name = &names.items[names.count - 1];
    ColumnMatch match = {.quality = MATCH_NONE};
    TRY(names.count > 1 ? match_qualified(scope, names, database, &match, err)
                        : match_unqualified(scope, name, &match, err));
    if (match.ambiguous)
        return FAIL_AT(err, reference->position, SQLSTATE_AMBIGUOUS_COLUMN,
                       "column reference \"%s\" is ambiguous", name->text);
    *out = match.column;
    return column_check_readable(match.column, reference->position, err);
}

bool column_check_readable(const NamedColumn *column, int32_t position, Error *err) {
    if (column->expr) return true;
    error_set(err, position, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot read column \"%s\": %s",
              column->name, column->unsupported);
    error_hint(err, "Name the other columns that you need.");
    return false;
}
