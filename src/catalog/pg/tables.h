// The relations of pg_catalog and information_schema. Each is a row of a table in this folder: its
// columns, which are PostgreSQL 15's, and what it says of each schema, relation or function.
// Threads: any.
#pragma once

#include "catalog/inventory/inventory.h"
#include "catalog/inventory/procedures.h"
#include "catalog/system/system.h"
#include "catalog/users/privileges.h"

// One scan of one of them.
typedef struct Walk {
    const CatalogSession *session;
    const ListedObjects *objects;
    const NamedCell *key; // The cells that say which relation is in hand. May be NULL.
    Arena *scratch;
    SystemRows *rows;
    Error *err;
} Walk;

// The columns, if any, that say which relation a row is about. The walk fills them, and passes over
// the relations that the query's conditions on them rule out.
typedef struct RelationKey {
    const char *oid, *database, *schema_oid, *schema, *name;
} RelationKey;

typedef struct PgTable {
    const char *name;   // It belongs to pg_catalog if it starts with "pg_".
    uint32_t oid;       // 0 for a view.
    const char *layout; // As in SystemTable.

    // It has the rows of all of these that are set.
    bool (*add_rows)(const Walk *walk);
    bool (*add_schema)(const Walk *walk, const ListedSchema *schema);
    bool (*add_relation)(const Walk *walk, const ListedRelation *relation);
    bool (*add_procedure)(const Walk *walk, const Procedure *procedure);
    bool (*add_user)(const Walk *walk, const User *user);

    RelationKey key;
    bool is_costly; // It reads something of every relation.
} PgTable;

// Each ends with a row that has no name.
extern const PgTable pg_relation_tables[], pg_column_tables[], pg_dependency_tables[],
    pg_type_tables[], pg_routine_tables[], pg_role_tables[], pg_database_tables[],
    pg_time_zone_tables[], pg_empty_tables[], standard_tables[], standard_empty_tables[];

// The catalogs that others refer to.
enum {

    OID_PG_PROC = 1255,
    OID_PG_CLASS = 1259,
    OID_PG_ATTRDEF = 2604,
    OID_PG_NAMESPACE = 2615,
    OID_PG_OPERATOR = 2617,
    OID_PG_REWRITE = 2618,
};

enum { OID_HEAP = 2, OID_BTREE = 403 }; // Access methods.

// That of most views in information_schema.
#define TABLE_KEY                                                                                  \
    { .database = "table_catalog", .schema = "table_schema", .name = "table_name" }

// ---- walk.c

#define ADD_ROW(walk, ...) walk_add_row(walk, NAMED_CELLS(__VA_ARGS__))
#define SET_CELLS(walk, ...) system_rows_set((walk)->rows, NAMED_CELLS(__VA_ARGS__), (walk)->err)

MUST_USE bool walk_add_row(const Walk *walk, const NamedCell *cells);

// These set a cell of the next row: a list of texts, or a regproc.
MUST_USE bool walk_set_texts(const Walk *walk, const char *column, const char *const *texts,
                             uint32_t count);
MUST_USE bool walk_set_procedure(const Walk *walk, const char *column, const Procedure *procedure);

MUST_USE bool walk_describe(const Walk *walk, const ListedRelation *relation,
                            const RelationDetails **out);

// A "char". `*letter` may be NUL.
static inline Value letter_cell(const char *letter) {
    return value_string(type_of(TYPE_TEXT), letter, *letter != '\0');
}

static inline Value yes_or_no(bool is_yes) {
    return system_text(is_yes ? "YES" : "NO");
}

static inline Value database_cell(const Walk *walk) {
    return system_text(walk->session->database);
}

// ---- roles.c

typedef struct Ownership {
    const User *owner;
    Grants grants;
} Ownership;

// Who owns the engine's own objects.
const User *walk_system_owner(const Walk *walk);

static inline Value system_owner_cell(const Walk *walk) {
    return system_number(user_oid(walk_system_owner(walk)));
}

MUST_USE bool schema_ownership(const Walk *walk, const ListedSchema *schema, Ownership *out);
MUST_USE bool relation_ownership(const Walk *walk, const ListedRelation *relation, Ownership *out);

// Sets an aclitem[], unless nothing has been granted. The owner holds `all`.
MUST_USE bool walk_set_acl(const Walk *walk, const char *column, Ownership ownership,
                           Privileges all);

// Whether the session's role holds any privilege on it, as information_schema demands.
MUST_USE bool walk_may_see(const Walk *walk, const ListedRelation *relation, bool *out);

// ---- types.c

// What pg_type says of a type, which may be an array.
typedef struct TypeFacts {
    const PgTypeEntry *entry; // The element's, for an array.
    bool is_array, is_by_value;
    int16_t length;
    char alignment, storage;
} TypeFacts;

TypeFacts type_facts(uint32_t oid);

// Sets `data_type` and the three columns that start with `udt`, or with "type_udt" for a result.
MUST_USE bool walk_set_standard_type(const Walk *walk, uint32_t oid, bool is_result);

// ---- columns.c

PgType listed_column_type(const RelationColumn *column);

// ---- relations.c

// In the form of pg_get_viewdef. NULL for the engine's own views, which are not written in SQL.
MUST_USE bool walk_view_definition(const Walk *walk, const ListedRelation *view, Value *out);
