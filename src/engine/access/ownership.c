// Who owns schemas, tables and views.
#include "catalog/users/privileges.h"
#include "engine/access/access.h"
#include "engine/access/identity.h"
#include "engine/define/define.h"
#include "engine/notices.h"
#include "sql/ast_access.h"

bool set_first_access(const Statement *statement, const CatalogSchema *schema, StoredObject *object,
                      Error *err) {
    object->owner_id = statement->catalog.role->id;
    Grants defaults = transaction_find_id(schema->transaction, schema->object->id)->grants;
    for (uint32_t i = 0; i < defaults.count; i++) {
        Grant grant = defaults.items[i];
        if (!grant.maker || grant.maker != object->owner_id) continue;
        grant.maker = 0;
        TRY(ARRAY_PUSH(statement->arena, &object->grants, grant, err));
    }
    return true;
}

bool inherit_access(const CatalogRelation *old, const CatalogRelation *table, Error *err) {
    if (table->temp) return true;
    StoredObject object = *transaction_find_id(table->schema.transaction, table->id);
    object.owner_id = old->object->owner_id;
    object.grants = old->object->grants;
    return transaction_alter(table->schema.transaction, &object, NULL, err);
}

static bool set_owner(Transaction *transaction, int64_t id, const User *owner, Error *err) {
    StoredObject object = *transaction_find_id(transaction, id);
    object.owner_id = owner->id;
    return transaction_alter(transaction, &object, NULL, err);
}

// A view runs with its owner's rights, so it cannot be given to just anyone.
static bool find_new_owner(const Statement *statement, const AstName *name, const User **out,
                           Error *err) {
    return statement_find_role(statement, statement->catalog.users, name, out, err) &&
           statement_check_may_become(statement, *out, err);
}

// The shell knows no users, and loads dumps that name some.
bool change_owner(Statement *statement, const CatalogSchema *schema, const StoredObject *object,
                  const AstName *new_owner, Error *err) {
    const User *owner;
    if (!find_new_owner(statement, new_owner, &owner, err))
        return statement_skip_or_fail(statement, !statement->connection->database->user_store, err);
    return !object || set_owner(schema->transaction, object->id, owner, err);
}

// ---- All that a user owns

typedef struct Held {
    CatalogSchema schema;
    const StoredObject *object;
} Held;

typedef ARRAY(Held) HeldObjects;

// Of every datastore. A schema comes after what it holds.
static bool list_objects(const Statement *statement, HeldObjects *out, Error *err) {
    CatalogSchemas schemas;
    TRY(catalog_list_schemas(&statement->catalog, statement->arena, &schemas, err));
    *out = (HeldObjects){0};
    for (uint32_t s = 0; s < schemas.count; s++) {
        CatalogSchema schema = schemas.items[s];
        if (!schema.object) continue;
        StoredObjects objects = transaction_objects(schema.transaction);
        for (uint32_t i = 0; i < objects.count; i++)
            if (objects.items[i]->schema_id == schema.object->id)
                TRY(ARRAY_PUSH(statement->arena, out, ((Held){schema, objects.items[i]}), err));
        TRY(ARRAY_PUSH(statement->arena, out, ((Held){schema, schema.object}), err));
    }
    return true;
}

bool check_owns_nothing(const Statement *statement, const User *user, Error *err) {
    HeldObjects all;
    TRY(list_objects(statement, &all, err));
    for (uint32_t i = 0; i < all.count; i++) {
        if (all.items[i].object->owner_id != user->id) continue;
        error_set(err, 0, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
                  "role \"%s\" cannot be dropped because some objects depend on it", user->name);
        error_hint(err, "It owns \"%s\". Use REASSIGN OWNED or DROP OWNED first.",
                   all.items[i].object->name);
        return false;
    }
    return true;
}

static bool revoke_all(const Statement *statement, Held held, const User *user, Error *err) {
    StoredObject object = *transaction_find_id(held.schema.transaction, held.object->id);
    Grants before = object.grants;
    object.grants = (Grants){0};
    for (uint32_t i = 0; i < before.count; i++)
        if (before.items[i].grantee != user->id && before.items[i].maker != user->id)
            TRY(ARRAY_PUSH(statement->arena, &object.grants, before.items[i], err));
    return object.grants.count == before.count ||
           transaction_alter(held.schema.transaction, &object, NULL, err);
}

static bool drop_owned(Statement *statement, HeldObjects all, const User *user, Error *err) {
    CatalogRelations relations = {0};
    for (uint32_t i = 0; i < all.count; i++) {
        Held held = all.items[i];
        if (held.object->owner_id != user->id)
            TRY(revoke_all(statement, held, user, err));
        else if (held.object->kind != OBJECT_SCHEMA)
            TRY(ARRAY_PUSH(statement->arena, &relations,
                           relation_of_object(&held.schema, held.object), err));
    }
    TRY(drop_relations(statement, relations, relations.count, statement->ast->cascade, err));
    for (uint32_t i = 0; i < all.count; i++) {
        const Held *held = &all.items[i];
        if (held->object->owner_id == user->id && held->object->kind == OBJECT_SCHEMA)
            TRY(drop_schema(statement, &held->schema, err));
    }
    return true;
}

static bool reassign(HeldObjects all, const User *user, const User *heir, Error *err) {
    for (uint32_t i = 0; i < all.count; i++)
        if (all.items[i].object->owner_id == user->id)
            TRY(set_owner(all.items[i].schema.transaction, all.items[i].object->id, heir, err));
    return true;
}

bool run_owned(Statement *statement, Error *err) {
    const AstUserChange *change = statement->ast->user_change;
    const User *heir = NULL;
    TRY(session_check_admin(&statement->catalog, "change all that a role owns", err));
    if (change->new_name.text) TRY(find_new_owner(statement, &change->new_name, &heir, err));
    for (uint32_t i = 0; i < change->users.count; i++) {
        const User *user;
        HeldObjects all;
        TRY(statement_find_role(statement, statement->catalog.users, &change->users.items[i], &user,
                                err));
        if (user->origin == USER_BUILT_IN)
            return FAIL(err, SQLSTATE_RESERVED_NAME, "role name \"%s\" is reserved", user->name);
        TRY(list_objects(statement, &all, err));
        TRY(heir ? reassign(all, user, heir, err) : drop_owned(statement, all, user, err));
    }
    return true;
}
