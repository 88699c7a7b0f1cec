// Finds the column or table that a misspelt name may have stood for.
#include <strings.h>

#include "base/spelling.h"
#include "plan/bind/scope.h"

static void consider_columns(Spelling *spelling, const NamedColumns *set, bool only_aliases) {
    for (uint32_t i = 0; i < set->columns.count; i++)
        if (!only_aliases || set->columns.items[i].is_alias)
            (void)spelling_consider(spelling, set->columns.items[i].name);
}

// For a name that is like no column's.
static void suggest_other_meaning(const AstName *name, Error *err) {
    static const char *const units[] = {"year", "quarter", "month",  "week",
                                        "day",  "hour",    "minute", "second"};
    bool is_unit = false;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        is_unit |= strcmp(name->text, units[i]) == 0;
    if (strcmp(name->text, "filename") == 0)
        error_hint(err, "The option filename = true of read_csv and its like adds that column.");
    else if (strcmp(name->text, "rowid") == 0 || strcmp(name->text, "ctid") == 0)
        error_hint(err, "Rows have no ids. row_number() OVER () numbers them.");
    else if (name->quoted)
        error_hint(err, "Double quotes make a name. For text, write '%s'.", name->text);
    else if (is_unit)
        error_hint(err, "For the unit of time, write '%s'.", name->text);
}

// Names the first two tables that have the column.
static void suggest_qualifier(const Scope *scope, const AstName *name, Error *err) {
    const char *first = NULL;
    for (uint32_t i = scope->first_visible; i < scope->relations.count; i++) {
        const Relation *relation = &scope->relations.items[i];
        if (!relation->name || relation->hides_name ||
            !named_columns_match(&relation->columns, name).column)
            continue;
        if (first) {
            error_hint(err, "Say which table's: \"%s\" and \"%s\" both have it.", first,
                       relation->name);
            return;
        }
        first = relation->name;
    }
}

// `qualifier` may be NULL.
static void suggest_column(const Scope *scope, const AstName *qualifier, const AstName *name,
                           Error *err) {
    Spelling spelling = spelling_new(name->text);
    const char *owner = NULL; // Another table that has the very name.
    for (const Scope *level = scope; level; level = level->parent) {
        for (uint32_t i = level->first_visible; i < level->relations.count; i++) {
            const Relation *relation = &level->relations.items[i];
            bool has_name = relation->name && !relation->hides_name;
            if (qualifier ? has_name && match_name(relation->name, qualifier) != MATCH_NONE
                          : !relation->hides_columns)
                consider_columns(&spelling, &relation->columns, false);
            else if (!owner && has_name && named_columns_match(&relation->columns, name).column)
                owner = relation->name;
        }
    }
    if (!qualifier && scope && scope->list) consider_columns(&spelling, scope->list, true);
    if (owner)
        error_hint(err, "Did you mean \"%s.%s\"?", owner, name->text);
    else if (spelling.best && qualifier)
        error_hint(err, "Did you mean \"%s.%s\"?", qualifier->text, spelling.best);
    else if (spelling.best)
        error_hint(err, "Did you mean \"%s\"?", spelling.best);
    else if (!qualifier)
        suggest_other_meaning(name, err);
}

void scope_suggest_relation(const Scope *scope, const AstName *name, Error *err) {
    if (!error_is(err, SQLSTATE_UNDEFINED_TABLE) || err->hint[0]) return;
    Spelling spelling = spelling_new(name->text);
    for (const Scope *level = scope; level; level = level->parent) {
        for (uint32_t i = level->first_visible; i < level->relations.count; i++) {
            const Relation *relation = &level->relations.items[i];
            if (relation->name && !relation->hides_name)
                (void)spelling_consider(&spelling, relation->name);
        }
    }
    // If the name is right, the fault is in what qualifies it.
    if (spelling.best && strcasecmp(spelling.best, name->text) != 0)
        error_hint(err, "Did you mean \"%s\"?", spelling.best);
}

void scope_suggest(const Scope *scope, const AstName *names, uint32_t count, Error *err) {
    const AstName *qualifier = count > 1 ? &names[count - 2] : NULL;
    if (error_is(err, SQLSTATE_UNDEFINED_COLUMN))
        suggest_column(scope, qualifier, &names[count - 1], err);
    else if (error_is(err, SQLSTATE_AMBIGUOUS_COLUMN) && !qualifier)
        suggest_qualifier(scope, names, err);
    else if (qualifier)
        scope_suggest_relation(scope, qualifier, err);
}
