// Functions that ask the catalog one thing about the object with a given OID.
#include "expr/functions/arguments.h"
#include "expr/functions/hooks.h"
#include "expr/session/catalog_view.h"

static bool bind_fact(BIND_PARAMETERS) {
    return catalog_expect(builder, fact_subject(function->variant));
}

static uint32_t oid_arg(const Call *call, size_t row) {
    if (call->arg_count == 0) return 0;
    if (call->args[0].type.system == SYSTEM_OID) return CALL_ARG(uint32_t, call, 0, row);
    return type_is_reg(call->args[0].type) ? reg_unpack(call_string(call, 0, row)).oid : 0;
}

static bool ask(const Call *call, size_t row, CatalogFact fact, int32_t number) {
    const CatalogView *view = call_catalog(call);
    CatalogQuestion question = {fact, oid_arg(call, row), number};
    Value answer = value_null(call->result->type);
    TRY(view->answer(view->context, question, call->scratch, &answer, call->err));
    return call_put(call, row, answer.is_null ? NULL : &answer.as);
}

static bool fact_row(const Call *call, size_t row) {
    return ask(call, row, call_variant(call), 0);
}
ROW_KERNEL(fact)

static bool full_arguments_row(const Call *call, size_t row) {
    return ask(call, row, FACT_FUNCTION_ARGUMENTS, true);
}
ROW_KERNEL(full_arguments)

static bool search_path_row(const Call *call, size_t row) {
    return ask(call, row, FACT_SEARCH_PATH, CALL_ARG(uint8_t, call, 0, row));
}
ROW_KERNEL(search_path)

static bool column_comment_row(const Call *call, size_t row) {
    return ask(call, row, FACT_RELATION_COMMENT, CALL_ARG(int32_t, call, 1, row));
}
ROW_KERNEL(column_comment)

static const struct {
    const char *catalog;
    CatalogFact fact;
} comments[] = {{"pg_class", FACT_RELATION_COMMENT},
                {"pg_namespace", FACT_SCHEMA_COMMENT},
                {"pg_proc", FACT_FUNCTION_COMMENT}};

// Without a catalog's name, the OID alone decides.
static bool comment_row(const Call *call, size_t row) {
    for (size_t i = 0; i < COUNT_OF(comments); i++) {
        if (call->arg_count > 1 && !cursor_is_word(call_text(call, 1, row), comments[i].catalog))
            continue;
        const CatalogView *view = call_catalog(call);
        CatalogQuestion question = {comments[i].fact, oid_arg(call, row)};
        Value answer = value_null(call->result->type);
        TRY(view->answer(view->context, question, call->scratch, &answer, call->err));
        if (!answer.is_null) return call_put(call, row, &answer.as);
    }
    return call_put(call, row, NULL);
}
ROW_KERNEL(comment)

static bool bind_comment(BIND_PARAMETERS) {
    bool is_named = count > 1 && expr_has_value(args[1]);
    for (size_t i = 0; i < COUNT_OF(comments); i++)
        if (!is_named ||
            cursor_is_word(string_cursor(&args[1]->value.as.string), comments[i].catalog))
            TRY(catalog_expect(builder, fact_subject(comments[i].fact)));
    return true;
}

// PostgreSQL has an overload for text, which a quoted literal prefers to the one for an OID.
static bool bind_named_relation(BIND_PARAMETERS) {
    args[0] = build_cast(builder, args[0], system_type(SYSTEM_REGCLASS), CAST_EXPLICIT);
    return args[0] && bind_fact(builder, function, args, count, result);
}

enum { ASKS = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL };

#define FACT(which) .kernel = fact, .variant = (which), .flags = ASKS, .bind = bind_fact

