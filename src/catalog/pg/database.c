// The catalogs that describe the database as a whole.
#include "catalog/pg/tables.h"

static bool add_database(const Walk *walk) {
    return ADD_ROW(walk, {"oid", system_number(OID_DATABASE)}, {"datname", database_cell(walk)},
                   {"datdba", system_owner_cell(walk)});
}

static bool add_database_statistics(const Walk *walk) {
    return ADD_ROW(walk, {"datid", system_number(OID_DATABASE)}, {"datname", database_cell(walk)});
}

static bool add_tablespace(const Walk *walk) {
    return ADD_ROW(walk, {"spcowner", system_owner_cell(walk)});
}

// Every table claims the first. Clients look for the second before they ask about indexes.
static bool add_access_methods(const Walk *walk) {
    return ADD_ROW(walk, {"oid", system_number(OID_HEAP)}, {"amname", system_text("heap")},
                   {"amtype", system_text("t")}) &&
           ADD_ROW(walk, {"oid", system_number(OID_BTREE)}, {"amname", system_text("btree")},
                   {"amtype", system_text("i")});
}

// They all compare by bytes.
static const struct {
    uint32_t oid;
    const char *name, *provider, *locale;
} collations[] = {{100, "default", "d", NULL}, {950, "C", "c", "C"}, {951, "POSIX", "c", "POSIX"}};

static bool add_collations(const Walk *walk) {
    for (size_t i = 0; i < COUNT_OF(collations); i++)
        TRY(ADD_ROW(walk, {"oid", system_number(collations[i].oid)},
                    {"collname", system_text(collations[i].name)},
                    {"collowner", system_owner_cell(walk)},
                    {"collprovider", system_text(collations[i].provider)},
                    {"collcollate", system_text(collations[i].locale)},
                    {"collctype", system_text(collations[i].locale)}));
    return true;
}

static bool add_standard_collations(const Walk *walk) {
    for (size_t i = 0; i < COUNT_OF(collations); i++)
        TRY(ADD_ROW(walk, {"collation_catalog", database_cell(walk)},
                    {"collation_schema", system_text(PG_CATALOG)},
                    {"collation_name", system_text(collations[i].name)},
                    {"pad_attribute", system_text("NO PAD")}));
    return true;
}

static bool add_character_set(const Walk *walk) {
    return ADD_ROW(walk, {"character_set_name", system_text("UTF8")},
                   {"default_collate_catalog", database_cell(walk)},
                   {"default_collate_schema", system_text(PG_CATALOG)},
                   {"default_collate_name", system_text("C")});
}

static bool add_catalog_name(const Walk *walk) {
    return ADD_ROW(walk, {"catalog_name", database_cell(walk)});
}

const PgTable pg_database_tables[] = {
    {"pg_database", 1262,
     "oid oid, datname name, datdba oid, encoding int4 = 6, datlocprovider \"char\" = c, "
     "datistemplate bool = f, datallowconn bool = t, datconnlimit int4 = -1, "
     "datfrozenxid xid = 0, datminmxid xid = 0, dattablespace oid = 1663, datcollate text = C, "
     "datctype text = C, daticulocale text, datcollversion text, datacl aclitem[]",
     .add_rows = add_database},
    {"pg_stat_database", 0,
     "datid oid, datname name, numbackends int4, xact_commit int8, xact_rollback int8, "
     "blks_read int8, blks_hit int8, tup_returned int8, tup_fetched int8, tup_inserted int8, "
     "tup_updated int8, tup_deleted int8, conflicts int8, temp_files int8, temp_bytes int8, "
     "deadlocks int8, checksum_failures int8, checksum_last_failure timestamptz, "
     "blk_read_time float8, blk_write_time float8, session_time float8, active_time float8, "
     "idle_in_transaction_time float8, sessions int8, sessions_abandoned int8, "
     "sessions_fatal int8, sessions_killed int8, stats_reset timestamptz",
     .add_rows = add_database_statistics},
    {"pg_tablespace", 1213,
     "oid oid = 1663, spcname name = pg_default, spcowner oid, spcacl aclitem[], "
     "spcoptions text[]",
     .add_rows = add_tablespace},
    {"pg_am", 2601, "oid oid, amname name, amhandler regproc = -, amtype \"char\"",
     .add_rows = add_access_methods},
    {"pg_collation", 3456,
     "oid oid, collname name, collnamespace oid = 11, collowner oid, collprovider \"char\", "
     "collisdeterministic bool = t, collencoding int4 = -1, collcollate text, collctype text, "
     "colliculocale text, collversion text",
     .add_rows = add_collations},
    {"collations", 0, "collation_*, pad_attribute varchar", .add_rows = add_standard_collations},
    {"character_sets", 0,
     "character_set_*, character_repertoire name = UCS, form_of_use name = UTF8, default_collate_*",
     .add_rows = add_character_set},
    {"information_schema_catalog_name", 0, "catalog_name name", .add_rows = add_catalog_name},
    {0},
};
