#include "catalog/temp.h"

#include "catalog/datastore.h"

const TempRelation *temp_schema_find(const TempSchema *schema, const char *name) {
    for (uint32_t i = 0; schema && i < schema->relations.count; i++)
        if (strcmp(schema->relations.items[i].name, name) == 0) return &schema->relations.items[i];
    return NULL;
}

const TempUse *temp_uses_find(const TempUses *uses, const char *name) {
    for (uint32_t i = 0; i < uses->count; i++)
        if (strcmp(uses->items[i].name, name) == 0) return &uses->items[i];
    return NULL;
}

static bool add_relation(TempSchema *schema, const TempRelation *relation, Error *err) {
    if (!relation) return true;
    Arena *arena = &schema->shared->arena;
    TRY(shared_hold(relation->shared, arena, err));
    TRY(shared_hold(relation->rows->shared, arena, err));
    return ARRAY_PUSH(arena, &schema->relations, *relation, err);
}

bool temp_schema_set(const TempSchema **schema, const char *name, const TempRelation *relation,
                     Arena *holder, Error *err) {
    const TempSchema *before = *schema;
    const TempRelation *replaced = temp_schema_find(before, name);
    SharedArena *shared = shared_new(holder, err);
    TRY(shared);
    TempSchema *after = arena_alloc(&shared->arena, sizeof *after, err);
    TRY(after);
    after->shared = shared;
    for (uint32_t i = 0; before && i < before->relations.count; i++) {
        const TempRelation *kept = &before->relations.items[i];
        TRY(add_relation(after, kept == replaced ? relation : kept, err));
    }
    if (!replaced) TRY(add_relation(after, relation, err));
    *schema = after;
    return true;
}

// DuckDB spells it `temp.t` or `temp.main.t`.
bool temp_name_is_qualified(const AstNameList *name) {
    if (name->count != 2 && name->count != 3) return false;
    if (name->count == 3 && strcmp(name->items[1].text, "main") != 0) return false;
    return strcmp(name->items[0].text, "pg_temp") == 0 || strcmp(name->items[0].text, "temp") == 0;
}

const TempRelation *temp_schema_resolve(const TempSchema *schema, const TempUses *visible,
                                        const AstNameList *name) {
    if (!schema || (name->count > 1 && !temp_name_is_qualified(name))) return NULL;
    const AstName *last = &name->items[name->count - 1];
    const TempRelation *best = NULL;
    NameMatch best_match = MATCH_NONE;
    for (uint32_t i = 0; i < schema->relations.count; i++) {
        const TempRelation *relation = &schema->relations.items[i];
        NameMatch match = catalog_match_name(last, relation->name, strlen(relation->name));
        if (match == MATCH_NONE || (visible && !temp_uses_find(visible, relation->name))) continue;
        if (strcmp(last->text, relation->name) == 0) return relation; // As PostgreSQL has it.
        if (match > best_match) best = relation;
        best_match = MAX(best_match, match);
    }
    return best;
}
