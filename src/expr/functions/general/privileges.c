// The functions that ask what a user may do.
#include "expr/functions/arguments.h"
#include "expr/functions/hooks.h"
#include "expr/session/catalog_view.h"

static bool bind_inquiry(BIND_PARAMETERS) {
    *result = type_of(TYPE_BOOL);
    return catalog_expect(builder, SYSTEM_REGCLASS);
}

static bool read_argument(const Call *call, uint32_t arg, size_t row, NameOrNumber *out) {
    TypeId type = call->args[arg].type.id;
    if (type == TYPE_UINT32 || type == TYPE_INT16) {
        out->number = type == TYPE_INT16 ? (int64_t)CALL_ARG(int16_t, call, arg, row)
                                         : (int64_t)CALL_ARG(uint32_t, call, arg, row);
        return true;
    }
    out->name = call_c_string(call, arg, row);
    return out->name != NULL;
}

static bool inquire_row(const Call *call, size_t row) {
    Inquiry inquiry = {.kind = (InquiryKind)call->expr->function->variant};
    bool names_column = inquiry.kind == INQUIRY_COLUMN;
    inquiry.names_user = call->arg_count == 3U + names_column;
    uint32_t arg = 0;
    NameOrNumber privileges = {0};
    if (inquiry.names_user) TRY(read_argument(call, arg++, row, &inquiry.user));
    TRY(read_argument(call, arg++, row, &inquiry.object));
    if (names_column) TRY(read_argument(call, arg++, row, &inquiry.column));
    TRY(read_argument(call, arg, row, &privileges));
    inquiry.privileges = privileges.name;

    const CatalogView *catalog = call_catalog(call);
    InquiryAnswer answer;
    TRY(catalog->inquire(catalog->context, &inquiry, call->scratch, &answer, call->err));
    CALL_RESULT(bool, call, row) = answer == ANSWER_YES;
    return answer != ANSWER_UNKNOWN || call_set_null(call, row);
}
ROW_KERNEL(inquire)

// clang-format off
#define INQUIRY(function, kind, arguments, ...)                                                    \
    {.name = (function), .signature = "(" arguments ", privileges text) -> boolean",               \
     .kernel = inquire, .bind = bind_inquiry, .variant = (kind),                                   \
     .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, __VA_ARGS__}

// The user may be left out. It and the object may each be a name or an OID.
#define INQUIRIES(function, kind, object, rest, ...)                                               \
    INQUIRY(function, kind, object " text" rest, __VA_ARGS__),                                     \
    INQUIRY(function, kind, object " oid" rest),                                                   \
    INQUIRY(function, kind, "user text, " object " text" rest),                                    \
    INQUIRY(function, kind, "user text, " object " oid" rest),                                     \
    INQUIRY(function, kind, "user oid, " object " text" rest),                                     \
    INQUIRY(function, kind, "user oid, " object " oid" rest)

const Function privilege_functions[] = {
    INQUIRIES("has_table_privilege", INQUIRY_TABLE, "table", "",
              .doc = "Whether the user holds any of the privileges on a table or a view.",
              .example = "has_table_privilege('pg_class', 'SELECT, INSERT')", .result = "t"),
    INQUIRIES("has_any_column_privilege", INQUIRY_ANY_COLUMN, "table", "",
              .doc = "Likewise on any of its columns, which all have the table's privileges.",
              .example = "has_any_column_privilege('pg_class', 'SELECT')", .result = "t"),
    INQUIRIES("has_column_privilege", INQUIRY_COLUMN, "table", ", column text",
              .doc = "Likewise on one column.",
              .example = "has_column_privilege('pg_class', 'relname', 'SELECT')", .result = "t"),
    INQUIRIES("has_column_privilege", INQUIRY_COLUMN, "table", ", column smallint"),
    INQUIRIES("has_schema_privilege", INQUIRY_SCHEMA, "schema", "",
              .doc = "Whether the user holds `USAGE` or `CREATE` on a schema.",
              .example = "has_schema_privilege('pg_catalog', 'USAGE')", .result = "t"),
    INQUIRIES("has_database_privilege", INQUIRY_DATABASE, "database", "",
              .doc = "Everybody holds `CONNECT` and `TEMPORARY`, and administrators `CREATE`.",
              .example = "has_database_privilege(current_database(), 'CONNECT')", .result = "t"),
    INQUIRIES("has_function_privilege", INQUIRY_FUNCTION, "function", "",
              .doc = "Everybody holds `EXECUTE`. The function is not looked up.",
              .example = "has_function_privilege('abs(integer)', 'EXECUTE')", .result = "t"),
    INQUIRIES("pg_has_role", INQUIRY_ROLE, "role", "",
              .doc = "Whether the user has the role's privileges. `MEMBER` and `USAGE` are alike.",
              .example = "pg_has_role(current_user, 'MEMBER')", .result = "t"),
    {0},
};
// clang-format on
