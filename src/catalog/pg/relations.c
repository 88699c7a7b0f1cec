// The catalogs with a row for each schema or relation.
#include "catalog/pg/tables.h"

static bool add_namespace(const Walk *walk, const ListedSchema *schema) {
    Ownership ownership;
    TRY(schema_ownership(walk, schema, &ownership));
    TRY(walk_set_acl(walk, "nspacl", ownership, SCHEMA_PRIVILEGES));
    return ADD_ROW(walk, {"oid", system_number(schema->oid)},
                   {"nspname", system_text(schema->name)},
                   {"nspowner", system_number(user_oid(ownership.owner))});
}

// Only these cells cost a look at the table's files. `relpages` stays 0, since a client that finds
// pages there may split its scan by `ctid`, which tarn lacks.
static bool set_class_contents(const Walk *walk, const ListedRelation *relation) {
    if (system_rows_need(walk->rows, "relnatts")) {
        const RelationDetails *details;
        TRY(walk_describe(walk, relation, &details));
        TRY(SET_CELLS(walk, {"relnatts", system_number(MIN(details->columns.count, INT16_MAX))}));
    }
    RelationSize size = {0};
    if (system_rows_need(walk->rows, "reltuples"))
        TRY(inventory_measure(walk->session, relation, &size, walk->err));
    return !size.is_known || SET_CELLS(walk, {"reltuples", system_number(size.rows)});
}

static bool add_class(const Walk *walk, const ListedRelation *relation) {
    Ownership ownership;
    TRY(relation_ownership(walk, relation, &ownership));
    TRY(walk_set_acl(walk, "relacl", ownership, TABLE_PRIVILEGES));
    TRY(set_class_contents(walk, relation));
    bool is_view = relation->is_view;
    return ADD_ROW(walk, {"relowner", system_number(user_oid(ownership.owner))},
                   {"relam", system_number(is_view ? 0 : OID_HEAP)},
                   {"relpersistence", system_text(relation->relation.temp ? "t" : "p")},
                   {"relkind", system_text(is_view ? "v" : "r")},
                   {"relhasrules", value_bool(is_view)},
                   {"relreplident", system_text(is_view ? "n" : "d")});
}

static bool add_table(const Walk *walk, const ListedRelation *relation) {
    if (relation->is_view) return true;
    Ownership ownership;
    return relation_ownership(walk, relation, &ownership) &&
           ADD_ROW(walk, {"tableowner", system_text(ownership.owner->name)});
}

static bool add_view(const Walk *walk, const ListedRelation *relation) {
    if (!relation->is_view) return true;
    Ownership ownership;
    Value definition;
    return relation_ownership(walk, relation, &ownership) &&
           walk_view_definition(walk, relation, &definition) &&
           ADD_ROW(walk, {"viewowner", system_text(ownership.owner->name)},
                   {"definition", definition});
}

bool walk_view_definition(const Walk *walk, const ListedRelation *view, Value *out) {
    *out = system_text(NULL);
    if (!listed_is_defined(view)) return true;
    const RelationDetails *details;
    TRY(walk_describe(walk, view, &details));
    if (!details->query) return true;
    const char *text = arena_format(walk->scratch, walk->err, " %s;", details->query);
    *out = system_text(text);
    return text != NULL;
}

// ---- Statistics. What tarn does not count is NULL.

static bool is_own_table(const ListedRelation *relation) {
    return !relation->is_view && relation->relation.kind != RELATION_SYSTEM;
}

static bool add_statistics(const Walk *walk, const ListedRelation *relation) {
    if (relation->is_view) return true;
    RelationSize size = {0};
    if (system_rows_need(walk->rows, "n_live_tup"))
        TRY(inventory_measure(walk->session, relation, &size, walk->err));
    return ADD_ROW(walk,
                   {"n_live_tup", size.is_known ? system_number(size.rows) : system_text(NULL)});
}

static bool add_user_statistics(const Walk *walk, const ListedRelation *relation) {
    return !is_own_table(relation) || add_statistics(walk, relation);
}

