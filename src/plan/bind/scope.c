// Resolves the names of columns and relations.
#include "plan/bind/scope.h"

#include <strings.h>

#include "base/hash.h"

// Setting this bit folds the letters' case, and merges little else.
enum { CASE_BIT = 0x20 };

uint64_t hash_name(const char *name) {
    uint64_t hash = hash_process_seed;
    for (; *name; name++)
        hash = hash_word(hash + ((unsigned char)*name | CASE_BIT));
    return hash;
}

NameMatch match_name(const char *stored, const AstName *name) {
    if (strcmp(stored, name->text) == 0) return MATCH_FOLDED;
    if (strcmp(stored, name->spelling) == 0) return MATCH_SPELLING;
    return strcasecmp(stored, name->text) == 0 ? MATCH_ANY_CASE : MATCH_NONE;
}

bool named_columns_add(const Planner *planner, NamedColumns *set, NamedColumn column) {
    TRY(PLAN_PUSH(planner, &set->columns, column));
    return hash_index_add(&set->index, hash_name(column.name), planner->arena, planner->err);
}

static bool same_value(const NamedColumn *a, const NamedColumn *b) {
    return a->expr && b->expr && expr_equal(a->expr, b->expr);
}

static void improve_match(const NamedColumns *set, const AstName *name, bool merge_equal,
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

ColumnMatch named_columns_match(const NamedColumns *set, const AstName *name) {
    ColumnMatch best = {.quality = MATCH_NONE};
    improve_match(set, name, false, &best);
    return best;
}

ColumnMatch select_list_match(const NamedColumns *list, const AstName *name) {
    ColumnMatch best = {.quality = MATCH_NONE};
    improve_match(list, name, true, &best);
    return best;
}

NamedColumn *select_list_alias(NamedColumns *list, const AstName *name) {
    NamedColumn *best = NULL;
    NameMatch best_quality = MATCH_NONE;
    uint32_t item = hash_index_first(&list->index, hash_name(name->text));
    for (; item != NO_ITEM; item = hash_index_next(&list->index, item)) {
        NamedColumn *column = &list->columns.items[item];
        NameMatch quality = match_name(column->name, name);
        if (!column->is_alias || quality >= best_quality) continue;
        best = column;
        best_quality = quality;
    }
    return best;
}

ColumnMatch scope_match(const Scope *scope, const AstName *name) {
    ColumnMatch best = {.quality = MATCH_NONE};
    for (uint32_t i = scope->first_visible; i < scope->relations.count; i++) {
        const Relation *relation = &scope->relations.items[i];
        if (relation->hides_columns) continue;
        improve_match(&relation->columns, name, false, &best);
        if (best.column && !best.relation) best.relation = relation;
    }
    return best;
}

static bool have_same_qualifiers(AstNameList a, AstNameList b) {
    for (uint32_t i = 0; a.count == b.count && i + 1 < a.count; i++)
        if (strcmp(a.items[i].text, b.items[i].text) != 0) return false;
    return a.count == b.count;
}

static bool claims_name(const Relation *relation) {
    return relation->name && !relation->hides_name && !relation->name_may_repeat;
}

static bool names_conflict(const Relation *a, const Relation *b) {
    if (!claims_name(a) || !claims_name(b) || strcmp(a->name, b->name) != 0) return false;
    bool both_tables = a->path.count > 0 && b->path.count > 0;
    return !both_tables || have_same_qualifiers(a->path, b->path);
}

bool scope_check_names(const Scope *scope, uint32_t first, uint32_t second, Error *err) {
    const Relation *relations = scope->relations.items;
    for (uint32_t a = first; a < second; a++)
        for (uint32_t b = second; b < scope->relations.count; b++)
            if (names_conflict(&relations[a], &relations[b]))
                return FAIL(err, SQLSTATE_DUPLICATE_ALIAS,
                            "table name \"%s\" specified more than once", relations[a].name);
    return true;
}

// A schema or datastore before a table's name is one of its path, or another name for that.
static bool qualifier_fits(const Relation *relation, const AstName *name, const char *database) {
    AstNameList path = relation->path;
    if (path.count == 0) return false;
    for (uint32_t i = 0; i + 1 < path.count; i++)
        if (match_name(path.items[i].text, name) != MATCH_NONE) return true;
    if (match_name(database, name) != MATCH_NONE) return true;
    if (path.count == MAX_QUALIFIERS && strcmp(path.items[1].text, "public") != 0) return false;
    return match_name("public", name) != MATCH_NONE || match_name("main", name) != MATCH_NONE;
}

typedef struct RelationMatch {
    NameMatch quality;
    const Relation *relation; // NULL with MATCH_NONE.
    bool ambiguous;
    bool out_of_sight; // A relation that cannot be referred to from here has the name.
} RelationMatch;

static NameMatch match_relation_name(const Relation *relation, const AstName *names, uint32_t count,
                                     const char *database) {
    for (uint32_t i = 0; i + 1 < count; i++)
        if (!qualifier_fits(relation, &names[i], database)) return MATCH_NONE;
    return relation->name ? match_name(relation->name, &names[count - 1]) : MATCH_NONE;
}

static RelationMatch match_relation(const Scope *scope, const AstName *names, uint32_t count,
                                    const char *database) {
    RelationMatch best = {.quality = MATCH_NONE};
    for (; scope && best.quality != MATCH_FOLDED; scope = scope->parent) {
        NameMatch inner = best.quality;
        for (uint32_t i = 0; i < scope->relations.count; i++) {
            const Relation *relation = &scope->relations.items[i];
            NameMatch quality = match_relation_name(relation, names, count, database);
            if (quality >= inner) continue;
            if (i < scope->first_visible || relation->hides_name)
                best.out_of_sight = true;
            else if (quality < best.quality)
                best = (RelationMatch){.quality = quality, .relation = relation};
            else if (quality == best.quality)
                best.ambiguous = true;
        }
    }
    return best;
}

static bool check_lateral(const Relation *relation, int32_t position, Error *err) {
    if (!relation->bars_lateral) return true;
    error_set(err, position, SQLSTATE_INVALID_COLUMN_REFERENCE,
              "invalid reference to FROM-clause entry for table \"%s\"",
              relation->name ? relation->name : "unnamed_join");
    error_hint(err, "A LATERAL item can read the left side only of an INNER or LEFT join.");
    return false;
}

static bool fail_no_relation(RelationMatch match, const char *name, int32_t position, Error *err) {
    if (!match.out_of_sight)
        return FAIL_AT(err, position, SQLSTATE_UNDEFINED_TABLE,
                       "missing FROM-clause entry for table \"%s\"", name);
    error_set(err, position, SQLSTATE_UNDEFINED_TABLE,
              "invalid reference to FROM-clause entry for table \"%s\"", name);
    error_hint(err, "ON sees only the sides of its join, a join's alias hides the names within it, "
                    "and a subquery in FROM needs LATERAL to see the items before it.");
    return false;
}

bool scope_find_relation(const Scope *scope, const AstName *names, uint32_t count,
                         const char *database, const Relation **out, Error *err) {
    int32_t position = names[0].position;
    if (count > MAX_QUALIFIERS)
        return FAIL_AT(err, position, SQLSTATE_SYNTAX_ERROR,
                       "improper qualified name (too many dotted names)");
    RelationMatch match = match_relation(scope, names, count, database);
    if (!match.relation) return fail_no_relation(match, names[count - 1].text, position, err);
    if (match.ambiguous)
        return FAIL_AT(err, position, SQLSTATE_AMBIGUOUS_ALIAS,
                       "table reference \"%s\" is ambiguous", names[count - 1].text);
    *out = match.relation;
    return check_lateral(match.relation, position, err);
}

static bool match_qualified(const Scope *scope, const AstName *names, uint32_t count,
                            const char *database, ColumnMatch *out, Error *err) {
    const AstName *name = &names[count - 1];
    const Relation *relation = NULL;
    TRY(scope_find_relation(scope, names, count - 1, database, &relation, err));
    improve_match(&relation->columns, name, false, out);
    if (out->column) return true;
    return FAIL_AT(err, names[0].position, SQLSTATE_UNDEFINED_COLUMN, "column %s.%s does not exist",
                   names[count - 2].text, name->text);
}

static bool match_unqualified(const Scope *scope, const AstName *name, ColumnMatch *out,
                              Error *err) {
    for (const Scope *level = scope; level && out->quality != MATCH_FOLDED; level = level->parent) {
        ColumnMatch match = scope_match(level, name);
        if (match.quality < out->quality) *out = match;
    }
    if (out->column) return check_lateral(out->relation, name->position, err);
    return FAIL_AT(err, name->position, SQLSTATE_UNDEFINED_COLUMN, "column \"%s\" does not exist",
                   name->text);
}

bool scope_find_named(const Scope *scope, const AstName *names, uint32_t count,
                      const char *database, const NamedColumn **out, Error *err) {
    ColumnMatch match = {.quality = MATCH_NONE};
    TRY(count > 1 ? match_qualified(scope, names, count, database, &match, err)
                  : match_unqualified(scope, names, &match, err));
    if (match.ambiguous)
        return FAIL_AT(err, names[0].position, SQLSTATE_AMBIGUOUS_COLUMN,
                       "column reference \"%s\" is ambiguous", names[count - 1].text);
    *out = match.column;
    return true;
}

bool column_check_readable(const NamedColumn *column, int32_t position, Error *err) {
    if (column->expr) return true;
    error_set(err, position, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot read column \"%s\": %s",
              column->name, column->unsupported);
    error_hint(err, "Name the other columns that you need.");
    return false;
}
