// Finds the schemas, relations and columns that a definition names, with PostgreSQL's errors.
#include "catalog/foreign/refusal.h"
#include "catalog/users/privileges.h"
#include "engine/define/parts.h"
#include "engine/notices.h"
#include "plan/bind/scope.h"

bool find_schema(const Statement *statement, const AstNameList *name, CatalogSchema *out,
                 Error *err) {
    if (name->count == 0) {
        CatalogSchemas path;
        TRY(catalog_search_path(&statement->catalog, statement->arena, &path, err));
        for (uint32_t i = 0; i < path.count; i++) {
            *out = path.items[i];
            if (out->object || out->readings || out->is_temporary) return true;
        }
        return FAIL(err, SQLSTATE_INVALID_SCHEMA_NAME, "no schema has been selected to create in");
    }
    TRY(catalog_find_schema(&statement->catalog, name, out, err));
    if (out->object || out->readings || (out->name && !out->datastore)) return true;
    return FAIL_AT(err, name->items[0].position, SQLSTATE_INVALID_SCHEMA_NAME,
                   "schema \"%s\" does not exist", name_last(name)->text);
}

bool check_schema_writable(const Statement *statement, const CatalogSchema *schema, Error *err) {
    if (schema->readings) return foreign_refuse_schema(&statement->catalog, schema, err);
    if (schema->object || schema->is_temporary)
        return schema_check_privileges(&statement->catalog, schema, PRIVILEGE_CREATE, err);
    return FAIL(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "permission denied for schema %s",
                schema->name);
}

static bool meet_missing(Statement *statement, const AstTable *name, Error *err) {
    const AstStatement *ast = statement->ast;
    TRY(error_is(err, SQLSTATE_UNDEFINED_TABLE));
    AstNameList qualifiers = name_qualifiers(&name->names);
    Error missing = *err;
    if (qualifiers.count == 0 || find_schema(statement, &qualifiers, &(CatalogSchema){0}, err)) {
        *err = missing;
        if (ast->kind == AST_STATEMENT_DROP) {
            error_set(err, 0, SQLSTATE_UNDEFINED_TABLE, "%s \"%s\" does not exist",
                      ast->object == AST_OBJECT_VIEW ? "view" : "table",
                      name_last(&name->names)->text);
            memcpy(err->hint, missing.hint, sizeof err->hint);
        }
    }
    return statement_skip_or_fail(statement, ast->if_needed, err);
}

bool find_defined(Statement *statement, const AstTable *name, CatalogRelation *out, Error *err) {
    if (!catalog_name_relation(&statement->catalog, &name->names, statement->arena, out, err)) {
        *out = (CatalogRelation){0};
        return meet_missing(statement, name, err);
    }
    bool truncates = statement->ast->kind == AST_STATEMENT_TRUNCATE;
    TRY(relation_check_privileges(&statement->catalog, out,
                                  truncates ? PRIVILEGE_TRUNCATE : PRIVILEGE_OWN, err));
    if (out->id == 0) return relation_check_writable(&statement->catalog, out, name->position, err);
    // What is damaged can still be dropped.
    return statement->ast->kind == AST_STATEMENT_DROP ||
           relation_load(&statement->catalog, out, statement->arena, err);
}

// Tables and views may differ in case alone, but one would hide files whatever their case.
bool find_clash(const Statement *statement, const CatalogSchema *schema, const char *name,
                CatalogRelation *out, Error *err) {
    AstName quoted = name_quoted(name);
    TRY(schema_find_relation(&statement->catalog, schema, &quoted, statement->arena, out, err));
    if (out->id != 0 && strcmp(out->name, name) != 0) *out = (CatalogRelation){0};
    return true;
}

const char *kind_name(const CatalogRelation *relation) {
    return relation->kind == RELATION_VIEW ? "view" : "table";
}

bool check_kind(const CatalogRelation *relation, bool wants_view, Error *err) {
    return (relation->kind == RELATION_VIEW) == wants_view ||
           FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is not a %s", relation->name,
                wants_view ? "view" : "table");
}

uint32_t match_column(const CatalogRelation *relation, const AstName *name) {
    uint32_t best = LAKE_NO_COLUMN;
    NameMatch best_match = MATCH_NONE;
    for (uint32_t i = 0; i < relation_column_count(relation); i++) {
        NameMatch match = match_name(relation_column_name(relation, i), name);
        if (match < best_match) best = i;
        best_match = MIN(best_match, match);
    }
    return best;
}

bool find_column(const CatalogRelation *relation, const AstName *name, uint32_t *out, Error *err) {
    *out = match_column(relation, name);
    return *out != LAKE_NO_COLUMN ||
           FAIL(err, SQLSTATE_UNDEFINED_COLUMN, "column \"%s\" of relation \"%s\" does not exist",
                name->text, relation->name);
}
