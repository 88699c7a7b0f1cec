// CREATE, DROP, ALTER and COMMENT ON for schemas.
#include "catalog/foreign/names.h"
#include "catalog/foreign/refusal.h"
#include "catalog/users/privileges.h"
#include "engine/access/access.h"
#include "engine/access/identity.h"
#include "engine/define/parts.h"
#include "engine/notices.h"

static bool check_name_free(const Transaction *transaction, const char *name, Error *err) {
    bool is_public =
        strcmp(name, "main") == 0 && transaction_find(transaction, NO_SCHEMA, "public");
    if (is_public || transaction_find(transaction, NO_SCHEMA, name))
        return FAIL(err, SQLSTATE_DUPLICATE_SCHEMA, "schema \"%s\" already exists", name);
    if (!schema_name_is_reserved(name)) return true;
    error_set(err, 0, SQLSTATE_RESERVED_NAME, "unacceptable schema name \"%s\"", name);
    error_hint(err, "The prefix \"pg_\" and the names main, temp, system and information_schema "
                    "are reserved.");
    return false;
}

static bool refuse_foreign_schema(Statement *statement, const CatalogSchema *public,
                                  const AstName *name, Error *err) {
    CatalogSchema namesake = *public;
    TRY(foreign_move_to_schema(&statement->catalog, name, &namesake, err));
    if (!namesake.name) return foreign_refuse_schema(&statement->catalog, public, err);
    error_set(err, 0, SQLSTATE_DUPLICATE_SCHEMA, "schema \"%s\" already exists", name->text);
    return statement_skip_or_fail(statement, statement->ast->if_needed, err);
}

bool run_create_schema(Statement *statement, Error *err) {
    const AstNameList *name = &statement->ast->target->names;
    if (name->count > 2)
        return FAIL_AT(err, name->items[0].position, SQLSTATE_SYNTAX_ERROR,
                       "improper qualified name (too many dotted names)");
    TRY(session_check_admin(&statement->catalog, "create schema", err));
    const User *owner = statement->catalog.role;
    if (statement->ast->names.count > 0)
        TRY(statement_find_role(statement, statement->catalog.users, statement->ast->names.items,
                                &owner, err));
    CatalogSchema public;
    TRY(catalog_find_datastore(&statement->catalog, name->count == 2 ? &name->items[0] : NULL,
                               &public, err));
    if (!public.name)
        return FAIL_AT(err, name->items[0].position, SQLSTATE_INVALID_SCHEMA_NAME,
                       "datastore \"%s\" does not exist", name->items[0].text);
    if (public.readings) return refuse_foreign_schema(statement, &public, name_last(name), err);
    StoredObject schema = {
        .kind = OBJECT_SCHEMA, .name = name_last(name)->text, .owner_id = owner->id};
    if (name->items == statement->ast->names.items) schema.name = owner->name; // It has no other.
    if (!check_name_free(public.transaction, schema.name, err))
        return statement_skip_or_fail(
            statement, statement->ast->if_needed && error_is(err, SQLSTATE_DUPLICATE_SCHEMA), err);
    const StoredObject *created;
    return transaction_create(public.transaction, &schema, NULL, &created, err);
}

// With IF EXISTS, `out` may have no object. A datastore's name does not stand for its `public`
// here.
static bool find_stored_schema(Statement *statement, const AstTable *target, CatalogSchema *out,
                               Error *err) {
    const AstName *name = name_last(&target->names);
    TRY(catalog_find_schema(&statement->catalog, &target->names, out, err));
    if (out->readings) return foreign_refuse_schema(&statement->catalog, out, err);
    if (out->name && !out->datastore)
        return FAIL(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "permission denied for schema %s",
                    out->name);
    if (out->object && (strcmp(name->text, "main") == 0 ||
                        stored_object_match(out->transaction, NO_SCHEMA, name) == out->object))
        return schema_check_privileges(&statement->catalog, out, PRIVILEGE_OWN, err);
    *out = (CatalogSchema){0};
    error_set(err, 0, SQLSTATE_INVALID_SCHEMA_NAME, "schema \"%s\" does not exist", name->text);
    return statement_skip_or_fail(statement, statement->ast->if_needed, err);
}

bool drop_schema(Statement *statement, const CatalogSchema *schema, Error *err) {
    CatalogRelations all = {0}, stored = {0};
    TRY(schema_list_relations(&statement->catalog, schema, statement->arena, &all, err));
    for (uint32_t i = 0; i < all.count; i++)
        if (all.items[i].object) TRY(ARRAY_PUSH(statement->arena, &stored, all.items[i], err));
    if (stored.count > 0 && !statement->ast->cascade) {
        error_set(err, 0, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
                  "cannot drop schema %s because other objects depend on it", schema->name);
        error_hint(err, "Add CASCADE to drop its tables and views too.");
        return false;
    }
    return drop_relations(statement, stored, 0, true, err) &&
           transaction_drop(schema->transaction, schema->object, err);
}

bool run_drop_schema(Statement *statement, Error *err) {
    AstTableList targets = statement->ast->targets;
    for (uint32_t i = 0; i < targets.count; i++) {
        CatalogSchema schema;
        TRY(find_stored_schema(statement, targets.items[i], &schema, err));
        if (schema.object) TRY(drop_schema(statement, &schema, err));
    }
    return true;
}

bool run_alter_schema(Statement *statement, Error *err) {
    CatalogSchema schema;
    TRY(find_stored_schema(statement, statement->ast->target, &schema, err));
    const AstAlteration *alteration = &statement->ast->alterations.items[0];
    if (!schema.object) return true;
    if (alteration->kind == AST_ALTER_OWNER)
        return change_owner(statement, &schema, schema.object, &alteration->new_name, err);
    // The name could hide a datastore, or come first on somebody's search path.
    TRY(session_check_admin(&statement->catalog, "rename schema", err));
    StoredObject renamed = *schema.object;
    renamed.name = alteration->new_name.text;
    return check_name_free(schema.transaction, renamed.name, err) &&
           transaction_alter(schema.transaction, &renamed, NULL, err);
}

bool run_comment_on_schema(Statement *statement, Error *err) {
    CatalogSchema schema;
    TRY(find_stored_schema(statement, statement->ast->target, &schema, err));
    if (!schema.object) return true;
    StoredObject commented = *schema.object;
    commented.comment = statement->ast->value;
    return transaction_alter(schema.transaction, &commented, NULL, err);
}
