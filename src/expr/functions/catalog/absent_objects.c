// Functions about kinds of object that tarn has none of, such as indexes and triggers. They answer
// as PostgreSQL does for an OID that no such object has.
#include "expr/functions/hooks.h"
#include "expr/functions/nested/list_call.h"
#include "vector/system_type.h"

static bool unknown_row(const Call *call, size_t row) {
    return call_put(call, row, NULL);
}
ROW_KERNEL(unknown)

static bool verdict(const Call *call) {
    memset(call->result->values, call_variant(call), call->rows);
    return true;
}

static bool zero(const Call *call) {
    memset(call->result->values, 0, call->rows * type_width(call->result->type));
    return true;
}

static bool bind_extensions(BIND_PARAMETERS) {
    UNUSED(args);
    Type text = type_of(TYPE_TEXT);
    const Field fields[] = {
        {"name", system_type(SYSTEM_NAME)}, {"default_version", text}, {"comment", text}};
    return type_struct(fields, COUNT_OF(fields), builder->arena, result, builder->err) &&
           type_list(*result, builder->arena, result, builder->err);
}

#define GIVES_NULL .kernel = unknown, .flags = FUNCTION_MAY_BE_NULL, .result = "t"

// clang-format off
const Function absent_object_functions[] = {
    {.name = "pg_get_indexdef",
     .signature = "(index oid, column integer = 0, pretty boolean = false) -> text", GIVES_NULL,
     .doc = "NULL, since tarn has no indexes.", .example = "pg_get_indexdef(1) IS NULL"},
    {.name = "pg_index_column_has_property",
     .signature = "(index regclass, column integer, property text) -> boolean", GIVES_NULL,
     .doc = "Likewise.", .example = "pg_index_column_has_property(1, 1, 'desc') IS NULL"},
    {.name = "pg_stat_get_numscans", .signature = "(index oid) -> bigint", .kernel = zero,
     .doc = "0, for the same reason.", .example = "pg_stat_get_numscans(1)", .result = "0"},
    {.name = "pg_get_constraintdef", .signature = "(object oid, pretty boolean = false) -> text",
     GIVES_NULL, .doc = "NULL, since tarn has no keys, checks, triggers or rules of its own.",
     .example = "pg_get_constraintdef(1, true) IS NULL"},
    {.name = "pg_get_triggerdef", .alias_of = "pg_get_constraintdef"},
    {.name = "pg_get_ruledef", .alias_of = "pg_get_constraintdef"},
    {.name = "pg_get_partkeydef", .signature = "(object oid) -> text", GIVES_NULL,
     .doc = "NULL, since no partition, set of statistics or function in SQL is an object.",
     .example = "pg_get_partkeydef(1) IS NULL"},
    {.name = "pg_get_partition_constraintdef", .alias_of = "pg_get_partkeydef"},
    {.name = "pg_get_statisticsobjdef", .alias_of = "pg_get_partkeydef"},
    {.name = "pg_get_statisticsobjdef_columns", .alias_of = "pg_get_partkeydef"},
    {.name = "pg_get_function_sqlbody", .alias_of = "pg_get_partkeydef"},
    {.name = "pg_partition_ancestors", .signature = "(relation regclass) -> regclass[]",
     .kernel = call_empty_lists, .flags = FUNCTION_RETURNS_SET, .doc = "No rows, for the same reason.",
     .example = "ARRAY(SELECT pg_partition_ancestors(1))", .result = "{}"},
    {.name = "pg_available_extensions", .signature = "() -> array", .kernel = call_empty_lists,
     .flags = FUNCTION_RETURNS_SET, .bind = bind_extensions,
     .doc = "No rows, since tarn has no extensions.",
     .example = "(SELECT count(default_version) FROM pg_available_extensions())", .result = "0"},
    {.name = "pg_get_serial_sequence", .signature = "(relation regclass, column text) -> text",
     GIVES_NULL, .doc = "NULL, since tarn has no sequences.",
     .example = "pg_get_serial_sequence('pg_class', 'oid') IS NULL"},
    {.name = "shobj_description", .signature = "(object oid, catalog text) -> text", GIVES_NULL,
     .doc = "NULL, since users and the database take no comments.",
     .example = "shobj_description(1, 'pg_authid') IS NULL"},
    {.name = "pg_is_other_temp_schema", .signature = "(schema oid) -> boolean", .kernel = verdict,
     .variant = false, .doc = "False, since a connection sees no other's temporary schema.",
     .example = "pg_is_other_temp_schema(1)", .result = "f"},
    {.name = "pg_type_is_visible", .signature = "(object oid) -> boolean", .kernel = verdict,
     .variant = true, .doc = "True, since all such objects are in `pg_catalog`.",
     .example = "pg_type_is_visible(23)", .result = "t"},
    {.name = "pg_collation_is_visible", .alias_of = "pg_type_is_visible"},
    {.name = "pg_conversion_is_visible", .alias_of = "pg_type_is_visible"},
    {.name = "pg_opclass_is_visible", .alias_of = "pg_type_is_visible"},
    {.name = "pg_opfamily_is_visible", .alias_of = "pg_type_is_visible"},
    {.name = "pg_statistics_obj_is_visible", .alias_of = "pg_type_is_visible"},
    {.name = "pg_tablespace_location", .signature = "(tablespace oid) -> text", .kernel = zero,
     .doc = "Empty text, as for PostgreSQL's own tablespaces.",
     .example = "pg_tablespace_location(1663) = ''", .result = "t"},
    {.name = "pg_is_in_recovery", .signature = "() -> boolean", .kernel = verdict, .variant = false,
     .doc = "False, since tarn is never a standby.", .example = "pg_is_in_recovery()", .result = "f"},
    {.name = "pg_blocking_pids", .signature = "(pid integer) -> integer[]", .kernel = call_empty_lists,
     .doc = "None, since nobody waits for a lock.", .example = "pg_blocking_pids(1)", .result = "{}"},
    {.name = "pg_advisory_unlock_all", .signature = "() -> void", .kernel = zero,
     .doc = "Does nothing, since no advisory lock can be taken.",
     .example = "pg_advisory_unlock_all()::text = ''", .result = "t"},
    {0},
};
// clang-format on
