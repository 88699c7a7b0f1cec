// pg_prepared_statements, which shows a connection its own.
#include "catalog/system/system.h"
#include "engine/prepare/set.h"
#include "sql/redact.h"
#include "vector/opaque.h"
#include "vector/packed.h"
#include "vector/pg_type.h"

static bool list_types(const Prepared *prepared, Arena *arena, Value *out, Error *err) {
    Type regtype = system_type(SYSTEM_REGTYPE);
    ListBuilder list = list_builder_new(regtype, arena);
    for (uint32_t i = 0; i < prepared->parameter_count; i++) {
        uint32_t oid = pg_type_of(prepared->parameter_types[i]).oid;
        TypeName name = pg_type_format(oid, NULL);
        String packed;
        TRY(reg_pack((Reg){oid, {name.text, name.text + strlen(name.text)}}, arena, &packed, err));
        list_builder_add(&list, &packed);
    }
    *out = (Value){0};
    return type_list(regtype, arena, &out->type, err) &&
           list_builder_finish(&list, arena, &out->as.string, err);
}

static bool add_row(const PreparedEntry *entry, Arena *scratch, SystemRows *rows, Error *err) {
    const Prepared *prepared = &entry->prepared;
    Value types;
    size_t public_length = sql_public_length(prepared->text, strlen(prepared->text));
    return list_types(prepared, scratch, &types, err) &&
           SYSTEM_ROW(
               rows, err, {"name", system_text(prepared->name)},
               {"statement", value_string(type_of(TYPE_TEXT), prepared->text, public_length)},
               {"prepare_time", system_integer(entry->prepare_time)}, {"parameter_types", types},
               {"from_sql", value_bool(entry->is_from_sql)},
               {"custom_plans", system_number(entry->run_count)});
}

static bool list_prepared(void *context, const CatalogSession *session, Arena *scratch,
                          SystemRows *rows, Error *err) {
    UNUSED(context);
    if (!session->connection) return true;
    const PreparedSet *set = session->connection->prepared;
    for (size_t i = 0; i < PREPARED_BUCKETS; i++)
        for (const PreparedEntry *entry = set->buckets[i]; entry; entry = entry->next)
            if (entry->prepared.name[0]) TRY(add_row(entry, scratch, rows, err));
    return true;
}

const SystemTable prepared_statements_table = {
    .schema = PG_CATALOG,
    .name = "pg_prepared_statements",
    .layout = "name text, statement text, prepare_time timestamptz, parameter_types regtype[], "
              "from_sql bool, generic_plans int8 = 0, custom_plans int8",
    .list = list_prepared};