// clang-format off
const Function fact_functions[] = {
    {.name = "current_schemas", .signature = "(include_implicit boolean) -> name[]",
     .kernel = search_path, .variant = FACT_SEARCH_PATH, .flags = FUNCTION_CAN_FAIL,
     .bind = bind_fact, .doc = "The schemas of the search path that exist.",
     .example = "current_schemas(true)", .result = "{pg_catalog,public}"},
    {.name = "pg_my_temp_schema", .signature = "() -> oid", FACT(FACT_TEMPORARY_SCHEMA),
     .doc = "The schema of the temporary relations, or 0 if there is none.",
     .example = "pg_my_temp_schema()", .result = "0"},
    {.name = "pg_table_is_visible", .signature = "(relation oid) -> boolean",
     FACT(FACT_RELATION_IS_VISIBLE), .doc = "Whether its name alone finds the relation.",
     .example = "pg_table_is_visible('pg_class'::regclass)", .result = "t"},
    {.name = "pg_function_is_visible", .signature = "(function oid) -> boolean",
     FACT(FACT_FUNCTION_IS_VISIBLE), .doc = "True for every function.",
     .example = "pg_function_is_visible('now'::regproc)", .result = "t"},
    {.name = "pg_operator_is_visible", .alias_of = "pg_function_is_visible"},
    {.name = "pg_relation_is_publishable", .signature = "(relation regclass) -> boolean",
     FACT(FACT_RELATION_IS_STORED), .doc = "Whether it is a table that is not temporary.",
     .example = "pg_relation_is_publishable('pg_class')", .result = "f"},
    {.name = "pg_get_userbyid", .signature = "(role oid) -> name", FACT(FACT_USER_NAME),
     .doc = "The name of a user.", .example = "pg_get_userbyid(1)", .result = "unknown (OID=1)"},
    {.name = "pg_get_viewdef", .signature = "(view oid, pretty boolean = false) -> text",
     FACT(FACT_VIEW_QUERY), .doc = "A view's query, as it was written.",
     .example = "pg_get_viewdef(0) IS NULL", .result = "t"},
    {.name = "pg_get_viewdef", .signature = "(view oid, wrap_column integer) -> text",
     FACT(FACT_VIEW_QUERY), .example = "pg_get_viewdef(0, 80) IS NULL", .result = "t"},
    {.name = "pg_get_viewdef", .signature = "(view text, pretty boolean = false) -> text",
     .kernel = fact, .variant = FACT_VIEW_QUERY, .flags = ASKS, .bind = bind_named_relation,
     .example = "pg_get_viewdef('pg_class') IS NULL", .result = "t"},
    {.name = "pg_get_function_arguments", .signature = "(function oid) -> text",
     .kernel = full_arguments, .variant = FACT_FUNCTION_ARGUMENTS, .flags = ASKS,
     .bind = bind_fact, .doc = "A function's arguments, with their defaults.",
     .example = "pg_get_function_arguments('chr'::regproc)", .result = "code_point bigint"},
    {.name = "pg_get_function_identity_arguments", .signature = "(function oid) -> text",
     FACT(FACT_FUNCTION_ARGUMENTS), .doc = "The same without defaults.",
     .example = "pg_get_function_identity_arguments('pi'::regproc) = ''", .result = "t"},
    {.name = "pg_get_function_result", .signature = "(function oid) -> text",
     FACT(FACT_FUNCTION_RESULT), .doc = "The type that a function gives.",
     .example = "pg_get_function_result('now'::regproc)", .result = "timestamp with time zone"},
    {.name = "obj_description", .signature = "(object oid, catalog text) -> text",
     .kernel = comment, .flags = ASKS, .bind = bind_comment,
     .doc = "The comment on a relation, a schema or a function.",
     .example = "obj_description(0, 'pg_class') IS NULL", .result = "t"},
    {.name = "obj_description", .signature = "(object oid) -> text",
     .kernel = comment, .flags = ASKS, .bind = bind_comment,
     .example = "obj_description(0) IS NULL", .result = "t"},
    {.name = "col_description", .signature = "(relation oid, column integer) -> text",
     .kernel = column_comment, .variant = FACT_RELATION_COMMENT, .flags = ASKS, .bind = bind_fact,
     .doc = "The comment on a column.", .example = "col_description(0, 1) IS NULL", .result = "t"},
    {.name = "pg_relation_size", .signature = "(relation regclass) -> bigint",
     FACT(FACT_RELATION_BYTES), .doc = "The bytes in a table's current data files.",
     .example = "pg_relation_size('pg_tables')", .result = "0"},
    {.name = "pg_table_size", .alias_of = "pg_relation_size"},
    {.name = "pg_total_relation_size", .alias_of = "pg_relation_size"},
    {.name = "pg_indexes_size", .signature = "(relation regclass) -> bigint",
     FACT(FACT_RELATION_INDEX_BYTES), .doc = "0, since tarn has no indexes.",
     .example = "pg_indexes_size('pg_tables')", .result = "0"},
    {.name = "pg_database_size", .signature = "(database text) -> bigint",
     FACT(FACT_DATABASE_BYTES),
     .doc = "The sum of the tables' sizes. Every name means the one database.",
     .example = "pg_database_size(NULL) IS NULL", .result = "t"},
    {.name = "pg_database_size", .signature = "(database oid) -> bigint",
     FACT(FACT_DATABASE_BYTES), .example = "pg_database_size(1) IS NULL", .result = "t"},
    {0},
};
// clang-format on
