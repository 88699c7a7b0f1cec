#include "catalog/temp.h"

#include "catalog/datastore.h"

static const TempRelation *find_stored_name(const TempSchema *schema, const char *name) {
    for (uint32_t i = 0; schema && i < schema->relations.count; i++)
        if (strcmp(schema->relations.items[i].name, name) == 0) return &schema->relations.items[i];
    return NULL;
}

const TempRelation *temp_schema_find_id(const TempSchema *schema, int64_t id) {
    for (uint32_t i = 0; schema && i < schema->relations.count; i++)
        if (schema->relations.items[i].id == id) return &schema->relations.items[i];
    return NULL;
}

const TempRelation *temp_schema_match(const TempSchema *schema, const AstName *name) {
    const TempRelation *best = find_stored_name(schema, name->text);
    if (best) return best; // As PostgreSQL has it.
    NameMatch best_match = MATCH_NONE;
    for (uint32_t i = 0; schema && i < schema->relations.count; i++) {
        const TempRelation *relation = &schema->relations.items[i];
        NameMatch match = catalog_match_name(name, relation->name, strlen(relation->name));
        if (match > best_match) best = relation;
        best_match = MAX(best_match, match);
    }
    return best;
}

// The columns' types stay with the rows.
static bool keep_definition(LakeDefinition *definition, Arena *arena, Error *err) {
    LakeDefinition borrowed = *definition;
    TRY(lake_definition_copy(&borrowed, arena, definition, err));
    for (uint32_t i = 0; i < definition->columns.count; i++)
        definition->columns.items[i].type = (Type){0};
    return lake_definition_keep_texts(definition, arena, err);
}

bool temp_relation_keep(TempRelation *relation, Arena *holder, Error *err) {
    static _Atomic int64_t last_id;
    if (relation->id == 0) relation->id = atomic_fetch_sub(&last_id, 1) - 1;
    TRY(relation->shared = shared_new(holder, err));
    Arena *arena = &relation->shared->arena;
    return arena_keep_text(arena, &relation->name, err) &&
           arena_keep_text(arena, &relation->view_text, err) &&
           keep_definition(&relation->definition, arena, err);
}

static bool add_relation(TempSchema *schema, const TempRelation *relation, Error *err) {
    if (!relation) return true;
    Arena *arena = &schema->shared->arena;
    TRY(shared_hold(relation->shared, arena, err));
    if (relation->rows) TRY(shared_hold(relation->rows->shared, arena, err));
    return ARRAY_PUSH(arena, &schema->relations, *relation, err);
}

bool temp_schema_set(const TempSchema **schema, const char *name, const TempRelation *relation,
                     Arena *holder, Error *err) {
    const TempSchema *before = *schema;
    const TempRelation *replaced = find_stored_name(before, name);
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