static bool add_system_statistics(const Walk *walk, const ListedRelation *relation) {
    return is_own_table(relation) || add_statistics(walk, relation);
}

static bool add_io_statistics(const Walk *walk, const ListedRelation *relation) {
    return relation->is_view || walk_add_row(walk, &(NamedCell){0});
}

static bool add_user_io_statistics(const Walk *walk, const ListedRelation *relation) {
    return !is_own_table(relation) || add_io_statistics(walk, relation);
}

static const char statistics_layout[] =
    "relid oid, schemaname name, relname name, seq_scan int8, seq_tup_read int8, idx_scan int8, "
    "idx_tup_fetch int8, n_tup_ins int8, n_tup_upd int8, n_tup_del int8, n_tup_hot_upd int8, "
    "n_live_tup int8, n_dead_tup int8 = 0, n_mod_since_analyze int8, n_ins_since_vacuum int8, "
    "last_vacuum timestamptz, last_autovacuum timestamptz, last_analyze timestamptz, "
    "last_autoanalyze timestamptz, vacuum_count int8, autovacuum_count int8, "
    "analyze_count int8, autoanalyze_count int8";

static const char io_statistics_layout[] =
    "relid oid, schemaname name, relname name, heap_blks_read int8, heap_blks_hit int8, "
    "idx_blks_read int8, idx_blks_hit int8, toast_blks_read int8, toast_blks_hit int8, "
    "tidx_blks_read int8, tidx_blks_hit int8";

#define STATISTICS_KEY                                                                             \
    { .oid = "relid", .schema = "schemaname", .name = "relname" }

const PgTable pg_relation_tables[] = {
    {"pg_namespace", OID_PG_NAMESPACE, "oid oid, nspname name, nspowner oid, nspacl aclitem[]",
     .add_schema = add_namespace},
    {"pg_class", OID_PG_CLASS,
     "oid oid, relname name, relnamespace oid, reltype oid = 0, reloftype oid = 0, relowner oid, "
     "relam oid, relfilenode oid = 0, reltablespace oid = 0, relpages int4 = 0, "
     "reltuples float4 = -1, relallvisible int4 = 0, reltoastrelid oid = 0, "
     "relhasindex bool = f, relisshared bool = f, relpersistence \"char\", relkind \"char\", "
     "relnatts int2, relchecks int2 = 0, relhasrules bool, relhastriggers bool = f, "
     "relhassubclass bool = f, relrowsecurity bool = f, relforcerowsecurity bool = f, "
     "relispopulated bool = t, relreplident \"char\", relispartition bool = f, "
     "relrewrite oid = 0, relfrozenxid xid = 0, relminmxid xid = 0, relacl aclitem[], "
     "reloptions text[], relpartbound pg_node_tree",
     .add_relation = add_class,
     .key = {.oid = "oid", .schema_oid = "relnamespace", .name = "relname"}},
    {"pg_tables", 0,
     "schemaname name, tablename name, tableowner name, tablespace name, hasindexes bool = f, "
     "hasrules bool = f, hastriggers bool = f, rowsecurity bool = f",
     .add_relation = add_table, .key = {.schema = "schemaname", .name = "tablename"}},
    {"pg_views", 0, "schemaname name, viewname name, viewowner name, definition text",
     .add_relation = add_view, .key = {.schema = "schemaname", .name = "viewname"}},
    {"pg_stat_all_tables", 0, statistics_layout, .add_relation = add_statistics,
     .key = STATISTICS_KEY},
    {"pg_stat_user_tables", 0, statistics_layout, .add_relation = add_user_statistics,
     .key = STATISTICS_KEY},
    {"pg_stat_sys_tables", 0, statistics_layout, .add_relation = add_system_statistics,
     .key = STATISTICS_KEY},
    {"pg_statio_all_tables", 0, io_statistics_layout, .add_relation = add_io_statistics,
     .key = STATISTICS_KEY},
    {"pg_statio_user_tables", 0, io_statistics_layout, .add_relation = add_user_io_statistics,
     .key = STATISTICS_KEY},
    {0},
};
