// Makes a system table of each PgTable, whose scan walks over the objects.
#include "base/c_string.h"
#include "catalog/datastore.h"
#include "catalog/pg/register.h"
#include "catalog/pg/tables.h"
#include "vector/opaque.h"

// ---- Rows

bool walk_add_row(const Walk *walk, const NamedCell *cells) {
    if (walk->key) TRY(system_rows_set(walk->rows, walk->key, walk->err));
    return system_rows_add_named(walk->rows, cells, walk->err);
}

bool walk_set_texts(const Walk *walk, const char *column, const char *const *texts,
                    uint32_t count) {
    Value list;
    return system_texts(texts, count, walk->scratch, &list, walk->err) &&
           SET_CELLS(walk, {column, list});
}

bool walk_set_procedure(const Walk *walk, const char *column, const Procedure *procedure) {
    if (procedure->oid == 0) return true;
    Value cell = {.type = system_type(SYSTEM_REGPROC)};
    Reg reg = {procedure->oid, {procedure->name, procedure->name + strlen(procedure->name)}};
    return reg_pack(reg, walk->scratch, &cell.as.string, walk->err) &&
           SET_CELLS(walk, {column, cell});
}

bool walk_describe(const Walk *walk, const ListedRelation *relation, const RelationDetails **out) {
    return inventory_describe(walk->session, relation, out, walk->err);
}

// ---- Walking

static bool visit_relation(const PgTable *table, Walk walk, const ListedRelation *relation) {
    const NamedCell all[] = {{table->key.oid, system_number(relation->oid)},
                             {table->key.database, database_cell(&walk)},
                             {table->key.schema_oid, system_number(relation->schema->oid)},
                             {table->key.schema, system_text(relation->schema->name)},
                             {table->key.name, system_text(relation->name)}};
    NamedCell key[COUNT_OF(all) + 1] = {0};
    for (size_t i = 0, count = 0; i < COUNT_OF(all); i++)
        if (all[i].column) key[count++] = all[i];
    walk.key = key;
    bool may_pass;
    TRY(system_rows_may_pass(walk.rows, key, &may_pass, walk.err));
    return !may_pass || table->add_relation(&walk, relation);
}

static bool walk_procedures(const PgTable *table, const Walk *walk) {
    Procedures procedures;
    TRY(procedures_list(walk->scratch, &procedures, walk->err));
    for (uint32_t i = 0; i < procedures.count; i++)
        TRY(table->add_procedure(walk, &procedures.items[i]));
    return true;
}

static bool list_table(void *context, const CatalogSession *session, Arena *scratch,
                       SystemRows *rows, Error *err) {
    const PgTable *table = context;
    Walk walk = {.session = session, .scratch = scratch, .rows = rows, .err = err};
    TRY(inventory_list(session, &walk.objects, err));
    if (table->add_rows) TRY(table->add_rows(&walk));
    for (uint32_t i = 0; table->add_schema && i < walk.objects->schemas.count; i++)
        TRY(table->add_schema(&walk, &walk.objects->schemas.items[i]));
    for (uint32_t i = 0; table->add_relation && i < walk.objects->relations.count; i++)
        TRY(visit_relation(table, walk, &walk.objects->relations.items[i]));
    for (uint32_t i = 0; table->add_user && i < session->users->list.count; i++)
        TRY(table->add_user(&walk, &session->users->list.items[i]));
    return !table->add_procedure || walk_procedures(table, &walk);
}

// ---- Registering

static bool add_table(Catalog *catalog, const PgTable *table, Error *err) {
    bool is_standard = !text_starts_with(table->name, "pg_");
    bool has_rows = table->add_rows || table->add_schema || table->add_relation ||
                    table->add_procedure || table->add_user;
    SystemTable *system = arena_alloc(catalog->arena, sizeof *system, err);
    TRY(system);
    *system = (SystemTable){.schema = is_standard ? INFORMATION_SCHEMA : PG_CATALOG,
                            .name = table->name,
                            .layout = table->layout,
                            .list = has_rows ? list_table : NULL,
                            .oid = table->oid,
                            .is_costly = table->is_costly};
    return catalog_add_system_table(catalog, system, (void *)table, err);
}

bool catalog_add_postgres_tables(Catalog *catalog, Error *err) {
    static const PgTable *const groups[] = {
        pg_relation_tables, pg_column_tables, pg_dependency_tables, pg_type_tables,
        pg_routine_tables,  pg_role_tables,   pg_database_tables,   pg_time_zone_tables,
        pg_empty_tables,    standard_tables,  standard_empty_tables};
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        for (const PgTable *table = groups[i]; table->name; table++)
            TRY(add_table(catalog, table, err));
    return true;
}
