// GRANT, REVOKE and ALTER DEFAULT PRIVILEGES. Grants are a part of their object's log entry, so
// they commit with the transaction, follow a new name and go when the object does.
#include "catalog/foreign/refusal.h"
#include "catalog/users/privileges.h"
#include "engine/access/access.h"
#include "engine/access/identity.h"
#include "engine/define/define.h"
#include "engine/notices.h"
#include "engine/transaction.h"
#include "sql/ast_access.h"

typedef ARRAY(int64_t) UserIds;

typedef struct Granting {
    Statement *statement;
    const AstGrant *ast;
    Privileges privileges;
    UserIds grantees;
    Error *err;
} Granting;

static bool read_privileges(Granting *granting) {
    const AstGrant *ast = granting->ast;
    bool on_schemas = ast->scope == AST_GRANT_SCHEMAS;
    Privileges possible = on_schemas ? SCHEMA_PRIVILEGES : TABLE_PRIVILEGES;
    granting->privileges = ast->privileges.count == 0 ? possible : 0;
    for (uint32_t i = 0; i < ast->privileges.count; i++) {
        const AstName *name = &ast->privileges.items[i];
        Privileges named = privilege_named(name->text);
        if (!named)
            return FAIL_AT(granting->err, name->position, SQLSTATE_SYNTAX_ERROR,
                           "unrecognized privilege type \"%s\"", name->text);
        if (!(named & possible))
            return FAIL_AT(granting->err, name->position, SQLSTATE_INVALID_GRANT_OPERATION,
                           "invalid privilege type %s for %s",
                           privilege_name((unsigned)__builtin_ctz(named)),
                           on_schemas ? "schema" : "relation");
        granting->privileges |= named;
    }
    return true;
}

static bool find_grantees(Granting *granting) {
    Statement *statement = granting->statement;
    for (uint32_t i = 0; i < granting->ast->grantees.count; i++) {
        const AstName *name = &granting->ast->grantees.items[i];
        const User *user = NULL;
        if (strcmp(name->text, "public") != 0)
            TRY(statement_find_role(statement, statement->catalog.users, name, &user,
                                    granting->err));
        TRY(ARRAY_PUSH(statement->arena, &granting->grantees, user ? user->id : PUBLIC_ID,
                       granting->err));
    }
    return true;
}

// `grant` says what it is on. The object may have changed since it was found.
static bool record(const Granting *granting, Transaction *transaction, int64_t id, Grant grant) {
    StoredObject object = *transaction_find_id(transaction, id);
    grant.privileges = granting->privileges;
    for (uint32_t i = 0; i < granting->grantees.count; i++) {
        grant.grantee = granting->grantees.items[i];
        TRY((granting->ast->revokes ? grants_remove : grants_add)(
            &object.grants, grant, granting->statement->arena, granting->err));
    }
    return transaction_alter(transaction, &object, NULL, granting->err);
}

static bool grant_on_relation(const Granting *granting, const CatalogRelation *relation) {
    const CatalogSchema *schema = &relation->schema;
    TRY(relation_check_privileges(&granting->statement->catalog, relation, PRIVILEGE_OWN,
                                  granting->err));
    if (schema->readings) return foreign_refuse_grant(schema, granting->err);
    if (relation->object) return record(granting, schema->transaction, relation->id, (Grant){0});
    if (relation->kind == RELATION_FILES && schema->object)
        return record(granting, schema->transaction, schema->object->id,
                      (Grant){.files = relation->name});
    return relation->temp || // Nobody else can see it.
           FAIL(granting->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                "cannot change the privileges on \"%s\"", relation->name);
}

static bool grant_on_all(const Granting *granting, const CatalogSchema *schema) {
    const Statement *statement = granting->statement;
    CatalogRelations relations = {0};
    TRY(schema_list_relations(&statement->catalog, schema, statement->arena, &relations,
                              granting->err));
    for (uint32_t i = 0; i < relations.count; i++)
        TRY(grant_on_relation(granting, &relations.items[i]));
    return true;
}

static bool grant_on_future(const Granting *granting, const CatalogSchema *schema) {
    const Statement *statement = granting->statement;
    AstNameList makers = granting->ast->makers;
    for (uint32_t i = 0; i < MAX(makers.count, 1); i++) {
        const User *maker = statement->catalog.role;
        if (makers.count > 0)
            TRY(statement_find_role(statement, statement->catalog.users, &makers.items[i], &maker,
                                    granting->err));
        TRY(statement_check_may_become(statement, maker, granting->err));
        TRY(schema_check_privileges(&statement->catalog, schema, PRIVILEGE_CREATE, granting->err));
        if (maker->id == PROCESS_USER_ID)
            return FAIL(granting->err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                        "only a server has users");
        TRY(record(granting, schema->transaction, schema->object->id, (Grant){.maker = maker->id}));
    }
    return true;
}

static bool grant_on_target(const Granting *granting, const AstNameList *name) {
    const Statement *statement = granting->statement;
    AstGrantScope scope = granting->ast->scope;
    Error *err = granting->err;
    if (scope == AST_GRANT_TABLES) {
        CatalogRelation relation;
        return catalog_name_relation(&statement->catalog, name, statement->arena, &relation, err) &&
               grant_on_relation(granting, &relation);
    }
    CatalogSchema schema;
    TRY(find_schema(statement, name, &schema, err));
    if (schema.readings) return foreign_refuse_grant(&schema, err);
    if (!schema.object)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "cannot change the privileges on schema %s", schema.name);
    if (scope == AST_GRANT_ALL_TABLES) return grant_on_all(granting, &schema);
    if (scope == AST_GRANT_FUTURE_TABLES) return grant_on_future(granting, &schema);
    return schema_check_privileges(&statement->catalog, &schema, PRIVILEGE_OWN, err) &&
           record(granting, schema.transaction, schema.object->id, (Grant){0});
}

bool run_grant(Statement *statement, Error *err) {
    const AstGrant *ast = statement->ast->grant;
    statement->command = ast->revokes ? "REVOKE" : "GRANT";
    if (ast->sets_defaults) statement->command = "ALTER DEFAULT PRIVILEGES";
    Granting granting = {.statement = statement, .ast = ast, .err = err};
    TRY(check_may_write(statement, err) && find_grantees(&granting));
    if (ast->scope == AST_GRANT_NOTHING)
        return statement_notify(statement, err,
                                "tarn keeps privileges only on schemas, tables and views");
    TRY(read_privileges(&granting));
    catalog_prepare_scratch(statement->catalog.catalog);
    AstTableList targets = statement->ast->targets;
    for (uint32_t i = 0; i < targets.count; i++)
        TRY(grant_on_target(&granting, &targets.items[i]->names));
    return true;
}
